"""Compute the rhythm descriptors of the default method."""

import numpy as np
from scipy import fft

from graphtag.loaders.audio.decode import Samples
from graphtag.loaders.features.spectra import (
    SHORT_RATE,
    Spectra,
    at_lags,
    autocorrelation,
    flat,
    frame_mean,
    modulation,
    pooling,
    rises,
    vector,
)

_LAGS = 440  # Up to 5 s.
_MEL_BANDS = np.arange(40)
_ONSET_BANDS = pooling(_MEL_BANDS, np.array([0, 3, 12, 26, 40]))
_ONSET_BANDS_AND_MEAN = np.column_stack([_ONSET_BANDS, _ONSET_BANDS.mean(axis=1)])
_ENVELOPE_BANDS = pooling(_MEL_BANDS, np.array([0, 2, 5, 9, 14, 20, 26, 33, 40]))
_ENVELOPE_HZ = (0.08, 0.3, 0.6, 1, 1.5, 2.2, 3.2, 4.5, 6.5, 9, 13, 19, 28, 44)
_SCALES = pooling(np.arange(129), np.unique(np.geomspace(1, 100, 18).astype(int)))
_LOG_LAGS = np.geomspace(8, 400, 256)
_LOG_WINDOW = np.sqrt(4 * _LOG_LAGS / _LOG_LAGS[-1]) * np.hanning(len(_LOG_LAGS))
_BEAT_MULTIPLES = np.array([1 / 4, 1 / 3, 1 / 2, 2 / 3, 3 / 4, 1, 1.5, 2, 3, 4])

_TEMPI = np.geomspace(60, 200, 400)
_TEMPO_PRIOR = np.exp(-0.5 * (np.log2(_TEMPI / 120) / 0.9) ** 2)


def onset_covariance(spectra: Spectra) -> Samples:
    """Return the autocovariance of onset strength, shape (4 bands and their mean, lags in short frames)."""
    bands = rises(spectra.mel_db, 2) @ _ONSET_BANDS_AND_MEAN
    covariance: Samples = autocorrelation(bands.transpose(0, 2, 1), _LAGS).mean(axis=0)
    return covariance


def fluctuation(spectra: Spectra) -> Samples:
    """Measure how deeply each band's amplitude is modulated at rates from 0.1 to 42 Hz."""
    envelope = np.sqrt(spectra.mel @ _ENVELOPE_BANDS)
    envelope /= frame_mean(flat(envelope)) + 1e-4
    return vector(np.log(modulation(envelope, SHORT_RATE, _ENVELOPE_HZ) + 1e-5))


def scale_transform(covariance: Samples) -> Samples:
    """Describe each band's rhythmic pattern independently of the tempo.

    A change of tempo only shifts a logarithmic lag axis, which leaves the Fourier magnitudes as they are.
    """
    warped = _correlation_at(covariance, _LOG_LAGS) * _LOG_WINDOW
    return vector(np.log(np.abs(fft.rfft(warped)) @ _SCALES + 0.01))


def metre(covariance: Samples) -> Samples:
    """Measure how each band repeats at fractions and multiples of the likeliest beat, and give its period."""
    period = _likeliest_period(covariance)
    return vector(_correlation_at(covariance, period * _BEAT_MULTIPLES), np.full(4, np.log(period)))


def _likeliest_period(covariance: Samples) -> float:
    """Return the period, in frames, of the beat whose halves, pairs and bars recur most."""
    periods = 60 * SHORT_RATE / _TEMPI
    salience = _correlation_at(covariance[-1:], periods * np.array([[0.5], [1], [2], [4]]))[0].sum(axis=0)
    return float(periods[((salience + 0.3) * _TEMPO_PRIOR).argmax()])


def _correlation_at(covariance: Samples, lags: np.ndarray) -> np.ndarray:
    """Return each row's autocorrelation at fractional lags."""
    return at_lags(covariance / (covariance[:, :1] + 1e-4), lags)
