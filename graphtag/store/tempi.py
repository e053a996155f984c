"""Estimated tempi, and the known ones of the songs nearest to them."""

from collections.abc import Mapping, Sequence
from typing import Any

from graphtag.store.connection import Runner, Transaction
from graphtag.store.queries import cypher


def unsettled(db: Runner) -> tuple[list[str], list[str]]:
    """The songs whose tempo or edges changed since they were settled, and those that listen to them."""
    rows = db.run(cypher("tempi.unsettled"))
    return (rows[0]["changed"], rows[0]["near"]) if rows else ([], [])


def neighbourhoods(db: Runner, ids: Sequence[str]) -> list[Any]:
    """Of the songs without a known tempo: (id, [tempo, score], octaves, [[known, estimate], ...])."""
    return list(db.run(cypher("tempi.neighbourhoods"), ids=ids)[0]["songs"])


def save(tx: Transaction, settled: Mapping[str, tuple[float, float]]) -> None:
    tx.run(cypher("tempi.save"), rows=[[id, *values] for id, values in settled.items()])


def mark_settled(tx: Transaction, ids: Sequence[str]) -> None:
    tx.run(cypher("tempi.mark_settled"), ids=ids)
