"""Read a folder of folders, each of whose names is a label of all the audio in it or linked from it."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from graphtag.errors import InputError
from graphtag.loaders.labels import unique_labels
from graphtag.loaders.scan import is_audio
from graphtag.loaders.sources.listing import ListedTrack, Listing, Statement
from graphtag.names import MAX_LABEL_LENGTH, printable
from graphtag.results import Source


def files(path: str) -> None:
    """Return None: only reading the folders can tell whether they have changed."""


def read(source: Source, separators: Sequence[str]) -> Listing:
    if not Path(source.path).is_dir():
        raise InputError(f"{printable(source.path)} is a file. Name the folder whose folders are labels.")
    root = os.path.realpath(source.path)
    tracks = []
    for name, path, is_folder in _children(root):
        names = tuple(unique_labels([printable(name)[:MAX_LABEL_LENGTH]])) if is_folder else ()
        tags, genres = ((), names) if source.kind == "genre-folders" else (names, ())
        paths = _files_under(path, root) if is_folder else [path]
        tracks += [ListedTrack(file, Statement(tags, genres)) for file in paths]
    return Listing(tracks)


def _files_under(top: str, root: str) -> Iterator[str]:
    """Yield the audio files under `top`, following links.

    A link to `root` or a folder above it is not followed, since one name would then label everything.
    """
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
    """Return the folders and audio files in a folder, each as (name, real path, whether it is a folder)."""
    children = []
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            with suppress(OSError):
                if (is_folder := entry.is_dir()) or is_audio(entry.name):
                    may_be_link = is_folder or entry.is_symlink()  # A Windows junction passes for a folder.
                    path = os.path.realpath(entry.path) if may_be_link else entry.path
                    children.append((entry.name, path, is_folder))
    return sorted(children)
