"""Ridge regression of all targets at once, which can leave out any songs in closed form."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from graphtag.engine.best.marks import Marks
from graphtag.engine.best.ties import Batch
from graphtag.engine.protocol import Floats, Ints
from graphtag.engine.sampling import spread

_CONSTANT = 10.0  # the first feature, large enough to escape the penalty
_REJECTED = 0.5  # how far below a missing label a rejected one lies
_MOST_DENIALS = 500  # a target
_ROUNDING = 1e-3
_BLOCK = 4096


@dataclass(frozen=True)
class Gram:
    """The weighted Gram matrix of the songs' features. `weights` has 0 for songs that are not in it."""

    weights: Floats
    matrix: Floats

    @classmethod
    def of(cls, features: Any, weights: Floats, previous: "Gram | None" = None) -> "Gram":
        """`previous`, if it is of the same features, leaves only the songs whose weight changed to add."""
        size = features[:1].shape[1] + 1
        changes = weights - previous.weights if previous else weights
        matrix = np.array(previous.matrix) if previous else np.zeros((size, size))
        for sign in (1, -1):
            rows = np.flatnonzero(sign * changes > 0)
            for start in range(0, len(rows), _BLOCK):
                block = rows[start : start + _BLOCK]
                scaled = design(features[block]) * np.sqrt(sign * changes[block, None])
                matrix += sign * (scaled.T @ scaled)
        return cls(weights, matrix)


@dataclass(frozen=True)
class Ridge:
    """A song's scores are `design(features) @ coefficients`, roughly on the scale of probabilities."""

    gram: Gram
    inverse: Floats  # of the penalised Gram matrix
    coefficients: Floats
    given: Marks
    rejected: Marks
    depths: Floats  # one a target: how far a rejection lies below zero
    gained: Floats  # for each target, the weighted sum of the design of the songs that have it

    @classmethod
    def fit(
        cls,
        features: Any,
        gram: Gram,
        given: Marks,
        rejected: Marks,
        penalty: float,
        previous: "Ridge | None" = None,
    ) -> "Ridge":
        """`previous`, if it is of the same features, leaves only the songs that changed to add."""
        inverse = np.linalg.inv(gram.matrix + penalty * np.eye(len(gram.matrix))).astype(np.float32)
        if previous and previous.given.width == given.width:
            changed = given.differs(previous.given) | (gram.weights != previous.gram.weights)
            gained: Floats = previous.gained - _moments(
                features, previous.gram.weights * changed, previous.given
            )
            gained += _moments(features, gram.weights * changed, given)
        else:
            gained = _moments(features, gram.weights, given)
        # Rounding must not leave a trace of songs that are gone.
        gained[0] = _CONSTANT * np.bincount(given.columns, gram.weights[given.rows], given.width)
        lost = _moments(features, gram.weights, rejected)
        carriers, deniers = gained[0] / np.float32(_CONSTANT), lost[0] / np.float32(_CONSTANT)
        # Where every song without a label was denied it, a rejection says no more than silence would.
        depths = _REJECTED * (1 - deniers / np.maximum(gram.weights.sum() - carriers, 1e-6)).clip(0, 1)
        return cls(gram, inverse, inverse @ (gained - lost * depths), given, rejected, depths, gained)

    def moved(self, was: Ints) -> "Ridge | None":
        """As a `previous` for songs that were in these rows, or -1. None if one that counted is gone."""
        weights = np.append(self.gram.weights, np.float32(0))[was]
        if np.count_nonzero(weights) < np.count_nonzero(self.gram.weights):
            return None
        gram = Gram(weights, self.gram.matrix)
        return replace(self, gram=gram, given=self.given.take(was), rejected=self.rejected.take(was))

    def scores(self, features: Floats) -> Floats:
        return np.asarray(features @ self.coefficients[1:] + _CONSTANT * self.coefficients[0])

    def scores_without(self, queries: Floats, features: Any, batch: Batch) -> Floats:
        """From songs by views by features, their scores as if the batch's hidden songs had no labels.

        Leaving out songs takes a multiple of their residuals from a score. That equals moving the query
        along their features and subtracting their targets, which costs nothing per target.
        """
        count, views = queries.shape[:2]
        moved, pairs = design(queries), []
        for songs, members, scaled, pulls in self._hidden_sets(features, batch):
            leverage = np.eye(members.shape[1], dtype=np.float32) - pulls @ scaled.mT
            flat = moved[songs].reshape(len(songs), -1, moved.shape[2])
            shares = np.linalg.solve(leverage, pulls @ flat.mT).mT
            moved[songs] += (shares @ scaled).reshape(*songs.shape, views, -1)
            cells = (songs[..., None] * views + np.arange(views)).reshape(len(songs), -1, 1)
            amounts = shares * np.sqrt(self.gram.weights[members])[:, None]
            pairs.append([part.ravel() for part in np.broadcast_arrays(cells, members[:, None], amounts)])
        scores = moved.reshape(-1, moved.shape[2]) @ self.coefficients
        if pairs:
            cells, members, amounts = map(np.concatenate, zip(*pairs, strict=True))
            scores -= self.given.sums(cells, members, amounts, len(scores))
            if len(self.rejected.columns):
                scores += self.depths * self.rejected.sums(cells, members, amounts, len(scores))
        return np.asarray(scores.reshape(count, views, self.given.width))

    def shares_without(self, batch: Batch) -> Floats:
        """Songs by targets: each target's share of the labelled songs that are not hidden."""
        weights = self.gram.weights
        keys, place = np.unique(batch.hidden, return_inverse=True)
        rows = self._hidden_rows(batch)
        sets = np.searchsorted(keys, batch.keys[rows])
        left = self.gained[0] / np.float32(_CONSTANT) - self.given.sums(sets, rows, weights[rows], len(keys))
        total = weights.sum() - np.bincount(sets, weights[rows], len(keys)).astype(np.float32)
        return np.asarray((left * (left > _ROUNDING) / np.maximum(total[:, None], _ROUNDING))[place])

    def denied(self, features: Any, rows: Ints) -> "Ridge":
        """Learn from songs that have only rejections, which leaves the other targets alone.

        This is the regression's own update for further examples, one target at a time.
        """
        coefficients = self.coefficients.copy()
        places, targets = self.rejected.of_rows(rows)
        for target in np.unique(targets):
            deniers = rows[places[targets == target]]
            songs = design(features[deniers[spread(len(deniers), _MOST_DENIALS)]])
            pulls, excess = songs @ self.inverse, np.maximum(songs @ coefficients[:, target], 0)
            coefficients[:, target] -= (
                np.linalg.solve(pulls @ songs.T + np.eye(len(songs)) / 2, excess) @ pulls
            )
        return replace(self, coefficients=coefficients)

    def _hidden_rows(self, batch: Batch) -> Ints:
        return batch.hidden_rows[self.gram.weights[batch.hidden_rows] > 0]

    def _hidden_sets(self, features: Any, batch: Batch) -> Iterator[tuple[Ints, Ints, Floats, Floats]]:
        """Sets of one shape at a time: the batch's songs, the hidden rows, their features and pulls."""
        rows = self._hidden_rows(batch)
        rows = rows[np.argsort(batch.keys[rows], kind="stable")]
        keys, firsts, sizes = np.unique(batch.keys[rows], return_index=True, return_counts=True)
        order = np.argsort(batch.hidden, kind="stable")
        starts, ends = (np.searchsorted(batch.hidden[order], keys, side=side) for side in ("left", "right"))
        scaled = design(features[rows]) * np.sqrt(self.gram.weights[rows, None])
        pulls = scaled @ self.inverse
        for size, count in set(zip(sizes.tolist(), (ends - starts).tolist(), strict=True)):
            sets = (sizes == size) & (ends - starts == count)
            members = firsts[sets, None] + np.arange(size)
            yield order[starts[sets, None] + np.arange(count)], rows[members], scaled[members], pulls[members]


def design(features: Floats) -> Floats:
    """A constant, then the features."""
    whole = np.empty((*features.shape[:-1], features.shape[-1] + 1), np.float32)
    whole[..., 0], whole[..., 1:] = _CONSTANT, features
    return whole


def _moments(features: Any, weights: Floats, marks: Marks) -> Floats:
    """For each target, a column with the weighted sum of its songs' design."""
    sums, counted = np.zeros((marks.width, features[:1].shape[1] + 1), np.float32), np.flatnonzero(weights)
    places, targets = marks.of_rows(counted)
    songs = Marks.at(targets, counted[places], (marks.width, len(weights)))
    for target in np.flatnonzero(np.diff(songs.starts)).tolist():
        rows = songs.row(target)
        for start in range(0, len(rows), 256):  # Blocks that stay in the processor's cache.
            block = rows[start : start + 256]
            sums[target, 1:] += weights[block] @ features[block]
        sums[target, 0] = _CONSTANT * weights[rows].sum()
    return sums.T
