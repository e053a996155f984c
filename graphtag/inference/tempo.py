"""Lets the known tempi of a song's nearest songs settle whether its estimate is half or double."""

from graphtag.engine.octaves import settle
from graphtag.labels.sync import describe
from graphtag.store import tempi
from graphtag.workspace import Workspace

_BATCH = 2000


def settle_octaves(ws: Workspace) -> None:
    """Settle the songs that are new, or near a song whose known tempo is. The edges must be up to date."""
    changed, near = tempi.unsettled(ws.db)
    # The changed songs are marked last, so that a run that is cut off leaves their neighbours to the next.
    ids = [*sorted(set(near) - set(changed)), *changed]
    for batch in ws.batches("Settling tempi", ids, len(ids), _BATCH):
        settled = {
            id: found
            for id, stored, octaves, neighbours in tempi.neighbourhoods(ws.db, batch)
            if (found := settle(octaves, neighbours)) != tuple(stored)
        }
        if settled:
            with ws.db.transaction() as tx:
                tempi.save(tx, settled)
                describe(tx, settled)
    for batch in ws.batches("Settling tempi", ids, len(ids), 10 * _BATCH):
        with ws.db.transaction() as tx:
            tempi.mark_settled(tx, batch)
