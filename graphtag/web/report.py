"""Routes for the evaluation report: one makes it and can reply with an error, one serves it to a frame."""

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse

from graphtag.web.common import Json, Lib

routes = APIRouter()

_POLICY = "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'self'; sandbox allow-same-origin"


@routes.post("/api/evaluate")
def evaluate(library: Lib, request: Request) -> Json:
    from graphtag.evaluation.html import render

    request.app.state.report = render(library.evaluate())
    return {}


@routes.get("/embed/report")
async def report(request: Request) -> HTMLResponse:
    return HTMLResponse(request.app.state.report, headers={"Content-Security-Policy": _POLICY})
