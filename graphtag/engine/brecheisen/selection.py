"""Which support objects tell a node's classes apart: information gain after Fayyad-Irani discretisation.

All attributes are cut at once. Their examples, sorted by value, lie end to end in one flat array, and an
interval is a run of it. Entropies are in bits, and are kept multiplied by the number of examples.
"""

import numpy as np

from graphtag.engine.protocol import Bools, Floats, Ints


def best_attributes(values: Floats, classes: Ints, count: int) -> Ints:
    """S_N: the `count` columns with the highest gain. Among those left uncut, the best single cut decides."""
    gain, first_cut = information_gain(values, classes)
    return np.lexsort((-first_cut, -gain))[:count]


def information_gain(values: Floats, classes: Ints) -> tuple[Floats, Floats]:
    """InfoGain of each column of `values` (examples by attributes), and the gain of its best single cut.

    An interval is cut where the entropy falls most, and its halves likewise, while `worth_cutting`.
    The gains of the cuts add up to H(T) less the weighted entropies of the last intervals.
    """
    examples, attributes = values.shape
    order = np.argsort(values.T, axis=1)
    ranked, labels = np.take_along_axis(values.T, order, axis=1).ravel(), classes[order].ravel()
    owners, sizes = np.arange(attributes), np.full(attributes, examples)
    total, gains = np.zeros(attributes), []
    while len(sizes):
        left, gain, accepted = best_cuts(ranked, labels, sizes)
        gains.append(gain)
        np.add.at(total, owners[accepted], gain[accepted])
        kept = np.repeat(accepted, sizes)
        ranked, labels, owners = ranked[kept], labels[kept], np.repeat(owners[accepted], 2)
        sizes = np.column_stack([left, sizes - left])[accepted].ravel()
    return total / examples, gains[0] / examples


def best_cuts(values: Floats, classes: Ints, sizes: Ints) -> tuple[Ints, Floats, Bools]:
    """For each interval: the examples left of its best cut, the bits that saves, and whether to cut."""
    starts, interval = sizes.cumsum() - sizes, np.repeat(np.arange(len(sizes)), sizes)
    ends = starts + sizes - 1
    earlier, later = _same_class_before_and_after(classes, interval)
    n = np.arange(sizes.max() + 2)
    n_log_n = n * np.log2(np.maximum(n, 1))
    growth = np.diff(n_log_n)

    def so_far(amounts: Floats | Bools) -> Floats:
        running = amounts.cumsum()
        return np.asarray(running - (running - amounts)[starts][interval])

    # n H = n log n - Σ c log c over the class counts c, and an example changes only one of those counts.
    count = np.arange(len(values)) - starts[interval] + 1
    left = n_log_n[count] - so_far(growth[earlier])
    gone = so_far(growth[later])
    right = n_log_n[sizes[interval] - count] - (gone[ends][interval] - gone)
    between = np.append(values[1:] > values[:-1], False)
    between[ends] = False
    saved = np.where(between, left[ends][interval] - left - right, 0).round(6)
    gain = np.maximum.reduceat(saved, starts)
    places = np.flatnonzero(saved == gain[interval])
    cut = places[np.searchsorted(places, starts)]
    seen = so_far(earlier == 0)
    kinds = np.stack([seen[ends], seen[cut], seen[ends] - so_far(later == 0)[cut]])
    counts = np.stack([sizes, count[cut], sizes - count[cut]])
    entropies = np.stack([left[ends], left[cut], right[cut]]) / np.maximum(counts, 1)
    return count[cut], gain, (gain > 0) & worth_cutting(gain, sizes, kinds, entropies)


def worth_cutting(bits: Floats, sizes: Ints, kinds: Floats, entropies: Floats) -> Bools:
    """Fayyad and Irani's rule: a cut must save more bits than it takes to describe.

    The rows of `kinds` (numbers of classes) and `entropies` are the interval, its left and its right.
    """
    codes = kinds[0] * np.log2(3) + np.log2(1 - 2 * 3.0 ** -kinds[0])  # log(3^k - 2), which would overflow
    whole, left, right = kinds * entropies
    return np.asarray(bits > np.log2(np.maximum(sizes - 1, 1)) + codes - (whole - left - right))


def _same_class_before_and_after(classes: Ints, interval: Ints) -> tuple[Ints, Ints]:
    """How many examples of its own class precede and follow each example in its interval."""
    order = np.argsort(classes.astype(np.uint16), kind="stable")  # a radix sort
    starts = np.flatnonzero(np.r_[True, (np.diff(classes[order]) != 0) | (np.diff(interval[order]) != 0)])
    lengths = np.diff(starts, append=len(order))
    earlier, later = np.empty((2, len(order)), np.intp)
    earlier[order] = rank = np.arange(len(order)) - np.repeat(starts, lengths)
    later[order] = np.repeat(lengths, lengths) - 1 - rank
    return earlier, later
