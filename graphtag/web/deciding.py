"""The routes that put songs before the owner, explain guesses, and store the decisions."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal

from fastapi import APIRouter
from pydantic import BaseModel, Field

from graphtag.engine.hierarchy import most_specific_names
from graphtag.errors import NotFoundError
from graphtag.labels.recorder import Recorder
from graphtag.library import Library
from graphtag.live_view import LiveView
from graphtag.names import SINGULAR, Kind
from graphtag.results import Selection, as_json
from graphtag.store.inputs import Action
from graphtag.web.common import Id, Ids, Json, Lib, Name, card, labelled_cards, labelling, song_by_id

# What to ask the owner, what graphtag would answer, and why.

routes = APIRouter(prefix="/api")

_AHEAD = 3  # questions
_TYPICAL = 4  # songs of a group. The rest are for graphtag to guess.
_SHOWN = 300  # songs of an artist or album. The rest come up as another question.


@routes.post("/questions/{kind}")
def questions(
    library: Lib, kind: Kind, by: Literal["artist", "song", "group"], skip: Ids, first: int = 1
) -> list[Json]:
    """The next few things to decide, each with its songs and guesses, so that it can be shown at once.

    Groups come in turn from the number `first`.
    """
    found: list[Json]
    if by == "artist":
        units = library.undecided(kind, count=_AHEAD, skip=skip)
        found = [{"by": one.by, "name": one.name, "ids": one.songs[:_SHOWN]} for one in units]
    elif by == "song":
        found = [{"by": by, "ids": [song.id]} for song in library.next_songs(kind, count=_AHEAD, skip=skip)]
    else:
        in_turn = sorted(groups(library, kind), key=lambda group: group["number"] < first)
        found = [group for group in in_turn if set(group["ids"]).isdisjoint(skip)][:_AHEAD]
    return [one | question(library, kind, one["ids"]) for one in found]


@routes.post("/question/{kind}")
def question(library: Lib, kind: Kind, ids: Ids) -> Json:
    """Some songs, and guesses for them that have learned from every decision so far."""
    songs = labelled_cards(library, ids)
    return {"songs": songs} | _guesses(library, kind, [song["id"] for song in songs])


@routes.get("/groups/{kind}")
def groups(library: Lib, kind: Kind) -> list[Json]:
    """The groups of like-sounding songs whose most typical songs have no label yet."""
    found = library.groups()
    typical = LiveView(library).details_by_id([id for ids in found for id in ids[:_TYPICAL]])
    labelled = {s.song for one in typical for s in one.labels if s.kind == kind and not s.rejected}
    unnamed = {number: ids for number, ids in enumerate(found, 1) if labelled.isdisjoint(ids[:_TYPICAL])}
    names = library.group_names(list(unnamed.values()), kind) if unnamed else []
    return [
        {
            "by": "group",
            "number": number,
            "name": f"Group {number}",
            "size": len(ids),
            "ids": ids[:_TYPICAL],
            "proposed": name,
        }
        for (number, ids), name in zip(unnamed.items(), names, strict=True)
    ]


@routes.get("/songs/{id}/why")
def why(library: Lib, id: Id, kind: Kind, label: str) -> Json:
    """`carriers` are the songs on the walks that have the label."""
    (found,) = library.explain(song_by_id(library, id), label, kind=kind)
    walked = [song for path in found.paths for song in path]
    named: Json = {SINGULAR[kind]: found.label.name}
    carriers = library.details(Selection(songs=walked, **named)) if walked else []
    return {
        "label": as_json(found.label),
        "reasons": as_json(found.reasons),
        "witnesses": [card(one.song) | {"share": one.share} for one in found.witnesses],
        "paths": [[card(song) for song in path] for path in found.paths],
        "carriers": [one.song.id for one in carriers],
        "route": as_json(found.route),
        "unsure": found.unsure,
    }


def _guesses(library: Library, kind: Kind, ids: Sequence[str]) -> Json:
    """The most specific answers first. A genre that says no more than one of its subgenres is left out."""
    joint = LiveView(library).guess_together(ids, kind)
    answers = most_specific_names((one.name for one in joint.scored if one.chosen), joint.tree)
    guesses = []
    for guess in joint.scored:
        below = [other for other in joint.scored if guess.name in joint.tree.get(other.name, ())]
        if guess.name in answers or all(guess.score - other.score >= 0.01 for other in below):
            parents = joint.tree.get(guess.name, ())
            guesses.append(as_json(guess) | {"answer": guess.name in answers, "parents": parents})
    guesses.sort(key=lambda guess: not guess["answer"])
    return {"guesses": guesses, "unsure": joint.unsure, "calibrated": joint.calibrated}


# Store the owner's decisions, and take them back. Each is one entry of the library's history.


Names = Annotated[list[Name], Field(min_length=1)]
_LISTED = 200


class ChangeRequest(BaseModel):
    summary: Name  # what the page called it, and what the history will


class DecisionRequest(ChangeRequest):
    """It names its labels and each song's version, so that only what the owner saw is decided."""

    kind: Kind
    steps: Annotated[list[tuple[Action, Names]], Field(min_length=1, max_length=2)]
    songs: Annotated[dict[Id, str], Field(min_length=1)]
    overrule: bool = False


class LabelEditRequest(ChangeRequest):
    action: Literal["rename", "merge", "move"]
    kind: Kind
    name: Name
    to: Name


class TidyRequest(ChangeRequest):
    proposals: Names


class UndoRequest(ChangeRequest):
    """An id alone could mean another change, once a backup has been imported."""

    id: int | str


@routes.post("/decide")
def decide(library: Lib, decision: DecisionRequest) -> Json:
    """Answers once the decision is in the graph, with its songs' labels and versions."""
    with LiveView(library).one_change(decision.summary) as recorder:
        said = LiveView(library).decide_as_seen(
            decision.kind, decision.steps, decision.songs, overrule=decision.overrule
        )
    return _stored(recorder) | {"songs": [{"id": id} | labelling(some) for id, some in said.items()]}


@routes.post("/labels/edit")
def edit_label(library: Lib, edit: LabelEditRequest) -> Json:
    with LiveView(library).one_change(edit.summary) as recorder:
        if edit.action == "move":
            library.move_genre(edit.name, edit.to)
        else:
            getattr(library, edit.action)(edit.kind, edit.name, edit.to)
    return _stored(recorder)


@routes.post("/proposals/accept")
def tidy(library: Lib, tidying: TidyRequest) -> Json:
    with LiveView(library).one_change(tidying.summary) as recorder:
        library.tidy(tidying.proposals)
    return _stored(recorder)


@routes.post("/proposals/refuse")
def refuse(library: Lib, tidying: TidyRequest) -> Json:
    with LiveView(library).one_change(tidying.summary) as recorder:
        library.refuse(tidying.proposals)
    return _stored(recorder)


@routes.get("/history")
def history(library: Lib) -> Any:
    """Newest first."""
    return as_json(library.history()[::-1][:_LISTED])


@routes.post("/undo")
def undo(library: Lib, entry: UndoRequest) -> Json:
    found = [one for one in library.history() if (one.id, one.summary) == (entry.id, entry.summary)]
    if not found:
        raise NotFoundError(f"The history no longer has that change ({entry.summary}).")
    library.revert(found[0])
    return {}


def _stored(recorder: Recorder) -> Json:
    return {"entry": recorder.id and {"id": recorder.id, "summary": recorder.summary}}
