"""The node that marks a database as a graphtag library, and holds its format and its state."""

import base64
import uuid
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from graphtag.errors import DatabaseError, FormatError
from graphtag.server import damage
from graphtag.store.connection import RESTORING, Database, Runner, Transaction, cypher, schema

FORMAT = 3
NODE_LABELS = (
    *("Graphtag", "Song", "Tag", "Genre", "GraphtagArtist", "GraphtagAlbum", "AlbumTrack", "AudioFile"),
    *("SongFeatures", "SoundSpace", "LabelSource", "LabelStatement", "LabelDecision", "LabelVocabulary"),
    *("FileWrite", "HistoryEntry", "HistoryPart", "KeptPlaylist", "WrittenPlaylist"),
    *("LabelAlias", "TidyRefusal"),  # only in older formats
)


def inspect(db: Database) -> tuple[bool, int]:
    """Whether the database holds a library, and how many of its songs graphtag did not make."""
    (row,) = db.run(cypher("library.state"))
    if row["state"] is not None and not isinstance(row["state"].get("format"), int):
        raise damage.error("its library node cannot be read")
    if row["state"] and row["state"]["format"] > FORMAT:
        raise FormatError(
            f"This library has format {row['state']['format']}, from a newer graphtag; this one reads "
            f"format {FORMAT}. It was left untouched. Upgrade graphtag to open it."
        )
    _refuse_half_restored(row["state"] or {})
    return row["state"] is not None, row["songs"] - row["analysed"]


def create(db: Database) -> None:
    """Make the database a library, unless that could mix graphtag's nodes with someone else's."""
    for row in db.run(cypher("library.taken_labels"), labels=NODE_LABELS):
        raise foreign_nodes(db, row["labels"][0])
    apply_schema(db)
    db.run(cypher("library.create"), format=FORMAT)


def apply_schema(db: Database) -> None:
    with db.schema_transaction() as tx:
        for statement in schema():
            tx.run(statement)
    db.run(cypher("library.await_indexes"))


def replan(db: Database) -> None:
    """For after filling empty indexes: until Neo4j samples them, it takes a scan of one to cost nothing."""
    with suppress(DatabaseError):  # On a server of the owner's, that may be for its administrator alone.
        db.run(cypher("library.replan"))


def foreign_nodes(db: Database, label: str) -> FormatError:
    return FormatError(
        f"The database at {db.uri} holds :{label} nodes that graphtag did not make, so graphtag will not "
        "touch it. Remove them, or point NEO4J_URI and NEO4J_DATABASE at another database."
    )


def state(db: Runner) -> dict[str, Any]:
    """The library node's properties, and under `songs` the number of songs."""
    (row,) = db.run(cypher("library.state"))
    if row["state"] is None:
        raise FormatError("The library was deleted from the database while in use. Run the command again.")
    _refuse_half_restored(row["state"])
    return {**row["state"], "songs": row["songs"]}


def update(tx: Transaction, **values: object) -> None:
    tx.run(cypher("library.update"), values=values)


def touch(tx: Transaction, *keys: str) -> None:
    """Outdate the caches built on `labels`, `sound` (songs and features) or `names` (artists and albums).

    A scan's new songs change only `grown` and `songs_added`, so that caches need only add them. Any of
    this may outdate the guesses, so the library no longer names their `model_version` for Cypher to test.
    """
    update(tx, model_version=None, **{key: uuid.uuid4().hex for key in keys})


def numbering(state: Mapping[str, Any]) -> tuple[str, int]:
    """Stays the same while songs are only added, and so no node's number passes to another song."""
    return state["sound"], state["songs"] - state.get("songs_added", 0)


def songs_version(state: Mapping[str, Any]) -> tuple[str, int, str | None]:
    """Changes with the songs or their features."""
    return *numbering(state), state.get("grown")


def stamped_state(db: Database) -> tuple[dict[str, Any], str]:
    """Return the state, and a text that moves with every write by another program, such as Neo4j Browser.

    A bookmark moves with every write. Neo4j's end in the transaction's number and one more byte, so
    graphtag's own writes can be taken off; were that to change, the text would only
    move more often. If another writer gets in between, it is one that never comes again.
    """
    (row,), bookmark = db.run_with_bookmark(cypher("library.state"))
    now = state(db)
    try:
        position = int.from_bytes(base64.b64decode(bookmark.partition(":")[2]))
    except ValueError:
        return now, bookmark
    writes = now.get("writes", 0)
    steady = position and (row["state"] or {}).get("writes", 0) == writes
    return now, str(position - 256 * writes) if steady else uuid.uuid4().hex


def _refuse_half_restored(state: dict[str, Any]) -> None:
    if "restoring" in state:
        raise DatabaseError(RESTORING)
