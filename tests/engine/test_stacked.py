import numpy as np
import pytest

from graphtag.engine.stacked import Stacked

ROWS = np.arange(40, dtype=np.float32).reshape(10, 4)
PLACES = np.array([8, 0, 3, 9, 6, 1])
STACKED, WHOLE = Stacked(ROWS[:7], ROWS[7:], PLACES), ROWS[PLACES]


@pytest.mark.parametrize(
    "index",
    [
        np.s_[:],
        np.s_[3],
        np.s_[:, 1],
        np.s_[[5, 0, -1], :2],
        np.s_[np.array([[0, 1], [3, 3]])],
        np.s_[np.arange(0)],
        np.s_[PLACES > 5],
    ],
)
def test_it_is_indexed_as_an_array(index):
    assert np.array_equal(STACKED[index], WHOLE[index])


def test_it_is_multiplied_as_an_array():
    assert np.array_equal(STACKED @ ROWS.T, WHOLE @ ROWS.T)
    assert np.array_equal(ROWS[:6, 0] @ STACKED, ROWS[:6, 0] @ WHOLE)
