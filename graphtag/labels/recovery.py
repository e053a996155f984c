"""Puts the owner's decisions back after Neo4j has lost them."""

from collections.abc import Mapping

from graphtag.history import decisions
from graphtag.kinds import KINDS, Kind
from graphtag.labels.vocabulary import Vocabulary
from graphtag.store import facts, labels, songs, tree
from graphtag.store.connection import Transaction
from graphtag.store.history import RECORDER, Fact, Value
from graphtag.workspace import Workspace, log


def recover(ws: Workspace) -> None:
    """Say that the database has lost changes, and restore those whose songs it has."""
    restored, left = _restore(ws)
    log.warning(
        "The database has lost its latest changes: it was damaged or replaced. %d of your decisions were "
        "restored from %s, but can no longer be undone. %sRun `graphtag ingest FOLDER`, with your label "
        "sources, to bring back whatever scans had added.",
        *(restored, decisions.path(ws), f"{left} more return with their songs. " if left else ""),
    )


def restore_waiting(ws: Workspace) -> None:
    """Restore the lost decisions on the songs that a scan has brought back."""
    if restored := _restore(ws)[0]:
        log.warning("%d of your decisions that the database had lost are back.", restored)


def _restore(ws: Workspace) -> tuple[int, int]:
    """Returns the numbers of decisions on songs that were restored, and that still wait."""
    waiting = decisions.waiting(ws)
    if not waiting:
        return 0, 0
    here = {"", *songs.by_id(ws.db, sorted({fact.song for fact in waiting}))}
    ready = {fact: value for fact, value in waiting.items() if fact.song in here}
    token = RECORDER.set(None)  # They are no new change.
    try:
        with ws.db.transaction() as tx:
            facts.write(tx, {fact: value for fact, value in ready.items() if fact == facts.OWN_TREE})
            for kind in KINDS:
                _restore_kind(tx, kind, {fact: value for fact, value in ready.items() if fact.kind == kind})
    finally:
        RECORDER.reset(token)
    decisions.stop_waiting(ws, ready)
    own = [f for f, value in waiting.items() if value is not None and f.other in ("owner", "accepted")]
    restored = sum(fact in ready for fact in own)
    return restored, len(own) - restored


def _restore_kind(tx: Transaction, kind: Kind, lost: Mapping[Fact, Value]) -> None:
    aliases = {fact: value for fact, value in lost.items() if fact.type == "alias"}
    for alias in filter(None, aliases.values()):
        names = labels.names(tx, kind)
        if alias["spelling"] in names and alias["name"] not in names:
            labels.respell(tx, kind, alias["spelling"], alias["name"])
    facts.write(tx, aliases)
    vocabulary = Vocabulary(tx, kind)
    origins = {fact.label: value for fact, value in lost.items() if fact.type == "label"}
    placed = [name for name, node in origins.items() if node and node.get("origin") in ("tree", None)]
    labels.create(tx, kind, [vocabulary.ensure(name) for name in placed], "tree")
    merged = [own for name, node in origins.items() if node is None and (own := vocabulary.own(name))]
    labels.create(tx, kind, merged, "label")

    edges: dict[Fact, Value] = {}
    parents: dict[str, list[str]] = {vocabulary.ensure(name): [] for name in placed}
    for fact, value in lost.items():
        name = fact.label and (vocabulary.own(fact.label) or vocabulary.synonym(fact.label))
        if fact.type == "parent" and value is not None:
            parents.setdefault(vocabulary.ensure(fact.label), []).append(vocabulary.ensure(fact.other))
        elif fact.type in facts.EDGES and value is not None:
            edges[fact._replace(label=vocabulary.ensure(fact.label))] = value
        elif fact.type in (*facts.EDGES, "parent") and name:
            edges.setdefault(fact._replace(label=name), None)
    facts.write(tx, edges)
    if kind == "genres":
        tree.place(tx, {name: above for name, above in parents.items() if above})
    labels.sweep(tx, kind)
