"""The k-nearest-neighbour graph by song id, and its incremental update as songs come and go."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphtag.engine.neighbours import NEAREST, Neighbours, relink, renumber
from graphtag.engine.protocol import Floats, Ints
from graphtag.engine.sampling import ranks_within

Ids = NDArray[np.bytes_]  # sorted
Leaving = tuple[str, Sequence[str], Sequence[float]]  # a song's id, the ends of its edges, and their weights


@dataclass(frozen=True)
class Links:
    """The edges of each of the songs `ids`, as rows of `ids`, in the order of `strongest`."""

    ids: Ids
    neighbours: Neighbours

    def among(self, ids: Ids) -> Neighbours:
        """Return the edges of these songs, as rows of these `ids`. An edge to another song becomes -1."""
        if np.array_equal(ids, self.ids):
            return self.neighbours
        old_rows = rows_of(ids, self.ids)
        rows = np.vstack([self.neighbours.rows, np.full(NEAREST, -1)])[old_rows]
        weights = np.vstack([self.neighbours.weights, np.zeros(NEAREST, np.float32)])[old_rows]
        return renumber(Neighbours(rows, weights), rows_of(self.ids, ids))

    def in_locality_order(self, songs: Ints) -> Ints:
        """Return the rows `songs` in reverse Cuthill-McKee order, so that consecutive songs share neighbours.

        Neo4j then touches under half as many songs in each transaction.
        """
        from scipy.sparse import csgraph, csr_array

        ends = self.neighbours.rows[songs]
        edges = np.broadcast_to(songs[:, None], ends.shape)[ends >= 0], ends[ends >= 0]
        graph = csr_array((np.ones(len(edges[0]), bool), edges), (len(self.ids), len(self.ids)))
        places = np.argsort(csgraph.reverse_cuthill_mckee(graph))
        return songs[np.argsort(places[songs])]

    def rows(self, songs: Ints) -> Iterator[dict[str, Any]]:
        """Yield the edges of the rows `songs`, as the store takes them."""
        for song in songs.tolist():
            ends = self.neighbours.rows[song]
            to = [id.decode() for id in self.ids[ends[ends >= 0]].tolist()]
            weights = self.neighbours.weights[song, : len(to)].tolist()
            yield {"id": self.ids[song].decode(), "to": to, "weights": weights}


def link(ids: Ids, points: Floats, old: Neighbours | None) -> tuple[Links, Ints]:
    """Link each song to its nearest neighbours. Also return the rows whose edges differ from the `old` ones.

    Only songs that lack edges in `old`, and those that a new song comes near to, are searched again.
    """
    everyone = np.arange(len(ids))
    if old is None:
        new, changed = relink(points, everyone, NEAREST), everyone
    else:
        linked = np.flatnonzero((old.rows >= 0).any(axis=1))
        new = relink(points, everyone, NEAREST, (linked, Neighbours(old.rows[linked], old.weights[linked])))
        changed = np.flatnonzero(((old.rows != new.rows) | (old.weights != new.weights)).any(axis=1))
    order = np.lexsort((new.rows[changed], -new.weights[changed]))
    for table in (new.rows, new.weights):
        table[changed] = np.take_along_axis(table[changed], order, axis=1)
    return Links(ids, new), changed


def id_array(ids: Any) -> Ids:
    """Return song ids as an array of fixed-width bytes."""
    return np.array(ids, "S12")


def rows_of(wanted: Ids, ids: Ids) -> Ints:
    """Return where each wanted id is in `ids`, or -1."""
    if not len(ids):
        return np.full(len(wanted), -1)
    rows = np.minimum(np.searchsorted(ids, wanted), len(ids) - 1)
    return np.where(ids[rows] == wanted, rows, -1)


def strongest(songs: Sequence[Leaving], ids: Ids) -> Neighbours:
    """Return the `NEAREST` strongest edges of each of the `songs` that end in `ids`, as rows of `ids`."""
    starts = np.repeat(np.arange(len(songs)), [len(ends) for _, ends, _ in songs])
    ends = rows_of(id_array(list(chain.from_iterable(ends for _, ends, _ in songs))), ids)
    weights = np.array(list(chain.from_iterable(weights for _, _, weights in songs)))
    weights = weights.clip(0, 1e9).astype(np.float32)
    order = np.lexsort((ends, -weights, starts))
    order = order[(ends[order] >= 0) & (weights[order] > 0)]
    ranks = ranks_within(starts[order])
    order, ranks = order[ranks < NEAREST], ranks[ranks < NEAREST]
    edges = Neighbours.empty(len(songs), NEAREST)
    edges.rows[starts[order], ranks], edges.weights[starts[order], ranks] = ends[order], weights[order]
    return edges
