"""Similarity edges as songs come and go: which songs link to which, and what that changes."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphtag.engine.neighbours import Neighbours, relink, renumber
from graphtag.engine.protocol import Floats, Ints

Ids = NDArray[np.bytes_]  # sorted


def id_array(ids: Any) -> Ids:
    return np.array(ids, "S12")


def rows_of(wanted: Ids, ids: Ids) -> Ints:
    """Where each wanted id is in `ids`, or -1."""
    if not len(ids):
        return np.full(len(wanted), -1)
    rows = np.minimum(np.searchsorted(ids, wanted), len(ids) - 1)
    return np.where(ids[rows] == wanted, rows, -1)


@dataclass(frozen=True)
class Links:
    """The nearest neighbours of some `members`, among themselves. Both are rows of `ids`."""

    ids: Ids
    members: Ints
    neighbours: Neighbours

    def alike_together(self, positions: Ints) -> Ints:
        """The positions in an order in which those that follow each other share many neighbours.

        Neo4j then touches under half as many songs in each transaction.
        """
        from scipy.sparse import csgraph, csr_array

        ends = self.neighbours.rows[positions]
        edges = np.broadcast_to(self.members[positions, None], ends.shape)[ends >= 0], ends[ends >= 0]
        graph = csr_array((np.ones(len(edges[0]), bool), edges), (len(self.ids), len(self.ids)))
        places = np.argsort(csgraph.reverse_cuthill_mckee(graph))
        return positions[np.argsort(places[self.members[positions]])]

    def rows(self, positions: Ints) -> Iterator[dict[str, Any]]:
        """The edges of the members at these positions, as the store takes them."""
        for position in positions.tolist():
            ends = self.neighbours.rows[position]
            to = [id.decode() for id in self.ids[ends[ends >= 0]].tolist()]
            weights = self.neighbours.weights[position, : len(to)].tolist()
            yield {"id": self.ids[self.members[position]].decode(), "to": to, "weights": weights}


def link(ids: Ids, points: Floats, members: Ints, k: int, old: Links | None) -> tuple[Links, Ints, list[str]]:
    """Link the members, doing only the work that differs from `old`, which had the same points.

    Also returns the positions of the members whose edges changed, and the songs that are members no more.
    """
    if old is None:
        return Links(ids, members, relink(points, members, k)), np.arange(len(members)), []
    now = rows_of(old.ids, ids)
    stayed = now[old.members] >= 0
    was = now[old.members][stayed]
    had = renumber(Neighbours(old.neighbours.rows[stayed], old.neighbours.weights[stayed]), now)
    neighbours = relink(points, members, k, (was, had))
    before = np.full((len(ids), k), -2)
    before[was] = had.rows
    changed = np.flatnonzero((before[members] != neighbours.rows).any(axis=1))
    return Links(ids, members, neighbours), changed, ids[np.setdiff1d(was, members)].astype(str).tolist()
