"""Samples that need no seed, so that the same library always gives the same answers."""

import numpy as np

from graphtag.engine.protocol import Ints


def spread(total: int, count: int) -> Ints:
    """At most `count` of the numbers below `total`, evenly spaced and rising."""
    count = min(count, total)
    return np.arange(count) * total // max(count, 1)


def scramble(numbers: Ints) -> Ints:
    """A fixed pseudo-random number below 2**31 for each number."""
    mixed = (np.asarray(numbers).astype(np.uint64) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ (mixed >> np.uint64(31))) * np.uint64(0xD6E8FEB86659FD93)
    return np.asarray(mixed >> np.uint64(33), np.int64)


def members_of(numbers: Ints, among: Ints, wanted: Ints, limit: int) -> Ints:
    """Return, for each wanted number, the rows `among` that have it, or an even sample of `limit` of them.

    The table is padded with -1, and the number -1 has no members.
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
    """Return, for each of the numbers, how many there are of it."""
    _, place, sizes = np.unique(numbers, return_inverse=True, return_counts=True)
    return sizes[place]


def ranks_within(numbers: Ints) -> Ints:
    """Return, for each of the numbers, how many of it come before."""
    order = np.argsort(numbers, kind="stable")
    ranks = np.empty(len(numbers), np.int64)
    ranks[order] = np.arange(len(numbers)) - np.searchsorted(numbers[order], numbers[order])
    return ranks
