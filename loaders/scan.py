"""Find the audio files under some folders."""

# ruff: noqa: PTH111, PTH116, PTH117, PTH118, PTH119, PTH120

import ctypes
import fnmatch
import os
import re
import stat
import struct
import sys
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

from graphtag.loaders.paths import Resolver

# When files last changed on Windows, where Python's `st_ctime` is the time of their creation.
#
# A tag editor can put a file's modification time back, but NTFS still notes the change.

# FILE_FULL_DIR_INFO: the offset of the next entry, ChangeTime, and the length of the name that follows.
_ENTRY = struct.Struct("<I28xq20xI4x")
_FULL_DIRECTORY_INFO, _LIST_DIRECTORY, _SHARE_ALL, _OPEN_EXISTING, _BACKUP_SEMANTICS = 14, 1, 7, 3, 0x02000000
_TICKS_BEFORE_1970 = 116_444_736_000_000_000


def change_times(folder: str) -> dict[str, int]:
    """By name, in nanoseconds since 1970. It is 0 on a file system without such times, as FAT is."""
    return {name: time for listing in _listings(folder) for name, time in _entries(listing)}


def _listings(folder: str) -> Iterator[bytes]:
    """A call lists hundreds of files, where asking for each file would be slow over a network."""
    kernel: Any = getattr(ctypes, "WinDLL")("kernel32")  # noqa: B009 - only Windows has it
    kernel.CreateFileW.restype = ctypes.c_void_p
    access = _LIST_DIRECTORY, _SHARE_ALL, None, _OPEN_EXISTING, _BACKUP_SEMANTICS, None
    handle = ctypes.c_void_p(kernel.CreateFileW(folder, *access))  # If it is invalid, nothing is listed.
    buffer = (ctypes.c_int64 * 8192)()
    try:
        while kernel.GetFileInformationByHandleEx(
            handle, _FULL_DIRECTORY_INFO, buffer, ctypes.sizeof(buffer)
        ):
            yield bytes(buffer)
    finally:
        kernel.CloseHandle(handle)


def _entries(listing: bytes) -> Iterator[tuple[str, int]]:
    offset, step = 0, 1
    while step:
        step, ticks, length = _ENTRY.unpack_from(listing, offset)
        name = listing[offset + _ENTRY.size : offset + _ENTRY.size + length]
        yield name.decode("utf-16-le", "surrogatepass"), max(ticks - _TICKS_BEFORE_1970, 0) * 100
        offset += step


AUDIO_EXTENSIONS = (
    *(".mp3", ".mp2", ".flac", ".ogg", ".oga", ".opus", ".spx", ".m4a", ".m4b", ".aac", ".alac", ".mka"),
    *(".wav", ".wave", ".w64", ".aif", ".aiff", ".aifc", ".au", ".snd", ".caf", ".dsf", ".dff"),
    *(".wma", ".wv", ".ape", ".mpc", ".tta", ".tak", ".shn", ".ac3", ".mp4", ".webm"),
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
    ctime_ns: int = 0  # moves with every change, even where a tag editor puts the other time back
    sheets: str = ""  # changes with the cue sheets in its folder


class Scan(NamedTuple):
    files: list[File]
    unreadable: list[tuple[str, str]]  # path, reason
    mounts: list[str]  # the folders, at or under the roots, on which a drive is mounted
    linked: list[str]  # where the links lead that are not to files, be there anything or not


def scan(roots: Sequence[str], *, exclude: Sequence[str] = ()) -> Scan:
    """The audio files at or under the roots, by real path, sorted.

    An `exclude` glob is matched against the end of a path below its root (`Podcasts`, `*.wav`,
    `Live/199?`) or, if it is absolute, against the whole path.
    """
    walk = _Walk(exclude)
    for root in roots:
        path = walk.real_path(root)
        name = os.path.basename(root)
        try:
            if stat.S_ISDIR(os.stat(path).st_mode):
                walk.descend(path)
            elif _is_audio(name) and not walk.passes_over(name, f"/{name}", path):
                walk.single_files.add(path)
        except OSError as error:
            walk.fail(path, error)
    files = stat_files(walk.single_files - walk.files.keys()) | walk.files
    return Scan(sorted(files.values()), sorted(walk.unreadable.items()), sorted(walk.mounts), walk.linked)


def stat_files(paths: Iterable[str]) -> dict[str, File]:
    """Those of the files that are there, as a scan would see them."""
    folder_at, files = lru_cache(maxsize=1)(_Folder.at), {}
    for path in sorted(paths, key=os.path.split):
        with suppress(OSError):
            if file := folder_at(os.path.dirname(path)).file(path, os.stat(path)):
                files[path] = file
    return files


def is_sheet(name: str) -> bool:
    return name[-4:].lower() == ".cue" and not name.startswith("._")


class _Folder:
    """What the files of one folder share."""

    def __init__(self, path: str, entries: Iterable[os.DirEntry[str]]) -> None:
        self._change_times = change_times(path) if sys.platform == "win32" else None
        sheets = []
        for entry in entries:
            if is_sheet(entry.name):
                with suppress(OSError):
                    sheets.append((entry.name, entry.stat().st_size, entry.stat().st_mtime_ns))
        self._sheets = f"{zlib.crc32(ascii(sorted(sheets)).encode()):x}" if sheets else ""

    @classmethod
    def at(cls, path: str) -> "_Folder":
        with suppress(PermissionError), os.scandir(path) as entries:
            return cls(path, entries)
        return cls(path, ())

    def file(self, path: str, status: os.stat_result) -> File | None:
        times = self._change_times
        changed = status.st_ctime_ns if times is None else times.get(os.path.basename(path), 0)
        is_file = stat.S_ISREG(status.st_mode)
        return File(path, status.st_size, status.st_mtime_ns, changed, self._sheets) if is_file else None


def _is_audio(name: str) -> bool:
    return name.lower().endswith(AUDIO_EXTENSIONS)


def _any_glob(patterns: Sequence[str]) -> re.Pattern[str]:
    return re.compile("|".join(map(fnmatch.translate, patterns)) or "(?!)", re.IGNORECASE)


class _Walk:
    def __init__(self, exclude: Sequence[str]) -> None:
        self.files: dict[str, File] = {}
        self.unreadable: dict[str, str] = {}
        self.single_files: set[str] = set()  # named, or reached by a link
        self.mounts: set[str] = set()
        self.linked: list[str] = []
        self.real_path = Resolver().real_path
        self._visited: set[str] = set()
        self._excludes = bool(exclude)
        patterns = [os.path.expanduser(pattern).rstrip("/\\") for pattern in exclude]
        whole = [self.real_path(pattern) for pattern in patterns if os.path.isabs(pattern)]
        ends = [pattern.replace(os.sep, "/") for pattern in patterns if not os.path.isabs(pattern)]
        self._excluded_path = _any_glob([*whole, *(os.path.join(pattern, "*") for pattern in whole)])
        self._excluded_route = _any_glob([end if end.startswith("*") else f"*/{end}" for end in ends])

    def passes_over(self, name: str, route: str, path: str) -> bool:
        """`route` is the way from the root, as in `/Artist/Album`; `path` is the real one."""
        return bool(
            _HOUSEKEEPING.fullmatch(name)
            or (self._excludes and (self._excluded_route.match(route) or self._excluded_path.match(path)))
        )

    def fail(self, path: str, error: OSError) -> None:
        self.unreadable[path] = error.strerror or str(error)

    def descend(self, root: str) -> None:
        pending = [(root, "", os.stat(os.path.dirname(root)).st_dev)]
        while pending:
            path, route, device_above = pending.pop()
            if path in self._visited:
                continue
            self._visited.add(path)
            try:
                device = os.stat(path).st_dev
                with os.scandir(path) as listing:
                    entries = list(listing)
            except OSError as error:
                self.fail(path, error)
                continue
            if device != device_above and os.path.ismount(path):
                self.mounts.add(path)
            folder = _Folder(path, entries)
            for entry in entries:
                if below := self._visit(entry, f"{route}/{entry.name}", folder):
                    pending.append((below, f"{route}/{entry.name}", device))

    def _visit(self, entry: os.DirEntry[str], route: str, folder: _Folder) -> str | None:
        """Take a file, or return the real path of a folder."""
        try:
            is_folder = entry.is_dir()
            # A Windows junction is a folder that does not say that it is a link.
            may_be_link = entry.is_symlink() or (is_folder and sys.platform == "win32")
            path = self.real_path(entry.path) if may_be_link else entry.path
            is_link = path != entry.path
            if is_link and not entry.is_file():
                self.linked.append(path)
            if not (is_folder or _is_audio(entry.name)) or self.passes_over(entry.name, route, path):
                return None
            if is_folder:
                return path
            if is_link:
                entry.stat()  # Its failure is this link's to report.
                self.single_files.add(path)
            elif file := folder.file(path, entry.stat()):
                self.files[path] = file
        except OSError as error:
            leads_nowhere = entry.is_symlink() and not isinstance(error, PermissionError)
            if not leads_nowhere:
                self.fail(entry.path, error)
        return None


def prefixes(folders: Iterable[str]) -> tuple[str, ...]:
    """What the paths inside the folders start with."""
    return tuple(os.path.join(folder, "") for folder in folders)
