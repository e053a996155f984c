"""The key: how the notes and chords of each register lie around each tonic, weighed by a linear model."""

import numpy as np

from graphtag.loaders.audio.decode import Samples
from graphtag.loaders.features.spectra import flat

# From the roll's seven octaves to (5 registers, 12 pitch classes). The two outer registers span two octaves.
_REGISTERS = np.kron(np.eye(5)[[0, 0, 1, 2, 3, 4, 4]], np.eye(12)).astype(np.float32)
_STEPS = (np.arange(12)[:, None] + np.arange(12)) % 12  # [tonic, step above it] -> pitch class
_MIN_LASTING = 1.03  # how much likelier a note is if it sounded 0.1 s before; 1 in noise


def cues(roll: Samples) -> np.ndarray | None:
    """Shape (24 keys as in `KEYS`, cues), from `Notes.roll`. None if no notes last."""
    upper = roll[..., 24:]
    if (upper[:, 2:] * upper[:, :-2]).mean() <= _MIN_LASTING * np.square(flat(upper).mean(axis=0)).mean():
        return None
    classes = roll @ _REGISTERS
    frames = flat(classes[:, :-2] + classes[:, 1:-1] + classes[:, 2:]).reshape(-1, 5, 12)
    shares, together, bass = _unit(frames), _unit(frames.sum(axis=1)), _unit(frames[:, 0] + frames[:, 1] / 2)
    minor, major, fifth = (np.roll(together, -step, axis=1) for step in (3, 4, 7))
    chords = [together * fifth * third for third in (minor, major, 1)] + [
        bass * n for n in (minor, major, fifth)
    ]
    level = np.log(together.mean(axis=0) + 0.01)
    profiles = np.vstack([frames.mean(0), shares.mean(0), shares.std(0), np.mean(chords, axis=1), level])
    profiles -= profiles.mean(axis=1, keepdims=True)
    profiles /= profiles.std(axis=1, keepdims=True) + 1e-6
    above = profiles[:, _STEPS].transpose(1, 0, 2).reshape(12, -1)
    # One half of the weights is shared by major and minor, and the other tells them apart.
    return np.block([[above, above, np.zeros((12, 1))], [above, -above, np.ones((12, 1))]])


def _unit(frames: np.ndarray) -> Samples:
    unit: Samples = frames / (np.sqrt(np.vecdot(frames, frames))[..., None] + 1e-6)
    return unit
