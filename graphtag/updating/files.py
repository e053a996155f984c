"""Whether a file has changed, and whether it may yet."""

import time
from pathlib import Path

import psutil

Stat = tuple[int, int] | None
SETTLE_SECONDS = 300  # after a file's last change, when a download or a tagger counts as done with it


class Busy:
    """The files that another program may still be writing: those that are open for it, or changed lately.

    A write that nobody watches leaves them for later. `met` lists those that it asked about.
    """

    def __init__(self) -> None:
        self.met: set[str] = set()
        self._open = open_for_writing()

    def __contains__(self, path: object) -> bool:
        seen = stat(name := str(path))
        # A file server's clock may be ahead, and a wrong date may be years ahead.
        if name in self._open or (seen and abs(time.time() - seen[1] / 1e9) < SETTLE_SECONDS):
            self.met.add(name)
        return name in self.met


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
