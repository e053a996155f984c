"""The owner's decisions and rules, copied into an SQLite file so that they outlive damage to Neo4j.

The file and the library node both count the changes to them. If Neo4j's count is the lower one, it has lost
some. Those then *wait* in the file, until the database has their songs and they can be put back.
"""

import json
import os
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from graphtag.cache import digest
from graphtag.labels import derive, recorder
from graphtag.store import inputs, library, songs
from graphtag.store.inputs import Input, Inputs
from graphtag.workspace import Workspace, log

_SCHEMA = """
PRAGMA trusted_schema = OFF;
CREATE TABLE IF NOT EXISTS position (id, restored, step, changes);
CREATE TABLE IF NOT EXISTS inputs (key PRIMARY KEY, value) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS lost (key PRIMARY KEY, value) WITHOUT ROWID;
"""
_DAMAGED = ("SQLITE_CORRUPT", "SQLITE_NOTADB")


class Position(NamedTuple):
    """Which library this is, and how far its history has come. The library node has the same properties."""

    id: str
    restored: str | None  # changes with every import
    step: int
    changes: int


def path(ws: Workspace) -> Path:
    """Return the file. There is one for each database that the library's folder is used with."""
    server = [os.environ.get("NEO4J_URI"), os.environ.get("NEO4J_DATABASE")]
    return ws.folder / (f"decisions-{digest(server)[:8]}.sqlite" if server[0] else "decisions.sqlite")


def save(ws: Workspace, steps: Mapping[int, Inputs] = {}) -> None:
    """Bring the file up to date, or put back what Neo4j has lost. `steps` are the caller's own changes."""
    try:
        try:
            lost = _save(ws, steps)
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorname not in _DAMAGED:
                raise
            set_aside(ws)
            lost = _save(ws, steps)
    except (sqlite3.Error, OSError) as error:
        log.warning("The spare copy of your decisions, %s, is behind: %s.", path(ws), error)
        return
    if lost:
        restored, left = _put_back(ws)
        log.warning(
            "The database has lost its latest changes: it was damaged or replaced. %d of your decisions were "
            "restored from %s, but can no longer be undone. %sRun `graphtag ingest FOLDER`, with your label "
            "sources, to bring back whatever scans had added.",
            *(restored, path(ws), f"{left} more return with their songs. " if left else ""),
        )


def restore_waiting(ws: Workspace) -> None:
    """Put back the lost decisions on the songs that a scan has brought back."""
    if path(ws).exists() and (restored := _put_back(ws)[0]):
        log.warning("%d of your decisions that the database had lost are back.", restored)


@contextmanager
def opened(ws: Workspace) -> Iterator[sqlite3.Connection]:
    with ws.lock("decisions"), closing(sqlite3.connect(path(ws))) as file, file:
        file.executescript(_SCHEMA)
        yield file


def position(ws: Workspace) -> Position:
    state = library.state(ws.db)
    return Position(state["id"], state.get("restored"), state.get("step", 0), state.get("changes", 0))


def is_of_format_2(ws: Workspace) -> bool:
    """Return whether the file is an older release's, which has a table of facts."""
    if not path(ws).exists():
        return False
    try:
        with opened(ws) as file:
            return bool(file.execute("SELECT 1 FROM sqlite_master WHERE name = 'facts'").fetchone())
    except (sqlite3.Error, OSError):  # `save` reports it.
        return False


def add_lost(file: sqlite3.Connection, values: Inputs) -> None:
    file.executemany("INSERT OR REPLACE INTO lost VALUES (?, ?)", _rows(values))


def _save(ws: Workspace, steps: Mapping[int, Inputs]) -> bool:
    """Return whether Neo4j has lost changes."""
    with opened(ws) as file:
        row, now = file.execute("SELECT * FROM position").fetchone(), position(ws)
        saved = row and Position(*row)
        if saved == now:
            return False
        if not saved or not _was_replaced(file, saved, now):
            if saved and (saved.id != now.id or saved.step > now.step):
                _note_losses(ws, file, saved)
                return True
            is_next = saved and list(steps) == list(range(saved.step + 1, now.step + 1))
            if not is_next:
                file.execute("DELETE FROM inputs")
            for values in steps.values() if is_next else [inputs.owners(ws.db)]:
                _copy(file, values)
            file.execute("DELETE FROM position")
            file.execute("INSERT INTO position VALUES (?, ?, ?, ?)", now)
            return False
        worth_keeping = file.execute("SELECT 1 FROM inputs UNION ALL SELECT 1 FROM lost").fetchone()
    if worth_keeping:
        set_aside(ws)
    else:
        path(ws).unlink()
    return _save(ws, {})


def _copy(file: sqlite3.Connection, values: Inputs) -> None:
    file.executemany("INSERT OR REPLACE INTO inputs VALUES (?, ?)", _rows(values))
    file.executemany("DELETE FROM inputs WHERE key = ? AND value = 'null'", _keys(values))


def _was_replaced(file: sqlite3.Connection, saved: Position, now: Position) -> bool:
    """Whether the owner put another library here on purpose: by an import, or by emptying their own server.

    A backup that is imported while all decisions wait mends damage, and the later ones still belong to it.
    """
    if now.restored in (None, saved.restored):
        return saved.id != now.id and "NEO4J_URI" in os.environ
    waiting = _read(file, "lost")
    return not (
        saved.id == now.id and waiting and all(key in waiting for key in _read(file, "inputs") if key.song)
    )


def _note_losses(ws: Workspace, file: sqlite3.Connection, saved: Position) -> None:
    """Note how the file differs from the database, and then let the database go on from the file's count."""
    copied, left = _read(file, "inputs") | _read(file, "lost"), inputs.owners(ws.db)
    add_lost(file, {key: copied.get(key) for key in {*copied, *left} if copied.get(key) != left.get(key)})
    file.commit()
    with ws.db.transaction() as tx:
        library.update(tx, **saved._asdict())
        library.touch(tx, "sound", "names", "labels")  # Caches may know what was lost.


def _put_back(ws: Workspace) -> tuple[int, int]:
    """Return the numbers of decisions on songs that were restored, and that still wait."""
    with opened(ws) as file:
        waiting = _read(file, "lost")
    here = {"", *songs.by_id(ws.db, sorted({key.song for key in waiting}))} if waiting else set()
    if ready := {key: value for key, value in waiting.items() if key.song in here}:
        with recorder.running(None), ws.db.transaction() as tx:  # They are no new change.
            step = library.state(tx).get("step")
            derive.change(tx, ready)
            library.update(tx, step=step)
        with opened(ws) as file:
            file.executemany("DELETE FROM lost WHERE key = ?", _keys(ready))
            _copy(file, ready)
    decisions = [key for key, value in waiting.items() if key.song and value]
    restored = sum(key in ready for key in decisions)
    return restored, len(decisions) - restored


def _read(file: sqlite3.Connection, table: str) -> Inputs:
    return {
        Input(*json.loads(key)): json.loads(value) for key, value in file.execute(f"SELECT * FROM {table}")
    }


def _rows(values: Inputs) -> Iterator[tuple[str, str]]:
    return ((json.dumps(key), json.dumps(value)) for key, value in values.items())


def _keys(values: Inputs) -> Iterator[tuple[str]]:
    return ((json.dumps(key),) for key in values)


def set_aside(ws: Workspace) -> None:
    folder = ws.folder / "replaced"
    folder.mkdir(mode=0o700, exist_ok=True)
    path(ws).replace(folder / f"{datetime.now(UTC):%Y-%m-%d-%H%M%S-%f}-decisions.sqlite")
