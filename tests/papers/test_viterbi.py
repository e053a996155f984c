from itertools import product

import networkx as nx
import numpy as np
import pytest

from graphtag.engine import viterbi
from graphtag.engine.viterbi import Walks, step_weights, transitions, walk

PENALTIES = ["every_state", "path", "visited"]


def random_table(rng, count, states, width, tied=False):
    rows = np.stack([rng.permutation(states)[:width] for _ in range(count)])
    rows[:, 1:][rng.random((count, width - 1)) < 0.2] = -1
    return rows, np.ones(rows.shape) if tied else rng.uniform(0.1, 1, rows.shape)


def dense(rows, weights, states):
    a = np.zeros((len(rows), states + 1))
    np.put_along_axis(a, rows, weights, axis=1)
    return a[:, :-1] / a[:, :-1].sum(axis=1, keepdims=True)


def from_digraph(graph, query):
    """Return the other nodes in order, the transitions among them, and the query's."""
    nodes = sorted(node for node in graph if node != query)
    number = {node: state for state, node in enumerate(nodes)}
    rows = np.full((len(nodes) + 1, max(len(edges) for edges in graph.adj.values())), -1)
    weights = np.zeros(rows.shape)
    for row, node in enumerate([*nodes, query]):
        for column, (target, edge) in enumerate(graph.adj[node].items()):
            rows[row, column], weights[row, column] = number.get(target, -1), edge["weight"]
    return nodes, transitions(rows[:-1], weights[:-1]), transitions(rows[-1:], weights[-1:])


def enumerate_paths(a, phi, steps, iterations, penalty):
    """Try every path. The last row of `a` is the query's."""
    for _ in range(iterations):
        paths = {(-1,): []}
        for _ in range(steps):
            paths = {
                (*path, i): [*p, (p[-1] if p else 1) * a[path[-1], i] * phi[i]]
                for (path, p), i in product(paths.items(), range(len(phi)))
            }
            if penalty == "every_state":
                for i in range(len(phi)):
                    into = max((path for path in paths if path[-1] == i), key=lambda path: paths[path][-1])
                    if paths[into][-1] > 0:
                        a[into[-2], i] /= 10
        best = max(paths, key=lambda path: paths[path][-1])
        yield best[1:], paths[best]
        if penalty == "path":
            for step in range(steps):
                a[best[step], best[step + 1]] /= 10
        if penalty == "visited":
            a[:, list(set(best[1:]))] /= 10


@pytest.mark.parametrize("penalty", PENALTIES)
@pytest.mark.parametrize("steps", [1, 2, 3])
@pytest.mark.parametrize("seed", range(4))
def test_the_decoder_agrees_with_trying_every_path(seed, steps, penalty):
    rng = np.random.default_rng(seed)
    rows, weights = random_table(rng, 7, 7, 4)
    rows[rows == np.arange(7)[:, None]] = -1  # a loop in place makes paths that tie exactly
    starts = random_table(rng, 3, 7, 3 + seed)
    phi = rng.uniform(0.1, 1, (3, 7))
    walks = walk(
        transitions(rows, weights),
        transitions(*starts),
        lambda queries, states: phi[queries, states],
        steps=steps,
        penalty=penalty,
        weighting="probability",
    )
    for query in range(3):
        a = np.vstack([dense(rows, weights, 7), dense(*starts, 7)[query]])
        paths, probabilities = zip(*enumerate_paths(a, phi[query], steps, 9, penalty), strict=True)
        np.testing.assert_array_equal(walks.paths[query], paths)
        np.testing.assert_allclose(walks.votes[query], probabilities)


@pytest.mark.parametrize("penalty", PENALTIES)
@pytest.mark.parametrize("tied", [False, True])
def test_a_local_subgraph_gives_the_whole_graphs_answer(penalty, tied, monkeypatch):
    monkeypatch.setattr(viterbi, "_BATCH_EDGES", 200)
    rng = np.random.default_rng(0)
    rows, weights = random_table(rng, 408, 400, 4, tied)
    phi = np.ones((8, 400)) if tied else rng.random((8, 400))
    graph, starts = transitions(rows[:400], weights[:400]), transitions(rows[400:], weights[400:])
    whole = walk(graph, starts, lambda q, s: phi[q, s], iterations=30, penalty=penalty)
    edges = [(i, int(rows[i, j]), weights[i, j]) for i, j in rng.permutation(np.argwhere(rows >= 0)).tolist()]
    digraph = nx.DiGraph()
    digraph.add_weighted_edges_from(edges)
    for query in range(8):
        near = nx.ego_graph(digraph, 400 + query, radius=2)
        nodes, graph, start = from_digraph(digraph.edge_subgraph(digraph.out_edges(near)), 400 + query)
        assert len(nodes) < 100
        local = walk(graph, start, lambda _, s, p=phi[query, nodes]: p[s], iterations=30, penalty=penalty)
        np.testing.assert_array_equal(np.array(nodes)[local.paths[0]], whole.paths[query])


def test_only_reachable_pairs_are_observed_and_each_once():
    chain = transitions(np.array([[1], [2], [3], [4], [0]]), np.ones((5, 1)))
    asked = []

    def observe(queries, states):
        asked.extend(zip(queries.tolist(), states.tolist(), strict=True))
        return np.ones(len(states))

    walk(chain, transitions(np.array([[0, 1], [4, -1]]), np.ones((2, 2))), observe)
    assert sorted(asked) == [(0, 0), (0, 1), (0, 2), (0, 3), (1, 0), (1, 1), (1, 4)]


@pytest.mark.parametrize("penalty", PENALTIES)
def test_a_lone_state_votes_and_a_query_without_a_path_gets_no_votes(penalty):
    lone = transitions(np.zeros((1, 0), int), np.zeros((1, 0)))
    starts = transitions(np.array([[0], [-1], [0]]), np.ones((3, 1)))
    walks = walk(lone, starts, lambda queries, _: 1.0 * (queries < 2), penalty=penalty)
    assert walks.paths[:, 0].tolist() == [[0, 0, 0], [-1, -1, -1], [-1, -1, -1]]
    assert walks.tally(np.array([[True, False]])).tolist() == [[1, 0], [0, 0], [0, 0]]
    assert walks.shares(1) == []


def test_votes_add_up_over_steps_and_iterations():
    walks = Walks(np.array([[[0, 1], [2, 0]]]), np.array([[[3.0, 1.0], [3.0, 1.0]]]))
    assert walks.shares(0) == [(0, 0.5), (2, 0.375), (1, 0.125)]
    assert walks.tally(np.array([[1, 0], [1, 1], [0, 1]])).tolist() == [[0.625, 0.5]]


def test_the_decays():
    p = np.zeros(3)
    assert step_weights("linear", p).tolist() == [0.75, 0.5, 0.25]
    assert step_weights("exponential", p).tolist() == [0.5, 0.25, 0.125]
    assert step_weights("hyperbolic", p).tolist() == [1 / 2, 1 / 3, 1 / 4]
