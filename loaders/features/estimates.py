"""Estimate a song's tempo, key and energy with linear models.

The models' inputs are called cues. `benchmarks/estimates.py` fits the weights and measures the results.
"""

import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from graphtag.keys import KEYS
from graphtag.loaders.audio.decode import Samples
from graphtag.loaders.features import tempo
from graphtag.loaders.features.spectra import (
    Spectra,
    flat,
    frame_mean,
    frame_std,
    pooling,
    rises,
    sum_of_three,
    unit_length,
    vector,
)
from graphtag.loaders.features.tempo import Candidates
from graphtag.loaders.features.tonal import Notes

_ENERGY_BANDS = pooling(np.arange(40), np.array([0, 2, 5, 9, 14, 20, 26, 33, 40]))

# From the roll's seven octaves to (5 registers, 12 pitch classes). The two outer registers span two octaves.
_REGISTERS = np.kron(np.eye(5)[[0, 0, 1, 2, 3, 4, 4]], np.eye(12)).astype(np.float32)
# From those to 12 pitch classes.
_ALL_REGISTERS = np.kron(np.c_[[1, 1, 1, 1, 1]], np.eye(12)).astype(np.float32)
_BASS_REGISTERS = np.kron(np.c_[[1, 0.5, 0, 0, 0]], np.eye(12)).astype(np.float32)
_STEPS = (np.arange(12)[:, None] + np.arange(12)) % 12  # [tonic, step above it] -> pitch class
_MIN_LASTING = 1.03  # how much likelier a note is if it sounded 0.1 s before; 1 in noise

WEIGHTS_FILE = Path(__file__).with_name("estimate_weights.json")
Estimates = dict[str, float | str | list[float] | None]
Weights = Mapping[str, np.ndarray]


class Cues(NamedTuple):
    """The inputs of the three models. `tempo` is None without a beat, and `key` without notes."""

    tempo: Candidates | None
    key: np.ndarray | None
    energy: np.ndarray


def estimate(spectra: Spectra, notes: Notes) -> Estimates:
    """Estimate `bpm`, `key` and `energy`. The first two are None for a sound without a beat or notes.

    `bpm_score` and `key_score` are the probabilities that they are right. `octaves` is the tempo followed by
    the probabilities of half of it, of itself and of twice it, from which similar songs can settle it later.
    """
    return apply_weights(cues_of(spectra, notes), _weights())


def cues_of(spectra: Spectra, notes: Notes) -> Cues:
    keys = _key_cues(notes.roll)
    tempi = tempo.candidates(spectra, has_notes=keys is not None)
    return Cues(tempi, keys, _energy_cues(spectra, notes.tuning))


def apply_weights(cues: Cues, weights: Weights) -> Estimates:
    """Apply the models' weights to a song's cues, giving what `estimate` returns."""
    tempi, keys, energy_cues = cues
    estimates: Estimates = dict.fromkeys(["bpm", "bpm_score", "octaves", "key", "key_score"])
    if tempi is not None:
        probabilities = softmax(tempi.cues @ weights["tempo"])
        bpm = tempo.refine(tempi.bpm[probabilities.argmax()], tempi.correlation)
        octaves = np.abs(tempi.bpm / (bpm * np.array([[0.5], [1], [2]])) - 1) < tempo.TOLERANCE
        half, same, double = (octaves @ probabilities).round(3).tolist()
        estimates |= {"bpm": bpm, "bpm_score": same, "octaves": [bpm, half, same, double]}
    if keys is not None:
        probabilities = softmax(keys @ weights["key"])
        estimates |= {"key": KEYS[probabilities.argmax()], "key_score": round(float(probabilities.max()), 3)}
    estimates["energy"] = 1 + int(np.searchsorted(weights["energy_steps"], energy_cues @ weights["energy"]))
    return estimates


def _key_cues(roll: Samples) -> np.ndarray | None:
    """Measure how the notes and chords of each register lie around each tonic.

    The result has the shape (24 keys as in `KEYS`, cues). It is None if no notes last.
    """
    upper = roll[..., 24:]
    if (upper[:, 2:] * upper[:, :-2]).mean() <= _MIN_LASTING * np.square(frame_mean(flat(upper))).mean():
        return None
    frames = flat(sum_of_three(roll @ _REGISTERS))
    shares = unit_length(frames.reshape(-1, 12)).reshape(frames.shape)
    chroma, bass = unit_length(frames @ _ALL_REGISTERS), unit_length(frames @ _BASS_REGISTERS)
    minor, major, fifth = (chroma.take(_STEPS[step], axis=1) for step in (3, 4, 7))
    fifths = chroma * fifth
    chords = [fifths * minor, fifths * major, fifths, bass * minor, bass * major, bass * fifth]
    level = np.log(frame_mean(chroma) + 0.01)
    parts = frame_mean(frames), frame_mean(shares), frame_std(shares), *map(frame_mean, chords), level
    profiles = vector(*parts).reshape(-1, 12)
    profiles -= profiles.mean(axis=1, keepdims=True)
    profiles /= profiles.std(axis=1, keepdims=True) + 1e-6
    above = profiles[:, _STEPS].transpose(1, 0, 2).reshape(12, -1)
    # One half of the weights is shared by major and minor, and the other tells them apart.
    return np.column_stack([np.vstack([above, above]), np.vstack([above, -above]), np.arange(24) >= 12])


def _energy_cues(spectra: Spectra, tuning: Samples) -> np.ndarray:
    """Measure how bright, dense, percussive and noisy a song is, whatever its loudness.

    `tuning` is that of `Notes`, which says how clear the partials are.
    """
    decibels = spectra.mel_db[:, ::2]
    bands, growth = flat(decibels) @ _ENERGY_BANDS, rises(decibels, 1)
    attacks = growth * np.exp(decibels[:, 1:] * np.float32(np.log(10) / 30))
    mean_growth = frame_mean(flat(growth)) @ _ENERGY_BANDS
    log_attacks = np.log(frame_mean(flat(attacks)) @ _ENERGY_BANDS + 1e-4)
    return np.concatenate([frame_mean(bands), frame_std(bands), mean_growth, log_attacks, tuning])


@cache
def _weights() -> Weights:
    return {name: np.array(values) for name, values in json.loads(WEIGHTS_FILE.read_bytes()).items()}
