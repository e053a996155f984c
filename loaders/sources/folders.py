"""Folders whose names are the labels of all that is in them, or linked from them."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from graphtag.errors import InputError
from graphtag.loaders.labels import unique_labels
from graphtag.loaders.scan import AUDIO_EXTENSIONS
from graphtag.loaders.sources.listing import Listing, Statement, Track
from graphtag.names import MAX_LABEL_LENGTH, printable
from graphtag.results import Source


def files(path: str) -> None:
    """Only a walk tells whether anything has changed."""


def read(source: Source, separators: Sequence[str]) -> Listing:
    if not Path(source.path).is_dir():
        raise InputError(f"{printable(source.path)} is a file. Name the folder whose folders are labels.")
    root = os.path.realpath(source.path)
    tracks = []
    for name, path, is_folder in _children(root):
        names = tuple(unique_labels([printable(name)[:MAX_LABEL_LENGTH]])) if is_folder else ()
        tags, genres = ((), names) if source.kind == "genre-folders" else (names, ())
        files = _files_under(path, root) if is_folder else [path]
        tracks += [Track(file, Statement(tags, genres)) for file in files]
    return Listing(tracks)


def _files_under(top: str, root: str) -> Iterator[str]:
    """A link that leads back up is not followed, or its folder's name would label everything."""
    pending, visited = [top], {root, *map(str, Path(root).parents)}
    while pending:
        if (folder := pending.pop()) not in visited:
            visited.add(folder)
            for _, path, is_folder in _children(folder):
                if is_folder:
                    pending.append(path)
                else:
                    yield path


def _children(folder: str) -> list[tuple[str, str, bool]]:
    """The folders and audio files in a folder: (name, real path, whether it is a folder)."""
    found = []
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            with suppress(OSError):
                if (is_folder := entry.is_dir()) or entry.name.lower().endswith(AUDIO_EXTENSIONS):
                    linked = is_folder or entry.is_symlink()  # A Windows junction passes for a folder.
                    found.append(
                        (entry.name, os.path.realpath(entry.path) if linked else entry.path, is_folder)
                    )
    return sorted(found)
