"""The tagging model of section 2: tagged songs are states, and a query takes the tags that its walks meet."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Self, get_args

import numpy as np

from graphtag.engine import viterbi
from graphtag.engine.estimator import BaseLabeller, Songs, named
from graphtag.engine.neighbours import largest, nearest
from graphtag.engine.orio.similarity import VECTOR_SIMILARITIES, kl_similarity
from graphtag.engine.orio.views import PAPER_FEATURES, GaussianView, VectorView
from graphtag.engine.protocol import Features, Floats, Ints, Path, Rows, Scores, Support
from graphtag.engine.validation import check_at_least, check_choice, labelled_rows, song_count

MIN_EDGES = 5
AS_PRINTED: dict[str, Any] = {
    "penalty": "every_state",
    "iterations": 9,
    "max_edges": 10**9,
    "symmetric": False,
}
_CHUNK = 2048


@dataclass(kw_only=True, eq=False)
class WalkTagger(BaseLabeller):
    """Orio and Piva's tagger. A score is a tag's share of the walks' votes, which is no probability.

    `transitions` and `observations` each name a feature: "timbre", "rhythm", one of `X`'s own plain
    vectors, or None for the paper's uniform probabilities. If `X` holds just one plain vector a song, it
    stands in for both timbre and rhythm. The paper has no use for rejections or `groups`.
    """

    transitions: str | None = "timbre"
    observations: str | None = "rhythm"
    similarity: str = "modified_chord"  # of observations
    gamma: float = 0.009
    symmetric: bool = True  # the divergence is taken both ways
    max_edges: int = 30  # P is a tenth of the states up to this
    steps: int = 3  # T - 1
    iterations: int = 30
    penalty: viterbi.Penalty = "path"
    eta: float = 10.0
    weighting: viterbi.Weighting = "linear"

    def fit(self, X: Songs, Y: Ints, *, groups: Ints | None = None) -> Self:
        self._check_settings()
        X = _mapping(X)
        Y = self._label_matrix(Y, song_count(X, "mfcc_mean"))
        self.states_ = labelled_rows(Y)
        self.tags_ = Y[self.states_] > 0
        self.edges_ = min(max(round(len(self.states_) / 10), MIN_EDGES), self.max_edges)
        states = Rows(X, self.states_)
        self.gaussians_ = (
            GaussianView(states, _feature(X, self.transitions), self.symmetric) if self.transitions else None
        )
        self.vectors_ = VectorView(states, _feature(X, self.observations)) if self.observations else None
        if self.vectors_:
            self.state_vectors_ = self.vectors_.vectors(states)
        if self.gaussians_:
            self.state_terms_ = self.gaussians_.terms(states)
            self.graph_ = self.transition_probabilities(self.state_terms_, np.arange(len(self.states_)))
        else:
            self.graph_ = self.uniform_transitions()
        return self

    def _score(self, X: Any) -> Scores:
        """The answers are each song's best tags, as many as a tagged song usually has."""
        X = _mapping(X)
        values = np.zeros((song_count(X, "mfcc_mean"), self.tags_.shape[1]))
        for songs in _chunks(len(values)):
            values[songs] = self.walk(Rows(X, songs)).tally(self.tags_)
        chosen = np.zeros(values.shape, bool)
        song, _, tag = largest(values, round(self.tags_.sum() / len(self.tags_)))
        chosen[song, tag] = values[song, tag] > 0
        return Scores(values, chosen, np.zeros_like(chosen), np.zeros(len(values), bool))

    def explain(self, X: Features, column: int) -> Support:
        """The songs that gave the one song in `X` the tag `column`, and the walks that met them."""
        walks = self.walk(X)
        having = [(state, share) for state, share in walks.shares(0) if self.tags_[state, column]]
        support = sum(share for _, share in having)
        paths = [path for path in walks.paths[0] if path[0] >= 0 and self.tags_[path, column].any()]
        distinct = dict.fromkeys(tuple(self.states_[path].tolist()) for path in paths)
        return Support(
            [(int(self.states_[state]), share / support) for state, share in having],
            [Path(songs, ["timbre"] * len(songs)) for songs in distinct],
        )

    def walk(self, X: Features) -> viterbi.Walks:
        """Equations 3 to 9 for each song. State `i` is the row `states_[i]` of the `X` that was fitted."""
        if self.gaussians_:
            starts = self.transition_probabilities(self.gaussians_.terms(X))
        else:
            first = np.zeros(song_count(X, "mfcc_mean"), int)
            starts = viterbi.Transitions(self.graph_.rows[first], self.graph_.weights[first])
        return viterbi.walk(
            self.graph_,
            starts,
            self.observation_probabilities(X),
            steps=self.steps,
            iterations=self.iterations,
            penalty=self.penalty,
            eta=self.eta,
            weighting=self.weighting,
        )

    def transition_probabilities(self, terms: Floats, own: Ints | None = None) -> viterbi.Transitions:
        """a(i, j): equation 2 to each song's P nearest states but its `own`, normalised."""
        assert self.gaussians_ is not None
        found = [
            nearest(
                self.gaussians_.queries(terms[songs]),
                self.state_terms_,
                self.edges_,
                exclude=None if own is None else own[songs],
                weight=lambda products: kl_similarity(-products, self.gamma),
            )
            for songs in _chunks(len(terms))
        ]
        return viterbi.transitions(np.vstack([n.rows for n in found]), np.vstack([n.weights for n in found]))

    def uniform_transitions(self) -> viterbi.Transitions:
        """P equal edges from each state to states drawn at random. Queries borrow the first state's."""
        count, rng = len(self.states_), np.random.default_rng(0)
        rows = np.stack([rng.choice(count, min(self.edges_, count), replace=False) for _ in range(count)])
        return viterbi.transitions(rows, np.ones(rows.shape))

    def observation_probabilities(self, X: Features) -> viterbi.Observe:
        """φ(i): a state's similarity to the query. It is never quite 0, so every query has a path."""
        if not self.vectors_:
            return lambda queries, states: np.ones(len(states))
        vectors, similarity = self.vectors_.vectors(X), VECTOR_SIMILARITIES[self.similarity]

        def observe(queries: Ints, states: Ints) -> Floats:
            phi = np.zeros(len(states))
            for pairs in _chunks(len(states)):
                phi[pairs] = similarity(vectors[queries[pairs]], self.state_vectors_[states[pairs]])
            return np.maximum(phi, 1e-9)

        return observe

    def _check_settings(self) -> None:
        check_choice("similarity", self.similarity, VECTOR_SIMILARITIES)
        check_choice("penalty", self.penalty, get_args(viterbi.Penalty))
        check_choice("weighting", self.weighting, get_args(viterbi.Weighting))
        check_at_least("gamma", self.gamma, 0)
        for setting in ("max_edges", "steps", "iterations", "eta"):
            check_at_least(setting, getattr(self, setting), 1)


def _mapping(X: Songs) -> Features:
    X = named(X)
    return X if isinstance(X, Mapping) else {"features": X}


def _feature(X: Features, wanted: str) -> str:
    lacking = wanted in PAPER_FEATURES and PAPER_FEATURES[wanted] not in X
    return next(iter(X)) if lacking and len(X) == 1 else wanted


def _chunks(count: int) -> Iterator[slice]:
    return (slice(first, first + _CHUNK) for first in range(0, count, _CHUNK))
