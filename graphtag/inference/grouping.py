"""Number the songs that belong together: by artist, album or folder, or as encodings of one recording."""

from dataclasses import dataclass

import numpy as np

from graphtag.cache import digest
from graphtag.engine.explore import duplicate_neighbours
from graphtag.engine.links import rows_of
from graphtag.engine.protocol import Bools, Ints
from graphtag.engine.sampling import connected_groups, group_sizes
from graphtag.inference import linking
from graphtag.inference.catalogue import Catalogue
from graphtag.songs import credits
from graphtag.workspace import Workspace

_LARGEST_FOLDER = 500  # A folder with more songs, or with nearly all, is no evidence about them.


@dataclass(frozen=True)
class SongGroups:
    """Arrays with a number for each catalogue row. Songs that belong together share one; -1 is unknown."""

    key: str  # changes with any of the arrays
    artists: Ints  # the first main artist
    guests: Ints  # a column for each further performer, numbered like `artists`
    albums: Ints
    folders: Ints
    small_folders: Ints  # only those that the owner may have sorted songs into
    years: Ints
    recordings: Ints  # the lowest row among a song's encodings
    fold_groups: Ints  # what cross-validation keeps in one fold
    playable: Bools  # whether a file of the song is there

    @property
    def albums_or_folders(self) -> Ints:
        """A number for each song's album or, if it is on none, for its folder."""
        return np.where(self.albums >= 0, self.albums, len(self.albums) + self.folders)


def song_groups(ws: Workspace, catalogue: Catalogue) -> SongGroups:
    """Return the groups of the catalogue's songs, from the cache if nothing has changed."""
    linking.ensure_linked(ws, catalogue, "timbre")
    key = digest(catalogue.key, credits.version(ws))
    return ws.cache.fetch("song_groups", key, lambda: _build(ws, catalogue, key))


def _build(ws: Workspace, catalogue: Catalogue, key: str) -> SongGroups:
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
        # Albums only join songs of unknown artists: compilations would chain everyone into one group.
        fold_groups=connected_groups(artists, np.where(artists < 0, albums, -1), recordings),
        playable=~table["missing"],
    )


def _recordings(ws: Workspace, catalogue: Catalogue) -> Ints:
    """Return for each song the lowest row among itself and the neighbours that are the same recording."""
    rows = np.arange(len(catalogue.ids))
    near = linking.nearest_songs(ws, catalogue)
    same = duplicate_neighbours(catalogue.points, rows, near)
    return np.asarray(np.minimum(rows, np.where(same, near.rows, len(rows)).min(axis=1)))
