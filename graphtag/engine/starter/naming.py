"""The starter's scores under other names, such as an owner's."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from graphtag.engine.hierarchy import cap_children, raise_parents, top_down
from graphtag.engine.protocol import Bools, Floats, Parents, Scores
from graphtag.engine.starter.labels import AROUSALS, INSTRUMENTS, LABELS, MOODS, Label
from graphtag.engine.starter.model import UNMEASURED

# Moods need more: they were measured on clips that were picked for a clear mood.
CONFIDENT = {"genres": 0.9, "tags": 0.95}


@dataclass(frozen=True)
class Naming:
    """`counts` is the starter's labels by columns: 1 where a label's score adds to the column's."""

    kind: str
    parents: Parents | None
    counts: Floats

    @classmethod
    def of(cls, kind: str, columns: Mapping[str, int], width: int, parents: Parents | None) -> "Naming":
        """`columns` has the column of each of the starter's labels that has one, among `width`."""
        labels = LABELS[kind]
        by_name = {label.name: label for label in labels}
        counts = np.zeros((len(labels), width), np.float32)
        for row, label in enumerate(labels):
            while label.name not in columns and label.otherwise:
                label = by_name[label.otherwise]
            if label.name in columns:
                counts[row, columns[label.name]] = 1
        counts = raise_parents(counts, parents or [])
        for row, label in enumerate(labels):
            if label.parent:  # Its parent's score includes it already.
                counts[row] *= 1 - counts[labels.index(by_name[label.parent])]
        return cls(kind, parents, counts)

    def values(self, scores: Floats) -> Floats:
        """Songs by columns from songs by the starter's labels, with NaN in the columns that it lacks."""
        return np.where(self.counts.any(axis=0), np.minimum(scores @ self.counts, 1), np.nan)

    def scores(self, scores: Floats, measured: Bools, denied: Bools) -> Scores:
        """Only `measured` labels make a column confident. A `denied` one is never the answer."""
        values = np.nan_to_num(self.values(scores)) * cap_children(~denied, self.parents or [])
        confident = (scores * measured @ self.counts > CONFIDENT[self.kind]) & (values > 0)
        chosen = self._genre(values) if self.kind == "genres" else self._tags(values) | confident
        return Scores(values, chosen & (values > 0), confident, ~scores.any(axis=1))

    def _genre(self, values: Floats) -> Bools:
        """The best genre at the top, or a genre under it that has most of its score."""
        parents = self.parents or [[]] * values.shape[1]
        chosen = _best(values, np.array([not above for above in parents]))
        for child in top_down(parents):
            for parent in parents[child]:
                takes = chosen[:, parent] & (values[:, child] > values[:, parent] / 2)
                chosen[takes, child], chosen[takes, parent] = True, False
        return chosen

    def _tags(self, values: Floats) -> Bools:
        """The best mood, energetic or calm, and the best instrument with all others that are likely."""
        instruments = self._columns(INSTRUMENTS)
        chosen = _best(values, instruments) | (instruments & (values > UNMEASURED / 2))
        return chosen | _best(values, self._columns(MOODS)) | _best(values, self._columns(AROUSALS))

    def _columns(self, labels: Sequence[Label]) -> Bools:
        return np.asarray(self.counts[[label in labels for label in LABELS[self.kind]]].any(axis=0))


def _best(values: Floats, among: Bools) -> Bools:
    best = np.where(among, values, -1).argmax(axis=1) if among.any() else np.full(len(values), -1)
    return np.asarray(best[:, None] == np.arange(values.shape[1]))
