"""Every song's artists, album, folder and year as one array, which new songs only add to."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import xxhash
from numpy.typing import NDArray

from graphtag.cache import digest
from graphtag.engine.links import id_array, rows_of
from graphtag.engine.protocol import Ints
from graphtag.store import artists, library, songs
from graphtag.workspace import Workspace

Table = NDArray[Any]
_GUESTS = 2
# Names stand as hashes, with 0 for none.
_ROW = np.dtype([
    ("id", "S12"), ("performers", "u8", 1 + _GUESTS), ("album", "u8"), ("folder", "u8"), ("year", "i4"),
    ("missing", "?"),
])  # fmt: skip


def version(ws: Workspace) -> tuple[str, str]:
    """Return a text that changes when a song may be described otherwise, and one for when songs come."""
    state, foreign = library.stamped_state(ws.db)
    return digest(state["names"], library.numbering(state), foreign), digest(library.songs_version(state))


def table(ws: Workspace) -> Table:
    """Return a row for each song, in the order of their ids."""
    now = version(ws)

    def read() -> tuple[str, Table]:
        last: tuple[str, Table] | None = ws.cache.latest("credit_table")
        if last is None or last[0] != now[0]:
            return now[0], as_table(artists.credits(ws.db, by="key"))
        ids = id_array(songs.ids(ws.db))
        new = ids[rows_of(ids, last[1]["id"]) < 0].astype(str).tolist()
        rows = np.concatenate([last[1], as_table(artists.credits(ws.db, new, by="key"))])
        return now[0], rows[np.argsort(rows["id"])]

    return ws.cache.fetch("credit_table", digest(now), read)[1]


def as_table(credits: Mapping[str, artists.Credit]) -> Table:
    return np.array([_row(id, credits[id]) for id in sorted(credits)], _ROW)


def numbered(rows: Table) -> dict[str, Ints]:
    """Return each song's `artist`, `guests`, `album`, `folder` and `year` as numbers, with -1 for none."""
    performers = _numbered(rows["performers"])
    places = {name: _numbered(rows[name]) for name in ("album", "folder")}
    return {
        "artist": performers[:, 0].copy(),
        "guests": performers[:, 1:].copy(),
        "year": rows["year"].copy(),
    } | places


def _numbered(hashes: Ints) -> Ints:
    """Number the hashes in the order of their first appearance. A hash of 0 gets -1."""
    _, firsts, which = np.unique(np.append(np.zeros(1, hashes.dtype), hashes), True, True)
    return np.asarray(np.argsort(np.argsort(firsts))[which[1:]] - 1, np.int32).reshape(hashes.shape)


def _row(id: str, credit: artists.Credit) -> tuple[object, ...]:
    lineup = (*(credit.artists or [None]), *credit.guests, *[None] * _GUESTS)[: 1 + _GUESTS]
    places = _hash(credit.album), _hash(credit.folder)
    return id, tuple(map(_hash, lineup)), *places, credit.year or -1, credit.missing


def _hash(name: str | None) -> int:
    return 0 if name is None else xxhash.xxh3_64_intdigest(name.encode())
