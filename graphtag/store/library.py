"""Read and update the library node, which marks a database as graphtag's and holds its format and state.

The state is mostly tokens: random texts that are renewed when a part of the graph changes, and that caches
use as their keys.
"""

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
    *("FileWrite", "HistoryEntry", "HistoryPart", "KeptPlaylist", "WrittenPlaylist", "GraphtagStyle"),
    "ArtistName",
    *("LabelAlias", "TidyRefusal"),  # only in older formats
)


def inspect(db: Database) -> tuple[bool, int]:
    """Return whether the database holds a library, and how many Song nodes graphtag did not make.

    A library that is damaged, half restored or of a newer format is refused.
    """
    ((properties, songs, analysed),) = db.run(cypher("library.state"))
    if properties is not None:
        if not isinstance(properties.get("format"), int):
            raise damage.error("its library node cannot be read")
        if properties["format"] > FORMAT:
            raise FormatError(
                f"This library has format {properties['format']}, from a newer graphtag; this one reads "
                f"format {FORMAT}. It was left untouched. Upgrade graphtag to open it."
            )
        if "restoring" in properties:
            raise DatabaseError(RESTORING)
    return properties is not None, songs - analysed


def create(db: Database) -> None:
    """Make the database a library, unless that could mix graphtag's nodes with someone else's."""
    if taken := db.run(cypher("library.taken_labels"), labels=NODE_LABELS):
        raise foreign_nodes(db, taken[0]["labels"][0])
    apply_schema(db)
    db.run(cypher("library.create"), format=FORMAT)


def apply_schema(db: Database) -> None:
    """Create the constraints and indexes, and wait until they can be used."""
    with db.schema_transaction() as tx:
        for statement in schema():
            tx.run(statement)
    db.run(cypher("library.await_indexes"))


def complete_schema(db: Database) -> None:
    """Create the constraints and indexes that were added after the library was made."""
    if db.number(cypher("library.count_indexes")) < len(schema()):
        apply_schema(db)


def sample_indexes(db: Database, *, replan: bool = False) -> None:
    """Have Neo4j sample its indexes. With `replan` it also plans all queries again, which takes seconds.

    Call it after filling empty indexes. Until then, the planner assumes that scanning one costs nothing.
    """
    with suppress(DatabaseError):  # On the owner's own server, only an administrator may be allowed to.
        db.run(cypher("library.replan" if replan else "library.sample_indexes"))


def foreign_nodes(db: Database, label: str) -> FormatError:
    """Return the error for a database in which another program uses one of graphtag's node labels."""
    return FormatError(
        f"The database at {db.uri} holds :{label} nodes that graphtag did not make, so graphtag will not "
        "touch it. Remove them, or point NEO4J_URI and NEO4J_DATABASE at another database."
    )


def state(db: Runner) -> dict[str, Any]:
    """Return the library node's properties, and under `songs` the number of songs."""
    (row,) = db.run(cypher("library.state"))
    if row["state"] is None:
        raise FormatError("The library was deleted from the database while in use. Run the command again.")
    if "restoring" in row["state"]:
        raise DatabaseError(RESTORING)
    return {**row["state"], "songs": row["songs"]}


def update(tx: Transaction, **values: object) -> None:
    """Set properties of the library node. None removes one."""
    tx.run(cypher("library.update"), values=values)


def touch(tx: Transaction, *keys: str) -> None:
    """Renew tokens, which outdates the caches that depend on them.

    Among them are `labels`, `sound` (songs and features), `names` (artists and albums) and `styles`, which is
    absent until an artist has had one. A scan's new songs change only `grown` and `songs_added`, so that
    caches need only add them. Any change may outdate the guesses, so `model_version`, with which a Cypher
    query can test them, is removed too.
    """
    update(tx, model_version=None, **{key: uuid.uuid4().hex for key in keys})


def numbering(state: Mapping[str, Any]) -> tuple[str, int]:
    """Return a key that holds while songs are only added, and so no node's id can pass to another song."""
    return state["sound"], state["songs"] - state.get("songs_added", 0)


def songs_version(state: Mapping[str, Any]) -> tuple[str, int, str | None]:
    """Return a key that changes with the songs or their features."""
    return *numbering(state), state.get("grown")


def stamped_state(db: Database) -> tuple[dict[str, Any], str]:
    """Return the state, and a stamp that changes whenever another program, such as Neo4j Browser, writes.

    The stamp is Neo4j's bookmark with graphtag's own writes subtracted. A bookmark ends in the number of the
    last transaction and one more byte. Were Neo4j to change that, the stamp would only change more often.
    """
    (row,), bookmark = db.run_with_bookmark(cypher("library.state"))
    current = state(db)
    try:
        position = int.from_bytes(base64.b64decode(bookmark.partition(":")[2]))
    except ValueError:
        return current, bookmark
    own_writes = current.get("writes", 0)
    if position and (row["state"] or {}).get("writes", 0) == own_writes:
        return current, str(position - 256 * own_writes)
    return current, uuid.uuid4().hex  # A write came between the two reads, so match no other stamp.
