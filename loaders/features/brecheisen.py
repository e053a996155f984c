"""The five multi-instance representations of Brecheisen et al. (2006), each (instances, dimensions).

They follow Tzanetakis and Cook (2002), with the multipitch model of Tolonen and Karjalainen (2000).
"""

import numpy as np
from scipy import fft

from graphtag.loaders.audio.decode import EXCERPT_CENTRES, SAMPLE_RATE, Samples
from graphtag.loaders.features.banded import Banded
from graphtag.loaders.features.banks import pooling
from graphtag.loaders.features.spectra import (
    SHORT_HZ,
    SHORT_RATE,
    Spectra,
    autocorrelation,
    average,
    hann,
    positive,
    spread,
    windows,
)

_EXCERPTS = len(EXCERPT_CENTRES)
_OCTAVES = pooling(np.arange(40), np.array([0, 2, 5, 10, 19, 28, 37]))  # Mel bands, from 200 Hz to 6.4 kHz.
_ROLLOFF_HZ = SHORT_HZ[4::4]
_STEPS = Banded(np.searchsorted(_ROLLOFF_HZ, SHORT_HZ)[:, None] == np.arange(len(_ROLLOFF_HZ)))
_UP_TO = np.tri(len(_ROLLOFF_HZ), dtype=np.float32).T
_BEAT_LAGS = np.arange(round(SHORT_RATE * 60 / 200), round(SHORT_RATE * 60 / 40))
_BEAT_BPM = 60 * SHORT_RATE / _BEAT_LAGS
_OUTLINE = np.sign(pooling(_BEAT_BPM, np.geomspace(40, 201, 9)))
_PITCH_FFT = 768
_PITCH_LAGS = np.arange(SAMPLE_RATE // 1000, SAMPLE_RATE // 60)
_PITCH_FRAMES = 12  # For each instance.
_NOTES = (np.rint(69 + 12 * np.log2(SAMPLE_RATE / _PITCH_LAGS / 440))[:, None] == np.arange(96)).astype(
    np.float32
)
_PITCH_HZ = np.fft.rfftfreq(_PITCH_FFT, 1 / SAMPLE_RATE).astype(np.float32)
_LOW_PASS = 1 / np.sqrt(1 + (_PITCH_HZ / 1000) ** 4)
_HIGH_PASS = np.sqrt(1 - _LOW_PASS**2)
_BAND_PASS = _LOW_PASS * _PITCH_HZ**2 / np.sqrt(_PITCH_HZ**4 + 70**4)


def mfcc_instances(spectra: Spectra) -> Samples:
    """Mean and spread of 13 MFCC in each second."""
    return _texture(spectra.mfcc)


def flux_instances(spectra: Spectra) -> Samples:
    """Mean and spread in each second of the squared change between normalised spectra."""
    short = spectra.short
    norms = np.sqrt(np.vecdot(short, short)) + 1e-9
    cosine = np.vecdot(short[:, 1:], short[:, :-1]) / (norms[:, 1:] * norms[:, :-1])
    return _texture(2 - 2 * cosine[..., None])


def rolloff_instances(spectra: Spectra) -> Samples:
    """Mean and spread in each second of `rolloff`, in kHz."""
    return _texture(rolloff(spectra.short)[..., None] / 1000)


def rolloff(magnitudes: Samples) -> Samples:
    """The frequency below which 85% of each frame's magnitude lies, in Hz, to the next fourth bin."""
    running = _STEPS(magnitudes) @ _UP_TO
    hertz: Samples = _ROLLOFF_HZ[(running >= 0.85 * running[..., -1:]).argmax(axis=-1)].astype(np.float32)
    return hertz


def beat_instances(spectra: Spectra) -> Samples:
    """For stretches of 5 s, the beat histogram's two top peaks (share, ratio, bpm / 100), sum and outline."""
    envelope = np.sqrt(_OCTAVES.T @ spectra.mel.mT).sum(axis=1)
    stretches = windows(envelope, round(5 * SHORT_RATE), 3)
    correlation = autocorrelation(stretches, _BEAT_LAGS[-1] + 2)
    histogram = _peaks(correlation / (correlation[:, :1] + 1e-9))[:, _BEAT_LAGS]
    top = np.argsort(-histogram, axis=1, kind="stable")[:, :2]
    heights, total = np.take_along_axis(histogram, top, axis=1), histogram.sum(axis=1, keepdims=True)
    outline = histogram @ _OUTLINE
    ratio = heights[:, 1:] / (heights[:, :1] + 1e-6)
    return _for_every_excerpt(
        np.hstack([heights / (total + 1e-6), ratio, _BEAT_BPM[top] / 100, total, outline]), 3
    )


def pitch_instances(spectra: Spectra) -> Samples:
    """For thirds of an excerpt, features of the pitch histogram, then its folded form from the top class on.

    The features are the top class's share, the top pitch in octaves, the top class, its interval to
    the second in fifths, and the histogram's sum.
    """
    unfolded = pitch_histograms(spectra.samples)
    folded = unfolded.reshape(len(unfolded), -1, 12).sum(axis=1)[:, np.arange(12) * 7 % 12]
    total = folded.sum(axis=1)
    first, second = np.argsort(-folded, axis=1, kind="stable")[:, :2].T
    shares = np.take_along_axis(folded, (first[:, None] + np.arange(12)) % 12, axis=1) / (
        total[:, None] + 1e-6
    )
    interval = np.minimum((first - second) % 12, (second - first) % 12)
    columns = [shares[:, 0], unfolded.argmax(axis=1) / 12, first / 12, interval / 6, total, shares[:, 1:]]
    return _for_every_excerpt(np.column_stack(columns), 3)


def pitch_histograms(samples: Samples) -> Samples:
    """The strength of each MIDI note below 96 among every frame's three strongest pitches, by third."""
    frames = windows(samples, _PITCH_FFT, 3 * _PITCH_FRAMES)
    strength = _peaks(_enhanced(_summary_autocorrelation(frames)))[:, _PITCH_LAGS]
    strength *= strength >= np.partition(strength, -3, axis=1)[:, -3:-2]
    by_excerpt = strength.reshape(-1, len(samples), len(_PITCH_LAGS)).swapaxes(0, 1)
    histograms: Samples = average(by_excerpt.reshape(-1, _PITCH_FRAMES, len(_PITCH_LAGS))) @ _NOTES
    return histograms


def _summary_autocorrelation(frames: Samples) -> Samples:
    """The generalised autocorrelations of the sound below 1 kHz and of the envelope above, summed."""
    spectrum = fft.rfft(frames * hann(_PITCH_FFT))
    envelope = positive(fft.irfft(spectrum * _HIGH_PASS))
    compressed = sum(np.cbrt(np.abs(channel) * _BAND_PASS) ** 2 for channel in (spectrum, fft.rfft(envelope)))
    summary: Samples = fft.irfft(compressed)[:, : _PITCH_LAGS[-1] + 2]
    return summary / (summary[:, :1] + 1e-9)


def _enhanced(summary: Samples) -> Samples:
    """The summary less its echoes at two and three times each period."""
    lags = np.arange(summary.shape[1])
    peaks = positive(summary)
    peaks[:, : _PITCH_LAGS[0] // 2] = 0
    result = peaks
    for factor in (2, 3):
        result = positive(
            result - np.maximum(peaks.take(lags // factor, 1), peaks.take(-(-lags // factor), 1))
        )
    return result


def _peaks(rows: Samples) -> Samples:
    """The positive local maxima of each row, with zeros between."""
    peaks = np.zeros_like(rows)
    middle = rows[:, 1:-1]
    peaks[:, 1:-1] = middle * ((middle > rows[:, :-2]) & (middle >= rows[:, 2:]) & (middle > 0))
    return peaks


def _texture(frames: np.ndarray) -> Samples:
    seconds = windows(frames, int(SHORT_RATE), 10)
    return _for_every_excerpt(np.hstack([average(seconds), spread(seconds)]), 10)


def _for_every_excerpt(instances: np.ndarray, count: int) -> Samples:
    """A short clip has one excerpt; its instances are repeated, so that every song has as many."""
    return instances.take(np.arange(_EXCERPTS * count), axis=0, mode="wrap").astype(np.float32)
