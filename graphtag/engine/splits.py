"""Splitting labelled songs for validation."""

import numpy as np

from graphtag.engine.protocol import Bools, Ints


def balanced_folds(labels: Bools, groups: Ints, count: int, seed: int = 0) -> Ints:
    """A fold for each song, of at most `count`. Groups stay whole, and each label is spread evenly."""
    found, group = np.unique(groups, return_inverse=True)
    shares = np.zeros((len(found), labels.shape[1] + 1), np.float32)  # the last column counts songs
    songs, columns = np.nonzero(labels)
    np.add.at(shares, (group[songs], columns), 1)
    shares[:, -1] = np.bincount(group)
    shares /= np.maximum(shares.sum(axis=0), 1)
    shuffled = np.random.default_rng(seed).permutation(len(found))
    filled = np.zeros((min(count, len(found)), shares.shape[1]), np.float32)
    fold = np.zeros(len(found), np.int64)
    # Groups that hold much of a label go first, each to the fold that has least of what it brings.
    for member in shuffled[np.argsort(-np.log2(shares.max(axis=1)[shuffled]).round(), kind="stable")]:
        fold[member] = (filled @ shares[member]).argmin()
        filled[fold[member]] += shares[member]
    return fold[group]


def joined(*numberings: Ints) -> Ints:
    """A group a song. Songs that share a number in any numbering, even through others, share a group.

    A negative number joins nothing.
    """
    from scipy.sparse import coo_array, csgraph

    songs = len(numberings[0])
    firsts = []
    for numbers in numberings:
        _, first, place = np.unique(numbers, return_index=True, return_inverse=True)
        firsts.append(np.where(numbers < 0, np.arange(songs), first[place]))
    edges = np.tile(np.arange(songs), len(firsts)), np.concatenate(firsts)
    graph = coo_array((np.ones(len(edges[0]), bool), edges), (songs, songs))
    return np.asarray(csgraph.connected_components(graph, directed=False)[1], np.int64)
