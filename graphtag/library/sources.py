"""The places that labels are read from."""

from typing import TYPE_CHECKING

from graphtag.library.base import LibraryBase
from graphtag.results import (
    Source,
    StrPath,
)

if TYPE_CHECKING:
    pass


class SourceMethods(LibraryBase):
    def sources(self) -> list[Source]:
        """The folders and label sources that every scan reads."""
        from graphtag.store.sources import remembered

        return remembered(self._ws.db)

    def forget(self, path: StrPath) -> list[Source]:
        """Stop reading labels from a path, which withdraws them, or else stop scanning it. Songs stay."""
        from graphtag.labels.label_sources import forget

        return forget(self._ws, path)
