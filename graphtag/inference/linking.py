"""Keep the similarity edges, from each song to its nearest neighbours, in step with the songs.

Neo4j holds the edges. The cache holds a copy as arrays, which is read anew when their checksum
changes, so that edits by hand count. The library node records which songs the edges were made for.
While they are being rewritten it records "partly", so that a run that was cut off is done again in full.

There is one set of edges for each aspect of the sound, `by`: "timbre" or "rhythm".
"""

import numpy as np

from graphtag.cache import digest
from graphtag.engine.links import Links, id_array, link, strongest
from graphtag.engine.neighbours import NEAREST, Neighbours
from graphtag.errors import NotEnoughDataError
from graphtag.inference.catalogue import Catalogue, load_catalogue
from graphtag.store import edges, library, songs
from graphtag.store.connection import Transaction
from graphtag.workspace import Workspace

_PARTLY = "partly"
_BATCH = 1000


def link_all(ws: Workspace) -> None:
    """Link every song to its nearest neighbours, also where the edges were deleted by hand."""
    try:
        catalogue = load_catalogue(ws)
    except NotEnoughDataError:
        with ws.db.transaction() as tx:
            _mark_unlinked(tx)
        return
    expected = min(NEAREST, len(catalogue.ids) - 1)
    for by in edges.ASPECTS:
        if (nearest_songs(ws, catalogue, by).rows[:, :expected] < 0).any():
            _relink(ws, catalogue, by)


def nearest_songs(ws: Workspace, catalogue: Catalogue, by: str = "timbre") -> Neighbours:
    """Return every song's edges as the graph has them, after linking songs that a scan left unlinked."""
    ensure_linked(ws, catalogue, by)
    return stored_links(ws, by).among(catalogue.ids)


def ensure_linked(ws: Workspace, catalogue: Catalogue, by: str) -> None:
    """Update the edges, unless they were made for this very catalogue."""
    if library.state(ws.db).get(f"{by}_near") != _made_for(catalogue):
        _relink(ws, catalogue, by)


def stored_links(ws: Workspace, by: str) -> Links:
    """Return the edges that the graph has now, as arrays."""
    return ws.cache.fetch(f"{by}_near", links_version(ws, by), lambda: _read(ws, by))


def links_version(ws: Workspace, by: str) -> str:
    """Return a checksum of the stored edges. It is only computed after a write that may have changed them."""
    state, outside_writes = library.stamped_state(ws.db)
    writes = digest(
        state.get(f"{by}_writes"), state.get(f"{by}_near"), library.numbering(state), outside_writes
    )
    return ws.cache.fetch(f"{by}_checksum", writes, lambda: digest(state["id"], edges.checksum(ws.db, by)))


def _read(ws: Workspace, by: str) -> Links:
    all_ids = sorted(songs.ids(ws.db))
    ids = id_array(all_ids)
    batches = ws.batches(f"Reading the links by {by}", all_ids, len(all_ids), 5 * _BATCH)
    parts = [strongest(edges.leaving(ws.db, by, batch), ids) for batch in batches] or [strongest([], ids)]
    return Links(ids, Neighbours(np.vstack([p.rows for p in parts]), np.vstack([p.weights for p in parts])))


def _made_for(catalogue: Catalogue) -> str:
    """Return what the library node records once this catalogue's edges are complete."""
    return digest(catalogue.key, NEAREST)


def _relink(ws: Workspace, catalogue: Catalogue, by: str) -> None:
    """Search for the neighbours that may have changed, and store those songs' edges in batches."""
    with ws.lock("edges"):
        _clear_other_space(ws, catalogue)
        stored = library.state(ws.db).get(f"{by}_near")
        old = None if stored in (None, _PARTLY) else stored_links(ws, by).among(catalogue.ids)
        if old is None and len(catalogue.ids) > _BATCH:
            ws.progress(f"Finding similar songs by {by}", 0, 0)
        links, changed = link(catalogue.ids, catalogue.points[by], old)
        if len(changed) > _BATCH:
            changed = links.in_locality_order(changed)
        write = edges.create if stored is None else edges.replace
        batches = ws.batches(f"Linking songs by {by}", links.rows(changed), len(changed), _BATCH)
        # With no change, one empty batch still records that the edges are complete.
        for number, batch in enumerate(batches if len(changed) else [[]], 1):
            with ws.db.transaction() as tx:
                write(tx, by, batch)
                made_for = _made_for(catalogue) if number * _BATCH >= len(changed) else _PARTLY
                library.update(tx, linked_songs=len(catalogue.ids), **{f"{by}_near": made_for})
                library.touch(tx, f"{by}_writes")
        ws.cache.put(f"{by}_near", links_version(ws, by), links)


def _clear_other_space(ws: Workspace, catalogue: Catalogue) -> None:
    """Delete the edges of an earlier space, whose weights mean something else."""
    if library.state(ws.db).get("linked_space") == catalogue.space:
        return
    for by in edges.ASPECTS:
        deleted = 1
        while deleted:
            with ws.db.transaction() as tx:
                _mark_unlinked(tx)
                deleted = edges.delete_some(tx, by, _BATCH * 50)
    with ws.db.transaction() as tx:
        library.update(tx, linked_space=catalogue.space)


def _mark_unlinked(tx: Transaction) -> None:
    """Record that no song is linked, so that all edges are made anew."""
    library.update(tx, linked_space=None, linked_songs=0, timbre_near=None, rhythm_near=None)
