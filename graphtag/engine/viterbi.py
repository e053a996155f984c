"""The modified Viterbi algorithm of Orio and Piva (ISMIR 2013, section 2.4), for many queries at once.

It decodes a query's most probable path, penalises transitions, and restarts, so that many paths are found.
States are numbered songs. A walk starts at the query, never returns to it, and takes `steps` steps: the
paper's T is `steps + 1`. A state with no edges leads to itself. Ties go to the lower state number, so a
subgraph that numbers its states in the whole graph's order gives the same paths as the whole graph.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any, Literal

import numpy as np

from graphtag.engine.protocol import Floats, Ints

Observe = Callable[[Ints, Ints], Floats]
"""Returns φ ≥ 0 for each pair of a query and a state. A state with φ = 0 is never visited."""

Weighting = Literal["probability", "linear", "exponential", "hyperbolic"]

Penalty = Literal["every_state", "path", "visited"]
"""What is divided by η: the best edge into every state (equation 7 as printed), the edges of the decoded
path, or all edges into the states of the decoded path."""

_BATCH_CELLS = 4_000_000  # the most (query, state) pairs in a batch of queries
_BATCH_EDGES = 400_000  # the most edges that a batch may reach


@dataclass(frozen=True)
class Transitions:
    """Transition probabilities: each row's edges in order of state number, padded with -1. They sum to 1."""

    rows: Ints
    weights: Floats


@dataclass(frozen=True)
class Walks:
    """The decoded paths and each step's vote ω(t), as queries by iterations by steps.

    Where there is no path, the state is -1 and the vote 0.
    """

    paths: Ints
    votes: Floats

    def tally(self, labels: np.ndarray[Any, Any]) -> Floats:
        """Return each label's share of each query's votes (section 2.4, equation 10).

        `labels` is states by labels.
        """
        flat = len(self.paths), self.paths.shape[1] * self.paths.shape[2]
        paths, votes = self.paths.reshape(flat), self.votes.reshape(flat)
        weights = np.zeros((len(paths), labels.shape[1]))
        total = np.zeros((len(paths), 1))
        for states, vote in zip(paths.T, votes.T, strict=True):
            weights += vote[:, None] * labels[states]
            total += vote[:, None]
        return weights / np.where(total > 0, total, 1)

    def shares(self, query: int) -> list[tuple[int, float]]:
        """Return the states that one query visited, with their shares of its votes, largest first."""
        voted = self.votes[query] > 0
        states, position = np.unique(self.paths[query][voted], return_inverse=True)
        votes = np.bincount(position, self.votes[query][voted])
        return [(int(states[i]), float(votes[i] / votes.sum())) for i in np.argsort(-votes, kind="stable")]


def walk(
    graph: Transitions,
    starts: Transitions,
    observe: Observe,
    *,
    steps: int = 3,
    iterations: int = 9,
    penalty: Penalty = "path",
    eta: float = 10.0,
    weighting: Weighting = "linear",
) -> Walks:
    """Decode each query's best path `iterations` times, keeping the penalties between restarts.

    `starts` has a row for each query. `observe` is called once for each pair that a query can reach.
    """
    count, (states, width) = len(starts.rows), graph.rows.shape
    paths = np.full((count, iterations, steps), -1, np.int32)
    probabilities = np.zeros(paths.shape)
    edges = width * min(states, starts.rows.shape[1] * width ** max(steps - 2, 0))
    batch = max(1, min(_BATCH_CELLS // (states + 1), _BATCH_EDGES // max(edges, 1)))
    for first in range(0, count if states else 0, batch):
        queries = np.arange(first, min(first + batch, count))
        trellis = _Trellis(graph, starts, observe, queries, steps)
        restarts = trellis.forwards(eta) if penalty == "every_state" else trellis.backwards(eta, penalty)
        for iteration, (nodes, probability) in enumerate(islice(restarts, iterations)):
            paths[queries, iteration] = np.where(probability[:, -1:] > 0, trellis.state[nodes], -1)
            probabilities[queries, iteration] = probability
    return Walks(paths, np.where(paths >= 0, step_weights(weighting, probabilities), 0))


def transitions(rows: Ints, weights: Floats) -> Transitions:
    """Normalise a table of neighbours, padded with -1 and in any order, to transition probabilities."""
    if rows.shape[1] == 0:
        return Transitions(np.full((len(rows), 1), -1), np.zeros((len(rows), 1)))
    real = (rows >= 0) & (weights > 0)
    order = np.argsort(np.where(real, rows, np.iinfo(np.int32).max), axis=1)
    kept = np.take_along_axis(np.where(real, weights, 0).astype(np.float64), order, axis=1)
    total = kept.cumsum(axis=1)[:, -1:]  # unlike sum, it rounds alike whatever the padding
    states = np.take_along_axis(np.where(real, rows, -1), order, axis=1)
    return Transitions(states, kept / np.where(total > 0, total, 1))


def step_weights(weighting: Weighting, probabilities: Floats) -> Floats:
    """Return ω(t) for t = 2 to T, with m = 1 / T and a = 1 / 2 (section 2.5)."""
    t = np.arange(2.0, probabilities.shape[-1] + 2)
    weights: dict[Weighting, Floats] = {
        "probability": probabilities,
        "linear": 1 - (t - 1) / t[-1],
        "exponential": 0.5 ** (t - 1),
        "hyperbolic": 1 / t,
    }
    return weights[weighting]


class _Trellis:
    """The part of the graph that some queries can reach, with each query's own transitions to penalise.

    A node is a query paired with a state. Node 0 is the padding, the queries come next, and the first
    `reach[t]` nodes are those within t steps. A node's edges end at `target` and have the probabilities `a`.
    The equations are those of section 2.4.
    """

    def __init__(
        self, graph: Transitions, starts: Transitions, observe: Observe, queries: Ints, steps: int
    ) -> None:
        self.steps, self.starts = steps, np.arange(1, len(queries) + 1)
        self.reach = [len(queries) + 1]
        stride = len(graph.rows) + 1
        index = np.zeros(len(queries) * stride, np.int32)  # a pair's node, or -1 for padding, or 0 if unseen
        index[::stride] = -1
        query, state = np.arange(len(queries)), np.full(len(queries), -1)
        rows, weights = starts.rows[queries], starts.weights[queries]
        width = max(rows.shape[1], graph.rows.shape[1])
        owners: list[Ints] = [np.array([0]), query]
        states: list[Ints] = [np.array([-1]), state]
        tables: list[tuple[Ints, Floats]] = [(np.zeros((1, 1), np.intp), np.zeros((1, 1)))]
        for step in range(steps):
            if step:
                rows, weights = graph.rows[state], graph.weights[state]
                dead_ends = rows[:, 0] < 0
                rows[dead_ends, 0], weights[dead_ends, 0] = state[dead_ends], 1
            pairs = rows + (query * stride + 1)[:, None]
            query, state = np.divmod(_number_unseen(index, pairs.ravel(), self.reach[-1]) - 1, stride)
            self.reach.append(self.reach[-1] + len(state))
            owners.append(query)
            states.append(state)
            tables.append((np.maximum(index.take(pairs), 0), weights))
        self.query, self.state = np.concatenate(owners), np.concatenate(states)
        self.target = np.concatenate([_widen(target, width) for target, _ in tables])
        self.a = np.concatenate([_widen(weights, width) for _, weights in tables])
        self.phi = np.zeros(self.reach[-1])
        songs = slice(self.reach[0], None)
        self.phi[songs] = observe(queries[self.query[songs]], self.state[songs])

    def forwards(self, eta: float) -> Iterator[tuple[Ints, Floats]]:
        """Yield each restart's nodes and their p(t), with equation 7 inside the recursion, as printed."""
        while True:
            deltas, psis = [self.initialisation()], []
            for step in range(self.steps):
                delta, psi = self.recursion(deltas[-1][: self.reach[step]])
                self.a.ravel()[psi[psi > 0]] /= eta  # equation 7
                deltas.append(delta)
                psis.append(psi)
            yield self.decoding(deltas[1:], psis)

    def initialisation(self) -> Floats:
        """Return δ at the first step, where every path is at its query (equations 3 and 4)."""
        return np.append(0.0, np.ones(len(self.starts)))

    def recursion(self, delta: Floats) -> tuple[Floats, Ints]:
        """Return each node's next δ, and as its ψ the best edge into it, or 0 (equations 5 and 6)."""
        arrivals = (delta[:, None] * self.a[: len(delta)]).ravel()
        sources = np.repeat(self.state[: len(delta)], self.a.shape[1])
        best, psi = _best_of_each(self.target[: len(delta)].ravel(), arrivals, sources, len(self.phi))
        return best * self.phi, psi

    def decoding(self, deltas: list[Floats], psis: list[Ints]) -> tuple[Ints, Floats]:
        """Follow ψ back from each query's best last node (equations 8 and 9)."""
        nodes = [_best_of_each(self.query, deltas[-1], self.state, len(self.starts))[1]]
        for psi in psis[:0:-1]:
            nodes.insert(0, psi[nodes[0]] // self.a.shape[1])
        probabilities = [delta[node] for delta, node in zip(deltas, nodes, strict=True)]
        return np.stack(nodes, axis=1), np.stack(probabilities, axis=1)

    def backwards(self, eta: float, penalty: Penalty) -> Iterator[tuple[Ints, Floats]]:
        """Yield each restart's nodes and their p(t), when only what was decoded is penalised.

        No ψ off the path is needed then, so the same maximum is taken from the far end. The last step
        holds nearly all the edges, and a restart redoes only its few rows that a penalty touched.
        """
        gain = self.a * self.phi.take(self.target)
        onward, choice = np.zeros((self.steps, len(gain))), np.zeros((self.steps, len(gain)), np.intp)
        near = self.target[: self.reach[max(self.steps - 2, 0)]].astype(np.intp)
        stale: slice | Ints = slice(None)
        while True:
            onward[-1, stale], choice[-1, stale] = _row_maxima(gain[stale])
            for step in reversed(range(self.steps - 1)):
                rows = slice(self.reach[step])
                ahead = gain[rows] * onward[step + 1].take(near[rows])
                onward[step, rows], choice[step, rows] = _row_maxima(ahead)
            nodes = [self.starts]
            for best in choice:
                nodes.append(self.target[nodes[-1], best[nodes[-1]]])
            path = np.stack(nodes, axis=1)
            edges = path[:, :-1], choice[np.arange(self.steps), path[:, :-1]]
            yield path[:, 1:], gain[edges].cumprod(axis=1)
            if penalty == "path":
                np.divide.at(gain, edges, eta)  # equation 7
                stale = edges[0].ravel()
            else:
                gain[np.isin(self.target, path[:, 1:])] /= eta


def _number_unseen(index: Ints, pairs: Ints, first: int) -> Ints:
    """Number the pairs that `index` lacks from `first` on, and return them. It needs no sorting."""
    unseen = pairs.compress(index.take(pairs) == 0)
    tickets = np.arange(len(unseen), dtype=np.int32)
    index[unseen] = tickets
    unseen = unseen.compress(index.take(unseen) == tickets)  # of a pair's copies, one kept its ticket
    index[unseen] = tickets[: len(unseen)] + first
    return unseen


def _widen(table: np.ndarray[Any, Any], width: int) -> np.ndarray[Any, Any]:
    return table if table.shape[1] == width else np.pad(table, ((0, 0), (0, width - table.shape[1])))


def _row_maxima(values: Floats) -> tuple[Floats, Ints]:
    columns = values.argmax(axis=1)
    return values.take(columns + np.arange(0, values.size, values.shape[1])), columns


def _best_of_each(groups: Ints, values: Floats, states: Ints, count: int) -> tuple[Floats, Ints]:
    """Return each group's highest value and its position, or 0 if none is positive. Lower states win ties."""
    best = np.zeros(count)
    np.maximum.at(best, groups, values)
    winners = np.flatnonzero((values == best.take(groups)) & (values > 0))
    ranks = np.full(count, np.iinfo(np.int64).max)
    np.minimum.at(ranks, groups[winners], states[winners] * len(values) + winners)
    return best, np.where(best > 0, ranks % len(values), 0)
