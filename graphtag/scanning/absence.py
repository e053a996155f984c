"""Why a known file is not there: it is gone, or the place where it lives is out of reach."""

# ruff: noqa: PTH116

import os
from collections.abc import Iterable
from functools import cache

from graphtag.loaders.scan import File, prefixes
from graphtag.store.files import State


def is_unchanged(file: File) -> bool:
    try:
        status = os.stat(file.path)
    except OSError:
        return False
    return (status.st_size, status.st_mtime_ns) == (file.size, file.mtime_ns)


class Absence:
    def __init__(self, music_folders: Iterable[str]) -> None:
        self._folders = prefixes(music_folders)
        self._is_away = cache(_is_away)

    def state(self, path: str) -> State | None:
        """None if the file is there."""
        try:
            os.stat(path)
        except (FileNotFoundError, NotADirectoryError):
            away = any(path.startswith(folder) and self._is_away(folder) for folder in self._folders)
            return "offline" if away else "missing"
        except OSError:
            return "offline"
        return None


def _is_away(folder: str) -> bool:
    """A drive that is not mounted leaves no folder, or an empty one."""
    try:
        with os.scandir(folder) as entries:
            return next(entries, None) is None
    except OSError:
        return True
