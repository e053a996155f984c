"""Matrices that gather frequencies into bands.

librosa designs the mel filters. They ship as `mel.npy`, because importing librosa would cost every worker
seconds and needs numba, which not all platforms have. `python -m graphtag.loaders.features.banks` remakes it.
"""

from functools import cache
from pathlib import Path

import numpy as np

from graphtag.loaders.audio.decode import SAMPLE_RATE, Samples

_MEL_FILE = Path(__file__).with_name("mel.npy")


@cache
def mel_bank() -> Samples:
    """Slaney's 40 mel filters for the short windows, shape (frequencies, bands)."""
    bank: Samples = np.load(_MEL_FILE)
    return bank


def design_mel_bank(n_fft: int) -> Samples:
    from librosa.filters import mel

    return np.ascontiguousarray(mel(sr=SAMPLE_RATE, n_fft=n_fft, n_mels=40).T)


def pooling(positions: np.ndarray, edges: np.ndarray) -> Samples:
    """The matrix (positions, bins) that averages what lies between neighbouring edges."""
    inside = (positions[:, None] >= edges[:-1]) & (positions[:, None] < edges[1:])
    matrix: Samples = (inside / np.maximum(inside.sum(axis=0), 1)).astype(np.float32)
    return matrix


if __name__ == "__main__":
    from graphtag.loaders.features.spectra import SHORT_FFT

    np.save(_MEL_FILE, design_mel_bank(SHORT_FFT))
