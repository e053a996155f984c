"""Which songs belong together: by artist, album or folder, or as encodings of one recording."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass

import numpy as np

from graphtag.cache import digest
from graphtag.engine.explore.twins import twins
from graphtag.engine.protocol import Bools, Ints
from graphtag.engine.splits import joined
from graphtag.inference import linking
from graphtag.inference.catalogue import Catalogue
from graphtag.store import artists, edges, library
from graphtag.workspace import Workspace

_GUESTS = 2


@dataclass(frozen=True)
class SongGroups:
    """A number a catalogue row, shared by songs that belong together; -1 where it is not known."""

    key: str
    artists: Ints  # the first main artist
    guests: Ints  # songs by the next performers, numbered like `artists`
    albums: Ints
    folders: Ints
    years: Ints
    recordings: Ints  # the lowest row among a song's encodings
    groups: Ints  # what a model keeps together when it tests itself
    playable: Bools

    @property
    def albums_or_folders(self) -> Ints:
        return np.where(self.albums >= 0, self.albums, len(self.albums) + self.folders)


def song_groups(ws: Workspace, catalogue: Catalogue) -> SongGroups:
    key = digest(catalogue.key, library.state(ws.db)["names"], edges.count_credits(ws.db))
    return ws.cache.fetch("credits", key, lambda: _read(ws, catalogue))


def _read(ws: Workspace, catalogue: Catalogue) -> SongGroups:
    by_id, nothing = artists.credits(ws.db), artists.Credit()
    credits = [by_id.get(id, nothing) for id in catalogue.ids.astype(str).tolist()]
    lineups = ((*(one.artists or [None]), *one.guests, *[None] * _GUESTS)[: 1 + _GUESTS] for one in credits)
    performers = _numbered(name for lineup in lineups for name in lineup).reshape(-1, 1 + _GUESTS)
    main, guests = performers[:, 0].copy(), performers[:, 1:].copy()
    albums, folders = _numbered(one.album for one in credits), _numbered(one.folder for one in credits)
    years = np.array([one.year or -1 for one in credits], np.int32)
    recordings = _recordings(ws, catalogue)
    # Albums stand in only for unknown artists here: compilations would chain everyone into one group.
    groups = joined(main, np.where(main < 0, albums, -1), recordings)
    arrays = main, guests, albums, folders, years, recordings, groups
    playable = np.array([not one.missing for one in credits])
    return SongGroups(digest(*(part.tobytes() for part in arrays)), *arrays, playable)


def _numbered(values: Iterable[Hashable | None]) -> Ints:
    numbers: dict[Hashable, int] = {}
    found = [-1 if value is None else numbers.setdefault(value, len(numbers)) for value in values]
    return np.array(found, np.int32)


def _recordings(ws: Workspace, catalogue: Catalogue) -> Ints:
    rows = np.arange(len(catalogue.ids))
    near = linking.nearest_songs(ws, catalogue)
    same = twins(catalogue.points, rows, near)
    return np.asarray(np.minimum(rows, np.where(same, near.rows, len(rows)).min(axis=1)))
