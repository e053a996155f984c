"""A song's tempo, key and energy. `benchmarks/estimates.py` fits the weights and measures the results."""

import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from graphtag.keys import KEYS
from graphtag.loaders.audio.decode import Samples
from graphtag.loaders.features import tempo
from graphtag.loaders.features.spectra import Spectra, average, flat, pooling, rises, spread, vector
from graphtag.loaders.features.tempo import Candidates
from graphtag.loaders.features.tonal import Notes

# Energy: how bright, dense, struck and noisy a song is, whatever its loudness.

_BANDS = pooling(np.arange(40), np.array([0, 2, 5, 9, 14, 20, 26, 33, 40]))


def energy_cues(spectra: Spectra, tuning: Samples) -> np.ndarray:
    """`tuning` is that of `Notes`, which says how clear the partials are."""
    decibels = spectra.mel_db[:, ::2]
    bands, growth = flat(decibels) @ _BANDS, rises(decibels, 1)
    attacks = growth * np.exp(decibels[:, 1:] * np.float32(np.log(10) / 30))
    means = [average(flat(one)) @ _BANDS for one in (growth, attacks)]
    return np.concatenate([average(bands), spread(bands), means[0], np.log(means[1] + 1e-4), tuning])


# The key: how the notes and chords of each register lie around each tonic, weighed by a linear model.

# From the roll's seven octaves to (5 registers, 12 pitch classes). The two outer registers span two octaves.
_REGISTERS = np.kron(np.eye(5)[[0, 0, 1, 2, 3, 4, 4]], np.eye(12)).astype(np.float32)
# From those to 12 pitch classes.
_ALL, _BASS = (
    np.kron(np.c_[weights], np.eye(12)).astype(np.float32) for weights in ([1] * 5, [1, 0.5, 0, 0, 0])
)
_STEPS = (np.arange(12)[:, None] + np.arange(12)) % 12  # [tonic, step above it] -> pitch class
_MIN_LASTING = 1.03  # how much likelier a note is if it sounded 0.1 s before; 1 in noise


def key_cues(roll: Samples) -> np.ndarray | None:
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


WEIGHTS_FILE = Path(__file__).with_name("estimate_weights.json")
Estimates = dict[str, float | str | list[float] | None]
Weights = Mapping[str, np.ndarray]


class Cues(NamedTuple):
    tempo: Candidates | None
    key: np.ndarray | None
    energy: np.ndarray


def estimate(spectra: Spectra, notes: Notes) -> Estimates:
    """`bpm`, `key` and `energy`, of which the first two are None for a sound without a beat or notes.

    `bpm_score` and `key_score` are the chances that they are right. `octaves` is the tempo followed by the
    chances of half of it, of itself and of twice it, from which like-sounding songs can settle it later.
    """
    return choose(cues_of(spectra, notes), _weights())


def cues_of(spectra: Spectra, notes: Notes) -> Cues:
    keys = key_cues(notes.roll)
    return Cues(
        tempo.candidates(spectra, has_notes=keys is not None), keys, energy_cues(spectra, notes.tuning)
    )


def choose(cues: Cues, weights: Weights) -> Estimates:
    tempi, keys, liveliness = cues
    found: Estimates = dict.fromkeys(["bpm", "bpm_score", "octaves", "key", "key_score"])
    if tempi is not None:
        chances = _softmax(tempi.cues @ weights["tempo"])
        bpm = tempo.refine(tempi.bpm[chances.argmax()], tempi.correlation)
        octaves = np.abs(tempi.bpm / (bpm * np.array([[0.5], [1], [2]])) - 1) < tempo.TOLERANCE
        half, same, double = (octaves @ chances).round(3).tolist()
        found |= {"bpm": bpm, "bpm_score": same, "octaves": [bpm, half, same, double]}
    if keys is not None:
        chances = _softmax(keys @ weights["key"])
        found |= {"key": KEYS[chances.argmax()], "key_score": round(float(chances.max()), 3)}
    return found | {
        "energy": 1 + int(np.searchsorted(weights["energy_steps"], liveliness @ weights["energy"]))
    }


def _softmax(scores: np.ndarray) -> np.ndarray:
    odds = np.exp(scores - scores.max())
    chances: np.ndarray = odds / odds.sum()
    return chances


@cache
def _weights() -> Weights:
    return {name: np.array(values) for name, values in json.loads(WEIGHTS_FILE.read_bytes()).items()}
