"""A disk cache of values computed from the graph, each under a key that says what it was computed from.

Entries are pickles, and loading a pickle can run code. So they are kept in the user's cache directory and
never in the library's folder, which may have come from a stranger. A checksum guards against damage.
"""

import hashlib
import json
import mmap
import os
import pickle
import shutil
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

import platformdirs
import xxhash

from graphtag.atomic import PARTIAL_SUFFIX, atomic_write
from graphtag.errors import InputError

Value = TypeVar("Value")
_STAMP_FILE = "cache-stamp"  # in the library's folder; empty
_OWNER_FILE = "library"  # in the cache's folder; holds the library's path
_ALIGNMENT = 64
# These entries are slow to make and mean the same whatever the code, so they outlast an upgrade.
# Raise the number when the meaning or the class of one changes.
_LASTING = {
    "catalogue": "4",
    **dict.fromkeys(("stamps", "timbre_checksum", "rhythm_checksum"), "1"),
    **dict.fromkeys(("credit_table", "timbre_near", "rhythm_near", "tags", "genres"), "2"),
}


def digest(*parts: object) -> str:
    """Return a short hash of some bytes and plain values."""
    state = hashlib.sha256()
    for part in parts:
        data = part if isinstance(part, bytes) else repr(part).encode()
        state.update(len(data).to_bytes(8, "little") + data)
    return state.hexdigest()[:20]


class Cache:
    """One library's cache, with one value for each name.

    Arrays are memory-mapped and read-only, so a large value opens at once. A value that cannot be read or
    saved (the disk is full) is computed again.
    """

    def __init__(self, library: Path) -> None:
        self._library = Path(os.path.realpath(library))
        caches = platformdirs.user_cache_path("graphtag", appauthor=False) / "libraries"
        self.folder = caches / digest(str(self._library))
        self._open: dict[str, tuple[Path, Any]] = {}
        self._tidied = False

    def fetch(self, name: str, key: str, make: Callable[[], Value]) -> Value:
        """Return the value with this key, and make and store it if there is none."""
        value: Value | None = self.get(name, key)
        return self.put(name, key, make()) if value is None else value

    def get(self, name: str, key: str) -> Any:
        """Return the value with this key, or None."""
        return self._load(name, self._path(name, key))

    def latest(self, name: str) -> Any:
        """Return the value whatever its key, as a start for the next, or None."""
        with suppress(OSError, ValueError):  # There is none, or another command is replacing it.
            return self._load(name, max(self.folder.glob(f"{self._prefix(name)}.*"), key=os.path.getmtime))
        return None

    def put(self, name: str, key: str, value: Value) -> Value:
        """Store the value in place of any other of that name, and return it."""
        with suppress(OSError):  # It is there already.
            self._library.mkdir(parents=True, exist_ok=True, mode=0o700)
            (self._library / _STAMP_FILE).touch(exist_ok=False)
        path = self._path(name, key)
        self._open[name] = path, value
        with suppress(OSError, InputError):
            self.folder.mkdir(parents=True, exist_ok=True, mode=0o700)
            if not (self.folder / _OWNER_FILE).exists():
                with atomic_write(self.folder / _OWNER_FILE, overwrite=True) as file:
                    file.write(os.fsencode(self._library))
            if not self._tidied:
                self._tidied = True
                _remove_orphans(self.folder.parent)
            for old in [*self.folder.glob(f"{name}.*"), *_abandoned_drafts(self.folder)]:
                with suppress(OSError):  # Another command is removing it or, on Windows, reading it.
                    old.unlink()
            _save(value, path)
        return value

    def clear(self) -> None:
        """Delete every entry, and outdate those that other commands have open."""
        (self._library / _STAMP_FILE).unlink(missing_ok=True)
        shutil.rmtree(self.folder, ignore_errors=True)

    def _prefix(self, name: str) -> str:
        """Return the start of an entry's file name, which says for what code and what library it holds.

        Keys count a database's transactions, so they hold neither for another library at the same path nor
        for an older copy that is put back there. No copy keeps the stamp's ctime, which tells them apart.
        """
        stamp = 0
        with suppress(OSError):
            stamp = (self._library / _STAMP_FILE).lstat().st_ctime_ns
        return f"{name}.{_LASTING.get(name) or code_version()}.{stamp}"

    def _path(self, name: str, key: str) -> Path:
        return self.folder / f"{self._prefix(name)}.{digest(key)}"

    def _load(self, name: str, path: Path) -> Any:
        opened = self._open.get(name)
        if opened is None or opened[0] != path:
            try:
                opened = self._open[name] = path, _read(path)
            except Exception:  # It is absent, damaged, or of a class that is no more.
                return None
        return opened[1]


def _remove_orphans(caches: Path) -> None:
    """Delete the caches of libraries that were deleted or moved."""
    for owner in caches.glob(f"*/{_OWNER_FILE}"):
        with suppress(OSError):  # Another command is deleting it.
            if not Path(os.fsdecode(owner.read_bytes()), _STAMP_FILE).exists():
                shutil.rmtree(owner.parent)


def _abandoned_drafts(folder: Path) -> list[Path]:
    """Return the half-written entries of commands that were killed."""
    return [
        draft for draft in folder.glob(f"*{PARTIAL_SUFFIX}") if draft.stat().st_mtime < time.time() - 3600
    ]


def _save(value: object, path: Path) -> None:
    """Write a line with the checksum and the parts' sizes, then the pickle and each of its arrays."""
    buffers: list[pickle.PickleBuffer] = []
    body = pickle.dumps(value, protocol=5, buffer_callback=buffers.append)
    parts = [memoryview(body), *(buffer.raw() for buffer in buffers)]
    with atomic_write(path, overwrite=True, private=True, durable=False) as file:
        file.write(json.dumps([_checksum(parts), [part.nbytes for part in parts]]).encode() + b"\n")
        for part in parts:
            file.write(bytes(-file.tell() % _ALIGNMENT))
            file.write(part)


def _read(path: Path) -> Any:
    with path.open("rb") as file:
        checksum, sizes = json.loads(file.readline())
        end, whole = file.tell(), _content(file)
    parts = []
    for size in sizes:
        start = end + -end % _ALIGNMENT
        end = start + size
        parts.append(whole[start:end])
    if checksum != _checksum(parts):
        raise ValueError("The entry is damaged.")
    return pickle.loads(parts[0], buffers=parts[1:])


def _content(file: BinaryIO) -> memoryview:
    """Map the whole file, or read it on Windows, where nobody could delete it while it is mapped."""
    if sys.platform == "win32":
        file.seek(0)
        return memoryview(file.read())
    return memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))


def _checksum(parts: Sequence[memoryview]) -> str:
    return digest(*map(xxhash.xxh3_128_digest, parts))


@cache
def code_version() -> str:
    """Return a hash of graphtag's source, which changes more often than its version number."""
    sources = sorted(Path(__file__).parent.rglob("*.py"))
    return digest(*(path.read_bytes() for path in sources))[:8]
