"""Songs, and the ways to name them."""

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import PurePath

from graphtag.names import printable

StrPath = str | PathLike[str]


@dataclass(frozen=True, slots=True)
class Song:
    """One recording. `path` can be opened whatever its bytes; `paths` lists every copy as text."""

    id: str
    path: str
    paths: tuple[str, ...]
    title: str
    artist: str | None
    album: str | None
    duration: float
    bpm: float | None
    missing: bool  # none of its files was there at the last scan
    year: int | None = None
    key: str | None = None  # as in A, F#m, Bb
    energy: int | None = None  # from 1 to 10
    estimated: tuple[str, ...] = ()  # which of bpm, key and energy are graphtag's estimates
    span: tuple[float, float] | None = None  # start and end in seconds, for a track of an album in one file

    @property
    def name(self) -> str:
        """Artist and title, with the album or the folder standing in for an unknown artist."""
        return f"{self.artist or self.album or self.folder} - {self.title}"

    @property
    def folder(self) -> str:
        """The name of the folder that holds it."""
        return printable(PurePath(self.path).parent.name)


SongRef = Song | StrPath
"""A song, its id, a unique start of its id, its file's path, or words from its artist and title."""


@dataclass(frozen=True, kw_only=True)
class Selection:
    """The songs that meet every condition given. With none, the whole library."""

    songs: Sequence[SongRef] | None = None
    folder: StrPath | None = None
    playlist: StrPath | None = None
    album: str | None = None
    artist: str | None = None
    tag: str | None = None
    genre: str | None = None  # with its subgenres
    new: bool = False  # added by the last ingest that added any


Songs = Selection | SongRef | Sequence[SongRef]
