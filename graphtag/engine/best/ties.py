"""What ties the songs of a library together: artists, albums, folders and recordings.

Each is an optional entry of `X` with a number a song, shared by songs that belong together, or -1.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from graphtag.engine.protocol import Bools, Floats, Ints

LARGEST = 300  # labelled songs that can be hidden at once
_POOLED = 32  # songs of an artist or album whose sound is averaged


@dataclass(frozen=True)
class Batch:
    """Some `rows` of `X` to be scored, each without the labels of the songs that share its key.

    `keys` has a number for each song of `X`, and `hidden` for each of the rows: -1 hides nothing.
    """

    X: Any
    rows: Ints
    keys: Ints
    hidden: Ints

    @classmethod
    def without(cls, X: Any, rows: Ints, keys: Ints) -> "Batch":
        return cls(X, rows, keys, keys[rows])

    def parts(self, size: int) -> Iterator["Batch"]:
        for start in range(0, max(len(self.rows), 1), size):
            part = slice(start, start + size)
            yield replace(self, rows=self.rows[part], hidden=self.hidden[part])

    @cached_property
    def hidden_rows(self) -> Ints:
        """The songs of `X` that are hidden from any of these."""
        keys = self.hidden[self.hidden >= 0]
        return np.flatnonzero(np.isin(self.keys, keys)) if len(keys) else np.arange(0)

    def visible(self, table: Ints) -> Ints:
        """A table with a row of other songs for each song, with the hidden ones as padding."""
        return np.where((self.hidden[:, None] >= 0) & (self.keys[table] == self.hidden[:, None]), -1, table)

    def shares(self, name: str, table: Ints) -> Bools:
        """Which songs of the table have the same artist, album or folder as their row's song."""
        if name not in self.X:
            return np.zeros(table.shape, bool)
        own = self.X[name][self.rows, None]
        return np.asarray((self.X[name][table] == own) & (own >= 0) & (table >= 0))

    def pooled(self, name: str, own: Floats) -> tuple[Floats, Ints]:
        """The mean basis of each song's artist or album, else its `own`, and the songs that are in it."""
        if name not in self.X:
            return own, np.full((len(own), 1), -1)
        numbers = self.X[name]
        wanted, place = np.unique(numbers[self.rows], return_inverse=True)
        table = companions(numbers, np.arange(len(numbers)), wanted, _POOLED)
        means = np.zeros((len(wanted), own.shape[1]), np.float32)
        sizes = (table >= 0).sum(axis=1)
        for size in np.unique(sizes[sizes > 1]).tolist():
            means[sizes == size] = self.X["basis"][table[sizes == size, :size]].mean(axis=1)
        return np.where(sizes[place, None] > 1, means[place], own), table[place]


def companions(numbers: Ints, among: Ints, wanted: Ints, limit: int) -> Ints:
    """For each wanted number, the rows `among` that have it, or an even sample of them. Padded with -1."""
    rows = among[np.isin(numbers[among], wanted[wanted >= 0])]
    rows = rows[np.argsort(numbers[rows], kind="stable")]
    firsts = np.searchsorted(numbers[rows], wanted)
    sizes = (np.searchsorted(numbers[rows], wanted, side="right") - firsts)[:, None]
    counts = np.minimum(sizes, limit)
    ranks = np.arange(counts.max(initial=1))
    places = firsts[:, None] + ranks * sizes // np.maximum(counts, 1)
    return np.append(rows, -1)[np.where(ranks < counts, places, -1)]


def group_sizes(keys: Ints) -> Ints:
    """For each key, how many there are of it."""
    _, number, sizes = np.unique(keys, return_inverse=True, return_counts=True)
    return sizes[number]


def recordings(X: Any) -> Ints:
    """The keys that hide only a song and its other encodings."""
    return np.asarray(X["recording"] if "recording" in X else np.arange(len(X["artist"])), np.int64)


def holdouts(X: Any, groups: Ints, labelled: Ints) -> dict[str, Ints]:
    """The keys that hide a song's whole artist, its album, or only the song.

    Of an artist or album with very many `labelled` songs, only the next smaller part is hidden.
    """
    if "artist" not in X:
        return {"artist": groups}
    keys = {"song": (finer := recordings(X))}
    albums = X["album"][finer] if "album" in X else np.full(len(finer), -1)
    for name, numbers in (("album", albums), ("artist", groups)):
        sizes = np.bincount(numbers[labelled] + 1, minlength=numbers.max() + 2)[numbers + 1]
        keys[name] = finer = np.where((numbers >= 0) & (sizes <= LARGEST), finer.max() + 1 + numbers, finer)
    return dict(reversed(keys.items()))
