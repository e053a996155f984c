import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graphtag.engine.brecheisen import TwoLayerClassifier
from graphtag.engine.protocol import Rows
from graphtag.errors import InputError, NotEnoughDataError

# rock, jazz, punk, metal, doom, thrash, fusion (under both rock and jazz), swing, one with no songs
TREE = [[], [], [0], [0], [3], [3], [0, 1], [1], [1]]
SMALL = {"representations": ("sound", "noise"), "candidates": 40, "selected": 20}


def library(kinds, labels, columns):
    """Songs of each kind sound alike in `sound`, and get that kind's labels."""
    rng = np.random.default_rng(0)
    shape = (len(kinds), 4, 8)
    X = {
        "sound": rng.normal(size=shape) + 12 * rng.normal(size=(8, 8))[kinds, None],
        "noise": rng.normal(size=shape),
    }
    Y = np.zeros((len(kinds), columns), np.int8)
    for song, kind in enumerate(kinds):
        Y[song, labels[kind]] = 1
    return X, Y


def guess(classifier, X, Y, known):
    hidden = Y.copy()
    hidden[known:] = 0
    return classifier.fit(X, hidden).score(Rows(X, slice(known, None)))


@pytest.mark.parametrize(
    "options", [{}, {"flat": True}, {"support": "kmeans"}, {"selection": "random"}, {"max_songs": 80}]
)
def test_leaves_inner_nodes_two_parents_and_combinations_at_any_depth(options):
    labels = [[2], [4], [5], [6], [7], [0], [2, 7]]
    X, Y = library(np.arange(7 * 24) % 7, labels, 9)
    scores = guess(TwoLayerClassifier(TREE, **SMALL | options | {"representations": ["sound"]}), X, Y, 140)
    assert (scores.chosen == Y[140:]).all(axis=1).mean() >= 0.95
    assert not scores.values[:, 8].any() and not scores.confident.any()
    assert all((scores.values[:, j] <= scores.values[:, p]).all() for j in range(9) for p in TREE[j])


def test_no_combination_is_chosen_that_training_lacks():
    X, Y = library(np.arange(90) % 3, [[0], [1], [1, 2]], 3)
    classifier = TwoLayerClassifier(**SMALL).fit(X, Y)
    blends = {name: (values[:-1] + values[1:]) / 2 for name, values in X.items()}
    assert set(map(tuple, classifier.predict(blends))) <= set(map(tuple, Y > 0))


def test_a_node_selects_the_support_objects_that_tell_its_classes_apart():
    rng = np.random.default_rng(0)
    kind = np.arange(80) % 2
    shared = rng.normal(size=(80, 9, 2))  # nine in ten instances say nothing
    telling = rng.normal(size=(80, 1, 2)) + np.array([[50, 0], [0, 50]])[kind, None]
    X, Y = {"sound": np.hstack([shared, telling])}, np.eye(2, dtype=np.int8)[kind]
    classifier = TwoLayerClassifier(representations=["sound"], candidates=100, selected=3).fit(X, Y)
    support = classifier.nodes_[0].support[0]
    assert ((support.points * support.spread + support.centre).max(axis=1) > 40).all()


@pytest.mark.parametrize("kinds", [[0], [0, 0, 0], [0, 1], [0, 1, 2], [0, 0, 1], [0] * 12 + [1] * 12 + [2]])
def test_a_genre_with_one_example_is_learned(kinds):
    X, Y = library(kinds + sorted(set(kinds)), [[0], [1], [2]], 3)
    X = {"sound": X["sound"]}
    scores = guess(TwoLayerClassifier(representations=["sound"]), X, Y, len(kinds))
    assert (scores.chosen == Y[len(kinds) :]).all()


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    st.lists(st.sets(st.integers(0, 8), min_size=1, max_size=3), min_size=1, max_size=8),
    st.booleans(),
    st.booleans(),
)
def test_any_labels_give_scores_that_respect_the_tree(labels, flat, silent):
    X, Y = library(np.arange(len(labels)), [sorted(song) for song in labels], 9)
    X = {name: values * (not silent) for name, values in X.items()}
    scores = TwoLayerClassifier(TREE, flat=flat, **SMALL).fit(X, Y).score(X)
    assert ((scores.values >= 0) & (scores.values <= 1)).all() and scores.chosen.any(axis=1).all()
    for child, parents in enumerate(TREE):
        assert (scores.values[:, [child]] <= scores.values[:, parents]).all()
        assert not (scores.chosen[:, [child]] & scores.chosen[:, parents]).any()


def test_it_repeats_itself_and_pickles():
    X, Y = library(np.arange(40) % 2, [[2], [7]], 9)
    first, second = (TwoLayerClassifier(TREE, **SMALL).fit(X, Y) for _ in range(2))
    stored = pickle.dumps(second)
    assert b"sklearn" not in stored
    np.testing.assert_array_equal(pickle.loads(stored).score(X).values, first.score(X).values)
    assert first.predict(Rows(X, slice(0))).shape == (0, 9)


def test_bad_input_names_its_cause():
    X, Y = library([0, 1], [[0], [1]], 2)
    with pytest.raises(NotEnoughDataError, match="No song has a label"):
        TwoLayerClassifier(**SMALL).fit(X, 0 * Y)
    with pytest.raises(InputError, match="parents has 9 entries"):
        TwoLayerClassifier(TREE, **SMALL).fit(X, Y)
    with pytest.raises(InputError, match="no representation 'mfcc_instances'"):
        TwoLayerClassifier().fit(X, Y)
    with pytest.raises(InputError, match="one of random, kmeans"):
        TwoLayerClassifier(support="grid", **SMALL).fit(X, Y)
