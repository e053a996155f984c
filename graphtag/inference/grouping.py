"""Which songs belong together: by artist, album or folder, or as encodings of one recording."""

from dataclasses import dataclass

import numpy as np

from graphtag.cache import digest
from graphtag.engine.explore import twins
from graphtag.engine.links import rows_of
from graphtag.engine.protocol import Bools, Ints
from graphtag.engine.sampling import group_sizes, joined
from graphtag.inference import linking
from graphtag.inference.catalogue import Catalogue
from graphtag.songs import credits
from graphtag.workspace import Workspace

_LARGEST_FOLDER = 500  # songs; a larger one, or one with nearly all, says nothing about them


@dataclass(frozen=True)
class SongGroups:
    """A number for each catalogue row, shared by songs that belong together; -1 where it is not known."""

    key: str
    artists: Ints  # the first main artist
    guests: Ints  # songs by the next performers, numbered like `artists`
    albums: Ints
    folders: Ints
    small_folders: Ints  # those that may be a choice of the owner's
    years: Ints
    recordings: Ints  # the lowest row among a song's encodings
    groups: Ints  # what cross-validation keeps together
    playable: Bools

    @property
    def albums_or_folders(self) -> Ints:
        return np.where(self.albums >= 0, self.albums, len(self.albums) + self.folders)


def song_groups(ws: Workspace, catalogue: Catalogue) -> SongGroups:
    linking.ensure_linked(ws, catalogue, "timbre")
    key = digest(catalogue.key, credits.version(ws))
    return ws.cache.fetch("song_groups", key, lambda: _read(ws, catalogue, key))


def _read(ws: Workspace, catalogue: Catalogue, key: str) -> SongGroups:
    table = credits.table(ws)
    table = table[rows_of(catalogue.ids, table["id"])]
    numbers, recordings = credits.numbered(table), _recordings(ws, catalogue)
    artists, albums, folders = numbers["artist"], numbers["album"], numbers["folder"]
    return SongGroups(
        key=key,
        artists=artists,
        guests=numbers["guests"],
        albums=albums,
        folders=folders,
        small_folders=np.where(group_sizes(folders) > min(_LARGEST_FOLDER, 0.9 * len(folders)), -1, folders),
        years=numbers["year"],
        recordings=recordings,
        # Albums stand in only for unknown artists here: compilations would chain everyone into one group.
        groups=joined(artists, np.where(artists < 0, albums, -1), recordings),
        playable=~table["missing"],
    )


def _recordings(ws: Workspace, catalogue: Catalogue) -> Ints:
    rows = np.arange(len(catalogue.ids))
    near = linking.nearest_songs(ws, catalogue)
    same = twins(catalogue.points, rows, near)
    return np.asarray(np.minimum(rows, np.where(same, near.rows, len(rows)).min(axis=1)))
