"""A smooth way from one song to another."""

from collections.abc import Iterator

import numpy as np

from graphtag.engine.neighbours import nearest
from graphtag.engine.protocol import Bools, Features, Floats, Ints

POOL = 1000  # songs considered
_WAYPOINTS = 12
_STEEPNESS = 12  # a step costs its distance to this power, so the largest one decides


def along_the_way(points: Features, start: int, end: int, count: int, allowed: Bools | None) -> Ints:
    """The two ends, then up to `count` songs near the straight line between them."""
    places = np.asarray(points["overall"])
    free = np.ones(len(places), bool) if allowed is None else np.array(allowed)
    free[[start, end]] = False
    rows = np.flatnonzero(free)
    if len(rows) > count:
        mix = np.linspace(0, 1, _WAYPOINTS, dtype=np.float32)[:, None]
        waypoints = (1 - mix) * places[start] + mix * places[end]
        by_rank = nearest(waypoints, places[rows], count).rows.T.ravel()
        first_seen = np.sort(np.unique(by_rank, return_index=True)[1])
        rows = rows[by_rank[first_seen[:count]]]
    return np.asarray(np.r_[start, end, rows], np.int32)


def distances(points: Features, pool: Ints) -> Floats:
    """How unlike each two songs sound: near 0 for copies, and about 1 for unrelated songs."""
    places = np.asarray(points["overall"][pool], np.float64)
    return np.asarray(np.maximum(1 - places @ places.T, 1e-3))


def smooth_costs(points: Features, pool: Ints) -> Floats:
    return distances(points, pool) ** _STEEPNESS


def routes(costs: Floats, same: Bools) -> Iterator[list[int]]:
    """A cheap path from song 0 to song 1 for each length that has one, shortest first.

    A step from `i` to `j` costs `costs[i, j]`, which is infinite if it is forbidden. No song of a path is
    the `same` as another. Each song keeps the cheapest path that ends at it, with the songs that this
    path has used up.
    """
    songs = np.arange(len(costs))
    total = np.where(songs == 0, 0.0, np.inf)
    used = np.tile(same[0] | same[1], (len(songs), 1))
    history: list[Ints] = []
    while np.isfinite(total).any():
        if np.isfinite(finished := total + costs[:, 1]).any():
            path = [1, int(finished.argmin())]
            for before in reversed(history):
                path.append(int(before[path[-1]]))
            yield path[::-1]
        arrivals = np.where(used, np.inf, total[:, None] + costs)
        before = arrivals.argmin(axis=0)
        total, used = arrivals[before, songs], used[before] | same
        history.append(before)
