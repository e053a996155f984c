"""Tonal descriptors of the default method. None depends on the key."""

import numpy as np
from scipy import fft

from graphtag.loaders.decode import Samples
from graphtag.loaders.features.spectra import LONG_HZ, Spectra, flat


def descriptors(spectra: Spectra) -> dict[str, Samples]:
    notes = 12 * np.log2(LONG_HZ[10:200] / 440)
    bank = np.maximum(1 - np.abs((notes[:, None] - np.arange(12) + 6) % 12 - 6), 0).astype(np.float32)
    chroma = spectra.long[..., 10:200] @ (bank / bank.sum(0))
    chroma /= chroma.sum(2, keepdims=True) + 1e-9
    intervals = fft.rfft(chroma)[..., 1:]
    size = flat(np.abs(intervals))
    parts = [size.mean(0), size.std(0), np.abs(intervals.mean((0, 1)))]
    parts += [np.abs(intervals[:, lag:] - intervals[:, :-lag]).mean((0, 1)) for lag in (4, 16, 64)]
    return {"tonal_chroma": np.hstack(parts)}
