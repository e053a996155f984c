import numpy as np
import pytest

from benchmarks.dance_loops import loop
from graphtag.inference.tempo import choose_octave
from graphtag.keys import KEYS
from graphtag.loaders.audio.decode import SAMPLE_RATE
from graphtag.loaders.features import tonal
from graphtag.loaders.features.estimates import estimate
from graphtag.loaders.features.spectra import Spectra

SEED = 99  # The weights were fitted on loops of another seed.


def estimated(sound):
    spectra = Spectra(np.asarray(sound, np.float32).reshape(3, -1))
    return estimate(spectra, tonal.notes(spectra))


def cadences(key, cents=0):
    """Tonic, subdominant, dominant and tonic, each a plucked triad over its bass."""
    minor, tonic = divmod(KEYS.index(key), 12)
    time, chords = np.arange(SAMPLE_RATE) / SAMPLE_RATE, []
    for root in (0, 5, 7, 0):
        notes = 48 + tonic + root + cents / 100 + np.array([-12, 0, 4 - minor, 7, 12])
        partials = [(440 * 2 ** ((note - 69) / 12) * k, 1 / k) for note in notes for k in (1, 2, 3, 4)]
        chords.append(
            sum(gain * np.sin(2 * np.pi * hertz * time) for hertz, gain in partials) * np.exp(-2 * time)
        )
    return np.tile(np.concatenate(chords), 6) / 20


@pytest.mark.parametrize("style", ["house", "techno", "hip-hop", "breaks", "drum and bass", "hardcore"])
def test_dance_music_gets_its_own_tempo_exactly_enough_to_mix_by(style):
    sound, bpm = loop(style, np.random.default_rng(SEED))
    assert estimated(sound)["bpm"] == pytest.approx(bpm, abs=0.15)


@pytest.mark.parametrize(
    ("key", "cents"), [("C", 0), ("F#m", 0), ("Bb", 30), ("Am", -30), ("E", 0), ("Gm", 0)]
)
def test_the_key_of_cadences_in_or_out_of_tune(key, cents):
    assert estimated(cadences(key, cents))["key"] == key


def test_energy_follows_the_music_and_not_its_loudness():
    loud = loop("hardcore", np.random.default_rng(SEED))[0]
    levels = [estimated(sound)["energy"] for sound in (cadences("C"), loud, loud / 30)]
    assert levels[0] < levels[1] == levels[2]


def test_noise_has_no_tempo_and_no_key():
    found = estimated(np.random.default_rng(SEED).standard_normal(24 * SAMPLE_RATE))
    assert (found["bpm"], found["key"]) == (None, None)


@pytest.mark.parametrize(
    ("octaves", "neighbours", "expected"),
    [
        ([87.0, 0.0, 0.95, 0.03], [], 87),
        ([87.0, 0.0, 0.95, 0.03], [[174, 87], [172, 86], [175, 87.5]], 174),  # The same mistake, corrected.
        ([87.0, 0.0, 0.8, 0.2], [[174, 174]] * 8, 174),
        ([87.0, 0.0, 0.95, 0.03], [[174, 87], [90, 90], [86, 86]], 87),
        ([174.0, 0.0, 1.0, 0.0], [[87, 174]] * 4, 87),  # This owner counts drum and bass in half time.
        ([87.0, 0.0, 0.7, 0.3], [[125, 125]] * 20, 87),  # Other tempi say nothing.
        ([140.0, 0.05, 0.9, 0.0], [[280, 140]] * 4, 140),  # Estimates stay from 40 to 260.
        ([70.0, 0.0, 0.9, 0.1], [[35, 70]] * 4, 70),
    ],
)
def test_known_tempi_nearby_settle_half_or_double(octaves, neighbours, expected):
    assert choose_octave(octaves, neighbours)[0] == expected
