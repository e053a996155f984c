"""Find the audio files under some folders."""

# pathlib costs more than the system calls do, over 100,000 files.
# ruff: noqa: PTH111, PTH116, PTH117, PTH118, PTH119

import fnmatch
import os
import re
import stat
from collections.abc import Iterable, Sequence
from typing import NamedTuple

AUDIO_EXTENSIONS = (
    *(".mp3", ".mp2", ".flac", ".ogg", ".oga", ".opus", ".spx", ".m4a", ".m4b", ".aac", ".alac", ".mka"),
    *(".wav", ".wave", ".w64", ".aif", ".aiff", ".aifc", ".au", ".snd", ".caf", ".dsf", ".dff"),
    *(".wma", ".wv", ".ape", ".mpc", ".tta", ".tak", ".shn", ".ac3"),
)
# What operating systems, NAS boxes and sync tools keep beside the music. Other names that start
# with a dot are scanned, since ".38 Special" is a band.
_HOUSEKEEPING = re.compile(
    r"\._.*|\.AppleDouble|__MACOSX|\.Trash(es|-\d+)?|\.Spotlight-V100|\.fseventsd|\.TemporaryItems"
    r"|@eaDir|\.@__thumb|[#@]recycle|#snapshot|\.snapshots?|\.stversions|\.git|lost\+found"
    r"|\$RECYCLE\.BIN|System Volume Information",
    re.IGNORECASE | re.DOTALL,
)


class File(NamedTuple):
    path: str
    size: int
    mtime_ns: int


class Scan(NamedTuple):
    files: list[File]
    unreadable: list[tuple[str, str]]  # path, reason


def scan(roots: Sequence[str], *, exclude: Sequence[str] = ()) -> Scan:
    """The audio files at or under the roots, by real path, sorted.

    An `exclude` glob is matched against the end of a path below its root (`Podcasts`, `*.wav`,
    `Live/199?`) or, if it is absolute, against the whole path.
    """
    walk = _Walk(exclude)
    for root in roots:
        path = os.path.realpath(root)
        name = os.path.basename(root)
        try:
            status = os.stat(path)
        except OSError as error:
            walk.fail(path, error)
            continue
        if stat.S_ISDIR(status.st_mode):
            walk.descend(path)
        elif _is_audio(name) and not walk.passes_over(name, f"/{name}", path):
            walk.add(path, status)
    return Scan(sorted(walk.files.values()), sorted(walk.unreadable.items()))


def _is_audio(name: str) -> bool:
    return name.lower().endswith(AUDIO_EXTENSIONS)


def _any_glob(patterns: Sequence[str]) -> re.Pattern[str]:
    return re.compile("|".join(map(fnmatch.translate, patterns)) or "(?!)", re.IGNORECASE)


class _Walk:
    def __init__(self, exclude: Sequence[str]) -> None:
        self.files: dict[str, File] = {}
        self.unreadable: dict[str, str] = {}
        self._visited: set[str] = set()
        patterns = [os.path.expanduser(pattern).rstrip("/\\") for pattern in exclude]
        whole = [os.path.realpath(pattern) for pattern in patterns if os.path.isabs(pattern)]
        ends = [pattern.replace(os.sep, "/") for pattern in patterns if not os.path.isabs(pattern)]
        self._excluded_path = _any_glob([*whole, *(os.path.join(pattern, "*") for pattern in whole)])
        self._excluded_route = _any_glob([end if end.startswith("*") else f"*/{end}" for end in ends])

    def passes_over(self, name: str, route: str, path: str) -> bool:
        """`route` is the way from the root, as in `/Artist/Album`; `path` is the real one."""
        return bool(
            _HOUSEKEEPING.fullmatch(name)
            or self._excluded_route.match(route)
            or self._excluded_path.match(path)
        )

    def add(self, path: str, status: os.stat_result) -> None:
        if stat.S_ISREG(status.st_mode):
            self.files[path] = File(path, status.st_size, status.st_mtime_ns)

    def fail(self, path: str, error: OSError) -> None:
        self.unreadable[path] = error.strerror or str(error)

    def descend(self, root: str) -> None:
        pending = [(root, "")]
        while pending:
            folder, route = pending.pop()
            if folder in self._visited:
                continue
            self._visited.add(folder)
            try:
                with os.scandir(folder) as entries:
                    for entry in entries:
                        self._visit(entry, f"{route}/{entry.name}", pending)
            except OSError as error:
                self.fail(folder, error)

    def _visit(self, entry: os.DirEntry[str], route: str, pending: list[tuple[str, str]]) -> None:
        try:
            is_folder = entry.is_dir()
            if not (is_folder or _is_audio(entry.name)):
                return
            # A Windows junction is a folder that does not say that it is a link.
            path = os.path.realpath(entry.path) if is_folder or entry.is_symlink() else entry.path
            if self.passes_over(entry.name, route, path):
                return
            if is_folder:
                pending.append((path, route))
            else:
                self.add(path, entry.stat())
        except OSError as error:
            leads_nowhere = entry.is_symlink() and not isinstance(error, PermissionError)
            if not leads_nowhere:
                self.fail(entry.path, error)


def prefixes(folders: Iterable[str]) -> tuple[str, ...]:
    """What the paths inside the folders start with."""
    return tuple(os.path.join(folder, "") for folder in folders)
