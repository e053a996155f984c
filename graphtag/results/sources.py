"""The places that a library reads."""

from dataclasses import dataclass
from typing import Literal

from graphtag.names import printable

SourceKind = Literal["music", "table", "playlists", "rekordbox", "genre-folders", "tag-folders"]


@dataclass(frozen=True)
class Source:
    """A place that the library remembers and reads again at each scan: music, or labels."""

    kind: SourceKind
    path: str
    path_column: str | None = None  # these two are for tables
    tag_columns: bool = False

    @property
    def name(self) -> str:
        """What the `source` of its label edges says."""
        return f"{self.kind}:{printable(self.path)}"
