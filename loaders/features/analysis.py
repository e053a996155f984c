"""Everything that graphtag hears in one file."""

from dataclasses import dataclass

import numpy as np

from graphtag.loaders.decode import Samples, excerpts
from graphtag.loaders.features import brecheisen, orio, timbre, tonal
from graphtag.loaders.features.spectra import Spectra


@dataclass(frozen=True)
class Analysis:
    """A song's `duration` in seconds, its `bpm` if it has a beat, and `features` as in `layout.SHAPES`."""

    duration: float
    bpm: float | None
    features: dict[str, Samples]


def analyse(path: str) -> Analysis:
    """Decode a file's excerpts and describe them. Raises AudioError if it holds no usable sound."""
    heard = excerpts(path)
    spectra = Spectra(heard.samples)
    mean, covariance = orio.mfcc_gaussian(spectra)
    features = {
        "mfcc_mean": mean,
        "mfcc_cov": covariance,
        "rhythm_pattern": orio.rhythm_pattern(spectra),
        "mfcc_instances": brecheisen.mfcc_instances(spectra),
        "flux_instances": brecheisen.flux_instances(spectra),
        "rolloff_instances": brecheisen.rolloff_instances(spectra),
        "beat_instances": brecheisen.beat_instances(spectra),
        "pitch_instances": brecheisen.pitch_instances(spectra),
        **timbre.descriptors(spectra),
        **tonal.descriptors(spectra),
    }
    return Analysis(
        heard.duration, None, {name: array.astype(np.float32) for name, array in features.items()}
    )
