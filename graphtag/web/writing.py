"""What a write would change in the files, and doing exactly that."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import PurePath
from typing import Annotated, Any

from fastapi import APIRouter
from pydantic import BaseModel, Field

from graphtag.cache import digest
from graphtag.labels.decisions import OutdatedError
from graphtag.library import Library
from graphtag.names import Kind, printable
from graphtag.results import FileEdit, as_json
from graphtag.web.common import Json, Lib, Worker

routes = APIRouter(prefix="/api/write")

_LISTED = 100
_MIN_SCORES = (None, 0.95, 0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3, 0)


class WriteRequest(BaseModel):
    min_score: Annotated[float | None, Field(ge=0, le=1)] = None
    kind: Kind | None = None
    own: bool = False
    numbers: bool = False


class Order(BaseModel):
    options: WriteRequest
    plan: str  # the digest of the plan that the owner saw


@routes.get("/filling")
def filling(library: Lib, every: bool = False) -> Any:
    """For the confident guesses, and with `every` for each stop of the slider."""
    return as_json(library.filling(min_scores=_MIN_SCORES if every else _MIN_SCORES[:1]))


@routes.post("/plan")
def plan(library: Lib, options: WriteRequest) -> Json:
    edits = library.write(**options.model_dump())
    possible, problems = [one for one in edits if not one.problem], _problems(edits)
    shown = [replace(one, path=printable(PurePath(one.path).name)) for one in possible[:_LISTED]]
    return {
        "digest": _digest(edits),
        "files": len(possible),
        "edits": as_json(shown),
        "refused": len(problems),
        "problems": problems[:_LISTED],
    }


@routes.post("/apply")
def apply(jobs: Worker, order: Order) -> Json:
    jobs.start("write", partial(_apply, order))
    return {}


def _apply(order: Order, library: Library) -> tuple[str, list[str]]:
    options = order.options.model_dump()
    if _digest(library.write(**options)) != order.plan:
        raise OutdatedError("No file was changed, as the library has changed since you looked. Look again.")
    edits = library.write(apply=True, **options)
    return f"Files changed: {sum(not one.problem for one in edits):,}.", _problems(edits)


def _digest(edits: Sequence[FileEdit]) -> str:
    return digest([(one.path, repr(one.edits)) for one in edits if not one.problem])


def _problems(edits: Sequence[FileEdit]) -> list[str]:
    return [printable(one.problem) for one in edits if one.problem]
