"""Kernel ridge regression of all labels at once.

Labels that go together are learned together. The labels are rotated onto the principal directions of
their correlations, and a direction is penalised by how little of their variance it holds. Two hundred
moods thus share a few well-measured axes, while genres that exclude each other stay apart.
"""

from dataclasses import dataclass, replace

import numpy as np

from graphtag.engine.best.groups import Groups
from graphtag.engine.best.solvers import Exact, Folded, fold_grams
from graphtag.engine.protocol import Bools, Floats, Ints
from graphtag.engine.sampling import spread
from graphtag.engine.spectrum import eigen

EXACT_UP_TO = 2000  # labelled songs
_INTERCEPT = 1.0  # the constant feature; the larger, the sooner the labelled songs overrule the prior
_REJECTED = -0.5  # the target of a rejected label, where a missing one has 0
_POWER = 1.5
_NORM = 0.25
_LEADING = 8  # directions that choose the penalty
_KEPT_FLOATS = 3_000_000  # of the labelled songs' features, for naming witnesses
_MOST_DENIALS = 500  # a label


@dataclass(frozen=True)
class Ridge:
    """A song's scores are `basis @ weights + offsets`, roughly on the scale of probabilities."""

    weights: Floats
    offsets: Floats
    held_out: Floats  # states by labels: each one's scores as the other groups predict them
    directions: Floats  # labels by directions, strongest first
    penalties: Floats  # one a direction
    squares: Floats  # the spectrum of the Gram matrix,
    axes: Floats  # and its eigenvectors
    leading: Floats  # the states' first features
    grams: Floats | None  # of the folds, where there are folds

    def scores(self, basis: Floats) -> Floats:
        return np.asarray(basis @ self.weights + self.offsets)

    def influence(self, basis: Floats, label: int, groups: Groups) -> Floats:
        """How far one song's score would fall if each state lost the label."""
        inverse = (1 / (self.squares[:, None] + self.penalties)) @ self.directions[label] ** 2
        pull = self.axes @ (_design(basis)[0] @ self.axes * inverse)
        return groups.covariance(self.leading @ pull[: self.leading.shape[1], None], -1)[:, 0]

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
    basis: Floats, states: Ints, labels: Ints, groups: Groups, prior: Floats, grams: Floats | None
) -> Ridge:
    """Regress `labels`, states by labels, on those rows of `basis`, around the labels' `prior` shares."""
    design = _design(basis, states)
    solver = Exact(design, groups) if grams is None else Folded(design, groups, grams)
    targets = _targets(labels)
    shares = targets.mean(axis=0)
    covariance = targets.T @ targets / len(targets) - np.outer(shares, shares)
    scales = (covariance.diagonal() + 0.005) ** _NORM
    strengths, directions = np.linalg.eigh(covariance / np.outer(scales, scales))
    strengths, directions = np.maximum(strengths[::-1], 1e-9), directions[:, ::-1]
    ratios = 2 ** np.round(np.log2(np.minimum(strengths[0] / strengths, 256)) * _POWER)
    targets -= prior
    targets = targets @ (directions / scales[:, None])
    penalties = ratios * solver.penalty(targets[:, :_LEADING], ratios[:_LEADING])
    weights, held_out = solver.solve(targets, penalties)
    back = directions.T * scales
    weights = (weights @ back).astype(np.float32)
    return Ridge(
        weights[1:],
        prior + _INTERCEPT * weights[0],
        prior + held_out.astype(np.float32) @ back,
        directions,
        penalties,
        solver.squares.astype(np.float32),
        solver.axes.astype(np.float32),
        design[:, : max(_KEPT_FLOATS // len(design), 32)].copy(),
        grams,
    )


def updated_grams(
    basis: Floats, states: Ints, keys: Ints, previous: tuple[Ints, Ints, Floats] | None
) -> Floats | None:
    """The folds' Gram matrices, if folds are needed. `previous` holds earlier states, keys and matrices."""
    if len(states) <= EXACT_UP_TO:
        return None
    if previous is None:
        return fold_grams(_design(basis, states), keys)
    old_states, old_keys, grams = previous
    come, gone = np.isin(keys, old_keys, invert=True), np.isin(old_keys, keys, invert=True)
    grams = grams + fold_grams(_design(basis, states[come]), keys[come])
    return grams - fold_grams(_design(basis, old_states[gone]), old_keys[gone])


def _design(basis: Floats, rows: Ints | slice = slice(None)) -> Floats:
    return np.insert(np.asarray(basis[rows]), 0, _INTERCEPT, axis=1)


def _targets(labels: Ints) -> Floats:
    """1 for given, 0 for missing, and less for rejected in so far as other songs are merely silent."""
    targets = (labels > 0).astype(np.float32)
    rows, columns = np.nonzero(labels < 0)
    rejections = np.bincount(columns, minlength=labels.shape[1])
    lacking = len(labels) - targets.sum(axis=0)
    targets[rows, columns] = _REJECTED * (1 - rejections[columns] / lacking[columns])
    return targets
