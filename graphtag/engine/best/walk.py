"""Orio and Piva's walk over the labelled songs, guided by the regression.

Transitions are the stored timbre edges. A state's observation is high if the regression, without the
state's own group, expects the same labels of it as of the query.
"""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from graphtag.engine import viterbi
from graphtag.engine.neighbours import Neighbours, largest, nearest, renumber, weight
from graphtag.engine.protocol import Floats, Ints

if TYPE_CHECKING:
    import networkx as nx

EDGES = 20  # from each labelled song, and from a query, to the nearest labelled songs
HOPS = 2  # steps of a walk
QUERY = -1  # the query's node in a networkx graph
_RESTARTS = 20
_GUIDANCE = 4.0  # an observation is e to this power of the guides' cosine
_BLOCK = 1 << 21  # inner products


@dataclass(frozen=True)
class StateGraph:
    """The labelled songs. States are numbered by their place in `rows`, their rising library rows."""

    rows: Ints
    timbre: Floats
    transitions: viterbi.Transitions
    guides: Floats  # unit vectors

    @classmethod
    def build(cls, rows: Ints, timbre: Floats, links: Neighbours, guides: Floats) -> "StateGraph":
        state = np.full(rows[-1] + 2, -1, np.int32)
        state[rows] = np.arange(len(rows))
        return cls(rows, timbre, viterbi.transitions(state[links.rows], links.weights), guides)

    def entries(self, timbre: Floats) -> Neighbours:
        """Each query's nearest states, as library rows."""
        return renumber(nearest(timbre, self.timbre, EDGES), self.rows)

    def walk(self, timbre: Floats, guides: Floats) -> viterbi.Walks:
        near = nearest(timbre, self.timbre, EDGES)
        return _walk(self.transitions, viterbi.transitions(near.rows, near.weights), self._observer(guides))

    def walk_subgraph(self, graph: "nx.DiGraph[Any]", guides: Floats) -> viterbi.Walks:
        """One query's walks in a graph of library rows. A song that is not a state is never visited."""
        nodes, transitions, start = viterbi.from_digraph(graph, QUERY)
        states = np.minimum(np.searchsorted(self.rows, nodes), len(self.rows) - 1)
        known, observe = self.rows[states] == nodes, self._observer(guides)
        walks = _walk(transitions, start, lambda query, node: observe(query, states[node]) * known[node])
        return replace(walks, paths=np.append(states, -1)[walks.paths])

    def walk_held_out(self, states: Ints, guides: Floats, keys: Ints) -> viterbi.Walks:
        """Walks from some states that keep away from their own groups, as `keys` gives them."""
        rows, weights = np.full((len(states), EDGES), -1), np.zeros((len(states), EDGES), np.float32)
        step = max(1, _BLOCK // len(keys))
        for start in range(0, len(states), step):
            block = states[start : start + step]
            products = self.timbre[block] @ self.timbre.T
            for query_products, key in zip(products, keys[block], strict=True):
                query_products[keys == key] = -np.inf
            query, rank, state = largest(products, EDGES)
            rows[start + query, rank], weights[start + query, rank] = state, weight(products[query, state])
        observe, own = self._observer(guides), keys[states]
        return _walk(
            self.transitions,
            viterbi.transitions(rows, weights),
            lambda query, state: observe(query, state) * (own[query] != keys[state]),
        )

    def _observer(self, guides: Floats) -> viterbi.Observe:
        def observe(queries: Ints, states: Ints) -> Floats:
            agreement = np.einsum("ij,ij->i", guides.take(queries, axis=0), self.guides.take(states, axis=0))
            return np.asarray(np.exp(_GUIDANCE * (agreement - 1)))

        return observe


def _walk(graph: viterbi.Transitions, starts: viterbi.Transitions, observe: viterbi.Observe) -> viterbi.Walks:
    return viterbi.walk(graph, starts, observe, steps=HOPS, iterations=_RESTARTS)
