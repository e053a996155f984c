"""Orio and Piva, "Combining timbric and rhythmic features for semantic music tagging" (ISMIR 2013)."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Self, get_args

import numpy as np

from graphtag.engine import viterbi
from graphtag.engine.estimator import (
    BaseLabeller,
    Songs,
    check_at_least,
    check_choice,
    labelled_rows,
    named,
    representation,
    song_count,
)
from graphtag.engine.neighbours import largest, nearest
from graphtag.engine.protocol import Features, Floats, Ints, Path, Rows, Scores, Support

# The similarities of section 2.3. Each is in [0, 1], and 1 for identical songs.
#
# The vector similarities take non-negative vectors and compare row with row.

_TINY = 1e-12


def kl_terms(means: Floats, covariances: Floats) -> Floats:
    """Gaussians as vectors whose inner products give equation 1. See `kl_queries`.

    2 KL(p || q) + d - log(det q / det p) is p's expected squared Mahalanobis distance under q, which is
    linear in p's moments. The first half of a vector holds those moments, the second their coefficients.
    """
    precisions = np.linalg.inv(covariances)
    pulls = np.einsum("nij,nj->ni", precisions, means)
    i, j = np.triu_indices(means.shape[1])
    moments = [covariances[:, i, j] + means[:, i] * means[:, j], means, np.ones((len(means), 1))]
    offsets = (pulls * means).sum(axis=1, keepdims=True) - means.shape[1]
    coefficients = [precisions[:, i, j] * np.where(i == j, 1, 2), -2 * pulls, offsets]
    return np.hstack([*moments, *coefficients]).astype(np.float32)


def kl_queries(terms: Floats) -> Floats:
    """Equation 1, taken both ways: `kl_queries(p) @ q.T` is -(KL(p || q) + KL(q || p))."""
    return np.roll(terms, terms.shape[1] // 2, axis=1) / -2


def one_way_terms(means: Floats, covariances: Floats) -> Floats:
    """`kl_terms` with the log determinants, which cancel only when the divergence is taken both ways."""
    determinants = np.linalg.slogdet(covariances)[1]
    return np.asarray(np.c_[kl_terms(means, covariances), determinants, np.ones(len(means))], np.float32)


def one_way_queries(terms: Floats) -> Floats:
    """Equation 1 as printed: `one_way_queries(p) @ q.T` is -KL(p || q), for `one_way_terms`."""
    moments = terms[:, : terms.shape[1] // 2 - 1]
    return np.asarray(np.c_[np.zeros_like(moments), moments, terms[:, -1], -terms[:, -2]] / -2)


def kl_similarity(divergence: Floats, gamma: float) -> Floats:
    """Equation 2. It stops short of 0, so that a song unlike any other still has somewhere to go."""
    return np.asarray(np.exp(-np.clip(gamma * divergence, 0, 80)))


def cosine(p: Floats, q: Floats) -> Floats:
    return _share(_dot(p, q), np.sqrt(_dot(p, p) * _dot(q, q)))


def modified_chord(p: Floats, q: Floats) -> Floats:
    """1 less the chord between the two unit vectors, as a share of the longest chord, √2."""
    return 1 - np.sqrt(1 - cosine(p, q))


def euclidean(p: Floats, q: Floats) -> Floats:
    difference: Floats = p - q
    return np.asarray(1 / (1 + np.sqrt(_dot(difference, difference))))


def bray_curtis(p: Floats, q: Floats) -> Floats:
    return _share(2 * _overlap(p, q), (p + q).sum(axis=1))


def ruzicka(p: Floats, q: Floats) -> Floats:
    return _share(_overlap(p, q), np.maximum(p, q).sum(axis=1))


def similarity_ratio(p: Floats, q: Floats) -> Floats:
    return _share(_dot(p, q), _dot(p, p) + _dot(q, q) - _dot(p, q))


def kulczynski(p: Floats, q: Floats) -> Floats:
    """The mean of the overlap's shares of each vector."""
    return (_share(_overlap(p, q), p.sum(axis=1)) + _share(_overlap(p, q), q.sum(axis=1))) / 2


def discrete_kl(p: Floats, q: Floats) -> Floats:
    """Equation 2 with a gamma of 1, on the divergence both ways between the vectors as distributions."""
    p, q = ((v + 1e-6) / (v + 1e-6).sum(axis=1, keepdims=True) for v in (p, q))
    return kl_similarity(_dot(p - q, np.log(p / q)), 1)


VECTOR_SIMILARITIES: dict[str, Callable[[Floats, Floats], Floats]] = {
    similarity.__name__: similarity
    for similarity in (
        cosine,
        modified_chord,
        euclidean,
        bray_curtis,
        ruzicka,
        similarity_ratio,
        kulczynski,
        discrete_kl,
    )
}


def _dot(p: Floats, q: Floats) -> Floats:
    return np.asarray(np.einsum("ij,ij->i", p, q))


def _overlap(p: Floats, q: Floats) -> Floats:
    return np.asarray(np.minimum(p, q).sum(axis=1))


def _share(part: Floats, whole: Floats) -> Floats:
    return np.minimum((part + _TINY) / (whole + _TINY), 1)


# A feature in the two forms that the model needs: a Gaussian for transitions, a vector for observations.
#
# A feature is "timbre", "rhythm", or the name in `X` of one plain vector a song. Both forms are scaled
# by the tagged songs that they are built on.

PAPER_FEATURES = {"timbre": "mfcc_mean", "rhythm": "rhythm_pattern"}
_RIDGE = 1e-3  # of the average variance; silence and pure tones have covariances that do not invert
_CHUNK = 2048


def gaussians(X: Features, feature: str) -> tuple[Floats, Floats]:
    """Timbre over frames, or the Rhythm Pattern's bands over modulation frequencies: means, covariances."""
    if feature == "timbre":
        return representation(X, "mfcc_mean", 2), representation(X, "mfcc_cov", 3)
    # Neighbouring bands are so alike that in single precision the covariance would not stay positive.
    pattern = rhythm_pattern(X).astype(np.float64)
    centred = pattern - pattern.mean(axis=2, keepdims=True)
    return pattern.mean(axis=2), centred @ centred.transpose(0, 2, 1) / pattern.shape[2]


def rhythm_pattern(X: Features) -> Floats:
    """Songs by bands by modulation frequencies: the paper's 118, taken to be all but the two slowest."""
    return representation(X, "rhythm_pattern", 3)[:, :, 2:]


def vectors(X: Features, feature: str) -> Floats:
    """The absolute mean MFCC, or the Rhythm Histogram: the Rhythm Pattern summed over its bands."""
    if feature == "timbre":
        return np.abs(representation(X, "mfcc_mean", 2))
    if feature == "rhythm":
        return np.asarray(rhythm_pattern(X).sum(axis=1))
    return representation(X, feature, 2)


class GaussianView:
    """Songs as vectors such that `queries(terms(p)) @ terms(q).T` is minus their divergence.

    Whitening leaves a divergence as it is, and lets single precision hold it. A plain vector is the
    mean of a Gaussian with the features' own variances, which makes the divergence a squared distance.
    """

    def __init__(self, X: Features, feature: str, symmetric: bool = True) -> None:
        self.feature, self.symmetric = feature, symmetric
        if feature in PAPER_FEATURES:
            means, covariances = gaussians(X, feature)
            variances, axes = np.linalg.eigh(covariances.mean(axis=0, dtype=np.float64))
            self.scale = axes / np.sqrt(np.maximum(variances, 1e-9 * variances.max() + 1e-30))
        else:
            means = vectors(X, feature)
            self.scale = 1 / np.where(np.ptp(means, axis=0) > 0, means.std(axis=0), np.inf)
        self.centre = means.mean(axis=0, dtype=np.float64)

    def queries(self, terms: Floats) -> Floats:
        if self.feature not in PAPER_FEATURES:
            return kl_queries(terms) / (1 if self.symmetric else 2)
        return kl_queries(terms) if self.symmetric else one_way_queries(terms)

    def terms(self, X: Features) -> Floats:
        if self.feature not in PAPER_FEATURES:
            z = (vectors(X, self.feature) - self.centre) * self.scale
            square = (z * z).sum(axis=1, keepdims=True)
            return np.hstack([z, square, -2 * z, np.full_like(square, 2)]).astype(np.float32)
        means, covariances = gaussians(X, self.feature)
        terms = kl_terms if self.symmetric else one_way_terms
        ridge = _RIDGE * np.eye(means.shape[1])
        chunks = (slice(first, first + _CHUNK) for first in range(0, len(means), _CHUNK))
        return np.vstack(
            [
                terms(
                    (means[c] - self.centre) @ self.scale, self.scale.T @ covariances[c] @ self.scale + ridge
                )
                for c in chunks
            ]
        )


class VectorView:
    """Songs as non-negative vectors, in units of their typical distance from the average song.

    A researcher's features may be negative and in any units, so each is first put on its own range.
    """

    def __init__(self, X: Features, feature: str) -> None:
        self.feature = feature
        values = vectors(X, feature)
        plain = feature not in PAPER_FEATURES
        self.floor = values.min(axis=0) if plain else np.zeros(values.shape[1], np.float32)
        ranges = np.where(np.ptp(values, axis=0) > 0, np.ptp(values, axis=0), np.inf) if plain else 1
        self.unit = ranges * (np.sqrt((values / ranges).var(axis=0).sum()) or 1)

    def vectors(self, X: Features) -> Floats:
        return np.maximum((vectors(X, self.feature) - self.floor) / self.unit, 0).astype(np.float32)


# The tagging model of section 2: tagged songs are states, and a query takes the tags that its walks meet.

MIN_EDGES = 5
AS_PRINTED: dict[str, Any] = {
    "penalty": "every_state",
    "iterations": 9,
    "max_edges": 10**9,
    "symmetric": False,
}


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


__all__ = ["AS_PRINTED", "WalkTagger"]
