"""What the papers' experiments share: their tasks and tables, and the runs of both methods' defaults."""

import time
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

import numpy as np
from scipy.io import arff

from benchmarks import data
from graphtag.engine import orio
from graphtag.engine.brecheisen import TwoLayerClassifier
from graphtag.engine.orio import WalkTagger
from graphtag.engine.protocol import Rows
from graphtag.engine.sampling import connected_groups
from graphtag.evaluation.evaluate import column_folds, evaluate, grouped_folds, leave_one_out
from graphtag.loaders.genres.taxonomy import read_taxonomy

# The printed settings, but for the direction of the divergence, which has a row of its own.
AS_PRINTED = orio.AS_PRINTED | {"symmetric": True}


@dataclass(frozen=True)
class Task:
    X: dict
    Y: np.ndarray
    names: list
    groups: np.ndarray
    folds: np.ndarray
    parents: list | None = None

    def measure(self, make):
        options = {"folds": self.folds, "groups": self.groups, "parents": self.parents}
        return evaluate(make, self.X, self.Y, self.names, **options).measures

    def resplit(self, seed):
        return replace(self, folds=grouped_folds(self.Y, self.groups, seed=seed))


@cache
def task(folder: Path, name: str, column: str) -> Task:
    rows = data.rows_of(folder, name)
    names, Y = data.label_matrix(rows, column)
    artists, folds = ([row[key] for row in rows] for key in ("artist", "fold"))
    groups = connected_groups(
        np.where(list(map(bool, artists)), np.unique(artists, return_inverse=True)[1], -1)
    )
    return Task(data.paper_features(folder, name), Y.astype(np.int8), names, groups, column_folds(folds))


def genre_tree(folder: Path) -> Task:
    """The 21 genres of `moods`, in the tree that comes with them."""
    flat, tree = task(folder, "moods", "genres"), read_taxonomy(str(folder / "taxonomies/moods-genres.yaml"))
    names = flat.names + sorted(set(tree) - set(flat.names))
    parents = [[names.index(parent) for parent in tree[name]] for name in names]
    Y = np.pad(flat.Y, ((0, 0), (0, len(names) - len(flat.names))))
    return replace(flat, Y=Y, names=names, parents=parents)


@cache
def cal500(folder: Path) -> Task:
    """The 68 summary features and 174 tags, leaving one song out. Each song has another artist."""
    songs, header = arff.loadarff(folder / "cal500" / "cal500.arff")
    features, names = header.names()[:68], header.names()[68:]
    X = {"summary": np.column_stack([songs[name] for name in features])}
    Y = np.column_stack([songs[name] == b"1" for name in names]).astype(np.int8)
    return Task(X, Y, names, np.arange(len(Y)), leave_one_out(Y))


def table(title, heads, rows):
    """Print a table a row at a time. A float is shown to three places."""
    print(f"\n**{title}**\n\n| {' | '.join(heads)} |\n|{'---|' * len(heads)}")
    for row in rows:
        cells = (f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row)
        print(f"| {' | '.join(cells)} |", flush=True)


def values(measures, *keys):
    return [measures[key].value for key in keys]


def defaults(folder):
    moods, genres, tree = task(folder, "moods", "tags"), task(folder, "genres", "genres"), genre_tree(folder)
    printed = partial(WalkTagger, **AS_PRINTED)
    runs = [
        ("Moods", "`WalkTagger()`", moods, WalkTagger, ["auc", "ap"]),
        ("Moods", "as printed", moods, printed, ["auc", "ap"]),
        ("CAL500", "`WalkTagger()`", cal500(folder), WalkTagger, ["precision_at_10", "map"]),
        ("CAL500", "as printed", cal500(folder), printed, ["precision_at_10", "map"]),
        ("5 genres", "`TwoLayerClassifier()`", genres, TwoLayerClassifier, ["accuracy", "macro_f1"]),
        ("21 genres", "the same, in a tree", tree, partial(TwoLayerClassifier, tree.parents), ["auc"]),
    ]
    rows = (
        [name, method, key, found.value, f"{found.low:.3f} to {found.high:.3f}", found.baseline.value]
        for name, method, songs, make, keys in runs
        for key, found in songs.measure(make).items()
        if key in keys
    )
    table("The defaults", ["Data", "Method", "Measure", "Value", "95% interval", "Label frequency"], rows)


def scale(folder, songs=50_000, queries=2_000):
    """Times only: the songs are copies of `moods`, with 2% of noise in all but the covariances."""
    tree, rng = genre_tree(folder), np.random.default_rng(0)
    copies = rng.integers(len(tree.Y), size=songs)

    def row(name, estimator, features):
        X = {feature: tree.X[feature][copies] for feature in features}
        for feature in set(features) - {"mfcc_cov"}:
            for first in range(0, songs, queries):
                some = X[feature][first : first + queries]
                some *= 1 + 0.02 * rng.standard_normal(some.shape, np.float32)
        start = time.process_time()
        estimator.fit(X, tree.Y[copies])
        fitted = time.process_time()
        estimator.score(Rows(X, slice(queries)))
        return [name, f"{fitted - start:.0f}", f"{(time.process_time() - fitted) / queries * 1000:.1f}"]

    classifier = TwoLayerClassifier(tree.parents)
    rows = [
        row("`WalkTagger`", WalkTagger(), ["mfcc_mean", "mfcc_cov", "rhythm_pattern"]),
        row("`TwoLayerClassifier`, 8 inner nodes", classifier, classifier.representations),
    ]
    table(f"CPU time with {songs:,} labelled songs", ["Method", "Fit, s", "Score, ms a song"], rows)
