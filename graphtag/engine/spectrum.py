"""Principal axes of a matrix, by way of the smaller of its two Gram matrices."""

import numpy as np

from graphtag.engine.protocol import Floats


def principal_axes(values: Floats) -> tuple[Floats, Floats]:
    """The sums of squares along the axes, largest first, and the axes as columns. Nothing is centred."""
    if len(values) >= values.shape[1]:
        return eigen(values.T @ values)
    squares, left = eigen(values @ values.T)
    return squares, values.T @ left / np.sqrt(squares)


def eigen(gram: Floats) -> tuple[Floats, Floats]:
    """The eigenvalues that stand out from rounding, largest first, and their vectors as columns."""
    values, vectors = np.linalg.eigh(gram)
    kept = np.flatnonzero(values > np.maximum(1e-6 * values.max(initial=0), 1e-9))[::-1]
    return values[kept], vectors[:, kept]
