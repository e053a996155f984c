"""Tell why a known file is not there: it is gone ("missing"), or its drive is away ("offline")."""

# ruff: noqa: PTH116, PTH120

import os
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from graphtag.loaders.paths import Resolver
from graphtag.loaders.scan import Scan, prefixes
from graphtag.names import printable
from graphtag.results import Source
from graphtag.store import library, sources
from graphtag.store.files import State
from graphtag.workspace import Workspace


class Absence:
    """A classifier of the files that a scan did not find, as missing or offline.

    Any folder that is scanned or linked to (the `roots`), or was once seen mounted, may be a drive.
    """

    def __init__(self, ws: Workspace, scan: Scan) -> None:
        self.roots = {*music_folders(sources.remembered(ws.db)), *scan.linked}
        self._mounts = set(library.state(ws.db).get("mounts", ()))
        self._is_on_absent_drive = cache(self._check_drives)
        self._as_listed = Resolver().as_listed

    def state(self, path: str) -> State | None:
        """Return "missing" or "offline", or None if the file is there.

        A file that was renamed in case alone may still open under its old path, but counts as missing.
        """
        try:
            os.stat(path)
        except (FileNotFoundError, NotADirectoryError):
            return "offline" if self._is_on_absent_drive(os.path.dirname(path)) else "missing"
        except OSError:
            return "offline"
        return None if self._as_listed(path) == path else "missing"

    def _check_drives(self, folder: str) -> bool:
        return any(map(self._is_absent_drive, (folder, *folders_above(folder))))

    def _is_absent_drive(self, folder: str) -> bool:
        was_mounted = printable(folder) in self._mounts
        return (was_mounted and not os.path.ismount(folder)) or (folder in self.roots and is_away(folder))


def remember_mounts(ws: Workspace, scan: Scan) -> None:
    """Store the mount points that a scan saw. An old one stays until music is found in it while unmounted."""
    old, new = set(library.state(ws.db).get("mounts", ())), set(map(printable, scan.mounts))
    for mount in old - new:
        inside = prefixes([mount])
        if not any(file.path.startswith(inside) for file in scan.files):
            new.add(mount)
    if new != old:
        with ws.db.transaction() as tx:
            library.update(tx, mounts=sorted(new))


def music_folders(known: Iterable[Source]) -> list[str]:
    """Return the paths of those sources that are scanned for audio."""
    return [source.path for source in known if source.kind == "music"]


def size_and_mtime(path: str | Path) -> tuple[int, int] | None:
    """Return a file's size and its mtime in nanoseconds, or None if it is not there."""
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns


def is_away(folder: str) -> bool:
    """Tell whether a folder is absent or empty, as when its drive is not mounted."""
    try:
        with os.scandir(folder) as entries:
            return next(entries, None) is None
    except OSError:
        return True


def folders_above(path: str) -> list[str]:
    """Return a path's ancestors, from the nearest on."""
    return [str(parent) for parent in Path(path).parents]
