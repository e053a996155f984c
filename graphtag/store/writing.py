"""What planning a write reads, in bulk. Where `ids` is None, it is all songs."""

import os
from collections.abc import Sequence
from typing import Any, NamedTuple

from graphtag.kinds import Kind
from graphtag.store.connection import Runner
from graphtag.store.queries import cypher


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


def answers(db: Runner, kind: Kind, ids: Sequence[str] | None, basis: str) -> dict[str, list[Answer]]:
    found: dict[str, list[Answer]] = {}
    query = cypher("writing.answers" if ids is None else "writing.answers_of", kind)
    for name, confident, starter, songs, scores in db.run(query, ids=ids, basis=basis):
        for id, score in zip(songs, scores, strict=True):
            found.setdefault(id, []).append(Answer(name, score, confident, starter))
    return found


def stale(db: Runner, kind: Kind, basis: str) -> list[str]:
    """The songs with a confident guess that was made from other labels than today's."""
    return list(db.run(cypher("writing.stale", kind), basis=basis)[0]["ids"])


def albums(db: Runner, ids: Sequence[str] | None) -> list[Album]:
    """The whole albums that these songs are on."""
    return [Album(*album) for album in db.run(cypher("writing.albums"), ids=ids)[0]["albums"]]


def uniform_albums(db: Runner, limit: int) -> list[tuple[bool, bool]]:
    """For some albums with several labelled songs: is it a compilation, and have they the same genres?"""
    rows = db.run(cypher("writing.labelled_albums"), limit=limit)
    return [(row["compilation"], len(set(map(frozenset, row["genres"]))) == 1) for row in rows]


def marked(db: Runner, ids: Sequence[str] | None) -> list[str]:
    """The songs with a file that marks a label as a guess."""
    return list(db.run(cypher("writing.marked"), ids=ids)[0]["ids"])


def files(db: Runner, ids: Sequence[str]) -> list[SongFile]:
    (row,) = db.run(cypher("writing.files"), ids=ids)
    return [SongFile(id, os.fsdecode(path), *rest) for id, path, *rest in row["files"]]


def numbers(
    db: Runner, ids: Sequence[str], min_score: float, *, own: bool
) -> list[tuple[str, str, Any, bool]]:
    """(song, "bpm" or "key", value, is estimated) of estimates that reach a score; with `own`, of all others."""
    (row,) = db.run(cypher("writing.numbers"), ids=ids, min_score=min_score, own=own)
    return [tuple(number) for number in row["numbers"]]
