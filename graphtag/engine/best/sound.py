"""What the sound says: kernel ridge regression, shared among the targets that go together."""

from dataclasses import dataclass, replace

import numpy as np

from graphtag.engine.best.marks import Marks
from graphtag.engine.best.ridge import Gram, Ridge, design
from graphtag.engine.best.targets import Targets
from graphtag.engine.protocol import Bools, Floats, Ints
from graphtag.engine.sampling import spread

_AXES = 24
_AXIS_SONGS = 5000
_COUNTEREXAMPLES = 5  # labelled songs without a target, below which the library stands in for them
_LONE_SCORES = 0.1, 0.7  # of the library's average song, and of the average song with the target
_KEPT_FLOATS = 3_000_000  # of the labelled songs' features, for naming witnesses


@dataclass(frozen=True)
class Sound:
    """Two hundred moods share a few well-measured axes, while genres that exclude each other stay apart."""

    ridge: Ridge
    means: Floats  # of the targets
    axes: Floats  # targets by principal axes, strongest first
    back: Floats  # from the axes to the targets, with the weak axes shrunk
    lone: Bools  # targets with no counterexamples, which are scored by likeness to their songs
    likeness: Floats  # features by lone targets
    leading: Floats  # the labelled songs' first features

    @classmethod
    def fit(
        cls, basis: Floats, weights: Floats, targets: Targets, penalty: float, previous: Ridge | None
    ) -> "Sound":
        """The labelled songs are those with `weights`."""
        states, gram = np.flatnonzero(weights), Gram.of(basis, weights, previous.gram if previous else None)
        ridge = Ridge.fit(basis, gram, targets.given, targets.rejected, penalty, previous)
        deniers = np.setdiff1d(targets.rejected.rows, states)
        counts = np.bincount(targets.given.columns, minlength=targets.count)
        means = np.bincount(targets.given.columns, gram.weights[targets.given.rows], targets.count)
        means = (means / gram.weights.sum()).astype(np.float32)
        lone = (len(states) - counts < np.minimum(_COUNTEREXAMPLES, counts / 2)) & ~targets.inner
        leading = basis[states, : max(_KEPT_FLOATS // len(states), 32)]
        fitted = cls(
            ridge.denied(basis, deniers),
            means,
            *_principal_axes(targets.given, states[spread(len(states), _AXIS_SONGS)]),
            lone,
            np.zeros((basis.shape[1], 0), np.float32),
            leading,
        )
        return replace(fitted, likeness=fitted._likeness(basis, targets)) if lone.any() else fitted

    def shared(self, scores: Floats, features: Floats, sharing: float) -> Floats:
        """The regression's scores for these features, drawn towards what the main axes make of them."""
        along = (scores - self.means) @ self.axes @ self.back + self.means
        scores = scores + np.float32(sharing) * (along - scores)
        scores[..., self.lone] = _LONE_SCORES[0] + features @ self.likeness
        return np.asarray(scores)

    def guides(self, scores: Floats) -> Floats:
        """What the regression expects beyond the targets' frequencies, as short unit vectors."""
        return _unit((scores - self.means) @ self.axes)

    def guides_of(self, basis: Floats) -> Floats:
        """The same from the features, without the scores of every target in between."""
        along = replace(self.ridge, coefficients=self.ridge.coefficients @ self.axes)
        return _unit(along.scores(basis) - self.means @ self.axes)

    def influence(self, features: Floats, target: int, states: Ints) -> Floats:
        """How far one song's score would fall if each labelled song lost the target."""
        kept = self.leading.shape[1]
        if self.lone[target]:
            return np.asarray(self.leading @ features[:kept])
        pull = (design(features) @ self.ridge.inverse)[: kept + 1]
        return np.asarray(design(self.leading) @ pull * self.ridge.gram.weights[states])

    def _likeness(self, basis: Floats, targets: Targets) -> Floats:
        """The mean similarity to each lone target's songs, less that to the songs that were denied it."""
        given, rejected = targets.given.transposed(), targets.rejected.transposed()
        columns = []
        for target in np.flatnonzero(self.lone).tolist():
            carriers, deniers = given.row(target), rejected.row(target)
            total = basis[carriers].sum(axis=0)
            scale = np.ptp(_LONE_SCORES) * len(carriers) / max(float(total @ total), len(carriers))
            doubt = min(1, len(carriers) / (2 * len(deniers) + 1))
            columns.append(scale * (total - doubt * basis[deniers].sum(axis=0)))
        return np.column_stack(columns).astype(np.float32)


def _principal_axes(given: Marks, songs: Ints) -> tuple[Floats, Floats]:
    """The first axes of the targets' covariance, by subspace iteration, and the way back from them."""
    places, columns = given.of_rows(songs)
    together = given.sums(columns, songs[places], np.full(len(places), 1 / len(songs)), given.width)
    means = together.diagonal().copy()
    scales = ((means * (1 - means) + 0.005) ** 0.25)[:, None]  # so that rare targets count too

    def covariance(vectors: Floats) -> Floats:
        return np.asarray(
            (together @ (vectors / scales) - np.outer(means, means @ (vectors / scales))) / scales
        )

    space = covariance(np.random.default_rng(0).standard_normal((len(means), 2 * _AXES), np.float32))
    for _ in range(3):
        space = covariance(basis := np.linalg.qr(space)[0])
    strengths, rotation = np.linalg.eigh(basis.T @ space)
    axes, strengths = basis @ rotation[:, ::-1][:, :_AXES], strengths[::-1][:_AXES].clip(1e-9)
    return axes / scales, (axes * scales * (strengths / strengths[0])).T


def _unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-6))
