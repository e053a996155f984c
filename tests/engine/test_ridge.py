import numpy as np
import pytest

from graphtag.engine.best import confidence
from graphtag.engine.best.logistic import fit_logistic, logistic
from graphtag.engine.best.marks import Marks
from graphtag.engine.best.ridge import Gram, Ridge
from graphtag.engine.best.ties import Batch


def problem(songs, features):
    rng = np.random.default_rng(0)
    basis = (rng.normal(size=(songs, features)) / features**0.5).astype(np.float32)
    given = basis @ rng.normal(size=(features, 3)) + rng.normal(size=(songs, 3)) > 0
    return (
        basis,
        given,
        rng.choice([0, 0.5, 1], songs).astype(np.float32),
        rng.integers(songs // 3, size=songs),
    )


def fitted(basis, given, weights):
    return Ridge.fit(basis, Gram.of(basis, weights), Marks.of(given), Marks.of(given & False), 0.7)


@pytest.mark.parametrize("features", [8, 90])
def test_the_closed_form_equals_fitting_again_without_each_group(features):
    basis, given, weights, groups = problem(45, features)
    batch, queries = Batch.without({}, np.arange(45), groups), np.stack([basis, basis[::-1]], axis=1)
    ridge = fitted(basis, given, weights)
    scores, shares = ridge.scores_without(queries, basis, batch), ridge.shares_without(batch)
    for group in np.unique(groups):
        out = groups == group
        assert np.allclose(scores[out], fitted(basis, given, weights * ~out).scores(queries[out]), atol=1e-4)
        assert np.allclose(shares[out], np.average(given, axis=0, weights=weights * ~out), atol=0.01)


def test_an_updated_gram_matrix_equals_a_new_one():
    basis, _, weights, _ = problem(60, 10)
    updated = Gram.of(basis, weights, Gram.of(basis, weights[::-1]))
    assert np.allclose(updated.matrix, Gram.of(basis, weights).matrix, atol=1e-2)


def test_marks_multiply_and_tally_as_dense_matrices_do():
    rng = np.random.default_rng(0)
    a, b, table, weights = (
        rng.random((9, 7)) < 0.3,
        rng.random((7, 5)) < 0.3,
        rng.integers(9, size=(4, 3)),
        rng.random((4, 3)),
    )
    assert (Marks.of(a).through(Marks.of(b)).dense(np.arange(9)) == a @ b).all()
    assert (Marks.of(a).transposed().dense(np.arange(7)) == a.T).all()
    assert np.allclose(Marks.of(a).tally(table, weights), (a[table] * weights[..., None]).sum(axis=1))


@pytest.mark.parametrize("ceiling", [1, 0.4])
def test_logistic_regression_recovers_its_coefficients(ceiling):
    rng = np.random.default_rng(0)
    terms = np.c_[rng.normal(size=20_000), np.ones(20_000)]
    truth = rng.random(20_000) < ceiling * logistic(terms @ [2, -1])
    found, _ = fit_logistic(terms, truth, np.ones(20_000), np.zeros(2), 1, ceiling)
    assert found == pytest.approx([2, -1], abs=0.15)


def test_confidence_goes_by_what_was_right_in_each_situation():
    claims, situations = np.tile(np.linspace(0.5, 1, 400), 3), np.repeat([1, 2, 3], 400)
    right = np.r_[np.arange(400) % 5 > 0, claims[:400] > 0.92, np.ones(400)]
    answers = confidence.Answers(
        claims, claims, right, np.ones(1200), situations, claims > 0, np.arange(1200)
    )
    new, artist, album = confidence.thresholds(answers, np.ones(4, bool), 0.95)[1:, 0]
    assert new > 0.98
    assert artist == pytest.approx(0.92, abs=0.01)
    assert album < 0.92
    assert np.isinf(confidence.thresholds(answers, np.zeros(4, bool), 0.95)).all()
