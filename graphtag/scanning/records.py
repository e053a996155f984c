"""Build the graph's record of a file, and tell whether a file is still as recorded."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from graphtag.labels.sync import sync_songs
from graphtag.loaders.examine import ExaminedFile, Unusable
from graphtag.loaders.features import layout
from graphtag.loaders.scan import File, stat_files
from graphtag.loaders.workers import Failure
from graphtag.names import printable
from graphtag.settings import Settings
from graphtag.songs.attributes import parse_attributes
from graphtag.store import files
from graphtag.workspace import Workspace

if TYPE_CHECKING:
    from graphtag.loaders.tags.metadata import FileMetadata

READER_VERSION = 5  # Raise it when files' fields are read differently, and the next scan reads them again.
Outcome = ExaminedFile | Unusable | Failure
_NOT_STORED = ("attributes", "code_page", "blank_genre", "cue", "cue_sheet")


def context(sheets: str, settings: Settings) -> str:
    """Return everything besides a file's own bytes that affects how it is read.

    A scan reads the file again when this changes. `sheets` is `File.sheets`.
    """
    return f"{READER_VERSION} {layout.OLDEST_CURRENT} {settings.tag_encoding} {sheets}"


def file_record(file: File, outcome: Outcome, context: str) -> files.FileRecord:
    """Return the properties to store for a file and for its edges to songs, or else why it failed."""
    values = _size_and_times(file) | {"context": context}
    if isinstance(outcome, ExaminedFile):
        values |= _field_values(outcome.fields) | {
            "opening": outcome.opening,
            "length": outcome.length,
            "state": "present",
            "failure": None,
        }
        tracks = {
            id: {"audio": outcome.id, "span": span, "track": track, "title": title, "artist": artist}
            | ({"genres": [genre]} if genre else {})
            for id, _, span, track, title, artist, genre in outcome.tracks
        }
        return files.FileRecord(file.path, values, tracks or {outcome.id: {}})
    if isinstance(outcome, Failure):
        state = "unreadable"  # The next scan tries it again.
    elif outcome.is_video:
        state = "video"
    else:
        state = "failed"
    return files.FileRecord(file.path, values | {"state": state, "failure": printable(outcome.reason)}, None)


def changed_paths(nodes: Iterable[Mapping[str, Any]]) -> set[str]:
    """Return the paths of the files that are gone or whose sizes or times differ from the stored ones.

    `nodes` are files as `files.of_songs` gives them.
    """
    recorded = {node["path"]: node for node in nodes}
    on_disk = stat_files(recorded)
    return {
        path
        for path, node in recorded.items()
        if path not in on_disk
        or any(node.get(name) != value for name, value in _size_and_times(on_disk[path]).items())
    }


def reread(ws: Workspace, paths: Iterable[str], *, news: bool = True) -> None:
    """Read the fields of known files again, and apply them. The caller knows that their audio is the same.

    Pass `news=False` when graphtag itself has just changed the files.
    """
    from graphtag.loaders.tags.metadata import read_metadata

    settings, records = ws.settings, []
    for path, file in stat_files(paths).items():
        with suppress(OSError):  # The next scan reports it.
            values = _field_values(read_metadata(path, settings.tag_encoding))
            records.append(files.FileRecord(path, _size_and_times(file) | values, None))
    if records:
        with ws.db.transaction() as tx:
            sync_songs(tx, files.save(tx, records).songs, settings, news=news)


def _size_and_times(file: File) -> dict[str, Any]:
    return {"size": file.size, "mtime_ns": file.mtime_ns, "ctime_ns": file.ctime_ns}


def _field_values(fields: "FileMetadata") -> dict[str, Any]:
    values = {name: value for name, value in vars(fields).items() if name not in _NOT_STORED}
    values |= parse_attributes(fields.attributes)
    year = parse_attributes({"year": fields.attributes.get("original_year", ())})["year"] or values["year"]
    return values | {"year": year, "reissue_year": None if year == values["year"] else values["year"]}
