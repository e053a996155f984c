"""The page's files and routes, with graphtag's errors as plain messages."""

import mimetypes
from pathlib import Path

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles
from starlette.types import ASGIApp

from graphtag.errors import DatabaseError, GraphtagError, NotEnoughDataError, NotFoundError
from graphtag.labels.as_seen import OutdatedError, OverrulingError
from graphtag.library import Library
from graphtag.names import printable
from graphtag.results import as_json
from graphtag.web import audio, browsing, deciding, playlists, report, reviewing, soundmap, starting, writing
from graphtag.web.guard import Guard
from graphtag.web.jobs import Jobs

STATIC = Path(__file__).parent / "static"
_STATUS: dict[type, int] = {
    NotFoundError: 404,
    NotEnoughDataError: 409,
    OutdatedError: 412,
    DatabaseError: 503,
}


def create_app(library: Library, jobs: Jobs, token: str) -> ASGIApp:
    mimetypes.add_type("text/javascript", ".js")  # The Windows registry often says otherwise.
    app = FastAPI(openapi_url=None)
    app.state.library, app.state.jobs, app.state.report = library, jobs, ""
    for subject in (audio, browsing, deciding, playlists, report, reviewing, soundmap, starting, writing):
        app.include_router(subject.routes)
    app.mount("/static", StaticFiles(directory=STATIC))

    @app.get("/")
    async def page() -> FileResponse:
        return FileResponse(STATIC / "index.html")

    @app.exception_handler(OverrulingError)
    async def ask_first(request: Request, error: OverrulingError) -> JSONResponse:
        return JSONResponse({"detail": str(error), "lost": as_json(error.lost)}, 428)

    @app.exception_handler(OSError)
    @app.exception_handler(GraphtagError)
    async def explain(request: Request, error: Exception) -> JSONResponse:
        return JSONResponse({"detail": printable(str(error))}, _STATUS.get(type(error), 400))

    @app.exception_handler(RequestValidationError)
    async def refuse(request: Request, error: RequestValidationError) -> JSONResponse:
        first = error.errors()[0]
        return JSONResponse({"detail": f"{'.'.join(map(str, first['loc']))}: {first['msg']}."}, 422)

    return Guard(app, token)
