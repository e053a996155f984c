"""Multilabel metrics, with cluster bootstrap intervals.

`truth` (bool), `scores` and `guessed` are songs by labels. Tied scores count as in scikit-learn: half right
for AUC, and as one threshold for average precision. `weights` is resamples by songs: how often each song is
counted. A function that takes it returns a value for each resample, or NaN where the metric is undefined.
That is why scikit-learn's metrics, which take one sample at a time, are not used.
"""

import numpy as np

from graphtag.engine.hierarchy import raise_parents
from graphtag.engine.protocol import Bools, Floats, Ints, Parents
from graphtag.evaluation.report import Estimate

BINS = 10  # of the reliability diagram and the calibration error


def group_resamples(groups: Ints, *, count: int = 400, seed: int = 0) -> Floats:
    """Return the weights of a bootstrap that draws whole groups. The first row is the original sample."""
    distinct, group = np.unique(groups, return_inverse=True)
    rng = np.random.default_rng(seed)
    weights = np.ones((count + 1, len(groups)), np.float32)
    for row in weights[1:]:
        row[:] = np.bincount(rng.integers(len(distinct), size=len(distinct)), minlength=len(distinct))[group]
    return weights


def estimate(resampled: Floats, groups: int) -> Estimate | None:
    """Return the first value with its 95% percentile interval, no narrower than the rule of three allows."""
    value = float(resampled[0])
    if np.isnan(value):
        return None
    low, high = np.nanpercentile(resampled, [2.5, 97.5])
    unseen = min(3 / max(groups, 1), 1)  # the share of groups that could be unlike all that were drawn
    return Estimate(
        value, min(float(low), value * (1 - unseen)), max(float(high), value + (1 - value) * unseen)
    )


def ratio(weights: Floats, parts: Floats | Bools | Ints, wholes: Floats | Bools | Ints) -> Floats:
    """Return the weighted sum of `parts` over that of `wholes`. Both have a value or a row for each song."""
    return _divide(weights @ parts.astype(weights.dtype), weights @ wholes.astype(weights.dtype))


def precision_at(truth: Bools, scores: Floats, k: int = 10) -> Floats:
    """Return each song's precision at `k`. Labels that are tied at the cut share the last places."""
    cut = np.partition(scores, -k, axis=1)[:, -k, None]
    above, tied = scores > cut, scores == cut
    places = k - above.sum(axis=1)
    hits = (truth & above).sum(axis=1) + places * (truth & tied).sum(axis=1) / tied.sum(axis=1)
    return np.asarray(hits / k)


def average_precision(truth: Bools, scores: Floats) -> Floats:
    """Return each song's average precision over its ranked labels. Their mean is Orio and Piva's MAP."""
    _, true, _, ends = _rank(truth, scores)
    precision = np.take_along_axis(_running(true), ends, axis=1) / ends
    return _divide((precision * true).sum(axis=1), true.sum(axis=1))


def label_auc_and_ap(truth: Bools, scores: Floats, folds: Ints, weights: Floats) -> tuple[Floats, Floats]:
    """Return each label's AUC and AP as resamples by labels, averaged over the folds where they are defined.

    Pooling the folds would punish a label for being rarer in training wherever it is commoner in the test.
    A resample moves each value by its songs' first-order influence (DeLong's placements for AUC), which
    spares sorting every label again for every resample.
    """
    counted = np.zeros(truth.shape[1])
    sums = np.zeros((2, truth.shape[1]))
    # A song's influence is `own`, less `mass` times the average over the folds.
    own, mass = np.zeros((2, 2, *truth.shape), np.float32)
    for fold in np.unique(folds):
        rows = np.flatnonzero(folds == fold)
        labels = np.flatnonzero(truth[rows].any(axis=0) & ~truth[rows].all(axis=0))
        order, true, starts, ends = _rank(truth[np.ix_(rows, labels)].T, scores[np.ix_(rows, labels)].T)
        cells = rows[order], labels[:, None]
        counted[labels] += 1
        for i, terms in enumerate((_auc_terms, _ap_terms)):
            value, own[i][cells], mass[i][cells] = terms(true, starts, ends)
            sums[i, labels] += value
    means = _divide(sums, counted)
    auc, ap = (
        means[i] + _divide((weights - 1) @ (own[i] - mass[i] * means[i].astype(np.float32)), counted)
        for i in range(2)
    )
    return auc.clip(0, 1), ap.clip(0, 1)


def _auc_terms(true: Bools, starts: Ints, ends: Ints) -> tuple[Floats, Floats, Floats]:
    """Return each ranked row's AUC, and each song's own influence and mass."""
    hits = _running(true)
    positives = hits[:, -1:]
    negatives = true.shape[1] - positives
    true_above = (np.take_along_axis(hits, starts, axis=1) + np.take_along_axis(hits, ends, axis=1)) / 2
    false_above = (starts + ends) / 2 - true_above
    placement = np.where(true, 1 - false_above / negatives, true_above / positives)
    mass = np.where(true, 1 / positives, 1 / negatives)
    return (placement * mass).sum(axis=1) / 2, placement * mass, mass


def _ap_terms(true: Bools, starts: Ints, ends: Ints) -> tuple[Floats, Floats, Floats]:
    """Return each ranked row's average precision, and each song's own influence and mass."""
    hits = _running(true)
    mass = true / hits[:, -1:]
    precision = np.take_along_axis(hits, ends, axis=1) / ends

    def at_or_below(values: Floats) -> Floats:
        return np.take_along_axis(values[:, ::-1].cumsum(axis=1)[:, ::-1], starts, axis=1)

    on_others = true * at_or_below(mass / ends) - at_or_below(mass * precision / ends)
    return (precision * mass).sum(axis=1), precision * mass + on_others, mass


def macro_f1(truth: Bools, guessed: Bools, weights: Floats) -> Floats:
    """Return the mean F1 of the labels that some song has."""
    present = truth.any(axis=0)
    f1 = 2 * ratio(weights, truth & guessed, truth.astype(np.int8) + guessed)[:, present]
    return _divide(np.nansum(f1, axis=1), np.isfinite(f1).sum(axis=1))


def hierarchical_f1(truth: Bools, guessed: Bools, parents: Parents, weights: Floats) -> Floats:
    """Return the F1 of the labels with their ancestors, so that a near miss earns part of the credit."""
    truth, guessed = raise_parents(truth, parents), raise_parents(guessed, parents)
    return 2 * ratio(weights, (truth & guessed).sum(axis=1), truth.sum(axis=1) + guessed.sum(axis=1))


def score_bins(truth: Bools, scores: Floats, guessed: Bools) -> tuple[Floats, Floats, Floats]:
    """Return three arrays of songs by bins of the score: guesses, their summed scores, and right guesses."""
    songs, values = np.nonzero(guessed)[0], scores[guessed]
    cells = songs * BINS + np.clip(values * BINS, 0, BINS - 1).astype(np.intp)
    count, claimed, right = (
        np.bincount(cells, amounts, len(truth) * BINS).reshape(-1, BINS).astype(np.float64)
        for amounts in (None, values, truth[guessed])
    )
    return count, claimed, right


def calibration_error(truth: Bools, scores: Floats, guessed: Bools, weights: Floats) -> Floats:
    """Return the expected calibration error of the guesses: the mean gap between score and precision."""
    count, claimed, right = score_bins(truth, scores, guessed)
    return _divide(np.abs(weights @ (claimed - right)).sum(axis=1), weights @ count.sum(axis=1))


def _rank(truth: Bools, scores: Floats) -> tuple[Ints, Bools, Ints, Ints]:
    """Return each row's order, best first, the truth in that order, and where each tie starts and ends."""
    order = np.argsort(-np.ascontiguousarray(scores), axis=1)
    ranked = np.take_along_axis(scores, order, axis=1)
    places = np.arange(scores.shape[1] + 1, dtype=np.int32)
    breaks = np.ones((len(scores), len(places)), bool)
    breaks[:, 1:-1] = ranked[:, 1:] != ranked[:, :-1]
    starts = np.maximum.accumulate(np.where(breaks, places, 0), axis=1)[:, :-1]
    ends = np.minimum.accumulate(np.where(breaks, places, places[-1])[:, ::-1], axis=1)[:, -2::-1]
    return order, np.take_along_axis(truth, order, axis=1), starts, ends


def _running(true: Bools) -> Ints:
    """Return how many of each row's first 0, 1, 2... values are true."""
    return np.pad(true, ((0, 0), (1, 0))).cumsum(axis=1, dtype=np.int32)


def _divide(parts: Floats | Ints, wholes: Floats | Ints) -> Floats:
    return np.asarray(parts / np.where(wholes > 0, wholes, np.nan), np.float64)
