"""Tagging by Viterbi walks through a hidden Markov model whose states are the tagged songs.

N. Orio and R. Piva, "Combining timbric and rhythmic features for semantic music tagging", ISMIR 2013.
Transition probabilities come from one feature, timbre, and observation probabilities from another, rhythm.
A query takes the tags along its most probable paths. Section and equation numbers are the paper's.
`viterbi` has the decoding, and docs/methods.md the departures from the paper.
"""

from collections.abc import Callable, Mapping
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
from graphtag.engine.sampling import batches

AS_PRINTED: dict[str, Any] = {
    "penalty": "every_state",
    "iterations": 9,
    "max_edges": 10**9,
    "symmetric": False,
}
"""The settings of `WalkTagger` that follow the paper to the letter."""

# The paper's two features, each with an entry of `X` that it needs.
PAPER_FEATURES = {"timbre": "mfcc_mean", "rhythm": "rhythm_pattern"}
MIN_EDGES = 5
_RIDGE = 1e-3  # of the average variance; silence and pure tones have singular covariances
_CHUNK = 2048  # songs, or pairs of songs, handled at once
_TINY = 1e-12


@dataclass(kw_only=True, eq=False)
class WalkTagger(BaseLabeller):
    """Orio and Piva's tagger, which propagates tags along Viterbi paths through the tagged songs.

    A score is a tag's share of the paths' votes, and no probability. A feature is "timbre", "rhythm", the
    name of a plain matrix in `X`, or None for uniform probabilities. If `X` is just one matrix, that serves
    as both timbre and rhythm. Rejections and `groups` are ignored.

    Args:
        transitions: The feature from which the transition probabilities come.
        observations: The feature from which the observation probabilities come.
        similarity: The observations' measure, one of `VECTOR_SIMILARITIES`.
        gamma: The scale of the KL divergence in equation 2.
        symmetric: Whether the divergence is taken both ways.
        max_edges: The limit on P, the number of edges from a state, which is otherwise a tenth of the states.
        steps: The length of a path, T - 1.
        iterations: The number of paths that are decoded for each song.
        penalty: Which edges are weakened between those, one of `viterbi.Penalty`.
        eta: The number by which those edges are divided.
        weighting: How a vote decays along a path, one of `viterbi.Weighting`.

    Example:
        >>> y = np.tile(["calm", "loud"], 30)
        >>> X = np.random.default_rng(0).normal(size=(60, 8)) + 3 * (y == "loud")[:, None]
        >>> WalkTagger().fit(X[:56], y[:56]).predict(X[56:]).tolist()
        ['calm', 'loud', 'calm', 'loud']
    """

    transitions: str | None = "timbre"
    observations: str | None = "rhythm"
    similarity: str = "modified_chord"
    gamma: float = 0.009
    symmetric: bool = True
    max_edges: int = 30
    steps: int = 3
    iterations: int = 30
    penalty: viterbi.Penalty = "path"
    eta: float = 10.0
    weighting: viterbi.Weighting = "linear"

    def fit(self, X: Songs, Y: Ints, *, groups: Ints | None = None) -> Self:
        """Make the tagged songs the states, and compute the transitions among them (section 2.1)."""
        self._check_settings()
        X = _mapping(X)
        Y = self._label_matrix(Y, song_count(X, "mfcc_mean"))
        self.states_ = labelled_rows(Y)
        self.tags_ = Y[self.states_] > 0
        self.edges_ = min(max(round(len(self.states_) / 10), MIN_EDGES), self.max_edges)
        states = Rows(X, self.states_)
        self.gaussians_: GaussianView | None = None
        self.vectors_: VectorView | None = None
        if self.observations:
            self.vectors_ = VectorView(states, _feature(X, self.observations))
            self.state_vectors_ = self.vectors_.vectors(states)
        if self.transitions:
            self.gaussians_ = GaussianView(states, _feature(X, self.transitions), self.symmetric)
            self.state_terms_ = self.gaussians_.terms(states)
            self.graph_ = self.transition_probabilities(self.state_terms_, np.arange(len(self.states_)))
        else:
            self.graph_ = self.uniform_transitions()
        return self

    def _score(self, X: Any) -> Scores:
        """Score the tags, and choose as many of each song's best as a tagged song has on average."""
        X = _mapping(X)
        values = np.zeros((song_count(X, "mfcc_mean"), self.tags_.shape[1]))
        for songs in batches(len(values), _CHUNK):
            values[songs] = self.walk(Rows(X, songs)).tally(self.tags_)
        chosen = np.zeros(values.shape, bool)
        song, _, tag = largest(values, round(self.tags_.sum() / len(self.tags_)))
        chosen[song, tag] = values[song, tag] > 0
        return Scores(values, chosen, np.zeros_like(chosen), np.zeros(len(values), bool))

    def explain(self, X: Songs, column: int) -> Support:
        """Return the songs that gave the one song in `X` the tag `column`, and the paths that met them."""
        walks = self.walk(_mapping(X))
        having = [(state, share) for state, share in walks.shares(0) if self.tags_[state, column]]
        support = sum(share for _, share in having)
        paths = [path for path in walks.paths[0] if path[0] >= 0 and self.tags_[path, column].any()]
        distinct = dict.fromkeys(tuple(self.states_[path].tolist()) for path in paths)
        return Support(
            [(int(self.states_[state]), share / support) for state, share in having],
            [Path(songs, ["timbre"] * len(songs)) for songs in distinct],
        )

    def walk(self, X: Features) -> viterbi.Walks:
        """Decode each song's paths (section 2.4). State `i` is row `states_[i]` of the fitted `X`."""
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
        """Return a(i, j): each song's normalised similarity to its P nearest states (section 2.1).

        `own` has each song's own state, which is left out.
        """
        assert self.gaussians_ is not None
        parts = [
            nearest(
                self.gaussians_.queries(terms[songs]),
                self.state_terms_,
                self.edges_,
                exclude=None if own is None else own[songs],
                weight=lambda products: kl_similarity(-products, self.gamma),
            )
            for songs in batches(len(terms), _CHUNK)
        ]
        return viterbi.transitions(np.vstack([n.rows for n in parts]), np.vstack([n.weights for n in parts]))

    def uniform_transitions(self) -> viterbi.Transitions:
        """Return P equal edges from each state to random states. Queries borrow the first state's."""
        count, rng = len(self.states_), np.random.default_rng(0)
        rows = np.stack([rng.choice(count, min(self.edges_, count), replace=False) for _ in range(count)])
        return viterbi.transitions(rows, np.ones(rows.shape))

    def observation_probabilities(self, X: Features) -> viterbi.Observe:
        """Return the function φ: a state's similarity to the query (section 2.1).

        It is never quite 0, so that every query has a path.
        """
        if not self.vectors_:
            return lambda queries, states: np.ones(len(states))
        vectors, similarity = self.vectors_.vectors(X), VECTOR_SIMILARITIES[self.similarity]

        def observe(queries: Ints, states: Ints) -> Floats:
            phi = np.zeros(len(states))
            for pairs in batches(len(states), _CHUNK):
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


def _feature(X: Features, feature: str) -> str:
    """Return the feature to use: the one asked for or, if `X` lacks it, the only matrix in `X`."""
    lacking = feature in PAPER_FEATURES and PAPER_FEATURES[feature] not in X
    return next(iter(X)) if lacking and len(X) == 1 else feature


# Acoustic features (section 2.2): a Gaussian for the transitions, and a vector for the observations.
# A feature is "timbre", "rhythm", or the name of a plain matrix in `X`.


class GaussianView:
    """A feature as Gaussians, encoded so that `queries(terms(p)) @ terms(q).T` is minus their divergence.

    They are whitened on the tagged songs, which leaves a divergence as it is and lets single precision hold
    it. A plain vector is the mean of a Gaussian with the features' own variances, which makes the divergence
    a squared distance.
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
        parts = []
        for batch in batches(len(means), _CHUNK):
            whitened = self.scale.T @ covariances[batch] @ self.scale + ridge
            parts.append(terms((means[batch] - self.centre) @ self.scale, whitened))
        return np.vstack(parts)


class VectorView:
    """A feature as non-negative vectors, in units of the tagged songs' typical distance from their mean.

    A plain matrix may be negative and in any units, so each of its columns is first min-max scaled.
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


def gaussians(X: Features, feature: str) -> tuple[Floats, Floats]:
    """Return the means and covariances of the MFCCs over frames, or of the Rhythm Pattern's bands."""
    if feature == "timbre":
        return representation(X, "mfcc_mean", 2), representation(X, "mfcc_cov", 3)
    # Neighbouring bands are so alike that in single precision the covariance would not stay positive.
    pattern = rhythm_pattern(X).astype(np.float64)
    centred = pattern - pattern.mean(axis=2, keepdims=True)
    return pattern.mean(axis=2), centred @ centred.transpose(0, 2, 1) / pattern.shape[2]


def rhythm_pattern(X: Features) -> Floats:
    """Return songs by bands by modulation frequencies: the paper's 118, taken as all but the two slowest."""
    return representation(X, "rhythm_pattern", 3)[:, :, 2:]


def vectors(X: Features, feature: str) -> Floats:
    """Return the absolute mean MFCC, or the Rhythm Histogram: the Rhythm Pattern summed over its bands."""
    if feature == "timbre":
        return np.abs(representation(X, "mfcc_mean", 2))
    if feature == "rhythm":
        return np.asarray(rhythm_pattern(X).sum(axis=1))
    return representation(X, feature, 2)


# Similarity measures (section 2.3). Each is from 0 to 1, and 1 for identical songs.
# Those of vectors take non-negative matrices and compare them row by row.


def kl_terms(means: Floats, covariances: Floats) -> Floats:
    """Return Gaussians as vectors whose inner products give the KL divergence (section 2.3, equation 1).

    2 KL(p || q) + d - log(det q / det p) is p's expected squared Mahalanobis distance under q, which is
    linear in p's moments. The first half of a vector holds those moments, the second their coefficients.
    """
    precisions = np.linalg.inv(covariances)
    scaled_means = np.einsum("nij,nj->ni", precisions, means)
    i, j = np.triu_indices(means.shape[1])
    moments = [covariances[:, i, j] + means[:, i] * means[:, j], means, np.ones((len(means), 1))]
    offsets = (scaled_means * means).sum(axis=1, keepdims=True) - means.shape[1]
    coefficients = [precisions[:, i, j] * np.where(i == j, 1, 2), -2 * scaled_means, offsets]
    return np.hstack([*moments, *coefficients]).astype(np.float32)


def kl_queries(terms: Floats) -> Floats:
    """Return the queries for equation 1 taken both ways: `kl_queries(p) @ q.T` is -(KL(p||q) + KL(q||p))."""
    return np.roll(terms, terms.shape[1] // 2, axis=1) / -2


def one_way_terms(means: Floats, covariances: Floats) -> Floats:
    """Return `kl_terms` with the log determinants, which cancel only if the divergence is taken both ways."""
    determinants = np.linalg.slogdet(covariances)[1]
    return np.asarray(np.c_[kl_terms(means, covariances), determinants, np.ones(len(means))], np.float32)


def one_way_queries(terms: Floats) -> Floats:
    """Return the queries for equation 1 as printed: `one_way_queries(p) @ q.T` is -KL(p || q).

    Both `p` and `q` come from `one_way_terms`.
    """
    moments = terms[:, : terms.shape[1] // 2 - 1]
    return np.asarray(np.c_[np.zeros_like(moments), moments, terms[:, -1], -terms[:, -2]] / -2)


def kl_similarity(divergence: Floats, gamma: float) -> Floats:
    """Return exp(-gamma KL) (section 2.3, equation 2).

    It stops short of 0, so that a song unlike any other still has somewhere to go.
    """
    return np.asarray(np.exp(-np.clip(gamma * divergence, 0, 80)))


def cosine(p: Floats, q: Floats) -> Floats:
    return _share(_dot(p, q), np.sqrt(_dot(p, p) * _dot(q, q)))


def modified_chord(p: Floats, q: Floats) -> Floats:
    """Return 1 less the chord between the two unit vectors, as a share of the longest chord, √2."""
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
    """Return the mean of the overlap's shares of each vector."""
    return (_share(_overlap(p, q), p.sum(axis=1)) + _share(_overlap(p, q), q.sum(axis=1))) / 2


def discrete_kl(p: Floats, q: Floats) -> Floats:
    """Return equation 2 with a gamma of 1, for the symmetric divergence of the vectors as distributions."""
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
