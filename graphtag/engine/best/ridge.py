"""Kernel ridge regression of all labels at once.

Labels that go together are learned together. The labels are rotated onto the principal directions of
their covariance, and a direction is penalised by how little of their variance it holds. Two hundred
moods thus share a few well-measured axes, while genres that exclude each other stay apart.
"""

from dataclasses import dataclass, replace

import numpy as np

from graphtag.engine.best.groups import Groups
from graphtag.engine.best.solvers import Exact, Folded, design
from graphtag.engine.protocol import Bools, Floats, Ints
from graphtag.engine.sampling import spread

_REJECTED = -0.5  # the target of a rejected label, where a missing one has 0
_EVENING = 0.25  # labels are divided by this power of their variance, so that rare ones count too
_STEEPNESS = 1.5  # a direction's penalty is this power of how much weaker it is than the first
_LEADING = 8  # directions that choose the first penalty
_GAIN_DOUBT = 1.0  # in examples: how strongly a label's gain is held to 1
_KEPT_FLOATS = 3_000_000  # of the labelled songs' features, for naming witnesses
_MOST_DENIALS = 500  # a label
_LONE_SCORES = 0.1, 0.7  # of the library's average song, and of the average song with the label


@dataclass(frozen=True)
class Ridge:
    """A song's scores are `basis @ weights + offsets`, roughly on the scale of probabilities."""

    weights: Floats
    offsets: Floats
    held_out: Floats  # states by labels: each one's scores as the other groups predict them
    directions: Floats  # labels by directions, strongest first
    penalties: Floats  # one a direction
    gains: Floats  # one a label: undoes the shrinking of a label that proves easier than its directions
    lone: Bools  # labels with no counterexamples, which are scored by likeness to their songs
    squares: Floats  # the eigenvalues of the design's Gram matrix,
    axes: Floats  # and its eigenvectors
    leading: Floats  # the first columns of the design
    grams: Floats | None  # of the folds, where there are folds

    def scores(self, basis: Floats) -> Floats:
        return np.asarray(basis @ self.weights + self.offsets)

    def influence(self, basis: Floats, label: int, groups: Groups) -> Floats:
        """How far one song's score would fall if each state lost the label (if lone, in proportion)."""
        kept = self.leading.shape[1]
        if self.lone[label]:
            return self.leading[:, 1:] @ basis[0, : kept - 1]
        inverse = (1 / (self.squares[:, None] + self.penalties)) @ self.directions[label] ** 2
        pull = self.axes[:kept] @ (design(basis)[0] @ self.axes * inverse) * self.gains[label]
        return groups.covariance(self.leading @ pull[:, None], -1)[:, 0]

    def denied(self, basis: Floats, rows: Ints, denials: Bools) -> "Ridge":
        """Learn from songs that have only rejections (`denials` is `rows` by labels), label by label.

        This is the regression's own update for further examples, which leaves the other labels alone.
        """
        weights = self.weights.copy()
        known = self.squares / (self.squares + 1)
        for label in np.flatnonzero(denials.any(axis=0)):
            rejected = rows[denials[:, label]]
            songs = np.asarray(basis[rejected[spread(len(rejected), _MOST_DENIALS)]])
            doubt = songs - (songs @ self.axes[1:] * known) @ self.axes[1:].T
            excess = np.maximum(songs @ weights[:, label] + self.offsets[label], 0)
            weights[:, label] -= doubt.T @ np.linalg.solve(doubt @ songs.T + np.eye(len(songs)) / 2, excess)
        return replace(self, weights=weights)


def fit(
    basis: Floats, states: Ints, labels: Ints, groups: Groups, lone: Bools, grams: Floats | None
) -> Ridge:
    """Regress `labels`, states by labels, on those rows of `basis`; by folds, if given their `grams`."""
    solver = Exact(basis, states, groups) if grams is None else Folded(basis, states, groups, grams)
    targets, means = _centred_targets(labels)
    covariance = targets.T @ targets / len(targets)
    scales = (covariance.diagonal() + 0.005) ** _EVENING
    directions, ratios = _directions(covariance / np.outer(scales, scales))
    rotated, back = targets @ (directions / scales[:, None]), directions.T * scales
    penalties = ratios * solver.penalty(rotated[:, :_LEADING], ratios[:_LEADING])
    weights, held_out = (
        part.astype(np.float32, copy=False) @ back for part in solver.solve(rotated, penalties)
    )
    gains = _gains(held_out, targets)
    weights *= gains
    held_out *= gains
    weights[0] += means
    held_out += means
    for label in np.flatnonzero(lone):
        weights[:, label], held_out[:, label] = _likeness(
            np.asarray(basis[states]), labels[:, label] > 0, groups
        )
    spectrum = solver.squares.astype(np.float32), solver.axes.astype(np.float32)
    leading = design(basis[:, : max(_KEPT_FLOATS // len(states), 32)], states)
    return Ridge(
        weights[1:], weights[0], held_out, directions, penalties, gains, lone, *spectrum, leading, grams
    )


def _centred_targets(labels: Ints) -> tuple[Floats, Floats]:
    """1 for given, 0 for missing, and less for rejected in so far as other songs are merely silent."""
    targets = (labels > 0).astype(np.float32)
    rows, columns = np.divmod(np.flatnonzero(labels < 0), labels.shape[1])
    rejections = np.bincount(columns, minlength=labels.shape[1])
    lacking = len(labels) - targets.sum(axis=0)
    targets[rows, columns] = _REJECTED * (1 - rejections[columns] / lacking[columns])
    means = targets.mean(axis=0)
    targets -= means
    return targets, means


def _directions(covariance: Floats) -> tuple[Floats, Floats]:
    """Principal directions, and their penalties against the first's. Powers of two let solvers share work."""
    strengths, directions = np.linalg.eigh(covariance)
    strengths = np.maximum(strengths[::-1], 1e-9)
    exponents = np.round(np.minimum(_STEEPNESS * np.log2(strengths[0] / strengths), 10))
    return directions[:, ::-1], 2**exponents


def _gains(held_out: Floats, targets: Floats) -> Floats:
    """The slope of each label's targets on its held-out scores, drawn towards 1."""
    agreement, power = np.einsum("ij,ij->j", held_out, targets), np.einsum("ij,ij->j", held_out, held_out)
    return np.asarray(np.clip((agreement + _GAIN_DOUBT) / (power + _GAIN_DOUBT), 1, 8))


def _likeness(basis: Floats, carriers: Bools, groups: Groups) -> tuple[Floats, Floats]:
    """The weights and held-out scores of the mean similarity to a label's songs."""
    low, high = _LONE_SCORES
    songs = basis * carriers[:, None]
    total = songs.sum(axis=0)
    scale = (high - low) * carriers.sum() / max(float(total @ total), float(carriers.sum()))
    return np.r_[low, scale * total], low + scale * (basis * (total - groups.sums(songs))).sum(axis=1)
