"""Playlists that follow the library, and what an update did."""

from collections.abc import Sequence
from dataclasses import dataclass

from graphtag.kinds import Kind
from graphtag.players import PathStyle
from graphtag.results.scanning import Ingested, Problem
from graphtag.results.search import Question
from graphtag.results.writing import FileEdit


@dataclass(frozen=True)
class KeptPlaylist:
    """A question whose answer `update` keeps in a file.

    With `each`, it is asked once for every label of that kind. `path` is then a folder with a playlist a
    label, whose names are in `files`, or one Rekordbox XML.
    """

    path: str
    question: Question
    each: Kind | None = None
    paths: PathStyle | None = None  # None follows the player.
    root: str | None = None
    songs: int = 0  # as last written
    files: Sequence[str] = ()


@dataclass(frozen=True)
class Refreshed:
    """A playlist file that has changed, and how many songs it now lists. With None, it was removed."""

    path: str
    songs: int | None


@dataclass(frozen=True)
class Updated:
    """What one update did."""

    scan: Ingested
    gone: int  # files that have gone missing since the last scan
    guessed: int  # songs whose guesses were made or renewed
    written: Sequence[FileEdit]
    playlists: Sequence[Refreshed]
    away: Sequence[str]  # music folders that are not there, whose songs were left as they are
    problems: Sequence[Problem]  # kept playlists that could not be refreshed
    waiting: Sequence[str] = ()  # files that changed too lately to be written; a later update does it

    @property
    def changed(self) -> bool:
        scan = self.scan
        files = scan.usable - scan.unchanged + scan.withdrawn + self.gone
        return bool(files or self.guessed or self.playlists or any(not e.problem for e in self.written))
