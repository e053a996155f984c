"""The starter with no labels: `python -m benchmarks.starter DATA [--write]`.

Each song is scored by a calibration that was fitted without its artist. `--write` fits the one that ships.
"""

import argparse
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score

from benchmarks import data
from benchmarks.papers_shared import table
from benchmarks.starter_calibration import NAMES, calibrate, libraries, library, meaning
from graphtag.engine import zero_shot
from graphtag.engine.protocol import MIN_SCORE
from graphtag.engine.zero_shot import GENRES, MOODS

_NO_CLASS = "Easy Listening", "Avant-Garde", "Comedy/Spoken"


def held_out(songs, calibrations, kind):
    rows = np.arange(len(songs.rows))
    scores = np.array([songs.probabilities(kind, calibration) for calibration in calibrations])
    return scores[songs.folds, rows]


def auc(truth, scores, folds):
    """For each label, the mean over the folds."""
    parts = [[(truth[folds == f, j], scores[folds == f, j]) for f in range(5)] for j in range(truth.shape[1])]
    return np.array([np.mean([roc_auc_score(y, s) for y, s in label if y.any()]) for label in parts])


def genre_counts(songs, calibrations):
    """Labelled songs; of their best guesses the right, the scores' sum, the confident, and both."""
    scores = held_out(songs, calibrations, "genres")[:, : len(GENRES)]
    best, labelled = scores.argmax(axis=1), np.array([bool(song) for song in songs.labels])
    right = np.array(
        [any(NAMES[j] in names for names in song) for j, song in zip(best, songs.labels, strict=True)]
    )
    sure = scores.max(axis=1) >= MIN_SCORE
    return np.array([labelled, right, scores.max(axis=1), sure, sure & right]) @ labelled.astype(float)


def part(songs, rows):
    """These songs as a library of their own."""
    features = {name: values[rows] for name, values in songs.features.items()}
    return library([songs.rows[row] for row in rows], features)


def honesty(sets, calibrations):
    def row(title, parts):
        songs, right, score, sure, sure_right = sum(genre_counts(songs, calibrations) for songs in parts)
        return [title, right / songs, score / songs, f"{sure / songs:.0%}", f"{sure_right:.0f} of {sure:.0f}"]

    yield from (row(f"`{name}`", [songs]) for name, songs in sets.items())
    for name in ("genres", "moods"):
        songs = sets[name]
        truth = data.label_matrix(songs.rows, "genres")[1]
        alone = [np.flatnonzero(column) for column in truth.T if column.sum() >= 30]
        yield row(f"each genre of `{name}` alone", [part(songs, rows) for rows in alone])
    tens = np.array_split(np.random.default_rng(0).permutation(len(sets["genres"].rows)), 33)
    yield row("ten songs of `genres` at a time", [part(sets["genres"], rows) for rows in tens])


def accuracy(sets, calibrations):
    five, moods = sets["genres"], sets["moods"]
    names, truth = data.label_matrix(five.rows, "genres")
    scores = held_out(five, calibrations, "genres")[:, [NAMES.index(name) for name in names]]
    yield "Five genres, best of the five", (scores.argmax(axis=1) == truth.argmax(axis=1)).mean()
    names, truth = data.label_matrix(moods.rows, "genres")
    kept = [j for j, name in enumerate(names) if truth[:, j].sum() >= 15 and name not in _NO_CLASS]
    sums = np.array([np.isin(NAMES, meaning(names[j])) for j in kept]).T
    aucs = auc(truth[:, kept], held_out(moods, calibrations, "genres")[:, : len(GENRES)] @ sums, moods.folds)
    yield f"{len(kept)} genres, AUC", aucs.mean()
    yield from ((f"... {names[j]}", value) for j, value in zip(kept, aucs, strict=True))
    truth, scores = data.label_matrix(moods.rows, "quadrant")[1], held_out(moods, calibrations, "tags")
    quadrants, sides = scores[:, : len(MOODS)], scores[:, len(MOODS) : len(MOODS) + 2]
    yield "Four moods, AUC", auc(truth, quadrants, moods.folds).mean()
    yield "Four moods, best of the four", (quadrants.argmax(axis=1) == truth.argmax(axis=1)).mean()
    for title, values, right in (
        ("Four moods", quadrants, truth),
        ("Energetic or calm", sides, truth.reshape(-1, 2, 2).any(axis=2)),
    ):
        yield f"{title}, songs with a confident one", (values >= MIN_SCORE).any(axis=1).mean()
        yield f"{title}, right if confident", right[values >= MIN_SCORE].mean()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--write", action="store_true")
    options = parser.parse_args()
    sets = libraries(options.data)
    if options.write:
        np.savez_compressed(
            Path(zero_shot.__file__).with_name("zero_shot_calibration.npz"), **calibrate(sets)
        )
    calibrations = [calibrate(sets, fold) for fold in range(5)]
    table("With no labels", ["Measure", "Value"], accuracy(sets, calibrations))
    heads = ["Library", "Best genre right", "Its mean score", "Songs with a confident genre", "Right"]
    table("Among all the starter's genres", heads, honesty(sets, calibrations))
    print("Measured:", ", ".join(np.array(NAMES)[calibrations[0]["measured"] > 0]))


if __name__ == "__main__":
    main()
