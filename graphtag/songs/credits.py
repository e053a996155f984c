"""Every song's artists, album, folder and year as one array, which new songs only add to."""

from typing import Any, NamedTuple

import numpy as np
import xxhash
from numpy.typing import NDArray

from graphtag.cache import digest
from graphtag.engine.links import Ids, rows_of
from graphtag.store import artists, library
from graphtag.workspace import Workspace

_GUESTS = 2
# Names stand as hashes, with 0 for none. `edges` counts those to artists and to albums.
_ROW = np.dtype([
    ("id", "S12"), ("performers", "u8", 1 + _GUESTS), ("album", "u8"), ("folder", "u8"), ("year", "i4"),
    ("missing", "?"), ("edges", "i2", 2),
])  # fmt: skip


class Version(NamedTuple):
    names: str  # changes when a song that was there is described otherwise
    edges: list[int]  # to artists and to albums; their numbers show edits by hand


def version(ws: Workspace) -> Version:
    state = library.state(ws.db)
    return Version(digest(state["names"], library.numbering(state)), artists.count_credits(ws.db))


def table(ws: Workspace, ids: Ids, now: Version) -> NDArray[Any]:
    """A row for each of the songs."""
    last: tuple[Version, NDArray[Any]] | None = ws.cache.latest("credit_table")
    rows = None
    if last and last[0].names == now.names:
        (before, old), was = last, rows_of(ids, last[1]["id"])
        rows, new = old[was], _read(ws, ids[was < 0], whole=False)
        rows[was < 0] = new
        if (new["edges"].sum(axis=0) + before.edges).tolist() != now.edges:
            rows = None
    if rows is None:
        rows = _read(ws, ids, whole=True)
    return ws.cache.put("credit_table", digest(now, ids.tobytes()), (now, rows))[1]


def _read(ws: Workspace, ids: Ids, *, whole: bool) -> NDArray[Any]:
    names = ids.astype(str).tolist()
    found, nothing = artists.credits(ws.db, None if whole else names, by="key"), artists.Credit()
    return np.array([_row(id, found.get(id, nothing)) for id in names], _ROW)


def _row(id: str, credit: artists.Credit) -> tuple[object, ...]:
    lineup = (*(credit.artists or [None]), *credit.guests, *[None] * _GUESTS)[: 1 + _GUESTS]
    edges = len(credit.artists) + len(credit.guests), credit.album is not None
    places = _hash(credit.album), _hash(credit.folder)
    return id, tuple(map(_hash, lineup)), *places, credit.year or -1, credit.missing, edges


def _hash(name: str | None) -> int:
    return 0 if name is None else xxhash.xxh3_64_intdigest(name.encode())
