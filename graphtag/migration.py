"""Brings a library of an older format up to date.

Every step can be run again, and the format is raised last, so a migration that is cut off starts afresh.
"""

from graphtag.labels.sync import sync_songs
from graphtag.store import journal, library, songs
from graphtag.workspace import Workspace

_BATCH = 2000


def migrate(ws: Workspace) -> None:
    with ws.lock("migration"):
        if library.state(ws.db)["format"] == 1:
            _to_format_2(ws)


def _to_format_2(ws: Workspace) -> None:
    """Artists, albums and the songs' new attributes follow from what is stored of their files."""
    library.apply_schema(ws.db)
    with ws.db.transaction() as tx:
        journal.migrate(tx)
    ids = songs.ids(ws.db)
    for batch in ws.batches("Upgrading the library", ids, len(ids), _BATCH):
        with ws.db.transaction() as tx:
            sync_songs(tx, batch, ws.settings)
    with ws.db.transaction() as tx:
        library.touch(tx, "id")
        library.update(tx, format=2)
