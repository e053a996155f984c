"""Tag and Genre nodes and their edges. Only `labels.derive` changes them.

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
_MEANINGS = {type: meaning for meaning, type in _TYPES.items()}


class Node(NamedTuple):
    derived: list[str] | None  # the name that graphtag gave it, and then its parents; None if made by hand
    parents: list[str]
    has_songs: bool


def nodes(db: Runner, kind: Kind) -> dict[str, Node]:
    rows = db.run(cypher("labels.nodes", kind))[0]["rows"]
    return {
        name: Node(derived, sorted(set(parents)), has_songs) for name, derived, parents, has_songs in rows
    }


def tree(db: Runner, kind: Kind = "genres") -> Tree:
    """Return every label with its parents. A tag has none."""
    return {name: tuple(node.parents) for name, node in nodes(db, kind).items()}


def checksums(db: Runner, kind: Kind) -> dict[str, list[int]]:
    """For each label in use, return numbers that change when its songs do."""
    return dict(db.run(cypher("labels.checksums", kind))[0]["rows"])


def members(db: Runner, kind: Kind, names: Sequence[str]) -> list[tuple[str, list[str], list[str]]]:
    """Return each label with the ids of the songs that have it, and of those for which it was rejected."""
    return [tuple(row) for row in db.run(cypher("labels.members", kind), names=names)]


def of_songs(db: Runner, kind: Kind, ids: Sequence[str]) -> list[Annotation]:
    (row,) = db.run(cypher("labels.of_songs", kind), ids=ids)
    return [Annotation(id, kind, *rest) for id, *rest in row["said"]]


def derived_edges(song: str, noted: Sequence[str]) -> set[Annotation]:
    """Decode a song's `label_edges`, which lists a type, a name and a source for each edge."""
    triples = zip(noted[::3], noted[1::3], noted[2::3], strict=True)
    return {
        Annotation(song, _MEANINGS[type][0], name, source, _MEANINGS[type][1])
        for type, name, source in triples
    }


def note_edges(tx: Transaction, edges: Mapping[str, Iterable[Annotation]]) -> None:
    """Set the songs' `label_edges`."""
    triples = {id: sorted((_TYPES[e.kind, e.rejected], e.name, e.source) for e in edges[id]) for id in edges}
    if rows := [[id, [text for triple in some for text in triple] or None] for id, some in triples.items()]:
        tx.run(cypher("labels.note_edges"), rows=rows)


def edited_songs(db: Runner) -> dict[str, tuple[set[Annotation], set[Annotation]]]:
    """For the songs whose edges are not as graphtag left them, return the edges then and now."""
    rows = db.run(cypher("labels.edited_songs"))[0]["rows"]
    return {id: (derived_edges(id, then), derived_edges(id, now)) for id, then, now in rows}


def repeated_edges(db: Runner, ids: Sequence[str]) -> set[Annotation]:
    """Return the edges that these songs have more than once."""
    return {edge for edge, count in Counter(of_all_kinds(db, ids)).items() if count > 1}


def delete_edges(tx: Transaction, edges: Collection[Annotation]) -> None:
    if edges:
        rows = [[edge.song, _TYPES[edge.kind, edge.rejected], edge.name, edge.source] for edge in edges]
        tx.run(cypher("labels.delete_edges"), rows=rows)


def create_edges(tx: Transaction, edges: Iterable[Annotation]) -> None:
    """Make the edges, and any label that is new."""
    groups = defaultdict[tuple[Kind, bool], dict[str, list[list[str | None]]]](lambda: defaultdict(list))
    for edge in edges:
        groups[edge.kind, edge.rejected][edge.name].append(
            [edge.song, None if edge.rejected else edge.source]
        )
    for (kind, rejected), by_label in groups.items():
        query = cypher("labels.create_edges", "rejected" if rejected else "given", kind)
        tx.run(query, labels=list(map(list, by_label.items())))


def save_nodes(tx: Transaction, kind: Kind, parents: Mapping[str, Sequence[str]]) -> None:
    """Make or update these labels, and note them as graphtag's."""
    if parents:
        tx.run(
            cypher("labels.save_nodes", kind), rows=[[name, list(above)] for name, above in parents.items()]
        )


def rename_nodes(tx: Transaction, kind: Kind, names: Mapping[str, str]) -> None:
    if names:
        tx.run(cypher("labels.rename_nodes", kind), rows=list(map(list, names.items())))


def delete_nodes(tx: Transaction, kind: Kind, names: Collection[str]) -> None:
    if names:
        tx.run(cypher("labels.delete_nodes", kind), names=list(names))


def of_all_kinds(db: Runner, ids: Sequence[str]) -> list[Annotation]:
    return [said for kind in KINDS for said in of_songs(db, kind, ids)]
