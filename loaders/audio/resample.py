"""A change of sample rate by a windowed sinc, as a matrix product, which is quicker than soxr or SciPy."""

from fractions import Fraction
from functools import lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from graphtag.errors import AudioError
from graphtag.loaders.audio.banded import Banded

_REACH = 16  # of the filter to each side, in samples of the lower rate
_CUTOFF = (
    0.975  # as a part of half the lower rate. At 16 kHz it is flat to 6.9 kHz, and 49 dB down from 8.7 kHz.
)
_KAISER_BETA = 5
_LONGEST_PERIOD = 1000  # in samples of the higher rate. All usual pairs of rates repeat within it.
_SHORTEST_STEP = 64  # in samples of the lower rate. BLAS takes a block's rows only if they do not overlap.


def resampled(sound: NDArray[np.float32], old_rate: int, new_rate: int) -> NDArray[np.float32]:
    """Mono sound at the new rate, with no delay. Raises AudioError if a rate is absurd."""
    if old_rate == new_rate:
        return sound
    step, reach, weights = _filter(old_rate, new_rate)
    padded = np.concatenate([np.zeros(reach, np.float32), sound, np.zeros(step + reach, np.float32)])
    frames = sliding_window_view(padded, step + 2 * reach)[::step]
    return weights(frames).ravel()[: round(len(sound) * new_rate / old_rate)]


@lru_cache(8)
def _filter(old_rate: int, new_rate: int) -> tuple[int, int, Banded]:
    """The old samples in a step, how many more it needs on each side, and the weights for its new ones."""
    low, high = sorted((old_rate, new_rate))
    if high > low * _LONGEST_PERIOD:
        raise AudioError(f"Its sample rate of {old_rate:,} Hz cannot be right.")
    period = Fraction(low, high).limit_denominator(_LONGEST_PERIOD)
    fewer, more = np.array(period.as_integer_ratio()) * -(-_SHORTEST_STEP // period.numerator)
    old, new = (more, fewer) if old_rate > new_rate else (fewer, more)
    reach = _REACH * old // fewer + 1
    gaps = (np.arange(-reach, old + reach)[:, None] / old - np.arange(new) / new) * fewer
    near = np.abs(gaps) < _REACH
    weights = np.zeros_like(gaps)
    weights[near] = np.sinc(_CUTOFF * gaps[near]) * (
        np.i0(_KAISER_BETA * np.sqrt(1 - (gaps[near] / _REACH) ** 2)) - 1
    )
    return int(old), int(reach), Banded(weights / weights.sum(axis=0))
