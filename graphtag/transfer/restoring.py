"""Makes a library the one in a backup, such that being cut off at any moment loses neither.

The backup is checked to its end. What the library holds is then saved as a backup of its own, and the
library node marked, in one transaction. No other command opens a marked library, and only a restore's last
transaction clears the mark.
"""

import os
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

from graphtag import atomic, settings
from graphtag.errors import InputError
from graphtag.names import printable
from graphtag.results import StrPath
from graphtag.store import backup, library
from graphtag.store.connection import Database
from graphtag.transfer import archive
from graphtag.transfer.exporting import settings_bytes, write_backup
from graphtag.workspace import Workspace, log

REPLACED = "replaced"  # the folder, in a library's, for what restores have replaced
_NODES, _EDGES = 500, 20_000  # in one transaction


def restore(ws: Workspace, file: StrPath, *, replace: bool) -> int:
    with archive.reading(Path(file)) as reader:
        own_node = _verify(ws, reader)
        with ws.lock("ingest"):
            db = ws.connection
            token = backup.begin(db) if backup.cut_short(db) else _make_way(ws, reader, replace=replace)
            _clear(ws, db, token)
            _load(ws, db, token, reader, own_node)
    return int(library.state(db)["songs"])


def _verify(ws: Workspace, reader: archive.Reader) -> backup.Node:
    """Read everything that will be loaded. Returns the library node."""
    numbers, own = set[int](), []
    reader.settings()
    with reader.checked():
        for rows in _parts(ws, "Checking the backup's nodes", reader, "nodes"):
            for number, labels, properties in rows:
                if number in numbers or set(backup.LABELS).isdisjoint(labels):
                    raise ValueError("it holds a node twice, or one that is not graphtag's")
                _check_names(*labels, *properties)
                numbers.add(number)
                own += [(number, labels, properties)] if backup.LIBRARY in labels else []
        for rows in _parts(ws, "Checking the backup's edges", reader, "edges"):
            if not all(start in numbers and end in numbers for start, _, end, _ in rows):
                raise ValueError("an edge lacks one of its nodes")
            _check_names(*{name for _, type, _, properties in rows for name in (type, *properties)})
        if len(own) != 1 or own[0][2]["format"] > library.FORMAT or "restoring" in own[0][2]:
            raise ValueError("it does not hold one whole library")
    return own[0]


def _check_names(*names: object) -> None:
    if not all(isinstance(name, str) and name and "\0" not in name for name in names):
        raise ValueError("Neo4j would refuse a name in it")


def _parts(
    ws: Workspace, step: str, reader: archive.Reader, section: archive.Section
) -> Iterator[list[archive.Row]]:
    parts = reader.parts(section)
    return (reader.rows(part) for (part,) in ws.batches(step, parts, len(parts), 1))


def _make_way(ws: Workspace, reader: archive.Reader, *, replace: bool) -> str:
    """Save what the library holds and close it, with no chance for a label to come in between."""
    with backup.held(ws.create()) as tx:
        has_nodes = len(backup.node_ids(tx)) > 1
        if has_nodes or settings_bytes(ws) not in (b"", reader.settings()):
            if not replace:
                raise InputError(
                    f"This library already has {'songs or labels' if has_nodes else 'settings of its own'}. "
                    "Import into a new one with --library FOLDER, or overwrite it with --replace."
                )
            kept = _place_for_replaced(ws)
            with atomic.drafted(kept, overwrite=False, private=True) as output:
                write_backup(ws, tx, output)
            log.warning("The library that this replaces is kept as %s.", printable(os.fspath(kept)))
        return backup.begin(tx)


def _place_for_replaced(ws: Workspace) -> Path:
    folder = ws.folder / REPLACED
    folder.mkdir(mode=0o700, exist_ok=True)
    for left in folder.glob(f"*{atomic.ENDING}"):  # by a restore that was killed
        left.unlink()
    return folder / f"{datetime.now(UTC):%Y-%m-%d-%H%M%S-%f}.graphtag"


def _clear(ws: Workspace, db: Database, token: str) -> None:
    """Edges go first, since deleting a tag with all of its edges would be one huge transaction."""
    ids = backup.node_ids(db)
    for step, delete in (("Removing edges", backup.delete_edges), ("Removing nodes", backup.delete_nodes)):
        for batch in ws.batches(step, ids, len(ids), _NODES):
            with backup.held(db, token) as tx:
                delete(tx, batch)


def _load(ws: Workspace, db: Database, token: str, reader: archive.Reader, own_node: backup.Node) -> None:
    own_number, own_labels, own_properties = own_node
    with backup.held(db, token) as tx:
        ids = {own_number: backup.library_id(tx)}
    for rows in _parts(ws, "Restoring nodes", reader, "nodes"):
        with backup.held(db, token) as tx:
            ids |= backup.create_nodes(tx, [row for row in rows if row[0] != own_number])
    for rows in _parts(ws, "Restoring edges", reader, "edges"):
        edges = [(ids[start], type, ids[end], properties) for start, type, end, properties in rows]
        for first in range(0, len(edges), _EDGES):
            with backup.held(db, token) as tx:
                backup.create_edges(tx, edges[first : first + _EDGES])
    with backup.held(db, token) as tx:
        if reader.settings() != settings_bytes(ws):
            with atomic.drafted(ws.folder / settings.FILE, overwrite=True) as output:
                output.write(reader.settings())
        backup.finish(tx, own_labels, own_properties)
