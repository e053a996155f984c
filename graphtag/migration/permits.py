"""Carry a library's trust over from release 0.2, which kept it as signatures in the file `permits`."""

import hmac
import shutil
from pathlib import Path

import platformdirs

from graphtag import trust


def convert_permits(library: Path) -> None:
    """Trust the library if its permits allowed everything, and then delete that release's cache."""
    if _allows_everything(library):
        trust.grant(library)
        shutil.rmtree(library / "cache", ignore_errors=True)
        (library / "permits").unlink(missing_ok=True)
    else:
        (library / "permits").replace(library / trust.TOKEN_FILE)  # a token that is not listed


def _allows_everything(library: Path) -> bool:
    """Return whether this user's key has signed "*" for the library's path or inode."""
    key = platformdirs.user_data_path("graphtag") / "key"
    if not key.exists():
        return False
    signatures = (library / "permits").read_text("ascii", "replace").split()
    messages = [ascii((place, "*")).encode() for place in (library.resolve(), library.stat().st_ino)]
    return any(hmac.new(key.read_bytes(), text, "sha256").hexdigest() in signatures for text in messages)
