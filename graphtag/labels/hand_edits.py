"""Turns edits made in Neo4j Browser into inputs, so that they last like any decision of the owner's."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter

from graphtag.cache import digest
from graphtag.labels import derive, rules
from graphtag.labels.vocabulary import Vocabulary
from graphtag.names import Kind, label_key
from graphtag.results import Annotation
from graphtag.store import inputs, labels, library
from graphtag.store.connection import Runner, Transaction
from graphtag.store.inputs import Action, Input, Inputs
from graphtag.store.labels import Node
from graphtag.workspace import Workspace, log


def store(ws: Workspace) -> None:
    """Store whatever was edited by hand. Nothing is read unless another program has written to the graph."""
    state, stamp = library.stamped_state(ws.db)
    key = digest(state["id"], state.get("restored"), stamp)
    if stamp is not None and ws.cache.get("hand_edits", key):
        return
    if _any_edits(ws.db):
        with ws.db.transaction() as tx:
            _store(tx)
    ws.cache.put("hand_edits", key, True)


def _any_edits(db: Runner) -> bool:
    for kind, vocabulary in derive.vocabularies(db).items():
        nodes, counts = labels.nodes(db, kind), derive.count_afresh(db, kind)
        if (
            any(node.derived != [name, *node.parents] for name, node in nodes.items())
            or counts != inputs.stated(db)[kind]
            or derive.needed_nodes(db, vocabulary, nodes).keys() != nodes.keys()
        ):
            return True
    return bool(labels.edited_songs(db))


def _store(tx: Transaction) -> None:
    """Take the graph as it stands for graphtag's own, and give it the inputs that lead to it."""
    edited, wanted, renames = labels.edited_songs(tx), Inputs(), dict[tuple[Kind, str], str]()
    for kind, vocabulary in derive.vocabularies(tx).items():
        nodes = labels.nodes(tx, kind)
        former = {node.derived[0]: name for name, node in nodes.items() if node.derived}
        new_names = {old: name for old, name in former.items() if old not in nodes}
        renames |= {(kind, old): new for old, new in new_names.items()}
        wanted |= _rules(vocabulary, nodes, new_names)
        _warn_of_cycle({name: node.parents for name, node in nodes.items()})
        changed = {name: n.parents for name, n in nodes.items() if n.derived != [name, *n.parents]}
        labels.save_nodes(tx, kind, changed)
    decisions = []
    for id, (then, now) in edited.items():
        then = {replace(edge, name=renames.get((edge.kind, edge.name), edge.name)) for edge in then}
        decisions += [(id, *decision) for decision in _decisions(then, now)]
    twins = labels.repeated_edges(tx, list(edited))  # Both go, and one is derived again.
    labels.delete_edges(tx, twins)
    labels.note_edges(tx, {id: now - twins for id, (_, now) in edited.items()})
    derive.change(tx, wanted | rules.decided(tx, decisions), also=edited)
    derive.recount(tx)


def _decisions(then: set[Annotation], now: set[Annotation]) -> Iterator[tuple[Kind, str, Action]]:
    """An edge that was made gives or rejects its label. A label with no edge left was removed."""
    for edge in sorted(now - then, key=lambda edge: edge.rejected):
        yield edge.kind, edge.name, rules.action_of(edge)
    for kind, name in {(edge.kind, edge.name) for edge in then} - {(edge.kind, edge.name) for edge in now}:
        yield kind, name, "remove"


def _rules(vocabulary: Vocabulary, nodes: Mapping[str, Node], new_names: Mapping[str, str]) -> Inputs:
    """Return the rules that follow from labels that were deleted, made, renamed or moved."""
    kind, wanted = vocabulary.kind, Inputs()
    ours = {label_key(name): name for name, node in nodes.items() if node.derived and node.derived[0] == name}
    for name in vocabulary.listed - nodes.keys() - new_names.keys():
        wanted[Input("place", kind, label_key(name))] = None
    for old, new in new_names.items():
        same = ours.get(label_key(new))
        wanted |= (
            rules.alias(kind, old, same) if same else rules.renamed(vocabulary, old, new, nodes[new].parents)
        )
    for name, node in nodes.items():
        if node.derived is None:
            if label_key(name) not in ours:
                wanted |= rules.kept(vocabulary, name) | rules.placed(kind, name, node.parents, listed=True)
        elif name not in new_names.values():
            parents = {new_names.get(parent, parent) for parent in node.derived[1:]}
            if parents != set(node.parents):
                wanted |= rules.placed(kind, name, node.parents, listed=True)
    return wanted


def _warn_of_cycle(tree: Mapping[str, list[str]]) -> None:
    try:
        TopologicalSorter(tree).prepare()
    except CycleError as error:
        log.warning(
            "The SUBGENRE_OF edges formed a cycle, %s, so one of them was dropped. `graphtag taxonomy` "
            "shows the tree, and `graphtag taxonomy move` changes it.",
            " > ".join(error.args[1]),
        )
