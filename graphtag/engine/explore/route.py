"""A smooth way from one song to another."""

import numpy as np

from graphtag.engine.explore.twins import twin_matrix
from graphtag.engine.neighbours import nearest
from graphtag.engine.protocol import Bools, Features, Floats, Ints

_POOL = 1000  # songs considered, at least
_WAYPOINTS = 12
_STEEPNESS = 12  # a step costs its distance to this power, so the largest one decides


def route(points: Features, start: int, end: int, length: int, *, allowed: Bools | None = None) -> Ints:
    """`length` rows from `start` to `end`, both included, whose largest step is small.

    No recording comes twice, and the songs between the ends are `allowed`. If there are too few of
    those, the route is shorter.
    """
    pool = _along_the_way(np.asarray(points["overall"]), start, end, max(_POOL, 2 * length), allowed)
    places = np.asarray(points["overall"][pool], np.float64)
    costs = np.maximum(1 - places @ places.T, 1e-3) ** _STEEPNESS
    return pool[_cheapest(costs, twin_matrix(points, pool), length - 2)]


def _along_the_way(places: Floats, start: int, end: int, count: int, allowed: Bools | None) -> Ints:
    """The two ends, then about `count` songs near the straight line between them."""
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


def _cheapest(costs: Floats, same: Bools, stops: int) -> list[int]:
    """A cheap path from song 0 to song 1 with `stops` songs between, none the `same` as another.

    Each song keeps the cheapest path that ends at it, with the songs that this path has used up.
    """
    songs = np.arange(len(costs))
    total = np.where(songs == 0, 0.0, np.inf)
    used = np.tile(same[0] | same[1], (len(songs), 1))
    history = []
    for _ in range(stops):
        arrivals = np.where(used, np.inf, total[:, None] + costs)
        before = arrivals.argmin(axis=0)
        if np.isinf(arrivals[before, songs]).all():
            break
        total, used = arrivals[before, songs], used[before] | same
        history.append(before)
    path = [1, int((total + costs[:, 1]).argmin())]
    for before in reversed(history):
        path.append(int(before[path[-1]]))
    return path[::-1]
