"""Make paths canonical, so that a file has one name however it was typed.

macOS opens a file under any case and either Unicode form of its name, and `os.path.realpath` keeps what
was typed. The canonical spelling is the one that the folder lists, which is also what a scan sees.
"""

# ruff: noqa: PTH100, PTH118, PTH208

import os
import unicodedata
from functools import cache
from os import PathLike


def real_path(path: str | PathLike[str]) -> str:
    """Return the absolute path with links resolved, and each name spelled as its folder lists it."""
    return Resolver().real_path(path)


def as_listed(path: str | PathLike[str]) -> str:
    """Return the absolute path spelled as its folders list it, with its links kept."""
    return Resolver().as_listed(os.path.abspath(path))


class Resolver:
    """A resolver for many paths, which lists each folder only once."""

    def __init__(self) -> None:
        self._names = cache(_names)

    def real_path(self, path: str | PathLike[str]) -> str:
        real = os.path.realpath(path)
        listed = self.as_listed(real)
        return real if listed == real else os.path.realpath(listed)  # The other spelling may be a link.

    def as_listed(self, path: str) -> str:
        """Respell an absolute path as its folders list it. A name that is not there stays as it is."""
        folder, name = os.path.split(path)
        if not name:
            return path
        folder = self.as_listed(folder)
        path = os.path.join(folder, name)
        if name in self._names(folder):
            return path
        # An unlisted name that opens shows that the file system ignores case. The Unicode form is ignored
        # everywhere, since nobody can see it or choose which one to type.
        key = _caseless if os.path.lexists(path) else _decomposed
        matches = [listed for listed in self._names(folder) if key(listed) == key(name)]
        return os.path.join(folder, matches[0]) if len(matches) == 1 else path


def _names(folder: str) -> frozenset[str]:
    try:
        return frozenset(os.listdir(folder))
    except OSError:
        return frozenset()


def _decomposed(name: str) -> str:
    return unicodedata.normalize("NFD", name)


def _caseless(name: str) -> str:
    return _decomposed(_decomposed(name).casefold())
