"""A sparse matrix, since importing scipy's would take longer than guessing a song."""

from dataclasses import dataclass

import numpy as np

from graphtag.engine.protocol import Bools, Floats, Ints


@dataclass(frozen=True)
class Marks:
    """Row `i` has marks in the columns `columns[starts[i] : starts[i + 1]]`."""

    starts: Ints
    columns: Ints
    width: int

    @classmethod
    def at(cls, rows: Ints, columns: Ints, shape: tuple[int, int]) -> "Marks":
        """The pairs may come in any order, and more than once."""
        cells = np.sort(rows.astype(np.int64) * shape[1] + columns)
        rows, columns = np.divmod(cells[np.diff(cells, prepend=-1) > 0], max(shape[1], 1))
        return cls(np.r_[0, np.bincount(rows, minlength=shape[0]).cumsum()], columns, shape[1])

    @classmethod
    def of(cls, dense: Bools) -> "Marks":
        return cls.at(*np.divmod(np.flatnonzero(dense), max(dense.shape[1], 1)), dense.shape)

    @property
    def rows(self) -> Ints:
        """The row of each mark."""
        return np.repeat(np.arange(len(self.starts) - 1), np.diff(self.starts))

    def of_rows(self, rows: Ints) -> tuple[Ints, Ints]:
        """The marks of these rows: each one's place in `rows`, and its column."""
        counts = self.starts[rows + 1] - self.starts[rows]
        places = np.repeat(np.arange(len(rows)), counts)
        firsts = self.starts[rows] - (counts.cumsum() - counts)
        return places, self.columns[firsts[places] + np.arange(len(places))]

    def take(self, rows: Ints) -> "Marks":
        """These rows, where -1 gives an empty one."""
        places, columns = self.of_rows(rows[rows >= 0])
        return Marks.at(np.flatnonzero(rows >= 0)[places], columns, (len(rows), self.width))

    def differs(self, other: "Marks") -> Bools:
        """Which rows have other marks in a matrix of the same shape."""
        noise = np.random.default_rng(0).random(self.width)
        mine, theirs = (np.bincount(m.rows, noise[m.columns], len(m.starts) - 1) for m in (self, other))
        return np.asarray(mine != theirs)

    def through(self, other: "Marks") -> "Marks":
        """The boolean product: each mark is replaced by the marks of that row of `other`."""
        places, columns = other.of_rows(self.columns)
        return Marks.at(self.rows[places], columns, (len(self.starts) - 1, other.width))

    def transposed(self) -> "Marks":
        return Marks.at(self.columns, self.rows, (self.width, len(self.starts) - 1))

    def row(self, row: int) -> Ints:
        return self.columns[self.starts[row] : self.starts[row + 1]]

    def dense(self, rows: Ints) -> Bools:
        marked = np.zeros((len(rows), self.width), bool)
        marked[self.of_rows(rows)] = True
        return marked

    def tally(self, table: Ints, weights: Floats) -> Floats:
        """For each row of `table`, the weighted sum of the rows that it names. Padding has no weight."""
        queries, ranks = np.nonzero(weights)
        return self.sums(queries, table[queries, ranks], weights[queries, ranks], len(table))

    def sums(self, queries: Ints, rows: Ints, weights: Floats, count: int) -> Floats:
        """`count` sums, where `rows[i]` counts `weights[i]` times towards the sum `queries[i]`."""
        places, columns = self.of_rows(rows)
        sums = np.zeros(count * self.width, np.float32)
        np.add.at(sums, queries[places] * self.width + columns, weights.astype(np.float32)[places])
        return sums.reshape(count, self.width)
