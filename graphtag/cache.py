"""Things worked out from the graph, kept on disk under a key that says what they were made from."""

import hashlib
import mmap
import pickle
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

Value = TypeVar("Value")
_ALIGNMENT = 64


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
        if name in self._open:
            return self._open[name][1]
        return next((self._load(name, path) for path in self._folder.glob(f"{name}.{_code()}.*")), None)

    def put(self, name: str, key: str, value: Value) -> Value:
        path = self._path(name, key)
        self._open[name] = path, value
        with suppress(OSError):
            self._folder.mkdir(parents=True, exist_ok=True, mode=0o700)
            for old in self._folder.glob(f"{name}.*"):
                with suppress(OSError):  # Windows keeps a file that is mapped.
                    old.unlink()
            _save(value, path)
        return value

    def _path(self, name: str, key: str) -> Path:
        return self._folder / f"{name}.{_code()}.{key}"

    def _load(self, name: str, path: Path) -> Any:
        opened = self._open.get(name)
        if opened is None or opened[0] != path:
            try:
                opened = self._open[name] = path, _read(path)
            except Exception:  # Unpickling a damaged file may raise anything.
                return None
        return opened[1]


def _save(value: object, path: Path) -> None:
    """Write a pickle with its arrays after it. (joblib does this too, but is slow to import.)"""
    buffers: list[pickle.PickleBuffer] = []
    body = pickle.dumps(value, protocol=5, buffer_callback=buffers.append)
    prefix = path.name.partition(".")[0] + ".draft."
    with tempfile.NamedTemporaryFile(dir=path.parent, prefix=prefix, delete=False) as file:
        try:
            pickle.dump((body, [buffer.raw().nbytes for buffer in buffers]), file)
            for buffer in buffers:
                file.write(bytes(-file.tell() % _ALIGNMENT))
                file.write(buffer.raw())
            file.close()
            Path(file.name).replace(path)
        finally:
            Path(file.name).unlink(missing_ok=True)


def _read(path: Path) -> Any:
    with path.open("rb") as file:
        body, sizes = pickle.load(file)
        end, whole = file.tell(), memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
    buffers = []
    for size in sizes:
        start = end + -end % _ALIGNMENT
        end = start + size
        buffers.append(whole[start:end])
    return pickle.loads(body, buffers=buffers) if end == len(whole) else None


@cache
def _code() -> str:
    """Changes with the code that makes cached values, which a version number would not."""
    package = Path(__file__).parent
    sources = sorted(
        [*package.glob("engine/**/*.py"), *package.glob("inference/*.py"), package / "labels/snapshot.py"]
    )
    return digest(*(path.read_bytes() for path in sources))[:8]
