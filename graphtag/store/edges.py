"""The similarity edges, and all public edges for an export."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import count
from typing import Any

from graphtag.store.connection import Runner, Transaction, cypher

# Similarity edges. `by` is "timbre" or "rhythm".

ASPECTS = ("timbre", "rhythm")
Row = Mapping[str, Any]  # a song's `id`, the ids that it links `to`, and their `weights`


def replace(tx: Transaction, by: str, rows: Sequence[Row]) -> None:
    tx.run(cypher("edges.replace", by), rows=rows)


def create(tx: Transaction, by: str, rows: Sequence[Row]) -> None:
    """Store the edges of songs that have none, faster than `replace`."""
    places = defaultdict[str, int](count().__next__)
    numbered = [[places[row["id"]], [places[id] for id in row["to"]], row["weights"]] for row in rows]
    tx.run(cypher("edges.create", by), ids=list(places), rows=numbered)


def delete_some(tx: Transaction, by: str, limit: int) -> int:
    return int(tx.run(cypher("edges.delete_some", by), limit=limit)[0]["deleted"])


def total(db: Runner, by: str) -> int:
    """Return the number of edges. It is quick."""
    return int(db.run(cypher("edges.count", by))[0]["edges"])


def checksum(db: Runner, by: str) -> list[float]:
    """Return numbers that change with the edges' ends and weights. It takes a tenth of reading them."""
    return list(db.run(cypher("edges.checksum", by))[0])


def leaving(db: Runner, by: str, ids: Sequence[str]) -> list[tuple[str, list[str], list[float]]]:
    """Return, for each of the songs, its id, the ends of its edges and their weights."""
    return [tuple(row) for row in db.run(cypher("edges.leaving", by), ids=ids)]


# The public edges of the graph, for those who take it elsewhere.


def edges(db: Runner, ids: Sequence[str]) -> Iterator[tuple[str, str, str, dict[str, Any]]]:
    """The edges that leave these songs: a song's id, the type, the id or name of the end, and properties."""
    for id, leaving in db.run(cypher("edges.edges"), ids=ids):
        yield from ((id, type, end, properties) for type, end, properties in leaving)


def credits(db: Runner, ids: Sequence[str]) -> list[dict[str, Any]]:
    """Return each edge from these songs to an artist or album, with its end, and an album's `artists`."""
    return [row.data() for row in db.run(cypher("edges.credits"), ids=ids)]
