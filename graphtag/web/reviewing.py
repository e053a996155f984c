"""What to ask the owner, what graphtag would answer, and why."""

from collections.abc import Sequence
from typing import Literal

from fastapi import APIRouter

from graphtag.engine.hierarchy import most_specific_names
from graphtag.kinds import SINGULAR, Kind
from graphtag.library import Library
from graphtag.live_view import LiveView
from graphtag.results import Selection, as_json
from graphtag.web.shapes import Id, Ids, Json, Lib, card, labelled_cards, song_by_id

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
