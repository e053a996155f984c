"""Which of a library's remembered folders and label sources a scan may read."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from graphtag.names import decode_path
from graphtag.results import Source
from graphtag.store import backup
from graphtag.trust import permits
from graphtag.workspace import Workspace


def permitted(ws: Workspace, remembered: Sequence[Source], named: Sequence[Source] = ()) -> list[Source]:
    """Those of the `remembered` that the user has ever `named`, with a notice for each of the others.

    The owner's own library needs no such word after an upgrade or a copy: a folder counts as named if it
    still holds files just as the library saw them, and then so do the sources that have labelled its songs.
    """
    if permits.allows(ws.folder):
        return list(remembered)
    permits.grant(ws.folder, *(source.name for source in named))
    unknown = [source for source in remembered if not permits.allows(ws.folder, source.name)]
    if seen := [source.name for source in unknown if source.kind == "music" and _was_scanned(ws, source)]:
        permits.grant(ws.folder, *seen, *backup.sources_with_statements(ws.db))
    return [source for source in remembered if permits.check(ws.folder, source.name)]


def _was_scanned(ws: Workspace, folder: Source) -> bool:
    """Nobody else knows a file's time to the nanosecond, unless it came with the system."""
    for path, size, mtime_ns in backup.some_files(ws.db, folder.path):
        with suppress(OSError, ValueError, TypeError):
            file = Path(os.path.realpath(decode_path(path)))
            found = file.stat()
            if (found.st_size, found.st_mtime_ns) == (size, mtime_ns) and file.is_relative_to(folder.path):
                return os.access(file, os.W_OK)
    return False
