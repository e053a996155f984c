"""From raw scores to the odds of being right, fitted on songs that were scored without their group.

The map is beta calibration (Kull, Silva Filho and Flach, 2017) on softened logarithms, since raw scores
stray outside [0, 1]. It is shared by all labels, but for a term in each label's frequency, and it rises
strictly, so it never changes the order of songs within a label.
"""

from dataclasses import dataclass

import numpy as np

from graphtag.engine.protocol import Bools, Floats

MODEST = 0.7  # what a score stays below when nothing has measured it
_KNEE = 0.4  # where that ceiling starts to bend scores
_SOFTNESS = 0.05
_AS_THEY_ARE = np.array([1.0, 1.0, 0.0, 0.0])  # coefficients that take raw scores for odds
_STIFFNESS = np.array([2.0, 2.0, 20.0, 1.0])  # how strongly the fit holds to them
_LEAST_SLOPE = 0.05


@dataclass(frozen=True)
class Odds:
    coefficients: Floats
    shares: Floats  # each label's share of the labelled songs

    @classmethod
    def unfitted(cls, shares: Floats) -> "Odds":
        return cls(_AS_THEY_ARE, shares)

    @classmethod
    def fit(cls, raw: Floats, truth: Bools, shares: Floats) -> "Odds":
        """Penalised logistic regression by Newton's method. `raw` and `truth` are songs by labels."""
        terms = np.stack(np.broadcast_arrays(*_terms(raw, shares))).reshape(4, -1).astype(np.float64)
        coefficients = _AS_THEY_ARE.copy()
        for _ in range(30):
            odds = _logistic(coefficients @ terms)
            gradient = terms @ (odds - truth.ravel()) + _STIFFNESS * (coefficients - _AS_THEY_ARE)
            curvature = terms * (odds * (1 - odds)) @ terms.T + np.diag(_STIFFNESS)
            free = np.r_[(coefficients[:2] > _LEAST_SLOPE) | (gradient[:2] < 0), True, True]
            step = np.linalg.solve(curvature[np.ix_(free, free)], gradient[free])
            coefficients[free] -= step / max(1, np.abs(step).max())
            coefficients[:2] = np.maximum(coefficients[:2], _LEAST_SLOPE)
            if np.abs(step).max() < 1e-4:
                break
        return cls(coefficients, shares)

    def __call__(self, raw: Floats) -> Floats:
        terms = _terms(raw.astype(np.float64), self.shares)
        return _logistic(sum(c * term for c, term in zip(self.coefficients, terms, strict=True)))


def modest(odds: Floats) -> Floats:
    """The same order, and low scores as they are, but nothing reaches `MODEST`."""
    room = MODEST - _KNEE
    return np.where(odds > _KNEE, _KNEE + room * np.tanh((odds - _KNEE) / room), odds)


def _terms(raw: Floats, shares: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    rarity = np.log(shares / shares.mean()) if len(shares) else shares
    return _soft_log(raw), -_soft_log(1 - raw), _RARITY * rarity, np.ones(1)


_RARITY = 1


def _soft_log(values: Floats) -> Floats:
    """The logarithm well above zero, continued smoothly below."""
    return np.asarray(np.arcsinh(values / _SOFTNESS) + np.float32(np.log(_SOFTNESS / 2)))


def _logistic(values: Floats) -> Floats:
    return np.asarray(1 / (1 + np.exp(-values)))
