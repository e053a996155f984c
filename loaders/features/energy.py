"""Energy: how bright, dense, struck and noisy a song is, whatever its loudness."""

import numpy as np

from graphtag.loaders.audio.decode import Samples
from graphtag.loaders.features.banks import pooling
from graphtag.loaders.features.spectra import Spectra, flat

_BANDS = pooling(np.arange(40), np.array([0, 2, 5, 9, 14, 20, 26, 33, 40]))


def cues(spectra: Spectra, tuning: Samples) -> np.ndarray:
    """`tuning` is that of `Notes`, which says how clear the partials are."""
    decibels = spectra.mel_db[:, ::2]
    bands, rises = flat(decibels) @ _BANDS, np.maximum(np.diff(decibels, axis=1), 0)
    attacks = rises * np.exp(decibels[:, 1:] * np.float32(np.log(10) / 30))
    means = [flat(one).mean(axis=0) @ _BANDS for one in (rises, attacks)]
    return np.concatenate([bands.mean(axis=0), bands.std(axis=0), means[0], np.log(means[1] + 1e-4), tuning])
