"""The journal of writes, from formats 1 and 2."""

import json
from collections.abc import Mapping
from time import time_ns
from typing import Any

from graphtag.loaders.labels import field_values
from graphtag.store.queries import cypher
from graphtag.workspace import Workspace


def convert(ws: Workspace, batch: int) -> None:
    """Turn the two lists that format 1 kept on songs into records, and untie every record from its song."""
    with ws.db.transaction() as tx:
        tx.run(cypher("migration.copies"))
        tx.run(cypher("migration.times"))
        tx.run(cypher("migration.playlists"), place=b"", time=time_ns())
    while found := ws.db.run(cypher("migration.tied_writes"), limit=batch):
        with ws.db.transaction() as tx:
            tx.run(cypher("migration.untie_writes"), rows=[[id, wrote_labels(write)] for id, write in found])


def wrote_labels(write: Mapping[str, Any]) -> bool | None:
    """Return True if a write did more to a file's labels than add its guesses."""
    guesses = {*(write.get("tags") or ()), *(write.get("genres") or ())}
    try:
        change = json.loads(write["change"])
        for edit in (one for one in change["edits"] if one["field"] in ("genre", "mood", "grouping")):
            before, after = (field_values(edit[side], change["separators"]) for side in ("before", "after"))
            if {*after} - {*before} - guesses or (not guesses and before != after):
                return True
    except (ValueError, TypeError, LookupError):  # It is no write of a run, or undo will call it damaged.
        return None
    return None
