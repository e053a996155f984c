"""The songs that sound most like some others."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from graphtag.engine.explore.twins import twins
from graphtag.engine.neighbours import Neighbours, weight
from graphtag.engine.protocol import Bools, Features, Ints


def most_similar(
    points: Features, seeds: Ints, by: str, *, artists: Ints, per_artist: int | None, allowed: Bools | None
) -> Iterator[tuple[int, float]]:
    """Rows with their similarity to the `seeds` together, best first.

    `by` is `timbre`, `rhythm` or `overall`. Songs that share a number in `artists` count towards one
    cap, and a negative number is an unknown artist, with no cap. No recording comes twice or is a seed's.
    """
    products = np.asarray(points[by] @ points[by][seeds].mean(axis=0))
    free = np.ones(len(products), bool) if allowed is None else np.array(allowed)
    free[seeds] = False
    candidates = np.flatnonzero(free)
    taken, heard = [int(seed) for seed in seeds], Counter[int]()
    for row in candidates[np.argsort(-products[candidates], kind="stable")]:
        artist = int(artists[row])
        if per_artist is not None and artist >= 0 and heard[artist] >= per_artist:
            continue
        if not _repeats(points, row, taken):
            taken.append(int(row))
            heard[artist] += 1
            yield int(row), float(weight(products[row]))


def _repeats(points: Features, row: int, taken: list[int]) -> bool:
    others = Neighbours(np.array([taken]), np.ones((1, len(taken)), np.float32))
    return bool(twins(points, np.array([row]), others).any())
