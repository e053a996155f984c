"""Instance reduction: a song's many feature vectors become its least distances to some support objects."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from graphtag.engine.protocol import Floats, Ints

Support = Literal["random", "kmeans"]
_SAMPLE = 10  # instances drawn for each k-means centroid
_CELLS = 1 << 20  # distances held at once


@dataclass(frozen=True)
class SupportObjects:
    """Points among one representation's instances, in units of each dimension's spread."""

    centre: Floats
    spread: Floats
    points: Floats

    def subset(self, which: Ints) -> "SupportObjects":
        return SupportObjects(self.centre, self.spread, self.points[which])

    def reduce(self, instances: Floats) -> Floats:
        return minimum_distances((instances - self.centre) / self.spread, self.points)


def support_objects(instances: Floats, count: int, how: Support, rng: np.random.Generator) -> SupportObjects:
    """S: at most `count` random instances, or the centroids of a sample. `instances` is songs by n by d."""
    pool = instances.reshape(-1, instances.shape[2])
    centre, spread = pool.mean(axis=0), np.where(np.ptp(pool, axis=0) > 0, pool.std(axis=0), 1)
    sample = (rng.permutation(np.unique(pool, axis=0))[: count * _SAMPLE] - centre) / spread
    if how == "random" or len(sample) <= count:
        return SupportObjects(centre, spread, sample[:count])
    from sklearn.cluster import KMeans

    clusters = KMeans(count, init=sample[:count], n_init=1, max_iter=10).fit(sample)
    return SupportObjects(centre, spread, clusters.cluster_centers_)


def minimum_distances(instances: Floats, points: Floats) -> Floats:
    """X_reduced: songs by points, the Euclidean distance from each point to the song's nearest instance."""
    squares = np.empty((len(instances), len(points)), np.float32)
    factors = np.vstack([-2 * points.T, np.ones(len(points), np.float32)])
    step = max(1, _CELLS // (instances.shape[1] * len(points)))
    for first in range(0, len(instances), step):
        some = instances[first : first + step]
        flat = some.reshape(-1, some.shape[2])
        partial = np.column_stack([flat, (flat * flat).sum(axis=1)]) @ factors
        squares[first : first + step] = partial.reshape(len(some), -1, len(points)).min(axis=1)
    squares += (points * points).sum(axis=1)
    return np.sqrt(np.maximum(squares, 0))
