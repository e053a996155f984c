"""The public edges of the graph, for those who take it elsewhere."""

from collections.abc import Iterator, Sequence
from typing import Any

from graphtag.store.connection import Runner
from graphtag.store.queries import cypher


def edges(db: Runner, ids: Sequence[str]) -> Iterator[tuple[str, str, str, dict[str, Any]]]:
    """The edges that leave these songs: a song's id, the type, the id or name of the end, and properties."""
    for id, leaving in db.run(cypher("graph.edges"), ids=ids):
        yield from ((id, type, end, properties) for type, end, properties in leaving)


def credits(db: Runner, ids: Sequence[str]) -> list[dict[str, Any]]:
    """Return each edge from these songs to an artist or album, with its end, and an album's `artists`."""
    return [row.data() for row in db.run(cypher("graph.credits"), ids=ids)]
