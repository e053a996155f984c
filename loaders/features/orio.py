"""The features of Orio and Piva (2013), section 2.2: an MFCC Gaussian and a Rhythm Pattern."""

from functools import cache

import numpy as np
from scipy import fft

from graphtag.loaders.audio.decode import Samples
from graphtag.loaders.features.banded import Banded
from graphtag.loaders.features.spectra import (
    SHORT_HZ,
    SHORT_RATE,
    Spectra,
    average,
    centred,
    covariance,
    flat,
)

# Zwicker's first 23 critical bands. Sound ends at 8 kHz, so the last holds only what masking spreads to it.
BARK_EDGES = (
    *(0, 100, 200, 300, 400, 510, 630, 770, 920, 1080, 1270, 1480),
    *(1720, 2000, 2320, 2700, 3150, 3700, 4400, 5300, 6400, 7700, 9500, 12000),
)
MODULATION_HZ = np.arange(1, 121) * SHORT_RATE / 1024
_FLUCTUATION_STRENGTH = (2 / (MODULATION_HZ / 4 + 4 / MODULATION_HZ)).astype(np.float32)
_BANDS = np.arange(len(BARK_EDGES) - 1)
_LISTENING_LEVEL_DB = 75
_VARIANCE_FLOOR = 1e-3  # In dB squared. It lets even a drone's covariance invert.


def mfcc_gaussian(spectra: Spectra, *, seconds: float | None = None) -> tuple[Samples, Samples]:
    """Mean (39) and covariance (39, 39) of 13 MFCC with their first and second derivatives.

    `seconds` keeps only that much of the first excerpt (the paper has 6); the default is all of them.
    """
    mfcc = _excerpt(spectra.mfcc, seconds)
    first = derivative(mfcc)
    frames = flat(np.concatenate([mfcc[:, 4:-4], first[:, 2:-2], derivative(first)], axis=2))
    matrix = covariance(frames)
    return average(frames), matrix + np.diag(_VARIANCE_FLOOR + 1e-3 * matrix.diagonal())


def derivative(frames: Samples) -> Samples:
    """The least-squares slope over five frames; two frames are lost at each end."""
    slope: Samples = (frames[:, 3:-1] - frames[:, 1:-3] + 2 * (frames[:, 4:] - frames[:, :-4])) / 10
    return slope


def rhythm_pattern(spectra: Spectra, *, seconds: float | None = None) -> Samples:
    """How strongly loudness fluctuates, shape (23 Bark bands, 120 `MODULATION_HZ` up to 10 Hz).

    The steps are Bark bands, masking, the ear's sensitivity, sone, a Fourier transform over time,
    weighting by fluctuation strength, and smoothing. Summing the bands gives the Rhythm Histogram.
    """
    bark = _outer_ear()(_excerpt(spectra.short_power, seconds))
    loudness = centred(sone(10 * np.log10((bark @ _masking()).clip(1, np.inf)))).transpose(0, 2, 1)
    modulation = np.abs(fft.rfft(loudness, 1024)[..., 1:121]).mean(axis=0) / loudness.shape[2]
    pattern: Samples = _blur(len(modulation)) @ (modulation * _FLUCTUATION_STRENGTH) @ _blur(120).T
    return pattern


def sone(phon: Samples) -> Samples:
    """Loudness from loudness level: 40 phon is 1 sone, and every 10 more double it."""
    return np.where(phon >= 40, np.exp2((phon - 40) / 10), (phon / 40) ** 2.642)


def _excerpt(frames: Samples, seconds: float | None) -> Samples:
    return frames if seconds is None else frames[:1, : round(seconds * SHORT_RATE)]


@cache
def _outer_ear() -> Banded:
    """From power to Bark bands, weighted by Terhardt's curve."""
    khz = np.maximum(SHORT_HZ, 20) / 1000
    ear_db = -3.64 * khz**-0.8 + 6.5 * np.exp(-0.6 * (khz - 3.3) ** 2) - 1e-3 * khz**4
    member = np.digitize(SHORT_HZ, BARK_EDGES)[:, None] - 1 == _BANDS
    return Banded(member * 10 ** ((ear_db[:, None] + _LISTENING_LEVEL_DB) / 10))


@cache
def _masking() -> Samples:
    """Schroeder's spreading function, from each Bark band to each."""
    gap = _BANDS - _BANDS[:, None] + 0.474
    spread_db = 15.81 + 7.5 * gap - 17.5 * np.sqrt(1 + gap**2)
    matrix: Samples = (10 ** (spread_db / 10)).astype(np.float32)
    return matrix


@cache
def _blur(size: int) -> Samples:
    gap = np.abs(np.arange(size) - np.arange(size)[:, None])
    weights = np.exp(-0.5 * gap**2) * (gap <= 3)
    matrix: Samples = (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)
    return matrix
