"""Whether a file has changed, and whether it may yet."""

from pathlib import Path

import psutil

Stat = tuple[int, int] | None


def stat(path: str | Path) -> Stat:
    """What changes when a file does."""
    try:
        status = Path(path).stat()
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns


def open_for_writing() -> set[str]:
    """The files that this user's programs are writing, as in a stalled copy. Only Linux tells."""
    processes = psutil.process_iter(["open_files"]) if psutil.LINUX else ()
    return {file.path for one in processes for file in one.info["open_files"] or () if file.mode != "r"}
