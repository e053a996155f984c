"""Takes labels and guesses, the graph or the whole library out."""

import io
import json
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, TypeVar

from graphtag import selection, settings, trust
from graphtag.atomic import drafted
from graphtag.errors import DatabaseError, GraphtagError, InputError
from graphtag.inference.version import model_version
from graphtag.kinds import KINDS, SINGULAR, Kind
from graphtag.labels.snapshot import label_snapshot
from graphtag.names import printable
from graphtag.results import Details, Selection, Songs, StrPath, as_json
from graphtag.search import overview
from graphtag.server import damage
from graphtag.store import backup, graph, labels, songs
from graphtag.store.connection import Runner, Transaction
from graphtag.store.library import NODE_LABELS
from graphtag.transfer import archive, graphml, sheet
from graphtag.transfer.checking import Checker
from graphtag.workspace import Workspace

if TYPE_CHECKING:
    import networkx as nx

ENDINGS = {".csv": "csv", ".jsonl": "jsonl", ".graphml": "graphml", ".graphtag": "backup"}
_KIND_AT_END: dict[str, Kind] = {
    **dict.fromkeys(("HAS_TAG", "REJECTED_TAG", "INFERRED_TAG"), "tags"),
    **dict.fromkeys(("IN_GENRE", "REJECTED_GENRE", "INFERRED_GENRE"), "genres"),
}
_BATCH = 500
_READERS = 2
_Row = TypeVar("_Row")


def export(ws: Workspace, file: StrPath, format: str | None, which: Songs | None, *, overwrite: bool) -> None:
    path = Path(file)
    format = format or ENDINGS.get(path.suffix.lower(), "")
    if format not in ENDINGS.values():
        raise InputError(
            f"Which format is {printable(path.name)} to have? End its name with one of {', '.join(ENDINGS)}, "
            f"or give --format as one of {', '.join(ENDINGS.values())}."
        )
    if format == "backup" and which not in (None, Selection()):
        raise InputError("A backup is the whole library. Select no songs, or export another format.")
    with drafted(path, overwrite=overwrite, private=format == "backup") as output, backup.held(ws.db) as tx:
        if format == "backup":
            write_backup(ws, tx, output)
        else:
            _write_text(ws, format, _selected(ws, which), output)


def to_networkx(ws: Workspace, which: Songs | None) -> "nx.MultiDiGraph[str]":
    """A song's node is its id, and any other's is like `genre:Jazz`. An edge has a `type`."""
    import networkx as nx

    found: nx.MultiDiGraph[str] = nx.MultiDiGraph()
    with backup.held(ws.db):
        nodes, edges = _graph(ws, _selected(ws, which))
        found.add_nodes_from(nodes)
        found.add_edges_from(edges)
    return found


def write_backup(ws: Workspace, tx: Transaction, output: BinaryIO) -> None:
    """Write the library as it is in `tx`, which holds off graphtag's writers but not Neo4j Browser."""
    before = _labels_now(tx), backup.counted(tx)
    with archive.writing(output, trusted=trust.is_trusted(ws.folder)) as writer:
        writer.add(settings.FILE, settings_bytes(ws))
        try:
            fault = None if _save_graph(ws, tx, writer) == before[1] else "nodes or edges are missing"
        except GraphtagError:
            raise
        except (LookupError, TypeError, ValueError) as error:
            fault = printable(str(error))
    if (_labels_now(tx), backup.counted(tx)) != before:
        raise DatabaseError("The graph was edited by hand while it was being saved. Run the command again.")
    if fault:
        raise damage.error(f"no backup was written, as {fault}")


def _save_graph(ws: Workspace, tx: Transaction, writer: archive.Writer) -> tuple[int, int]:
    """Returns what `backup.counted` should: Neo4j passes over a damaged record without a word."""
    checker, ids, ours, edges_met = Checker(), backup.node_ids(tx), set(NODE_LABELS), 0
    labelled: dict[int, int] = {}  # how many of graphtag's labels each node has
    for nodes in _read_ahead(ws, "Saving nodes", backup.nodes, ids):
        checker.nodes(nodes)
        labelled |= {id: len(ours.intersection(labels)) for id, labels, _ in nodes}
        writer.add_part("nodes", nodes)
    for edges in _read_ahead(ws, "Saving edges", backup.edges, sorted(labelled)):
        edges_met += sum([labelled[edge[0]] for edge in edges])
        inside = [edge for edge in edges if edge[2] in labelled]
        checker.edges(inside)
        writer.add_part("edges", inside)
    checker.finish()
    return sum(labelled.values()), edges_met


def _read_ahead(
    ws: Workspace, step: str, read: Callable[[Runner, Sequence[int]], list[_Row]], ids: Sequence[int]
) -> Iterator[list[_Row]]:
    """Neo4j reads the next batches while the caller packs this one."""
    db, pending = ws.connection, deque[Future[list[_Row]]]()
    with ThreadPoolExecutor(_READERS) as pool:
        for batch in ws.batches(step, ids, len(ids), _BATCH):
            pending.append(pool.submit(read, db, batch))
            if len(pending) > _READERS:
                yield pending.popleft().result()
        yield from (future.result() for future in pending)


def settings_bytes(ws: Workspace) -> bytes:
    file = ws.folder / settings.FILE
    return file.read_bytes() if file.exists() else b""


def _labels_now(tx: Transaction) -> object:
    return [labels.checksums(tx, kind) for kind in KINDS], labels.tree(tx)


def _selected(ws: Workspace, which: Songs | None) -> list[str]:
    return selection.select(ws, Selection() if which is None else which)


def _write_text(ws: Workspace, format: str, ids: Sequence[str], output: BinaryIO) -> None:
    # Spreadsheets need the byte order mark to see UTF-8.
    text = io.TextIOWrapper(output, "utf-8-sig" if format == "csv" else "utf-8", newline="")
    if format == "csv":
        sheet.write(text, _details(ws, ids), ws.settings.separators)
    elif format == "jsonl":
        text.writelines(json.dumps(as_json(one)) + "\n" for one in _details(ws, ids))
    else:
        graphml.write(text, *_graph(ws, ids))
    text.detach()


def _details(ws: Workspace, ids: Sequence[str]) -> Iterator[Details]:
    """In the order of their paths."""
    paths = {
        id: song.path
        for batch in ws.batches("Sorting songs", ids, len(ids), _BATCH * 10)
        for id, song in songs.by_id(ws.db, batch).items()
    }
    for batch in ws.batches("Writing songs", sorted(paths, key=paths.__getitem__), len(paths), _BATCH * 4):
        yield from sorted(overview.details(ws, batch), key=lambda one: one.song.path)


def _nodes(ws: Workspace, ids: Sequence[str]) -> Iterator[graphml.Node]:
    for batch in ws.batches("Reading songs", ids, len(ids), _BATCH):
        for song in songs.by_id(ws.db, batch).values():
            values = {**as_json(song), "kind": "song", "label": song.name, "path": printable(song.path)}
            yield song.id, {key: values[key] for key in graphml.NODE_KEYS if values.get(key) is not None}
    for kind in KINDS:
        for name in labels.tree(ws.db, kind):
            yield _label_node(kind, name), {"kind": SINGULAR[kind], "label": name, "name": name}


def _credits(ws: Workspace, ids: Sequence[str]) -> tuple[list[graphml.Node], list[graphml.Edge]]:
    """Return the songs' artists and albums, and the edges to them."""
    nodes: dict[str, dict[str, Any]] = {}
    edges: dict[tuple[str, str], dict[str, Any]] = {}
    for batch in ws.batches("Reading artists and albums", ids, len(ids), 10 * _BATCH):
        for row in graph.credits(ws.db, batch):
            kind, naming = ("album", "title") if row["type"] == "ON_ALBUM" else ("artist", "name")
            end = f"{kind}:{row['key']}"
            nodes[end] = _known(
                {"kind": kind, "label": row["name"], naming: row["name"], "year": row["year"]}
            )
            edges[row["id"], end] = _known({"type": row["type"], **row["properties"]})
            for key, name in row["artists"]:
                nodes[f"artist:{key}"] = {"kind": "artist", "label": name, "name": name}
                edges[end, f"artist:{key}"] = {"type": "PERFORMED_BY"}
    return list(nodes.items()), [(*ends, values) for ends, values in edges.items()]


def _known(values: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in values.items() if value is not None}


def _graph(ws: Workspace, ids: Sequence[str]) -> tuple[Iterable[graphml.Node], Iterable[graphml.Edge]]:
    nodes, edges = _credits(ws, ids)
    return chain(_nodes(ws, ids), nodes), chain(_edges(ws, ids), edges)


def _edges(ws: Workspace, ids: Sequence[str]) -> Iterator[graphml.Edge]:
    snapshots = {kind: label_snapshot(ws, kind) for kind in KINDS}
    current = model_version(ws)
    for name, parents in snapshots["genres"].tree.items():
        for parent in parents:
            yield _label_node("genres", name), _label_node("genres", parent), {"type": "SUBGENRE_OF"}
    chosen = set(ids)
    for batch in ws.batches("Reading edges", ids, len(ids), _BATCH):
        for start, type, end, properties in graph.edges(ws.db, batch):
            values = {key: properties[key] for key in graphml.EDGE_KEYS if key in properties} | {"type": type}
            kind = _KIND_AT_END.get(type)
            if kind and type.startswith("INFERRED"):
                values["stale"] = properties.get("model_version") != current
            if end in (snapshots[kind].tree if kind else chosen):
                yield start, _label_node(kind, end) if kind else end, values


def _label_node(kind: Kind, name: str) -> str:
    return f"{SINGULAR[kind]}:{name}"
