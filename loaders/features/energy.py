"""Energy: how bright, dense, struck and noisy a song is, whatever its loudness."""

import numpy as np

from graphtag.loaders.audio.decode import Samples
from graphtag.loaders.features.banks import pooling
from graphtag.loaders.features.spectra import Spectra, average, flat, rises, spread

_BANDS = pooling(np.arange(40), np.array([0, 2, 5, 9, 14, 20, 26, 33, 40]))


def cues(spectra: Spectra, tuning: Samples) -> np.ndarray:
    """`tuning` is that of `Notes`, which says how clear the partials are."""
    decibels = spectra.mel_db[:, ::2]
    bands, growth = flat(decibels) @ _BANDS, rises(decibels, 1)
    attacks = growth * np.exp(decibels[:, 1:] * np.float32(np.log(10) / 30))
    means = [average(flat(one)) @ _BANDS for one in (growth, attacks)]
    return np.concatenate([average(bands), spread(bands), means[0], np.log(means[1] + 1e-4), tuning])
