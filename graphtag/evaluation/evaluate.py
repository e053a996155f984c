"""Cross-validation: hide each fold's labels, guess them, and measure the guesses beside a baseline."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any

import numpy as np

from graphtag.engine.hierarchy import implied, most_specific, raise_parents
from graphtag.engine.protocol import Bools, Estimator, Features, Floats, Ints, Parents, Rows, Scores
from graphtag.engine.sampling import balanced_folds
from graphtag.errors import InputError, NotEnoughDataError
from graphtag.evaluation import metrics
from graphtag.evaluation.filling import TAUGHT, filling, untaught
from graphtag.evaluation.report import (
    LEARNABLE,
    NEEDS_EXAMPLES,
    NOT_HEARD,
    UNMEASURABLE,
    Confusion,
    Estimate,
    LabelReport,
    Measure,
    Report,
    ScoreBin,
)
from graphtag.progress import Progress, quiet

# Which songs are tested together. Folds are a number a song, and -1 for a song that is never tested.


def grouped_folds(Y: Ints, groups: Ints, *, count: int = 5, seed: int = 0) -> Ints:
    """Up to `count` folds of the labelled songs that keep groups whole and spread each label evenly."""
    if count < 2:
        raise InputError(f"An evaluation needs at least 2 folds, not {count}.")
    labelled = np.flatnonzero((Y != 0).any(axis=1))
    found = np.unique(groups[labelled])
    if len(found) < 2:
        cause = "The labelled songs all share one artist or album" if len(found) else "No song has a label"
        raise NotEnoughDataError(
            f"{cause}, so none can be held back for a test. "
            "Label some songs by at least two different artists."
        )
    folds = np.full(len(Y), -1)
    folds[labelled] = balanced_folds(Y[labelled] > 0, groups[labelled], count, seed)
    return folds


def column_folds(values: Sequence[str | None]) -> Ints:
    """A fold for each value of a table's column, in sorted order. An empty cell is never tested."""
    cells = [(value or "").strip() for value in values]
    numbers = {name: number for number, name in enumerate(sorted(set(cells) - {""}))}
    return np.array([numbers.get(cell, -1) for cell in cells], np.int64)


def split_folds(test: Bools) -> Ints:
    """One fold of the `test` songs. The others only train."""
    return np.where(test, 0, -1)


def leave_one_out(Y: Ints) -> Ints:
    """A fold for each labelled song, as Orio and Piva test. Its artist's other songs stay in training."""
    labelled = (Y > 0).any(axis=1)
    return np.where(labelled, labelled.cumsum() - 1, -1)


# The guess that needs no audio. A measure means little until it stands beside this one's.


def label_frequency(Y: Ints, parents: Parents, songs: int) -> Scores:
    """The same answer for `songs` songs: each label's share of the labelled songs, choosing the commonest.

    The shares are the whole library's, the best that a fixed answer can do. Shares without a fold would
    flatter every method: among genres of equal size, the commonest in training is the rarest in the test.
    """
    given = Y[(Y > 0).any(axis=1)] > 0
    commonest = np.argsort(-given.sum(axis=0), kind="stable")[: round(given.sum() / len(given))]
    chosen = np.tile(np.isin(np.arange(Y.shape[1]), commonest), (songs, 1))
    values = np.tile(raise_parents(given, parents).mean(axis=0), (songs, 1))
    return Scores(values, chosen, np.zeros_like(chosen), np.zeros(songs, bool))


MIN_TESTED = 5
COMMON = 15  # songs that a label needs for its AUC to be steady enough to average
MAX_CONFUSIONS = 20
_LEAST_GROUPS = 3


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
    """Test a fresh estimator on each fold. `X` and `Y` hold the whole library; `names` names Y's columns.

    Only songs with a label are tested, and only labels that somebody gave are measured. With `parents`, a
    song also has its genres' ancestors. `seed` seeds the intervals.
    """
    Y, folds, groups = np.asarray(Y, np.int8), np.asarray(folds), np.asarray(groups)
    tested = _tested_songs(Y, names, folds, groups)
    tree = parents or [[] for _ in names]
    scores = held_out_scores(make_estimator, X, Y, folds=folds, groups=groups, progress=progress)
    plain = label_frequency(Y, tree, len(tested))
    test = _Test.of(Y, tested, tree, metrics.group_resamples(groups[tested], seed=seed))

    counts = (implied(Y, tree) > 0).sum(axis=0)[test.used]
    pooled = not any(_varies(test.truth[folds[tested] == fold]) for fold in np.unique(folds[tested]))
    within = np.zeros(len(tested), np.int64) if pooled else folds[tested]
    auc, ap = metrics.label_auc_and_ap(test.truth, scores.values[:, test.used], within, test.weights)
    chance = metrics.label_auc_and_ap(
        test.truth, np.zeros(test.truth.shape, np.float32), within, test.weights
    )
    ranked = np.isfinite(auc[0])
    least = COMMON if (ranked & (counts >= COMMON)).any() else 1
    averaged = ranked & (counts >= least)

    ours, theirs = test.measure(scores), test.measure(plain)
    del theirs["confident_coverage"], theirs["calibration_error"]  # both are 0 by construction
    if averaged.any():
        for key, values, baseline in zip(("auc", "ap"), (auc, ap), chance, strict=True):
            ours[key], theirs[key] = values[:, averaged].mean(axis=1), baseline[:, averaged].mean(axis=1)
    used_names = [names[column] for column in np.flatnonzero(test.used).tolist()]
    drawn, artists = len(np.unique(groups[tested])), np.asarray(X["artist"]) if "artist" in X else groups
    untaught_songs = int(untaught(Y, folds).sum())
    situations = {"known_artists": True, "new_artists": False}
    options: dict[str, Any] = {
        "folds": folds,
        "groups": groups,
        "artists": artists,
        "parents": tree,
        "seed": seed,
    }
    return Report(
        songs=len(tested),
        groups=drawn,
        folds=len(np.unique(folds[tested])),
        split_songs=_count_split(Y, folds, groups),
        untaught_songs=untaught_songs,
        unsure_songs=int(scores.unsure.sum()),
        measures={
            key: Measure(
                found.value,
                found.low,
                found.high,
                metrics.estimate(theirs[key], drawn) if key in theirs else None,
            )
            for key, values in ours.items()
            if (found := metrics.estimate(values, drawn))
        },
        averaged=int(averaged.sum()),
        averaged_from=least,
        pooled=pooled,
        labels=[
            _label(
                used_names[j],
                int(counts[j]),
                test.truth[:, j],
                groups[tested],
                auc[:, j],
                ap[0, j],
                chance[1][0, j],
                int(ranked.sum()),
            )
            for j in np.argsort(-counts, kind="stable")
        ],
        confusions=test.confusions(scores, used_names),
        score_bins=test.score_bins(scores),
        measurable=untaught_songs <= (1 - TAUGHT) * len(tested) and drawn >= _LEAST_GROUPS,
        filling={key: filling(Y, scores, known=known, **options) for key, known in situations.items()},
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
    """The scores of the labelled songs in the folds, in row order, each made without its fold's labels."""
    tested = np.flatnonzero((Y > 0).any(axis=1) & (folds >= 0))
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


def _tested_songs(Y: Ints, names: Sequence[str], folds: Ints, groups: Ints) -> Ints:
    if Y.ndim != 2 or Y.shape[1] != len(names) or not len(Y) == len(folds) == len(groups):
        raise InputError(
            f"Y has the shape {Y.shape}, but there are {len(names)} names, {len(folds)} fold numbers and "
            f"{len(groups)} group numbers. Give a name a column, and a fold and a group a row."
        )
    labelled = (Y > 0).any(axis=1)
    tested = np.flatnonzero(labelled & (folds >= 0))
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
    return tested


def _varies(truth: Bools) -> bool:
    return bool((truth != truth[0]).any())


def _count_split(Y: Ints, folds: Ints, groups: Ints) -> int:
    labelled = (Y > 0).any(axis=1)
    pairs = np.unique(np.stack([groups[labelled], folds[labelled]]), axis=1)
    found, count = np.unique(pairs[0], return_counts=True)
    return int((np.isin(groups, found[count > 1]) & labelled & (folds >= 0)).sum())


@dataclass(frozen=True)
class _Test:
    """The tested songs' labels. `given`, `truth` and `leaves` have only the `used` columns."""

    used: Bools  # somebody gave the label
    leaves: Bools  # and nobody gave a descendant of it
    given: Bools
    truth: Bools  # with ancestors
    whole: Bools  # `given`, with every column
    parents: Parents
    weights: Floats

    @staticmethod
    def of(Y: Ints, tested: Ints, parents: Parents, weights: Floats) -> "_Test":
        used, whole = np.asarray((Y > 0).any(axis=0)), Y[tested] > 0
        leaves = most_specific(used[None], parents)[0]
        truth = raise_parents(whole, parents)
        return _Test(used, leaves[used], whole[:, used], truth[:, used], whole, parents, weights)

    def best_guess(self, scores: Scores) -> Bools:
        """The best chosen label. The best score would not do: a parent always outscores its children."""
        chosen = scores.chosen[:, self.used]
        allowed = np.where(chosen.any(axis=1, keepdims=True), chosen, self.leaves)
        best = np.where(allowed, scores.values[:, self.used], -np.inf).argmax(axis=1)
        return np.asarray(best[:, None] == np.arange(chosen.shape[1]))

    def measure(self, scores: Scores) -> dict[str, Floats]:
        """The measures that go song by song, in each resample."""
        weights, truth, everyone = self.weights, self.truth, np.ones(len(self.truth))
        values = scores.values[:, self.used]
        chosen, sure = scores.chosen[:, self.used], scores.confident[:, self.used]
        best = self.best_guess(scores)
        found = {"accuracy": metrics.ratio(weights, (best & self.given).sum(axis=1), everyone)}
        if truth.shape[1] > 10:
            found["precision_at_10"] = metrics.ratio(weights, metrics.precision_at(truth, values), everyone)
        found["map"] = metrics.ratio(weights, metrics.average_precision(truth, values), everyone)
        one_each = (self.given.sum(axis=1) == 1).all()
        found["macro_f1"] = metrics.macro_f1(self.given, best if one_each else chosen, weights)
        if any(len(above) for above in self.parents):
            found["hierarchical_f1"] = metrics.hierarchical_f1(
                self.whole, scores.chosen, self.parents, weights
            )
        found["calibration_error"] = metrics.calibration_error(truth, values, chosen, weights)
        found["confident_precision"] = metrics.ratio(weights, (sure & truth).sum(axis=1), sure.sum(axis=1))
        found["confident_coverage"] = metrics.ratio(weights, sure.max(axis=1), everyone)
        return found

    def confusions(self, scores: Scores, names: Sequence[str]) -> list[Confusion]:
        best = self.best_guess(scores)
        songs, given = np.nonzero(self.given & ~(best & self.truth).any(axis=1, keepdims=True))
        pairs, counts = np.unique(np.stack([given, best.argmax(axis=1)[songs]]), axis=1, return_counts=True)
        totals = self.given.sum(axis=0)
        return [
            Confusion(
                names[pairs[0, i]], names[pairs[1, i]], int(counts[i]), float(counts[i] / totals[pairs[0, i]])
            )
            for i in np.argsort(-counts, kind="stable")[:MAX_CONFUSIONS]
        ]

    def score_bins(self, scores: Scores) -> list[ScoreBin]:
        bins = metrics.score_bins(self.truth, scores.values[:, self.used], scores.chosen[:, self.used])
        return [
            ScoreBin(int(count), float(claimed / count), float(right / count))
            for count, claimed, right in zip(*(part.sum(axis=0) for part in bins), strict=True)
            if count
        ]


def _label(
    name: str, count: int, truth: Bools, groups: Ints, aucs: Floats, ap: float, chance: float, tests: int
) -> LabelReport:
    having, lacking = (len(np.unique(groups[songs])) for songs in (truth, ~truth))
    auc = metrics.estimate(aucs, having + lacking)
    if auc is None or min(having, lacking) < _LEAST_GROUPS:
        return LabelReport(name, count, None, None, None, UNMEASURABLE)
    found = verdict(auc, having, lacking, tests)
    return LabelReport(name, count, auc, float(ap), float(chance), found)


def verdict(auc: Estimate, positives: int, negatives: int, tests: int = 1) -> str:
    """Learnable is an AUC of 0.6 or more that luck cannot explain; not heard is one well short of 0.7.

    The AUC must pass Mann and Whitney's test, in which `positives` and `negatives` count artists, with
    Bonferroni's correction for the number of labels that have `tests`.
    """
    luck = NormalDist().inv_cdf(1 - 0.025 / tests) * np.sqrt(
        (positives + negatives + 1) / (12 * positives * negatives)
    )
    if auc.value >= max(0.6, 0.5 + luck) and auc.low > 0.5 and min(positives, negatives) >= 3:
        return LEARNABLE
    if auc.value < 0.6 and auc.high < 0.7 and min(positives, negatives) >= 2 * _LEAST_GROUPS:
        return NOT_HEARD
    return NEEDS_EXAMPLES
