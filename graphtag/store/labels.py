"""Store Tag and Genre nodes and their edges. They are derived from the inputs, by `labels.derive`.

Each song notes in `label_edges` the edges that graphtag gave it, and each label in `derived` its name and
parents. Whatever differs from those notes was edited by hand.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from graphtag.names import KINDS, Kind, Tree
from graphtag.results import Annotation
from graphtag.store.connection import Runner, Transaction, cypher

_TYPES: dict[tuple[Kind, bool], str] = {
    ("tags", False): "HAS_TAG",
    ("tags", True): "REJECTED_TAG",
    ("genres", False): "IN_GENRE",
    ("genres", True): "REJECTED_GENRE",
}
_KIND_AND_REJECTED = {type: key for key, type in _TYPES.items()}


class Node(NamedTuple):
    """A Tag or Genre node, as graphtag left it and as it is now."""

    derived: list[str] | None  # the name that graphtag gave it, and then its parents; None if made by hand
    parents: list[str]
    has_songs: bool


def nodes(db: Runner, kind: Kind) -> dict[str, Node]:
    """Return every label's node, by name."""
    rows = db.collect(cypher("labels.nodes", kind))
    return {
        name: Node(derived, sorted(set(parents)), has_songs) for name, derived, parents, has_songs in rows
    }


def tree(db: Runner, kind: Kind = "genres") -> Tree:
    """Return every label with its parents. A tag has none."""
    return {name: tuple(node.parents) for name, node in nodes(db, kind).items()}


def checksums(db: Runner, kind: Kind) -> dict[str, list[int]]:
    """Return, for each label in use, numbers that change when its songs do."""
    return dict(db.collect(cypher("labels.checksums", kind)))


def members(db: Runner, kind: Kind, names: Sequence[str]) -> list[tuple[str, list[str], list[str]]]:
    """Return each label with the ids of the songs that have it, and of those for which it was rejected."""
    return [tuple(row) for row in db.run(cypher("labels.members", kind), names=names)]


def of_songs(db: Runner, kind: Kind, ids: Sequence[str]) -> list[Annotation]:
    """Return the songs' annotations of one kind, rejections included."""
    rows = db.collect(cypher("labels.of_songs", kind), ids=ids)
    return [Annotation(id, kind, *rest) for id, *rest in rows]


def of_all_kinds(db: Runner, ids: Sequence[str]) -> list[Annotation]:
    """Return the songs' annotations of both kinds."""
    return [annotation for kind in KINDS for annotation in of_songs(db, kind, ids)]


def derived_edges(song: str, noted: Sequence[str]) -> set[Annotation]:
    """Decode a song's `label_edges`, a flat list with a type, a name and a source for each edge."""
    edges = set()
    for type, name, source in zip(noted[::3], noted[1::3], noted[2::3], strict=True):
        kind, rejected = _KIND_AND_REJECTED[type]
        edges.add(Annotation(song, kind, name, source, rejected))
    return edges


def note_edges(tx: Transaction, edges: Mapping[str, Iterable[Annotation]]) -> None:
    """Set the songs' `label_edges`."""
    rows = []
    for id, annotations in edges.items():
        triples = sorted((_TYPES[edge.kind, edge.rejected], edge.name, edge.source) for edge in annotations)
        rows.append([id, [text for triple in triples for text in triple] or None])
    if rows:
        tx.run(cypher("labels.note_edges"), rows=rows)


def edited_songs(db: Runner) -> dict[str, tuple[set[Annotation], set[Annotation]]]:
    """Return, for each song whose edges were edited by hand, the edges as noted and as they are now."""
    rows = db.collect(cypher("labels.edited_songs"))
    return {id: (derived_edges(id, then), derived_edges(id, now)) for id, then, now in rows}


def repeated_edges(db: Runner, ids: Sequence[str]) -> set[Annotation]:
    """Return the edges that these songs have more than once."""
    return {edge for edge, count in Counter(of_all_kinds(db, ids)).items() if count > 1}


def delete_edges(tx: Transaction, edges: Collection[Annotation]) -> None:
    if edges:
        rows = [[edge.song, _TYPES[edge.kind, edge.rejected], edge.name, edge.source] for edge in edges]
        tx.run(cypher("labels.delete_edges"), rows=rows)


def create_edges(tx: Transaction, edges: Iterable[Annotation]) -> None:
    """Create the edges, and any label that is new."""
    groups = defaultdict[tuple[Kind, bool], dict[str, list[list[str | None]]]](lambda: defaultdict(list))
    for edge in edges:
        source = None if edge.rejected else edge.source
        groups[edge.kind, edge.rejected][edge.name].append([edge.song, source])
    for (kind, rejected), by_label in groups.items():
        query = cypher("labels.create_edges", "rejected" if rejected else "given", kind)
        tx.run(query, labels=list(map(list, by_label.items())))


def save_nodes(tx: Transaction, kind: Kind, parents: Mapping[str, Sequence[str]]) -> None:
    """Create or update these labels with their parents, and note them as graphtag's."""
    if parents:
        rows = [[name, list(above)] for name, above in parents.items()]
        tx.run(cypher("labels.save_nodes", kind), rows=rows)


def rename_nodes(tx: Transaction, kind: Kind, names: Mapping[str, str]) -> None:
    if names:
        tx.run(cypher("labels.rename_nodes", kind), rows=list(map(list, names.items())))


def delete_nodes(tx: Transaction, kind: Kind, names: Collection[str]) -> None:
    """Delete labels. A song that loses a guess with one has its other guesses marked as stale."""
    if names:
        tx.run(cypher("labels.delete_nodes", kind), names=list(names))
