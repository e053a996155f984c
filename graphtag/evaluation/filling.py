"""Coverage and precision of the confident guesses, beside a baseline that copies the artist's label."""

import numpy as np

from graphtag.engine.hierarchy import most_specific, raise_parents
from graphtag.engine.protocol import Bools, Floats, Ints, Parents, Scores
from graphtag.engine.sampling import group_sizes
from graphtag.evaluation import metrics
from graphtag.evaluation.report import Estimate, FillRate

TAUGHT = 0.6  # the least share of the tested songs that must have a label seen in training
_MIN_SONGS, _MIN_GROUPS = 10, 4  # with such a label, for anything to be measured


def filling(
    Y: Ints,
    scores: Scores,
    *,
    folds: Ints,
    groups: Ints,
    artists: Ints,
    parents: Parents,
    known: bool,
    seed: int = 0,
) -> FillRate:
    """Measure the tested songs whose artist has labels outside their fold or, if not `known`, the others.

    `scores` come from `held_out_scores`. The intervals resample whole `groups`.
    """
    rule, has_artist = artist_rule(Y, folds, artists)
    which = np.flatnonzero(has_artist == known)
    rows, songs = tested_rows(Y, folds)[which], np.arange(len(which))
    taught = rows[~untaught(Y, folds)[rows]]
    if len(taught) < max(_MIN_SONGS, TAUGHT * len(rows)) or len(np.unique(groups[taught])) < _MIN_GROUPS:
        return FillRate(len(rows), None, None, None, None)
    given, confident = Y[rows] > 0, most_specific(scores.confident[which], parents)
    weights, everyone = metrics.group_resamples(groups[rows], seed=seed), np.ones(len(rows))

    def share(parts: Bools | Ints, wholes: Floats | Ints) -> Estimate | None:
        trials = len(np.unique(groups[rows[wholes > 0]]))
        return metrics.estimate(metrics.ratio(weights, parts, wholes), trials)

    return FillRate(
        songs=len(rows),
        filled=share(confident.sum(axis=1) > 0, everyone),
        filled_right=share((confident & raise_parents(given, parents)).sum(axis=1), confident.sum(axis=1)),
        right=share(given[songs, best_given_labels(Y, scores, parents)[which]], everyone),
        rule_right=share(given[songs, rule[which]], everyone),
    )


def best_given_labels(Y: Ints, scores: Scores, parents: Parents) -> Ints:
    """Return the column of each song's best guess, among the labels that somebody gave to some song.

    It is the best chosen label or, failing that, the best leaf. The highest score would always be a parent's.
    """
    used = np.asarray((Y > 0).any(axis=0))
    chosen = scores.chosen & used
    allowed = np.where(chosen.any(axis=1, keepdims=True), chosen, most_specific(used[None], parents))
    return np.asarray(np.where(allowed, scores.values, -np.inf).argmax(axis=1))


def tested_rows(Y: Ints, folds: Ints) -> Ints:
    """Return the rows that cross-validation tests: the labelled songs that are in a fold."""
    return np.flatnonzero((Y > 0).any(axis=1) & (folds >= 0))


def artist_rule(Y: Ints, folds: Ints, artists: Ints) -> tuple[Ints, Bools]:
    """Return for each tested song its artist's commonest label outside its fold, and whether there is one.

    Where there is none, the label is the library's commonest.
    """
    labelled, tested = (Y > 0).any(axis=1), tested_rows(Y, folds)
    shares = (Y > 0).sum(axis=0) / (labelled.sum() + 1)
    guesses, known = np.zeros(len(tested), np.int64), np.zeros(len(tested), bool)
    for fold in np.unique(folds[tested]):
        here = folds[tested] == fold
        distinct, inverse = np.unique(artists[tested[here]], return_inverse=True)
        rows = np.flatnonzero(labelled & (folds != fold) & (artists >= 0) & np.isin(artists, distinct))
        counts = np.zeros((len(distinct), Y.shape[1]))
        songs, labels = np.nonzero(Y[rows] > 0)
        np.add.at(counts, (np.searchsorted(distinct, artists[rows[songs]]), labels), 1)
        guesses[here], known[here] = (counts + shares).argmax(axis=1)[inverse], counts.any(axis=1)[inverse]
    return guesses, known


def untaught(Y: Ints, folds: Ints) -> Bools:
    """Return a mask of the tested songs none of whose labels occurs outside their fold."""
    songs, labels = np.nonzero(Y > 0)
    elsewhere = group_sizes(labels) > group_sizes(folds[songs] * Y.shape[1] + labels)
    taught = np.bincount(songs[elsewhere], minlength=len(Y)) > 0
    return np.asarray((Y > 0).any(axis=1) & (folds >= 0) & ~taught)
