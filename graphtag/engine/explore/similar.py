"""The songs that sound most like some others."""

from collections import Counter

import numpy as np

from graphtag.engine.explore.twins import twins
from graphtag.engine.neighbours import Neighbours, weight
from graphtag.engine.protocol import Bools, Features, Floats, Ints


def similar(
    points: Features,
    seeds: Ints,
    by: str = "overall",
    *,
    count: int,
    artists: Ints,
    per_artist: int | None,
    allowed: Bools | None = None,
) -> tuple[Ints, Floats]:
    """Up to `count` rows and their similarity to the `seeds` together, best first.

    `by` is `timbre`, `rhythm` or `overall`. Songs that share a number in `artists` count towards one
    cap, and a negative number is an unknown artist, with no cap. No recording comes twice or is a seed's.
    """
    products = np.asarray(points[by] @ points[by][seeds].mean(axis=0))
    candidates = np.arange(len(products)) if allowed is None else np.flatnonzero(allowed)
    taken, heard = [int(seed) for seed in seeds], Counter[int]()
    for row in candidates[np.argsort(-products[candidates], kind="stable")]:
        if len(taken) >= len(seeds) + count:
            break
        artist = int(artists[row])
        if per_artist is not None and artist >= 0 and heard[artist] >= per_artist:
            continue
        if not _repeats(points, row, taken):
            taken.append(int(row))
            heard[artist] += 1
    rows = np.array(taken[len(seeds) :], np.int32)
    return rows, weight(products[rows])


def _repeats(points: Features, row: int, taken: list[int]) -> bool:
    others = Neighbours(np.array([taken]), np.ones((1, len(taken)), np.float32))
    return bool(twins(points, np.array([row]), others).any())
