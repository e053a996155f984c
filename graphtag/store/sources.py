"""Store the folders and label sources that a library remembers."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from graphtag.names import decode_path, encode_path
from graphtag.results import Source
from graphtag.store.connection import Runner, Transaction, cypher


def remembered(db: Runner) -> list[Source]:
    """Return the library's sources, sorted by name."""
    nodes = [row["source"] for row in db.run(cypher("sources.all"))]
    return [from_value(node | {"path": decode_path(node["path"])}) for node in nodes]


def as_value(source: Source) -> dict[str, Any]:
    """Return a source as a dict that a round trip through JSON leaves equal."""
    return asdict(source) | {"crates": None if source.crates is None else list(source.crates)}


def from_value(value: Mapping[str, Any]) -> Source:
    """Reverse `as_value`."""
    crates = None if value.get("crates") is None else tuple(value["crates"])
    return Source(value["kind"], value["path"], value.get("path_column"), value["tag_columns"], crates)


def remember(tx: Transaction, source: Source) -> None:
    values = as_value(source) | {"name": source.name, "path": encode_path(source.path)}
    tx.run(cypher("sources.save"), source=values)


def forget(tx: Transaction, name: str) -> None:
    tx.run(cypher("sources.forget"), name=name)


def mark_applied(tx: Transaction, source: Source, fingerprint: str | None) -> None:
    """Record the fingerprint that a source's statements were made from, or None before they change."""
    tx.run(cypher("sources.mark_applied"), name=source.name, fingerprint=fingerprint)


def is_applied(db: Runner, source: Source, fingerprint: str) -> bool:
    """Return whether the statements were made from this fingerprint, and none was deleted with its song."""
    return bool(db.run(cypher("sources.is_applied"), name=source.name, fingerprint=fingerprint))
