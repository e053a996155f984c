"""Whether a song is like the labelled ones at all.

A classifier's confidence barely notices a genre that it was never shown. The share of labelled songs
around a song does. A song's level is a least-squares estimate of the labelled songs' density over the
library's, less one.
"""

from dataclasses import dataclass

import numpy as np

from graphtag.engine.best.groups import Groups
from graphtag.engine.protocol import Bools, Features, Floats, Ints
from graphtag.engine.sampling import spread

_SAMPLE = 2000
_SMOOTHING = 0.01  # added to the features' variances, which sum to 1
_LOW = 0.1  # the quantile of the labelled songs' levels below which a level is low
_GIVEN_UP = 0.03, 0.15  # the least and the greatest share of familiar songs that may be called unsure
_NOISE = 0.15  # a level less than this below zero is no gap in the labels
_GAPS = 0.3  # the share of unlabelled songs with a low level that shows whole kinds of music to lack labels
_REMOTE = 1.15  # times the remoteness that all but one in a hundred labelled songs stay within


@dataclass(frozen=True)
class Familiarity:
    direction: Floats
    usual: float  # the library's mean height along it, which is level 0
    least: float  # the level at which a song is unsure
    farthest: float
    gaps: bool  # whether the library holds much that is unlike the labelled songs
    skew: float  # 1 if the labelled songs are a random sample of the library, and more if they are not
    held_out: Floats  # each state's strangeness to the other groups

    @classmethod
    def fit(cls, points: Features, states: Ints, groups: Groups, unlabelled: Floats) -> "Familiarity":
        """`unlabelled` is the basis of a sample of the other songs."""
        basis = np.asarray(points["basis"])
        recordings = points["recording"] if "recording" in points else np.arange(len(basis), dtype=float)
        shares, own_shares = _shares(recordings), _shares(recordings[states])
        some = spread(len(basis), _SAMPLE)
        variances = np.average(basis[some] ** 2, axis=0, weights=shares[some])
        precision = 1 / (variances + _SMOOTHING)
        # The basis is centred on the songs that the space was fitted on, which may be only a sample.
        excess = np.bincount(states, own_shares, minlength=len(basis)) - shares
        centre = excess.astype(np.float32) @ basis
        direction = precision * centre
        heights = basis @ direction
        usual = float(heights @ shares)
        levels = heights[states] - usual
        sample = groups.number % (1 + len(states) // _SAMPLE) == 0
        songs = basis[states[sample]]
        own = Groups(groups.keys[sample]).sums(songs * own_shares[sample, None])
        levels[sample] -= (songs * own) @ precision

        low = unlabelled @ direction - usual < min(np.quantile(levels[sample], _LOW), -_NOISE)
        share = low.sum() / max(len(low), 1)
        least = min(float(np.quantile(levels[sample], np.clip(share / 2.5, *_GIVEN_UP))), -_NOISE)
        remoteness = points["remoteness"][states, 0]
        farthest = _REMOTE * float(np.quantile(remoteness, 0.99))
        by_chance = variances.sum() * (own_shares.max() - shares.max())
        skew = float(centre @ centre / max(float(by_chance), 1e-6))
        held_out = _strangeness(levels / least, remoteness > farthest)
        return cls(direction, usual, least, farthest, bool(share > _GAPS), skew, held_out)

    def strangeness(self, points: Features) -> Floats:
        """0 where labelled songs are as dense as anywhere, rising to 1 for a song to be unsure of."""
        levels = points["basis"] @ self.direction - self.usual
        return _strangeness(levels / self.least, self.remote(points))

    def remote(self, points: Features) -> Bools:
        """Which songs lie far outside all the labelled ones, as noise or speech among music does."""
        return np.asarray(points["remoteness"][:, 0] > self.farthest)


def _shares(recordings: Floats) -> Floats:
    """Weights that sum to 1, with as much for a recording in several encodings as for one in a single."""
    _, number, copies = np.unique(recordings, return_inverse=True, return_counts=True)
    return np.asarray(1 / (len(copies) * copies[number]), np.float32)


def _strangeness(depths: Floats, remote: Bools) -> Floats:
    return np.asarray(np.clip(depths, remote, 1))
