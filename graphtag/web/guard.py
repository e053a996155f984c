"""Keeps the library from other sites, other local pages and other users of the machine.

There is no cookie, as a browser would also hand it to every other port of the same host.
"""

import re
import secrets

from fastapi import Request
from fastapi.responses import JSONResponse
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost)(:\d+)?")  # any port, for the sake of SSH tunnels
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; media-src 'self'; frame-src 'self'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'; require-trusted-types-for 'script'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class Guard:
    """Only the page's own files are served without the token, and nothing to another host or origin."""

    def __init__(self, app: ASGIApp, token: str) -> None:
        self._app, self._token = app, token.encode()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        await (self._refusal(Request(scope)) or self._app)(scope, receive, send_guarded)

    def _refusal(self, request: Request) -> JSONResponse | None:
        headers, path = request.headers, request.scope["path"]
        host = headers.get("host", "")
        if not _LOOPBACK.fullmatch(host) or headers.get("origin") not in (None, f"http://{host}"):
            return JSONResponse({"detail": "graphtag answers only its own page, at 127.0.0.1."}, 403)
        if path == "/" or path.startswith("/static/"):
            return None
        if headers.get("sec-fetch-site", "none") not in ("same-origin", "none"):
            return JSONResponse({"detail": "graphtag answers only its own page."}, 403)
        given = headers.get("authorization", "").removeprefix("Bearer ")
        if path.startswith("/embed/"):  # An audio element or a frame cannot send a header.
            given = request.query_params.get("token", "")
        if not secrets.compare_digest(given.encode(), self._token):
            return JSONResponse({"detail": "Open the link that `graphtag serve` printed."}, 401)
        return None
