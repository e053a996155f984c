"""A song's tempo, key and energy. `benchmarks/estimates.py` fits the weights and measures the results."""

import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from graphtag.keys import KEYS
from graphtag.loaders.features import energy, key, tempo
from graphtag.loaders.features.spectra import Spectra
from graphtag.loaders.features.tempo import Candidates
from graphtag.loaders.features.tonal import Notes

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
    keys = key.cues(notes.roll)
    return Cues(
        tempo.candidates(spectra, has_notes=keys is not None), keys, energy.cues(spectra, notes.tuning)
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
