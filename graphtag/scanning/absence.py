"""Why a known file is not there: it is gone, or the drive on which it lives is away."""

# ruff: noqa: PTH116, PTH120

import os
from collections.abc import Iterable, Iterator

from graphtag.loaders.paths import Resolver
from graphtag.loaders.scan import File, Scan, prefixes
from graphtag.names import printable
from graphtag.store import library, sources
from graphtag.store.files import State
from graphtag.workspace import Workspace


def is_unchanged(file: File) -> bool:
    try:
        status = os.stat(file.path)
    except OSError:
        return False
    return (status.st_size, status.st_mtime_ns) == (file.size, file.mtime_ns)


def is_away(folder: str) -> bool:
    """A drive that is not mounted leaves no folder, or an empty one."""
    try:
        with os.scandir(folder) as entries:
            return next(entries, None) is None
    except OSError:
        return True


def folders_above(path: str) -> Iterator[str]:
    """From the nearest on."""
    while (above := os.path.dirname(path)) != path:
        yield (path := above)


class Absence:
    """Knows the folders that may be drives: those that are scanned, linked to, or were seen mounted."""

    def __init__(self, ws: Workspace, found: Scan) -> None:
        scanned = [source.path for source in sources.remembered(ws.db) if source.kind == "music"]
        self.tops = {*scanned, *found.linked}
        self._mounts = set(library.state(ws.db).get("mounts", ()))
        self._away: dict[str, bool] = {}
        self._as_listed = Resolver().as_listed

    def state(self, path: str) -> State | None:
        """None if the file is there. One renamed in case alone may still open, but has moved."""
        try:
            os.stat(path)
        except (FileNotFoundError, NotADirectoryError):
            return "offline" if self._is_on_absent_drive(os.path.dirname(path)) else "missing"
        except OSError:
            return "offline"
        return None if self._as_listed(path) == path else "missing"

    def _is_on_absent_drive(self, folder: str) -> bool:
        if folder not in self._away:
            self._away[folder] = any(map(self._is_absent_drive, (folder, *folders_above(folder))))
        return self._away[folder]

    def _is_absent_drive(self, folder: str) -> bool:
        was_mounted = printable(folder) in self._mounts
        return (was_mounted and not os.path.ismount(folder)) or (folder in self.tops and is_away(folder))


def remember_mounts(ws: Workspace, found: Scan) -> None:
    """A folder stays a mount point until music is found in it with no drive mounted."""
    old, new = set(library.state(ws.db).get("mounts", ())), set(map(printable, found.mounts))
    new |= {mount for mount in old - new if not _holds_any(mount, found.files)}
    if new != old:
        with ws.db.transaction() as tx:
            library.update(tx, mounts=sorted(new))


def _holds_any(folder: str, files: Iterable[File]) -> bool:
    inside = prefixes([folder])
    return any(file.path.startswith(inside) for file in files)
