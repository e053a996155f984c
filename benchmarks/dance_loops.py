"""Synthesised dance music of known tempo. The evaluation data has none, and DJs have little else."""

import numpy as np
from scipy.signal import butter, sosfilt

from graphtag.loaders.audio.decode import SAMPLE_RATE

_FOUR, _TWO_AND_FOUR = "x...x...x...x...", "....x.......x..."
_HATS = ("x.x.x.x.x.x.x.x.", "xxxxxxxxxxxxxxxx", "..x...x...x...x.", "x.xxx.x.x.xxx.x.")
# For each style its tempi, and a bar of kicks and of snares in sixteenths, to choose from.
STYLES = {
    "house": ((116, 132), [_FOUR], [_TWO_AND_FOUR]),
    "techno": ((126, 150), [_FOUR], [_TWO_AND_FOUR, "................"]),
    "hardcore": ((150, 185), [_FOUR], [_TWO_AND_FOUR, "................"]),
    "breaks": ((120, 140), ["x.........x.....", "x.....x...x..x..", "x.x.......xx...."], [_TWO_AND_FOUR]),
    "dubstep": ((138, 150), ["x...............", "x.....x.......x."], ["........x......."]),
    "hip-hop": ((80, 100), ["x......x..x.....", "x..x....x.x.....", "x.......x......x"], [_TWO_AND_FOUR]),
    "dembow": ((88, 104), [_FOUR], ["...x..x....x..x."]),
    "drum and bass": (
        (168, 178),
        ["x.........x.....", "x.x.......x.....", "x.....x........."],
        [_TWO_AND_FOUR],
    ),
    "jungle": (
        (160, 176),
        ["x.x.......xx....", "x.........x....."],
        ["....x..x.x..x..x", "....x..x.x....x."],
    ),
}


def loop(style: str, random: np.random.Generator, seconds: int = 24) -> tuple[np.ndarray, float]:
    """Drums, bass and chords on a random kit, and their tempo."""
    tempi, kicks, snares = STYLES[style]
    bpm, swing = random.uniform(*tempi), random.choice([0, 0, 0.15])
    step, length = 15 / bpm * SAMPLE_RATE, seconds * SAMPLE_RATE
    root = random.uniform(40, 70)
    parts = [
        (random.choice(kicks), [_kick(random)], 1),
        (random.choice(snares), [_noise(random, random.uniform(150, 900), random.uniform(12, 35))], 0.7),
        (random.choice(_HATS), [_noise(random, 5000, random.uniform(30, 120))], 0.25),
        (_pattern(random, 0.2), [_noise(random, random.uniform(400, 3000), 60)], 0.2),
        (_pattern(random, 0.2), [_notes(random, root, [note], 6) for note in (0, 0, 3, -2)], 0.6),
        (_pattern(random, 0.12), [_notes(random, 4 * root, [n, n + 3, n + 7], 10) for n in (0, 5, 7)], 0.4),
    ]
    sound = np.zeros(length + 2 * SAMPLE_RATE)
    for pattern, sounds, gain in parts:
        gain *= random.uniform(0.4, 1.2)
        for count in range(int(length / step)):
            if (pattern[count % len(pattern)] == "x") != (random.random() < 0.015):
                start, hit = round((count + swing * (count % 2)) * step), sounds[count // 16 % len(sounds)]
                sound[start : start + len(hit)] += gain * random.uniform(0.8, 1) * hit
    sound = np.tanh(random.uniform(0.5, 3) * sound[:length]) + 0.002 * random.standard_normal(length)
    return (0.7 * sound).astype(np.float32), float(bpm)


_TIME = np.arange(SAMPLE_RATE) / SAMPLE_RATE


def _pattern(random: np.random.Generator, density: float) -> str:
    """Two bars, more often on the eighths."""
    return "".join(
        "x" if random.random() < density * (0.4 if step % 2 else 1.6) else "." for step in range(32)
    )


def _kick(random: np.random.Generator) -> np.ndarray:
    hertz = random.uniform(42, 65) + random.uniform(60, 250) * np.exp(-40 * _TIME)
    return np.sin(2 * np.pi * hertz.cumsum() / SAMPLE_RATE) * np.exp(-random.uniform(8, 25) * _TIME)


def _noise(random: np.random.Generator, lowest: float, decay: float) -> np.ndarray:
    high_pass = butter(2, lowest, "high", fs=SAMPLE_RATE, output="sos")
    return 0.6 * sosfilt(high_pass, random.standard_normal(len(_TIME))) * np.exp(-decay * _TIME)


def _notes(random: np.random.Generator, root: float, steps: list[int], partials: int) -> np.ndarray:
    harmonics = np.arange(1, partials + 1)[:, None]
    waves = [np.sin(2 * np.pi * root * 2 ** (step / 12) * harmonics * _TIME) / harmonics for step in steps]
    return np.mean(waves, axis=0).sum(axis=0) * np.exp(-random.uniform(2, 12) * _TIME) * (1 - _TIME)
