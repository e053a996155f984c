"""Exports and backups."""

from pathlib import Path
from typing import TYPE_CHECKING, Literal

from graphtag import trust
from graphtag.library.base import LibraryBase
from graphtag.results import (
    Songs,
    StrPath,
)

if TYPE_CHECKING:
    import networkx as nx


class TransferMethods(LibraryBase):
    def export(
        self,
        file: StrPath,
        format: Literal["csv", "jsonl", "graphml", "backup"] | None = None,
        *,
        songs: Songs | None = None,
        overwrite: bool = False,
    ) -> None:
        """Write labels and guesses, the graph, or a whole backup. The file's ending tells the format."""
        from graphtag.transfer.exporting import export

        export(self._ws, file, format, songs, overwrite=overwrite)

    def restore(self, backup: StrPath, *, replace: bool = False) -> int:
        """Make this library the one in a backup, and return its number of songs.

        A library that has songs is only overwritten with `replace`.
        """
        from graphtag.transfer.restoring import restore

        return restore(self._ws, backup, replace=replace)

    def reset_database(self) -> Path | None:
        """Set the library's own database aside if it is damaged, and return where it is kept."""
        from graphtag.transfer.restoring import reset

        return reset(self._ws)

    def trust(self) -> None:
        """Allow a copied or imported library to use the folders, model and settings stored in it."""
        if not trust.is_trusted(self.folder):
            trust.grant(self.folder)

    def to_networkx(self, songs: Songs | None = None) -> "nx.MultiDiGraph[str]":
        """Songs, tags and genres with the edges between them."""
        from graphtag.transfer.exporting import to_networkx

        return to_networkx(self._ws, songs)
