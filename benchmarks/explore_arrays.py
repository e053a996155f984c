"""What `graphtag similar` and `graphtag path` ask of the engine, on arrays and with no library."""

from itertools import islice

import numpy as np

from graphtag.engine.explore import POOL, along_the_way, duplicate_matrix, most_similar, routes, smooth_costs


def similar(points, seeds, by="overall", *, count, artists, per_artist, allowed=None):
    """The first `count` of `most_similar`, as rows and similarities."""
    ranked = most_similar(points, seeds, by, artists=artists, per_artist=per_artist, allowed=allowed)
    found = dict(islice(ranked, count))
    return np.array(list(found), np.int32), np.array(list(found.values()), np.float32)


def route(points, start, end, length, *, allowed=None):
    """`length` rows from `start` to `end`, both included, or fewer if too few songs are `allowed`."""
    pool = along_the_way(points, start, end, POOL, allowed)
    *_, longest = islice(routes(smooth_costs(points, pool), duplicate_matrix(points, pool)), length - 1)
    return pool[longest]
