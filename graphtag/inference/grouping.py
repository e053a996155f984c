"""Which songs belong together: by artist, album or folder, or as encodings of one recording."""

from dataclasses import dataclass

import numpy as np

from graphtag.cache import digest
from graphtag.engine.explore.twins import twins
from graphtag.engine.protocol import Bools, Ints
from graphtag.engine.splits import joined
from graphtag.inference import linking
from graphtag.inference.catalogue import Catalogue
from graphtag.songs import credits
from graphtag.workspace import Workspace


@dataclass(frozen=True)
class SongGroups:
    """A number a catalogue row, shared by songs that belong together; -1 where it is not known."""

    key: str
    names: str  # stays the same while songs are only added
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
    version = credits.version(ws)
    return ws.cache.fetch(
        "song_groups", digest(catalogue.key, version), lambda: _read(ws, catalogue, version)
    )


def _read(ws: Workspace, catalogue: Catalogue, version: credits.Version) -> SongGroups:
    table = credits.table(ws, catalogue.ids, version)
    performers = _numbered(table["performers"])
    main, guests = performers[:, 0].copy(), performers[:, 1:].copy()
    albums, folders = _numbered(table["album"]), _numbered(table["folder"])
    recordings = _recordings(ws, catalogue)
    # Albums stand in only for unknown artists here: compilations would chain everyone into one group.
    groups = joined(main, np.where(main < 0, albums, -1), recordings)
    arrays = main, guests, albums, folders, table["year"].copy(), recordings, groups
    return SongGroups(digest(*(part.tobytes() for part in arrays)), version.names, *arrays, ~table["missing"])


def _numbered(hashes: Ints) -> Ints:
    """Numbers in the order of first appearance, and -1 for a hash of 0."""
    _, firsts, which = np.unique(np.append(np.zeros(1, hashes.dtype), hashes), True, True)
    return np.asarray(np.argsort(np.argsort(firsts))[which[1:]] - 1, np.int32).reshape(hashes.shape)


def _recordings(ws: Workspace, catalogue: Catalogue) -> Ints:
    rows = np.arange(len(catalogue.ids))
    near = linking.nearest_songs(ws, catalogue)
    same = twins(catalogue.points, rows, near)
    return np.asarray(np.minimum(rows, np.where(same, near.rows, len(rows)).min(axis=1)))
