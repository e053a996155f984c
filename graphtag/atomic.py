"""Write a file beside its place and rename it, so that it is there whole or not at all."""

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

ENDING = ".partial"
_WAITS = (0.01, 0.04, 0.15, 0.8) if sys.platform == "win32" else ()  # seconds


@contextmanager
def drafted(
    path: Path, *, overwrite: bool, private: bool = False, durable: bool = True
) -> Iterator[BinaryIO]:
    """A file that becomes `path` once the block has ended well.

    A `private` one only its owner can read. A `durable` one outlasts a power cut.
    """
    shown, target = printable(str(path)), Path(os.path.realpath(path))
    draft = target.with_name(f"graphtag-{secrets.token_hex(4)}{ENDING}")
    try:
        if target.exists() and not target.is_file():
            raise InputError(f"{shown} is not an ordinary file. Name a file to write.")
        if target.exists() and not overwrite:
            raise FileExistsError
        mode = 0o600 if private else target.stat().st_mode & 0o777 if target.exists() else 0o666
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            yield file
            file.flush()
            if durable:
                os.fsync(file.fileno())
        if not overwrite:
            target.touch(exist_ok=False)  # Another program may have taken the name meanwhile.
        replace(draft, target)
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
            draft.unlink()


def replace(source: Path, target: Path, check: Callable[[], None] = lambda: None) -> Path:
    """Rename `source` to `target`, in place of any file there. `check` may raise before each try.

    Windows refuses while another program has either open. Virus scanners and indexers open each new file
    for a moment, so there it is tried for a second.
    """
    waits = list(_WAITS)
    while True:
        check()
        try:
            return source.replace(target)
        except PermissionError as error:
            if not waits:
                if sys.platform == "win32":  # Its own words are "Access is denied".
                    error.strerror = "it is open in another program, or may not be replaced"
                raise
        time.sleep(waits.pop(0))


def sync_folder(folder: Path) -> None:
    """Make a rename outlast a power cut, where the system can open a folder."""
    with suppress(OSError):
        handle = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)
