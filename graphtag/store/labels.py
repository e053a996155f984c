"""What people said and denied, and the names that they said it with."""

from collections.abc import Sequence
from typing import Literal

from graphtag.kinds import Kind
from graphtag.names import label_key
from graphtag.results import Said
from graphtag.store.connection import Runner, Transaction
from graphtag.store.queries import cypher

# Why a label exists: a song has it, the built-in tree put it above one, or the owner's tree lists it.
Origin = Literal["label", "built-in", "tree"]


def names(db: Runner, kind: Kind) -> dict[str, Origin | None]:
    return {row["name"]: row["origin"] for row in db.run(cypher("labels.names", kind))}


def create(tx: Transaction, kind: Kind, names: Sequence[str], origin: Origin) -> None:
    tx.run(cypher("labels.create", kind), names=names, origin=origin)


def respell(tx: Transaction, kind: Kind, name: str, to: str) -> None:
    tx.run(cypher("labels.respell", kind), name=name, to=to)


def checksums(db: Runner, kind: Kind) -> dict[str, list[int]]:
    """For each label in use, numbers that change when its songs do."""
    return {row["name"]: row["checksum"] for row in db.run(cypher("labels.checksums", kind))}


def members(db: Runner, kind: Kind, names: Sequence[str]) -> list[tuple[str, list[str], list[str]]]:
    """Each label with the ids of the songs that have it and of those for which it was rejected."""
    return [tuple(row) for row in db.run(cypher("labels.members", kind), names=names)]


def of_songs(db: Runner, kind: Kind, ids: Sequence[str]) -> list[Said]:
    (row,) = db.run(cypher("labels.of_songs", kind), ids=ids)
    return [Said(id, kind, *rest) for id, *rest in row["said"]]


def say(tx: Transaction, kind: Kind, said: Sequence[Said]) -> None:
    """Store labels and rejections. A label that stands rejected is not given."""
    for query, rejected in (("labels.reject", True), ("labels.give", False)):
        if rows := [_row(one) for one in said if one.rejected == rejected]:
            tx.run(cypher(query, kind), rows=rows)


def withdraw(tx: Transaction, kind: Kind, said: Sequence[Said]) -> None:
    """Take back exactly these edges."""
    if said:
        tx.run(cypher("labels.withdraw", kind), rows=[_row(one) for one in said])


def keep_removed(tx: Transaction, kind: Kind, source: str, heir: str) -> None:
    """Withdraw the labels that `heir` gives and that `source` does not."""
    tx.run(cypher("labels.keep_removed", kind), source=source, heir=heir)


def spellings(db: Runner, kind: Kind, name: str) -> dict[Said, list[str]]:
    """A label's edges, each with the names that its source, or the owner before a merge, gave the song."""
    rows = db.run(cypher("labels.spellings", kind), name=name, kind=kind)
    return {Said(r["id"], kind, name, r["source"], r["rejected"]): r["spellings"] for r in rows}


def merge(tx: Transaction, kind: Kind, name: str, into: str) -> None:
    tx.run(cypher("labels.merge", kind), name=name, into=into)


def sweep(tx: Transaction, kind: Kind) -> None:
    """Delete the labels that nothing uses any more, and then the genres that only stood above them."""
    while tx.run(cypher("labels.sweep", kind))[0]["deleted"]:
        pass


def aliases(db: Runner, kind: Kind) -> dict[str, str]:
    """What renamed labels are called now."""
    return {row["spelling"]: row["name"] for row in db.run(cypher("labels.aliases"), kind=kind)}


def alias(tx: Transaction, kind: Kind, name: str, to: str) -> None:
    tx.run(cypher("labels.alias"), kind=kind, key=label_key(name), name=name, to=to)
    unalias(tx, kind, to)


def unalias(tx: Transaction, kind: Kind, name: str) -> None:
    tx.run(cypher("labels.unalias"), kind=kind, key=label_key(name))


def _row(said: Said) -> dict[str, object]:
    return {"id": said.song, "name": said.name, "source": said.source, "rejected": said.rejected}
