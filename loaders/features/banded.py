"""Products with a matrix that is zero away from its diagonal, as a bank of filters is."""

import numpy as np
from numpy.typing import NDArray

_COLUMNS = 16  # Narrower blocks hold fewer zeros, but read their input more often.


class Banded:
    """A matrix (inputs, outputs) as dense blocks of columns. Calling it is `frames @ matrix`."""

    def __init__(self, matrix: np.ndarray) -> None:
        self._outputs = matrix.shape[1]
        self._blocks = []
        for start in range(0, self._outputs, _COLUMNS):
            columns = slice(start, start + _COLUMNS)
            used = np.flatnonzero(matrix[:, columns].any(axis=1))
            rows = slice(used[0], used[-1] + 1)
            self._blocks.append((rows, columns, np.ascontiguousarray(matrix[rows, columns], np.float32)))

    def __call__(self, frames: NDArray[np.float32]) -> NDArray[np.float32]:
        result = np.empty((*frames.shape[:-1], self._outputs), np.float32)
        for rows, columns, weights in self._blocks:
            np.matmul(frames[..., rows], weights, out=result[..., columns])
        return result
