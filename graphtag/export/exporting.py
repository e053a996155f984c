"""Export songs as CSV or JSON Lines, the graph as GraphML or for networkx, and the library as a backup.

Every format is written in batches, under the library's lock.
"""

import io
import json
import os
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, TextIO, TypeVar
from xml.sax.saxutils import escape, quoteattr

from graphtag import selection, settings, trust
from graphtag.atomic import atomic_write
from graphtag.errors import DatabaseError, GraphtagError, InputError
from graphtag.export import archive
from graphtag.inference.version import model_version
from graphtag.labels.snapshot import label_snapshot
from graphtag.loaders.sources.matching import absolute_path
from graphtag.loaders.sources.tables import write_table
from graphtag.names import KINDS, SINGULAR, Kind, printable
from graphtag.results import Details, Selection, Songs, StrPath, as_json
from graphtag.search import overview
from graphtag.server import damage
from graphtag.songs.attributes import ATTRIBUTES
from graphtag.store import backup, labels, songs
from graphtag.store.connection import Runner, Transaction
from graphtag.store.edges import credit_edges, public_edges
from graphtag.store.library import NODE_LABELS
from graphtag.workspace import Workspace

if TYPE_CHECKING:
    import networkx as nx

ENDINGS = {".csv": "csv", ".jsonl": "jsonl", ".graphml": "graphml", ".graphtag": "backup"}
_KIND_AT_END: dict[str, Kind] = {
    **dict.fromkeys(("HAS_TAG", "REJECTED_TAG", "INFERRED_TAG"), "tags"),
    **dict.fromkeys(("IN_GENRE", "REJECTED_GENRE", "INFERRED_GENRE"), "genres"),
}
_BATCH = 500
_READERS = 2  # threads that read a backup's batches
_Row = TypeVar("_Row")

# The CSV can be read back as a labels table. That reads only `tags` and `genres`, which hold no guesses.
_EXTRA_COLUMNS = ("rejected_{}", "guessed_{}", "guessed_{}_scores", "confident_{}", "stale_{}")
HEADER = (
    *("artist", "title", "album", "path", "id", *KINDS),
    *(column.format(kind) for kind in KINDS for column in _EXTRA_COLUMNS),
)

Node = tuple[str, dict[str, Any]]
Edge = tuple[str, str, dict[str, Any]]
_TYPES: dict[type, str] = {int: "long", float: "double", str: "string"}
NODE_KEYS = {
    **dict.fromkeys(("kind", "label", "name", "path", "title", "artist", "album"), "string"),
    "duration": "double",
    **{name: _TYPES[attribute.type] for name, attribute in ATTRIBUTES.items()},
    "missing": "boolean",
}
EDGE_KEYS = {
    **dict.fromkeys(("type", "source", "method"), "string"),
    **dict.fromkeys(("weight", "score"), "double"),
    **dict.fromkeys(("confident", "chosen", "stale", "featured"), "boolean"),
    **dict.fromkeys(("disc", "track"), "long"),
}
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def export(ws: Workspace, file: StrPath, format: str | None, which: Songs | None, *, overwrite: bool) -> None:
    """Write the songs, or all of them, to a file. Without a `format`, the file's extension decides."""
    path = Path(file)
    format = format or ENDINGS.get(path.suffix.lower(), "")
    if format not in ENDINGS.values():
        raise InputError(
            f"Which format is {printable(path.name)} to have? End its name with one of {', '.join(ENDINGS)}, "
            f"or give --format as one of {', '.join(ENDINGS.values())}."
        )
    if format == "backup" and which not in (None, Selection()):
        raise InputError("A backup is the whole library. Select no songs, or export another format.")
    with (
        atomic_write(path, overwrite=overwrite, private=format == "backup") as output,
        backup.locked(ws.db) as tx,
    ):
        if format == "backup":
            write_backup(ws, tx, output)
        else:
            _write_text(ws, format, _selected(ws, which), output)


def to_networkx(ws: Workspace, which: Songs | None) -> "nx.MultiDiGraph[str]":
    """Return the songs' graph. A song's node is its id, and any other is named like `genre:Jazz`."""
    import networkx as nx

    graph: nx.MultiDiGraph[str] = nx.MultiDiGraph()
    with backup.locked(ws.db):
        nodes, edges = _graph(ws, _selected(ws, which))
        graph.add_nodes_from(nodes)
        graph.add_edges_from(edges)
    return graph


def _selected(ws: Workspace, which: Songs | None) -> list[str]:
    return selection.select(ws, Selection() if which is None else which)


def _write_text(ws: Workspace, format: str, ids: Sequence[str], output: BinaryIO) -> None:
    # Spreadsheets need the byte order mark to see UTF-8.
    text = io.TextIOWrapper(output, "utf-8-sig" if format == "csv" else "utf-8", newline="")
    if format == "csv":
        separators = ws.settings.separators
        write_table(text, HEADER, (_csv_row(details, separators) for details in _details(ws, ids)))
    elif format == "jsonl":
        text.writelines(json.dumps(as_json(details)) + "\n" for details in _details(ws, ids))
    else:
        _write_graphml(text, *_graph(ws, ids))
    text.detach()


def _details(ws: Workspace, ids: Sequence[str]) -> Iterator[Details]:
    """Yield the songs' details in the order of their paths."""
    paths = {
        id: song.path
        for batch in ws.batches("Sorting songs", ids, len(ids), _BATCH * 10)
        for id, song in songs.by_id(ws.db, batch).items()
    }
    for batch in ws.batches("Writing songs", sorted(paths, key=paths.__getitem__), len(paths), _BATCH * 4):
        yield from sorted(overview.details(ws, batch), key=lambda details: details.song.path)


# Backups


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


def _save_graph(ws: Workspace, tx: Transaction, writer: archive.BackupWriter) -> tuple[int, int]:
    """Write the nodes and edges, and return their numbers, counted in the same way as by `backup.counts`."""
    validator, own_labels = archive.GraphValidator(), set(NODE_LABELS)
    label_counts: dict[int, int] = {}  # how many of graphtag's labels each node has
    for nodes in _read_ahead(ws, "Saving nodes", backup.nodes, backup.node_ids(tx)):
        validator.nodes(nodes)
        label_counts |= {id: len(own_labels.intersection(labels)) for id, labels, _ in nodes}
        writer.add_part("nodes", nodes)
    edge_count = 0
    for edges in _read_ahead(ws, "Saving edges", backup.edges, sorted(label_counts)):
        edge_count += sum(label_counts[edge[0]] for edge in edges)
        internal = [edge for edge in edges if edge[2] in label_counts]  # not those to the owner's own nodes
        validator.edges(internal)
        writer.add_part("edges", internal)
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


# CSV


def _csv_row(details: Details, separators: Sequence[str]) -> list[str | None]:
    song, separator = details.song, separators[0] if separators else "\n"
    given = [separator.join(_given(details, kind, separators)) for kind in KINDS]
    extra = [separator.join(cell) for kind in KINDS for cell in _extra_cells(details, kind)]
    return [song.artist, song.title, song.album, _csv_path(song.path), song.id, *given, *extra]


def _given(details: Details, kind: Kind, separators: Sequence[str]) -> list[str]:
    """Return the names of a song's labels, and refuse any that would be split when the table is read."""
    names = sorted({label.name for label in details.labels if label.kind == kind} - _rejected(details, kind))
    for name in names:
        if inside := next((separator for separator in separators if separator in name), None):
            raise InputError(
                f"The {SINGULAR[kind]} {name!r} holds the separator {inside!r}, so in a table it would read "
                "as several. Rename it with `graphtag label rename`, or export to a .jsonl file."
            )
    return names


def _rejected(details: Details, kind: Kind) -> set[str]:
    return {label.name for label in details.labels if label.kind == kind and label.rejected}


def _extra_cells(details: Details, kind: Kind) -> Iterator[list[str]]:
    """Yield the values for each of `_EXTRA_COLUMNS`."""
    guesses = [g for g in details.guesses if g.kind == kind and (g.chosen or g.confident)]
    current = [guess for guess in guesses if not guess.stale]
    yield sorted(_rejected(details, kind))
    yield [guess.name for guess in current]
    yield [f"{guess.score:.3f}" for guess in current]
    yield [guess.name for guess in current if guess.confident]
    yield [guess.name for guess in guesses if guess.stale]


def _csv_path(path: str) -> str:
    """Return the path, or its `file:` URI if as text it would not read back the same."""
    return path if path == printable(path) == absolute_path(path, os.sep) else Path(path).absolute().as_uri()


# The graph, as nodes and edges with GraphML's attributes


def _graph(ws: Workspace, ids: Sequence[str]) -> tuple[Iterable[Node], Iterable[Edge]]:
    nodes, edges = _credits(ws, ids)
    return chain(_nodes(ws, ids), nodes), chain(_edges(ws, ids), edges)


def _nodes(ws: Workspace, ids: Sequence[str]) -> Iterator[Node]:
    """Yield the nodes of the songs, and of all labels."""
    for batch in ws.batches("Reading songs", ids, len(ids), _BATCH):
        for song in songs.by_id(ws.db, batch).values():
            values = {**as_json(song), "kind": "song", "label": song.name, "path": printable(song.path)}
            yield song.id, {key: values[key] for key in NODE_KEYS if values.get(key) is not None}
    for kind in KINDS:
        for name in labels.tree(ws.db, kind):
            yield _label_node(kind, name), {"kind": SINGULAR[kind], "label": name, "name": name}


def _edges(ws: Workspace, ids: Sequence[str]) -> Iterator[Edge]:
    """Yield the genre tree's edges, and those from the songs to labels and to each other."""
    snapshots = {kind: label_snapshot(ws, kind) for kind in KINDS}
    current = model_version(ws)
    for name, parents in snapshots["genres"].tree.items():
        for parent in parents:
            yield _label_node("genres", name), _label_node("genres", parent), {"type": "SUBGENRE_OF"}
    selected = set(ids)
    for batch in ws.batches("Reading edges", ids, len(ids), _BATCH):
        for start, type, end, properties in public_edges(ws.db, batch):
            values = {key: properties[key] for key in EDGE_KEYS if key in properties} | {"type": type}
            kind = _KIND_AT_END.get(type)
            if kind and type.startswith("INFERRED"):
                values["stale"] = properties.get("model_version") != current
            if kind and end in snapshots[kind].tree:
                yield start, _label_node(kind, end), values
            elif not kind and end in selected:
                yield start, end, values


def _credits(ws: Workspace, ids: Sequence[str]) -> tuple[list[Node], list[Edge]]:
    """Return the songs' artists and albums, and the edges to them."""
    nodes: dict[str, dict[str, Any]] = {}
    edges: dict[tuple[str, str], dict[str, Any]] = {}
    for batch in ws.batches("Reading artists and albums", ids, len(ids), 10 * _BATCH):
        for row in credit_edges(ws.db, batch):
            kind, name_key = ("album", "title") if row["type"] == "ON_ALBUM" else ("artist", "name")
            end = f"{kind}:{row['key']}"
            values = {"kind": kind, "label": row["name"], name_key: row["name"], "year": row["year"]}
            nodes[end] = _without_none(values)
            edges[row["id"], end] = _without_none({"type": row["type"], **row["properties"]})
            for key, name in row["artists"]:
                nodes[f"artist:{key}"] = {"kind": "artist", "label": name, "name": name}
                edges[end, f"artist:{key}"] = {"type": "PERFORMED_BY"}
    return list(nodes.items()), [(*ends, values) for ends, values in edges.items()]


def _without_none(values: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in values.items() if value is not None}


def _label_node(kind: Kind, name: str) -> str:
    return f"{SINGULAR[kind]}:{name}"


# GraphML


def _write_graphml(file: TextIO, nodes: Iterable[Node], edges: Iterable[Edge]) -> None:
    """Write GraphML as a stream. networkx's writers need the whole graph in memory."""
    file.write('<?xml version="1.0" encoding="UTF-8"?>\n')
    file.write('<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n')
    for element, keys in (("node", NODE_KEYS), ("edge", EDGE_KEYS)):
        for key, type in keys.items():
            file.write(f'<key id="{key}" for="{element}" attr.name="{key}" attr.type="{type}"/>\n')
    file.write('<graph edgedefault="directed">\n')
    for name, values in nodes:
        file.write(f"<node id={_xml_id(name)}>{_xml_data(values)}</node>\n")
    for start, end, values in edges:
        file.write(f"<edge source={_xml_id(start)} target={_xml_id(end)}>{_xml_data(values)}</edge>\n")
    file.write("</graph>\n</graphml>\n")


def _xml_data(values: Mapping[str, Any]) -> str:
    return "".join(f'<data key="{key}">{_xml_text(value)}</data>' for key, value in values.items())


def _xml_text(value: object) -> str:
    if isinstance(value, bool | float):
        return str(value).lower()
    return escape(_show_invalid(str(value)), {"\r": "&#13;"})


@lru_cache(maxsize=2**17)
def _xml_id(name: str) -> str:
    """Return a node's name as a quoted attribute. Backslashes are doubled to keep ids distinct."""
    return quoteattr(_show_invalid(name.replace("\\", "\\\\")))


def _show_invalid(text: str) -> str:
    r"""Return the text with the characters that XML cannot hold spelled out, as in `\x01`."""
    return _NOT_XML.sub(lambda match: ascii(match[0])[1:-1], text)
