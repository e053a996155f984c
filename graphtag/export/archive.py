"""The backup file: a ZIP archive of small parts, and the checks that it is whole."""

import hashlib
import io
import json
import logging
import os
import re
import tempfile
import zlib
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import cached_property
from itertools import compress
from operator import itemgetter
from pathlib import Path
from typing import Any, BinaryIO, Literal
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

from pydantic_core import to_json

from graphtag import settings, trust
from graphtag.errors import FormatError, InputError
from graphtag.names import printable
from graphtag.store import backup, library, values
from graphtag.store.library import FORMAT

# The backup file: a ZIP archive of small parts, so that neither end holds a library in memory.
#
# `nodes/N.json` lists [number, labels, properties], and `edges/N.json` [start, type, end, properties]. The
# bytes in a part's properties lie in the `.bin` of the same name. `manifest.json` has the format and every
# member's SHA-256.

MANIFEST = "manifest.json"
MAX_MEMBER_BYTES = 256_000_000  # A part of a real library has at most a tenth of this.
_PENDING = 4
Section = Literal["nodes", "edges"]
Row = tuple[Any, ...]  # its properties come last
_DAMAGE = (BadZipFile, zlib.error, EOFError, OSError, RuntimeError, LookupError, TypeError, ValueError)


class BackupWriter:
    """One member is packed and written by `thread` while the caller prepares the next."""

    def __init__(self, archive: ZipFile, thread: Executor) -> None:
        self._archive, self._thread = archive, thread
        self._pending = deque[Future[None]]()
        self.checksums: dict[str, str] = {}

    def add_part(self, section: Section, rows: Sequence[Row]) -> None:
        name, blobs = f"{section}/{len(self.checksums):06}", io.BytesIO()
        if not values.are_plain(map(itemgetter(-1), rows)):
            rows = [(*row[:-1], values.encode(row[-1], blobs)) for row in rows]
        self.add(f"{name}.json", to_json(rows, inf_nan_mode="constants"))
        if blobs.tell():
            self.add(f"{name}.bin", blobs.getvalue())

    def add(self, name: str, data: bytes) -> None:
        if len(data) > MAX_MEMBER_BYTES:
            raise InputError("Some nodes or edges have properties too large for a backup. Remove those.")
        self.checksums[name] = ""
        self._pending.append(self._thread.submit(self._write, name, data))
        self.wait(_PENDING)

    def wait(self, unwritten: int = 0) -> None:
        while len(self._pending) > unwritten:
            self._pending.popleft().result()

    def _write(self, name: str, data: bytes) -> None:
        method = ZIP_STORED if name.endswith(".bin") else ZIP_DEFLATED  # Features hardly compress.
        self._archive.writestr(name, data, method, compresslevel=1)
        self.checksums[name] = hashlib.sha256(data).hexdigest()


@contextmanager
def writing(file: BinaryIO, *, trusted: bool) -> Iterator[BackupWriter]:
    with ZipFile(file, "w") as archive, ThreadPoolExecutor(1) as thread:
        writer = BackupWriter(archive, thread)
        yield writer
        writer.wait()
        made = datetime.now(UTC).isoformat(timespec="seconds")
        manifest = {"graphtag": FORMAT, "made": made, "sha256": writer.checksums}
        archive.writestr(MANIFEST, json.dumps(manifest, indent=1), ZIP_DEFLATED)
    if trusted:
        trust.add_backup(_overall_checksum(writer.checksums))


def _overall_checksum(checksums: dict[str, str]) -> str:
    return hashlib.sha256(json.dumps(checksums).encode()).hexdigest()


class BackupReader:
    """Whatever it returns has passed its checksum."""

    def __init__(self, file: BinaryIO, name: str) -> None:
        self._name = name
        with self.checked():
            self._archive = ZipFile(file)
            manifest = json.loads(self._member(MANIFEST))
            if manifest["graphtag"] > FORMAT:
                raise FormatError(
                    f"{name} has format {manifest['graphtag']}, from a newer graphtag; this one reads format "
                    f"{FORMAT}. Nothing was changed. Upgrade graphtag to import it."
                )
            self._checksums: dict[str, str] = dict(manifest["sha256"])
            if sorted(self._archive.namelist()) != sorted([MANIFEST, *self._checksums]):
                raise ValueError("its members are not those that it lists")
        self.is_own = trust.is_own_backup(_overall_checksum(self._checksums))

    def parts(self, section: Section) -> list[str]:
        return [name for name in self._checksums if name.startswith(section) and name.endswith(".json")]

    def rows(self, part: str) -> list[Row]:
        with self.checked():
            blobs = io.BytesIO(self._read(part.removesuffix("json") + "bin"))
            return [(*row, values.decode(dict(last), blobs)) for *row, last in json.loads(self._read(part))]

    @cached_property
    def settings(self) -> bytes:
        """The content of graphtag.toml. Empty if the library had none, or one that cannot be used."""
        with self.checked():
            content = self._read(settings.FILE)
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, settings.FILE).write_bytes(content)
            try:
                settings.load(Path(folder))
            except InputError as error:
                cause = printable(str(error).replace(f"{folder}{os.sep}", ""))
                logging.getLogger("graphtag").warning("The backup's settings are left out. Its %s", cause)
                return b""
        return content

    @contextmanager
    def checked(self) -> Iterator[None]:
        """Say plainly that the file is at fault, whichever way its content fails."""
        try:
            yield
        except _DAMAGE as error:
            raise FormatError(
                f"{self._name} is damaged, or is not a backup made by `graphtag export FILE.graphtag` "
                f"({printable(str(error))[:200]}). Use another copy."
            ) from error

    def _read(self, name: str) -> bytes:
        if name not in self._checksums:
            return b""
        data = self._member(name)
        if hashlib.sha256(data).hexdigest() != self._checksums[name]:
            raise ValueError(f"{name} fails its checksum")
        return data

    def _member(self, name: str) -> bytes:
        info = self._archive.getinfo(name)
        if info.file_size > MAX_MEMBER_BYTES or info.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
            raise ValueError(f"{name} is too large, or packed in another way")
        with self._archive.open(info) as member:
            return member.read(info.file_size + 1)


@contextmanager
def reading(path: Path) -> Iterator[BackupReader]:
    shown = printable(str(path))
    try:
        file = path.open("rb")
    except OSError as error:
        raise InputError(f"Cannot read the backup {shown}: {error.strerror}.") from error
    with file:
        yield BackupReader(file, shown)


# What makes a backup whole. An export is held to it as well, so that none is written that import refuses.

_SONG_ID = re.compile("[0-9a-f]{12,64}")
_KEYS = {"Song": "id", "Tag": "name", "Genre": "name", "AudioFile": "path_bytes"}
_PATHS = {"AudioFile": "path_bytes", "FileWrite": "path_bytes", "LabelSource": "path", "KeptPlaylist": "path"}


class Checker:
    """Takes all nodes and then all edges, in parts. Raises ValueError, TypeError or LookupError."""

    def __init__(self) -> None:
        self.numbers = set[int]()
        self._keys = set[tuple[str, object]]()
        self._unanalysed = set[int]()
        self._own: list[backup.Node] = []

    def nodes(self, rows: Sequence[backup.Node]) -> None:
        _check_names(set().union(*map(itemgetter(1), rows), *map(itemgetter(2), rows)))
        for number, labels, properties in rows:
            if number in self.numbers or set(library.NODE_LABELS).isdisjoint(labels):
                raise ValueError("it holds a node twice, or one that is not graphtag's")
            self.numbers.add(number)
            for label in labels:
                self._check_properties(label, properties)
            if "Song" in labels:
                self._unanalysed.add(number)
            if backup.LIBRARY in labels:
                self._own.append((number, labels, properties))

    def edges(self, rows: Sequence[backup.Edge]) -> None:
        starts, types, ends, properties = (list(map(itemgetter(column), rows)) for column in range(4))
        if not (self.numbers.issuperset(starts) and self.numbers.issuperset(ends)):
            raise ValueError("an edge lacks one of its nodes")
        _check_names(set(types).union(*properties))
        self._unanalysed.difference_update(compress(starts, map("HAS_FEATURES".__eq__, types)))

    def finish(self) -> backup.Node:
        """The library node."""
        if self._unanalysed:
            raise ValueError("a song lacks its features")
        state = self._own[0][2] if len(self._own) == 1 else {}
        if state.get("format") not in range(1, library.FORMAT + 1) or "restoring" in state:
            raise ValueError("it does not hold one whole library")
        return self._own[0]

    def _check_properties(self, label: str, properties: backup.Properties) -> None:
        if label == "Song" and not _SONG_ID.fullmatch(properties["id"]):
            raise ValueError(f"{properties['id']!r} is not a song's id")
        if label in _PATHS and b"\0" in properties[_PATHS[label]]:
            raise ValueError("a path in it is not a path")
        if label in _KEYS and (key := properties.get(_KEYS[label])) is not None:
            if (label, key) in self._keys:
                raise ValueError(f"it holds the {label} {key!r} twice")
            self._keys.add((label, key))


def _check_names(names: set[str]) -> None:
    if not all(isinstance(name, str) and name and "\0" not in name for name in names):
        raise ValueError("Neo4j would refuse a name in it")
