import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from graphtag.engine import neighbours
from graphtag.engine.neighbours import Neighbours, nearest, relink, weight

seeded = settings(derandomize=True, deadline=None, max_examples=60)


def grid_points(seed, count):
    """Few distinct values, so that products are exact and ties are common."""
    return (np.random.default_rng(seed).integers(-3, 4, (count, 4)) / 8).astype(np.float32)


@seeded
@given(st.integers(0, 99), st.sampled_from([1, 2, 5, 40, 700]), st.integers(1, 25))
def test_nearest_equals_a_full_stable_sort(seed, count, k):
    points = grid_points(seed, count)
    products = points @ points.T
    np.fill_diagonal(products, -np.inf)
    real = min(k, count - 1)
    expected = np.argsort(-products, axis=1, kind="stable")[:, :real]

    found = nearest(points, points, k, exclude=np.arange(count))

    assert np.array_equal(found.rows[:, :real], expected)
    assert np.array_equal(found.weights[:, :real], weight(np.take_along_axis(products, expected, 1)))
    assert (found.rows[:, real:] == -1).all()


def test_blocks_do_not_change_the_answer(monkeypatch):
    points = grid_points(0, 700)
    whole = relink(points, np.arange(700), 7)
    monkeypatch.setattr(neighbours, "TILE", 400)
    monkeypatch.setattr(neighbours, "_SHARED_PAIRS", 0)
    assert np.array_equal(relink(points, np.arange(700), 7).rows, whole.rows)


@seeded
@given(st.integers(0, 999), st.sampled_from([0, 1, 4, 30, 200]), st.sampled_from([0.01, 0.1, 0.6]))
def test_an_update_equals_starting_again(seed, count, churn):
    rng = np.random.default_rng(seed)
    points = grid_points(seed, count)
    before = rng.random(count) < 0.7
    after = before ^ (rng.random(count) < churn)
    old, new = np.flatnonzero(before), np.flatnonzero(after)

    updated = relink(points, new, 5, (old, relink(points, old, 5)))

    fresh = relink(points, new, 5)
    assert np.array_equal(updated.rows, fresh.rows)
    assert np.array_equal(updated.weights, fresh.weights)


def test_a_neighbour_marked_as_gone_is_replaced():
    points, members = grid_points(1, 50), np.arange(50)
    fresh = relink(points, members, 5)
    holed = Neighbours(np.where(fresh.rows == fresh.rows[0, 0], -1, fresh.rows), fresh.weights)
    assert np.array_equal(relink(points, members, 5, (members, holed)).rows, fresh.rows)


def test_a_search_that_is_too_large_to_be_exact_finds_nearly_the_same(monkeypatch):
    chance = np.random.default_rng(0)
    points = chance.normal(size=(50, 16))[chance.integers(50, size=3000)] + chance.normal(size=(3000, 16)) / 2
    points = (points / np.linalg.norm(points, axis=1, keepdims=True)).astype(np.float32)
    own = np.arange(3000)
    exact = nearest(points, points, 10, exclude=own)
    monkeypatch.setattr("graphtag.engine.neighbours.EXACT_PAIRS", 1000)
    found = nearest(points, points, 10, exclude=own)
    assert 0.95 < np.mean([np.isin(a, b).mean() for a, b in zip(found.rows, exact.rows, strict=True)]) < 1
    assert not (found.rows == own[:, None]).any()
    assert np.allclose(found.weights[:, 0], exact.weights[:, 0], atol=0.05)
