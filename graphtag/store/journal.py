"""What graphtag wrote into audio files and playlists, kept to take it back and to know it again."""

import os
from collections.abc import Sequence
from time import time_ns
from typing import Any, Literal, NamedTuple

from graphtag.results import Run
from graphtag.store.connection import Runner, Transaction
from graphtag.store.queries import cypher

# written: may be in the file. undone: is not. kept: is not to be undone, but its guesses may linger.
State = Literal["written", "undone", "kept"]


class Entry(NamedTuple):
    song: str
    path: str
    change: str
    guessed_tags: Sequence[str] = ()
    guessed_genres: Sequence[str] = ()


class Record(NamedTuple):
    """Guesses that stood in a file from `since` to `until`, in nanoseconds."""

    tags: Sequence[str]
    genres: Sequence[str]
    bpm: Sequence[str]
    key: Sequence[str]
    since: int
    until: int | None
    own: bool  # The file is this song's, not that of another on its album.


def record(tx: Transaction, run: int, time: str, entries: Sequence[Entry]) -> None:
    rows = [
        {
            "song": entry.song,
            "write": {
                "run": run,
                "time": time,
                "since": time_ns(),
                "state": "written",
                "path_bytes": os.fsencode(entry.path),
                "change": entry.change,
                "tags": list(entry.guessed_tags),
                "genres": list(entry.guessed_genres),
            },
        }
        for entry in entries
    ]
    tx.run(cypher("journal.record"), rows=rows)


def set_states(tx: Transaction, run: int, states: Sequence[tuple[Entry, State]], time: int = 1) -> None:
    rows = [{"song": e.song, "path_bytes": os.fsencode(e.path), "state": state} for e, state in states]
    tx.run(cypher("journal.set_state"), run=run, rows=rows, time=time)


def added_after(db: Runner, after: str) -> tuple[list[str], str | None]:
    """The songs added after a time, and when the last of them was."""
    (row,) = db.run(cypher("journal.added_after"), after=after)
    return row["ids"], row["last"]


def pass_on(tx: Transaction, recordings: Sequence[Sequence[str]], after: str) -> None:
    """Record written guesses for the later encodings of each recording that were added after a time."""
    tx.run(cypher("journal.pass_on"), recordings=recordings, after=after)


def own_records(db: Runner, ids: Sequence[str]) -> dict[str, list[Record]]:
    """For those of the songs that have any."""
    (row,) = db.run(cypher("journal.own_records"), ids=ids)
    return {id: [_record(values, own=True) for values in found] for id, found in row["songs"]}


def records(db: Runner, ids: Sequence[str]) -> dict[str, list[Record]]:
    """The songs' own records and those of their albums."""
    if not ids:
        return {}
    found = own_records(db, ids)
    for songs, rows in db.run(cypher("journal.album_records"), ids=ids)[0]["albums"]:
        shared = [_record(values, own=False) for values in rows]
        for id in songs:
            found.setdefault(id, []).extend(shared)
    return found


def _record(values: Sequence[Any], *, own: bool) -> Record:
    tags, genres, bpm, key, since, until = values
    return Record(tags or (), genres or (), bpm or (), key or (), since or 0, until, own)


def note_playlist(
    tx: Transaction, name: str, ids: Sequence[str], *, place: bytes = b"", time: int = 0, versions: int = 5
) -> None:
    tx.run(cypher("journal.note_playlist"), place=place, name=name, ids=ids, time=time, versions=versions)


def playlists(db: Runner) -> list[tuple[str, set[str]]]:
    """The name and songs of each playlist that graphtag made."""
    return [(row["name"], set(row["ids"])) for row in db.run(cypher("journal.playlists"))]


def old_playlists(db: Runner, before: int) -> list[bytes]:
    return [bytes(row["place"]) for row in db.run(cypher("journal.old_playlists"), before=before)]


def forget_playlists(tx: Transaction, places: Sequence[bytes], before: int) -> None:
    tx.run(cypher("journal.forget_playlists"), places=places, before=before)


def migrate(tx: Transaction) -> None:
    """Turn the two lists that format 1 kept on songs into records. Safe to repeat."""
    tx.run(cypher("journal.migrate_copies"))
    tx.run(cypher("journal.migrate_times"))
    tx.run(cypher("journal.migrate_playlists"), place=b"", time=time_ns())


def runs(db: Runner) -> list[Run]:
    return [Run(*row) for row in db.run(cypher("journal.runs"))]


def standing(db: Runner, run: int) -> list[Entry]:
    """The writes of a run that have not been taken back."""
    rows = db.run(cypher("journal.of_run"), run=run)
    return [Entry(row["song"], os.fsdecode(row["path"]), row["change"]) for row in rows]
