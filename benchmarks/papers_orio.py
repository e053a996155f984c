"""Orio and Piva's Table 1, Figures 2 to 4 and open questions, and the readings that their text allows."""

from dataclasses import replace
from functools import partial

import numpy as np

from benchmarks import data
from benchmarks.papers_shared import AS_PRINTED, cal500, table, task, values
from graphtag.engine.orio import VECTOR_SIMILARITIES, WalkTagger
from graphtag.engine.protocol import Rows
from graphtag.loaders.audio.decode import excerpts
from graphtag.loaders.features.papers import first_six_seconds

TIMBRE = {"transitions": "timbre", "observations": "rhythm", "similarity": "modified_chord"}
RHYTHM = {"transitions": "rhythm", "observations": "timbre", "similarity": "euclidean"}
ABLATIONS = {
    "Normal": {},
    "Uniform transitions": {"transitions": None},
    "Uniform observations": {"observations": None},
    "All uniform": {"transitions": None, "observations": None},
}
PUBLISHED = {  # Table 1: MAP for the ablations in the order above
    "timbre": {
        "probability": (0.481, 0.474, 0.442, 0.442),
        "linear": (0.536, 0.507, 0.450, 0.442),
        "exponential": (0.533, 0.504, 0.451, 0.453),
        "hyperbolic": (0.533, 0.504, 0.452, 0.450),
    },
    "rhythm": {
        "probability": (0.478, 0.489, 0.447, 0.446),
        "linear": (0.528, 0.523, 0.465, 0.442),
        "exponential": (0.526, 0.520, 0.468, 0.453),
        "hyperbolic": (0.526, 0.520, 0.467, 0.450),
    },
}


def printed(songs, settings):
    return songs.measure(partial(WalkTagger, **AS_PRINTED | settings))


def table_1(folder):
    moods, summaries = task(folder, "moods", "tags"), cal500(folder).resplit(0)
    for name, songs, roles in [
        ("moods, timbre on transitions", moods, TIMBRE),
        ("moods, rhythm on transitions", moods, RHYTHM),
        ("CAL500's summary features in both roles, five folds", summaries, TIMBRE),
    ]:
        rows = []
        for weighting, published in PUBLISHED[roles["transitions"]].items():
            found = [printed(songs, roles | {"weighting": weighting} | a) for a in ABLATIONS.values()]
            cells = zip((values(m, "precision_at_10", "map") for m in found), published, strict=True)
            rows.append([weighting, *(f"{p:.3f} / {m:.3f} ({paper:.3f})" for (p, m), paper in cells)])
        table(f"P@10 / MAP (published MAP): {name}", ["Weighting", *ABLATIONS], rows)


def similarities(folder):
    moods = task(folder, "moods", "tags")
    settings = [roles | uniform for roles in (TIMBRE, RHYTHM) for uniform in ({}, {"transitions": None})]
    rows = (
        [name, *(printed(moods, s | {"similarity": name})["precision_at_10"].value for s in settings)]
        for name in VECTOR_SIMILARITIES
    )
    heads = ["Similarity", "Rhythm observed", "alone", "Timbre observed", "alone"]
    table(
        "Mood P@10 by the observations' similarity, with the other feature on transitions or alone",
        heads,
        rows,
    )


def loops(folder):
    moods = task(folder, "moods", "tags")
    ways = {
        "Nothing": {"eta": 1},
        "The best edge into every state, by 10 (as printed)": {"penalty": "every_state"},
        "The path's edges, by 10 (the default)": {},
        "The path's edges, removed": {"eta": np.inf},
        "The path's states, by 10": {"penalty": "visited"},
        "The path's states, removed": {"penalty": "visited", "eta": np.inf},
    }

    def cells(settings):
        walks = WalkTagger(**settings).fit(moods.X, moods.Y * (moods.folds != 0)[:, None])
        met = [len(set(paths[paths >= 0])) for paths in walks.walk(Rows(moods.X, moods.folds == 0)).paths]
        return [*values(moods.measure(partial(WalkTagger, **settings)), "auc", "map"), f"{np.mean(met):.0f}"]

    rows = ([name, *cells(way | {"iterations": 9}), *cells(way)] for name, way in ways.items())
    heads = ["Penalised", "AUC, 9 iterations", "MAP", "Songs met", "AUC, 30", "MAP", "Songs met"]
    table("Ways to stop loops, on moods", heads, rows)


class Growing(WalkTagger):
    """Starts from a fifth of the tagged songs. Further fifths join, with their own tags or with guesses."""

    def __init__(self, fifths, guessed):
        super().__init__()
        self.fifths, self.guessed = fifths, guessed

    def fit(self, X, Y, *, groups=None):
        first, *rest = np.array_split(np.random.default_rng(0).permutation(np.flatnonzero(Y.any(axis=1))), 5)
        known = np.zeros_like(Y)
        known[first] = Y[first]
        for joining in rest[: self.fifths - 1]:
            known[joining] = super().fit(X, known).predict(Rows(X, joining)) if self.guessed else Y[joining]
        return super().fit(X, known)


def growth(folder):
    moods = task(folder, "moods", "tags")

    def cells(fifths, guessed):
        return values(moods.measure(partial(Growing, fifths, guessed)), "auc", "map")

    rows = ([f"{20 * fifths}%", *cells(fifths, True), *cells(fifths, False)] for fifths in (1, 2, 3, 5))
    heads = ["Collection", "AUC, guesses join", "MAP", "AUC, true tags join", "MAP"]
    table("Growing the collection from a fifth of the training songs, on moods", heads, rows)


def choices(folder):
    splits = [task(folder, "moods", column).resplit(1) for column in ("tags", "genres")]

    def row(name, X=None, **settings):
        found = [replace(songs, X=X or songs.X).measure(partial(WalkTagger, **settings)) for songs in splits]
        return [name, *(value for measures in found for value in values(measures, "auc", "ap"))]

    rows = [
        row("The defaults"),
        row("6 s of audio, as printed", six_seconds(folder)),
        row("9 iterations, as printed", iterations=9),
        row("60 iterations", iterations=60),
        row("Equation 7 on every state, as printed", penalty="every_state"),
        row("P not capped (45 here), as printed", max_edges=10**6),
        row("T = 3", steps=2),
        row("T = 6", steps=5),
        row("Ten times the published gamma", gamma=0.09),
        row("KL one way, as printed", symmetric=False),
    ]
    table("Readings of Orio and Piva", ["Change", "Mood AUC", "AP", "21-genre AUC", "AP"], rows)


def six_seconds(folder):
    paths = [folder / "moods" / row["path"] for row in data.rows_of(folder, "moods")]
    songs = [first_six_seconds(excerpts(str(path)).samples) for path in paths]
    return {name: np.stack([song[name] for song in songs]) for name in songs[0]}
