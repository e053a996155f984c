"""Keep a copy of the owner's decisions and rules in an SQLite file, so that they outlive damage to Neo4j.

The file and the library node both count the changes to them, as `step`. If Neo4j's count is the lower one, it
has lost some. Those go from the table `inputs` into `lost`, and wait there until the database has their songs
and they can be put back.
"""

import json
import os
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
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


def save(ws: Workspace, steps: Mapping[int, Inputs] = {}) -> None:
    """Bring the file up to date, or put back what Neo4j has lost. `steps` are the caller's own changes."""
    try:
        try:
            has_lost = _save(ws, steps)
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorname not in _DAMAGED:
                raise
            _set_aside(ws)
            has_lost = _save(ws, steps)
    except (sqlite3.Error, OSError) as error:
        log.warning("The spare copy of your label edits, %s, could not be updated: %s.", path(ws), error)
        return
    if has_lost:
        restored, waiting = _put_back(ws)
        later = f"{waiting} more will be restored when their songs are scanned. " if waiting else ""
        log.warning(
            "The database has lost its latest changes: it was damaged or replaced. %d of your label edits "
            "were restored from %s, but can no longer be undone. %sRun `graphtag ingest FOLDER`, with your "
            "label sources and tables of artists, to bring back whatever scans had added.",
            *(restored, path(ws), later),
        )


def restore_waiting(ws: Workspace) -> None:
    """Put back the lost decisions on the songs that a scan or an import has brought back."""
    if path(ws).exists() and (restored := _put_back(ws)[0]):
        log.warning("Restored %d of your label edits that the database had lost.", restored)


def path(ws: Workspace) -> Path:
    """Return the file. There is one for each database that the library's folder is used with."""
    server = [os.environ.get("NEO4J_URI"), os.environ.get("NEO4J_DATABASE")]
    return ws.folder / (f"decisions-{digest(server)[:8]}.sqlite" if server[0] else "decisions.sqlite")


@contextmanager
def opened(ws: Workspace) -> Iterator[sqlite3.Connection]:
    """Lock and open the file, and commit at the end of the block."""
    with ws.lock("decisions"), closing(sqlite3.connect(path(ws))) as file, file:
        file.executescript(_SCHEMA)
        yield file


def position(ws: Workspace) -> Position:
    """Return the database's position."""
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
    """Let these inputs wait to be put back."""
    file.executemany("INSERT OR REPLACE INTO lost VALUES (?, ?)", _rows(values))


def _save(ws: Workspace, steps: Mapping[int, Inputs]) -> bool:
    """Compare the file's position with the database's, and return whether the database has lost changes."""
    with opened(ws) as file:
        row, now = file.execute("SELECT * FROM position").fetchone(), position(ws)
        saved = Position(*row) if row else None
        if saved == now:
            return False
        if not saved or not _was_replaced(file, saved, now):
            if saved and (saved.id != now.id or saved.step > now.step):
                _note_losses(ws, file, saved)
                return True
            _catch_up(ws, file, saved, now, steps)
            return False
        worth_keeping = file.execute("SELECT 1 FROM inputs UNION ALL SELECT 1 FROM lost").fetchone()
    # The file belongs to the library that was replaced, so start a new one.
    if worth_keeping:
        _set_aside(ws)
    else:
        path(ws).unlink()
    return _save(ws, {})


def _catch_up(
    ws: Workspace,
    file: sqlite3.Connection,
    saved: Position | None,
    now: Position,
    steps: Mapping[int, Inputs],
) -> None:
    """Copy the `steps` if they are all that the file lacks, and otherwise everything."""
    if saved and list(steps) == list(range(saved.step + 1, now.step + 1)):
        for values in steps.values():
            _copy(file, values)
    else:
        file.execute("DELETE FROM inputs")
        _copy(file, inputs.owners_inputs(ws.db))
    file.execute("DELETE FROM position")
    file.execute("INSERT INTO position VALUES (?, ?, ?, ?)", now)


def _was_replaced(file: sqlite3.Connection, saved: Position, now: Position) -> bool:
    """Return whether the owner put another library here on purpose: by an import, or by emptying a server.

    The exception is a backup of the same library that is imported while all decisions wait in `lost`. That
    repairs damage, so the decisions that were made after the backup are still wanted.
    """
    if now.restored in (None, saved.restored):
        return saved.id != now.id and "NEO4J_URI" in os.environ
    waiting = _read(file, "lost")
    if saved.id != now.id or not waiting:
        return True
    return any(key.song and key not in waiting for key in _read(file, "inputs"))


def _note_losses(ws: Workspace, file: sqlite3.Connection, saved: Position) -> None:
    """Note how the file differs from the database, and then let the database go on from the file's count."""
    copied, stored = _read(file, "inputs") | _read(file, "lost"), inputs.owners_inputs(ws.db)
    add_lost(file, {key: copied.get(key) for key in {*copied, *stored} if copied.get(key) != stored.get(key)})
    file.commit()
    with ws.db.transaction() as tx:
        library.update(tx, **saved._asdict())
        library.touch(tx, "sound", "names", "labels")  # Caches may know what was lost.


def _put_back(ws: Workspace) -> tuple[int, int]:
    """Restore the lost inputs whose songs are there. Return how many decisions are back and still wait."""
    with opened(ws) as file:
        waiting = _read(file, "lost")
    present = songs.by_id(ws.db, sorted({key.song for key in waiting})) if waiting else {}
    if ready := {key: value for key, value in waiting.items() if not key.song or key.song in present}:
        with recorder.running(None), ws.db.transaction() as tx:  # They are no new change, and no new step.
            step = library.state(tx).get("step")
            derive.change(tx, ready)
            library.update(tx, step=step)
        with opened(ws) as file:
            file.executemany("DELETE FROM lost WHERE key = ?", _keys(ready))
            _copy(file, ready)
    decisions = {key for key, value in waiting.items() if key.song and value}
    return len(decisions & ready.keys()), len(decisions - ready.keys())


def _set_aside(ws: Workspace) -> None:
    path(ws).replace(ws.path_for_replaced("-decisions.sqlite"))


def _copy(file: sqlite3.Connection, values: Inputs) -> None:
    file.executemany("INSERT OR REPLACE INTO inputs VALUES (?, ?)", _rows(values))
    file.executemany("DELETE FROM inputs WHERE key = ? AND value = 'null'", _keys(values))


def _read(file: sqlite3.Connection, table: str) -> Inputs:
    rows = file.execute(f"SELECT * FROM {table}")
    return {Input(*json.loads(key)): json.loads(value) for key, value in rows}


def _rows(values: Inputs) -> Iterator[tuple[str, str]]:
    return ((json.dumps(key), json.dumps(value)) for key, value in values.items())


def _keys(values: Inputs) -> Iterator[tuple[str]]:
    return ((json.dumps(key),) for key in values)
