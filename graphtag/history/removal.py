"""Removing songs in a way that the history can undo."""

from collections.abc import Collection

from graphtag.kinds import KINDS
from graphtag.store import facts
from graphtag.store.connection import Transaction


def remove_songs(tx: Transaction, ids: Collection[str]) -> None:
    """Delete songs with their files' records, features, labels and guesses."""
    found = facts.whole_songs(tx, ids)
    for kind in KINDS:
        found |= facts.of_songs(tx, kind, ids)
    facts.write(tx, dict.fromkeys(found), found)
