"""Read in bulk what is needed to plan a write to the files. Where `ids` may be None, that means all songs."""

from collections.abc import Sequence
from operator import attrgetter
from typing import Any, NamedTuple

from graphtag.names import Kind, decode_path
from graphtag.store.connection import Runner, cypher


class ChosenGuess(NamedTuple):
    """A current guess that was chosen for its song."""

    name: str
    score: float
    confident: bool
    zero_shot: bool


class AlbumSongs(NamedTuple):
    """The songs of one album, and whether it is a compilation."""

    songs: Sequence[str]
    compilation: bool


class SongFile(NamedTuple):
    """A file that holds a song, as it was at the last scan."""

    song: str
    path: str
    size: int
    mtime_ns: int
    ctime_ns: int | None
    slots: str | None  # see `slots.snapshot`
    is_track: bool  # The song is one part of the file.


def chosen_guesses(
    db: Runner, kind: Kind, ids: Sequence[str] | None, version: str
) -> tuple[dict[str, list[ChosenGuess]], set[str]]:
    """Return each song's chosen guesses, best first, and the songs with a confident guess that is stale."""
    chosen, stale = dict[str, list[ChosenGuess]](), set[str]()
    query = cypher("writing.chosen_guesses", kind)
    for name, confident, zero_shot, current, songs, scores in db.run(query, ids=ids, version=version):
        if current:
            for id, score in zip(songs, scores, strict=True):
                chosen.setdefault(id, []).append(ChosenGuess(name, score, confident, zero_shot))
        elif confident:
            stale.update(songs)
    for guesses in chosen.values():
        guesses.sort(key=attrgetter("score"), reverse=True)
    return chosen, stale


def albums(db: Runner, ids: Sequence[str] | None) -> list[AlbumSongs]:
    """Return the albums that these songs are on, each with all of its songs."""
    return [AlbumSongs(*album) for album in db.collect(cypher("writing.albums"), ids=ids)]


def uniform_albums(db: Runner, limit: int) -> list[tuple[bool, bool]]:
    """Return (is a compilation, its songs share their genres) for albums with several labelled songs."""
    rows = db.run(cypher("writing.labelled_albums"), limit=limit)
    return [(row["compilation"], len(set(map(frozenset, row["genres"]))) == 1) for row in rows]


def marked(db: Runner) -> list[str]:
    """Return the songs with a file that marks a label as a guess."""
    return db.collect(cypher("writing.marked"))


def genre_fields(db: Runner) -> list[tuple[tuple[str, ...], tuple[str, ...], list[str]]]:
    """Group the present files by genre field: its values, those marked as guesses, and the files' songs."""
    rows = db.collect(cypher("writing.genre_fields"))
    return [(tuple(values or ()), tuple(marks or ()), ids) for values, marks, ids in rows]


def count_files(db: Runner) -> int:
    """Return the number of files that are present."""
    return db.number(cypher("writing.count_files"))


def files(db: Runner, ids: Sequence[str]) -> list[SongFile]:
    """Return the songs' files that are present."""
    rows = db.collect(cypher("writing.files"), ids=ids)
    return [SongFile(id, decode_path(path), *rest) for id, path, *rest in rows]


def numbers(
    db: Runner, ids: Sequence[str], min_score: float, *, own: bool
) -> list[tuple[str, str, Any, bool]]:
    """Return the songs' tempi and keys, as (song, "bpm" or "key", value, is estimated).

    Estimates must reach `min_score`. Values that are not estimates are included only with `own`.
    """
    rows = db.collect(cypher("writing.numbers"), ids=ids, min_score=min_score, own=own)
    return [tuple(row) for row in rows]
