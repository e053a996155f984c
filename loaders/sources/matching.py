"""From a path as a table, playlist or XML file spells it to a file of the library."""

# pathlib is too slow for 100,000 rows.
# ruff: noqa: PTH100, PTH111, PTH114, PTH118, PTH120, PTH121

import os
import re
import unicodedata
from collections.abc import Callable, Iterable
from functools import cached_property, lru_cache
from urllib.parse import unquote

_FILE_URI = re.compile(r"file:(?://(?:localhost)?(?=/|[a-z]:)|(?=/))", re.IGNORECASE)
_DRIVE = re.compile(r"/?([A-Za-z]:/.*)", re.DOTALL)


def folder_of(path: str) -> str:
    """The folder to which the paths in a table or playlist are relative."""
    return os.path.dirname(os.path.abspath(path))


def absolute(spelled: str, folder: str) -> str:
    """The absolute path that a relative one, a `file:` URI or one with backslashes stands for."""
    if uri := _FILE_URI.match(spelled):
        path = unquote(spelled[uri.end() :], errors="surrogateescape")
    else:
        path = spelled.strip().replace("\\", "/")
        if path != spelled and os.path.lexists(os.path.join(folder, spelled)):
            path = spelled
    if drive := _DRIVE.fullmatch(path):
        return os.path.normpath(os.path.join(os.sep, drive[1]))
    if path.startswith("~/"):
        path = os.path.expanduser(path)
    elif path.startswith(".."):  # The parent of a linked folder is that of its target.
        folder = os.path.realpath(folder)
    return os.path.normpath(os.path.join(folder, path))


def loosely(text: str) -> str:
    """What names that differ only in case or in Unicode composition share."""
    return _composed(text.casefold())


def _composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)


class PathMatcher:
    """Finds a path among the library's real paths."""

    def __init__(self, known_paths: Iterable[str]) -> None:
        self._known = set(known_paths)
        self._real_folder = lru_cache(maxsize=None)(os.path.realpath)

    def find(self, path: str) -> str | None:
        """The known path that is the same, else so with links resolved, else but for NFC/NFD, else case.

        None if there is none, if there are several, or if the path names another file that exists.
        """
        if path in self._known:
            return path
        if "\0" in path:
            return None
        real = self._resolve(path)
        if real in self._known:
            return real
        for index, key in ((self._by_composed, _composed), (self._by_loose, loosely)):
            if matches := index.get(key(real)) or index.get(key(path)):
                return matches[0] if len(matches) == 1 and not _is_another(real, matches[0]) else None
        return None

    def _resolve(self, path: str) -> str:
        folder, name = os.path.split(path)
        path = os.path.join(self._real_folder(folder), name)
        return os.path.realpath(path) if path not in self._known and os.path.islink(path) else path

    @cached_property
    def _by_composed(self) -> dict[str, list[str]]:
        return self._index(_composed)

    @cached_property
    def _by_loose(self) -> dict[str, list[str]]:
        return self._index(loosely)

    def _index(self, key: Callable[[str], str]) -> dict[str, list[str]]:
        index: dict[str, list[str]] = {}
        for path in self._known:
            index.setdefault(key(path), []).append(path)
        return index


def _is_another(path: str, known: str) -> bool:
    try:
        return not os.path.samefile(path, known)
    except OSError:
        return False
