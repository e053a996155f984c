"""Grouped cross-validation: hide each fold's labels, guess them, and measure the guesses beside a baseline.

`folds` has a number for each song, or -1 for a song that is never tested. `grouped_folds`, `column_folds`,
`split_folds` and `leave_one_out` make them.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from statistics import NormalDist

import numpy as np

from graphtag.engine.hierarchy import implied, raise_parents
from graphtag.engine.protocol import Bools, Estimator, Features, Floats, Ints, Parents, Rows, Scores
from graphtag.engine.sampling import balanced_folds
from graphtag.errors import InputError, NotEnoughDataError
from graphtag.evaluation import metrics
from graphtag.evaluation.filling import TAUGHT, best_given_labels, filling, tested_rows, untaught
from graphtag.evaluation.report import (
    LEARNABLE,
    NEEDS_EXAMPLES,
    NO_PATTERN,
    UNMEASURABLE,
    Confusion,
    Estimate,
    LabelReport,
    Measure,
    Report,
    ScoreBin,
)
from graphtag.progress import Progress, quiet

MIN_TESTED = 5  # songs
COMMON = 15  # songs that a label needs for its AUC to be steady enough to average
MAX_CONFUSIONS = 20
_LEAST_GROUPS = 3  # for anything to be measured


def evaluate(
    make_estimator: Callable[[], Estimator],
    X: Features,
    Y: Ints,
    names: Sequence[str],
    *,
    folds: Ints,
    groups: Ints,
    parents: Parents | None = None,
    seed: int = 0,
    progress: Progress = quiet,
) -> Report:
    """Cross-validate an estimator, and return its metrics with cluster bootstrap intervals.

    Only songs with a label are tested, and only labels that somebody gave are measured.

    Args:
        make_estimator: Returns a new estimator for each fold.
        X: The whole library's arrays by name, such as the points of a `Space`.
        Y: Songs by labels: 1 given, -1 rejected, 0 unknown.
        names: The names of the columns of `Y`.
        folds: Each song's fold, or -1 if it is never tested.
        groups: A number for each song, such as its artist's. The intervals resample whole groups.
        parents: For genres, the columns directly above each column. A song also has its genres' ancestors.
        seed: The seed of the bootstrap.
        progress: Called with the step's name, the folds done and their total.

    Example:
        >>> from graphtag.engine.orio import WalkTagger
        >>> Y, artists = np.tile(np.eye(2, dtype=int), (30, 1)), np.arange(60) // 4
        >>> X = {"mine": np.random.default_rng(0).normal(size=(60, 8)) + 3 * Y[:, :1]}
        >>> folds = grouped_folds(Y, artists)
        >>> report = evaluate(WalkTagger, X, Y, ["loud", "calm"], folds=folds, groups=artists)
        >>> report.measures["accuracy"].value, report.measures["accuracy"].baseline.value
        (1.0, 0.5)
    """
    Y, folds, groups = np.asarray(Y, np.int8), np.asarray(folds), np.asarray(groups)
    _check(Y, names, folds, groups)
    tested, tree = tested_rows(Y, folds), parents or [[] for _ in names]
    scores = held_out_scores(make_estimator, X, Y, folds=folds, groups=groups, progress=progress)
    test = _TestSet.of(Y, tested, tree, metrics.group_resamples(groups[tested], seed=seed))
    fold_numbers, group_count = np.unique(folds[tested]), len(np.unique(groups[tested]))

    # The metrics that rank the songs for each label
    pooled = not any(_varies(test.truth[folds[tested] == fold]) for fold in fold_numbers)
    within = np.zeros(len(tested), np.int64) if pooled else folds[tested]
    auc, ap = metrics.label_auc_and_ap(test.truth, scores.values[:, test.used], within, test.weights)
    constant = np.zeros(test.truth.shape, np.float32)
    chance_auc, chance_ap = metrics.label_auc_and_ap(test.truth, constant, within, test.weights)
    counts, ranked = (implied(Y, tree) > 0).sum(axis=0)[test.used], np.isfinite(auc[0])

    used_names = [names[column] for column in np.flatnonzero(test.used).tolist()]
    labels, measured = [], np.zeros(len(counts), bool)
    for j in np.argsort(-counts, kind="stable"):
        name, count, has = used_names[j], int(counts[j]), test.truth[:, j]
        having, lacking = len(np.unique(groups[tested[has]])), len(np.unique(groups[tested[~has]]))
        estimate = metrics.estimate(auc[:, j], having + lacking)
        if estimate is None or min(having, lacking) < _LEAST_GROUPS:
            labels.append(LabelReport(name, count, None, None, None, UNMEASURABLE))
        else:
            verdict = _verdict(estimate, having, lacking, int(ranked.sum()))
            precisions = float(ap[0, j]), float(chance_ap[0, j])
            labels.append(LabelReport(name, count, estimate, *precisions, verdict))
            measured[j] = True
    averaged_from = COMMON if (measured & (counts >= COMMON)).any() else 1
    averaged = measured & (counts >= averaged_from)

    resampled, baselines = test.measure(scores), test.measure(frequency_baseline(Y, tree, len(tested)))
    del baselines["confident_coverage"], baselines["calibration_error"]  # both are 0 by construction
    if averaged.any():
        for key, values, chance in (("auc", auc, chance_auc), ("ap", ap, chance_ap)):
            resampled[key] = values[:, averaged].mean(axis=1)
            baselines[key] = chance[:, averaged].mean(axis=1)

    untaught_songs = int(untaught(Y, folds).sum())
    artists = np.asarray(X["artist"], np.int64) if "artist" in X else groups
    fill = partial(filling, Y, scores, folds=folds, groups=groups, artists=artists, parents=tree, seed=seed)
    return Report(
        songs=len(tested),
        groups=group_count,
        folds=len(fold_numbers),
        split_songs=_count_split(Y, folds, groups),
        untaught_songs=untaught_songs,
        unsure_songs=int(scores.unsure.sum()),
        measures=_measures(resampled, baselines, group_count),
        averaged=int(averaged.sum()),
        averaged_from=averaged_from,
        pooled=pooled,
        labels=labels,
        confusions=test.confusions(scores, used_names),
        score_bins=test.score_bins(scores),
        measurable=untaught_songs <= (1 - TAUGHT) * len(tested) and group_count >= _LEAST_GROUPS,
        filling={"known_artists": fill(known=True), "new_artists": fill(known=False)},
    )


def held_out_scores(
    make_estimator: Callable[[], Estimator],
    X: Features,
    Y: Ints,
    *,
    folds: Ints,
    groups: Ints | None = None,
    progress: Progress = quiet,
) -> Scores:
    """Return the out-of-fold scores of the tested songs, in row order."""
    tested = tested_rows(Y, folds)
    shape = len(tested), Y.shape[1]
    out = Scores(np.zeros(shape), np.zeros(shape, bool), np.zeros(shape, bool), np.zeros(len(tested), bool))
    numbers = np.unique(folds[tested])
    for done, fold in enumerate(numbers):
        progress("Testing", done, len(numbers))
        visible = Y.copy()
        visible[folds == fold] = 0
        here = folds[tested] == fold
        scores = make_estimator().fit(X, visible, groups=groups).score(Rows(X, tested[here]))
        out.values[here], out.chosen[here] = scores.values, scores.chosen
        out.confident[here], out.unsure[here] = scores.confident, scores.unsure
    progress("Testing", len(numbers), len(numbers))
    return out


def grouped_folds(Y: Ints, groups: Ints, *, count: int = 5, seed: int = 0) -> Ints:
    """Return up to `count` folds of the labelled songs, with whole groups and each label spread evenly."""
    if count < 2:
        raise InputError(f"An evaluation needs at least 2 folds, not {count}.")
    labelled = np.flatnonzero((Y != 0).any(axis=1))
    distinct = np.unique(groups[labelled])
    if len(distinct) < 2:
        cause = "The labelled songs all share one artist or album" if len(distinct) else "No song has a label"
        raise NotEnoughDataError(
            f"{cause}, so none can be held back for a test. "
            "Label some songs by at least two different artists."
        )
    folds = np.full(len(Y), -1)
    folds[labelled] = balanced_folds(Y[labelled] > 0, groups[labelled], count, seed)
    return folds


def column_folds(values: Sequence[str | None]) -> Ints:
    """Return a fold for each distinct value of a table's column. An empty cell is never tested."""
    cells = [(value or "").strip() for value in values]
    numbers = {name: number for number, name in enumerate(sorted(set(cells) - {""}))}
    return np.array([numbers.get(cell, -1) for cell in cells], np.int64)


def split_folds(test: Bools) -> Ints:
    """Return one fold of the `test` songs. The others are only trained on."""
    return np.where(test, 0, -1)


def leave_one_out(Y: Ints) -> Ints:
    """Return a fold for each labelled song, as Orio and Piva test. The artist stays in training."""
    labelled = (Y > 0).any(axis=1)
    return np.where(labelled, labelled.cumsum() - 1, -1)


def frequency_baseline(Y: Ints, parents: Parents, songs: int) -> Scores:
    """Score `songs` songs alike, by the labels' frequencies, and choose the commonest labels.

    The frequencies are the whole library's, the best that a constant guess can do. Those without a fold would
    flatter every method: among genres of equal size, the commonest in training is the rarest in the test.
    """
    given = Y[(Y > 0).any(axis=1)] > 0
    commonest = np.argsort(-given.sum(axis=0), kind="stable")[: round(given.sum() / len(given))]
    chosen = np.tile(np.isin(np.arange(Y.shape[1]), commonest), (songs, 1))
    values = np.tile(raise_parents(given, parents).mean(axis=0), (songs, 1))
    return Scores(values, chosen, np.zeros_like(chosen), np.zeros(songs, bool))


def _check(Y: Ints, names: Sequence[str], folds: Ints, groups: Ints) -> None:
    if Y.ndim != 2 or Y.shape[1] != len(names) or not len(Y) == len(folds) == len(groups):
        raise InputError(
            f"Y has the shape {Y.shape}, but there are {len(names)} names, {len(folds)} fold numbers and "
            f"{len(groups)} group numbers. Give a name for each column, and a fold and a group for each row."
        )
    labelled, tested = (Y > 0).any(axis=1), tested_rows(Y, folds)
    if len(tested) < MIN_TESTED:
        raise NotEnoughDataError(
            f"An evaluation needs at least {MIN_TESTED} labelled songs to test, and has {len(tested)}. "
            + ("Label more songs." if labelled.sum() < MIN_TESTED else "Put more labelled songs in the test.")
        )
    if not _varies(Y[labelled] > 0):
        raise NotEnoughDataError(
            "Every labelled song has the same labels, so there is nothing to tell apart. "
            "Give some other songs a different label."
        )
    if len(np.unique(folds[labelled])) < 2:
        raise NotEnoughDataError(
            "Every labelled song is in the same test fold, which leaves none to learn from. "
            "Put some in another fold, or leave them out of the test."
        )


def _varies(truth: Bools) -> bool:
    return bool((truth != truth[0]).any())


def _count_split(Y: Ints, folds: Ints, groups: Ints) -> int:
    """Return the number of tested songs whose group lies in more than one fold."""
    labelled = (Y > 0).any(axis=1)
    pairs = np.unique(np.stack([groups[labelled], folds[labelled]]), axis=1)
    distinct, count = np.unique(pairs[0], return_counts=True)
    return int((np.isin(groups, distinct[count > 1]) & labelled & (folds >= 0)).sum())


@dataclass(frozen=True)
class _TestSet:
    """The tested songs' labels and bootstrap weights. Most arrays have only the `used` columns."""

    Y: Ints  # of the whole library
    used: Bools  # the labels that somebody gave
    given: Bools
    truth: Bools  # `given` with the ancestors
    all_given: Bools  # `given` with every column
    parents: Parents
    weights: Floats

    @classmethod
    def of(cls, Y: Ints, tested: Ints, parents: Parents, weights: Floats) -> "_TestSet":
        used, given = np.asarray((Y > 0).any(axis=0)), Y[tested] > 0
        truth = raise_parents(given, parents)
        return cls(Y, used, given[:, used], truth[:, used], given, parents, weights)

    def best_guess(self, scores: Scores) -> Bools:
        """Return each song's best guess, one-hot."""
        best = best_given_labels(self.Y, scores, self.parents)
        return np.asarray(best[:, None] == np.flatnonzero(self.used))

    def measure(self, scores: Scores) -> dict[str, Floats]:
        """Return the metrics that are computed song by song, for each resample."""
        weights, truth, everyone = self.weights, self.truth, np.ones(len(self.truth))
        values = scores.values[:, self.used]
        chosen, sure = scores.chosen[:, self.used], scores.confident[:, self.used]
        best = self.best_guess(scores)
        result = {"accuracy": metrics.ratio(weights, (best & self.given).sum(axis=1), everyone)}
        if truth.shape[1] > 10:
            result["precision_at_10"] = metrics.ratio(weights, metrics.precision_at(truth, values), everyone)
        result["map"] = metrics.ratio(weights, metrics.average_precision(truth, values), everyone)
        one_each = (self.given.sum(axis=1) == 1).all()
        result["macro_f1"] = metrics.macro_f1(self.given, best if one_each else chosen, weights)
        if any(len(above) for above in self.parents):
            f1 = metrics.hierarchical_f1(self.all_given, scores.chosen, self.parents, weights)
            result["hierarchical_f1"] = f1
        result["calibration_error"] = metrics.calibration_error(truth, values, chosen, weights)
        result["confident_precision"] = metrics.ratio(weights, (sure & truth).sum(axis=1), sure.sum(axis=1))
        result["confident_coverage"] = metrics.ratio(weights, sure.max(axis=1), everyone)
        return result

    def confusions(self, scores: Scores, names: Sequence[str]) -> list[Confusion]:
        best = self.best_guess(scores)
        songs, given = np.nonzero(self.given & ~(best & self.truth).any(axis=1, keepdims=True))
        pairs, counts = np.unique(np.stack([given, best.argmax(axis=1)[songs]]), axis=1, return_counts=True)
        totals = self.given.sum(axis=0)
        commonest = np.argsort(-counts, kind="stable")[:MAX_CONFUSIONS]
        return [
            Confusion(names[label], names[guess], int(count), float(count / totals[label]))
            for (label, guess), count in zip(pairs.T[commonest], counts[commonest], strict=True)
        ]

    def score_bins(self, scores: Scores) -> list[ScoreBin]:
        bins = metrics.score_bins(self.truth, scores.values[:, self.used], scores.chosen[:, self.used])
        return [
            ScoreBin(int(count), float(claimed / count), float(right / count))
            for count, claimed, right in zip(*(part.sum(axis=0) for part in bins), strict=True)
            if count
        ]


def _measures(resampled: dict[str, Floats], baselines: dict[str, Floats], groups: int) -> dict[str, Measure]:
    """Return the metrics that are defined, each with its interval and its baseline's."""
    measures = {}
    for key, values in resampled.items():
        if estimate := metrics.estimate(values, groups):
            baseline = metrics.estimate(baselines[key], groups) if key in baselines else None
            measures[key] = Measure(estimate.value, estimate.low, estimate.high, baseline)
    return measures


def _verdict(auc: Estimate, positives: int, negatives: int, tests: int) -> str:
    """Return whether a label is learnable, needs more examples, or shows no pattern in the audio.

    Learnable is an AUC of 0.6 or more that passes the Mann-Whitney test, in which `positives` and `negatives`
    count artists, with Bonferroni's correction for the number of `tests`. An AUC well below 0.7 shows no
    pattern.
    """
    standard_error = np.sqrt((positives + negatives + 1) / (12 * positives * negatives))
    critical = 0.5 + NormalDist().inv_cdf(1 - 0.025 / tests) * standard_error
    if auc.value >= max(0.6, critical) and auc.low > 0.5:
        return LEARNABLE
    if auc.value < 0.6 and auc.high < 0.7 and min(positives, negatives) >= 2 * _LEAST_GROUPS:
        return NO_PATTERN
    return NEEDS_EXAMPLES
