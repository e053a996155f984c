"""Replace a file by an edited copy, so that at any moment it is either wholly old or wholly new."""

import hashlib
import os
import shutil
import stat
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from graphtag.atomic import replace, sync_folder
from graphtag.errors import WriteError

_CHANGED = "another program changed it meanwhile"
_PREFIX, _SUFFIX = ".graphtag-", ".tmp"  # of a copy's name


@contextmanager
def replacing(file: Path, expected: os.stat_result, check: Callable[[Path], None]) -> Iterator[BinaryIO]:
    """Yield a copy to edit, which replaces the file if it passes `check` and the file is as `expected`."""
    check_writable(file, expected)
    clean_up(file)
    copy = temporary_for(file)
    copy.touch(mode=0o600, exist_ok=False)
    try:
        _copy(file, copy, expected)
        with copy.open("r+b") as edited:
            yield edited
            edited.flush()
            os.fsync(edited.fileno())
        finished = copy.stat()  # On FAT and exFAT, a file's inode number settles only with its content.
        check(copy)
        if _attributes(copy) != _attributes(file):
            raise WriteError("a copy cannot have the same owner, permissions and extended attributes")
        if not os.path.samestat(copy.stat(), finished):
            raise WriteError(_CHANGED)
        replace(copy, file, check=lambda: check_writable(file, expected))
    except BaseException:
        clean_up(file)
        raise
    sync_folder(file.parent)


def temporary_for(file: Path) -> Path:
    """Return the path of a file's copy. It is the same each time, and is not the name of an audio file."""
    return file.with_name(_PREFIX + hashlib.sha256(os.fsencode(file.name)).hexdigest()[:16] + _SUFFIX)


def is_temporary(name: str) -> bool:
    """Return whether a file name is one that `temporary_for` gives."""
    return name.startswith(_PREFIX) and name.endswith(_SUFFIX)


def clean_up(file: Path) -> None:
    """Remove the copy that a killed run left."""
    with suppress(OSError):
        temporary_for(file).unlink()


def check_writable(file: Path, expected: os.stat_result) -> None:
    """Raise WriteError if the file is no longer as `expected`, has other hard links or is read-only."""
    if _change_stamp(file.stat()) != _change_stamp(expected):
        raise WriteError(_CHANGED)
    if expected.st_nlink > 1:
        raise WriteError("it has other hard links, which would keep the old content")
    if not expected.st_mode & stat.S_IWUSR or not os.access(file, os.W_OK):
        raise WriteError("it is read-only")


def _copy(file: Path, copy: Path, expected: os.stat_result) -> None:
    """Copy a file with its owner, permissions and extended attributes, as far as the system allows."""
    if sys.platform == "darwin":  # Python does not copy Finder tags, other extended attributes or ACLs.
        copied = subprocess.run(["/bin/cp", "-p", file, copy], capture_output=True)
        if copied.returncode:
            reason = copied.stderr.decode(errors="replace").strip()
            raise WriteError(f"it cannot be copied with its permissions and attributes ({reason})")
    elif sys.platform == "win32":  # From Python 3.12 this copies alternate data streams too.
        shutil.copy2(file, copy)
    else:
        shutil.copyfile(file, copy)
        with suppress(OSError):  # Shares with fixed owners and modes refuse. The comparison reports a loss.
            shutil.copystat(file, copy)
    if hasattr(os, "listxattr"):  # A copy may inherit an ACL from the folder that the file does not have.
        for name in _xattrs(copy).keys() - _xattrs(file).keys():
            os.removexattr(copy, name)
    made = copy.stat()
    if hasattr(os, "chown") and (made.st_uid, made.st_gid) != (expected.st_uid, expected.st_gid):
        with suppress(PermissionError):  # The comparison of attributes reports it.
            os.chown(copy, expected.st_uid, expected.st_gid)
            copy.chmod(stat.S_IMODE(expected.st_mode))


def _xattrs(file: Path) -> dict[str, bytes]:
    """Return the extended attributes, except those that the kernel derives from the content."""
    try:
        names = os.listxattr(file) if hasattr(os, "listxattr") else []
    except OSError:  # The file system has none.
        return {}
    return {name: os.getxattr(file, name) for name in names if name not in ("security.ima", "security.evm")}


def _attributes(file: Path) -> tuple[object, ...]:
    status = file.stat()
    return status.st_mode, status.st_uid, status.st_gid, _xattrs(file)


def _change_stamp(status: os.stat_result) -> tuple[int, ...]:
    """Return the parts of a file's status that show whether it has changed."""
    ctime = 0 if sys.platform == "win32" else status.st_ctime_ns  # There, stat and fstat differ on it.
    return status.st_size, status.st_mtime_ns, ctime, status.st_nlink
