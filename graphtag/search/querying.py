"""Run the user's own Cypher, and return its rows as plain values."""

from collections.abc import Iterator, Mapping
from typing import Any

from neo4j import graph

from graphtag.errors import DatabaseError, InputError
from graphtag.names import printable
from graphtag.server.damage import DamagedStoreError
from graphtag.store import library
from graphtag.workspace import Workspace


def query(ws: Workspace, cypher: str, parameters: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    """Yield a dict for each row of a query, which may also write."""
    if not cypher.strip():
        raise InputError("The query is empty. Try: MATCH (s:Song) RETURN s.title LIMIT 5")
    library.inspect(ws.connection)
    try:
        for record in ws.connection.stream(printable(cypher), dict(parameters)):
            yield _plain(dict(record))
    except DamagedStoreError as error:  # Neo4j reports some faults of a query in the same way.
        raise DatabaseError(f"Neo4j could not run the query: {error.cause}.") from error


def _plain(value: Any) -> Any:
    """Turn a node into its properties, a relationship into its type and those, and a path into a list."""
    if isinstance(value, graph.Path):
        steps = zip(value.relationships, value.nodes[1:], strict=True)
        return [_plain(value.start_node), *(_plain(part) for step in steps for part in step)]
    if isinstance(value, graph.Relationship):
        return {"type": value.type, **_plain(dict(value))}
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    return [_plain(item) for item in value] if isinstance(value, list) else value
