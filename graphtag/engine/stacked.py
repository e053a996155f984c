"""A matrix that gains and loses rows without being copied."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from graphtag.engine.protocol import Floats, Ints


@dataclass(frozen=True)
class Stacked:
    """Row `i` is row `places[i]` of `bulk` followed by `recent`. It is indexed and multiplied as an array."""

    bulk: Floats
    recent: Floats
    places: Ints

    __array_ufunc__ = None  # An array on the left then leaves a product to `__rmatmul__`.

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.places), self.bulk.shape[1]

    def __len__(self) -> int:
        return len(self.places)

    def __getitem__(self, index: Any) -> Floats:
        rows, columns = index if isinstance(index, tuple) else (index, slice(None))
        wanted = self.places[rows]
        places = np.ravel(wanted)
        late = places >= len(self.bulk)
        found = self.bulk[np.where(late, 0, places), columns]
        found[late] = self.recent[places[late] - len(self.bulk), columns]
        return np.asarray(found.reshape(np.shape(wanted) + found.shape[1:]))

    def __matmul__(self, other: Floats) -> Floats:
        return np.concatenate([self.bulk @ other, self.recent @ other])[self.places]

    def __rmatmul__(self, weights: Floats) -> Floats:
        """The sum of the rows, with a weight each."""
        spread = np.zeros(len(self.bulk) + len(self.recent), weights.dtype)
        spread[self.places] = weights
        return spread[: len(self.bulk)] @ self.bulk + spread[len(self.bulk) :] @ self.recent

    def __array__(self, *_: Any, **__: Any) -> Floats:
        raise TypeError("Take the rows that are needed. A copy of all may not fit in memory.")
