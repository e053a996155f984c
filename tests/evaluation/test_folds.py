import numpy as np
import pytest

from graphtag.engine.sampling import connected_groups
from graphtag.errors import InputError, NotEnoughDataError
from graphtag.evaluation.evaluate import column_folds, grouped_folds, leave_one_out, split_folds


def test_groups_join_through_any_shared_number():
    artists, albums = np.array([0, 1, 0, -1, -1, 2, 3]), np.array([5, 6, -1, -1, -1, 5, 6])
    assert connected_groups(artists, albums).tolist() == [0, 1, 0, 2, 3, 0, 1]
    assert connected_groups(artists, albums, np.array([0, 1, 1, 3, 4, 5, 6])).tolist() == [
        0,
        0,
        0,
        1,
        2,
        0,
        0,
    ]


def test_folds_keep_groups_whole_and_spread_rare_labels():
    rng = np.random.default_rng(0)
    groups = np.arange(400) // 2
    label = np.repeat(rng.permutation(np.repeat([0, 1, 2, 3], [150, 25, 5, 20])), 2)
    Y = np.eye(4, dtype=np.int8)[label, :3]
    folds = grouped_folds(Y, groups)
    assert (folds[::2] == folds[1::2]).all()
    assert ((folds == -1) == (label == 3)).all()
    assert [Y[folds == fold].sum(axis=0).tolist() for fold in range(5)] == [[60, 10, 2]] * 5
    assert (folds == grouped_folds(Y, groups)).all()
    assert (folds != grouped_folds(Y, groups, seed=1)).any()


def test_few_groups_make_few_folds_and_one_group_none():
    Y = np.eye(2, dtype=np.int8)[[0, 1, 0, 1, 0, 1]]
    assert sorted(grouped_folds(Y, np.array([0, 1, 2, 2, 2, 2]))[:3]) == [0, 1, 2]
    with pytest.raises(NotEnoughDataError, match="one artist"):
        grouped_folds(Y, np.zeros(6, int))
    with pytest.raises(NotEnoughDataError, match="No song has a label"):
        grouped_folds(0 * Y, np.arange(6))
    with pytest.raises(InputError, match="at least 2 folds"):
        grouped_folds(Y, np.arange(6), count=1)


def test_folds_that_the_user_sets():
    assert column_folds(["b", " a", "", None, "a"]).tolist() == [1, 0, -1, -1, 0]
    assert split_folds(np.array([True, False])).tolist() == [0, -1]
    assert leave_one_out(np.array([[1], [0], [-1], [1]])).tolist() == [0, -1, -1, 1]
