"""Nearest neighbours by inner product, in bounded memory, and their upkeep as songs come and go."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any

import numpy as np

from graphtag.engine.protocol import Bools, Floats, Ints
from graphtag.engine.sampling import spread

BLOCK = 1 << 24  # inner products held at once: 64 MB
EXACT_PAIRS = 2 * 10**10  # about half a minute; a larger search is approximate, where Faiss is installed
_RECALL = 0.98
_ROUNDING = 1e-5  # how far a stored weight may be from the same weight computed again


@dataclass(frozen=True)
class Neighbours:
    """Each song's neighbours, best first. Both arrays are songs by k."""

    rows: Ints  # int32, padded with -1
    weights: Floats  # float32 in (0, 1], 0 in the padding


def weight(products: Floats) -> Floats:
    """Inner products of `Space` points as edge weights: 0.5 for unrelated songs, near 1 for copies."""
    return np.asarray(1 / (1 + np.exp(-4 * np.maximum(products, -20))), np.float32)


def nearest(
    queries: Floats,
    candidates: Floats,
    k: int,
    *,
    exclude: Ints | None = None,
    weight: Callable[[Floats], Floats] = weight,
) -> Neighbours:
    """The `k` candidates with the largest inner product with each query; of equals, the lower row.

    Query `i` never gets the candidate `exclude[i]`, where -1 excludes none. `weight` must rise with
    the product.
    """
    rows = np.full((len(queries), k), -1, np.int32)
    weights = np.zeros((len(queries), k), np.float32)
    if not len(candidates) or not k:
        return Neighbours(rows, weights)
    if len(queries) * len(candidates) > EXACT_PAIRS and find_spec("faiss"):
        found, products = _approximate(queries, candidates, k + 1)
        others = np.argsort(found == (-2 if exclude is None else exclude[:, None]), axis=1, kind="stable")[
            :, :k
        ]
        rows[:] = np.take_along_axis(found, others, axis=1)
        weights[:] = np.where(rows < 0, 0, weight(np.take_along_axis(products, others, axis=1)))
        return Neighbours(rows, weights)
    step = max(1, BLOCK // len(candidates))
    for start in range(0, len(queries), step):
        products = np.asarray(queries[start : start + step] @ candidates.T)
        if exclude is not None:
            own = np.asarray(exclude[start : start + step])
            products[own >= 0, own[own >= 0]] = -np.inf
        query, rank, column = largest(products, k)
        rows[start + query, rank] = column
        weights[start + query, rank] = weight(products[query, column])
    return Neighbours(rows, weights)


def _approximate(queries: Floats, candidates: Floats, k: int) -> tuple[Ints, Floats]:
    """Rows and products from an inverted index, which looks in as many cells as a sample shows it must."""
    import faiss

    cells = max(1, min(int(2 * len(candidates) ** 0.5), len(candidates) // 40))
    index: Any = faiss.index_factory(candidates.shape[1], f"IVF{cells},Flat", faiss.METRIC_INNER_PRODUCT)
    index.train(candidates[spread(len(candidates), 64 * cells)])
    index.add(candidates)
    sample = queries[spread(len(queries), 500)]
    weakest = np.array([np.partition(candidates @ query, -k)[-k] for query in sample])
    while (
        index.nprobe < cells and (index.search(sample, k)[0] >= weakest[:, None] - _ROUNDING).mean() < _RECALL
    ):
        index.nprobe += 1 + index.nprobe // 3
    products, rows = index.search(queries, k)
    return rows, products


def largest(values: Floats, k: int) -> tuple[Ints, Ints, Ints]:
    """The row, rank and column of each row's `k` largest values, leaving out minus infinity.

    Partitioning whole rows costs more than computing them. The k-th largest of some slices' maxima
    is a bound that little more than `k` values reach, and it takes one quick pass.
    """
    count, width = values.shape
    slices = min(width, max(16 * k, 256))
    depth = width // slices
    maxima = values[:, : depth * slices].reshape(count, depth, slices).max(axis=1)
    place = max(slices - k, 0)
    bound = np.maximum(np.partition(maxima, place, axis=1)[:, place], np.finfo(values.dtype).min)
    row, column = np.divmod(np.flatnonzero(values >= bound[:, None]), width)
    column = column[np.lexsort((-values[row, column], row))]
    rank = np.arange(len(row)) - np.searchsorted(row, np.arange(count))[row]
    return row[rank < k], rank[rank < k], column[rank < k]


def renumber(neighbours: Neighbours, rows: Ints) -> Neighbours:
    """The same neighbours, with candidate `j` called `rows[j]`."""
    return Neighbours(np.append(rows, -1).astype(np.int32)[neighbours.rows], neighbours.weights)


def relink(
    points: Floats, members: Ints, k: int, previous: tuple[Ints, Neighbours] | None = None
) -> Neighbours:
    """Each member's `k` nearest other members. Result row `i` belongs to `members[i]`.

    `members` and the neighbours are rows of `points`. `previous` holds earlier members and their
    neighbours, where -1 or a row that is no member marks a song that is gone. It only saves work.
    """
    members = np.asarray(members, np.int64)
    own = np.asarray(points[members])
    links = Neighbours(np.full((len(own), k), -1, np.int32), np.zeros((len(own), k), np.float32))
    todo = np.arange(len(own))
    if previous is not None and previous[1].rows.shape[1] == k:
        position = np.full(len(points) + 1, -1)  # the extra entry answers for row -1
        position[members] = todo
        now = position[previous[0]]
        links.rows[now[now >= 0]] = previous[1].rows[now >= 0]
        links.weights[now[now >= 0]] = previous[1].weights[now >= 0]
        added = np.isin(todo, now, invert=True)
        bereft = (position[links.rows] < 0).any(axis=1)
        todo = np.flatnonzero(bereft | _overtaken(own, added, links.weights[:, -1]))
    found = renumber(nearest(own[todo], own, k, exclude=todo), members)
    links.rows[todo], links.weights[todo] = found.rows, found.weights
    return links


def _overtaken(points: Floats, added: Bools, weakest: Floats) -> Bools:
    """The songs to which an added song is as close as their weakest neighbour."""
    new = points[added]
    closest = np.full(len(points), -np.inf, np.float32)
    step = max(1, BLOCK // max(1, len(points)))
    for start in range(0, len(new), step):
        np.maximum(closest, (new[start : start + step] @ points.T).max(axis=0), out=closest)
    return np.asarray(weight(closest) >= weakest - _ROUNDING)
