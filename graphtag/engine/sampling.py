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
