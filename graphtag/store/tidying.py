"""The values that sources give, and the proposals that the owner refused."""

from collections.abc import Sequence
from typing import NamedTuple

from graphtag.kinds import Kind
from graphtag.store.connection import Runner, Transaction
from graphtag.store.queries import cypher


class Stated(NamedTuple):
    song: str
    source: str
    values: list[str]


def sources(db: Runner) -> list[str]:
    """The names of the sources that say anything of any song."""
    return [row["source"] for row in db.run(cypher("tidying.sources"))]


def values(db: Runner, kind: Kind) -> list[str]:
    """Every value of a kind that any source gives, as it is spelled there."""
    return [row["value"] for row in db.run(cypher("tidying.values"), kind=kind)]


def stating(db: Runner, kind: Kind, values: Sequence[str]) -> list[Stated]:
    """The statements that have any of the values."""
    (row,) = db.run(cypher("tidying.stating"), kind=kind, values=values)
    return [Stated(*stated) for stated in row["found"]]


def given_only_by(db: Runner, kind: Kind, sources: Sequence[str]) -> list[str]:
    """The labels that have their spelling from these sources, and that no other gives."""
    return [row["name"] for row in db.run(cypher("tidying.given_only_by", kind), kind=kind, sources=sources)]


def refusals(db: Runner) -> set[str]:
    return {row["key"] for row in db.run(cypher("tidying.refusals"))}


def refuse(tx: Transaction, keys: Sequence[str]) -> None:
    tx.run(cypher("tidying.refuse"), keys=keys)


def forget_refusals(tx: Transaction, keys: Sequence[str]) -> None:
    tx.run(cypher("tidying.forget_refusals"), keys=keys)
