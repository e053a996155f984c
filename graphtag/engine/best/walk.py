"""Orio and Piva's Viterbi walk as a base model: the labelled songs on a song's best paths vote.

The first step follows a timbre, rhythm, artist or album edge, or passes through a style to another artist
who is known for it. The second follows a timbre edge. A song's observation probability rises with its
similarity to the query.
"""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from graphtag.engine import viterbi
from graphtag.engine.best.graph import SongGraph, sparse_rows
from graphtag.engine.neighbours import Neighbours
from graphtag.engine.protocol import Bools, Floats, Ints, Path
from graphtag.engine.sampling import members_of, ranks_within

# How many edges of each kind a first step may take.
EDGES = {"timbre": 12, "rhythm": 4, "artist": 4, "album": 4, "style": 4}
_RESTARTS = 20
_SHARPNESS = 4.0  # An observation is exp(this * (cosine - 1)).
_UNLABELLED = 0.1  # the factor on an unlabelled song's observation: it is only worth passing through


def walk_votes(graph: SongGraph, rows: Ints, kinds: Collection[str]) -> csr_array:
    """Return `rows` by songs: the vote of each annotated song on the paths."""
    if not kinds:
        return csr_array((len(rows), len(graph)), dtype=np.float32)
    decoded = walks(graph, rows, kinds)
    visited, votes = decoded.paths.reshape(len(rows), -1), decoded.votes.reshape(len(rows), -1)
    return sparse_rows(visited, votes * graph.labels.annotated[visited], len(graph))


def paths_to(graph: SongGraph, row: int, has: Bools, kinds: Collection[str]) -> list[Path]:
    """Return the paths from one song that reach a song which `has` the label, the most probable first."""
    if not kinds:
        return []
    steps, paths = first_steps(graph, np.array([row]), kinds), {}
    for first, second in walks(graph, np.array([row]), kinds).paths[0].tolist():
        if first >= 0 and (has[first] or has[second]):
            kind = [kind for kind, ends in steps.items() if first in ends.rows][-1]
            songs = (first,) if has[first] else (first, second)
            paths[songs] = Path(songs, (kind, "timbre")[: len(songs)])
    return list(paths.values())


def first_steps(graph: SongGraph, rows: Ints, kinds: Collection[str]) -> dict[str, Neighbours]:
    """Return, for each kind of edge, the songs to which a walk from each of the `rows` can go first."""
    steps = {}
    for kind, count in EDGES.items():
        if kind not in kinds:
            continue
        if f"{kind}_near" in graph.X:
            ends, weights = graph.X[f"{kind}_near"][rows, :count], graph.X[f"{kind}_weights"][rows, :count]
        elif kind == "style" and "styles" in graph.X:
            ends = _through_styles(graph, rows)
            weights = np.ones(ends.shape, np.float32)
        else:  # If the songs lack this kind of entry, every end is -1.
            numbers = graph.numbers(kind)
            ends = members_of(numbers, np.flatnonzero(graph.labels.annotated), numbers[rows], count)
            weights = np.ones(ends.shape, np.float32)
        steps[kind] = Neighbours(ends, weights)
    return steps


def style_examples(styles: Ints, artists: Ints, annotated: Bools) -> Ints:
    """Return for each style the first annotated songs of two artists who are known for it, padded with -1.

    A last row of -1 serves for the padding in `styles`. Taking the first makes every subgraph that holds
    these songs choose the same ones.
    """
    songs = np.flatnonzero(annotated)
    songs = songs[ranks_within(artists[songs]) == 0]
    main = np.asarray(styles[songs, : EDGES["style"]])
    songs, main = np.broadcast_to(songs[:, None], main.shape)[main >= 0], main[main >= 0]
    ranks, examples = ranks_within(main), np.full((int(styles.max()) + 2, 2), -1)
    examples[main[ranks < 2], ranks[ranks < 2]] = songs[ranks < 2]
    return examples


def _through_styles(graph: SongGraph, rows: Ints) -> Ints:
    """Return, for each of the main styles of a song's artist, a song of another artist who has it too."""
    styles, artists = graph.X["styles"], graph.numbers("artist")
    first, second = style_examples(styles, artists, graph.labels.annotated).T[
        :, styles[rows, : EDGES["style"]]
    ]
    return np.asarray(np.where(artists[first] == artists[rows, None], second, first))


def walks(graph: SongGraph, rows: Ints, kinds: Collection[str]) -> viterbi.Walks:
    """Run the modified Viterbi from each of the `rows`. The paths are rows of the graph."""
    steps = first_steps(graph, rows, kinds).values()
    first, weights = np.hstack([step.rows for step in steps]), np.hstack([step.weights for step in steps])
    onward = graph.X["timbre_near"]
    reached = np.zeros(len(graph) + 1, bool)  # Here and below, the last entry is for the padding, -1.
    reached[first] = reached[onward[first[first >= 0]]] = True
    states, state_of = np.flatnonzero(reached[:-1]), np.full(len(graph) + 1, -1)
    state_of[states] = np.arange(len(states))
    sounds, queries = np.asarray(graph.X["overall"][states]), np.asarray(graph.X["overall"][rows])
    factors = np.where(graph.labels.annotated[states], 1, _UNLABELLED)

    def observe(query: Ints, state: Ints) -> Floats:
        cosines = np.einsum("ij,ij->i", queries.take(query, axis=0), sounds.take(state, axis=0))
        is_other = states[state] != rows[query]
        return np.asarray(np.exp(_SHARPNESS * (cosines - 1)) * factors[state] * is_other)

    transitions = viterbi.transitions(state_of[onward[states]], graph.X["timbre_weights"][states])
    starts = viterbi.transitions(state_of[first], weights)
    decoded = viterbi.walk(transitions, starts, observe, steps=2, iterations=_RESTARTS)
    return replace(decoded, paths=np.append(states, -1)[decoded.paths])
