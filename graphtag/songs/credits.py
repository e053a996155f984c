"""Cache every song's artists, album, folder and year as one structured array.

When songs have only been added, just their rows are read from Neo4j.
"""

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
_GUESTS = 2  # performers beside the first
# Names are stored as hashes, with 0 for none.
_ROW = np.dtype([
    ("id", "S12"), ("performers", "u8", 1 + _GUESTS), ("album", "u8"), ("folder", "u8"), ("year", "i4"),
    ("missing", "?"),
])  # fmt: skip


def version(ws: Workspace) -> tuple[str, str]:
    """Return two keys: one changes when an existing row may have, and the other when songs are added."""
    state, outside_writes = library.stamped_state(ws.db)
    rows_key = digest(state["names"], library.numbering(state), outside_writes)
    return rows_key, digest(library.songs_version(state))


def table(ws: Workspace) -> Table:
    """Return a row for each song, in the order of their ids."""
    rows_key, songs_key = version(ws)

    def read() -> tuple[str, Table]:
        last: tuple[str, Table] | None = ws.cache.latest("credit_table")
        if last is None or last[0] != rows_key:
            return rows_key, as_table(artists.credits(ws.db, by="key"))
        ids = id_array(songs.ids(ws.db))
        new = ids[rows_of(ids, last[1]["id"]) < 0].astype(str).tolist()
        rows = np.concatenate([last[1], as_table(artists.credits(ws.db, new, by="key"))])
        return rows_key, rows[np.argsort(rows["id"])]

    return ws.cache.fetch("credit_table", digest((rows_key, songs_key)), read)[1]


def as_table(credits: Mapping[str, artists.SongMetadata]) -> Table:
    """Return some songs' credits as rows, in the order of their ids."""
    return np.array([_row(id, credits[id]) for id in sorted(credits)], _ROW)


def numbered(rows: Table) -> dict[str, Ints]:
    """Return each song's `artist`, `guests`, `album`, `folder` and `year` as numbers, with -1 for none."""
    performers = _factorize(rows["performers"])
    return {
        "artist": performers[:, 0].copy(),
        "guests": performers[:, 1:].copy(),
        "year": rows["year"].copy(),
        "album": _factorize(rows["album"]),
        "folder": _factorize(rows["folder"]),
    }


def _factorize(hashes: Ints) -> Ints:
    """Number the hashes in the order of their first appearance. A hash of 0 gets -1."""
    zero_first = np.append(np.zeros(1, hashes.dtype), hashes)
    _, first_seen, inverse = np.unique(zero_first, return_index=True, return_inverse=True)
    ranks = np.argsort(np.argsort(first_seen))
    return np.asarray(ranks[inverse[1:]] - 1, np.int32).reshape(hashes.shape)


def _row(id: str, credit: artists.SongMetadata) -> tuple[object, ...]:
    lineup = (*(credit.artists or [None]), *credit.guests, *[None] * _GUESTS)[: 1 + _GUESTS]
    performers = tuple(map(name_hash, lineup))
    return (
        id,
        performers,
        name_hash(credit.album),
        name_hash(credit.folder),
        credit.year or -1,
        credit.missing,
    )


def name_hash(name: str | None) -> int:
    """Return the number that stands for a name in the table."""
    return 0 if name is None else xxhash.xxh3_64_intdigest(name.encode())
