"""The folders and label sources that a library remembers."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from graphtag.names import decode_path, encode_path
from graphtag.results import Source
from graphtag.store.connection import Runner, Transaction, cypher


def remembered(db: Runner) -> list[Source]:
    nodes = [row["source"] for row in db.run(cypher("sources.all"))]
    return [from_value(node | {"path": decode_path(node["path"])}) for node in nodes]


def as_value(source: Source) -> dict[str, Any]:
    """Return a source in the form that JSON gives back."""
    return asdict(source) | {"crates": None if source.crates is None else list(source.crates)}


def from_value(value: Mapping[str, Any]) -> Source:
    crates = None if value.get("crates") is None else tuple(value["crates"])
    return Source(value["kind"], value["path"], value.get("path_column"), value["tag_columns"], crates)


def remember(tx: Transaction, source: Source) -> None:
    values = as_value(source) | {"name": source.name, "path": encode_path(source.path)}
    tx.run(cypher("sources.save"), source=values)


def forget(tx: Transaction, name: str) -> None:
    tx.run(cypher("sources.forget"), name=name)


def mark_applied(tx: Transaction, source: Source, fingerprint: str | None) -> None:
    """Note what the source's statements were made from, or with None that they are about to change."""
    tx.run(cypher("sources.mark_applied"), name=source.name, fingerprint=fingerprint)


def is_applied(db: Runner, source: Source, fingerprint: str) -> bool:
    """Whether the statements were made from the same, and none has gone with its song since."""
    return bool(db.run(cypher("sources.is_applied"), name=source.name, fingerprint=fingerprint))
