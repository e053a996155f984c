"""A node for each audio file: where it is, what its fields say, and which song it holds."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, NamedTuple

from graphtag.names import printable
from graphtag.store.connection import Runner, Transaction
from graphtag.store.queries import cypher

# missing: gone from a folder that is there. offline: its whole folder is away or cannot be read.
# moved: found again elsewhere. failed: not usable audio. unreadable: failed, and worth another try.
State = Literal["present", "missing", "offline", "moved", "failed", "unreadable"]


class Stamp(NamedTuple):
    """What a scan needs to know of a file that it has seen before."""

    size: int
    mtime_ns: int
    state: State
    song: str | None

    @property
    def songs(self) -> tuple[str, ...]:
        return (self.song,) if self.song else ()


def stamps(db: Runner, paths: Iterable[str] | None = None) -> dict[str, Stamp]:
    """Of the files at these paths, or of all."""
    if paths is None:
        (row,) = db.run(cypher("files.stamps"))
    else:
        (row,) = db.run(cypher("files.stamps_at"), paths=[os.fsencode(path) for path in paths])
    return {os.fsdecode(path): Stamp(*rest) for path, *rest in row["files"]}


def save(tx: Transaction, files: Sequence[tuple[str, str | None, Mapping[str, Any]]]) -> list[str]:
    """Store (path, song, properties). Without a song, a file keeps its old one. Returns the old songs."""
    rows = [
        {"song": song, "file": {**values, "path": printable(path), "path_bytes": os.fsencode(path)}}
        for path, song, values in files
    ]
    return list(tx.run(cypher("files.save"), rows=rows)[0]["songs"])


def mark(tx: Transaction, states: Mapping[str, State]) -> list[str]:
    """Set files' states. Returns their songs."""
    rows = [{"path_bytes": os.fsencode(path), "state": state} for path, state in states.items()]
    return list(tx.run(cypher("files.mark"), rows=rows)[0]["songs"])


def mark_moved(tx: Transaction, new_paths: Sequence[str]) -> None:
    """Let new files take over from their songs' lost ones."""
    if new_paths:
        tx.run(cypher("files.mark_moved"), paths=[os.fsencode(path) for path in new_paths])


def of_songs(db: Runner, ids: Sequence[str]) -> list[dict[str, Any]]:
    """For each song its `id`, `stored` properties, `files` (by path), `statements` and `written` guesses."""
    songs = [dict(row) for row in db.run(cypher("files.of_songs"), ids=ids)]
    for song in songs:
        for file in song["files"]:
            file["path"] = os.fsdecode(file["path_bytes"])
        song["files"].sort(key=lambda file: file["path"])
    return songs


def song_at(db: Runner, path: str) -> str | None:
    return next((row["id"] for row in db.run(cypher("files.song_at"), path=os.fsencode(path))), None)


def failures(db: Runner) -> list[tuple[str, str]]:
    return [(os.fsdecode(row["path"]), row["reason"]) for row in db.run(cypher("files.failures"))]


def retry_failures(tx: Transaction) -> None:
    tx.run(cypher("files.retry_failures"))


def sweep(tx: Transaction) -> None:
    tx.run(cypher("files.sweep"))
