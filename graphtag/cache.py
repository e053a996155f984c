"""Things worked out from the graph, kept on disk under a key that says what they were made from.

An entry is signed with the user's own key, and read only if every byte is as it was signed. So one that is
damaged, or that came with someone else's library, is never loaded: it is worked out again.
"""

import hashlib
import hmac
import json
import mmap
import os
import pickle
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

import xxhash

from graphtag.atomic import ENDING, drafted
from graphtag.errors import InputError
from graphtag.trust.permits import sign

Value = TypeVar("Value")
_ALIGNMENT = 64
_PIECE = 1 << 26  # bytes that one core checks at a time
# These entries are slow to make and mean the same whatever the code, so they outlast an upgrade.
# Raise the number when the meaning or the class of one changes.
_LASTING = {
    "catalogue": "3",
    **dict.fromkeys(("stamps", "timbre_checksum", "rhythm_checksum"), "1"),
    **dict.fromkeys(("credit_table", "timbre_near", "rhythm_near", "tags", "genres"), "2"),
}


def digest(*parts: object) -> str:
    """A short name for some bytes and plain values."""
    state = hashlib.sha256()
    for part in parts:
        data = part if isinstance(part, bytes) else repr(part).encode()
        state.update(len(data).to_bytes(8, "little") + data)
    return state.hexdigest()[:20]


class Cache:
    """One value a name. Arrays are memory-mapped and read-only, so a large value opens at once.

    A value that cannot be read or saved (the disk is full) is only worked out again.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._open: dict[str, tuple[Path, Any]] = {}

    def fetch(self, name: str, key: str, make: Callable[[], Value]) -> Value:
        value: Value | None = self.get(name, key)
        return self.put(name, key, make()) if value is None else value

    def get(self, name: str, key: str) -> Any:
        return self._load(name, self._path(name, key))

    def latest(self, name: str) -> Any:
        """The value whatever its key, as a start for the next."""
        with suppress(OSError, ValueError):  # There is none, or another command is replacing it.
            self._load(name, max(self._folder.glob(f"{name}.{_version(name)}.*"), key=os.path.getmtime))
        return self._open[name][1] if name in self._open else None

    def put(self, name: str, key: str, value: Value) -> Value:
        path = self._path(name, key)
        self._open[name] = path, value
        with suppress(OSError, InputError):
            self._folder.mkdir(parents=True, exist_ok=True, mode=0o700)
            for old in [*self._folder.glob(f"{name}.*"), *_abandoned(self._folder)]:
                with suppress(OSError):  # Another command is removing it or, on Windows, reading it.
                    old.unlink()
            _save(value, path)
        return value

    def _path(self, name: str, key: str) -> Path:
        return self._folder / f"{name}.{_version(name)}.{digest(key)}"

    def _load(self, name: str, path: Path) -> Any:
        opened = self._open.get(name)
        if opened is None or opened[0] != path:
            try:
                opened = self._open[name] = path, _read(path)
            except Exception:  # It is absent, damaged, or of a class that is no more.
                return None
        return opened[1]


def _abandoned(folder: Path) -> list[Path]:
    """The drafts of commands that were killed."""
    return [draft for draft in folder.glob(f"*{ENDING}") if draft.stat().st_mtime < time.time() - 3600]


def _save(value: object, path: Path) -> None:
    """Write a line with the signature and the parts' sizes, then the pickle and each of its arrays."""
    buffers: list[pickle.PickleBuffer] = []
    body = pickle.dumps(value, protocol=5, buffer_callback=buffers.append)
    parts = [memoryview(body), *(buffer.raw() for buffer in buffers)]
    with drafted(path, overwrite=True, private=True, durable=False) as file:
        file.write(json.dumps([_signature(path, parts), [part.nbytes for part in parts]]).encode() + b"\n")
        for part in parts:
            file.write(bytes(-file.tell() % _ALIGNMENT))
            file.write(part)


def _read(path: Path) -> Any:
    with path.open("rb") as file:
        signature, sizes = json.loads(file.readline())
        end, whole = file.tell(), _content(file)
    parts = []
    for size in sizes:
        start = end + -end % _ALIGNMENT
        end = start + size
        parts.append(whole[start:end])
    if not hmac.compare_digest(signature, _signature(path, parts)):
        raise ValueError("The entry is not as it was signed.")
    return pickle.loads(parts[0], buffers=parts[1:])


def _content(file: BinaryIO) -> memoryview:
    """Map the whole file, or read it on Windows, where nobody could delete it while it is mapped."""
    if sys.platform == "win32":
        file.seek(0)
        return memoryview(file.read())
    return memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))


def _signature(path: Path, parts: Sequence[memoryview]) -> str:
    """The pickle is signed itself. Arrays are only numbers, and large, so a fast checksum stands for each."""
    body, *arrays = parts
    pieces = [
        array[start : start + _PIECE] for array in arrays for start in range(0, len(array) or 1, _PIECE)
    ]
    with ThreadPoolExecutor(os.cpu_count()) as cores:
        each = cores.map if sum(map(len, pieces)) > _PIECE else map
        checksums = list(each(xxhash.xxh3_128_digest, pieces))
    return sign(b"".join([b"cache ", digest(path.name, len(body)).encode(), body, *checksums]))


def _version(name: str) -> str:
    return _LASTING.get(name) or code_version()


@cache
def code_version() -> str:
    """Changes with the code that makes cached values, which a version number would not."""
    package = Path(__file__).parent
    folders = ("engine", "inference", "labels", "results", "search", "songs", "store")
    sources = sorted(path for folder in folders for path in (package / folder).rglob("*.py"))
    return digest(*(path.read_bytes() for path in sources))[:8]
