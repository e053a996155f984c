"""Cache the stamps of the library's files, since reading them from Neo4j takes longer than a scan.

A stamp is what the last scan saw of a file: its size and times, its state and its songs.
"""

from collections.abc import Mapping

from graphtag.cache import digest
from graphtag.store import files
from graphtag.workspace import Workspace

_CACHE = "stamps"


def all_stamps(ws: Workspace) -> dict[str, files.Stamp]:
    """Return the stamp of every file that the library knows, by path."""
    key = digest(files.version(ws.db))
    rows = ws.cache.fetch(_CACHE, key, lambda: _plain(files.stamps(ws.db)))
    return dict(zip(rows, map(files.Stamp._make, rows.values()), strict=True))


def cache_stamps(ws: Workspace, stamps: Mapping[str, files.Stamp]) -> None:
    """Cache the stamps that a scan ends with, if they account for every file and song in the database."""
    version = files.version(ws.db)
    complete = (version.files, version.edges) == (len(stamps), sum(len(s.songs) for s in stamps.values()))
    if complete:
        ws.cache.put(_CACHE, digest(version), _plain(stamps))


def _plain(stamps: Mapping[str, files.Stamp]) -> dict[str, tuple[object, ...]]:
    """Turn the stamps into plain tuples, which are pickled several times faster."""
    return dict(zip(stamps, map(tuple, stamps.values()), strict=True))
