"""What the routes share: the library, its jobs, song ids, and songs as the page gets them."""

from collections.abc import Collection, Iterable, Sequence
from typing import Annotated, Any

from fastapi import Body, Depends, Request
from pydantic import StringConstraints

from graphtag.errors import NotFoundError
from graphtag.keys import camelot
from graphtag.labels.decisions import song_version
from graphtag.library import Library
from graphtag.live_view import LiveView
from graphtag.results import Annotation, Song, StoredGuess
from graphtag.web.jobs import Jobs

Json = dict[str, Any]
Id = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{12}$")]  # never a path or words
Ids = Annotated[list[Id], Body()]
Name = Annotated[str, StringConstraints(min_length=1)]


async def _library(request: Request) -> Any:
    return request.app.state.library


async def _jobs(request: Request) -> Any:
    return request.app.state.jobs


Lib = Annotated[Library, Depends(_library)]
Worker = Annotated[Jobs, Depends(_jobs)]


def song_by_id(library: Library, id: str) -> Song:
    song = library.song(id)
    if song.id != id:  # It matched as a word of a title.
        raise NotFoundError(f"No song has the id {id}.")
    return song


def card(song: Song) -> Json:
    shown = ("id", "title", "artist", "album", "folder", "duration", "year", "bpm", "key", "estimated")
    return {name: getattr(song, name) for name in shown} | {"camelot": song.key and camelot(song.key)}


def labelled_cards(library: Library, ids: Sequence[str]) -> list[Json]:
    """Those of the songs that the library has, in this order, with the versions that a decision names."""
    found = LiveView(library).details_by_id(ids)
    cards = {one.song.id: card(one.song) | labelling(one.labels, one.guesses) for one in found}
    return [cards[id] for id in ids if id in cards]


def labelling(said: Collection[Annotation], guesses: Iterable[StoredGuess] = ()) -> Json:
    """What people said of a song, and graphtag's confident guesses."""
    states = {(g.kind, g.name): "guessed" for g in guesses if g.confident and not g.stale}
    states |= {(s.kind, s.name): "rejected" if s.rejected else "known" for s in said}
    in_order = sorted(states.items(), key=lambda one: (one[1] == "guessed", one[0]))
    labels = [{"kind": kind, "name": name, "state": state} for (kind, name), state in in_order]
    return {"labels": labels, "version": song_version(said)}
