"""Turn edits made in Neo4j Browser into inputs, so that they last like the owner's other decisions.

Each song notes the edges that graphtag gave it, and each label node its name and parents (`Node.derived`).
Whatever differs from those notes was edited by hand.
"""

from collections.abc import Iterator, Mapping

from graphtag.cache import digest
from graphtag.labels import derive, rules
from graphtag.labels.vocabulary import Vocabulary, cycle_in
from graphtag.names import label_key
from graphtag.results import Annotation
from graphtag.store import inputs, labels, library
from graphtag.store.connection import Runner, Transaction
from graphtag.store.inputs import Input, Inputs
from graphtag.store.labels import Node
from graphtag.workspace import Workspace, log


def store(ws: Workspace) -> None:
    """Store whatever was edited by hand. Nothing is read unless another program has written to the graph."""
    state, stamp = library.stamped_state(ws.db)
    key = digest(state["id"], state.get("restored"), stamp)
    if ws.cache.get("hand_edits", key):
        return
    if _has_edits(ws.db):
        with ws.db.transaction() as tx:
            _store(tx)
    ws.cache.put("hand_edits", key, True)


def _has_edits(db: Runner) -> bool:
    for kind, vocabulary in derive.vocabularies(db).items():
        nodes = labels.nodes(db, kind)
        if (
            _edited_nodes(nodes)
            or derive.count_names(db, kind) != inputs.name_counts(db)[kind]
            or derive.needed_nodes(db, vocabulary, nodes).keys() != nodes.keys()
        ):
            return True
    return bool(labels.edited_songs(db))


def _store(tx: Transaction) -> None:
    """Note the edited graph as graphtag's own, and store the inputs that lead to it."""
    edited, new_rules, renames = labels.edited_songs(tx), Inputs(), derive.Renames()
    for kind, vocabulary in derive.vocabularies(tx).items():
        nodes = labels.nodes(tx, kind)
        present_names = {node.derived[0]: name for name, node in nodes.items() if node.derived}
        new_names = {old: new for old, new in present_names.items() if old not in nodes}
        renames |= {(kind, old): new for old, new in new_names.items()}
        new_rules |= _rules(vocabulary, nodes, new_names)
        _warn_of_cycle({name: node.parents for name, node in nodes.items()})
        labels.save_nodes(tx, kind, _edited_nodes(nodes))
    decisions: list[rules.SongDecision] = []
    for before, after in edited.values():
        decisions += _decisions(derive.with_new_names(before, renames), after)
    duplicates = labels.repeated_edges(tx, list(edited))  # All copies go, and one is derived again.
    labels.delete_edges(tx, duplicates)
    labels.note_edges(tx, {id: after - duplicates for id, (_, after) in edited.items()})
    derive.change(tx, new_rules | rules.decided(tx, decisions), also=edited)
    derive.recount(tx)


def _edited_nodes(nodes: Mapping[str, Node]) -> dict[str, list[str]]:
    """Return the labels that were made, renamed or moved by hand, each with its parents."""
    return {name: node.parents for name, node in nodes.items() if node.derived != [name, *node.parents]}


def _decisions(before: set[Annotation], after: set[Annotation]) -> Iterator[rules.SongDecision]:
    """Yield a decision for each new edge of a song, and a removal for each label with no edge left."""
    for edge in sorted(after - before, key=lambda edge: edge.rejected):
        yield edge.song, edge.kind, edge.name, rules.action_of(edge)
    remaining = {(edge.song, edge.kind, edge.name) for edge in after}
    for song, kind, name in {(edge.song, edge.kind, edge.name) for edge in before} - remaining:
        yield song, kind, name, "remove"


def _rules(vocabulary: Vocabulary, nodes: Mapping[str, Node], new_names: Mapping[str, str]) -> Inputs:
    """Return the rules that follow from labels that were deleted, renamed, made or moved."""
    kind, new_rules = vocabulary.kind, Inputs()
    ours = {label_key(name): name for name, node in nodes.items() if node.derived and node.derived[0] == name}
    for deleted in vocabulary.listed - nodes.keys() - new_names.keys():
        new_rules[Input("place", kind, label_key(deleted))] = None
    for old, new in new_names.items():
        if namesake := ours.get(label_key(new)):  # Renaming a label to another's name merges the two.
            new_rules |= rules.alias(kind, old, namesake)
        else:
            new_rules |= rules.renamed(vocabulary, old, new, nodes[new].parents)
    for name, node in nodes.items():
        if node.derived is None:
            if label_key(name) not in ours:
                new_rules |= rules.kept(vocabulary, name)
                new_rules |= rules.placed(kind, name, node.parents, listed=True)
        elif name not in new_names.values():
            former_parents = {new_names.get(parent, parent) for parent in node.derived[1:]}
            if former_parents != set(node.parents):
                new_rules |= rules.placed(kind, name, node.parents, listed=True)
    return new_rules


def _warn_of_cycle(tree: Mapping[str, list[str]]) -> None:
    if cycle := cycle_in(tree):
        log.warning(
            "The SUBGENRE_OF edges formed a cycle, %s, so one of them was dropped. `graphtag taxonomy` "
            "shows the tree, and `graphtag taxonomy move` changes it.",
            cycle,
        )
