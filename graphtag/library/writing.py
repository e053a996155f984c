"""Labels into the audio files, and out again."""

from typing import TYPE_CHECKING, Literal

from graphtag.kinds import KINDS, Kind
from graphtag.library.base import LibraryBase
from graphtag.results import (
    FileEdit,
    Run,
    Songs,
)

if TYPE_CHECKING:
    pass


class WriteMethods(LibraryBase):
    def write(
        self,
        songs: Songs | None = None,
        *,
        apply: bool = False,
        kind: Kind | None = None,
        own: bool = False,
        tags_to: Literal["mood", "comment"] = "mood",
        replace: bool = False,
    ) -> list[FileEdit]:
        """What it takes to put confident guesses, and with `own` the owner's labels, in the files.

        Only with `apply` are files changed. Values are added to a field unless `replace`.
        """
        from graphtag.writing.runs import Wishes, write

        return write(self._ws, songs, Wishes([kind] if kind else KINDS, own, tags_to, replace), apply=apply)

    def undo(self, run: int | None = None) -> list[FileEdit]:
        """Take back a run of `write`, by default the last. A field that has changed since is left."""
        from graphtag.writing.runs import undo

        return undo(self._ws, run)

    def runs(self) -> list[Run]:
        """The runs of `write`, oldest first."""
        from graphtag.store.journal import runs

        return runs(self._ws.db)
