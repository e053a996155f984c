"""Bring a library of an older format up to date.

Every step can be run again, and the format is raised last, so a migration that is cut off starts afresh.
The steps are imported only when a library needs them.
"""

from graphtag.labels import derive, spare_copy, sync
from graphtag.store import library, songs
from graphtag.store.connection import cypher
from graphtag.workspace import Workspace

_BATCH = 2000


def bring_up_to_date(ws: Workspace) -> None:
    """Migrate the database and the spare copy of decisions, if they need it."""
    if library.state(ws.db)["format"] < library.FORMAT:
        with ws.lock("migration"):
            migrate(ws)
    derive.derive_all(ws)
    if spare_copy.is_of_format_2(ws):
        from graphtag.migration.steps import convert_spare_copy

        convert_spare_copy(ws)


def migrate(ws: Workspace) -> None:
    """Convert a database of format 1 or 2, unless another process has just done so."""
    from graphtag.migration import steps

    state = library.state(ws.db)
    if state["format"] == library.FORMAT:
        return
    library.apply_schema(ws.db)
    steps.convert_writes(ws, _BATCH)
    # Format 1 had no artists or albums, and format 2 put a song on one album only.
    ids = songs.ids(ws.db) if state["format"] == 1 else songs.duplicated(ws.db)
    for batch in ws.batches("Upgrading the songs", ids, len(ids), _BATCH):
        with ws.db.transaction() as tx:
            sync.describe(tx, batch)
    steps.convert_labels(ws, _BATCH)
    with ws.db.transaction() as tx:
        steps.adopt_label_nodes(tx)
        tx.run(cypher("migration.finish"), format=library.FORMAT)
