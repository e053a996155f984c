"""Between the caller's columns and the labels that there is something to learn about."""

from dataclasses import dataclass

import numpy as np

from graphtag.engine import hierarchy
from graphtag.engine.protocol import Bools, Floats, Ints, Parents

_LIKELY = 0.5


@dataclass(frozen=True)
class Vocabulary:
    """A column that no song has is no label. Equal columns, as of a genre and its only child, are one."""

    columns: Ints  # each label's first column
    labels: Ints  # each column's label, or -1
    parents: Parents | None

    @classmethod
    def of(cls, Y: Ints, parents: Parents | None) -> tuple["Vocabulary", Ints]:
        """The vocabulary, and songs by its labels with all that the tree implies."""
        Y = np.asfortranarray(Y)
        if parents and any(parents):
            Y = hierarchy.implied(Y, parents)
        first: dict[bytes, int] = {}
        same = np.full(Y.shape[1], -1)
        for column in np.flatnonzero(Y.max(axis=0) > 0):
            same[column] = first.setdefault(Y[:, column].tobytes(), int(column))
        columns = np.unique(same[same >= 0])
        labels = np.where(same >= 0, np.searchsorted(columns, same), -1)
        return cls(columns, labels, parents), np.ascontiguousarray(Y[:, columns])

    def to_columns(self, values: Floats) -> Floats:
        """Songs by labels as songs by columns, with no genre above its parent."""
        wide = np.asfortranarray(np.pad(values, ((0, 0), (0, 1)))[:, self.labels])
        return hierarchy.raise_parents(wide, self.parents) if self.parents else wide

    def inner(self) -> Bools:
        """Which labels have another label below them."""
        above = np.zeros(len(self.columns) + 1, bool)
        for child, parents in enumerate(self.parents or ()):
            for parent in parents:
                above[self.labels[parent]] |= self.labels[child] not in (-1, self.labels[parent])
        return above[:-1]

    def choose(self, values: Floats) -> Bools:
        """What is likelier than not, or else the best. A genre in doubt thus leaves only its parent."""
        chosen = values >= np.minimum(values.max(axis=1, keepdims=True), _LIKELY)
        return hierarchy.most_specific(chosen, self.parents or [])
