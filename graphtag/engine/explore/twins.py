"""Telling another encoding of a recording from a song that is merely alike."""

import numpy as np

from graphtag.engine.neighbours import Neighbours
from graphtag.engine.protocol import Bools, Features, Ints

_PAIRS = 4096  # compared at once


def twins(points: Features, rows: Ints, neighbours: Neighbours) -> Bools:
    """Which of `neighbours.rows[i]` are the recording `rows[i]`, in any encoding."""
    signatures, same = np.asarray(points["signature"]), neighbours.rows >= 0
    step = max(1, _PAIRS // max(1, same.shape[1]))
    for start in range(0, len(rows), step):
        part = slice(start, start + step)
        differences = signatures[neighbours.rows[part]] - signatures[rows[part], None]
        same[part] &= np.einsum("ijk,ijk->ij", differences, differences) <= 1
    return same


def twin_matrix(points: Features, rows: Ints) -> Bools:
    """For every pair of `rows`, whether it is one recording."""
    signatures = np.asarray(points["signature"][rows], np.float64)
    squares = (signatures**2).sum(axis=1)
    return np.asarray(squares[:, None] + squares - 2 * signatures @ signatures.T <= 1)
