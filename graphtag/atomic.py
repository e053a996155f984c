"""Write files atomically: under a temporary name, followed by a rename, so that none is left half written."""

import os
import secrets
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from graphtag.errors import InputError
from graphtag.names import printable

PARTIAL_SUFFIX = ".partial"
_RETRY_DELAYS = (0.01, 0.04, 0.15, 0.8) if sys.platform == "win32" else ()  # seconds


@contextmanager
def atomic_write(
    path: Path, *, overwrite: bool, private: bool = False, durable: bool = True
) -> Iterator[BinaryIO]:
    """Yield a temporary file that becomes `path` if the block ends without an error.

    A `private` file is readable only by its owner. A `durable` one is synced to the disk, so that it
    survives a power cut. Raises InputError if the file cannot be written.
    """
    shown, target = printable(str(path)), Path(os.path.realpath(path))
    temporary = target.with_name(f"graphtag-{secrets.token_hex(4)}{PARTIAL_SUFFIX}")
    try:
        if target.exists() and not target.is_file():
            raise InputError(f"{shown} is not an ordinary file. Name a file to write.")
        if target.exists() and not overwrite:
            raise FileExistsError
        usual_mode = target.stat().st_mode & 0o777 if target.exists() else 0o666
        mode = 0o600 if private else usual_mode
        with open(temporary, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            yield file
            file.flush()
            if durable:
                os.fsync(file.fileno())
        if not overwrite:
            target.touch(exist_ok=False)  # Another program may have taken the name meanwhile.
        replace(temporary, target)
        if durable:
            sync_folder(target.parent)
    except FileExistsError:
        raise InputError(f"{shown} exists. Choose another name, or replace it with --overwrite.") from None
    except OSError as error:
        raise InputError(
            f"Cannot write {shown}: {error.strerror}. Check that its folder is there, may be written to and "
            "has room. Nothing was changed."
        ) from error
    finally:
        with suppress(OSError):
            temporary.unlink()


def replace(source: Path, target: Path, check: Callable[[], None] = lambda: None) -> Path:
    """Rename `source` to `target`, replacing any file there. `check` runs before each try, and may raise.

    Windows refuses while another program has either file open. Virus scanners and indexers open each new
    file for a moment, so there the rename is retried for a second.
    """
    delays = list(_RETRY_DELAYS)
    while True:
        check()
        try:
            return source.replace(target)
        except PermissionError as error:
            if not delays:
                if sys.platform == "win32":  # The system's message is "Access is denied".
                    error.strerror = "it is open in another program, or may not be replaced"
                raise
        time.sleep(delays.pop(0))


def sync_folder(folder: Path) -> None:
    """Make a rename in a folder survive a power cut, on systems that can open a folder."""
    with suppress(OSError):
        handle = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)
