"""Nearest neighbours by maximum inner product search, in bounded memory.

The search is exact up to `EXACT_PAIRS` pairs of a query and a candidate, and approximate beyond.
"""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from graphtag.engine.protocol import Floats, Ints
from graphtag.engine.sampling import batches, even_sample

NEAREST = 20  # edges of each kind from a song
TILE = 1 << 19  # inner products computed at once, few enough to stay in the processor's cache
EXACT_PAIRS = 6 * 10**10  # about half a minute's work
_SHARED_PAIRS = 2 * 10**7  # A search of so many pairs runs on all cores.
_QUERIES = 256, 8192  # the fewest and the most in a batch
_GROWTH = 6  # One in so many candidates is searched first, to set a threshold for the rest.
_CLUSTER = 400  # queries in a cluster of the approximate search, on average
_RECALL = 0.98  # that the approximate search aims at
_ROUNDING = 1e-5  # how far a stored weight may be from the same weight computed again


@dataclass(frozen=True)
class Neighbours:
    """Each song's neighbours, best first. Both arrays are songs by k."""

    rows: Ints  # int32, padded with -1
    weights: Floats  # float32 in (0, 1], 0 in the padding

    @classmethod
    def empty(cls, songs: int, k: int) -> "Neighbours":
        return cls(np.full((songs, k), -1, np.int32), np.zeros((songs, k), np.float32))


def weight(products: Floats) -> Floats:
    """Map inner products of `Space` points to edge weights: 0.5 for unrelated songs, near 1 for copies."""
    return np.asarray(1 / (1 + np.exp(-4 * np.maximum(products, -20))), np.float32)


def nearest(
    queries: Floats,
    candidates: Floats,
    k: int,
    *,
    exclude: Ints | None = None,
    weight: Callable[[Floats], Floats] = weight,
) -> Neighbours:
    """Return the `k` candidates with the largest inner product with each query. The lower row wins a tie.

    Query `i` never gets the candidate `exclude[i]`, where -1 excludes none. `weight` must rise with
    the product.
    """
    result = Neighbours.empty(len(queries), k)
    if len(queries) and len(candidates) and k:
        search = _approximate if len(queries) * len(candidates) > EXACT_PAIRS else _exact
        rows, products = search(queries, candidates, k + 1)
        excluded = rows == (-1 if exclude is None else exclude[:, None])
        kept = np.argsort(excluded, axis=1, kind="stable")[:, :k]
        result.rows[:] = np.take_along_axis(rows, kept, axis=1)
        real = result.rows >= 0
        result.weights[real] = weight(np.take_along_axis(products, kept, axis=1)[real])
    return result


def relink(
    points: Floats, members: Ints, k: int, previous: tuple[Ints, Neighbours] | None = None
) -> Neighbours:
    """Return each member's `k` nearest other members. Row `i` of the result belongs to `members[i]`.

    `members` and the neighbours are rows of `points`. `previous` holds earlier members and their
    neighbours, where -1 or a row that is no member marks a song that is gone. It only saves work.
    """
    members = np.asarray(members, np.int64)
    own = np.asarray(points[members])
    links = Neighbours.empty(len(own), k)
    stale = np.arange(len(own))
    if previous is not None and previous[1].rows.shape[1] == k:
        position = np.full(len(points) + 1, -1)  # The extra entry is for row -1.
        position[members] = stale
        now = position[previous[0]]
        links.rows[now[now >= 0]] = previous[1].rows[now >= 0]
        links.weights[now[now >= 0]] = previous[1].weights[now >= 0]
        # Search again for songs that lack a neighbour, and those to which an added song is near enough.
        added = np.isin(stale, now, invert=True)
        incomplete = (position[links.rows] < 0).any(axis=1)
        kept = np.flatnonzero(~incomplete)
        closest = nearest(own[kept], own[added], 1).weights[:, 0]
        stale = np.union1d(np.flatnonzero(incomplete), kept[closest >= links.weights[kept, -1] - _ROUNDING])
    searched = renumber(nearest(own[stale], own, k, exclude=stale), members)
    links.rows[stale], links.weights[stale] = searched.rows, searched.weights
    return links


def renumber(neighbours: Neighbours, rows: Ints) -> Neighbours:
    """Return the same neighbours, with candidate `j` renumbered to `rows[j]`."""
    return Neighbours(np.append(rows, -1).astype(np.int32)[neighbours.rows], neighbours.weights)


def largest(values: Floats, k: int) -> tuple[Ints, Ints, Ints]:
    """Return the row, rank and column of each row's `k` largest values, leaving out minus infinity.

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


def _exact(queries: Floats, candidates: Floats, k: int) -> tuple[Ints, Floats]:
    """Return the rows and products of each query's `k` best candidates."""
    step = int(np.clip(TILE // len(candidates), *_QUERIES))
    blocks = [queries[batch] for batch in batches(len(queries), step)]
    return _search(partial(_best, candidates=candidates, k=k), blocks, len(queries) * len(candidates))


def _search(
    search: Callable[[Any], tuple[Ints, Floats]], blocks: Iterable[Any], pairs: int
) -> tuple[Ints, Floats]:
    """Search all blocks and stack the results. A large search uses threads, which scale better than BLAS."""
    if pairs < _SHARED_PAIRS:
        results = list(map(search, blocks))
    else:
        from threadpoolctl import threadpool_limits

        with threadpool_limits(1), ThreadPoolExecutor(os.cpu_count()) as cores:
            results = list(cores.map(search, blocks))
    return np.vstack([rows for rows, _ in results]), np.vstack([products for _, products in results])


def _best(queries: Floats, candidates: Floats, k: int) -> tuple[Ints, Floats]:
    """Search one batch of queries exactly.

    The best of the first candidates set a threshold that few of the others pass, so few need sorting.
    """
    width = max(TILE // len(queries), _GROWTH * k)
    if len(candidates) <= width:
        products: Floats = queries @ candidates.T
        return _top(np.broadcast_to(np.arange(len(candidates)), products.shape), products, k)
    first = len(candidates) // _GROWTH
    rows, products = _best(queries, candidates[:first], k)
    passed = [(np.repeat(np.arange(len(queries)), k), rows.ravel(), products.ravel())]
    for start in range(first, len(candidates), width):
        tile = queries @ candidates[start : start + width].T
        query, column = np.divmod(np.flatnonzero(tile > products[:, -1:]), tile.shape[1])
        passed.append((query, start + column, tile[query, column]))
    query, row, product = map(np.concatenate, zip(*passed, strict=True))
    order, counts = np.argsort(query.astype(np.int16), kind="stable"), np.bincount(query)
    filled = np.arange(counts.max()) < counts[:, None]
    rows, products = np.empty(filled.shape, np.int64), np.full_like(product, -np.inf, shape=filled.shape)
    rows[filled], products[filled] = row[order], product[order]
    return _top(rows, products, k)


def _top(rows: Ints, products: Floats, k: int) -> tuple[Ints, Floats]:
    """Return the rows and values of each query's `k` largest products, padded with -1 and minus infinity."""
    query, rank, column = largest(products, k)
    top = np.full((len(rows), k), -1), np.full((len(rows), k), -np.inf, products.dtype)
    top[0][query, rank], top[1][query, rank] = rows[query, column], products[query, column]
    return top


def _approximate(queries: Floats, candidates: Floats, k: int) -> tuple[Ints, Floats]:
    """Cluster the queries by k-means, and search for each cluster only the candidates nearest its centre.

    A sample of queries, searched exactly, shows how many candidates it takes to find `_RECALL` of the best.
    """
    from sklearn.cluster import KMeans

    count = max(1, len(queries) // _CLUSTER)
    kmeans = KMeans(count, init="random", n_init=1, max_iter=10, random_state=0)
    centres = kmeans.fit(queries[even_sample(len(queries), 64 * count)]).cluster_centers_
    clusters = kmeans.predict(queries)
    sample, ranks = even_sample(len(queries), 500), []
    for cluster, best in zip(clusters[sample], _exact(queries[sample], candidates, k)[0], strict=True):
        closeness = candidates @ centres[cluster]
        ranks.append(len(candidates) - np.searchsorted(np.sort(closeness), closeness[best]))
    width = int(np.quantile(ranks, _RECALL))

    def search(cluster: int) -> tuple[Ints, Floats]:
        near = np.sort(np.argpartition(candidates @ centres[cluster], -width)[-width:])
        rows, products = _best(queries[clusters == cluster], candidates[near], k)
        return np.append(near, -1)[rows], products

    rows, products = _search(search, np.unique(clusters), len(queries) * width)
    places = np.argsort(np.argsort(clusters, kind="stable"))
    return rows[places], products[places]
