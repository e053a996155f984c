"""The guess that needs no audio. A measure means little until it stands beside this one's."""

from typing import Self

import numpy as np

from graphtag.engine.hierarchy import raise_parents
from graphtag.engine.protocol import Bools, Features, Ints, Parents, Scores


class LabelFrequency:
    """Scores each label by its share of the labelled songs, and chooses as many as a song usually has."""

    def __init__(self, parents: Parents | None = None) -> None:
        self.parents = parents

    def fit(self, X: Features, Y: Ints, *, groups: Ints | None = None) -> Self:
        given = Y[(Y > 0).any(axis=1)] > 0
        self.shares_ = (raise_parents(given, self.parents) if self.parents else given).mean(axis=0)
        commonest = np.argsort(-given.sum(axis=0), kind="stable")[: round(given.sum() / len(given))]
        self.chosen_ = np.isin(np.arange(Y.shape[1]), commonest)
        return self

    def score(self, X: Features) -> Scores:
        songs = len(X[next(iter(X))])
        chosen = np.tile(self.chosen_, (songs, 1))
        return Scores(np.tile(self.shares_, (songs, 1)), chosen, np.zeros_like(chosen), np.zeros(songs, bool))

    def predict(self, X: Features) -> Bools:
        return self.score(X).chosen
