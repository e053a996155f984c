"""The routes that show the library: lists of songs and labels, and the map."""

import threading
from contextlib import suppress
from typing import Any

from fastapi import APIRouter

from graphtag.errors import NotEnoughDataError
from graphtag.names import KINDS, Kind
from graphtag.results import Filter, as_json
from graphtag.web.common import Id, Ids, Json, Lib, labelled_cards, song_by_id

# The library in lists: songs, labels, a label's candidates, and what to tidy.

routes = APIRouter(prefix="/api")

_LISTED = 100
_CANDIDATES = 25


@routes.get("/labels")
def labels(library: Lib) -> Any:
    return as_json(library.labels())


@routes.get("/songs")
def songs(library: Lib, words: str = "", kind: Kind = "genres", name: str | None = None) -> Json:
    """The first songs that have the words, and that people gave the label if one is named."""
    named: Json = {kind: [name]} if name else {}
    found = library.find(Filter(words=words, only="known", **named), limit=_LISTED + 1)
    ids = [one.song.id for one in found[:_LISTED]]
    return {"songs": labelled_cards(library, ids), "more": len(found) > _LISTED}


@routes.post("/songs")
def songs_by_id(library: Lib, ids: Ids) -> list[Json]:
    return labelled_cards(library, ids)


@routes.get("/songs/{id}/album")
def album(library: Lib, id: Id) -> list[Json]:
    return labelled_cards(library, [song.id for song in library.album(song_by_id(library, id))])


@routes.get("/candidates/{kind}")
def candidates(library: Lib, kind: Kind, name: str) -> list[Json]:
    """The songs likeliest to belong under a label, by every decision so far."""
    ranked = {one.song.id: one for one in library.rank(kind, name, _CANDIDATES)}
    return [
        song | {"score": ranked[song["id"]].score, "confident": ranked[song["id"]].confident}
        for song in labelled_cards(library, list(ranked))
    ]


@routes.get("/proposals")
def proposals(library: Lib) -> Any:
    return as_json(library.proposals())


@routes.get("/suspects")
def suspects(library: Lib) -> list[Json]:
    """Doubtful labels. An album's songs come together if the doubt about them is the same."""
    found: dict[tuple[object, ...], Json] = {}
    for kind in reversed(KINDS):
        with suppress(NotEnoughDataError):  # No song has a label of this kind.
            doubts = library.suspects(kind, limit=_LISTED)
            cards = {one["id"]: one for one in labelled_cards(library, [one.song.id for one in doubts])}
            for one in (one for one in doubts if one.song.id in cards):
                doubt = {"kind": kind, "name": one.name, "likelier": one.likelier}
                key = (*doubt.values(), one.song.artist, one.song.album or one.song.id)
                found.setdefault(key, doubt | {"score": one.score, "songs": []})["songs"].append(
                    cards[one.song.id]
                )
    return list(found.values())


# The map of all songs, in a form that stays small at 100,000 of them.


_LAYING_OUT = threading.Lock()


@routes.get("/map")
def places(library: Lib) -> Json:
    """`ids` is one string, with twelve characters a song."""
    with _LAYING_OUT:  # A second request waits for the first one's result.
        found = library.map()
    return {"ids": "".join(found.ids), "x": found.x, "y": found.y}


@routes.get("/map/{kind}")
def members(library: Lib, kind: Kind) -> Json:
    """Each label's songs, joined likewise: those that people gave it, and graphtag's current answers."""
    found = library.members(kind)
    return {
        "tree": library.taxonomy() if kind == "genres" else {},
        "known": [(label.name, "".join(label.known)) for label in found if label.known],
        "guessed": [(label.name, "".join(label.guessed)) for label in found if label.guessed],
    }
