"""The places that a library reads."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from graphtag.names import printable


@dataclass(frozen=True)
class Source:
    """A place that the library remembers and reads again at each scan: music, or labels.

    `kind` is music, table, or the name of an option of `graphtag ingest`: playlists, rekordbox and so on.
    """

    kind: str
    path: str
    path_column: str | None = None  # these two are for tables
    tag_columns: bool = False
    # The playlists that are tags; None stands for all. In a source given to `ingest`, None keeps the choice
    # that was made before, and a new collection starts with no playlist as a tag.
    crates: Sequence[str] | None = field(default=None, compare=False)

    @property
    def name(self) -> str:
        """What the `source` of its label edges says."""
        return f"{self.kind}:{printable(self.path)}"


@dataclass(frozen=True)
class Crate:
    """A playlist or crate in a label source."""

    name: str
    folder: str  # as in `Sets/2024`; empty at the top
    source: str  # its `Source.name`
    tracks: int
    songs: int  # those of its tracks that are in the library
    is_tag: bool
