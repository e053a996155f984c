"""Write, read and validate backup files.

A backup is a ZIP archive of small parts, so that neither writing nor reading holds a library in memory.

| Member          | Content                                                 |
|-----------------|---------------------------------------------------------|
| `nodes/N.json`  | rows of [id, labels, properties]                        |
| `edges/N.json`  | for each type, the columns of `backup.EdgeColumns`      |
| `*/N.bin`       | the bytes in the properties of the part of that name    |
| `graphtag.toml` | the settings                                            |
| `manifest.json` | the format, and the SHA-256 of every other member       |
"""

import hashlib
import io
import json
import re
import zlib
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import cached_property
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any, BinaryIO, Literal
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

from pydantic_core import to_json

from graphtag import settings, trust
from graphtag.errors import FormatError, InputError
from graphtag.names import printable
from graphtag.store import backup, values
from graphtag.store.library import FORMAT, NODE_LABELS
from graphtag.workspace import log

MANIFEST = "manifest.json"
MAX_MEMBER_BYTES = 256_000_000  # A part of a real library has at most a tenth of this.
_MAX_PENDING = 4  # members that wait to be written
Section = Literal["nodes", "edges"]
_DAMAGE = (BadZipFile, zlib.error, EOFError, OSError, RuntimeError, LookupError, TypeError, ValueError)
_SONG_ID = re.compile("[0-9a-f]{12,64}")
# For each node label, the property that must be unique, and the one that holds a path.
_KEYS = {"Song": "id", "Tag": "name", "Genre": "name", "AudioFile": "path_bytes"}
_KEYS |= dict.fromkeys(("GraphtagArtist", "ArtistName", "GraphtagAlbum", "GraphtagStyle"), "key")
_PATHS = {"AudioFile": "path_bytes", "FileWrite": "path_bytes", "LabelSource": "path", "KeptPlaylist": "path"}


@contextmanager
def writing(file: BinaryIO, *, trusted: bool) -> Iterator["BackupWriter"]:
    """Yield a writer, and add the manifest when the block ends.

    The backup of a `trusted` library is recorded as the user's own, so that restoring it keeps the trust.
    """
    with ZipFile(file, "w") as archive, ThreadPoolExecutor(1) as thread:
        writer = BackupWriter(archive, thread)
        yield writer
        writer.wait()
        made = datetime.now(UTC).isoformat(timespec="seconds")
        manifest = {"graphtag": FORMAT, "made": made, "sha256": writer.checksums}
        archive.writestr(MANIFEST, json.dumps(manifest, indent=1), ZIP_DEFLATED)
    if trusted:
        trust.add_backup(_overall_checksum(writer.checksums))


@contextmanager
def reading(path: Path) -> Iterator["BackupReader"]:
    """Open a backup, and yield its reader."""
    shown = printable(str(path))
    try:
        file = path.open("rb")
    except OSError as error:
        raise InputError(f"Cannot read the backup {shown}: {error.strerror}.") from error
    with file:
        yield BackupReader(file, shown)


class BackupWriter:
    """A backup being written. `thread` compresses and writes a member while the caller prepares the next."""

    def __init__(self, archive: ZipFile, thread: Executor) -> None:
        self._archive, self._thread = archive, thread
        self._pending = deque[Future[None]]()
        self.checksums: dict[str, str] = {}

    def add_nodes(self, nodes: Sequence[backup.Node]) -> None:
        blobs = io.BytesIO()
        rows = [(id, labels, values.encode(properties, blobs)) for id, labels, properties in nodes]
        self._add_part("nodes", rows, blobs)

    def add_edges(self, groups: Sequence[backup.EdgeColumns]) -> None:
        blobs = io.BytesIO()
        self._add_part("edges", [_converted(edges, values.encode, blobs) for edges in groups], blobs)

    def add(self, name: str, data: bytes) -> None:
        """Add a member."""
        if len(data) > MAX_MEMBER_BYTES:
            raise InputError("Some nodes or edges have properties too large for a backup. Remove those.")
        self.checksums[name] = ""  # Reserves the name, and its place in the manifest.
        self._pending.append(self._thread.submit(self._write, name, data))
        self.wait(_MAX_PENDING)

    def wait(self, unwritten: int = 0) -> None:
        """Wait until no more than `unwritten` members are left to write."""
        while len(self._pending) > unwritten:
            self._pending.popleft().result()

    def _add_part(self, section: Section, content: object, blobs: io.BytesIO) -> None:
        name = f"{section}/{len(self.checksums):06}"
        self.add(f"{name}.json", to_json(content, inf_nan_mode="constants"))
        if blobs.tell():
            self.add(f"{name}.bin", blobs.getvalue())

    def _write(self, name: str, data: bytes) -> None:
        method = ZIP_STORED if name.endswith(".bin") else ZIP_DEFLATED  # Features hardly compress.
        self._archive.writestr(name, data, method, compresslevel=1)
        self.checksums[name] = hashlib.sha256(data).hexdigest()


class BackupReader:
    """A backup being read. Whatever it returns has passed its checksum."""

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
        """Return the names of a section's parts, in the order in which they were written."""
        return [name for name in self._checksums if name.startswith(section) and name.endswith(".json")]

    def nodes(self, part: str) -> list[backup.Node]:
        with self.checked():
            rows, blobs = self._part(part)
            return [(id, labels, values.decode(dict(properties), blobs)) for id, labels, properties in rows]

    def edges(self, part: str) -> list[backup.EdgeColumns]:
        with self.checked():
            rows, blobs = self._part(part)
            return [_converted(edges, values.decode, blobs) for edges in _as_columns(rows)]

    @cached_property
    def settings(self) -> bytes:
        """The content of graphtag.toml. Empty if the library had none, or one that cannot be used."""
        with self.checked():
            content = self._read(settings.FILE)
        try:
            settings.parse(content, settings.FILE)
        except InputError as error:
            log.warning("The backup's settings were not restored, because its %s", printable(str(error)))
            return b""
        return content

    @contextmanager
    def checked(self) -> Iterator[None]:
        """Turn any error that damaged content can cause into a FormatError that names the file."""
        try:
            yield
        except _DAMAGE as error:
            raise FormatError(
                f"{self._name} is damaged, or is not a backup made by `graphtag export FILE.graphtag` "
                f"({printable(str(error))[:200]}). Use another copy."
            ) from error

    def _part(self, part: str) -> tuple[Any, io.BytesIO]:
        """Return a part's JSON, and the bytes in its properties."""
        return json.loads(self._read(part)), io.BytesIO(self._read(part.removesuffix("json") + "bin"))

    def _read(self, name: str) -> bytes:
        """Return a member's verified content, or nothing if the manifest does not list it."""
        if name not in self._checksums:
            return b""
        data = self._member(name)
        if hashlib.sha256(data).hexdigest() != self._checksums[name]:
            raise ValueError(f"{name} fails its checksum")
        return data

    def _member(self, name: str) -> bytes:
        """Unpack a member, but never more than its stated size."""
        info = self._archive.getinfo(name)
        if info.file_size > MAX_MEMBER_BYTES or info.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
            raise ValueError(f"{name} is too large, or packed in another way")
        with self._archive.open(info) as member:
            return member.read(info.file_size + 1)


class GraphValidator:
    """The check that a backup's nodes and edges make one whole library.

    Give it all nodes and then all edges, in batches, and call `finish`. A fault raises ValueError, TypeError
    or LookupError. An export is validated too, so that no backup is written that an import would refuse.
    """

    def __init__(self) -> None:
        self.ids = set[int]()  # of the nodes so far
        self._keys = set[tuple[str, object]]()
        self._without_features = set[int]()
        self._library_nodes: list[backup.Node] = []

    def nodes(self, rows: Sequence[backup.Node]) -> None:
        _check_names(set().union(*map(itemgetter(1), rows), *map(itemgetter(2), rows)))
        for id, labels, properties in rows:
            if id in self.ids or set(NODE_LABELS).isdisjoint(labels):
                raise ValueError("it holds a node twice, or one that is not graphtag's")
            self.ids.add(id)
            for label in labels:
                self._check_properties(label, properties)
            if "Song" in labels:
                self._without_features.add(id)
            if backup.LIBRARY in labels:
                self._library_nodes.append((id, labels, properties))

    def edges(self, groups: Sequence[backup.EdgeColumns]) -> None:
        for type, starts, ends, properties in groups:
            is_even = len(starts) == len(ends) == len(properties)
            if not (is_even and self.ids.issuperset(starts) and self.ids.issuperset(ends)):
                raise ValueError("an edge lacks one of its nodes")
            _check_names({type}.union(*(one for one in properties if isinstance(one, dict))))
            if type == "HAS_FEATURES":
                self._without_features.difference_update(starts)

    def finish(self) -> backup.Node:
        """Make the last checks, and return the library node."""
        if self._without_features:
            raise ValueError("a song lacks its features")
        state = self._library_nodes[0][2] if len(self._library_nodes) == 1 else {}
        if state.get("format") not in range(1, FORMAT + 1) or "restoring" in state:
            raise ValueError("it does not hold one whole library")
        return self._library_nodes[0]

    def _check_properties(self, label: str, properties: backup.Properties) -> None:
        if label == "Song" and not _SONG_ID.fullmatch(properties["id"]):
            raise ValueError(f"{properties['id']!r} is not a song's id")
        if label in _PATHS and b"\0" in properties[_PATHS[label]]:
            raise ValueError("a path in it is not a path")
        if label in _KEYS and (key := properties.get(_KEYS[label])) is not None:
            if (label, key) in self._keys:
                raise ValueError(f"it holds the {label} {key!r} twice")
            self._keys.add((label, key))


def _converted(
    edges: backup.EdgeColumns,
    convert: Callable[[backup.Properties, io.BytesIO], backup.Properties],
    blobs: io.BytesIO,
) -> backup.EdgeColumns:
    """Encode or decode the edges' properties. A bare weight needs neither."""
    properties = [one if isinstance(one, float) else convert(dict(one), blobs) for one in edges.properties]
    return edges._replace(properties=properties)


def _as_columns(rows: list[Any]) -> Iterator[backup.EdgeColumns]:
    """Read a part's edges. An older backup has a row of [start, type, end, properties] for each."""
    if not rows or isinstance(rows[0][0], str):
        yield from (backup.EdgeColumns(*row) for row in rows)
        return
    for type, run in groupby(rows, itemgetter(1)):
        starts, _, ends, properties = map(list, zip(*run, strict=True))
        yield backup.EdgeColumns(type, starts, ends, properties)


def _check_names(names: set[str]) -> None:
    """Refuse node labels, edge types and property names that Neo4j would not take."""
    if not all(isinstance(name, str) and name and "\0" not in name for name in names):
        raise ValueError("Neo4j would refuse a name in it")


def _overall_checksum(checksums: dict[str, str]) -> str:
    return hashlib.sha256(json.dumps(checksums).encode()).hexdigest()
