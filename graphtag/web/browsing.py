"""The library in lists: songs, labels, a label's candidates, and suspects."""

from contextlib import suppress
from typing import Any

from fastapi import APIRouter

from graphtag.errors import NotEnoughDataError
from graphtag.kinds import KINDS, Kind
from graphtag.results import Filter, Suspect, as_json
from graphtag.web.shapes import Id, Json, Lib, card, labelled_cards, song_by_id

routes = APIRouter(prefix="/api")

_LISTED = 100
_SHORTLIST = 300


@routes.get("/labels")
def labels(library: Lib) -> Any:
    return as_json(library.labels())


@routes.get("/coverage")
def coverage(library: Lib) -> Json:
    status = library.status()
    return {"songs": status.songs - status.whole_albums} | {k: as_json(getattr(status, k)) for k in KINDS}


@routes.post("/infer")
def infer(library: Lib) -> Json:
    """Bring the stored guesses up to date, as `graphtag infer --all` does."""
    return {"songs": len(library.infer_all())}


@routes.get("/songs")
def songs(library: Lib, words: str = "", kind: Kind = "genres", name: str | None = None) -> Json:
    """The first songs that have the words, and that people gave the label if one is named."""
    named: Json = {kind: [name]} if name else {}
    found = library.find(Filter(words=words, only="known", **named), limit=_LISTED + 1)
    ids = [one.song.id for one in found[:_LISTED]]
    return {"songs": labelled_cards(library, ids), "more": len(found) > _LISTED}


@routes.get("/songs/{id}")
def song(library: Lib, id: Id) -> Json:
    return labelled_cards(library, [song_by_id(library, id).id])[0]


@routes.get("/candidates/{kind}")
def candidates(library: Lib, kind: Kind, name: str) -> list[Json]:
    """The unlabelled songs likeliest to have a label.

    Stored guesses go stale with each decision, so they only make the shortlist, which is scored afresh.
    """
    named: Json = {kind: [name]}
    shortlist = library.find(Filter(only="guessed", min_score=0, **named), limit=_SHORTLIST)
    fresh = (
        library.infer_all([one.song for one in shortlist], kind=kind, top=0, dry_run=True)
        if shortlist
        else []
    )
    found = [
        card(guess.song) | {"score": scored.score, "confident": scored.confident}
        for guess in fresh
        for scored in getattr(guess, kind)
        if scored.name == name
    ]
    return sorted(found, key=lambda one: -one["score"])[:_LISTED]


@routes.get("/suspects")
def suspects(library: Lib) -> list[Json]:
    found: list[Suspect] = []
    for kind in reversed(KINDS):
        with suppress(NotEnoughDataError):  # No song has a label of this kind.
            found += library.suspects(kind, limit=_LISTED)
    return [
        card(one.song) | {"kind": one.kind, "name": one.name, "score": one.score, "likelier": one.likelier}
        for one in found
    ]
