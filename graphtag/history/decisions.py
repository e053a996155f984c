"""The owner's decisions, copied into an SQLite file so that they outlive damage to Neo4j's log or store.

The file has the last value of every fact that the history has recorded, and the number of the last step.
If Neo4j knows fewer steps, it has lost some; `labels/recovery.py` then puts them back.
"""

import json
import os
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

from graphtag.cache import digest
from graphtag.kinds import KINDS
from graphtag.store import facts, history, labels, library
from graphtag.store.connection import Runner
from graphtag.store.history import Difference, Fact, Value
from graphtag.workspace import Workspace, log

_SCHEMA = """
PRAGMA trusted_schema = OFF;
CREATE TABLE IF NOT EXISTS position (id, restored, step, changes);
CREATE TABLE IF NOT EXISTS facts (
    type, kind, label, song, other, value, step, waiting, PRIMARY KEY (song, kind, label, type, other)
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS waiting ON facts (waiting) WHERE waiting;
"""
_KEY = "type = ? AND kind = ? AND label = ? AND song = ? AND other = ?"
_DAMAGED = ("SQLITE_CORRUPT", "SQLITE_NOTADB")


class _Position(NamedTuple):
    """Which library this is, and how far its history has come. The library node has the same properties."""

    id: str
    restored: str | None  # changes with every import
    step: int
    changes: int


def path(ws: Workspace) -> Path:
    """A file for each database that the library's folder is used with."""
    server = [os.environ.get("NEO4J_URI"), os.environ.get("NEO4J_DATABASE")]
    return ws.folder / (f"decisions-{digest(server)[:8]}.sqlite" if server[0] else "decisions.sqlite")


def save(ws: Workspace) -> bool:
    """Bring the file up to date. Returns whether Neo4j has lost steps, whose facts now wait in it."""
    try:
        try:
            return _save(ws)
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorname not in _DAMAGED:
                raise
            _set_aside(ws)
            return _save(ws)
    except (sqlite3.Error, OSError) as error:
        log.warning("The spare copy of your decisions, %s, is behind: %s.", path(ws), error)
        return False


def waiting(ws: Workspace) -> dict[Fact, Value]:
    """The facts that Neo4j lost and has not got back."""
    if not path(ws).exists():
        return {}
    with _opened(ws) as file:
        rows = file.execute("SELECT type, kind, label, song, other, value FROM facts WHERE waiting")
        return {Fact(*key): json.loads(value) for *key, value in rows}


def stop_waiting(ws: Workspace, restored: Iterable[Fact]) -> None:
    with _opened(ws) as file:
        file.executemany(f"UPDATE facts SET waiting = 0 WHERE {_KEY}", restored)


@contextmanager
def _opened(ws: Workspace) -> Iterator[sqlite3.Connection]:
    with ws.lock("decisions"), closing(sqlite3.connect(path(ws))) as file, file:
        file.executescript(_SCHEMA)
        yield file


def _save(ws: Workspace) -> bool:
    with _opened(ws) as file:
        row = file.execute("SELECT * FROM position").fetchone()
        now = _position(library.state(ws.db))
        saved = row and _Position(*row)
        if saved == now:
            return False
        if saved is None:
            _copy_all(file, ws.db, now)
            return False
        if not _was_replaced(file, saved, now):
            if saved.id == now.id and saved.step <= now.step:
                _catch_up(file, ws.db, now, saved.step)
                return False
            file.execute(
                "UPDATE facts SET waiting = 1 WHERE step > ?", [now.step if saved.id == now.id else -1]
            )
            file.commit()
            with ws.db.transaction(labels_untouched=True) as tx:
                library.update(tx, **saved._asdict())
                library.touch(tx, "sound", "names")  # Caches may know what was lost.
            return True
        worth_keeping = file.execute("SELECT 1 FROM facts LIMIT 1").fetchone()
    if worth_keeping:
        _set_aside(ws)
    else:
        path(ws).unlink()
    return _save(ws)


def _was_replaced(file: sqlite3.Connection, saved: _Position, now: _Position) -> bool:
    """Whether the owner put another library here on purpose: by an import, or by emptying their own server.

    A backup that is imported while all decisions wait mends damage, and the later ones still belong to it.
    """
    if now.restored in (None, saved.restored):
        return saved.id != now.id and "NEO4J_URI" in os.environ
    (all_wait,) = file.execute("SELECT min(waiting) FROM facts WHERE song <> ''").fetchone()
    return not (all_wait and saved.id == now.id and saved.step > now.step)


def _position(state: Mapping[str, Any]) -> _Position:
    return _Position(state["id"], state.get("restored"), state.get("step", 0), state.get("changes", 0))


def _set_position(file: sqlite3.Connection, now: _Position) -> None:
    file.execute("DELETE FROM position")
    file.execute("INSERT INTO position VALUES (?, ?, ?, ?)", now)


def _copy_all(file: sqlite3.Connection, db: Runner, now: _Position) -> None:
    """Copy what the graph holds of the owner's: their labels and rejections, aliases and the tree."""
    found = facts.read(db, [facts.OWN_TREE])
    for kind in KINDS:
        names = labels.names(db, kind)
        edges = facts.of_songs(db, kind, facts.decided_songs(db, kind) if names else ())
        found |= {fact: edge for fact, edge in edges.items() if fact.other in ("owner", "accepted")}
        placed = [name for name, origin in names.items() if origin in ("tree", None)]
        found |= facts.of_labels(db, kind, placed) | facts.aliases(db, kind)
    _copy(file, {fact: (None, value) for fact, value in found.items()}, now.step)
    _set_position(file, now)


def _catch_up(file: sqlite3.Connection, db: Runner, now: _Position, step: int) -> None:
    parts = [part for part in history.parts_after(db, step) if part[0] <= now.step]
    for number, difference in parts:
        _copy(file, difference, number)
    if len(parts) < now.step - step:  # The history has forgotten some since.
        _copy_all(file, db, now)
    _set_position(file, now)


def _copy(file: sqlite3.Connection, difference: Difference, step: int) -> None:
    for fact, (before, after) in difference.items():
        if fact.type == "label" and before and after and before["name"] != after["name"]:
            names = [fact.label, fact.kind, before["name"]]
            file.execute("UPDATE OR REPLACE facts SET label = ? WHERE kind = ? AND label = ?", names)
            file.execute(
                "UPDATE OR REPLACE facts SET other = ? WHERE type = 'parent' AND kind = ? AND other = ?",
                names,
            )
    file.executemany(
        "INSERT OR REPLACE INTO facts VALUES (?, ?, ?, ?, ?, ?, ?, 0)",
        (
            (*fact, json.dumps(after, default=str), step)
            for fact, (_, after) in difference.items()
            if fact.type not in ("guess", "song", "source")
        ),
    )
    pruned = [[fact.song] for fact, (_, after) in difference.items() if fact.type == "song" and not after]
    file.executemany("DELETE FROM facts WHERE song = ?", pruned)


def _set_aside(ws: Workspace) -> None:
    folder = ws.folder / "replaced"
    folder.mkdir(mode=0o700, exist_ok=True)
    path(ws).replace(folder / f"{datetime.now(UTC):%Y-%m-%d-%H%M%S-%f}-decisions.sqlite")
