"""What planning a write reads, in bulk. Where `ids` is None, it is all songs."""

from collections.abc import Sequence
from operator import itemgetter
from typing import Any, NamedTuple

from graphtag.names import Kind, decode_path
from graphtag.store.connection import Runner, cypher


class Answer(NamedTuple):
    """A current guess that was chosen for its song."""

    name: str
    score: float
    confident: bool
    starter: bool


class Album(NamedTuple):
    songs: Sequence[str]
    compilation: bool


class SongFile(NamedTuple):
    song: str
    path: str
    size: int
    mtime_ns: int
    ctime_ns: int | None
    slots: str | None  # see `slots.snapshot`
    is_track: bool  # The song is one part of the file.


def answers(
    db: Runner, kind: Kind, ids: Sequence[str] | None, version: str
) -> tuple[dict[str, list[Answer]], set[str]]:
    """Each song's, best first, and the songs with a confident guess that is stale."""
    found, stale = dict[str, list[Answer]](), set[str]()
    query = cypher("writing.answers", kind)
    for name, confident, starter, current, songs, scores in db.run(query, ids=ids, version=version):
        if current:
            for id, score in zip(songs, scores, strict=True):
                found.setdefault(id, []).append(Answer(name, score, confident, starter))
        elif confident:
            stale.update(songs)
    for some in found.values():
        some.sort(key=itemgetter(1), reverse=True)
    return found, stale


def albums(db: Runner, ids: Sequence[str] | None) -> list[Album]:
    """The whole albums that these songs are on."""
    return [Album(*album) for album in db.run(cypher("writing.albums"), ids=ids)[0]["albums"]]


def uniform_albums(db: Runner, limit: int) -> list[tuple[bool, bool]]:
    """For some albums with several labelled songs: is it a compilation, and have they the same genres?"""
    rows = db.run(cypher("writing.labelled_albums"), limit=limit)
    return [(row["compilation"], len(set(map(frozenset, row["genres"]))) == 1) for row in rows]


def marked(db: Runner) -> list[str]:
    """The songs with a file that marks a label as a guess."""
    return list(db.run(cypher("writing.marked"))[0]["ids"])


def files(db: Runner, ids: Sequence[str]) -> list[SongFile]:
    (row,) = db.run(cypher("writing.files"), ids=ids)
    return [SongFile(id, decode_path(path), *rest) for id, path, *rest in row["files"]]


def numbers(
    db: Runner, ids: Sequence[str], min_score: float, *, own: bool
) -> list[tuple[str, str, Any, bool]]:
    """(song, name, value, is estimated) of the estimates that reach a score, and with `own` the rest."""
    (row,) = db.run(cypher("writing.numbers"), ids=ids, min_score=min_score, own=own)
    return [tuple(number) for number in row["numbers"]]
