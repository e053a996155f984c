"""What a song's year and its labels of the other kind say, each by a small regression of its own."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from graphtag.engine.best.ridge import Gram, Ridge
from graphtag.engine.best.targets import Targets
from graphtag.engine.best.ties import Batch
from graphtag.engine.protocol import Bools, Floats, Ints

CLUES = ("year", "other_labels")
_PENALTY = 3.0
_LEAST_SONGS = 10
_ERAS, _ERA = np.arange(1930, 2035, 5), 4.0  # in years


@dataclass(frozen=True)
class Clue:
    name: str
    ridge: Ridge

    @classmethod
    def fit(cls, name: str, X: Any, targets: Targets, weights: Floats) -> "Clue | None":
        """None if too few labelled songs have the clue."""
        if name not in X:
            return None
        features, rows, own = _Features(name, X), np.flatnonzero(weights), np.zeros_like(weights)
        rows = rows[features.present(rows)]
        if len(rows) < _LEAST_SONGS:
            return None
        table = np.zeros((len(own), features[:1].shape[1]), np.float32)
        own[rows], table[rows] = weights[rows], features[rows]
        return cls(name, Ridge.fit(table, Gram.of(table, own), targets.given, targets.rejected, _PENALTY))

    def says(self, batch: Batch) -> tuple[Floats, Floats, Bools]:
        """The songs' scores, the targets' shares among songs with such a clue, and which songs have one."""
        features = _Features(self.name, batch.X)
        scores = self.ridge.scores_without(features[batch.rows][:, None], features, batch)[:, 0]
        return scores, self.ridge.shares_without(batch), features.present(batch.rows)


class _Features:
    """A clue as features, worked out only for the rows that are asked for."""

    def __init__(self, name: str, X: Any) -> None:
        self._values, self._years = X[name], name == "year"

    def __getitem__(self, rows: Ints | slice) -> Floats:
        values = np.asarray(self._values[rows], np.float32)
        if self._years:
            values = np.exp(-(((values.clip(_ERAS[0], _ERAS[-1])[:, None] - _ERAS) / _ERA) ** 2) / 2)
        return np.asarray(values, np.float32)

    def present(self, rows: Ints) -> Bools:
        return np.asarray(self._values[rows] > 0 if self._years else self._values[rows].any(axis=1))
