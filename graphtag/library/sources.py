"""The places that labels are read from."""

from collections.abc import Sequence

from graphtag.library.base import LibraryBase
from graphtag.results import Crate, Source, StrPath


class SourceMethods(LibraryBase):
    def sources(self) -> list[Source]:
        """The folders and label sources that every scan reads."""
        from graphtag.store.sources import remembered

        return remembered(self._ws.db)

    def forget(self, path: StrPath) -> list[Source]:
        """Stop reading labels from a path, which withdraws them, or else stop scanning it. Songs stay."""
        from graphtag.labels.label_sources import forget

        return forget(self._ws, path)

    def crates(self) -> list[Crate]:
        """The playlists and crates in the label sources, and which of them are tags."""
        from graphtag.labels.crates import crates

        return crates(self._ws)

    def choose_crates(self, use: str | Sequence[str] = (), *, drop: str | Sequence[str] = ()) -> list[Crate]:
        """Make playlists tags, or withdraw their tags, by name or as in `Moods/*`. Returns `crates()`."""
        from graphtag.labels.crates import choose

        use, drop = ([names] if isinstance(names, str) else names for names in (use, drop))
        return choose(self._ws, use=use, drop=drop)
