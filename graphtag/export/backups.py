"""Write a backup of a library, and restore one. `archive` has the file's format.

A restore that is interrupted at any moment loses neither the backup nor the library. The backup is first
checked to its end. What the library holds is then saved as a backup of its own, and the library node
marked, in one transaction. No other command opens a marked library, and only a restore's last transaction
clears the mark. A store too damaged to be saved is set aside whole.
"""

import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import BinaryIO, TypeVar

from graphtag import atomic, settings, trust
from graphtag.errors import DatabaseError, FormatError, GraphtagError, InputError
from graphtag.export import archive
from graphtag.labels import spare_copy
from graphtag.names import KINDS, printable
from graphtag.results import StrPath
from graphtag.server import damage
from graphtag.server.damage import DamagedStoreError
from graphtag.store import backup, labels, library
from graphtag.store.connection import Database, Runner, Transaction
from graphtag.store.library import NODE_LABELS
from graphtag.workspace import Workspace, log

_NODES, _EDGES = 500, 20_000  # the most in one transaction
_BATCH = 500  # nodes that a backup reads at a time
_READERS = 2  # threads that read a backup's batches
_Row = TypeVar("_Row")


def write_backup(ws: Workspace, tx: Transaction, output: BinaryIO) -> None:
    """Write a backup of the library. `tx` must hold the library's lock.

    The lock holds off graphtag's writers but not Neo4j Browser, so the graph is compared before and after.
    And Neo4j silently skips a damaged record, so what was read is compared with its statistics.
    """
    checksums, counts = _label_checksums(tx), backup.counts(tx)
    with archive.writing(output, trusted=trust.is_trusted(ws.folder)) as writer:
        writer.add(settings.FILE, settings.read(ws.folder))
        try:
            fault = None if _save_graph(ws, tx, writer) == counts else "nodes or edges are missing"
        except GraphtagError:
            raise
        except (LookupError, TypeError, ValueError) as error:
            fault = printable(str(error))
    if _label_checksums(tx) != checksums or backup.counts(tx) != counts:
        raise DatabaseError("The graph was edited by hand while it was being saved. Run the command again.")
    if fault:
        raise damage.error(f"no backup was written, as {fault}")


def restore(ws: Workspace, file: StrPath, *, replace: bool) -> int:
    """Restore a backup, and return its number of songs. A library that is not empty needs `replace`."""
    with archive.reading(Path(file)) as reader:
        library_node = _verify(ws, reader)
        with ws.lock("ingest"):
            try:
                _replace(ws, reader, library_node, replace=replace)
            except (DatabaseError, FormatError, LookupError, TypeError) as error:
                if not replace or not _is_damaged(ws, error):
                    raise
                kept = printable(os.fspath(_set_aside(ws)))
                log.warning("The library's database was damaged. It is kept in %s.", kept)
                _replace(ws, reader, library_node, replace=True)
            songs = int(library.state(ws.db)["songs"])  # Opening sets another library's spare copy aside.
            spare_copy.restore_waiting(ws)
    if not reader.is_own:
        log.warning(
            "This backup is not known to be yours, so the library will not use the folders, playlists or "
            "model stored in it. If you trust whoever made it, run `graphtag trust`."
        )
    return songs


def reset(ws: Workspace) -> Path | None:
    """Set a damaged store aside, and return where it is kept. Return None if the store is sound."""
    if not (ws.folder / "neo4j").exists():
        raise InputError(f"There is no database in {printable(os.fspath(ws.folder))}.")
    with ws.lock("ingest"):
        ws.close()
        return _set_aside(ws) if ws.server.is_damaged(ws.progress) else None


def _save_graph(ws: Workspace, tx: Transaction, writer: archive.BackupWriter) -> tuple[int, int]:
    """Write the nodes and edges, and return their numbers, counted in the same way as by `backup.counts`."""
    validator, own_labels = archive.GraphValidator(), set(NODE_LABELS)
    label_counts: dict[int, int] = {}  # how many of graphtag's labels each node has
    for nodes in _read_ahead(ws, "Saving nodes", backup.nodes, backup.node_ids(tx)):
        validator.nodes(nodes)
        label_counts |= {id: len(own_labels.intersection(labels)) for id, labels, _ in nodes}
        writer.add_nodes(nodes)
    edge_count = 0
    for groups in _read_ahead(ws, "Saving edges", backup.edges, sorted(label_counts)):
        edge_count += sum(sum(map(label_counts.__getitem__, edges.starts)) for edges in groups)
        internal = [edges.ending_in(validator.ids) for edges in groups]  # not those to the owner's own nodes
        validator.edges(internal)
        writer.add_edges([edges for edges in internal if edges.ends])
    validator.finish()
    return sum(label_counts.values()), edge_count


def _read_ahead(
    ws: Workspace, step: str, read: Callable[[Runner, Sequence[int]], list[_Row]], ids: Sequence[int]
) -> Iterator[list[_Row]]:
    """Yield the rows in batches, and read the next ones while the caller handles this one."""
    db, pending = ws.connection, deque[Future[list[_Row]]]()
    with ThreadPoolExecutor(_READERS) as pool:
        for batch in ws.batches(step, ids, len(ids), _BATCH):
            pending.append(pool.submit(read, db, batch))
            if len(pending) > _READERS:
                yield pending.popleft().result()
        yield from (future.result() for future in pending)


def _label_checksums(tx: Transaction) -> object:
    return [labels.checksums(tx, kind) for kind in KINDS], labels.tree(tx)


def _is_damaged(ws: Workspace, error: Exception) -> bool:
    """Return whether a failed restore was caused by damage to the library's own store."""
    if isinstance(error, DamagedStoreError):
        return True
    # Damaged records can also look like another program's nodes, or like a newer format.
    ws.close()
    return not os.environ.get("NEO4J_URI") and ws.server.is_damaged(ws.progress)


def _set_aside(ws: Workspace) -> Path:
    ws.close()
    kept = ws.server.set_aside()
    ws.cache.clear()  # Its keys count that store's transactions.
    return kept


def _replace(
    ws: Workspace, reader: archive.BackupReader, library_node: backup.Node, *, replace: bool
) -> None:
    """Mark the library as being restored, delete what it holds, and load the backup."""
    db = ws.connection
    token = backup.begin(db) if backup.is_half_restored(db) else _save_and_mark(ws, reader, replace=replace)
    if not reader.is_own:
        trust.revoke(ws.folder)
    _clear(ws, db, token)
    _load(ws, db, token, reader, library_node)
    library.sample_indexes(db, replan=True)
    ws.close()  # The next use opens the library anew, and migrates one of an older format.


def _verify(ws: Workspace, reader: archive.BackupReader) -> backup.Node:
    """Read and validate everything that will be loaded, and return the library node."""
    _ = reader.settings  # Reading them verifies their checksum.
    validator = archive.GraphValidator()
    with reader.checked():
        for part in _parts(ws, "Checking the backup's nodes", reader.parts("nodes")):
            validator.nodes(reader.nodes(part))
        for part in _parts(ws, "Checking the backup's edges", reader.parts("edges")):
            validator.edges(reader.edges(part))
        return validator.finish()


def _parts(ws: Workspace, step: str, parts: Sequence[str]) -> Iterator[str]:
    """Yield the names of a backup's parts, and report progress."""
    return (part for (part,) in ws.batches(step, parts, len(parts), 1))


def _save_and_mark(ws: Workspace, reader: archive.BackupReader, *, replace: bool) -> str:
    """Back up what the library holds, mark it as being restored, and return the restore's token.

    Both happen in one transaction, so that no label can be added in between.
    """
    with backup.locked(ws.create()) as tx:
        has_nodes = len(backup.node_ids(tx)) > 1
        if has_nodes or settings.read(ws.folder) not in (b"", reader.settings):
            if not replace:
                raise InputError(
                    f"This library already has {'songs or labels' if has_nodes else 'settings of its own'}. "
                    "Import into a new one with --library FOLDER, or overwrite it with --replace."
                )
            kept = ws.path_for_replaced(".graphtag")
            for draft in kept.parent.glob(f"*{atomic.PARTIAL_SUFFIX}"):  # left by a restore that was killed
                draft.unlink()
            with atomic.atomic_write(kept, overwrite=False, private=True) as output:
                write_backup(ws, tx, output)
            log.warning("The library that this replaces is kept as %s.", printable(os.fspath(kept)))
        return backup.begin(tx)


def _clear(ws: Workspace, db: Database, token: str) -> None:
    """Delete the edges and then the nodes. A tag with all its edges is too much for one transaction."""
    ids = backup.node_ids(db)
    for step, delete in (("Removing edges", backup.delete_edges), ("Removing nodes", backup.delete_nodes)):
        for batch in ws.batches(step, ids, len(ids), _NODES):
            with backup.locked(db, token) as tx:
                delete(tx, batch)


def _load(
    ws: Workspace, db: Database, token: str, reader: archive.BackupReader, library_node: backup.Node
) -> None:
    """Create the backup's nodes and edges, write its settings, and clear the library's mark."""
    library_id, library_labels, library_properties = library_node
    with backup.locked(db, token) as tx:
        ids = {library_id: backup.library_id(tx)}  # from the backup's ids to the new ones
    for part in _parts(ws, "Restoring nodes", reader.parts("nodes")):
        nodes = [node for node in reader.nodes(part) if node[0] != library_id]
        with backup.locked(db, token) as tx:
            ids |= backup.create_nodes(tx, nodes)
    for part in _parts(ws, "Restoring edges", reader.parts("edges")):
        rows = (row for group in reader.edges(part) for row in group.rows())
        edges = [(ids[start], type, ids[end], properties) for start, type, end, properties in rows]
        for first in range(0, len(edges), _EDGES):
            with backup.locked(db, token) as tx:
                backup.create_edges(tx, edges[first : first + _EDGES])
    with backup.locked(db, token) as tx:
        if reader.settings != settings.read(ws.folder):
            with atomic.atomic_write(ws.folder / settings.FILE, overwrite=True) as output:
                output.write(reader.settings)
        backup.finish(tx, library_labels, library_properties)
