"""The key: how the notes and chords of each register lie around each tonic, weighed by a linear model."""

import numpy as np

from graphtag.loaders.audio.decode import Samples
from graphtag.loaders.features.spectra import average, flat, spread, vector

# From the roll's seven octaves to (5 registers, 12 pitch classes). The two outer registers span two octaves.
_REGISTERS = np.kron(np.eye(5)[[0, 0, 1, 2, 3, 4, 4]], np.eye(12)).astype(np.float32)
# From those to 12 pitch classes.
_ALL, _BASS = (
    np.kron(np.c_[weights], np.eye(12)).astype(np.float32) for weights in ([1] * 5, [1, 0.5, 0, 0, 0])
)
_STEPS = (np.arange(12)[:, None] + np.arange(12)) % 12  # [tonic, step above it] -> pitch class
_MIN_LASTING = 1.03  # how much likelier a note is if it sounded 0.1 s before; 1 in noise


def cues(roll: Samples) -> np.ndarray | None:
    """Shape (24 keys as in `KEYS`, cues), from `Notes.roll`. None if no notes last."""
    upper = roll[..., 24:]
    if (upper[:, 2:] * upper[:, :-2]).mean() <= _MIN_LASTING * np.square(average(flat(upper))).mean():
        return None
    classes = roll @ _REGISTERS
    frames = flat(classes[:, :-2] + classes[:, 1:-1] + classes[:, 2:])
    shares = _unit(frames.reshape(-1, 12)).reshape(frames.shape)
    together, bass = _unit(frames @ _ALL), _unit(frames @ _BASS)
    minor, major, fifth = (together.take(_STEPS[step], axis=1) for step in (3, 4, 7))
    fifths = together * fifth
    chords = [fifths * minor, fifths * major, fifths, bass * minor, bass * major, bass * fifth]
    level = np.log(average(together) + 0.01)
    profiles = vector(average(frames), average(shares), spread(shares), *map(average, chords), level).reshape(
        -1, 12
    )
    profiles -= profiles.mean(axis=1, keepdims=True)
    profiles /= profiles.std(axis=1, keepdims=True) + 1e-6
    above = profiles[:, _STEPS].transpose(1, 0, 2).reshape(12, -1)
    # One half of the weights is shared by major and minor, and the other tells them apart.
    return np.column_stack([np.vstack([above, above]), np.vstack([above, -above]), np.arange(24) >= 12])


def _unit(frames: np.ndarray) -> Samples:
    unit: Samples = frames / (np.sqrt(np.vecdot(frames, frames))[..., None] + 1e-6)
    return unit
