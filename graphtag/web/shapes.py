"""What the routes share: the library, song ids, and songs as the page gets them."""

from collections.abc import Sequence
from typing import Annotated, Any

from fastapi import Depends, Request
from pydantic import StringConstraints

from graphtag.errors import NotFoundError
from graphtag.kinds import KINDS
from graphtag.library import Library
from graphtag.results import Song

Json = dict[str, Any]
Id = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{12}$")]  # never a path or words


async def _library(request: Request) -> Any:
    return request.app.state.library


Lib = Annotated[Library, Depends(_library)]


def song_by_id(library: Library, id: str) -> Song:
    song = library.song(id)
    if song.id != id:  # It matched as a word of a title.
        raise NotFoundError(f"No song has the id {id}.")
    return song


def card(song: Song) -> Json:
    shown = ("id", "title", "artist", "album", "folder", "duration", "bpm")
    return {name: getattr(song, name) for name in shown}


def labelled_cards(library: Library, ids: Sequence[str]) -> list[Json]:
    """The songs in this order, with what people said of them and graphtag's current answers."""
    cards = {}
    for details in library.details(ids) if ids else ():
        states = {(g.kind, g.name): "guessed" for g in details.guesses if g.chosen and not g.stale}
        states |= {(s.kind, s.name): "rejected" if s.rejected else "known" for s in details.labels}
        cards[details.song.id] = card(details.song) | {
            "labels": [
                {"kind": kind, "name": name, "state": state}
                for wanted in reversed(KINDS)
                for (kind, name), state in states.items()
                if kind == wanted
            ]
        }
    return [cards[id] for id in ids if id in cards]
