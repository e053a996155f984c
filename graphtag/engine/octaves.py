"""Whether a tempo is half or twice what was estimated, by the known tempi of like-sounding songs."""

from collections.abc import Sequence

import numpy as np

_FACTORS = np.array([0.5, 1, 2])
_NEAR = 0.12  # in octaves: how far apart two tempi are that still count as alike
_MIN_CHANCE = 0.02  # so that a few neighbours can overrule the surest estimate


def settle(octaves: Sequence[float], neighbours: Sequence[Sequence[float]]) -> tuple[float, float]:
    """The likeliest of half, once and twice the estimate, and its chance.

    `octaves` is the estimate and the three chances from the sound alone. Each neighbour is its known tempo
    and its own estimate. It speaks for a tempo near its own, and more so if its estimate was the same as
    this song's, since it then shows how the owner counts this kind of rhythm.
    """
    estimate, *chances = octaves
    if not neighbours:
        return estimate, chances[1]
    known, estimated = np.array(neighbours, float).T
    agreeing = _alike(known, estimate * _FACTORS[:, None])
    corrected = agreeing * _alike(estimated, estimate)
    odds = np.maximum(chances, _MIN_CHANCE) * (1 + agreeing.sum(axis=1)) * (1 + corrected.sum(axis=1)) ** 2
    best = int(odds.argmax())
    return round(estimate * float(_FACTORS[best]), 1), round(float(sum(chances) * odds[best] / odds.sum()), 3)


def _alike(one: np.ndarray, other: np.ndarray | float) -> np.ndarray:
    weights: np.ndarray = np.exp(-np.square(np.log2(one / other) / _NEAR))
    return weights
