"""Finding songs, and listing them for players."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from graphtag.library.base import LibraryBase, listed
from graphtag.results import (
    Filter,
    Found,
    Match,
    Song,
    SongRef,
    StrPath,
)

if TYPE_CHECKING:
    pass


class SearchMethods(LibraryBase):
    def find(self, where: Filter | None = None, *, limit: int | None = None) -> list[Found]:
        """The songs that pass a filter, best first."""
        from graphtag.search.finding import find

        return find(self._ws, where or Filter(), limit)

    def similar(
        self,
        *songs: SongRef,
        by: Literal["overall", "timbre", "rhythm"] = "overall",
        count: int = 10,
        per_artist: int | None = 2,
        where: Filter | None = None,
    ) -> list[Match]:
        """The songs that sound most like these, without copies and with a cap for each artist."""
        from graphtag.search import finding, similarity

        return similarity.most_similar(
            self._ws, songs, by, count, per_artist, finding.matching(self._ws, where)
        )

    def path(
        self, start: SongRef, end: SongRef, *, length: int = 10, where: Filter | None = None
    ) -> list[Match]:
        """`length` songs that lead smoothly from one to the other, both included."""
        from graphtag.search import finding, similarity

        return similarity.path(self._ws, start, end, length, finding.matching(self._ws, where))

    def write_playlist(
        self, file: StrPath, songs: Sequence[SongRef], *, relative: bool = False, overwrite: bool = False
    ) -> int:
        """Write an M3U8 playlist of those songs whose files are there, if any, and return their number.

        A playlist that graphtag did not make is only replaced with `overwrite`.
        """
        from graphtag import selection
        from graphtag.playlists.saving import save

        chosen = [
            song if isinstance(song, Song) else selection.song(self._ws, song) for song in listed(songs)
        ]
        return save(self._ws, Path(file), chosen, relative=relative, overwrite=overwrite)
