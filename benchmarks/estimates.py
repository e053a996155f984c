"""Tempo, key and energy: `python -m benchmarks.estimates DATA [--peers] [--save]`.

Each clip is estimated with weights that were fitted on the other folds. `--save` then fits the weights that
graphtag ships, on all clips. The peers are librosa and Essentia (pip install essentia).
"""

import argparse
import csv
import json
import time
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax
from sklearn.metrics import roc_auc_score

from benchmarks import dance_loops
from graphtag.engine.neighbours import nearest
from graphtag.engine.space import Space
from graphtag.inference.linking import NEAREST
from graphtag.inference.tempo import choose_octave
from graphtag.keys import KEYS, parse_key
from graphtag.loaders.audio.decode import excerpts
from graphtag.loaders.features import estimates, tempo, tonal
from graphtag.loaders.features.analysis import analyse
from graphtag.loaders.features.spectra import Spectra

FOLDS = 5
LOOPS_A_STYLE, LOOP_WEIGHT = 20, 0.3
PENALTIES = (0.02, 0.1, 0.5)
SECONDS: Counter[str] = Counter()  # of processor time


@dataclass
class Clip:
    path: str | None  # None for a synthesised loop
    fold: int
    cues: estimates.Cues
    bpm: float | None = None
    key: str | None = None
    aroused: bool | None = None
    found: dict = field(default_factory=dict)  # by tool


def timed(name, function, *arguments):
    start = time.process_time()
    result = function(*arguments)
    SECONDS[name] += time.process_time() - start
    return result


def cues_of(samples):
    """Only what the estimates add to the analysis is timed."""
    spectra = Spectra(samples)
    notes, _ = tonal.notes(spectra), (spectra.mel_db, spectra.pitch)
    return timed("graphtag", estimates.cues_of, spectra, notes)


def load(data: Path) -> list[Clip]:
    clips = []
    for name in ("genres", "rhythm", "moods"):
        rows = {}
        for table in sorted((data / name).glob("*.csv")):
            for row in csv.DictReader(table.read_text("utf-8").splitlines()):
                rows.setdefault(str(data / name / row["path"]), {}).update(row)
        for path, row in rows.items():
            clip = Clip(
                path, int(row["fold"]), cues_of(excerpts(path).samples), key=parse_key(row.get("key"))
            )
            clip.bpm = float(row["bpm"]) if row.get("bpm") else None
            clip.aroused = row["quadrant"] in ("Q1", "Q2") if "quadrant" in row else None
            clips.append(clip)
    random = np.random.default_rng(0)
    for number in range(LOOPS_A_STYLE):
        for style in dance_loops.STYLES:
            sound, bpm = dance_loops.loop(style, random)
            clips.append(Clip(None, number % FOLDS, cues_of(sound.reshape(3, -1)), bpm))
    return clips


def fit_choice(cues, right, penalty):
    """A conditional logit. `cues` are (clips, choices, cues), and `right` weighs the right choices."""
    scale = cues.reshape(-1, cues.shape[-1]).std(axis=0) + 1e-3
    scaled, right = cues / scale, right / right.sum()

    def loss(weights):
        logs = log_softmax(scaled @ weights, axis=1)
        errors = np.exp(logs) * right.sum(axis=1, keepdims=True) - right
        gradient = np.tensordot(errors, scaled, 2) + penalty * weights
        return penalty * weights @ weights / 2 - (right * logs).sum(), gradient

    return minimize(loss, np.zeros(len(scale)), jac=True, method="L-BFGS-B").x / scale


def fit_tuned(clips, cues, right):
    """With the penalty that chooses best in the folds of these clips."""
    folds, cues, right = np.array([clip.fold for clip in clips]), np.array(cues), np.array(right, float)

    def hits(penalty):
        for held in (folds == fold for fold in set(folds)):
            chosen = (cues[held] @ fit_choice(cues[~held], right[~held], penalty)).argmax(axis=1)
            yield right[held][np.arange(held.sum()), chosen].sum()

    return fit_choice(cues, right, max(PENALTIES, key=lambda penalty: sum(hits(penalty))))


def fit(clips: list[Clip]) -> dict[str, np.ndarray]:
    beaten = [clip for clip in clips if clip.bpm and clip.cues.tempo]
    ratios = np.array([clip.cues.tempo.bpm / clip.bpm for clip in beaten])
    right = is_near(ratios, [1])
    right = (right + 0.05 * is_near(ratios, [0.5, 2])) * right.any(axis=1, keepdims=True)
    right *= np.array([[1 if clip.path else LOOP_WEIGHT] for clip in beaten])
    keyed = [clip for clip in clips if clip.key and clip.cues.key is not None]
    rated = [clip for clip in clips if clip.aroused is not None]
    lively = np.array([clip.cues.energy for clip in rated])
    centred = (lively - lively.mean(axis=0)) / 2
    weights = {
        "tempo": fit_tuned(beaten, [clip.cues.tempo.cues for clip in beaten], right),
        "key": fit_tuned(keyed, [clip.cues.key for clip in keyed], [np.equal(KEYS, c.key) for c in keyed]),
        "energy": fit_tuned(
            rated, np.stack([-centred, centred], axis=1), [(not c.aroused, c.aroused) for c in rated]
        ),
    }
    # Each of the ten levels holds a tenth of the rated clips.
    return weights | {"energy_steps": np.quantile(lively @ weights["energy"], np.arange(1, 10) / 10)}


def is_near(ratios, factors):
    return np.any([np.abs(ratios / factor - 1) <= tempo.TOLERANCE for factor in factors], axis=0)


def key_credit(right: str, found: str | None) -> float:
    """MIREX's weights: the fifth above, the relative key and the parallel key earn a part."""
    if found is None:
        return 0
    (minor, tonic), (found_minor, found_tonic) = (divmod(KEYS.index(one), 12) for one in (right, found))
    credits = {(False, 0): 1, (False, 7): 0.5, (True, 3 if minor else 9): 0.3, (True, 0): 0.2}
    return credits.get((minor != found_minor, (found_tonic - tonic) % 12), 0)


def with_librosa(sound, rate, tonal_part):
    """Its tempo, and its chroma against Krumhansl and Kessler's profiles. It has no energy but the RMS."""
    import librosa

    if not tonal_part:
        return {"energy": float(librosa.feature.rms(y=sound).mean())}
    chroma = librosa.feature.chroma_cqt(y=sound, sr=rate).mean(axis=1)
    fits = [np.corrcoef(chroma, profile)[0, 1] for profile in tonal._KEYS.reshape(24, 12)]
    return {"bpm": float(librosa.feature.tempo(y=sound, sr=rate)[0]), "key": KEYS[int(np.argmax(fits))]}


def with_essentia(sound, rate, tonal_part):
    import essentia.standard as essentia
    from essentia import log

    log.infoActive = False
    if not tonal_part:
        return {"energy": essentia.Intensity(sampleRate=rate)(sound)}
    tonic, mode, _ = essentia.KeyExtractor(sampleRate=rate)(sound)
    return {"bpm": essentia.PercivalBpmEstimator(sampleRate=rate)(sound), "key": parse_key(f"{tonic} {mode}")}


def run_peers(clips: list[Clip]) -> None:
    """Each hears the whole clip, at its usual rate."""
    for name, peer, rate in (("librosa", with_librosa, 22050), ("Essentia", with_essentia, 44100)):
        peer(excerpts(clips[0].path, rate=rate).samples.ravel(), rate, True)  # Imports and compiles.
        for clip in clips:
            sound = excerpts(clip.path, rate=rate).samples.ravel()
            clip.found[name] = timed(name if clip.bpm else "", peer, sound, rate, bool(clip.bpm))


def report(tool: str, clips: list[Clip], count: int) -> None:
    ratios = np.array([(c.found[tool]["bpm"] or 0) / c.bpm for c in clips if c.bpm])
    fast = np.array([c.bpm >= 170 for c in clips if c.bpm])
    keys = np.mean([key_credit(c.key, c.found[tool]["key"]) for c in clips if c.key])
    rated = [(c.aroused, c.found[tool]["energy"]) for c in clips if c.aroused is not None]
    print(
        f"{tool:9} tempo {is_near(ratios, [1]).mean():.3f}, "
        f"from 170 BPM {is_near(ratios[fast], [1]).mean():.3f}, "
        f"or a multiple {is_near(ratios, [1, 2, 3, 1 / 2, 1 / 3]).mean():.3f}, "
        f"none {(ratios == 0).mean():.3f}; "
        f"key {keys:.3f}; energy AUC {roc_auc_score(*zip(*rated, strict=True)):.3f}; "
        f"{1000 * SECONDS[tool] / count:.1f} ms a clip"
    )


def report_scores(clips: list[Clip]) -> None:
    for name in ("bpm", "key"):
        pairs = [(getattr(clip, name), clip.found["graphtag"]) for clip in clips if getattr(clip, name)]
        sure = [(right, found[name]) for right, found in pairs if (found[f"{name}_score"] or 0) >= 0.5]
        hits = [is_near(found / right, [1]) if name == "bpm" else found == right for right, found in sure]
        print(f"{name} with a score of 0.5 or more: {len(sure) / len(pairs):.3f}, right {np.mean(hits):.3f}")


def report_settling(clips: list[Clip]) -> None:
    """Each fold's clips are settled by their neighbours in the other folds, and so by other artists."""
    clips = [clip for clip in clips if clip.bpm]
    analyses = [analyse(clip.path).features for clip in clips]
    features = {name: np.stack([one[name] for one in analyses]) for name in analyses[0]}
    points, hits = Space().fit(features).transform(features), 0
    views = [points["timbre"], points["rhythm"]]
    rows = np.hstack([nearest(view, view, NEAREST, exclude=np.arange(len(clips))).rows for view in views])
    for clip, near in zip(clips, rows, strict=True):
        others = [clips[row] for row in set(near) if clips[row].fold != clip.fold]
        if octaves := clip.found["graphtag"]["octaves"]:
            bpm, _ = choose_octave(octaves, [(one.bpm, one.found["graphtag"]["bpm"] or 1) for one in others])
            hits += is_near(bpm / clip.bpm, [1])
    print(f"tempo, settled by like-sounding clips: {hits / len(clips):.3f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--peers", action="store_true")
    parser.add_argument("--save", action="store_true")
    options = parser.parse_args()
    clips = load(options.data)
    for fold in range(FOLDS):
        weights = fit([clip for clip in clips if clip.fold != fold])
        for clip in (clip for clip in clips if clip.fold == fold):
            clip.found["graphtag"] = timed("graphtag", estimates.apply_weights, clip.cues, weights)
    if options.save:
        weights = {name: [float(f"{w:.5g}") for w in values] for name, values in fit(clips).items()}
        estimates.WEIGHTS_FILE.write_text(json.dumps(weights) + "\n")
    real = [clip for clip in clips if clip.path]
    report("graphtag", real, len(clips))
    report_scores(real)
    loops = np.array([clip.found["graphtag"]["bpm"] / clip.bpm for clip in clips if not clip.path])
    print(f"tempo of {len(loops)} synthesised loops: {is_near(loops, [1]).mean():.3f}")
    report_settling(real)
    if options.peers:
        run_peers(real)
        for tool in ("librosa", "Essentia"):
            report(tool, real, sum(bool(clip.bpm) for clip in real))


if __name__ == "__main__":
    main()
