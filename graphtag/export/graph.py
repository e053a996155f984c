"""Export the public graph: to networkx, or as GraphML."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import chain
from typing import TYPE_CHECKING, Any, TextIO
from xml.sax.saxutils import escape, quoteattr

from graphtag import selection
from graphtag.export.rekordbox_xml import NOT_XML
from graphtag.inference.version import model_version
from graphtag.labels.snapshot import label_snapshot
from graphtag.names import KINDS, SINGULAR, Kind, printable
from graphtag.results import Selection, Songs, as_json
from graphtag.songs.attributes import ATTRIBUTES
from graphtag.store import backup, labels, songs, styles
from graphtag.store.edges import credit_edges, public_edges
from graphtag.workspace import Workspace

if TYPE_CHECKING:
    import networkx as nx

_KIND_AT_END: dict[str, Kind] = {
    **dict.fromkeys(("HAS_TAG", "REJECTED_TAG", "INFERRED_TAG"), "tags"),
    **dict.fromkeys(("IN_GENRE", "REJECTED_GENRE", "INFERRED_GENRE"), "genres"),
}
_BATCH = 500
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


def to_networkx(ws: Workspace, which: Songs | None) -> "nx.MultiDiGraph[str]":
    """Return the songs' graph. A song's node is its id, and any other is named like `genre:Jazz`."""
    import networkx as nx

    graph: nx.MultiDiGraph[str] = nx.MultiDiGraph()
    with backup.locked(ws.db):
        nodes, edges = _graph(ws, selection.select(ws, Selection() if which is None else which))
        graph.add_nodes_from(nodes)
        graph.add_edges_from(edges)
    return graph


def write_graphml(ws: Workspace, ids: Sequence[str], file: TextIO) -> None:
    """Write the songs' graph as a stream. networkx's writers need the whole graph in memory."""
    nodes, edges = _graph(ws, ids)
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


def _graph(ws: Workspace, ids: Sequence[str]) -> tuple[Iterable[Node], Iterable[Edge]]:
    nodes, edges = _credits(ws, ids)
    artists = [name.removeprefix("artist:") for name, values in nodes if values["kind"] == "artist"]
    style_nodes, style_edges = _styles(ws, artists)
    return chain(_nodes(ws, ids), nodes, style_nodes), chain(_edges(ws, ids), edges, style_edges)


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


def _styles(ws: Workspace, artists: Sequence[str]) -> tuple[list[Node], list[Edge]]:
    """Return the styles of the artists with these keys, and the edges to them."""
    nodes: dict[str, dict[str, Any]] = {}
    edges: list[Edge] = []
    for key, known_for in styles.known_for(ws.db, artists).items():
        for style, weight, source in known_for:
            nodes[f"style:{style}"] = {"kind": "style", "label": style, "name": style}
            values = {"type": "KNOWN_FOR", "source": source, "weight": weight}
            edges.append((f"artist:{key}", f"style:{style}", values))
    return list(nodes.items()), edges


def _without_none(values: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in values.items() if value is not None}


def _label_node(kind: Kind, name: str) -> str:
    return f"{SINGULAR[kind]}:{name}"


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
    return NOT_XML.sub(lambda match: ascii(match[0])[1:-1], text)
