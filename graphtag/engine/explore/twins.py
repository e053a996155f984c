"""Telling another encoding of a recording from a song that is merely alike."""

import numpy as np

from graphtag.engine.neighbours import Neighbours
from graphtag.engine.protocol import Bools, Features, Floats, Ints

_PAIRS = 8192  # compared at once
_FIRST = 32  # of a signature's values, which alone tell most songs apart


def twins(points: Features, rows: Ints, neighbours: Neighbours) -> Bools:
    """Which of `neighbours.rows[i]` are the recording `rows[i]`, in any encoding."""
    signatures, same = points["signature"], neighbours.rows >= 0
    step = max(1, _PAIRS // max(1, same.shape[1]))
    for start in range(0, len(rows), step):
        own, others, alike = (values[start : start + step] for values in (rows, neighbours.rows, same))
        alike &= _near(signatures[others, :_FIRST] - signatures[own, :_FIRST][:, None])
        alike[alike] = _near(signatures[others[alike]] - signatures[own[np.nonzero(alike)[0]]])
    return same


def _near(differences: Floats) -> Bools:
    return np.asarray(np.einsum("...k,...k->...", differences, differences) <= 1)


def twin_matrix(points: Features, rows: Ints) -> Bools:
    """For every pair of `rows`, whether it is one recording."""
    signatures = np.asarray(points["signature"][rows], np.float64)
    squares = (signatures**2).sum(axis=1)
    return np.asarray(squares[:, None] + squares - 2 * signatures @ signatures.T <= 1)
