"""Two ways to solve ridge regression and to predict each song without its group.

Both take `design`, songs by features, and `targets`, songs by columns, with a penalty for each column.
`squares` and `axes` are the eigenvalues and eigenvectors of the design's Gram matrix.
"""

import numpy as np

from graphtag.engine.best.groups import Groups
from graphtag.engine.protocol import Floats, Ints
from graphtag.engine.spectrum import eigen, principal_axes

FOLDS = 5
_PENALTIES = 2.0 ** np.arange(-4, 6)
_DOUBT = 0.2  # in songs' errors: the cost of doubling or halving the penalty of 1, squared
_REFINEMENTS = 3


class Exact:
    """Leaves out one group at a time, in closed form. For up to a few thousand songs."""

    def __init__(self, design: Floats, groups: Groups) -> None:
        self._groups = groups
        white = groups.covariance(design.astype(np.float64), -0.5)
        self.squares, self.axes = principal_axes(white)
        self._places = white @ self.axes

    def penalty(self, targets: Floats, ratios: Floats) -> float:
        """The factor on the columns' penalty `ratios` that predicts unseen groups best."""
        shares = 1 / np.sqrt(self._groups.sizes[self._groups.number])
        errors = np.array([shares @ (targets - self.solve(targets, p * ratios)[1]) ** 2 for p in _PENALTIES])
        misfit = shares.sum() * np.log(errors.sum(axis=1) + 1e-9)
        return float(_PENALTIES[np.argmin(misfit + _DOUBT * np.log2(_PENALTIES) ** 2)])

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

    def __init__(self, design: Floats, groups: Groups, grams: Floats) -> None:
        self._design, self._groups = design, groups
        self._others = (grams.sum(axis=0) - grams).astype(np.float32)
        self.squares, self.axes = (part.astype(np.float32) for part in eigen(grams.sum(axis=0)))

    def penalty(self, targets: Floats, ratios: Floats) -> float:
        """Among this many songs the penalty hardly matters."""
        return 1.0

    def solve(self, targets: Floats, penalties: Floats) -> tuple[Floats, Floats]:
        """The weights, and each song's prediction by the other folds."""
        weighted, penalties = self._groups.covariance(targets, -1), penalties.astype(np.float32)
        folds = [np.flatnonzero(self._groups.keys % FOLDS == fold) for fold in range(FOLDS)]
        parts = [self._design[fold] for fold in folds]
        moments = np.array([part.T @ weighted[fold] for part, fold in zip(parts, folds, strict=True)])
        total, held_out = moments.sum(axis=0), np.empty_like(targets)
        for fold, part, gram, moment in zip(folds, parts, self._others, total - moments, strict=True):
            # The other folds' Gram matrix is nearly a multiple of the whole one, whose inverse is known.
            weights = self._inverse(moment, penalties, 1 - 1 / FOLDS)
            for _ in range(_REFINEMENTS - 1):
                weights += self._inverse(
                    moment - gram @ weights - penalties * weights, penalties, 1 - 1 / FOLDS
                )
            held_out[fold] = part @ weights
        return self._inverse(total, penalties, 1), held_out

    def _inverse(self, moments: Floats, penalties: Floats, share: float) -> Floats:
        return self.axes @ (self.axes.T @ moments / (share * self.squares[:, None] + penalties))


def fold_grams(design: Floats, keys: Ints) -> Floats:
    """Each fold's Gram matrix. It is a sum over whole groups, so groups can be added and taken away."""
    grams = np.zeros((FOLDS, design.shape[1], design.shape[1]))
    for fold in np.unique(keys % FOLDS):
        songs = keys % FOLDS == fold
        white = Groups(keys[songs]).covariance(design[songs], -0.5)
        grams[fold] = white.T @ white
    return grams
