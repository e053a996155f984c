"""Songs of one artist share more than their sound explains, so together they count for less."""

from collections.abc import Iterator
from typing import Self

import numpy as np

from graphtag.engine.protocol import Bools, Floats, Ints
from graphtag.engine.sampling import scramble

_SHARED = 0.1  # the variance of an artist's own bias, against that of one song's


class Groups:
    """A partition of songs. `keys` has a number a song, the same within a group."""

    def __init__(self, keys: Ints) -> None:
        self.keys = keys
        _, self.number, self.sizes = np.unique(keys, return_inverse=True, return_counts=True)

    @classmethod
    def named_by_members(cls, rows: Ints, groups: Ints) -> Self:
        """A group keeps its key for as long as it has the same `rows`, however it is numbered."""
        number = np.unique(groups, return_inverse=True)[1]
        keys = np.zeros(len(rows), np.int64)
        np.add.at(keys, number, scramble(rows) << 31 | scramble(~rows))
        return cls(keys[number])

    def by_size(self) -> Iterator[Ints]:
        """For each size, the songs of all groups of that size, as groups by members."""
        order = np.argsort(self.number, kind="stable")
        starts = np.cumsum(self.sizes) - self.sizes
        for size in np.unique(self.sizes):
            yield order[starts[self.sizes == size, None] + np.arange(size)]

    def covariance(self, values: Floats, power: float) -> Floats:
        """Multiply songs by columns with a power of the noise covariance. -1/2 makes the noise white."""
        result = np.empty_like(values)
        for members in self.by_size():
            block = values[members]
            block += ((1 + _SHARED * members.shape[1]) ** power - 1) * block.mean(axis=1, keepdims=True)
            result[members] = block
        return result

    def sums(self, values: Floats) -> Floats:
        """For each song, the sum of `values` over its group."""
        result = np.empty_like(values)
        for members in self.by_size():
            result[members] = values[members].sum(axis=1, keepdims=True)
        return result

    def several(self, marks: Bools) -> Bools:
        """For each column of songs by columns, whether three or more groups have a marked song."""
        enough = marks.sum(axis=0, dtype=np.int32) > 2 * self.sizes.max()
        for column in np.flatnonzero(~enough):
            enough[column] = len(np.unique(self.number[marks[:, column]])) > 2
        return np.asarray(enough)
