"""Orio and Piva's walk over the labelled songs, guided by the regression.

The first step follows the query's timbre, rhythm, artist and album edges, and the second the timbre edges
among labelled songs. A state's observation is high if the regression expects the same labels of it as of
the query.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from graphtag.engine import viterbi
from graphtag.engine.best.ties import Batch
from graphtag.engine.neighbours import Neighbours, largest, nearest, renumber, weight
from graphtag.engine.protocol import Floats, Ints

if TYPE_CHECKING:
    import networkx as nx

    Subgraph = nx.MultiDiGraph[int]

EDGES = 20  # by timbre, from each labelled song and from a query, to the nearest labelled songs
QUERY = -1  # the query's node in a networkx graph
KINDS = {"timbre": 1.0, "rhythm": 0.7, "artist": 1.0, "album": 1.0}  # what each kind's weights count for
_FIRST_STEPS = 24
_STEPS = 2
_RESTARTS = 20
_GUIDANCE = 4.0  # an observation is e to this power of the guides' cosine
_BLOCK = 1 << 21  # inner products


@dataclass(frozen=True)
class StateGraph:
    """The labelled songs. States are numbered by their place in `rows`, their rising library rows."""

    rows: Ints
    timbre: Floats
    links: Neighbours  # as library rows
    transitions: viterbi.Transitions
    guides: Floats  # unit vectors

    @classmethod
    def build(cls, rows: Ints, timbre: Floats, links: Neighbours, guides: Floats) -> "StateGraph":
        states = np.full(max(rows[-1], links.rows.max(initial=0)) + 2, -1, np.int32)
        states[rows] = np.arange(len(rows))
        return cls(rows, timbre, links, viterbi.transitions(states[links.rows], links.weights), guides)

    def states(self, rows: Ints) -> Ints:
        """The state of each library row, or -1."""
        places = np.minimum(np.searchsorted(self.rows, rows), len(self.rows) - 1)
        return np.where(self.rows[places] == rows, places, -1)

    def nearest(self, batch: Batch) -> Neighbours:
        """Each song's nearest labelled songs by timbre that are not hidden, as library rows."""
        timbre, hiding = np.asarray(batch.X["timbre"][batch.rows]), batch.hidden >= 0
        own = self.states(batch.rows)
        rows, weights = self.links.rows[own], self.links.weights[own]
        if not hiding.all():
            found = renumber(nearest(timbre[~hiding], self.timbre, EDGES), self.rows)
            rows[~hiding], weights[~hiding] = found.rows, found.weights
        todo = np.flatnonzero(hiding & ((own < 0) | (batch.visible(rows) != rows).any(axis=1)))
        rows[todo], weights[todo], step = -1, 0, max(1, _BLOCK // len(self.rows))
        keys = batch.keys[self.rows] if len(todo) else self.rows
        for block in (todo[start : start + step] for start in range(0, len(todo), step)):
            products = timbre[block] @ self.timbre.T
            products[keys == batch.hidden[block, None]] = -np.inf
            query, rank, state = largest(products, EDGES)
            rows[block[query], rank] = self.rows[state]
            weights[block[query], rank] = weight(products[query, state])
        return Neighbours(rows, weights)

    def by_timbre(self, batch: Batch, table: Ints) -> Neighbours:
        """Edges to the songs of an artist or album, which weigh as much as the songs sound alike."""
        states, products = self.states(table), np.zeros(table.shape, np.float32)
        songs, ranks = np.nonzero(states >= 0)
        timbre = np.asarray(batch.X["timbre"][batch.rows])
        products[songs, ranks] = np.einsum("ij,ij->i", timbre[songs], self.timbre[states[songs, ranks]])
        return Neighbours(table, weight(products))

    def first_steps(self, batch: Batch, edges: Mapping[str, Neighbours]) -> Neighbours:
        """The strongest edges to labelled songs, as library rows. Edges to the same song add up."""
        rows = batch.visible(np.hstack([found.rows for found in edges.values()]))
        weights = np.hstack([KINDS[kind] * found.weights.astype(np.float64) for kind, found in edges.items()])
        songs, ranks = np.nonzero(self.states(rows) >= 0)
        span = int(self.rows[-1]) + 1
        pairs, place = np.unique(songs * span + rows[songs, ranks], return_inverse=True)
        songs, ends, totals = *np.divmod(pairs, span), np.bincount(place, weights[songs, ranks], len(pairs))
        order = np.lexsort((-totals.round(5), songs))
        ranks = np.arange(len(order)) - np.searchsorted(songs, songs)
        order, cells = order[ranks < _FIRST_STEPS], (songs[ranks < _FIRST_STEPS], ranks[ranks < _FIRST_STEPS])
        steps = Neighbours(np.full((len(rows), _FIRST_STEPS), -1), np.zeros((len(rows), _FIRST_STEPS)))
        steps.rows[cells], steps.weights[cells] = ends[order], totals[order]
        return steps

    def walk(
        self, batch: Batch, first: Neighbours, guides: Floats, graph: "Subgraph | None"
    ) -> viterbi.Walks:
        """Each song's walks, as library rows. One song may take its further steps from a `graph`."""
        if graph is None:
            states: Ints = np.arange(len(self.rows))
            transitions = self.transitions
            starts = viterbi.transitions(self.states(first.rows), first.weights)
        else:
            nodes, transitions, starts = viterbi.from_digraph(_walkable(graph, first), QUERY)
            states = self.states(np.array(nodes, np.int64))
        hiding = (batch.hidden >= 0).any()

        def observe(queries: Ints, nodes: Ints) -> Floats:
            visited = states[nodes]
            allowed = visited >= 0
            if hiding:
                allowed &= batch.keys[self.rows[visited]] != batch.hidden[queries]
            agreement = np.einsum("ij,ij->i", guides.take(queries, axis=0), self.guides.take(visited, axis=0))
            return np.asarray(np.exp(_GUIDANCE * (agreement - 1)) * allowed)

        walks = viterbi.walk(transitions, starts, observe, steps=_STEPS, iterations=_RESTARTS)
        return replace(walks, paths=np.append(self.rows[states], -1)[walks.paths])


def edges_of(graph: "Subgraph", kind: str) -> Neighbours:
    """The query's edges of one kind, in a graph whose nodes are library rows and whose keys are kinds."""
    found = [(end, kinds[kind]["weight"]) for end, kinds in graph.adj[QUERY].items() if kind in kinds]
    rows, weights = zip(*found, (-1, 0), strict=True)
    return Neighbours(np.array([rows]), np.array([weights], np.float32))


def _walkable(graph: "Subgraph", first: Neighbours) -> "nx.DiGraph[Any]":
    import networkx as nx

    walkable: nx.DiGraph[Any] = nx.DiGraph()
    walkable.add_node(QUERY)
    for row, strength in zip(first.rows[0].tolist(), first.weights[0].tolist(), strict=True):
        if row >= 0:
            walkable.add_edge(QUERY, row, weight=strength)
            walkable.add_weighted_edges_from(graph.edges(row, "weight") if row in graph else ())
    return walkable
