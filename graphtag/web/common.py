"""Parameter types and helpers that the routes share. A card is a song as the page gets it, in JSON."""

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


# FastAPI fills a route's parameters of these types with the application's library and jobs.
Lib = Annotated[Library, Depends(_library)]
AppJobs = Annotated[Jobs, Depends(_jobs)]


def song_by_id(library: Library, id: str) -> Song:
    """Return the song with exactly this id."""
    song = library.song(id)
    if song.id != id:  # It matched as a word of a title.
        raise NotFoundError(f"No song has the id {id}.")
    return song


def card(song: Song) -> Json:
    shown = ("id", "title", "artist", "album", "folder", "duration", "year", "bpm", "key", "estimated")
    return {name: getattr(song, name) for name in shown} | {"camelot": song.key and camelot(song.key)}


def labelled_cards(library: Library, ids: Sequence[str]) -> list[Json]:
    """Return the songs' cards with their labels, in the order given. Unknown ids are left out."""
    songs = LiveView(library).details_by_id(ids)
    cards = {entry.song.id: card(entry.song) | labelling(entry.labels, entry.guesses) for entry in songs}
    return [cards[id] for id in ids if id in cards]


def labelling(annotations: Collection[Annotation], guesses: Iterable[StoredGuess] = ()) -> Json:
    """Return a song's labels and confident guesses, and the version that a decision on it must quote."""
    states = {(g.kind, g.name): "guessed" for g in guesses if g.confident and not g.stale}
    states |= {(a.kind, a.name): "rejected" if a.rejected else "known" for a in annotations}
    in_order = sorted(states.items(), key=lambda item: (item[1] == "guessed", item[0]))  # guesses last

    labels = [{"kind": kind, "name": name, "state": state} for (kind, name), state in in_order]
    return {"labels": labels, "version": song_version(annotations)}
