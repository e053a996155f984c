"""Match the paths in a table, playlist or collection to the files of the library.

A path is looked up as it is, then with links resolved, then ignoring Unicode composition, then ignoring case.
A path from another computer is matched by its longest ending, in whole folder names: for example,
`D:/Music/Can/Tago Mago/01.mp3` matches `/home/me/rock/Can/Tago Mago/01.mp3` by its last three parts.
"""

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
# What the paths of unrelated songs share: numbers, the extension, and the default names of CD rippers.
_COMMONPLACE = re.compile(
    r"\.\w+$|[\W\d_]|(audio|track|piste|pista|titel|spur|cd|dis[ck]|side|intro|outro|interlude|skit|untitled"
    r"|unknown|artist|album)(?![a-z])"
)
_DISTINCTIVE_LETTERS = 16  # An ending with so many other letters is unlikely to match by chance.

Parts = tuple[str, ...]  # a path's folder names and file name, in loose spelling


def folder_of(path: str) -> str:
    """Return the folder to which the paths in a table or playlist are relative."""
    return os.path.dirname(os.path.abspath(path))


def absolute_path(spelled: str, folder: str) -> str:
    """Return the absolute form of a path: one relative to `folder`, a `file:` URI, or a Windows path."""
    if uri := _FILE_URI.match(spelled):
        path = unquote(spelled[uri.end() :], errors="surrogateescape")
    else:
        path = spelled.strip().replace("\\", "/")
        if path != spelled and os.path.lexists(os.path.join(folder, spelled)):
            path = spelled  # The backslash or space is part of a file's name.
    if drive := _DRIVE.fullmatch(path):
        return os.path.normpath(os.path.join(os.sep, drive[1]))
    if path.startswith("~/"):
        path = os.path.expanduser(path)
    elif path.startswith(".."):  # The parent of a linked folder is that of its target.
        folder = os.path.realpath(folder)
    return os.path.normpath(os.path.join(folder, path))


def loose_key(text: str) -> str:
    """Return a key that ignores case, Unicode composition and no-break spaces."""
    return _composed(text.casefold().replace("\xa0", " "))


def file_name_key(path: str) -> str:
    """Return a path's file name as a loose key. Links apart, only paths with the same key can match."""
    return loose_key(path.rpartition(os.sep)[2])


class PathMatcher:
    """An index of the library's real paths.

    `songs` maps each path to what the file holds, so that copies of one song do not make a match ambiguous.
    """

    def __init__(self, songs: Mapping[str, Hashable]) -> None:
        self._songs = songs
        self._real_folder = lru_cache(maxsize=None)(os.path.realpath)
        self._folder_index: dict[Parts, dict[str, list[str]]] = {}

    def find_all(self, paths: Iterable[str]) -> dict[str, str]:
        """Return the library's path for each of one source's paths that has a match.

        A path that `find` misses matches the song with which it shares the longest ending, if there is only
        one. As `01 Intro.mp3` may be another album's, a short ending must also fit the source's other paths.
        """
        exact = {path: self.find(path) for path in paths}
        matches = {path: match for path, match in exact.items() if match}
        endings = {path: end for path in exact if path not in matches and (end := self._match_ending(path))}
        if not endings:
            return matches
        # The source's folders that correspond to folders of the library, and so share their layout.
        mirrors = {_parts(path)[: -len(ending)] for path, (_, ending) in endings.items() if len(ending) > 1}
        top = self._common_folder
        is_local = bool(matches) and len(top) > 1
        claims = Counter([*matches.values(), *(match for match, _ in endings.values())])
        for path, (match, ending) in endings.items():
            prefix = _parts(path)[: -len(ending)]
            under_mirror = any(prefix[:length] in mirrors for length in range(2, len(prefix)))
            under_library = is_local and prefix[: len(top)] == top
            misplaced = under_mirror or under_library
            if self._is_convincing(ending, match, misplaced=misplaced, contested=claims[match] > 1):
                matches[path] = match
        return matches

    def find(self, path: str) -> str | None:
        """Return the library's path that equals this one, apart from links, Unicode composition or case.

        Return None if there is none, if there are several, or if the path names another file that exists.
        """
        if path in self._songs:
            return path
        if "\0" in path:
            return None
        real = self._resolve(path)
        if real in self._songs:
            return real
        for index, key in ((self._by_composed, _composed), (self._by_loose, loose_key)):
            if matches := index.get(key(real)) or index.get(key(path)):
                return matches[0] if len(matches) == 1 and not _is_another_file(real, matches[0]) else None
        return None

    def _is_convincing(self, ending: Parts, match: str, *, misplaced: bool, contested: bool) -> bool:
        """Return whether a shared ending is evidence enough for a match.

        `misplaced` means that, going by the source's other paths, the file would be elsewhere in the library.
        `contested` means that another of the source's paths has the same match.
        """
        letters = len(_COMMONPLACE.sub("", "/".join(ending)))
        if letters >= _DISTINCTIVE_LETTERS:
            return not (misplaced and contested)
        if misplaced or (contested and len(ending) == 1):
            return False
        reaches_the_top = len(_parts(match)) - len(ending) <= len(self._common_folder)
        return letters > 0 or reaches_the_top

    def _match_ending(self, path: str) -> tuple[str, Parts] | None:
        """Return the one song's path that shares the longest ending with this one, and that ending."""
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
        """Group the paths with this ending by the folder before it. Thousands may end in 01.mp3."""
        if ending not in self._folder_index:
            self._folder_index[ending] = _grouped(paths, lambda path: ("", *_parts(path))[-len(ending) - 1])
        return self._folder_index[ending]

    def _resolve(self, path: str) -> str:
        """Return the path with links resolved, looking each folder up only once."""
        folder, name = os.path.split(path)
        path = os.path.join(self._real_folder(folder), name)
        return os.path.realpath(path) if path not in self._songs and os.path.islink(path) else path

    @cached_property
    def _common_folder(self) -> Parts:
        """The folder that holds all the library's files."""
        first, last = _parts(min(self._songs))[:-1], _parts(max(self._songs))[:-1]
        shared = takewhile(lambda pair: pair[0] == pair[1], zip(first, last, strict=False))
        return tuple(name for name, _ in shared)

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        return _grouped(self._songs, file_name_key)

    @cached_property
    def _by_composed(self) -> dict[str, list[str]]:
        return _grouped(self._songs, _composed)

    @cached_property
    def _by_loose(self) -> dict[str, list[str]]:
        return _grouped(self._songs, loose_key)


def _parts(path: str) -> Parts:
    return tuple(loose_key(path).split(os.sep))


def _composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def _grouped(paths: Iterable[str], key: Callable[[str], str]) -> dict[str, list[str]]:
    groups: dict[str, list[str]] = {}
    for path in paths:
        groups.setdefault(key(path), []).append(path)
    return groups


def _is_another_file(path: str, match: str) -> bool:
    try:
        return not os.path.samefile(path, match)
    except OSError:
        return False


def _differs_in_size(path: str, match: str) -> bool:
    """Return whether both files exist and differ in size. If not, one may be a copy, as on a USB stick."""
    try:
        return os.path.getsize(path) != os.path.getsize(match)
    except (OSError, ValueError):
        return False
