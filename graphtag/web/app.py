"""The page's files and routes, with graphtag's errors as plain messages."""

import mimetypes
from itertools import count
from pathlib import Path

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles
from starlette.types import ASGIApp

from graphtag.errors import DatabaseError, GraphtagError, NotEnoughDataError, NotFoundError
from graphtag.library import Library
from graphtag.names import printable
from graphtag.web import audio, browsing, deciding, report, reviewing, soundmap
from graphtag.web.guard import Guard

STATIC = Path(__file__).parent / "static"
_STATUS: dict[type, int] = {NotFoundError: 404, NotEnoughDataError: 409, DatabaseError: 503}


def create_app(library: Library, token: str) -> ASGIApp:
    mimetypes.add_type("text/javascript", ".js")  # The Windows registry often says otherwise.
    app = FastAPI(openapi_url=None)
    app.state.library, app.state.report = library, ""
    app.state.decisions, app.state.numbers = {}, count(1)
    for subject in (audio, browsing, deciding, report, reviewing, soundmap):
        app.include_router(subject.routes)
    app.mount("/static", StaticFiles(directory=STATIC))

    @app.get("/")
    async def page() -> FileResponse:
        return FileResponse(STATIC / "index.html")

    @app.exception_handler(GraphtagError)
    async def explain(request: Request, error: GraphtagError) -> JSONResponse:
        return JSONResponse({"detail": printable(str(error))}, _STATUS.get(type(error), 400))

    @app.exception_handler(RequestValidationError)
    async def refuse(request: Request, error: RequestValidationError) -> JSONResponse:
        first = error.errors()[0]
        return JSONResponse({"detail": f"{'.'.join(map(str, first['loc']))}: {first['msg']}."}, 422)

    return Guard(app, token)
