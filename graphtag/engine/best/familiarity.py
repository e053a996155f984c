"""Whether a song is like the labelled ones at all.

A classifier's confidence barely notices a genre that it was never shown. The share of labelled songs
around a song does. A song's level is a least-squares estimate of the labelled songs' density over the
library's, less one.
"""

from dataclasses import dataclass

import numpy as np

from graphtag.engine.protocol import Bools, Features, Floats, Ints
from graphtag.engine.sampling import spread

_SAMPLE = 2000
_SMOOTHING = 0.01  # added to the features' variances, which sum to 1
_LOW = 0.1  # the quantile of the labelled songs' levels below which a level is low
_GIVEN_UP = 0.03, 0.15  # the least and the greatest share of familiar songs that may be called unsure
_NOISE = 0.15  # a level less than this below zero is no gap in the labels
_GAPS = 0.3  # the share of unlabelled songs with a low level that shows whole kinds of music to lack labels
_REMOTE = 1.15  # times the remoteness that all but one in a hundred labelled songs stay within
_GUESS_SONGS = 150  # the weight of the guess that labels are equally common, where it is made
_START = 80  # labelled songs, past which it fades
_SKEWS = 1.2, 2.0  # between these that guess comes into force
_SAMPLE_DOUBT = 30  # in songs: the weight of the guess that the unlabelled are like the labelled
_FOLLOW = 0.5  # how much of a difference between them is followed


@dataclass(frozen=True)
class Familiarity:
    direction: Floats
    usual: float  # the library's mean height along it, which is level 0
    least: float  # the level at which a song is unsure
    farthest: float
    gaps: bool  # whether the library holds much that is unlike the labelled songs
    skew: float  # 1 if the labelled songs are a random sample of the library, and more if they are not

    @classmethod
    def fit(cls, points: Features, states: Ints, groups: Ints, unlabelled: Floats) -> "Familiarity":
        """`groups` has a number a state. `unlabelled` is the basis of a sample of the other songs."""
        basis = points["basis"]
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
        sample = np.unique(groups, return_inverse=True)[1] % (1 + len(states) // _SAMPLE) == 0
        songs, order = basis[states[sample]], np.argsort(groups[sample], kind="stable")
        found, firsts = np.unique(groups[sample][order], return_index=True)
        sums = np.add.reduceat((songs * own_shares[sample, None])[order], firsts)
        levels[sample] -= (songs * sums[np.searchsorted(found, groups[sample])]) @ precision

        low = unlabelled @ direction - usual < min(np.quantile(levels[sample], _LOW), -_NOISE)
        share = low.sum() / max(len(low), 1)
        least = min(float(np.quantile(levels[sample], np.clip(share / 2.5, *_GIVEN_UP))), -_NOISE)
        remoteness = points["remoteness"][states, 0]
        farthest = _REMOTE * float(np.quantile(remoteness, 0.99))
        by_chance = variances.sum() * (own_shares.max() - shares.max())
        skew = float(centre @ centre / max(float(by_chance), 1e-6))
        return cls(direction, usual, least, farthest, bool(share > _GAPS), skew)

    def strangeness(self, basis: Floats, remote: Bools) -> Floats:
        """0 where labelled songs are as dense as anywhere, rising to 1 for a song to be unsure of."""
        return np.asarray(np.clip((basis @ self.direction - self.usual) / self.least, remote, 1))

    def remote(self, remoteness: Floats) -> Bools:
        """Which songs lie far outside all the labelled ones, as noise or speech among music does."""
        return np.asarray(remoteness[:, 0] > self.farthest)

    def shifts(self, counts: Ints, songs: int, typical: Floats, others: int) -> Floats:
        """In log-odds, how much commoner each target is among the unlabelled songs than among the labelled.

        `counts` of the `songs` have each target, and `typical` is the mean raw score of some `others`, which
        follows part of such a difference. If the labelled songs are few and no fair sample of the
        library, then their counts say more about the owner's start than about the music.
        """
        shares = counts / songs
        seen = (others * typical + _SAMPLE_DOUBT * shares) / (others + _SAMPLE_DOUBT)
        guessed = _GUESS_SONGS * np.interp(self.skew, _SKEWS, (0, 1)) * min(1, _START / songs) ** 2
        evened = (counts + guessed * shares.mean()) / (songs + guessed)
        shifts = _FOLLOW * np.log(np.clip(seen / shares, 1 / 3, 3)) + np.log(evened / shares)
        return np.asarray(shifts, np.float32)


def _shares(recordings: Floats) -> Floats:
    """Weights that sum to 1, with as much for a recording in several encodings as for one in a single."""
    _, number, copies = np.unique(recordings, return_inverse=True, return_counts=True)
    return np.asarray(1 / (len(copies) * copies[number]), np.float32)
