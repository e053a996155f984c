"""A library, or the subgraph around one song, as arrays with a row for each song."""

from collections import ChainMap
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from graphtag.engine.hierarchy import lineages
from graphtag.engine.neighbours import NEAREST, nearest
from graphtag.engine.protocol import Bools, Features, Floats, Ints, Parents
from graphtag.engine.sampling import members_of

_ASPECTS = ("timbre", "rhythm")
_AVERAGED = 32  # songs of an artist or album, which stand for all


@dataclass(frozen=True)
class SongLabels:
    """What the owner said, as sparse matrices of songs by labels."""

    given: csr_array
    has: csr_array  # the given labels and their ancestors
    rejected: csr_array  # the rejected labels and their descendants

    @classmethod
    def of(cls, Y: Ints, parents: Parents | None) -> "SongLabels":
        lineage = csr_array(lineages(parents or [[]] * Y.shape[1]))
        marks = csr_array(Y)
        given, rejected = marks > 0, marks < 0
        has = given @ lineage
        return cls(*(part.astype(np.float32) for part in (given, has, (rejected @ lineage.T) > has)))

    @cached_property
    def labelled(self) -> Bools:
        """Which songs have a label."""
        return np.asarray(np.diff(self.given.indptr) > 0)

    @cached_property
    def judged(self) -> Bools:
        """Which songs have a label or a rejection."""
        return np.asarray(self.labelled | (np.diff(self.rejected.indptr) > 0))

    def without(self, hidden: Bools) -> "SongLabels":
        """Return the labels with those of the `hidden` songs taken away."""
        kept = _indicator(np.where(hidden, -1, np.arange(len(hidden))), len(hidden))
        return self._taken(kept)

    def padded(self, count: int) -> "SongLabels":
        """Return the labels with `count` unlabelled songs added at the end."""
        songs = len(self.labelled)
        return self._taken(_indicator(np.r_[np.arange(songs), np.full(count, -1)], songs))

    def _taken(self, rows: csr_array) -> "SongLabels":
        return SongLabels(rows @ self.given, rows @ self.has, rows @ self.rejected)


@dataclass(frozen=True)
class SongGraph:
    """Songs with their features, relations and labels. docs/arrays.md lists the entries of `X`."""

    X: Any
    labels: SongLabels

    def __len__(self) -> int:
        return len(self.labels.labelled)

    def numbers(self, name: str) -> Ints:
        """Return each song's number for its artist, album, folder or year, or -1 if it has none."""
        return np.asarray(self.X[name], np.int64) if name in self.X else np.full(len(self), -1)

    def sharing(self, rows: Ints, *names: str) -> csr_array:
        """Return `rows` by songs, with 1 for each judged song that has the same artist, album or folder.

        With several `names`, such as artist and guests, any number in one may match any in another.
        """
        numbers = np.column_stack([self.numbers(name) for name in names])
        judged = np.where(self.labels.judged[:, None], numbers, -1)
        width = int(numbers.max()) + 2
        return ((_indicator(numbers[rows], width) @ _indicator(judged, width).T) > 0).astype(np.float32)

    def mean(self, feature: str, name: str, rows: Ints, default: Floats) -> Floats:
        """Return a feature's mean over each song's artist or album.

        A song that has no artist or album gets its row of `default`.
        """
        numbers = self.numbers(name)
        wanted, place = np.unique(numbers[rows], return_inverse=True)
        table = members_of(numbers, np.arange(len(self)), wanted, _AVERAGED)
        sizes = (table >= 0).sum(axis=1)
        owners = _indicator(np.repeat(np.arange(len(wanted)), sizes), len(wanted))
        sums = owners.T @ np.asarray(self.X[feature][table[table >= 0]])
        means = sums / sizes.clip(1)[:, None].astype(np.float32)
        return np.where(numbers[rows, None] >= 0, means[place], default)

    def without_labels(self, hidden: Bools) -> "SongGraph":
        return replace(self, labels=self.labels.without(hidden))

    def without_fields(self, songs: Bools, names: Collection[str]) -> "SongGraph":
        """Return the graph as if these songs' files had no artist, album or whatever else `names` lists."""
        blanked = {name: np.array(self.X[name]) for name in names if name in self.X}
        for name, values in blanked.items():
            values[songs] = 0 if name == "other_labels" else -1
        return replace(self, X=ChainMap(blanked, self.X))

    def extended(self, songs: Features) -> "Located":
        """Return the graph with new songs at its end, each with edges to its nearest among the others."""
        added = {name: songs[name] for name in songs if name in self.X} | _edges(songs, self.X, _ASPECTS)
        X = {name: np.concatenate([self.X[name], values]) for name, values in added.items()}
        count = len(added["kernel_features"])
        return Located(SongGraph(X, self.labels.padded(count)), len(self) + np.arange(count))


class Located(NamedTuple):
    """Some songs to score, and the graph that they are in."""

    graph: SongGraph
    rows: Ints


def with_edges(X: Any) -> Any:
    """Return the points with each song's edges to its nearest, if they lack those."""
    lacking = [by for by in _ASPECTS if f"{by}_near" not in X]
    return ChainMap(_edges(X, X, lacking), X) if lacking else X


def _edges(songs: Features, among: Features, aspects: Collection[str]) -> dict[str, Any]:
    edges: dict[str, Any] = {}
    for by in aspects:
        itself = np.arange(len(songs[by])) if songs is among else None
        near = nearest(np.asarray(songs[by]), np.asarray(among[by]), NEAREST, exclude=itself)
        edges |= {f"{by}_near": near.rows, f"{by}_weights": near.weights}
    return edges


def tally(table: Ints, weights: Floats, width: int) -> csr_array:
    """Return a sparse matrix in which row `i` has `weights[i, j]` at `table[i, j]`. -1 is padding."""
    rows, places = np.nonzero((table >= 0) & (weights > 0))
    cells = rows, table[rows, places]
    return csr_array((weights[rows, places].astype(np.float32), cells), shape=(len(table), width))


def _indicator(numbers: Ints, width: int) -> csr_array:
    """Return a sparse matrix in which row `i` has 1 in the column or columns `numbers[i]`."""
    table = numbers[:, None] if numbers.ndim == 1 else numbers
    return tally(table, np.ones(table.shape, np.float32), width)
