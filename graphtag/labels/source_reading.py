"""Reading a label source, and matching its paths to the library's songs."""

import hashlib
import os
from collections.abc import Iterator, Mapping
from functools import cached_property, reduce
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from graphtag.cache import digest
from graphtag.errors import InputError, one_of
from graphtag.loaders.labels import unique_labels
from graphtag.loaders.sources.kinds import SOURCE_TYPES
from graphtag.loaders.sources.listing import MAX_COLLECTION_BYTES, Listing, Playlist, Statement, Track
from graphtag.loaders.sources.matching import PathMatcher, file_name
from graphtag.names import MAX_LABEL_LENGTH, label_key, printable
from graphtag.results import Problem, Source
from graphtag.settings import Settings
from graphtag.store.files import Stamp

_VERSION = 1  # Raised when a reader or the matcher gives other results, so that sources are read again.
_NO_SONG = "no song has this path, and its ending points to no single one"


class Matched(NamedTuple):
    statements: dict[str, Statement]  # by song
    unmatched: list[Problem]
    file_names: set[str]  # Only a file with one of these names can change the result.


class Files:
    """The library's files, as sources look them up."""

    def __init__(self, stamps: Mapping[str, Stamp]) -> None:
        self._stamps = stamps

    @cached_property
    def matcher(self) -> PathMatcher:
        return PathMatcher({path: stamp.songs for path, stamp in self._stamps.items()})

    def songs(self, path: str | None) -> tuple[str, ...]:
        """A former path has its songs too, so that a song keeps its row when its file moves."""
        return self._stamps[path].songs if path else ()

    def digest(self, names: set[str]) -> str:
        """Changes when a file with one of these names comes, goes or holds other songs."""
        named = [
            f"{path}\0{' '.join(stamp.songs)}"
            for (path, stamp), name in zip(self._stamps.items(), self._names, strict=True)
            if name in names
        ]
        return digest(os.fsencode("\0".join(sorted(named))))

    @cached_property
    def _names(self) -> list[str]:
        return list(map(file_name, self._stamps))


class Reading:
    """One source in one command. It is parsed when that is first needed, if at all."""

    def __init__(self, source: Source, settings: Settings) -> None:
        one_of("A source's kind", source.kind, tuple(SOURCE_TYPES))
        if not os.path.exists(source.path):  # noqa: PTH110 - never raises
            raise InputError(f"{printable(source.path)} is not there.")
        self.source, self.type = source, SOURCE_TYPES[source.kind]
        self._separators = list(settings.separators)
        self._reader = import_module(f"graphtag.loaders.sources.{self.type.module}")
        # Taken before parsing, so that a file that is saved in between is read again at the next scan.
        self.digest = digest(
            _VERSION, source.path_column, source.tag_columns, self._separators, self._content()
        )

    @cached_property
    def listing(self) -> Listing:
        listing: Listing = self._reader.read(self.source, self._separators)
        return listing

    @cached_property
    def playlists(self) -> list[Playlist]:
        """Those that hold a file and whose name can be a tag, under that name."""
        named = ((one, unique_labels([one.name[:MAX_LABEL_LENGTH]])) for one in self.listing.playlists)
        return [one._replace(name=names[0]) for one, names in named if names and one.paths]

    def is_tag(self, playlist: Playlist) -> bool:
        crates = self.source.crates
        return crates is None or label_key(playlist.name) in map(label_key, crates)

    def paths(self, files: Files) -> dict[str, str]:
        """The library's path for each of the source's that has one."""
        listed = [track.path for track in self.listing.tracks]
        if self.type.on_disk:
            return {path: match for path in listed if (match := files.matcher.find(path))}
        return files.matcher.find_all([*listed, *(path for one in self.playlists for path in one.paths)])

    def match(self, files: Files) -> Matched:
        paths, name = self.paths(files), printable(Path(self.source.path).name)
        said: dict[str, list[Statement]] = {}
        unmatched: dict[tuple[str, int | None], Problem] = {}
        names = set(map(file_name, paths.values()))
        for track, playlist in self.tracks():
            for song in files.songs(paths.get(track.path)):
                said.setdefault(song, []).append(track.statement)
            names.add(file_name(track.path))
            if track.path not in paths and os.path.islink(track.path):  # noqa: PTH114 - never raises
                names.add(file_name(os.path.realpath(track.path)))
            if not (files.songs(paths.get(track.path)) or self.type.on_disk):
                where = f"{name}, line {track.line}" if track.line else playlist or name
                cause = "its file could not be analysed" if track.path in paths else _NO_SONG
                unmatched.setdefault((track.path, track.line), Problem(track.path, f"{where}: {cause}"))
        statements = {song: reduce(_combined, its) for song, its in said.items()}
        return Matched(statements, list(unmatched.values()), names)

    def tracks(self) -> Iterator[tuple[Track, str | None]]:
        """Each track, and each place in a playlist that is a tag, with the playlist's name."""
        yield from ((track, None) for track in self.listing.tracks)
        for playlist in filter(self.is_tag, self.playlists):
            tagged = Statement(tags=(playlist.name,))
            yield from ((Track(path, tagged), playlist.name) for path in playlist.paths)

    def _content(self) -> object:
        path = self.source.path
        files = self._reader.files(path) if hasattr(self._reader, "files") else [Path(path)]
        hashes = [(str(file), _hash(file)) for file in files or ()]
        return hashes if hashes and all(hash for _, hash in hashes) else self.listing


def _hash(path: Path) -> str | None:
    """None for what the reader should be the one to open, or to refuse."""
    try:
        if not path.is_file() or path.stat().st_size > MAX_COLLECTION_BYTES:
            return None
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return None


def _combined(first: Statement, other: Statement) -> Statement:
    """Of several entries for one song, all the labels count, and the first value of any other field."""
    return Statement._make(
        tuple(dict.fromkeys(value + more)) if isinstance(value, tuple) else value or more  # type: ignore[operator]
        for value, more in zip(first, other, strict=True)
    )
