"""The folders and label sources that a library remembers, and what each last said of each song."""

import os
from collections.abc import Sequence
from dataclasses import asdict
from typing import NamedTuple

from graphtag.kinds import Kind
from graphtag.loaders.sources.listing import Statement as Statement
from graphtag.names import label_key
from graphtag.results import Source
from graphtag.store.connection import Runner, Transaction
from graphtag.store.queries import cypher

SILENCE = Statement()


class Revision(NamedTuple):
    song: str
    source: str
    old: Statement
    new: Statement
    copies: tuple[tuple[Kind, str], ...] = ()  # new labels that repeat graphtag: noted, but not given

    def added(self, kind: Kind) -> list[str]:
        """The labels that people have newly given."""
        before = {label_key(name) for name in getattr(self.old, kind)}
        new = getattr(self.new, kind)
        return [name for name in new if label_key(name) not in before and (kind, name) not in self.copies]


def remembered(db: Runner) -> list[Source]:
    nodes = [row["source"] for row in db.run(cypher("sources.all"))]
    return [
        Source(
            node["kind"],
            os.fsdecode(node["path"]),
            node.get("path_column"),
            node["tag_columns"],
            tuple(node["crates"]) if "crates" in node else None,
        )
        for node in nodes
    ]


def remember(tx: Transaction, source: Source) -> None:
    values = {**asdict(source), "name": source.name, "path": os.fsencode(source.path)}
    tx.run(cypher("sources.save"), source=values)


def forget(tx: Transaction, source: Source) -> None:
    tx.run(cypher("sources.forget"), name=source.name)


def mark_applied(tx: Transaction, source: Source, fingerprint: str | None) -> None:
    """Note what the source's statements were made from, or with None that they are about to change."""
    tx.run(cypher("sources.mark_applied"), name=source.name, fingerprint=fingerprint)


def is_applied(db: Runner, source: Source, fingerprint: str) -> bool:
    """Whether the statements were made from the same, and none has gone with its song since."""
    return bool(db.run(cypher("sources.is_applied"), name=source.name, fingerprint=fingerprint))


def statements(db: Runner, source: str) -> dict[str, Statement]:
    (row,) = db.run(cypher("sources.statements"), source=source)
    return {id: Statement(tuple(tags), tuple(genres), *rest) for id, tags, genres, *rest in row["statements"]}


def save_statements(tx: Transaction, revisions: Sequence[Revision]) -> None:
    rows = [
        {"id": song, "source": source, "said": None if new == SILENCE else new._asdict()}
        for song, source, _, new, _ in revisions
    ]
    tx.run(cypher("sources.save_statements"), rows=rows)
