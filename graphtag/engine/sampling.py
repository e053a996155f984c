"""Deterministic sampling, grouping and cross-validation folds.

The same library must always give the same guesses, so nothing here draws on unseeded randomness.
"""

from collections.abc import Iterator

import numpy as np

from graphtag.engine.protocol import Bools, Ints


def batches(total: int, size: int) -> Iterator[slice]:
    """Yield slices that cover `total` items, `size` at a time."""
    return (slice(start, start + size) for start in range(0, total, size))


def even_sample(total: int, count: int) -> Ints:
    """Return at most `count` of the numbers below `total`, evenly spaced and in ascending order."""
    count = min(count, total)
    return np.arange(count) * total // max(count, 1)


def pseudo_random(numbers: Ints) -> Ints:
    """Hash each number to a fixed pseudo-random number below 2**31."""
    mixed = (np.asarray(numbers).astype(np.uint64) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ (mixed >> np.uint64(31))) * np.uint64(0xD6E8FEB86659FD93)
    return np.asarray(mixed >> np.uint64(33), np.int64)


def members_of(numbers: Ints, among: Ints, wanted: Ints, limit: int) -> Ints:
    """Return a table of the rows `among` that have each `wanted` number, such as an artist's.

    A number with more than `limit` rows gets an even sample. The table is padded with -1, and the number -1
    has no members.
    """
    rows = among[np.isin(numbers[among], wanted[wanted >= 0])]
    rows = rows[np.argsort(numbers[rows], kind="stable")]
    firsts = np.searchsorted(numbers[rows], wanted)
    sizes = (np.searchsorted(numbers[rows], wanted, side="right") - firsts)[:, None]
    counts = np.minimum(sizes, limit)
    ranks = np.arange(counts.max(initial=1))
    places = firsts[:, None] + ranks * sizes // np.maximum(counts, 1)
    return np.append(rows, -1)[np.where(ranks < counts, places, -1)]


def group_sizes(numbers: Ints) -> Ints:
    """Return how often each of the numbers occurs: [7, 3, 7] gives [2, 1, 2]."""
    _, inverse, sizes = np.unique(numbers, return_inverse=True, return_counts=True)
    return sizes[inverse]


def ranks_within(numbers: Ints) -> Ints:
    """Return how often each of the numbers has occurred before: [7, 3, 7] gives [0, 0, 1]."""
    order = np.argsort(numbers, kind="stable")
    ranks = np.empty(len(numbers), np.int64)
    ranks[order] = np.arange(len(numbers)) - np.searchsorted(numbers[order], numbers[order])
    return ranks


def balanced_folds(labels: Bools, groups: Ints, count: int, seed: int = 0) -> Ints:
    """Return each song's fold, of at most `count`, by stratified group k-fold for multilabel data.

    Groups stay whole, and each label is spread evenly over the folds.
    """
    distinct, group = np.unique(groups, return_inverse=True)
    shares = np.zeros((len(distinct), labels.shape[1] + 1), np.float32)  # the last column counts songs
    songs, columns = np.nonzero(labels)
    np.add.at(shares, (group[songs], columns), 1)
    shares[:, -1] = np.bincount(group)
    shares /= np.maximum(shares.sum(axis=0), 1)
    shuffled = np.random.default_rng(seed).permutation(len(distinct))
    filled = np.zeros((min(count, len(distinct)), shares.shape[1]), np.float32)
    fold = np.zeros(len(distinct), np.int64)
    # Groups that hold much of a label go first, each to the fold that has least of what it brings.
    for member in shuffled[np.argsort(-np.log2(shares.max(axis=1)[shuffled]).round(), kind="stable")]:
        fold[member] = (filled @ shares[member]).argmin()
        filled[fold[member]] += shares[member]
    return fold[group]


def connected_groups(*numberings: Ints) -> Ints:
    """Return each song's connected component, where a number shared in any numbering connects two songs.

    A negative number connects nothing.
    """
    from scipy.sparse import coo_array, csgraph

    songs = len(numberings[0])
    firsts = []
    for numbers in numberings:
        _, first, inverse = np.unique(numbers, return_index=True, return_inverse=True)
        firsts.append(np.where(numbers < 0, np.arange(songs), first[inverse]))
    edges = np.tile(np.arange(songs), len(firsts)), np.concatenate(firsts)
    graph = coo_array((np.ones(len(edges[0]), bool), edges), (songs, songs))
    return np.asarray(csgraph.connected_components(graph, directed=False)[1], np.int64)
