"""What a step from one song to the next costs in a DJ's set. A step that breaks a rule costs infinity.

The costs add to the square of the songs' distance in sound, which is about 1 for unrelated songs.
"""

import numpy as np

from graphtag.engine.protocol import Bools, Floats, Ints

_FULL_TEMPO_STEP = 0.05
_ENERGY_STEP = 0.06  # for one level. It grows with the square, so that a climb is spread over the set.
LOWEST_ENERGY, HIGHEST_ENERGY = 1, 10


def mixing_costs(tempi: Floats, keys: Ints, keys_mix: Bools, largest_step: float) -> Floats:
    """`keys` index the square `keys_mix`. `largest_step` is a share of the slower tempo, such as 0.04."""
    steps = (np.maximum.outer(tempi, tempi) / np.minimum.outer(tempi, tempi) - 1) / largest_step
    allowed = (steps <= 1 + 1e-9) & keys_mix[np.ix_(keys, keys)]
    return np.asarray(np.where(allowed, _FULL_TEMPO_STEP * steps**2, np.inf))


def energy_costs(before: Floats, after: Floats, *, rising: bool) -> Floats:
    """For a step from each of `before` to each of `after`. Energy may stay, but never turn back."""
    change = (after[None] - before[:, None]) * (1 if rising else -1)
    return np.asarray(np.where(change >= 0, _ENERGY_STEP * change**2, np.inf))
