"""Telling another encoding of a recording from a song that is merely alike."""

import numpy as np

from graphtag.engine.neighbours import Neighbours
from graphtag.engine.protocol import Bools, Features, Ints

SAME_RECORDING = 0.97  # the least cosine between the signatures of two encodings


def twins(points: Features, rows: Ints, neighbours: Neighbours) -> Bools:
    """Which of `neighbours.rows[i]` are the recording `rows[i]`, in any encoding.

    It compares signatures, which unlike the other points do not depend on the rest of the library.
    """
    signatures = np.asarray(points["signature"])
    own = signatures[rows]
    same = neighbours.rows == np.asarray(rows)[:, None]
    for rank, others in enumerate(neighbours.rows.T):
        same[:, rank] |= np.einsum("ij,ij->i", own, signatures[others]) >= SAME_RECORDING
    return np.asarray(same & (neighbours.rows >= 0))


def twin_matrix(points: Features, rows: Ints) -> Bools:
    """For every pair of `rows`, whether it is one recording."""
    signatures = np.asarray(points["signature"][rows])
    return np.asarray((signatures @ signatures.T >= SAME_RECORDING) | (rows[:, None] == rows))
