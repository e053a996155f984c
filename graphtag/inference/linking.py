"""Keeps the stored similarity edges in step with the songs and their labels.

The library node records, for each set of edges, what it was made from. While a set is being rewritten it
says so, and a run that was cut off is then done again in full. Very many labelled songs are not linked
among themselves in advance: each gets its edges when a walk comes to it.
"""

from collections.abc import Iterable, Mapping
from functools import lru_cache
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np

from graphtag.cache import digest
from graphtag.engine.best import EDGES, QUERY, GraphLabeller
from graphtag.engine.links import Links, link, rows_of
from graphtag.engine.neighbours import Neighbours
from graphtag.engine.protocol import Ints, Rows
from graphtag.inference.catalogue import Catalogue
from graphtag.kinds import KINDS, Kind
from graphtag.store import artists, edges, library
from graphtag.store.connection import Transaction
from graphtag.workspace import Workspace

if TYPE_CHECKING:
    from graphtag.engine.best.walk import Subgraph

NEAREST = 20
_SETS = ("timbre_near", "rhythm_near", *(f"timbre_{kind}" for kind in KINDS))
_PARTLY = "partly"
_BATCH = 1000
MOST_LINKED = 10_000  # labelled songs of one kind


def link_songs(ws: Workspace, catalogue: Catalogue, labelled: Mapping[Kind, Ints]) -> None:
    """Give every song edges to its nearest, and the `labelled` also to their nearest among themselves."""
    everyone, state = np.arange(len(catalogue.ids)), library.state(ws.db)
    sets: list[tuple[str, str, Ints, int]] = [
        ("timbre", "near", everyone, NEAREST),
        ("rhythm", "near", everyone, NEAREST),
    ]
    sets += [("timbre", kind, rows, EDGES) for kind, rows in labelled.items() if len(rows) <= MOST_LINKED]
    for by, role, members, k in sets:
        if state.get(f"{by}_{role}") != _key(catalogue, members, k):
            _sync(ws, catalogue, by, role, members, k)
            state = library.state(ws.db)  # A new space clears every set.


def forget_edges(tx: Transaction) -> None:
    """Have all edges made anew."""
    library.update(tx, linked_space=None, linked_songs=0, **dict.fromkeys(_SETS))


def nearest_songs(ws: Workspace, catalogue: Catalogue, by: str = "timbre") -> Neighbours:
    """Every song's nearest, without writing anything."""
    name, everyone = f"{by}_near", np.arange(len(catalogue.ids))
    links: Links | None = ws.cache.get(name, _key(catalogue, everyone, NEAREST))
    if links is None:
        state = library.state(ws.db)
        old = (
            ws.cache.get(name, state.get(name) or "")
            if state.get("linked_space") == catalogue.space
            else None
        )
        links, _, _ = link(catalogue.ids, catalogue.points[by], everyone, NEAREST, old)
    return links.neighbours


def labelled_links(ws: Workspace, catalogue: Catalogue, kind: Kind, rows: Ints) -> Neighbours:
    """The labelled songs' nearest among themselves, as stored or from the last such links of either kind."""
    key = _key(catalogue, rows, EDGES)

    def make() -> tuple[str, Links]:
        if stored := ws.cache.get(f"timbre_{kind}", key):
            return catalogue.space, stored
        last = filter(None, (ws.cache.latest(f"among_{each}") for each in KINDS))
        old = min(
            (links for space, links in last if space == catalogue.space),
            key=lambda links: len(np.setxor1d(rows_of(links.ids[links.members], catalogue.ids), rows)),
            default=None,
        )
        return catalogue.space, link(catalogue.ids, catalogue.points["timbre"], rows, EDGES, old)[0]

    return ws.cache.fetch(f"among_{kind}", key, make)[1].neighbours


def subgraph(ws: Workspace, catalogue: Catalogue, kind: Kind, model: GraphLabeller, X: Rows) -> "Subgraph":
    """Store the edges that the walks from one song need, and pull them from Neo4j."""
    _, row = X.within("basis")
    own = Links(catalogue.ids, row, model.entries(X))
    with ws.lock("edges"):
        link_songs(ws, catalogue, {kind: model.states})
        with ws.db.transaction() as tx:
            edges.replace(tx, "timbre", kind, list(own.rows(np.arange(1))))
            graph = _own_edges(tx, catalogue, kind, catalogue.names(row)[0])
            rows = model.first_steps(X, graph)
            if len(model.states) > MOST_LINKED:
                onward = Links(catalogue.ids, model.states, model.links)
                edges.replace(tx, "timbre", kind, list(onward.rows(model.states.searchsorted(rows))))
                library.update(tx, **{f"timbre_{kind}": _PARTLY})
            starts = dict(zip(catalogue.names(rows), rows.tolist(), strict=True))
            for id, to, weights in edges.leaving(tx, "timbre", kind, list(starts)):
                _add_edges(graph, catalogue, starts[id], "timbre", to, weights)
    return graph


def _own_edges(tx: Transaction, catalogue: Catalogue, kind: Kind, id: str) -> "Subgraph":
    import networkx as nx

    graph: Subgraph = nx.MultiDiGraph()
    graph.add_node(QUERY)
    for by, role in (("timbre", kind), ("rhythm", "near")):
        for _, to, weights in edges.leaving(tx, by, role, [id]):
            _add_edges(graph, catalogue, QUERY, by, to, weights)
    for via, songs in artists.related(tx, id).items():
        _add_edges(graph, catalogue, QUERY, via, songs, [1.0] * len(songs))
    return graph


def _add_edges(
    graph: "Subgraph", catalogue: Catalogue, start: int, kind: str, to: list[str], weights: list[float]
) -> None:
    for end, weight in zip(catalogue.rows_or_none(to), weights, strict=True):
        if end is not None:
            graph.add_edge(start, end, kind, weight=weight)


def _key(catalogue: Catalogue, members: Ints, k: int) -> str:
    if len(members) == len(catalogue.ids):
        return _everyones_key(catalogue.key, len(members), k)
    return digest(catalogue.key, np.asarray(members, np.int64).tobytes(), k)


@lru_cache(4)
def _everyones_key(catalogue: str, songs: int, k: int) -> str:
    """A question asks for it often, and its digest is of megabytes."""
    return digest(catalogue, np.arange(songs, dtype=np.int64).tobytes(), k)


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
        with ws.db.transaction() as tx:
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
            with ws.db.transaction() as tx:
                forget_edges(tx)
                deleted = edges.delete_some(tx, by, _BATCH * 50)
    with ws.db.transaction() as tx:
        library.update(tx, linked_space=catalogue.space)
