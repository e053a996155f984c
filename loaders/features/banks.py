"""librosa's filter banks, kept on disk so that a worker need not spend seconds importing librosa."""

import os
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np
from platformdirs import user_cache_path

from graphtag.loaders.audio.decode import SAMPLE_RATE, Samples


@cache
def mel_bank(n_fft: int, n_mels: int, fmin: int, fmax: int) -> Samples:
    """Slaney's mel filters, shape (frequencies, bands)."""
    path = user_cache_path("graphtag") / "banks" / f"mel-{SAMPLE_RATE}-{n_fft}-{n_mels}-{fmin}-{fmax}.npy"
    bank: Samples
    try:
        bank = np.load(path)
    except (OSError, ValueError, EOFError):
        from librosa.filters import mel

        bank = np.ascontiguousarray(mel(sr=SAMPLE_RATE, n_fft=n_fft, n_mels=n_mels, fmin=fmin, fmax=fmax).T)
        with suppress(OSError):  # With a read-only home folder the bank is only slower to get.
            _save(path, bank)
    return bank


def _save(path: Path, bank: Samples) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as file:
        np.save(file, bank)
        file.flush()
        os.fsync(file.fileno())
    Path(file.name).replace(path)


def pooling(positions: np.ndarray, edges: np.ndarray) -> Samples:
    """The matrix (positions, bins) that averages what lies between neighbouring edges."""
    inside = (positions[:, None] >= edges[:-1]) & (positions[:, None] < edges[1:])
    matrix: Samples = (inside / np.maximum(inside.sum(axis=0), 1)).astype(np.float32)
    return matrix
