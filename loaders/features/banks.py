"""Matrices that gather frequencies into bands.

`mel.npy` holds `librosa.filters.mel(sr=16000, n_fft=384, n_mels=40).T`. It ships as a file, because
importing librosa would cost every scan's workers seconds and needs numba, which not all platforms have.
"""

from functools import cache
from pathlib import Path

import numpy as np

from graphtag.loaders.audio.decode import Samples

_MEL_FILE = Path(__file__).with_name("mel.npy")


@cache
def mel_bank() -> Samples:
    """Slaney's 40 mel filters for the short windows, shape (frequencies, bands)."""
    bank: Samples = np.load(_MEL_FILE)
    return bank


def pooling(positions: np.ndarray, edges: np.ndarray) -> Samples:
    """The matrix (positions, bins) that averages what lies between neighbouring edges."""
    inside = (positions[:, None] >= edges[:-1]) & (positions[:, None] < edges[1:])
    matrix: Samples = (inside / np.maximum(inside.sum(axis=0), 1)).astype(np.float32)
    return matrix
