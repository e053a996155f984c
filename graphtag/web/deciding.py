"""Store the owner's decisions, and take them back. Each is one entry of the library's history."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter
from pydantic import BaseModel, Field

from graphtag.errors import NotFoundError
from graphtag.kinds import Kind
from graphtag.labels.recorder import Recorder
from graphtag.live_view import LiveView
from graphtag.results import as_json
from graphtag.store.inputs import Action
from graphtag.web.shapes import Id, Json, Lib, Name, labelling

routes = APIRouter(prefix="/api")

Names = Annotated[list[Name], Field(min_length=1)]
_LISTED = 200


class Change(BaseModel):
    summary: Name  # what the page called it, and what the history will


class Decision(Change):
    """It names its labels and each song's version, so that only what the owner saw is decided."""

    kind: Kind
    steps: Annotated[list[tuple[Action, Names]], Field(min_length=1, max_length=2)]
    songs: Annotated[dict[Id, str], Field(min_length=1)]
    overrule: bool = False


class LabelEdit(Change):
    action: Literal["rename", "merge", "move"]
    kind: Kind
    name: Name
    to: Name


class Tidying(Change):
    proposals: Names


class Entry(Change):
    """An id alone could mean another change, once a backup has been imported."""

    id: int | str


@routes.post("/decide")
def decide(library: Lib, decision: Decision) -> Json:
    """Answers once the decision is in the graph, with its songs' labels and versions."""
    with LiveView(library).one_change(decision.summary) as recorder:
        said = LiveView(library).decide_as_seen(
            decision.kind, decision.steps, decision.songs, overrule=decision.overrule
        )
    return _stored(recorder) | {"songs": [{"id": id} | labelling(some) for id, some in said.items()]}


@routes.post("/labels/edit")
def edit_label(library: Lib, edit: LabelEdit) -> Json:
    with LiveView(library).one_change(edit.summary) as recorder:
        if edit.action == "move":
            library.move_genre(edit.name, edit.to)
        else:
            getattr(library, edit.action)(edit.kind, edit.name, edit.to)
    return _stored(recorder)


@routes.post("/proposals/accept")
def tidy(library: Lib, tidying: Tidying) -> Json:
    with LiveView(library).one_change(tidying.summary) as recorder:
        library.tidy(tidying.proposals)
    return _stored(recorder)


@routes.post("/proposals/refuse")
def refuse(library: Lib, tidying: Tidying) -> Json:
    with LiveView(library).one_change(tidying.summary) as recorder:
        library.refuse(tidying.proposals)
    return _stored(recorder)


@routes.get("/history")
def history(library: Lib) -> Any:
    """Newest first."""
    return as_json(library.history()[::-1][:_LISTED])


@routes.post("/undo")
def undo(library: Lib, entry: Entry) -> Json:
    found = [one for one in library.history() if (one.id, one.summary) == (entry.id, entry.summary)]
    if not found:
        raise NotFoundError(f"The history no longer has that change ({entry.summary}).")
    library.revert(found[0])
    return {}


def _stored(recorder: Recorder) -> Json:
    return {"entry": recorder.id and {"id": recorder.id, "summary": recorder.summary}}
