"""Two ways to solve ridge regression and to predict each song without its group.

Both regress `targets`, states by columns, on the states' rows of `basis`, with a penalty for each column.
`squares` and `axes` are the eigenvalues and eigenvectors of the design's Gram matrix.
"""

from collections.abc import Iterator

import numpy as np

from graphtag.engine.best.groups import Groups
from graphtag.engine.protocol import Floats, Ints
from graphtag.engine.spectrum import eigen, principal_axes

FOLDS = 5
_EXACT_SONGS, _EXACT_GROUP = 2000, 400
_PENALTIES = 2.0 ** np.arange(-4, 6)
_DOUBT = 0.2  # in songs' errors: the cost of doubling or halving the penalty of 1, squared
_REFINEMENTS = 1
_BLOCK = 512


def needs_folds(groups: Groups) -> bool:
    """Whether there are too many songs, in all or in one group, to leave out each group in turn."""
    return bool(len(groups.keys) > _EXACT_SONGS or groups.sizes.max() > _EXACT_GROUP)


class Exact:
    """Leaves out one group at a time, in closed form."""

    def __init__(self, basis: Floats, states: Ints, groups: Groups) -> None:
        self._groups = groups
        white = groups.covariance(design(basis, states).astype(np.float64), -0.5)
        self.squares, self.axes = principal_axes(white)
        self._places = white @ self.axes

    def penalty(self, targets: Floats, ratios: Floats) -> float:
        """The factor on the columns' penalty `ratios` that predicts unseen groups best."""
        shares = 1 / np.sqrt(self._groups.sizes[self._groups.number])
        tried = np.tile(targets, len(_PENALTIES))
        errors = shares @ (tried - self.solve(tried, np.outer(_PENALTIES, ratios).ravel())[1]) ** 2
        misfit = shares.sum() * np.log(errors.reshape(len(_PENALTIES), -1).sum(axis=1) + 1e-9)
        cost = misfit + _DOUBT * np.log2(_PENALTIES) ** 2
        # A weighted mean and not the winner, so that one more label cannot make every score jump.
        return float(2 ** np.average(np.log2(_PENALTIES), weights=np.exp(cost.min() - cost)))

    def solve(self, targets: Floats, penalties: Floats) -> tuple[Floats, Floats]:
        """The weights, and each song's prediction by the other groups."""
        white = self._groups.covariance(targets.astype(np.float64), -0.5)
        weights = self._places.T @ white / (self.squares[:, None] + penalties)
        residuals = white - self._places @ weights
        for members in self._groups.by_size():
            places, block = self._places[members], residuals[members]
            for penalty in np.unique(penalties):
                leverage = places / (self.squares + penalty) @ places.mT
                columns = penalties == penalty
                block[..., columns] = np.linalg.solve(
                    np.eye(members.shape[1]) - leverage, block[..., columns]
                )
            residuals[members] = block
        return self.axes @ weights, targets - self._groups.covariance(residuals, 0.5)


class Folded:
    """Leaves out a fifth of the groups at a time, from the folds' Gram matrices. For any number of songs."""

    def __init__(self, basis: Floats, states: Ints, groups: Groups, grams: Floats) -> None:
        self._basis, self._states, self._groups = basis, states, groups
        whole = grams.sum(axis=0)
        self._others = (whole - grams).astype(np.float32)
        self.squares, self.axes = (part.astype(np.float32) for part in eigen(whole))

    def penalty(self, targets: Floats, ratios: Floats) -> float:
        """Among this many songs the penalty hardly matters."""
        return 1.0

    def solve(self, targets: Floats, penalties: Floats) -> tuple[Floats, Floats]:
        """The weights, and each song's prediction by the other folds."""
        work, penalties = self._groups.covariance(targets, -1), penalties.astype(np.float32)
        moments = np.zeros((FOLDS, len(self.axes), targets.shape[1]), np.float32)
        for fold, moment in enumerate(moments):
            for songs, features in self._blocks(fold):
                moment += features.T @ work[songs]
        total = moments.sum(axis=0)
        for fold, moment in enumerate(moments):
            weights = self._without(fold, total - moment, penalties)
            for songs, features in self._blocks(fold):
                work[songs] = features @ weights
        return self._inverse(total, penalties, 1), work

    def _blocks(self, fold: int) -> Iterator[tuple[Ints, Floats]]:
        """A fold's songs with their design, in pieces that stay in the processor's cache."""
        songs = np.flatnonzero(self._groups.keys % FOLDS == fold)
        for start in range(0, len(songs), _BLOCK):
            block = songs[start : start + _BLOCK]
            yield block, design(self._basis, self._states[block])

    def _without(self, fold: int, moments: Floats, penalties: Floats) -> Floats:
        """Iterative refinement: the other folds' Gram matrix is nearly a multiple of the whole one."""
        share = 1 - 1 / FOLDS
        weights = self._inverse(moments, penalties, share)
        for _ in range(_REFINEMENTS):
            left = moments - self._others[fold] @ weights - penalties * weights
            weights += self._inverse(left, penalties, share)
        return weights

    def _inverse(self, moments: Floats, penalties: Floats, share: float) -> Floats:
        return self.axes @ (self.axes.T @ moments / (share * self.squares[:, None] + penalties))


def design(basis: Floats, rows: Ints | slice = slice(None)) -> Floats:
    """A constant feature, then the basis."""
    return np.insert(np.asarray(basis)[rows], 0, 1, axis=1)


def fold_grams(basis: Floats, states: Ints, keys: Ints, previous: tuple[Ints, Ints, Floats] | None) -> Floats:
    """The folds' Gram matrices. `previous` holds earlier states, keys and matrices.

    They are sums over whole groups, so only the groups that changed are added or taken away.
    """
    size = basis.shape[1] + 1
    old_states, old_keys, grams = previous or (states[:0], keys[:0], np.zeros((FOLDS, size, size)))
    grams = np.array(grams)
    for sign, rows, own, other in ((1, states, keys, old_keys), (-1, old_states, old_keys, keys)):
        changed = np.isin(own, other, invert=True)
        for fold in np.unique(own[changed] % FOLDS):
            songs = changed & (own % FOLDS == fold)
            white = Groups(own[songs]).covariance(design(basis, rows[songs]), -0.5)
            grams[fold] += sign * (white.T @ white)
    return grams
