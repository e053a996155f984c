"""All the files that the library knows, from the cache while none of them has changed."""

from collections.abc import Mapping

from graphtag.cache import digest
from graphtag.store import files
from graphtag.workspace import Workspace

_CACHE = "stamps"


def all_stamps(ws: Workspace) -> dict[str, files.Stamp]:
    """By path. Reading them from Neo4j takes longer than finding the files on disk."""
    key = digest(files.version(ws.db))
    rows = ws.cache.fetch(_CACHE, key, lambda: _plain(files.stamps(ws.db)))
    return dict(zip(rows, map(files.Stamp._make, rows.values()), strict=True))


def keep_stamps(ws: Workspace, stamps: Mapping[str, files.Stamp]) -> None:
    """For a scan, which knows all that it has changed and that nobody else has."""
    version = files.version(ws.db)
    complete = (version.files, version.edges) == (len(stamps), sum(len(s.songs) for s in stamps.values()))
    if complete:
        ws.cache.put(_CACHE, digest(version), _plain(stamps))


def _plain(stamps: Mapping[str, files.Stamp]) -> dict[str, tuple[object, ...]]:
    """Plain tuples are pickled several times faster."""
    return dict(zip(stamps, map(tuple, stamps.values()), strict=True))
