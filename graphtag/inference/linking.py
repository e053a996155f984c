"""Keeps the stored similarity edges in step with the songs and their labels.

The library node records, for each set of edges, what it was made from. While a set is being rewritten it
says so, and a run that was cut off is then done again in full.
"""

from collections.abc import Iterable, Mapping
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np

from graphtag.cache import digest
from graphtag.engine.best import EDGES, HOPS, QUERY
from graphtag.engine.links import Links, link
from graphtag.engine.neighbours import Neighbours
from graphtag.engine.protocol import Ints
from graphtag.inference.catalogue import Catalogue
from graphtag.kinds import KINDS, Kind
from graphtag.store import edges, library
from graphtag.store.connection import Transaction
from graphtag.workspace import Workspace

if TYPE_CHECKING:
    import networkx as nx

NEAREST = 20
_SETS = ("timbre_near", "rhythm_near", *(f"timbre_{kind}" for kind in KINDS))
_PARTLY = "partly"
_BATCH = 1000


def link_songs(ws: Workspace, catalogue: Catalogue, labelled: Mapping[Kind, Ints]) -> None:
    """Give every song edges to its nearest, and the `labelled` also to their nearest among themselves."""
    everyone, state = np.arange(len(catalogue.ids)), library.state(ws.db)
    sets = [("timbre", "near", everyone, NEAREST), ("rhythm", "near", everyone, NEAREST)]
    sets += [("timbre", kind, np.asarray(states), EDGES) for kind, states in labelled.items()]
    for by, role, members, k in sets:
        if state.get(f"{by}_{role}") != _key(catalogue, members, k):
            _sync(ws, catalogue, by, role, members, k)
            state = library.state(ws.db)  # A new space clears every set.


def forget_edges(tx: Transaction) -> None:
    """Have all edges made anew."""
    library.update(tx, linked_space=None, linked_songs=0, **dict.fromkeys(_SETS))


def nearest_songs(ws: Workspace, catalogue: Catalogue) -> Neighbours:
    """Every song's nearest by timbre, without writing anything."""
    everyone = np.arange(len(catalogue.ids))
    links: Links | None = ws.cache.get("timbre_near", _key(catalogue, everyone, NEAREST))
    if links is None:  # A scan is under way, or the cache is gone.
        state = library.state(ws.db)
        old = ws.cache.get("timbre_near", state.get("timbre_near", ""))
        usable = old if state.get("linked_space") == catalogue.space else None
        links, _, _ = link(catalogue.ids, catalogue.points["timbre"], everyone, NEAREST, usable)
    return links.neighbours


def subgraph(
    ws: Workspace, catalogue: Catalogue, kind: Kind, row: int, entries: Neighbours
) -> "nx.DiGraph[int]":
    """Store a song's edges to its nearest labelled songs, and pull all that its walk can reach."""
    import networkx as nx

    own = Links(catalogue.ids, np.array([row]), entries)
    with ws.db.transaction(labels_untouched=True) as tx:
        edges.replace(tx, "timbre", kind, list(own.rows(np.arange(1))))
    graph: nx.DiGraph[int] = nx.DiGraph()
    graph.add_node(QUERY)
    frontier = [row]
    for _ in range(HOPS):
        seen = set(graph)
        for id, to, weights in edges.leaving(ws.db, "timbre", kind, catalogue.names(frontier)):
            start, *ends = catalogue.rows_or_none([id, *to])
            if start is not None:
                graph.add_weighted_edges_from(
                    (QUERY if start == row else start, end, weight)
                    for end, weight in zip(ends, weights, strict=True)
                    if end is not None
                )
        frontier = sorted(set(graph) - seen)
    return graph


def _key(catalogue: Catalogue, members: Ints, k: int) -> str:
    return digest(catalogue.key, np.asarray(members, np.int64).tobytes(), k)


def _sync(ws: Workspace, catalogue: Catalogue, by: str, role: str, members: Ints, k: int) -> None:
    name, key = f"{by}_{role}", _key(catalogue, members, k)
    with ws.lock("edges"):
        _clear_other_space(ws, catalogue)
        stored = library.state(ws.db).get(name)
        if stored == key:
            return
        old: Links | None = ws.cache.get(name, stored) if stored else None
        if old is None and len(members) > _BATCH:
            ws.progress(f"Finding neighbours by {by}", 0, 0)
        links, changed, left = link(catalogue.ids, catalogue.points[by], members, k, old)
        if stored and old is None:  # What is stored is not known, so any song may have edges to lose.
            left = catalogue.names(np.setdiff1d(np.arange(len(catalogue.ids)), members))
        if len(changed) > _BATCH:
            changed = links.alike_together(changed)
        rows = chain(links.rows(changed), ({"id": id, "to": [], "weights": []} for id in left))
        fresh = stored is None and role == "near"
        _write(ws, catalogue, by, role, key, rows, len(changed) + len(left), fresh=fresh)
        ws.cache.put(name, key, links)


def _write(
    ws: Workspace,
    catalogue: Catalogue,
    by: str,
    role: str,
    key: str,
    rows: Iterable[edges.Row],
    total: int,
    *,
    fresh: bool,
) -> None:
    batches = ws.batches(f"Linking songs by {by}", rows, total, _BATCH)
    for number, batch in enumerate(batches if total else [[]], 1):
        with ws.db.transaction(labels_untouched=True) as tx:
            if fresh:
                edges.create(tx, by, batch)
            else:
                edges.replace(tx, by, role, batch)
            made_from = key if number * _BATCH >= total else _PARTLY
            library.update(tx, linked_songs=len(catalogue.ids), **{f"{by}_{role}": made_from})


def _clear_other_space(ws: Workspace, catalogue: Catalogue) -> None:
    """Delete the edges of an earlier space, whose weights mean something else."""
    if library.state(ws.db).get("linked_space") == catalogue.space:
        return
    for by in ("timbre", "rhythm"):
        deleted = 1
        while deleted:
            with ws.db.transaction(labels_untouched=True) as tx:
                forget_edges(tx)
                deleted = edges.delete_some(tx, by, _BATCH * 50)
    with ws.db.transaction(labels_untouched=True) as tx:
        library.update(tx, linked_space=catalogue.space)
