"""Routes that preview a write to the files, and apply it only if its plan is still the one previewed."""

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
from graphtag.web.common import AppJobs, Json, Lib

routes = APIRouter(prefix="/api/write")

_MAX_FILES = 100
_MIN_SCORES = (None, 0.95, 0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3, 0)  # the slider's stops


class WriteRequest(BaseModel):
    min_score: Annotated[float | None, Field(ge=0, le=1)] = None
    kind: Kind | None = None
    own: bool = False
    numbers: bool = False


class ApplyRequest(BaseModel):
    options: WriteRequest
    plan: str  # the digest of the plan that the owner saw


@routes.get("/filling")
def filling(library: Lib, every: bool = False) -> Any:
    """Count the songs that confident guesses would fill and, with `every`, those for each slider stop."""
    return as_json(library.filling(min_scores=_MIN_SCORES if every else _MIN_SCORES[:1]))


@routes.post("/plan")
def plan(library: Lib, options: WriteRequest) -> Json:
    edits = library.write(**options.model_dump())
    possible = [edit for edit in edits if not edit.problem]
    problems = _problems(edits)
    shown = [replace(edit, path=printable(PurePath(edit.path).name)) for edit in possible[:_MAX_FILES]]
    return {
        "digest": _digest(edits),
        "files": len(possible),
        "edits": as_json(shown),
        "refused": len(problems),
        "problems": problems[:_MAX_FILES],
    }


@routes.post("/apply")
def apply(jobs: AppJobs, request: ApplyRequest) -> Json:
    jobs.start("write", partial(_apply, request))
    return {}


def _apply(request: ApplyRequest, library: Library) -> tuple[str, list[str]]:
    options = request.options.model_dump()
    if _digest(library.write(**options)) != request.plan:
        raise OutdatedError("No file was changed, as the library has changed since you looked. Look again.")
    edits = library.write(apply=True, **options)
    return f"Files changed: {sum(not edit.problem for edit in edits):,}.", _problems(edits)


def _digest(edits: Sequence[FileEdit]) -> str:
    return digest([(edit.path, repr(edit.edits)) for edit in edits if not edit.problem])


def _problems(edits: Sequence[FileEdit]) -> list[str]:
    return [printable(edit.problem) for edit in edits if edit.problem]
