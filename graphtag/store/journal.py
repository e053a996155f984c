"""What graphtag wrote into audio files and playlists, kept to take it back and to know it again."""

import os
from collections.abc import Sequence
from typing import Literal, NamedTuple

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


class Trace(NamedTuple):
    """The guesses that were written into a song's files, and the playlists that graphtag put it in."""

    tags: Sequence[str]
    genres: Sequence[str]
    playlists: Sequence[str]


def record(tx: Transaction, run: int, time: str, entries: Sequence[Entry]) -> None:
    rows = [
        {
            "song": entry.song,
            "write": {
                "run": run,
                "time": time,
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


def set_states(tx: Transaction, run: int, states: Sequence[tuple[Entry, State]]) -> None:
    rows = [{"song": e.song, "path_bytes": os.fsencode(e.path), "state": state} for e, state in states]
    tx.run(cypher("journal.set_state"), run=run, rows=rows)


def pass_on(tx: Transaction, recordings: Sequence[Sequence[str]]) -> list[str]:
    """Mark written guesses in the later encodings of each recording. Returns the songs newly marked."""
    return list(tx.run(cypher("journal.pass_on"), recordings=recordings)[0]["ids"])


def note_playlist(tx: Transaction, name: str, ids: Sequence[str]) -> None:
    tx.run(cypher("journal.note_playlist"), name=name, ids=ids)


def traces(db: Runner, ids: Sequence[str], *, undone_too: bool) -> dict[str, Trace]:
    """Of those of the songs that have any."""
    (row,) = db.run(cypher("journal.traces"), ids=ids, undone_too=undone_too)
    return {id: Trace(*rest) for id, *rest in row["traces"]}


def runs(db: Runner) -> list[Run]:
    return [Run(*row) for row in db.run(cypher("journal.runs"))]


def standing(db: Runner, run: int) -> list[Entry]:
    """The writes of a run that have not been taken back."""
    rows = db.run(cypher("journal.of_run"), run=run)
    return [Entry(row["song"], os.fsdecode(row["path"]), row["change"]) for row in rows]
