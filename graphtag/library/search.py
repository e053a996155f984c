"""Finding songs, and listing them for players."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from graphtag.library.base import LibraryBase, listed
from graphtag.players import PathStyle
from graphtag.results import (
    Aspect,
    Filter,
    Found,
    Match,
    PathQuestion,
    Question,
    SimilarQuestion,
    Song,
    SongRef,
    StrPath,
)
from graphtag.workspace import log

if TYPE_CHECKING:
    from graphtag.playlists.saving import Draft
    from graphtag.search.reading import Reader


class SearchMethods(LibraryBase):
    def find(
        self, where: Filter | None = None, *, limit: int | None = None, minutes: float | None = None
    ) -> list[Found]:
        """The songs that pass a filter, best first. Unlike `ask`, it finds speech too."""
        from graphtag.search.finding import find

        return find(
            self._reader(), Question(where=where or Filter(), count=limit, minutes=minutes), speech=True
        )

    def similar(
        self,
        *songs: SongRef,
        by: Aspect = "overall",
        count: int = 10,
        per_artist: int | None = 2,
        where: Filter | None = None,
    ) -> list[Match]:
        """The songs that sound most like these, without copies and with a cap for each artist."""
        from graphtag.search.similarity import most_similar

        question = SimilarQuestion(
            seeds=songs, by=by, count=count, per_artist=per_artist, where=where or Filter()
        )
        return most_similar(self._reader(), question)

    def path(
        self,
        start: SongRef,
        end: SongRef | None = None,
        *,
        length: int = 10,
        where: Filter | None = None,
        mix: bool = False,
        trend: Literal["rising", "falling"] | None = None,
    ) -> list[Match]:
        """`length` songs that lead smoothly from one to the other, both included.

        With `mix`, each has a neighbouring key and nearly the tempo of the last. `trend` is of energy.
        """
        from graphtag.search.paths import path

        question = PathQuestion(
            start=start, end=end, count=length, where=where or Filter(), mix=mix, trend=trend
        )
        return path(self._reader(), question)

    def ask(self, question: Question) -> Sequence[Found | Match]:
        """The songs for a playlist, in its order. A kept playlist holds the same."""
        from graphtag.search.questions import answer

        reader = self._reader()
        found = answer(reader, question)
        if reader.speech_left_out:
            log.warning("Left out speech (%d in all). --speech lets it in.", reader.speech_left_out)
        return found

    def write_playlist(
        self,
        file: StrPath,
        songs: Sequence[SongRef],
        *,
        paths: PathStyle | None = None,
        root: str | None = None,
        relative: bool = False,
        overwrite: bool = False,
    ) -> int:
        """Write those songs that the player can play, if any, as M3U or Rekordbox XML. Return their number.

        `paths` and `root` stand in for the player's settings, and `relative` is `paths="playlist"`.
        A playlist that graphtag did not make is only replaced with `overwrite`.
        """
        from graphtag.playlists import keeping, saving

        saving.check_name(Path(file))
        keeping.refuse_kept(self._ws, Path(file))
        draft = self._draft(Path(file), songs, "playlist" if relative else paths, root)
        if draft.songs:
            saving.save(self._ws, draft, overwrite=overwrite)
        return draft.songs

    def format_playlist(
        self, songs: Sequence[SongRef], *, paths: PathStyle | None = None, root: str | None = None
    ) -> bytes:
        """What `write_playlist` would put in an M3U file in the current folder."""
        from graphtag.playlists.saving import save

        draft = self._draft(None, songs, paths, root)
        save(self._ws, draft)
        return draft.content

    def _draft(
        self, file: Path | None, songs: Sequence[SongRef], paths: PathStyle | None, root: str | None
    ) -> "Draft":
        from graphtag import selection
        from graphtag.playlists.saving import Drafter, name_of

        chosen = [
            song if isinstance(song, Song) else selection.song(self._ws, song) for song in listed(songs)
        ]
        return Drafter(self._ws, paths, root).draft(file, {name_of(file) if file else "": chosen})

    def _reader(self) -> "Reader":
        from graphtag.search.reading import Reader

        return Reader(self._ws)
