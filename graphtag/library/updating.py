"""Keeping guesses, playlists and files current."""

import os
import threading
from collections.abc import Iterator

from graphtag.kinds import Kind
from graphtag.library.base import LibraryBase
from graphtag.players import PathStyle
from graphtag.results import KeptPlaylist, Question, StrPath, Updated


class UpdateMethods(LibraryBase):
    def update(self) -> Updated:
        """Scan, guess, refresh the kept playlists and, with the setting `update_writes`, write to files."""
        from graphtag.updating.update import update

        return update(self._ws)

    def watch(self, stop: threading.Event | None = None) -> Iterator[Updated]:
        """Update now and after every change, until `stop` is set. Between updates the library is closed."""
        from graphtag.updating.watch import watch

        return watch(self._ws, stop or threading.Event())

    def keep_playlist(
        self,
        path: StrPath,
        question: Question | None = None,
        *,
        each: Kind | None = None,
        paths: PathStyle | None = None,
        root: str | None = None,
        overwrite: bool = False,
    ) -> KeptPlaylist:
        """Write the answer to a question as `write_playlist` does, and again at every `update`.

        With `each`, there is a playlist for every label of that kind, in a folder or one Rekordbox XML.
        """
        from graphtag.playlists.keeping import keep

        wanted = KeptPlaylist(os.fspath(path), question or Question(), each, paths, root)
        return keep(self._ws, wanted, overwrite=overwrite)

    def playlists(self) -> list[KeptPlaylist]:
        """The kept playlists, by path."""
        from graphtag.store.playlists import kept

        return kept(self._ws.db)

    def drop_playlist(self, path: StrPath) -> list[KeptPlaylist]:
        """Stop keeping a playlist, or a folder of them. The files stay."""
        from graphtag.playlists.keeping import drop

        return drop(self._ws, path)
