"""Opening and closing a library."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar

from graphtag.progress import Progress, quiet
from graphtag.results import (
    StrPath,
)
from graphtag.settings import Settings, library_folder
from graphtag.workspace import Workspace

if TYPE_CHECKING:
    from graphtag.server.address import Address
    from graphtag.server.managed import ManagedServer

Names = str | Sequence[str]
_T = TypeVar("_T")


class LibraryBase:
    def __init__(self, folder: StrPath | None = None, *, progress: Progress = quiet) -> None:
        self._ws = Workspace(library_folder(folder), progress, _prepare)
        if (self.folder / "permits").is_file():
            from graphtag.migration.permits import convert_permits

            convert_permits(self.folder)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        """Let go of the database. graphtag's own server then stops once it has been idle for a while."""
        self._ws.close()

    @property
    def folder(self) -> Path:
        """Where the settings and graphtag's own database are."""
        return self._ws.folder

    @property
    def settings(self) -> Settings:
        """The settings in the folder's `graphtag.toml`, with the defaults for the rest."""
        return self._ws.settings

    @property
    def server(self) -> "ManagedServer":
        """The library's own Neo4j, to stop or look at."""
        return self._ws.server

    def open(self) -> None:
        """Connect now, and make the library if it is new."""
        self._ws.create()

    def start_server(self) -> "Address":
        """Start the library's own Neo4j, and keep it running until `server.stop()`."""
        return self.server.ensure(pin=True, progress=self._ws.progress)

    def query(self, cypher: str, /, **parameters: Any) -> list[dict[str, Any]]:
        """Run Cypher, which may also write. A row is a dict by column, and a node its properties."""
        from graphtag.search.querying import query

        return list(query(self._ws, cypher, parameters))


def _prepare(ws: Workspace) -> None:
    """Migrate an older library, restore decisions that the database has lost, and notice hand edits."""
    from graphtag.labels import spare_copy
    from graphtag.labels.recording import notice_hand_edits
    from graphtag.migration import bring_up_to_date

    bring_up_to_date(ws)
    spare_copy.save(ws)
    notice_hand_edits(ws)


def listed(names: str | Sequence[_T]) -> Sequence[str | _T]:
    return [names] if isinstance(names, str) else names
