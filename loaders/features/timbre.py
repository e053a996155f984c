"""Timbre descriptors of the default method. Each is one flat vector."""

import numpy as np
from scipy import fft

from graphtag.loaders.decode import Samples
from graphtag.loaders.features.banks import pooling
from graphtag.loaders.features.spectra import LONG_HZ, Spectra, flat, windows


def descriptors(spectra: Spectra) -> dict[str, Samples]:
    log = spectra.long_log
    padded = np.pad(log, ((0, 0), (0, 0), (8, 7)), mode="edge").cumsum(axis=2)
    fine = log - (padded[..., 15:] - padded[..., :-15]) / 15
    edges = np.searchsorted(LONG_HZ, [60, 250, 500, 1000, 2000, 4000, 8000])
    persistence, contrast, peaks = [], [], []
    for low, high in zip(edges[:-1], edges[1:], strict=True):
        band = fine[..., low:high]
        norm = np.sqrt(np.vecdot(band, band)) + 1e-3
        for lag in (2, 4, 8, 16, 48):
            r = np.vecdot(band[:, lag:], band[:, :-lag]) / (norm[:, lag:] * norm[:, :-lag])
            persistence += [r.mean(), r.std()]
        ranked = np.sort(flat(log[:, ::2, low:high]), axis=1)
        k = max((high - low) // 6, 1)
        contrast += [*np.percentile(ranked[:, -k:].mean(1) - ranked[:, :k].mean(1), [10, 50, 90])]
        contrast += [*np.percentile(norm / np.sqrt(high - low), [10, 50, 90])]
    for low, high in ((5, 197), (197, 453)):
        cepstrum = np.abs(fft.rfft(flat(fine[:, ::2, low:high])))
        peaks += [*np.percentile(cepstrum.max(1) / (cepstrum.mean(1) + 1e-3), [10, 50, 90])]
        pooled = cepstrum @ pooling(np.arange(cepstrum.shape[1]), np.geomspace(4, cepstrum.shape[1], 9))
        peaks += [*np.log(pooled.mean(0) + 1e-3), *np.log(pooled.std(0) + 1e-3)]
    patches = windows(spectra.mel_db, 256, 5)
    patches = (patches - patches.mean(1, keepdims=True)) * np.hanning(256).astype(np.float32)[:, None]
    temporal = fft.rfft(patches, axis=1)
    rates = pooling(np.arange(129), np.array([1, 2, 3, 5, 7, 11, 16, 24, 36, 54, 82, 129]))
    power = np.square(np.abs(fft.fft(temporal, axis=2))).mean(0)
    scales = pooling(np.abs(np.fft.fftfreq(40, 1 / 40)), np.array([0, 1, 2, 3, 4, 6, 8, 11, 15, 21]))
    by_band = np.square(np.abs(temporal)).mean(0).reshape(129, 10, 4).mean(2)
    mfcc = flat(spectra.mfcc)
    values, vectors = np.linalg.eigh(np.cov(mfcc, rowvar=False))
    log_covariance = (vectors * np.log(np.maximum(values, 0) + 0.01)) @ vectors.T
    return {
        "timbre_persistence": np.array(persistence),
        "timbre_contrast": np.array(contrast),
        "timbre_cepstrum": np.array(peaks),
        "timbre_modulation": np.log(rates.T @ power @ scales + 1).ravel(),
        "rhythm_modulation": np.log(rates.T @ by_band + 1).ravel(),
        "timbre_mfcc": np.hstack(
            [
                mfcc.mean(0),
                np.log(mfcc.std(0) + 0.1),
                np.log(flat(np.diff(spectra.mfcc, axis=1)).std(0) + 0.1),
            ]
        ),
        "timbre_covariance": log_covariance[np.triu_indices(20)],
    }
