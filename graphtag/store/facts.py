"""The one way in which labels, rejections, aliases and the tree change, so the history misses nothing."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from typing import Any

from graphtag.kinds import KINDS, Kind
from graphtag.store import history, library, songs
from graphtag.store.connection import Runner, Transaction
from graphtag.store.history import Difference, Fact, FactType, Value
from graphtag.store.queries import cypher

Facts = dict[Fact, Mapping[str, Any]]  # facts that hold, with their properties

EDGES: tuple[FactType, ...] = ("given", "rejected", "guess")
OWN_TREE = Fact("own_tree")


def of_songs(db: Runner, kind: Kind, ids: Iterable[str]) -> Facts:
    """The songs' labels, rejections and guesses."""
    ids = sorted(ids)
    edges = db.run(cypher("facts.edges_of_songs", kind), ids=ids)[0]["edges"] if ids else []
    return {Fact(type, kind, name, id, edge.get("source", "owner")): edge for type, name, id, edge in edges}


def of_labels(db: Runner, kind: Kind, names: Collection[str]) -> Facts:
    """The labels' nodes, and their edges to their parents."""
    found: Facts = {}
    for name, node, parents in db.run(cypher("facts.labels", kind), names=sorted(names)) if names else ():
        found[Fact("label", kind, name)] = node
        found |= {Fact("parent", kind, name, other=parent): edge for parent, edge in parents}
    return found


def around_labels(db: Runner, kind: Kind, names: Collection[str]) -> Facts:
    """The labels, with all the edges of every song that has an edge to one of them."""
    ids = db.run(cypher("facts.songs_of_labels", kind), names=sorted(names))[0]["ids"]
    return of_labels(db, kind, names) | of_songs(db, kind, ids)


def aliases(db: Runner, kind: Kind) -> Facts:
    return {Fact("alias", kind, other=key): node for key, node in db.run(cypher("facts.aliases"), kind=kind)}


def decided_songs(db: Runner, kind: Kind) -> list[str]:
    """The songs for which the owner gave, accepted or rejected a label."""
    return list(db.run(cypher("facts.decided_songs", kind))[0]["ids"])


def whole_songs(db: Runner, ids: Collection[str]) -> Facts:
    """Each song's node with its files, features, statements and writes."""
    rows = db.run(cypher("facts.songs"), ids=sorted(ids)) if ids else ()
    return {Fact("song", song=row["id"]): dict(row) for row in rows}


def read(db: Runner, facts: Collection[Fact]) -> Facts:
    """Those of the facts that hold, and the other edges of their songs and labels."""
    found = whole_songs(db, {fact.song for fact in facts if fact.type == "song"})
    if OWN_TREE in facts and library.state(db).get("own_tree"):
        found[OWN_TREE] = {}
    for kind in KINDS:
        own = [fact for fact in facts if fact.kind == kind]
        found |= of_songs(db, kind, {fact.song for fact in own if fact.type in EDGES})
        found |= of_labels(db, kind, {fact.label for fact in own if fact.type in ("label", "parent")})
        if any(fact.type == "alias" for fact in own):
            found |= aliases(db, kind)
    return found


def write(tx: Transaction, wanted: Mapping[Fact, Value], found: Facts | None = None) -> None:
    """Give facts these values. `found` saves a query where the caller has read them already.

    A label whose value has another `name` is renamed.
    """
    found = read(tx, wanted) if found is None else found
    changes = {fact: (found.get(fact), new) for fact, new in wanted.items() if found.get(fact) != new}
    renames = {}
    for fact, (old, new) in changes.items():
        if fact.type == "label" and new and new["name"] != fact.label:
            renames[fact], changes[fact] = new, (old, {**new, "name": fact.label})
    _apply(tx, changes)
    # The history keeps all the guesses of a song that changes, since the next `infer` replaces them all.
    touched = {(fact.kind, fact.song) for fact in changes if fact.song}
    guesses = {f: (old, old) for f, old in found.items() if f.type == "guess" and (f.kind, f.song) in touched}
    _record(tx, {**guesses, **changes})
    for fact, new in renames.items():
        tx.run(cypher("facts.rename_label", fact.kind), name=fact.label, to=new["name"])
        history.follow_rename(tx, fact.kind, fact.label, new["name"])
        _record(tx, {fact._replace(label=new["name"]): (changes[fact][1], new)})


def _record(tx: Transaction, difference: Difference) -> None:
    if recorder := history.RECORDER.get():
        recorder.add(tx, difference)


def _apply(tx: Transaction, changes: Difference) -> None:
    """Nodes are made before their edges, and deleted after them."""
    groups: dict[tuple[FactType, Kind], Difference] = defaultdict(dict)
    for fact, pair in changes.items():
        groups[fact.type, fact.kind][fact] = pair
    whole = groups.get(("song", "genres"), {})
    if made := [new for _, new in whole.values() if new]:
        tx.run(cypher("facts.create_songs"), rows=made)
    for kind in KINDS:
        labels = groups["label", kind]
        if nodes := [new for _, new in labels.values() if new]:
            tx.run(cypher("facts.save_labels", kind), rows=nodes)
        for type in EDGES:
            _apply_edges(tx, kind, type, groups[type, kind])
        if parents := [[f.label, f.other, new] for f, (_, new) in groups["parent", kind].items()]:
            tx.run(cypher("facts.save_parents"), rows=parents)
        if spellings := [[f.other, new] for f, (_, new) in groups["alias", kind].items()]:
            tx.run(cypher("facts.save_aliases"), kind=kind, rows=spellings)
        if unused := [fact.label for fact, (_, new) in labels.items() if new is None]:
            tx.run(cypher("facts.delete_labels", kind), names=unused)
    if OWN_TREE in changes:
        library.update(tx, own_tree=None if changes[OWN_TREE][1] is None else True)
    if removed := [fact.song for fact, (_, new) in whole.items() if new is None]:
        songs.delete(tx, removed)
    if whole:
        library.touch(tx, "sound", "names")


def _apply_edges(tx: Transaction, kind: Kind, type: FactType, changes: Difference) -> None:
    by_song, by_label = defaultdict(list), defaultdict(list)
    for fact, (old, new) in changes.items():
        if old is not None:
            by_song[fact.song, fact.other].append(fact.label)
        if new is not None:
            by_label[fact.label].append([fact.song, new])
    if by_song:
        tx.run(
            cypher("facts.delete_edges", type, kind), rows=[[*key, names] for key, names in by_song.items()]
        )
    if by_label:
        tx.run(cypher("facts.create_edges", type, kind), labels=[list(pair) for pair in by_label.items()])
