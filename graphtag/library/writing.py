"""Labels into the audio files, and out again."""

from collections.abc import Sequence
from typing import Literal

from graphtag.kinds import Kind
from graphtag.library.base import LibraryBase
from graphtag.players import TagField
from graphtag.results import FileEdit, Filling, Run, Songs


class WriteMethods(LibraryBase):
    def write(
        self,
        songs: Songs | None = None,
        *,
        apply: bool = False,
        kind: Kind | Literal["numbers"] | None = None,
        own: bool = False,
        tags_to: TagField | None = None,
        replace: bool = False,
        min_score: float | None = None,
        by_album: bool = True,
        numbers: bool = False,
        camelot: bool = False,
    ) -> list[FileEdit]:
        """What it takes to put guesses in the files. Only with `apply` are files changed.

        The guesses are the confident ones, or all that reach `min_score`. They are added to a field unless
        `replace`, and `by_album` keeps an album's genre uniform if this owner does. With `own`, the fields
        also say what the owner says, and nothing else. `numbers` fills empty BPM and key fields.
        """
        from graphtag.writing.planning import Options
        from graphtag.writing.runs import write

        options = Options(
            kind=kind,
            own=own,
            tags_to=tags_to,
            replace=replace,
            min_score=min_score,
            by_album=by_album,
            numbers=numbers,
            camelot=camelot,
        )
        return write(self._ws, songs, options, apply=apply)

    def filling(
        self,
        songs: Songs | None = None,
        *,
        min_scores: Sequence[float | None] = (None, 0.9, 0.7, 0.5, 0),
        kind: Kind | None = None,
        by_album: bool = True,
    ) -> list[Filling]:
        """How many unlabelled songs `write` fills at each `min_score`, and how rightly. No file is read."""
        from graphtag.writing.outlook import fillings
        from graphtag.writing.planning import Options

        options = [Options(kind=kind, min_score=score, by_album=by_album) for score in min_scores]
        return list(fillings(self._ws, songs, options))

    def undo(self, run: int | None = None) -> list[FileEdit]:
        """Take back a run of `write`, by default the last. A field that has changed since is left."""
        from graphtag.writing.undoing import undo

        return undo(self._ws, run)

    def runs(self) -> list[Run]:
        """The runs of `write`, oldest first."""
        from graphtag.store.journal import runs

        return runs(self._ws.db)
