"""Brings a library of an older format up to date.

Every step can be run again, and the format is raised last, so a migration that is cut off starts afresh.
"""

from graphtag.labels import derive, spare_copy, sync
from graphtag.store import library, songs
from graphtag.store.queries import cypher
from graphtag.workspace import Workspace

_BATCH = 2000


def bring_up_to_date(ws: Workspace) -> None:
    """Migrate the database and the spare copy of decisions, if they need it."""
    if library.state(ws.db)["format"] < library.FORMAT:
        with ws.lock("migration"):
            migrate(ws)
    derive.derive_all(ws)
    if spare_copy.is_of_format_2(ws):
        from graphtag.migration.decisions import convert_spare_copy

        convert_spare_copy(ws)


def migrate(ws: Workspace) -> None:
    from graphtag.migration import labels, writes

    state = library.state(ws.db)
    if state["format"] == library.FORMAT:
        return
    library.apply_schema(ws.db)
    writes.convert(ws, _BATCH)
    # Format 1 had no artists or albums, and format 2 put a song on one album only.
    ids = songs.ids(ws.db) if state["format"] == 1 else songs.duplicated(ws.db)
    for batch in ws.batches("Upgrading the songs", ids, len(ids), _BATCH):
        with ws.db.transaction() as tx:
            sync.describe(tx, batch)
    labels.convert(ws, _BATCH)
    with ws.db.transaction() as tx:
        labels.finish(tx)
        tx.run(cypher("migration.finish"), format=library.FORMAT)
