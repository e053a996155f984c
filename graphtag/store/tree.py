"""The genre tree: each genre with its parents. Top-level genres have none."""

from collections.abc import Mapping, Sequence

from graphtag.store.connection import Runner, Transaction
from graphtag.store.queries import cypher

Tree = dict[str, tuple[str, ...]]


def read(db: Runner) -> Tree:
    return {row["name"]: tuple(sorted(set(row["parents"]))) for row in db.run(cypher("tree.read"))}


def place(tx: Transaction, parents: Mapping[str, Sequence[str]]) -> None:
    """Give these genres these parents, in place of those that they had."""
    rows = [{"name": name, "parents": list(above)} for name, above in parents.items()]
    tx.run(cypher("tree.place"), rows=rows)
