"""Routes that show the library: lists of songs, labels, proposals and suspects, and the map."""

import threading
from contextlib import suppress
from typing import Any

from fastapi import APIRouter

from graphtag.errors import NotEnoughDataError
from graphtag.names import KINDS, Kind
from graphtag.results import Filter, as_json
from graphtag.web.common import Id, Ids, Json, Lib, labelled_cards, song_by_id

routes = APIRouter(prefix="/api")

_MAX_SONGS = 100
_MAX_CANDIDATES = 25
_LAYOUT_LOCK = threading.Lock()


@routes.get("/labels")
def labels(library: Lib) -> Any:
    return as_json(library.labels())


@routes.get("/songs")
def songs(library: Lib, words: str = "", kind: Kind = "genres", name: str | None = None) -> Json:
    """List the first songs that match the words and, if `name` is given, are known to have that label."""
    by_label: Json = {kind: [name]} if name else {}
    matches = library.find(Filter(words=words, only="known", **by_label), limit=_MAX_SONGS + 1)
    ids = [match.song.id for match in matches[:_MAX_SONGS]]
    return {"songs": labelled_cards(library, ids), "more": len(matches) > _MAX_SONGS}


@routes.post("/songs")
def songs_by_id(library: Lib, ids: Ids) -> list[Json]:
    return labelled_cards(library, ids)


@routes.get("/songs/{id}/album")
def album(library: Lib, id: Id) -> list[Json]:
    return labelled_cards(library, [song.id for song in library.album(song_by_id(library, id))])


@routes.get("/candidates/{kind}")
def candidates(library: Lib, kind: Kind, name: str) -> list[Json]:
    """List the songs that are likeliest to belong under a label, given every decision so far."""
    ranked = {candidate.song.id: candidate for candidate in library.rank(kind, name, _MAX_CANDIDATES)}
    return [
        song | {"score": ranked[song["id"]].score, "confident": ranked[song["id"]].confident}
        for song in labelled_cards(library, list(ranked))
    ]


@routes.get("/proposals")
def proposals(library: Lib) -> Any:
    return as_json(library.proposals())


@routes.get("/suspects")
def suspects(library: Lib) -> list[Json]:
    """List the labels that the audio contradicts. An album's songs with the same doubt are one entry."""
    entries: dict[tuple[object, ...], Json] = {}
    for kind in reversed(KINDS):
        with suppress(NotEnoughDataError):  # No song has a label of this kind.
            doubts = library.suspects(kind, limit=_MAX_SONGS)
            cards = {card["id"]: card for card in labelled_cards(library, [d.song.id for d in doubts])}
            for doubt in doubts:
                if card := cards.get(doubt.song.id):
                    label = {"kind": kind, "name": doubt.name, "likelier": doubt.likelier}
                    key = (*label.values(), doubt.song.artist, doubt.song.album or doubt.song.id)
                    entries.setdefault(key, label | {"score": doubt.score, "songs": []})["songs"].append(card)
    return list(entries.values())


@routes.get("/map")
def positions(library: Lib) -> Json:
    """Return each song's position on the map. To keep it small, `ids` joins the 12-character ids."""
    with _LAYOUT_LOCK:  # A second request waits for the first one's result.
        layout = library.map()
    return {"ids": "".join(layout.ids), "x": layout.x, "y": layout.y}


@routes.get("/map/{kind}")
def members(library: Lib, kind: Kind) -> Json:
    """Return the joined ids of each label's songs: the known ones, and those with a current chosen guess."""
    memberships = library.members(kind)
    return {
        "tree": library.taxonomy() if kind == "genres" else {},
        "known": [(label.name, "".join(label.known)) for label in memberships if label.known],
        "guessed": [(label.name, "".join(label.guessed)) for label in memberships if label.guessed],
    }
