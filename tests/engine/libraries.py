"""Made-up libraries in which genres, and artists within them, sound alike."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from graphtag.engine.best import GraphLabeller
from graphtag.engine.protocol import Rows
from graphtag.engine.space import Space


@dataclass(frozen=True)
class Songs:
    features: dict
    points: dict
    genres: np.ndarray
    artists: np.ndarray

    @property
    def truth(self):
        return self.genres[:, None] == np.arange(self.genres.max() + 1)

    @property
    def taught(self):
        """Half of each genre's artists."""
        return self.artists // self.truth.shape[1] % 2 == 0

    def labels(self, where=None):
        return (self.truth & (self.taught if where is None else where)[:, None]).astype(np.int8)

    def fit(self, Y, **options):
        return GraphLabeller(**options).fit(self.points, Y, groups=self.artists)

    def one(self, row):
        return Rows(self.points, [row])


@cache
def library(songs=240, genres=4, apart=1.0, seed=0):
    """Return a library with four songs an artist. `apart` scales the distance between genres."""
    rng = np.random.default_rng(seed)
    artists = np.arange(songs) // 4
    sound = apart * rng.normal(size=(genres, 30))[artists % genres]
    sound += 0.6 * rng.normal(size=(songs, 30))[artists] + rng.normal(size=(songs, 30))
    features = {"timbre_a": sound[:, :12], "timbre_b": sound[:, 12:20], "rhythm_a": sound[:, 20:]}
    return Songs(features, placed(features), artists % genres, artists)


def placed(features):
    return Space().fit(features).transform(features)
