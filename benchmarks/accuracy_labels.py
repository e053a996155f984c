"""The default method on the evaluation sets: with all labels, with few, and with a genre missing."""

from dataclasses import replace
from functools import cache, partial

import numpy as np
from sklearn.metrics import roc_auc_score

from benchmarks import data, papers_shared
from benchmarks.accuracy_filling import Songs, add_starter
from benchmarks.papers_shared import table
from graphtag.engine.best import GraphLabeller
from graphtag.engine.protocol import Rows
from graphtag.engine.space import Space
from graphtag.evaluation.evaluate import grouped_folds, held_out_scores
from graphtag.evaluation.metrics import calibration_error

TASKS = {
    "Moods": ("moods", "tags"),
    "21 genres": ("moods", "genres"),
    "Quadrants": ("moods", "quadrant"),
    "5 genres": ("genres", "genres"),
}
DRAWS = 4  # of the labelled songs, for each fold


def placed(features):
    """As in a library, the space is fitted on all songs' sound, and on no label."""
    return Space().fit(features).transform(features)


@cache
def task(folder, title, encoder=None):
    name, column = TASKS[title]
    points = placed(data.load(folder, name, encoder=encoder).features)
    songs = papers_shared.task(folder, name, column)
    parents = None if column == "tags" else [[]] * len(songs.names)
    if encoder != "none":
        heard = add_starter(Songs(points, songs.Y, songs.names, songs.groups, parents), folder, name)
        columns = heard.prior_columns[:, : len(songs.names)]
        points["prior"] = np.where(columns.any(axis=0), heard.X["prior"] @ columns, np.nan)
    return replace(songs, X=points, parents=parents)


def shown(measure):
    return f"{measure.value:.3f} ({measure.low:.3f} to {measure.high:.3f})"


def figures(folder, encoder=None):
    def rows():
        tree = replace(papers_shared.genre_tree(folder), X=task(folder, "Quadrants", encoder).X.copy())
        tree.X.pop("prior", None)
        runs = [
            ("Moods", "auc", "ap"),
            ("21 genres", "auc", "ap"),
            ("Quadrants", "macro_f1"),
            ("5 genres", "accuracy"),
        ]
        runs = [(title, task(folder, title, encoder), keys) for title, *keys in runs]
        for title, songs, keys in [*runs, ("21 genres in a tree", tree, ["hierarchical_f1"])]:
            measures = songs.measure(partial(GraphLabeller, songs.parents))
            yield from ([title, key, shown(measures[key]), measures[key].baseline.value] for key in keys)

    heads = ["Labels", "Measure", "Value (95% interval)", "Label frequency"]
    table(f"By sound alone, with the encoder {encoder or 'yamnet'}", heads, rows())


def calibration(folder):
    def row(title):
        songs = task(folder, title)
        scores = held_out_scores(
            partial(GraphLabeller, songs.parents), songs.X, songs.Y, folds=songs.folds, groups=songs.groups
        )
        truth, once = songs.Y > 0, np.ones((1, len(songs.Y)))
        cells = np.ones_like(truth), scores.chosen
        errors = [float(calibration_error(truth, scores.values, which, once)[0]) for which in cells]
        sets = np.abs(scores.values - 0.8) < 0.1, scores.confident
        right = [f"{truth[which].mean():.0%} of {which.sum()}" if which.any() else "none" for which in sets]
        return [
            title,
            *errors,
            *right,
            f"{scores.confident.any(axis=1).mean():.0%}",
            f"{scores.unsure.mean():.0%}",
        ]

    heads = ["Labels", "Error, all scores", "Error, answers", "Right at 0.7 to 0.9", "Right if confident"]
    table("Calibration", [*heads, "Songs with a confident guess", "Not sure"], map(row, TASKS))


def draws(songs, pick):
    """The truth and scores of each fold, after labelling only the rows that `pick` takes from the others."""
    for draw in range(5 * DRAWS):
        test, rng = songs.folds == draw % 5, np.random.default_rng(draw)
        rows = pick(rng.permutation(np.flatnonzero(~test)), rng)
        Y = np.zeros_like(songs.Y)
        Y[rows] = songs.Y[rows]
        model = GraphLabeller().fit(songs.X, Y, groups=songs.groups)
        yield songs.Y[test] > 0, model.score(Rows(songs.X, np.flatnonzero(test)))


def genre_accuracy(songs, counts):
    def pick(rows, rng):
        return np.concatenate([rows[songs.Y[rows, j] > 0][:n] for j, n in enumerate(rng.permutation(counts))])

    right = [truth.argmax(axis=1) == scores.values.argmax(axis=1) for truth, scores in draws(songs, pick)]
    return np.concatenate(right).mean()


def mood_auc(songs, share):
    common = songs.Y.sum(axis=0) >= 15
    aucs = []
    for truth, scores in draws(songs, lambda rows, _: rows[: round(share * len(songs.Y))]):
        labels = common & truth.any(axis=0)
        aucs.append(roc_auc_score(truth[:, labels], scores.values[:, labels]))
    return np.mean(aucs)


def lone_tag_auc(songs, count):
    """Each mood of 30 or more songs in turn is the library's only label."""
    aucs = []
    for label in np.flatnonzero(songs.Y.sum(axis=0) >= 30):
        truth = songs.Y[:, label] > 0
        rows = np.random.default_rng(label).choice(np.flatnonzero(truth), count, replace=False)
        model = GraphLabeller(evidence=()).fit(
            songs.X, np.isin(np.arange(len(truth)), rows)[:, None], groups=songs.groups
        )
        test = np.flatnonzero(~np.isin(songs.groups, songs.groups[rows]))
        aucs.append(roc_auc_score(truth[test], model.score(Rows(songs.X, test)).values[:, 0]))
    return np.mean(aucs)


def few_labels(folder):
    genres, moods = task(folder, "5 genres"), task(folder, "Moods")
    rows = [
        *([f"5 genres, {n} examples each", "accuracy", genre_accuracy(genres, [n] * 5)] for n in (3, 5, 10)),
        [
            "5 genres, 3 examples each, no encoder",
            "accuracy",
            genre_accuracy(task(folder, "5 genres", "none"), [3] * 5),
        ],
        ["5 genres, 30, 30, 3, 3 and 3 examples", "accuracy", genre_accuracy(genres, [30, 30, 3, 3, 3])],
        *(
            [f"Moods, {share:.0%} of songs tagged", "AUC", mood_auc(moods, share)]
            for share in (0.05, 0.1, 0.25)
        ),
        *([f"One mood on {n} songs, and nothing else", "AUC", lone_tag_auc(moods, n)] for n in (3, 10)),
    ]
    table("Few labels", ["Labelled", "Measure", "Value"], rows)


def unknown_genre(folder):
    songs, features = task(folder, "5 genres"), data.load(folder, "genres").features

    def run(genre, fold, rare):
        stranger, test = songs.Y[:, genre] > 0, songs.folds == fold
        library = np.flatnonzero(test | ~stranger | (not rare))
        points = placed(Rows(features, library))
        Y = (songs.Y * ~(test | stranger)[:, None])[library]
        model = GraphLabeller().fit(points, Y, groups=songs.groups[library])
        scores = model.score(Rows(points, np.flatnonzero(test[library])))
        return np.c_[
            stranger[test], scores.confident.any(axis=1), scores.values.max(axis=1) >= 0.8, scores.unsure
        ]

    def rows():
        for rare, title in ((False, "all its songs"), (True, "only the tested fold of it")):
            found = np.vstack([run(genre, fold, rare) for genre in range(5) for fold in range(5)])
            for name, which in (("the unlabelled genre", found[:, 0]), ("the other four", ~found[:, 0])):
                yield [title, name, *(f"{share:.1%}" for share in found[which, 1:].mean(axis=0))]

    heads = ["The library holds", "Songs of", "Confident", "A score of 0.8 or more", "Not sure"]
    table("One of five genres has no labels", heads, rows())


def witnesses(folder, count=60):
    def row(title):
        songs = task(folder, title)
        Y = songs.Y * (songs.folds != 0)[:, None]
        model, changes = GraphLabeller().fit(songs.X, Y, groups=songs.groups), []
        for song in (Rows(songs.X, [row]) for row in np.flatnonzero(songs.folds == 0)[:count]):
            before = model.score(song).values[0]
            column, without = int(before.argmax()), Y.copy()
            without[model.explain(song, column).witnesses[0][0], column] = 0
            after = GraphLabeller().fit(songs.X, without, groups=songs.groups).score(song).values[0]
            changes.append(after[column] - before[column])
        return [title, f"{sum(change < 0 for change in changes)} of {len(changes)}", np.mean(changes)]

    heads = ["Labels", "The score fell", "Mean change"]
    table("Taking the label from the best guess's top witness", heads, map(row, TASKS))


def cal500(folder):
    songs = papers_shared.cal500(folder)
    songs = replace(songs, X=placed(songs.X["summary"]), folds=grouped_folds(songs.Y, songs.groups, count=10))
    measures = songs.measure(GraphLabeller)
    found = [measures[key] for key in ("precision_at_10", "map")]
    rows = [
        ["`GraphLabeller`, 68 summary features", *map(shown, found)],
        ["Label frequency", *(measure.baseline.value for measure in found)],
        ["Orio and Piva as published, from audio, 149 tags", "0.6", "0.536"],
    ]
    table("CAL500, ten folds", ["Method", "P@10", "MAP"], rows)
