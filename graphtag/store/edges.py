"""Store the similarity edges between songs, and read the public edges for an export.

The parameter `by` names the aspect in which songs are similar: "timbre" or "rhythm".
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import count
from typing import Any

from graphtag.store.connection import Runner, Transaction, cypher

ASPECTS = ("timbre", "rhythm")
Row = Mapping[str, Any]  # a song's `id`, the ids that it links `to`, and their `weights`


def replace(tx: Transaction, by: str, rows: Sequence[Row]) -> None:
    """Replace the edges that leave these songs."""
    tx.run(cypher("edges.replace", by), rows=rows)


def create(tx: Transaction, by: str, rows: Sequence[Row]) -> None:
    """Store the edges of songs that have none, faster than `replace`."""
    places = defaultdict[str, int](count().__next__)  # numbers each id when it is first seen
    numbered = [[places[row["id"]], [places[id] for id in row["to"]], row["weights"]] for row in rows]
    tx.run(cypher("edges.create", by), ids=list(places), rows=numbered)


def delete_some(tx: Transaction, by: str, limit: int) -> int:
    """Delete up to `limit` edges, and return how many were deleted."""
    return tx.number(cypher("edges.delete_some", by), limit=limit)


def total(db: Runner, by: str) -> int:
    """Return the number of edges, from Neo4j's statistics."""
    return db.number(cypher("edges.count", by))


def checksum(db: Runner, by: str) -> list[float]:
    """Return numbers that change with the edges' ends and weights, in a tenth of the time of reading them."""
    return list(db.run(cypher("edges.checksum", by))[0])


def leaving(db: Runner, by: str, ids: Sequence[str]) -> list[tuple[str, list[str], list[float]]]:
    """Return, for each of the songs, its id, the ends of its edges and their weights."""
    return [tuple(row) for row in db.run(cypher("edges.leaving", by), ids=ids)]


def public_edges(db: Runner, ids: Sequence[str]) -> Iterator[tuple[str, str, str, dict[str, Any]]]:
    """Yield each edge from these songs to a song or label, as (song, type, end's id or name, properties)."""
    for id, edges in db.run(cypher("edges.public"), ids=ids):
        yield from ((id, *edge) for edge in edges)


def credit_edges(db: Runner, ids: Sequence[str]) -> list[dict[str, Any]]:
    """Return each edge from these songs to an artist or album, with its end, and an album's `artists`."""
    return [row.data() for row in db.run(cypher("edges.to_artists_and_albums"), ids=ids)]
