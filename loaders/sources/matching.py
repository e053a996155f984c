"""From a path as a table, playlist or XML file spells it to a file of the library."""

# pathlib is too slow for 100,000 rows.
# ruff: noqa: PTH100, PTH111, PTH114, PTH118, PTH120, PTH121, PTH202, PTH206

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping
from functools import cached_property, lru_cache
from itertools import takewhile
from urllib.parse import unquote

_FILE_URI = re.compile(r"file:(?://(?:localhost)?(?=/|[a-z]:)|(?=/))", re.IGNORECASE)
_DRIVE = re.compile(r"/?([A-Za-z]:/.*)", re.DOTALL)
# What the paths of unrelated songs share: numbers, the extension, and the words that rippers fill in.
_COMMONPLACE = re.compile(
    r"\.\w+$|[\W\d_]|(audio|track|piste|pista|titel|spur|cd|dis[ck]|side|intro|outro|interlude|skit|untitled"
    r"|unknown|artist|album)(?![a-z])"
)
_DISTINCTIVE_LETTERS = 16
Parts = tuple[str, ...]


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
    """What names that differ only in case, in Unicode composition or in no-break spaces share."""
    return _composed(text.casefold().replace("\xa0", " "))


def file_name(path: str) -> str:
    """What a path has in common with any that it can match, links apart."""
    return loosely(path.rpartition(os.sep)[2])


def _parts(path: str) -> Parts:
    return tuple(loosely(path).split(os.sep))


def _composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)


class PathMatcher:
    """Finds paths among the library's real paths, each given with what it holds, so that copies are one."""

    def __init__(self, songs: Mapping[str, Hashable]) -> None:
        self._songs = songs
        self._real_folder = lru_cache(maxsize=None)(os.path.realpath)
        self._longer: dict[Parts, dict[str, list[str]]] = {}

    def find_all(self, paths: Iterable[str]) -> dict[str, str]:
        """The library's path for each of one source's paths that has one.

        A path from another computer or player matches the song with which it shares the longest ending, if
        there is only one. As `01 Intro.mp3` may be another album's, a short ending must also fit the
        source's other paths.
        """
        same = {path: self.find(path) for path in paths}
        found = {path: match for path, match in same.items() if match}
        endings = {path: end for path in same if path not in found and (end := self._by_ending(path))}
        if not endings:
            return found
        # The source's folders that stand for folders of the library, and whose layout it then shares.
        mirrors = {_parts(path)[: -len(ending)] for path, (_, ending) in endings.items() if len(ending) > 1}
        is_local = bool(found)
        claims = Counter([*found.values(), *(match for match, _ in endings.values())])
        for path, (match, ending) in endings.items():
            above = _parts(path)[: -len(ending)]
            astray = any(above[:length] in mirrors for length in range(2, len(above))) or (
                is_local and len(self._top) > 1 and above[: len(self._top)] == self._top
            )
            if self._is_enough(ending, match, astray=astray, contested=claims[match] > 1):
                found[path] = match
        return found

    def find(self, path: str) -> str | None:
        """The library's path that is the same, else so with links resolved, else but for NFC/NFD, else case.

        None if there is none, if there are several, or if the path names another file that exists.
        """
        if path in self._songs:
            return path
        if "\0" in path:
            return None
        real = self._resolve(path)
        if real in self._songs:
            return real
        for index, key in ((self._by_composed, _composed), (self._by_loose, loosely)):
            if matches := index.get(key(real)) or index.get(key(path)):
                return matches[0] if len(matches) == 1 and not _is_another(real, matches[0]) else None
        return None

    def _is_enough(self, ending: Parts, match: str, *, astray: bool, contested: bool) -> bool:
        """`astray`: the other paths put this file elsewhere. `contested`: another path has the same match."""
        letters = len(_COMMONPLACE.sub("", "/".join(ending)))
        if letters >= _DISTINCTIVE_LETTERS:
            return not (astray and contested)
        is_whole = len(_parts(match)) - len(ending) <= len(self._top)
        return (letters > 0 or is_whole) and not astray and not (contested and len(ending) == 1)

    def _by_ending(self, path: str) -> tuple[str, Parts] | None:
        """The one song's path that shares the longest ending with this one, and that ending."""
        parts = _parts(path)
        ending, matches = parts[-1:], self._by_name.get(parts[-1], [])
        while matches and len(ending) < len(parts):
            if not (narrower := self._by_folder(ending, matches).get(parts[-len(ending) - 1])):
                break
            ending, matches = parts[-len(ending) - 1 :], narrower
        if not matches or any(self._songs[other] != self._songs[matches[0]] for other in matches):
            return None
        return None if _differs_in_size(path, matches[0]) else (matches[0], ending)

    def _by_folder(self, ending: Parts, paths: list[str]) -> dict[str, list[str]]:
        """The paths with this ending, by the folder before it. Thousands may be called 01.mp3."""
        if ending not in self._longer:
            self._longer[ending] = _grouped(paths, lambda path: ("", *_parts(path))[-len(ending) - 1])
        return self._longer[ending]

    def _resolve(self, path: str) -> str:
        folder, name = os.path.split(path)
        path = os.path.join(self._real_folder(folder), name)
        return os.path.realpath(path) if path not in self._songs and os.path.islink(path) else path

    @cached_property
    def _top(self) -> Parts:
        """The folder that holds all the library's files."""
        first, last = (_parts(path)[:-1] for path in (min(self._songs), max(self._songs)))
        return tuple(
            one for one, _ in takewhile(lambda pair: pair[0] == pair[1], zip(first, last, strict=False))
        )

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        return _grouped(self._songs, file_name)

    @cached_property
    def _by_composed(self) -> dict[str, list[str]]:
        return _grouped(self._songs, _composed)

    @cached_property
    def _by_loose(self) -> dict[str, list[str]]:
        return _grouped(self._songs, loosely)


def _grouped(paths: Iterable[str], key: Callable[[str], str]) -> dict[str, list[str]]:
    groups: dict[str, list[str]] = {}
    for path in paths:
        groups.setdefault(key(path), []).append(path)
    return groups


def _is_another(path: str, match: str) -> bool:
    try:
        return not os.path.samefile(path, match)
    except OSError:
        return False


def _differs_in_size(path: str, match: str) -> bool:
    """A file that is here but not in the library may be a copy, as on a DJ's USB stick."""
    try:
        return os.path.getsize(path) != os.path.getsize(match)
    except (OSError, ValueError):
        return False
