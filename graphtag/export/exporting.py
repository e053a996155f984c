"""Takes labels and guesses, the graph or the whole library out."""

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
from graphtag.atomic import drafted
from graphtag.errors import DatabaseError, GraphtagError, InputError
from graphtag.export import archive
from graphtag.export.archive import Checker
from graphtag.inference.version import model_version
from graphtag.labels.snapshot import label_snapshot
from graphtag.loaders.sources.matching import absolute
from graphtag.loaders.sources.tables import write_table
from graphtag.names import KINDS, SINGULAR, Kind, printable
from graphtag.results import Details, Selection, Songs, StrPath, as_json
from graphtag.search import overview
from graphtag.server import damage
from graphtag.songs.attributes import ATTRIBUTES
from graphtag.store import backup, labels, songs
from graphtag.store.connection import Runner, Transaction
from graphtag.store.edges import credits, edges
from graphtag.store.library import NODE_LABELS
from graphtag.workspace import Workspace

if TYPE_CHECKING:
    import networkx as nx


# Labels and guesses as a table, which also serves as a labels table.

# A labels table's reader takes only `tags` and `genres` for labels, and those hold only what people said.
_BESIDE = ("rejected_{}", "guessed_{}", "guessed_{}_scores", "confident_{}", "stale_{}")
HEADER = (
    *("artist", "title", "album", "path", "id", *KINDS),
    *(column.format(kind) for kind in KINDS for column in _BESIDE),
)


def write_csv(file: TextIO, songs: Iterable[Details], separators: Sequence[str]) -> None:
    write_table(file, HEADER, (_row(one, separators) for one in songs))


def _row(one: Details, separators: Sequence[str]) -> list[str | None]:
    song, join = one.song, (separators[0] if separators else "\n").join
    given = [join(_given(one, kind, separators)) for kind in KINDS]
    beside = [join(names) for kind in KINDS for names in _beside(one, kind)]
    return [song.artist, song.title, song.album, _spelled(song.path), song.id, *given, *beside]


def _given(one: Details, kind: Kind, separators: Sequence[str]) -> list[str]:
    names = sorted({said.name for said in one.labels if said.kind == kind} - _rejected(one, kind))
    for name in names:
        if inside := next((separator for separator in separators if separator in name), None):
            raise InputError(
                f"The {SINGULAR[kind]} {name!r} holds the separator {inside!r}, so in a table it would read "
                "as several. Rename it with `graphtag label rename`, or export to a .jsonl file."
            )
    return names


def _rejected(one: Details, kind: Kind) -> set[str]:
    return {said.name for said in one.labels if said.kind == kind and said.rejected}


def _beside(one: Details, kind: Kind) -> Iterator[list[str]]:
    answers = [guess for guess in one.guesses if guess.kind == kind and (guess.chosen or guess.confident)]
    current = [guess for guess in answers if not guess.stale]
    yield sorted(_rejected(one, kind))
    yield [guess.name for guess in current]
    yield [f"{guess.score:.3f}" for guess in current]
    yield [guess.name for guess in current if guess.confident]
    yield [guess.name for guess in answers if guess.stale]


def _spelled(path: str) -> str:
    """The path, or its `file:` URI if as text it would not read back the same."""
    return path if path == printable(path) == absolute(path, os.sep) else Path(path).absolute().as_uri()


# GraphML, written as it comes. networkx's writers need the whole graph in memory.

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


def write_graphml(file: TextIO, nodes: Iterable[Node], edges: Iterable[Edge]) -> None:
    file.write('<?xml version="1.0" encoding="UTF-8"?>\n')
    file.write('<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n')
    for element, keys in (("node", NODE_KEYS), ("edge", EDGE_KEYS)):
        for key, type in keys.items():
            file.write(f'<key id="{key}" for="{element}" attr.name="{key}" attr.type="{type}"/>\n')
    file.write('<graph edgedefault="directed">\n')
    for name, values in nodes:
        file.write(f"<node id={_id(name)}>{_data(values)}</node>\n")
    for start, end, values in edges:
        file.write(f"<edge source={_id(start)} target={_id(end)}>{_data(values)}</edge>\n")
    file.write("</graph>\n</graphml>\n")


def _data(values: Mapping[str, Any]) -> str:
    return "".join(f'<data key="{key}">{_text(value)}</data>' for key, value in values.items())


def _text(value: object) -> str:
    if isinstance(value, bool | float):
        return str(value).lower()
    return escape(_allowed(str(value)), {"\r": "&#13;"})


@lru_cache(maxsize=2**17)
def _id(name: str) -> str:
    """Backslashes are doubled, so that two names never share an id."""
    return quoteattr(_allowed(name.replace("\\", "\\\\")))


def _allowed(text: str) -> str:
    r"""The text with the characters that XML cannot hold shown as `\x01`."""
    return _NOT_XML.sub(lambda found: ascii(found[0])[1:-1], text)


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


def _save_graph(ws: Workspace, tx: Transaction, writer: archive.BackupWriter) -> tuple[int, int]:
    """Returns what `backup.counted` should: Neo4j passes over a damaged record without a word."""
    checker, ids, ours, edges_met = Checker(), backup.node_ids(tx), set(NODE_LABELS), 0
    labelled: dict[int, int] = {}  # how many of graphtag's labels each node has
    for nodes in _read_ahead(ws, "Saving nodes", backup.nodes, ids):
        checker.nodes(nodes)
        labelled |= {id: len(ours.intersection(labels)) for id, labels, _ in nodes}
        writer.add_part("nodes", nodes)
    for batch in _read_ahead(ws, "Saving edges", backup.edges, sorted(labelled)):
        edges_met += sum([labelled[edge[0]] for edge in batch])
        inside = [edge for edge in batch if edge[2] in labelled]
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
        write_csv(text, _details(ws, ids), ws.settings.separators)
    elif format == "jsonl":
        text.writelines(json.dumps(as_json(one)) + "\n" for one in _details(ws, ids))
    else:
        write_graphml(text, *_graph(ws, ids))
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


def _nodes(ws: Workspace, ids: Sequence[str]) -> Iterator[Node]:
    for batch in ws.batches("Reading songs", ids, len(ids), _BATCH):
        for song in songs.by_id(ws.db, batch).values():
            values = {**as_json(song), "kind": "song", "label": song.name, "path": printable(song.path)}
            yield song.id, {key: values[key] for key in NODE_KEYS if values.get(key) is not None}
    for kind in KINDS:
        for name in labels.tree(ws.db, kind):
            yield _label_node(kind, name), {"kind": SINGULAR[kind], "label": name, "name": name}


def _credits(ws: Workspace, ids: Sequence[str]) -> tuple[list[Node], list[Edge]]:
    """Return the songs' artists and albums, and the edges to them."""
    nodes: dict[str, dict[str, Any]] = {}
    edges: dict[tuple[str, str], dict[str, Any]] = {}
    for batch in ws.batches("Reading artists and albums", ids, len(ids), 10 * _BATCH):
        for row in credits(ws.db, batch):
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


def _graph(ws: Workspace, ids: Sequence[str]) -> tuple[Iterable[Node], Iterable[Edge]]:
    nodes, edges = _credits(ws, ids)
    return chain(_nodes(ws, ids), nodes), chain(_edges(ws, ids), edges)


def _edges(ws: Workspace, ids: Sequence[str]) -> Iterator[Edge]:
    snapshots = {kind: label_snapshot(ws, kind) for kind in KINDS}
    current = model_version(ws)
    for name, parents in snapshots["genres"].tree.items():
        for parent in parents:
            yield _label_node("genres", name), _label_node("genres", parent), {"type": "SUBGENRE_OF"}
    chosen = set(ids)
    for batch in ws.batches("Reading edges", ids, len(ids), _BATCH):
        for start, type, end, properties in edges(ws.db, batch):
            values = {key: properties[key] for key in EDGE_KEYS if key in properties} | {"type": type}
            kind = _KIND_AT_END.get(type)
            if kind and type.startswith("INFERRED"):
                values["stale"] = properties.get("model_version") != current
            if end in (snapshots[kind].tree if kind else chosen):
                yield start, _label_node(kind, end) if kind else end, values


def _label_node(kind: Kind, name: str) -> str:
    return f"{SINGULAR[kind]}:{name}"
