"""What people said and denied, and the names that they said it with."""

import json
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, Literal

from graphtag.kinds import Kind
from graphtag.names import label_key
from graphtag.results import Said
from graphtag.store import facts, tree
from graphtag.store.connection import Runner, Transaction
from graphtag.store.history import Fact, Value
from graphtag.store.queries import cypher

# Why a label exists: the owner spelled it so, a file's field has it, the built-in tree put it above another,
# the owner's tree lists it, or the starter guessed it.
Origin = Literal["label", "field", "built-in", "tree", "starter"]


def names(db: Runner, kind: Kind) -> dict[str, Origin | None]:
    return dict(db.run(cypher("labels.names", kind))[0]["rows"])


def create(tx: Transaction, kind: Kind, names: Sequence[str], origin: Origin) -> None:
    """Make the labels, or give those that exist this origin."""
    found = facts.of_labels(tx, kind, names)
    nodes = [Fact("label", kind, name) for name in names]
    facts.write(
        tx, {node: {**found.get(node, {}), "name": node.label, "origin": origin} for node in nodes}, found
    )


def respell(tx: Transaction, kind: Kind, name: str, to: str) -> None:
    found, node = facts.of_labels(tx, kind, [name]), Fact("label", kind, name)
    adopted = {"origin": "label"} if found[node].get("origin") in ("field", "built-in", "starter") else {}
    facts.write(tx, {node: {**found[node], "name": to, **adopted}}, found)


def checksums(db: Runner, kind: Kind) -> dict[str, list[int]]:
    """For each label in use, numbers that change when its songs do."""
    return dict(db.run(cypher("labels.checksums", kind))[0]["rows"])


def members(db: Runner, kind: Kind, names: Sequence[str]) -> list[tuple[str, list[str], list[str]]]:
    """Each label with the ids of the songs that have it and of those for which it was rejected."""
    return [tuple(row) for row in db.run(cypher("labels.members", kind), names=names)]


def of_songs(db: Runner, kind: Kind, ids: Sequence[str]) -> list[Said]:
    (row,) = db.run(cypher("labels.of_songs", kind), ids=ids)
    return [Said(id, kind, *rest) for id, *rest in row["said"]]


def say(tx: Transaction, kind: Kind, said: Sequence[Said], withdrawn: Sequence[Said] = ()) -> None:
    """Take back the `withdrawn`, store labels and rejections, and drop the guesses that they decide.

    A rejection, of the label or of a genre above it, outranks every source until the owner lifts it.
    """
    found = facts.of_songs(tx, kind, {one.song for one in (*said, *withdrawn)})
    wanted: dict[Fact, Value] = dict.fromkeys(map(_fact, withdrawn))
    standing = [
        *(fact for fact in found if fact not in wanted),
        *(_fact(one) for one in said if one.rejected),
    ]
    denied = {(fact.song, fact.label) for fact in standing if fact.type == "rejected"}
    parents = tree.read(tx) if denied and kind == "genres" else {}
    above = cache(lambda name: tree.closure([name], parents))
    for one in said:
        fact = _fact(one)
        if one.rejected or not denied or not any((one.song, name) in denied for name in above(one.name)):
            wanted[fact] = found.get(fact, {} if one.rejected else {"source": one.source})
            wanted[Fact("guess", kind, one.name, one.song, "owner")] = None
    facts.write(tx, wanted, found)


def withdraw(tx: Transaction, kind: Kind, said: Sequence[Said]) -> None:
    """Take back exactly these edges."""
    say(tx, kind, (), said)


def keep_removed(tx: Transaction, kind: Kind, source: str, successor: str) -> None:
    """Withdraw the labels that `successor` gives and that `source` does not, as the owner removed them."""
    found = facts.around_labels(tx, kind, names(tx, kind))
    removed = [
        f
        for f in found
        if f.type == "given" and f.other == successor and f._replace(other=source) not in found
    ]
    facts.write(tx, dict.fromkeys(removed), found)


def spellings(db: Runner, kind: Kind, name: str) -> dict[Said, list[str]]:
    """A label's edges, each with the names that its source, or the owner before a merge, gave the song."""
    rows = db.run(cypher("labels.spellings", kind), name=name, kind=kind)
    return {Said(r["id"], kind, name, r["source"], r["rejected"]): r["spellings"] for r in rows}


def merge(tx: Transaction, kind: Kind, name: str, into: str) -> list[Said]:
    """Move a label's songs to another, and delete it. Returns the edges that gave way to a contrary one.

    An edge remembers in `was` the labels that it stood for, so that they can be parted again.
    """
    found = facts.around_labels(tx, kind, [name])
    wanted: dict[Fact, Value] = {fact: None for fact in found if fact.label == name}
    edges = [fact for fact in found if fact.type in ("given", "rejected") and fact.label in (name, into)]
    given = {fact.song for fact in edges if fact.type == "given"}
    owners = {fact.song for fact in edges if fact.type == "given" and fact.other in ("owner", "accepted")}
    # A song that has one of the two has the merged label, unless the owner denied the one that stays.
    denied = {fact.song for fact in edges if fact.type == "rejected" and fact.label == into} - owners
    lost = [f for f in edges if (f.song in denied if f.type == "given" else f.song in given - denied)]
    for fact in set(edges).difference(lost):
        if fact.label == name:
            moved = fact._replace(label=into)
            before = found[moved].get("was", [into]) if moved in found else []
            wanted[moved] = {**found.get(moved, found[fact]), "was": before + found[fact].get("was", [name])}
    facts.write(tx, wanted | dict.fromkeys(lost), found)
    return [Said(f.song, kind, f.label, f.other, f.type == "rejected") for f in lost]


def sweep(tx: Transaction, kind: Kind) -> None:
    """Delete the labels that nothing uses any more, and then the genres that only stood above them."""
    while unused := set(tx.run(cypher("labels.unused", kind))[0]["names"]):
        found = facts.around_labels(tx, kind, unused)
        facts.write(tx, {fact: None for fact in found if fact.label in unused}, found)


def aliases(db: Runner, kind: Kind) -> dict[str, str]:
    """What renamed labels are called now."""
    return {row["spelling"]: row["name"] for row in db.run(cypher("labels.aliases"), kind=kind)}


def alias(tx: Transaction, kind: Kind, name: str, to: str, lost: Mapping[str, Any] | None = None) -> None:
    """From now on `name` means `to`, and so does whatever meant `name`. `unalias` returns `lost`."""
    found = facts.aliases(tx, kind)
    wanted: dict[Fact, Value] = {f: {**old, "name": to} for f, old in found.items() if old["name"] == name}
    node = {"kind": kind, "key": label_key(name), "spelling": name, "name": to}
    if label_key(name) != label_key(to):
        wanted[Fact("alias", kind, other=label_key(name))] = node | (
            {"lost": json.dumps(lost)} if lost else {}
        )
    facts.write(tx, wanted | dict.fromkeys(_aliases_of(found, to)), found)


def unalias(tx: Transaction, kind: Kind, name: str) -> dict[str, Any]:
    found = facts.aliases(tx, kind)
    ended = _aliases_of(found, name)
    facts.write(tx, dict.fromkeys(ended), found)
    return next((json.loads(found[fact].get("lost", "{}")) for fact in ended), {})


def _aliases_of(found: facts.Facts, name: str) -> list[Fact]:
    return [fact for fact, node in found.items() if label_key(node["spelling"]) == label_key(name)]


def _fact(said: Said) -> Fact:
    return Fact("rejected" if said.rejected else "given", said.kind, said.name, said.song, said.source)
