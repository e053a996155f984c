import json
from dataclasses import asdict

import numpy as np
import pytest

from graphtag.engine.protocol import Scores
from graphtag.errors import InputError, NotEnoughDataError
from graphtag.evaluation.evaluate import grouped_folds, leave_one_out, split_folds
from graphtag.evaluation.report import LEARNABLE, NO_PATTERN, UNMEASURABLE, Confusion
from tests.evaluation.libraries import Oracle, run, three_genres


def test_known_answers_give_known_measures():
    report = run(*three_genres(), ["jazz", "blues", "metal"])
    values = {key: measure.value for key, measure in report.measures.items()}
    assert values["accuracy"] == values["confident_coverage"] == pytest.approx(110 / 120)
    assert values["map"] == pytest.approx(115 / 120)
    assert values["macro_f1"] == pytest.approx((60 / 70 + 80 / 90 + 1) / 3)
    assert values["calibration_error"] == pytest.approx((110 * 0.05 + 10 * 0.85) / 120)
    assert values["auc"] == values["ap"] == values["confident_precision"] == 1
    assert not {"precision_at_10", "hierarchical_f1"} & set(values)
    baselines = [report.measures[key].baseline.value for key in ("accuracy", "auc", "ap")]
    assert baselines == pytest.approx([1 / 3, 0.5, 1 / 3])
    assert report.confusions == [Confusion("jazz", "blues", 10, 0.25)]
    assert (report.songs, report.folds, report.split_songs, report.pooled) == (120, 5, 0, False)
    assert json.loads(json.dumps(asdict(report), allow_nan=False)) == asdict(report)


def test_no_estimator_sees_a_label_or_rejection_of_a_song_or_group_that_it_is_tested_on():
    rng = np.random.default_rng(0)
    Y = rng.choice([-1, 0, 0, 1], (90, 3)).astype(np.int8)
    groups, before, scored = np.arange(90) // 3, Y.copy(), []

    class Spy:
        def fit(self, X, Y, *, groups):
            self.seen = Y
            return self

        def score(self, X):
            songs = X["scores"][:, 0].astype(int)
            related = np.isin(groups, groups[songs])
            assert not self.seen[related].any()
            assert (self.seen == Y)[~np.isin(folds, folds[songs])].all()
            scored.extend(songs)
            remembered = self.seen[songs] > 0
            return Scores(1.0 * remembered, remembered, remembered, np.zeros(len(songs), bool))

    folds = grouped_folds(Y, groups)
    report = run(np.arange(90.0)[:, None], Y, estimator=Spy, groups=groups, folds=folds)
    assert sorted(scored) == np.flatnonzero((Y > 0).any(axis=1)).tolist()
    assert report.measures["auc"].value == 0.5
    assert (before == Y).all()


def test_intervals_widen_when_songs_come_in_groups_and_follow_the_seed():
    scores, Y = three_genres()
    alone, again, other = (run(scores, Y, seed=seed) for seed in (0, 0, 1))
    single = alone.measures["accuracy"]
    grouped = run(scores, Y, groups=np.arange(120) // 10).measures["accuracy"]
    assert single.high - single.low == pytest.approx(2 * 1.96 * np.sqrt(11 / 144 / 120), rel=0.15)
    assert grouped.high - grouped.low > 2 * (single.high - single.low)
    assert alone == again != other


def test_verdicts():
    rng = np.random.default_rng(0)
    Y = (rng.random((400, 5)) < [0.4, 0.3, 0, 0, 1]).astype(np.int8)
    Y[:2, 2] = 1
    scores = rng.random(Y.shape) / 2 + Y * [0.3, 0, 0.5, 0, 0]
    report = run(scores, Y, ["heard", "noise", "rare", "unused", "everywhere"])
    verdicts = {label.name: label.verdict for label in report.labels}
    assert verdicts == {
        "heard": LEARNABLE,
        "noise": NO_PATTERN,
        "rare": UNMEASURABLE,
        "everywhere": UNMEASURABLE,
    }
    assert (report.averaged, report.averaged_from) == (2, 15)
    assert report.labels[0].auc is None


def test_a_label_that_cannot_be_measured_is_in_no_mean():
    scores, Y = three_genres()
    groups = np.where(Y[:, 2] > 0, np.arange(120) % 2, 2 + np.arange(120))  # two artists play the third
    assert run(scores, Y, groups=groups).averaged == 2


def test_a_label_that_nobody_gave_is_the_best_guess_in_no_figure():
    scores, Y = three_genres()
    report = run(np.c_[scores * 0.9, np.full(120, 0.89)], np.pad(Y, ((0, 0), (0, 1))))
    assert report.filling["new_artists"].right.value == report.measures["accuracy"].value > 0.9


def test_a_tree_earns_part_credit_and_a_parent_nobody_gave_is_no_best_guess():
    scores, Y = three_genres()
    scores, Y = np.c_[scores, scores[:, :2].sum(axis=1)], np.pad(Y, ((0, 0), (0, 1)))
    report = run(scores * [0.9, 0.9, 1, 1], Y, parents=[[3], [3], [], []])
    assert report.measures["accuracy"].value == pytest.approx(110 / 120)
    assert report.measures["hierarchical_f1"].value == pytest.approx(2 * 120 / (120 + 200))
    assert len(report.labels) == 3


def test_leave_one_out_pools_and_owns_up_to_split_groups():
    scores, Y = three_genres()
    report = run(scores, Y, folds=leave_one_out(Y), groups=np.maximum(np.arange(120), 3))
    assert (report.folds, report.pooled, report.split_songs) == (120, True, 4)
    assert (report.measures["auc"].value, report.measures["auc"].baseline.value) == pytest.approx((1, 0.5))


def test_a_fixed_split_tests_only_its_labelled_songs():
    scores, Y = three_genres()
    Y[0] = 0
    steps = []
    report = run(
        scores, Y, folds=split_folds(np.arange(120) % 4 == 0), progress=lambda *s: steps.append(s[1:])
    )
    assert (report.songs, report.folds, steps) == (29, 1, [(0, 1), (1, 1)])


def test_a_test_split_of_one_genre_has_no_auc():
    report = run(*three_genres(), folds=split_folds(np.arange(120) < 20))
    assert report.measures["accuracy"].value == 0.5
    assert "auc" not in report.measures


@pytest.mark.parametrize(
    ("rows", "folds", "message"),
    [
        ([0, 40, 80], [0, 1, 2], "at least 5 labelled songs to test, and has 3. Label more"),
        ([0, 1, 2, 40, 41, 42], [0, 0, -1, -1, -1, -1], "has 2. Put more"),
        ([0, 1, 2, 3, 4], [0, 1, 2, 3, 4], "same labels"),
        ([0, 1, 2, 40, 41], [0, 0, 0, 0, 0], "none to learn from"),
    ],
)
def test_too_little_data_says_what_is_missing(rows, folds, message):
    scores, Y = three_genres()
    with pytest.raises(NotEnoughDataError, match=message):
        run(scores[rows], Y[rows], folds=np.array(folds), estimator=Oracle)


def test_arrays_that_do_not_match_are_refused():
    with pytest.raises(InputError, match="2 names"):
        run(*three_genres(), ["a", "b"])


def test_songs_whose_only_examples_were_hidden_with_them_are_counted():
    scores, Y = three_genres()
    assert run(scores, Y).untaught_songs == 0
    one_artists = np.where(Y[:, 0] > 0, 0, 1 + np.arange(120))
    assert run(scores, Y, groups=one_artists, folds=grouped_folds(Y, one_artists)).untaught_songs == 40


def test_known_artists_are_measured_apart_and_beside_their_commonest_label():
    scores, Y = three_genres()
    artists = Y.argmax(axis=1) * 100 + np.arange(120) % 8
    report = run(scores, Y, folds=np.arange(120) // 8 % 2, groups=artists)
    known, new = report.filling["known_artists"], report.filling["new_artists"]
    assert (known.songs, known.rule_right.value, known.right.value) == (120, 1, pytest.approx(110 / 120))
    assert known.filled_right.low < known.filled_right.value == 1
    assert (new.songs, new.right) == (0, None)


def test_genres_with_one_artist_each_cannot_be_measured():
    scores, Y = three_genres()
    report = run(scores, Y, groups=Y.argmax(axis=1), folds=Y.argmax(axis=1))
    assert not report.measurable
    assert report.filling["new_artists"].right is None
    assert {label.verdict for label in report.labels} == {UNMEASURABLE}
