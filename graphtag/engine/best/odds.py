"""From raw scores to the odds of being right, fitted on songs that were scored without their group.

The map is beta calibration on softened logarithms, since raw scores stray outside [0, 1]. All labels
share it, and it rises strictly, so it never changes the order of songs within a label.
"""

import numpy as np

from graphtag.engine.protocol import Bools, Floats

UNFITTED = np.array([1.0, 1.0, 1.0, 1.0, 0.0])  # the coefficients that take raw scores for odds
MODEST = 0.7  # what a score stays below when nothing has measured it
_KNEE = 0.4  # where that ceiling starts to bend scores
_SOFTNESS = 0.05
_KNOTS = np.array([0.05, 0.2])
_STIFFNESS = np.array([2.0, 2.0, 2.0, 2.0, 1.0])  # how strongly a fit holds to `UNFITTED`
_LEAST_SLOPE = 0.05
_GUESS_SONGS = 150  # the weight of the guess that labels are equally common, where it is made
_SKEWS = 1.2, 2.0  # between these that guess comes into force
_SAMPLE_DOUBT = 30  # in songs: the weight of the guess that the unlabelled are like the labelled
_FOLLOW = 0.5  # how much of a difference between them is followed


def fit(raw: Floats, truth: Bools) -> Floats:
    """The coefficients, by penalised logistic regression with Newton's method."""
    terms = np.vstack([_terms(raw.ravel()), np.ones(raw.size)])
    coefficients = UNFITTED.copy()
    for _ in range(30):
        odds = _logistic(coefficients @ terms)
        gradient = terms @ (odds - truth.ravel()) + _STIFFNESS * (coefficients - UNFITTED)
        curvature = terms * (odds * (1 - odds)) @ terms.T + np.diag(_STIFFNESS)
        free = np.r_[(coefficients[:-1] > _LEAST_SLOPE) | (gradient[:-1] < 0), True]
        step = np.linalg.solve(curvature[np.ix_(free, free)], gradient[free])
        coefficients[free] -= step / max(1, np.abs(step).max())
        coefficients[:-1] = np.maximum(coefficients[:-1], _LEAST_SLOPE)
        if np.abs(step).max() < 1e-4:
            break
    return coefficients


def apply(coefficients: Floats, raw: Floats, shifts: Floats | float) -> Floats:
    """The odds, after adding each label's shift to its log-odds."""
    return _logistic(np.tensordot(coefficients[:-1], _terms(raw), 1) + coefficients[-1] + shifts)


def prior_shifts(counts: Floats, songs: int, unlabelled: Floats, skew: float) -> Floats:
    """In log-odds, how much commoner each label is among the unlabelled songs than among the labelled.

    `counts` of the `songs` have each label, and `unlabelled` holds raw scores of other songs, whose mean
    follows part of such a difference. If the labelled songs are few and no fair sample of the library,
    as `skew` tells, then their counts say more about the owner's start than about the music.
    """
    shares = counts / songs
    seen = (unlabelled.sum(axis=0) + _SAMPLE_DOUBT * shares) / (len(unlabelled) + _SAMPLE_DOUBT)
    guessed = _GUESS_SONGS * np.interp(skew, _SKEWS, (0, 1))
    evened = (counts + guessed * shares.mean()) / (songs + guessed)
    return np.asarray(_FOLLOW * np.log(np.clip(seen / shares, 1 / 3, 3)) + np.log(evened / shares))


def modest(odds: Floats) -> Floats:
    """The same order, and low scores as they are, but nothing reaches `MODEST`."""
    room = MODEST - _KNEE
    return np.where(odds > _KNEE, _KNEE + room * np.tanh((odds - _KNEE) / room), odds)


def _terms(raw: Floats) -> Floats:
    """Rising functions whose sum is the softened log-odds. Each stretch of raw scores has its own."""
    raw = raw.astype(np.float64)
    rising, (low, high) = _soft_log(raw), _soft_log(_KNOTS)
    stretches = np.minimum(rising - low, 0), np.clip(rising, low, high), np.maximum(rising - high, 0)
    return np.stack([*stretches, -_soft_log(1 - raw)])


def _soft_log(values: Floats) -> Floats:
    """The logarithm well above zero, continued smoothly below."""
    return np.asarray(np.arcsinh(values / _SOFTNESS) + np.log(_SOFTNESS / 2))


def _logistic(values: Floats) -> Floats:
    return np.asarray(1 / (1 + np.exp(-values)))
