"""The share of songs that get a confident label and how often it is right, beside the artist rule."""

import numpy as np

from graphtag.engine.estimator import best_answers
from graphtag.engine.hierarchy import most_specific, raise_parents
from graphtag.engine.protocol import Bools, Ints, Parents, Scores
from graphtag.engine.sampling import group_sizes
from graphtag.evaluation import metrics
from graphtag.evaluation.report import FillRate

TAUGHT = 0.6  # the least share of tested songs whose labels were there to learn
_LEAST_SONGS, _LEAST_GROUPS = 10, 4


def artist_rule(Y: Ints, folds: Ints, artists: Ints) -> tuple[Ints, Bools]:
    """For each tested song, the commonest label of its artist outside its fold, and whether there is one.

    Where there is none, it is the library's commonest.
    """
    labelled = (Y > 0).any(axis=1)
    tested = np.flatnonzero(labelled & (folds >= 0))
    shares = (Y > 0).sum(axis=0) / (labelled.sum() + 1)
    answers, known = np.zeros(len(tested), np.int64), np.zeros(len(tested), bool)
    for fold in np.unique(folds[tested]):
        here = folds[tested] == fold
        wanted, place = np.unique(artists[tested[here]], return_inverse=True)
        rows = np.flatnonzero(labelled & (folds != fold) & (artists >= 0) & np.isin(artists, wanted))
        counts = np.zeros((len(wanted), Y.shape[1]))
        songs, labels = np.nonzero(Y[rows] > 0)
        np.add.at(counts, (np.searchsorted(wanted, artists[rows[songs]]), labels), 1)
        answers[here], known[here] = (counts + shares).argmax(axis=1)[place], counts.any(axis=1)[place]
    return answers, known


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
    """Of the tested songs whose artist has labels outside their fold, or with `known` false the others.

    `scores` are those of `held_out_scores`. Intervals draw whole `groups`.
    """
    tested = np.flatnonzero((Y > 0).any(axis=1) & (folds >= 0))
    rule, has_artist = artist_rule(Y, folds, artists)
    which = np.flatnonzero(has_artist == known)
    rows, songs = tested[which], np.arange(len(which))
    taught = ~untaught(Y, folds)[rows]
    if (
        taught.sum() < max(_LEAST_SONGS, TAUGHT * len(rows))
        or len(np.unique(groups[rows[taught]])) < _LEAST_GROUPS
    ):
        return FillRate(len(rows), None, None, None, None)
    given, confident = Y[rows] > 0, most_specific(scores.confident[which], parents)
    weights, everyone = metrics.group_resamples(groups[rows], seed=seed), np.ones(len(rows))
    shares = (
        (confident.any(axis=1), everyone),
        ((confident & raise_parents(given, parents)).sum(axis=1), confident.sum(axis=1)),
        (given[songs, best_answers(scores)[which]], everyone),
        (given[songs, rule[which]], everyone),
    )
    return FillRate(
        len(rows),
        *(
            metrics.estimate(metrics.ratio(weights, parts, wholes), len(np.unique(groups[rows[wholes > 0]])))
            for parts, wholes in shares
        ),
    )


def untaught(Y: Ints, folds: Ints) -> Bools:
    """The tested songs none of whose labels is on a song outside their fold."""
    songs, labels = np.nonzero(Y > 0)
    elsewhere = group_sizes(labels) > group_sizes(folds[songs] * Y.shape[1] + labels)
    taught = np.bincount(songs[elsewhere], minlength=len(Y)) > 0
    return np.asarray((Y > 0).any(axis=1) & (folds >= 0) & ~taught)
