"""Brecheisen et al.'s Figures 5 to 7, and the readings that their text allows."""

import time
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from unittest.mock import patch

import numpy as np

from benchmarks.papers_shared import genre_tree, table, task, values
from graphtag.engine import brecheisen
from graphtag.engine.brecheisen import REPRESENTATIONS, TwoLayerClassifier
from graphtag.engine.sampling import balanced_folds

SEEDS = (1, 2, 3)


def representations(folder):
    genres, tree = task(folder, "genres", "genres"), genre_tree(folder)

    keys = ("accuracy", "hierarchical_f1", "auc")

    def row(name, used):
        five = genres.measure(partial(TwoLayerClassifier, representations=used))
        in_tree = tree.measure(partial(TwoLayerClassifier, tree.parents, representations=used))
        return [name, five["accuracy"].value, *values(in_tree, *keys)]

    rows = [row(name.removesuffix("_instances"), [name]) for name in REPRESENTATIONS]
    flat = tree.measure(partial(TwoLayerClassifier, tree.parents, flat=True))
    rows += [row("All five", REPRESENTATIONS), ["All five, flat", "", *values(flat, *keys)]]
    plain = [flat[key].baseline.value for key in keys]
    rows.append(["Label frequency", float(genres.Y.mean(axis=0).max()), *plain])
    heads = ["Representations", "5-genre accuracy", "21-genre accuracy", "Hierarchical F1", "AUC"]
    table("One representation against all, and the tree against flat", heads, rows)


def selection(folder):
    genres = task(folder, "genres", "genres")

    def accuracy(how, count):
        makers = [partial(TwoLayerClassifier, selection=how, selected=count, seed=seed) for seed in SEEDS]
        return np.mean([genres.measure(make)["accuracy"].value for make in makers])

    rows = ([count, accuracy("gain", count), accuracy("random", count)] for count in (3, 10, 50, 300))
    heads = ["Support objects kept of 600", "Information gain", "Random"]
    table("Five-genre accuracy by selection, the mean of three draws of support objects", heads, rows)


def classification_time(folder):
    tree = genre_tree(folder)

    def milliseconds(count, flat):
        classifier = TwoLayerClassifier(tree.parents, flat=flat, selection="random", selected=count)
        classifier.fit(tree.X, tree.Y)
        start = time.process_time()
        for _ in range(3):
            classifier.score(tree.X)
        return f"{(time.process_time() - start) / 3 / len(tree.Y) * 1000:.2f}"

    rows = ([count, milliseconds(count, False), milliseconds(count, True)] for count in (10, 100, 300, 600))
    table("CPU ms to classify a song among 21 genres", ["Support objects a node", "Tree", "Flat"], rows)


class ByArtist(TwoLayerClassifier):
    """Holds out whole artists for the second layer. It serves one flat node with no sampling."""

    def fit(self, X, Y, *, groups=None):
        artists = groups[Y.any(axis=1)]
        with patch.object(
            brecheisen, "balanced_folds", lambda labels, _, n: balanced_folds(labels, artists, n)
        ):
            return super().fit(X, Y)


def choices(folder):
    genres, quadrants = task(folder, "genres", "genres"), task(folder, "moods", "quadrant").resplit(1)
    # Artists are dealt out at random, so that genres are as uneven between training and test as in life.
    dealt = [np.random.default_rng(seed).permutation(genres.groups.max() + 1) % 4 for seed in range(6)]
    splits = [replace(genres, folds=folds[genres.groups]) for folds in dealt]

    def row(name, change=None, classifier=TwoLayerClassifier, **settings):
        make = partial(classifier, selection="random", **settings)
        with change or nullcontext():
            five = [values(s.measure(partial(make, seed=i)), "accuracy", "auc") for i, s in enumerate(splits)]
            return [name, *np.mean(five, axis=0), *values(quadrants.measure(make), "macro_f1", "auc")]

    def ones(songs, *_):
        return np.ones(len(songs))

    rows = [
        row("None"),
        row("Support objects by k-means", support="kmeans"),
        row("A linear first layer", patch.object(brecheisen, "FIRST_KERNEL", "linear")),
        row("An RBF second layer", patch.object(brecheisen, "SECOND_KERNEL", "rbf")),
        row("C = 1", patch.object(brecheisen, "COST", 1.0)),
        row("Classes not balanced", patch.object(brecheisen, "balancing_weights", ones)),
        row(
            "Equal weights for the representations", patch.object(brecheisen, "object_adjusted_weight", ones)
        ),
        row(
            "Second layer trained on the first's own songs",
            patch.object(brecheisen, "held_out_votes", own_votes),
        ),
        row("Second layer trained on held-out artists", classifier=ByArtist),
    ]
    heads = ["Change", "5-genre accuracy", "AUC", "Quadrant macro F1", "AUC"]
    table("Readings of Brecheisen et al., with random selection", heads, rows)


def own_votes(reduced, members, select):
    layer = brecheisen.FirstLayer(reduced, members, select)
    return layer.aggregate(
        [values[:, chosen] for values, chosen in zip(reduced, layer.selected, strict=True)]
    )
