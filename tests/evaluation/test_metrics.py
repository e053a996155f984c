from itertools import permutations

import numpy as np
import pytest
from sklearn.metrics import average_precision_score, f1_score, roc_auc_score

from graphtag.evaluation import metrics


@pytest.fixture(params=[1, 8], ids=["tied", "distinct"])
def case(request):
    rng = np.random.default_rng(0)
    truth = rng.random((120, 6)) < 0.3
    truth[~truth.any(axis=1), 0] = True
    return truth, (0.3 * truth + 0.7 * rng.random(truth.shape)).round(request.param)


def test_song_average_precision_agrees_with_scikit_learn(case):
    expected = [average_precision_score(*song) for song in zip(*case, strict=True)]
    np.testing.assert_allclose(metrics.average_precision(*case), expected)


def test_label_auc_and_ap_are_averaged_over_the_folds_that_can_measure_them(case):
    truth, scores = case
    folds = np.arange(120) % 3
    truth[folds == 0, 4] = truth[:, 5] = False
    found = metrics.label_auc_and_ap(truth, scores, folds, np.ones((1, 120)))
    for values, reference in zip(found, (roc_auc_score, average_precision_score), strict=True):
        expected = [
            np.mean([reference(truth[folds == f, j], scores[folds == f, j]) for f in range(j == 4, 3)])
            for j in range(5)
        ]
        np.testing.assert_allclose(values[0], [*expected, np.nan])


def test_resampled_auc_and_ap_follow_the_exact_ones(case):
    truth, scores = case
    folds = np.zeros(120, int)
    nudged = 1 + 0.01 * np.random.default_rng(1).normal(size=(1, 120))
    drawn = metrics.group_resamples(np.arange(120), count=100)
    for i, reference in enumerate((roc_auc_score, average_precision_score)):
        near = metrics.label_auc_and_ap(truth, scores, folds, nudged)[i][0]
        np.testing.assert_allclose(
            near, reference(truth, scores, sample_weight=nudged[0], average=None), atol=3e-5
        )
        exact = [reference(truth[:, 1], scores[:, 1], sample_weight=weights) for weights in drawn]
        spread = metrics.label_auc_and_ap(truth, scores, folds, drawn)[i][:, 1].std()
        assert spread == pytest.approx(np.std(exact), rel=0.1)


def test_precision_at_k_is_the_mean_over_every_way_to_break_ties():
    truth, scores = np.array([[1, 0, 1, 0, 1]], bool), np.array([[0.9, 0.5, 0.5, 0.5, 0.1]])
    every = [truth[0, np.lexsort((order, -scores[0]))[:3]].mean() for order in permutations(range(5))]
    assert metrics.precision_at(truth, scores, 3) == pytest.approx([np.mean(every)])


def test_macro_f1_agrees_with_scikit_learn_in_every_resample(case):
    truth, scores = case
    weights = metrics.group_resamples(np.arange(120) // 4, count=3)
    expected = [f1_score(truth, scores > 0.6, average="macro", sample_weight=row) for row in weights]
    np.testing.assert_allclose(metrics.macro_f1(truth, scores > 0.6, weights), expected, rtol=1e-6)


def test_hierarchical_f1_gives_a_sibling_half_the_credit():
    parents, one = [[], [0], [0], []], np.eye(4, dtype=bool)
    found = [metrics.hierarchical_f1(one[[1]], one[[j]], parents, np.ones((1, 1)))[0] for j in range(4)]
    assert found == pytest.approx([2 / 3, 1, 0.5, 0])


def test_calibration_error_weighs_each_tenth_by_its_guesses():
    truth = np.array([[1, 0, 1], [0, 0, 1], [1, 1, 1]], bool)
    scores = np.array([[0.85, 0.25, 0.5], [0.85, 0.25, 0.5], [1.0, 0.25, 0.5]])
    guessed = np.array([[True, True, False]] * 3)
    error = metrics.calibration_error(truth, scores, guessed, np.ones((1, 3)))
    assert error == pytest.approx([(0.7 + 0.25 + 0) / 6])


def test_resamples_draw_whole_groups():
    weights = metrics.group_resamples(np.array([7, 7, 3, 9, 3]))
    assert (weights[0] == 1).all()
    assert (weights[:, 0] == weights[:, 1]).all() and (weights[:, 2] == weights[:, 4]).all()
    assert (weights[:, 1:4].sum(axis=1) == 3).all() and weights.max() == 3
