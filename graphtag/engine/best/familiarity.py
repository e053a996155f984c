"""Whether a song is like the labelled ones at all.

A classifier's confidence barely notices a genre that it was never shown. What does is the share of
labelled songs around a song, here as a least-squares estimate of the ratio between the labelled songs'
density and the library's.
"""

from dataclasses import dataclass

import numpy as np

from graphtag.engine.best.groups import Groups
from graphtag.engine.protocol import Bools, Floats, Ints
from graphtag.engine.sampling import spread

_SAMPLE = 2000
_SMOOTHING = 0.01
_UNSURE = 0.1  # the share of labelled songs that would be called unfamiliar themselves


@dataclass(frozen=True)
class Familiarity:
    direction: Floats
    least: float
    held_out: Bools  # which states are unfamiliar to the other groups

    @classmethod
    def fit(cls, basis: Floats, states: Ints, groups: Groups) -> "Familiarity":
        library = np.asarray(basis[spread(len(basis), _SAMPLE)])
        precision = 1 / ((library**2).mean(axis=0) + _SMOOTHING)
        labelled = np.asarray(basis[states])
        direction = precision * labelled.mean(axis=0)
        levels = labelled @ direction
        for members in groups.by_size():
            block = labelled[members]
            levels[members] -= (block @ (precision * block.sum(axis=1))[..., None])[..., 0] / len(states)
        least = float(np.quantile(levels, _UNSURE))
        return cls(direction, least, levels < least)

    def unsure(self, basis: Floats) -> Bools:
        return np.asarray(basis @ self.direction < self.least)
