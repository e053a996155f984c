import numpy as np
import pytest

from graphtag.engine.best import odds, ridge
from graphtag.engine.best.groups import Groups
from graphtag.engine.best.solvers import FOLDS, Exact, Folded, design, fold_grams


def problem(songs, features):
    rng = np.random.default_rng(0)
    basis = (rng.normal(size=(songs, features)) / features**0.5).astype(np.float32)
    targets = (basis @ rng.normal(size=(features, 3)) + rng.normal(size=(songs, 3))).astype(np.float32)
    return basis, targets, Groups(rng.integers(songs // 3, size=songs)), np.array([0.5, 2, 8])


def directly(basis, targets, groups, penalties, rows):
    """Generalised least squares, with the noise covariance written out."""
    X, keys = design(basis)[rows], groups.keys[rows]
    weighted = X.T @ np.linalg.inv(np.eye(len(keys)) + 0.1 * (keys[:, None] == keys))
    columns = zip(targets[rows].T, penalties, strict=True)
    return np.column_stack(
        [np.linalg.solve(weighted @ X + p * np.eye(X.shape[1]), weighted @ y) for y, p in columns]
    )


@pytest.mark.parametrize("features", [8, 90])
def test_the_closed_form_equals_fitting_again_without_each_group(features):
    basis, targets, groups, penalties = problem(45, features)
    weights, held_out = Exact(basis, np.arange(45), groups).solve(targets, penalties)
    assert np.allclose(weights, directly(basis, targets, groups, penalties, slice(None)), atol=1e-5)
    for key in np.unique(groups.keys):
        out = groups.keys == key
        assert np.allclose(
            held_out[out], design(basis)[out] @ directly(basis, targets, groups, penalties, ~out), atol=1e-5
        )


def test_folds_come_close_to_fitting_again_and_never_see_their_own_targets():
    basis, targets, groups, penalties = problem(900, 20)
    states, out = np.arange(900), groups.keys % FOLDS == 2
    solver = Folded(basis, states, groups, fold_grams(basis, states, groups.keys, None))
    weights, held_out = solver.solve(targets, penalties)
    assert np.allclose(weights, directly(basis, targets, groups, penalties, slice(None)), atol=1e-3)
    assert np.allclose(
        held_out[out], design(basis)[out] @ directly(basis, targets, groups, penalties, ~out), atol=0.1
    )
    assert np.allclose(
        solver.solve(targets + 5 * out[:, None].astype(np.float32), penalties)[1][out],
        held_out[out],
        atol=1e-3,
    )


def test_influence_is_what_the_score_loses_with_a_label():
    basis, targets, groups, _ = problem(200, 30)
    labels, states = (targets[:, :1] > 0).astype(np.int8), np.arange(200)
    query, lone = basis[:1] + basis[1:2], np.zeros(1, bool)
    fitted = ridge.fit(basis, states, labels, groups, lone, None)
    influence = fitted.influence(query, 0, groups) * labels[:, 0]
    labels[influence.argmax()] = 0
    loss = fitted.scores(query) - ridge.fit(basis, states, labels, groups, lone, None).scores(query)
    assert loss[0, 0] == pytest.approx(influence.max(), rel=0.25)


@pytest.mark.parametrize("true_odds", [lambda raw: raw**2, lambda raw: 0.05 + 0.3 * raw])
def test_calibration_recovers_the_odds(true_odds):
    rng = np.random.default_rng(0)
    raw, probes = rng.random(20_000), np.linspace(0.1, 0.9, 9)
    coefficients = odds.fit(raw, rng.random(20_000) < true_odds(raw))
    assert np.allclose(odds.apply(coefficients, probes, 0), true_odds(probes), atol=0.04)


def test_calibration_keeps_the_order_even_of_scores_that_mislead():
    raw = np.linspace(-0.5, 1.5, 2000)
    values = odds.apply(odds.fit(raw, raw < 0.3), raw, 0)
    assert (np.diff(values) > 0).all()
    assert (np.diff(odds.modest(values)) > 0).all()
