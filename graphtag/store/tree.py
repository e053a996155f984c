"""The genre tree: each genre with its parents. Top-level genres have none."""

from collections.abc import Iterable, Mapping, Sequence

from graphtag.store import facts
from graphtag.store.connection import Runner, Transaction
from graphtag.store.history import Fact, Value
from graphtag.store.queries import cypher

Tree = dict[str, tuple[str, ...]]


def read(db: Runner) -> Tree:
    return {name: tuple(sorted(set(parents))) for name, parents in db.run(cypher("tree.read"))[0]["rows"]}


def place(tx: Transaction, parents: Mapping[str, Sequence[str]]) -> None:
    """Give these genres these parents, in place of those that they had."""
    found = facts.of_labels(tx, "genres", parents)
    edges = [Fact("parent", label=name, other=parent) for name, above in parents.items() for parent in above]
    wanted: dict[Fact, Value] = {fact: None for fact in found if fact.type == "parent"}
    facts.write(tx, wanted | {edge: found.get(edge, {}) for edge in edges}, found)


def closure(names: Iterable[str], links: Mapping[str, Sequence[str]]) -> set[str]:
    """The names and all that the links lead to from them."""
    found, pending = set[str](), list(names)
    while pending:
        if (name := pending.pop()) not in found:
            found.add(name)
            pending += links.get(name, ())
    return found
