"""What to ask the owner, what graphtag would answer, and why."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Annotated

from fastapi import APIRouter, Body

from graphtag.errors import NotEnoughDataError
from graphtag.kinds import SINGULAR, Kind
from graphtag.library import Library
from graphtag.results import Explanation, Scored, Selection, as_json
from graphtag.web.shapes import Id, Json, Lib, card, labelled_cards, song_by_id

routes = APIRouter(prefix="/api")
Ids = Annotated[list[Id], Body()]

_QUEUE = 8
_TYPICAL = 4


@routes.post("/queue/{kind}")
def queue(library: Lib, kind: Kind, skip: Ids) -> list[Json]:
    """The songs that teach the most."""
    return labelled_cards(library, [song.id for song in library.next_songs(kind, count=_QUEUE, skip=skip)])


@routes.post("/guesses/{kind}")
def guesses(library: Lib, kind: Kind, ids: Ids) -> dict[str, Json]:
    """Guesses that have learned from every decision so far. They are not stored."""
    found = {id: {"guesses": [], "unsure": False, "odds": False} for id in ids}
    tree = library.taxonomy() if kind == "genres" else {}
    with suppress(NotEnoughDataError):  # Nothing is labelled yet.
        for guess in library.infer_all(ids, kind=kind, dry_run=True):
            found[guess.song.id] = {
                "guesses": _choices(getattr(guess, kind), tree),
                "unsure": kind in guess.unsure,
                "odds": kind not in guess.uncalibrated,
            }
    return found


@routes.get("/groups")
def groups(library: Lib) -> list[Json]:
    """Only a group's most typical songs are offered for naming: the rest is for graphtag to guess."""
    found = library.groups()
    cards = {
        one["id"]: one for one in labelled_cards(library, [id for ids in found for id in ids[:_TYPICAL]])
    }
    return [{"size": len(ids), "songs": [cards[id] for id in ids[:_TYPICAL]]} for ids in found]


@routes.get("/songs/{id}/album")
def album(library: Lib, id: Id) -> list[Json]:
    return [card(song) for song in library.album(song_by_id(library, id))]


@routes.get("/songs/{id}/why")
def why(library: Lib, id: Id, kind: Kind | None = None, label: str | None = None) -> list[Json]:
    return [_evidence(library, found) for found in library.explain(id, label, kind=kind)]


def _evidence(library: Library, found: Explanation) -> Json:
    """`carriers` are the songs on the walks that have the label."""
    walked = [song for path in found.paths for song in path]
    named: Json = {SINGULAR[found.kind]: found.label.name}
    carriers = library.details(Selection(songs=walked, **named)) if walked else []
    return {
        "label": as_json(found.label),
        "witnesses": [card(one.song) | {"share": one.share} for one in found.witnesses],
        "paths": [[card(song) for song in path] for path in found.paths],
        "carriers": [one.song.id for one in carriers],
        "route": as_json(found.route),
        "unsure": found.unsure,
    }


def _choices(scored: Sequence[Scored], tree: Mapping[str, Sequence[str]]) -> list[Json]:
    """The most specific answers first. A genre that says no more than one of its subgenres is left out."""
    choices = []
    for guess in scored:
        below = [other for other in scored if guess.name in tree.get(other.name, ())]
        answer = guess.chosen and not any(other.chosen for other in below)
        if answer or all(guess.score - other.score >= 0.01 for other in below):
            parents = tree.get(guess.name, ())
            choices.append({"name": guess.name, "score": guess.score, "answer": answer, "parents": parents})
    return sorted(choices, key=lambda choice: not choice["answer"])
