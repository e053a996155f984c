"""Which songs belong together: by artist, by album, or as encodings of one recording."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass

import numpy as np

from graphtag.cache import digest
from graphtag.engine.explore.twins import twins
from graphtag.engine.protocol import Bools, Ints
from graphtag.evaluation.folds import link_groups
from graphtag.inference import linking
from graphtag.inference.catalogue import Catalogue
from graphtag.names import label_key
from graphtag.store import library, songs
from graphtag.workspace import Workspace

_NOBODY = frozenset({"unknown", "unknownartist", "various", "variousartists", "va"})
_LOOSE = songs.Credit(None, None, None, False, True)


@dataclass(frozen=True)
class SongGroups:
    """A number a catalogue row, shared by songs that belong together; -1 where it is not known."""

    key: str
    artists: Ints
    albums: Ints  # by the album field
    shelves: Ints  # by the album field, else by folder
    recordings: Ints
    groups: Ints  # what a model keeps together when it validates itself
    single: Bools  # one song, not a whole album in one file
    playable: Bools


def song_groups(ws: Workspace, catalogue: Catalogue) -> SongGroups:
    key = digest(catalogue.key, library.state(ws.db)["names"])
    return ws.cache.fetch("credits", key, lambda: _read(ws, catalogue))


def joined(*numberings: Ints) -> Ints:
    """Groups of the songs that share a number in any of the numberings, even through other songs."""
    return link_groups(*([None if n < 0 else n for n in numbers.tolist()] for numbers in numberings))


def _read(ws: Workspace, catalogue: Catalogue) -> SongGroups:
    by_id = songs.credits(ws.db)
    rows = [by_id.get(id, _LOOSE) for id in catalogue.ids.astype(str).tolist()]
    artists = _numbered(_artist(row.artist) for row in rows)
    shelves = _numbered(row.shelf for row in rows)
    albums = np.where([row.album is not None for row in rows], shelves, -1)
    recordings = _recordings(ws, catalogue)
    # Albums stand in only for unknown artists here: compilations would chain everyone into one group.
    groups = joined(artists, np.where(artists < 0, albums, -1), recordings)
    single = np.array([not row.whole_album for row in rows])
    playable = np.array([not row.missing for row in rows])
    key = digest(groups.tobytes(), single.tobytes())
    return SongGroups(key, artists, albums, shelves, recordings, groups, single, playable)


def _artist(name: str | None) -> str | None:
    return None if name is None or label_key(name) in _NOBODY else label_key(name)


def _numbered(values: Iterable[Hashable | None]) -> Ints:
    numbers: dict[Hashable, int] = {}
    return np.array([-1 if value is None else numbers.setdefault(value, len(numbers)) for value in values])


def _recordings(ws: Workspace, catalogue: Catalogue) -> Ints:
    """Each song's lowest row among its encodings."""
    rows = np.arange(len(catalogue.ids))
    near = linking.nearest_songs(ws, catalogue)
    same = twins(catalogue.points, rows, near)
    return np.asarray(np.minimum(rows, np.where(same, near.rows, len(rows)).min(axis=1)))
