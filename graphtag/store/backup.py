"""All of graphtag's nodes and the edges between them, read and written without regard to their meaning."""

import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from graphtag.errors import DatabaseError
from graphtag.store import library
from graphtag.store.connection import Database, Runner, Transaction, cypher

LIBRARY = "Graphtag"
Properties = dict[str, Any]
Node = tuple[int, list[str], Properties]  # its number, its labels
Edge = tuple[int, str, int, Properties]  # the number of its start, its type, the number of its end


@contextmanager
def held(db: Database, restoring: str | None = None) -> Iterator[Transaction]:
    """A transaction for which graphtag's writers wait, and which need write nothing itself.

    `restoring` is the token of the restore that the caller has begun, if any.
    """
    with db.locked(cypher("backup.hold")) as (tx, rows):
        if [row["restoring"] for row in rows] != [restoring]:
            raise DatabaseError("Another import has begun to replace this library. Let it finish.")
        yield tx


def library_id(tx: Transaction) -> int:
    return int(tx.run(cypher("backup.hold"))[0]["id"])


def node_ids(db: Runner) -> list[int]:
    """Neo4j's numbers for graphtag's nodes, the library node among them."""
    return sorted(db.run(cypher("backup.node_ids"), labels=library.NODE_LABELS)[0]["ids"])


def nodes(db: Runner, ids: Sequence[int]) -> list[Node]:
    return list(db.run(cypher("backup.nodes"), ids=ids)[0]["nodes"])


def edges(db: Runner, ids: Sequence[int]) -> list[Edge]:
    """The edges that leave these nodes, wherever they lead."""
    return list(db.run(cypher("backup.edges"), ids=ids)[0]["edges"])


def counted(db: Runner) -> tuple[int, int]:
    """How many nodes and leaving edges Neo4j has counted for graphtag's labels, summed over the labels."""
    queries = [cypher("backup.counted").replace("Song", label) for label in library.NODE_LABELS]
    rows = db.run("UNION ALL\n".join(queries))
    return sum(row["nodes"] for row in rows), sum(row["edges"] for row in rows)


def cut_short(db: Runner) -> bool:
    """Whether the database holds part of a restore, and so nothing worth keeping."""
    return bool(db.run(cypher("backup.cut_short"), format=library.FORMAT))


def begin(db: Runner) -> str:
    """Close the library to everything but one restore, and return that restore's token."""
    token = uuid.uuid4().hex
    db.run(cypher("backup.begin"), token=token)
    return token


def delete_edges(tx: Transaction, ids: Sequence[int]) -> None:
    tx.run(cypher("backup.delete_edges"), ids=ids)


def delete_nodes(tx: Transaction, ids: Sequence[int]) -> None:
    """Delete these nodes, but for the library node."""
    tx.run(cypher("backup.delete_nodes"), ids=ids)


def create_nodes(tx: Transaction, rows: Sequence[Node]) -> dict[int, int]:
    """Make nodes, and return Neo4j's number for each of the numbers given."""
    return dict(tx.run(cypher("backup.create_nodes"), rows=rows)[0]["ids"])


def create_edges(tx: Transaction, rows: Sequence[Edge]) -> None:
    tx.run(cypher("backup.create_edges"), rows=rows)


def finish(tx: Transaction, labels: Sequence[str], properties: Properties) -> None:
    """Open the library again as the restored one. Its nodes have new numbers, which caches must notice."""
    tx.run(cypher("backup.finish"), labels=labels, properties=properties)
    library.touch(tx, "sound", "names", "restored")
