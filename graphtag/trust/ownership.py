"""Keeps root from leaving files in a user's library, which would lock that user out."""

import os
import sys
from pathlib import Path

from graphtag.errors import InputError
from graphtag.names import printable


def refuse_root(library: Path) -> None:
    """Raise InputError if root is about to write among another user's files.

    Under sudo that includes a library yet to be made, and the home folder, which sudo may keep: the signing
    key and the downloads go there. A root that logged in, as in a container, may make a library anywhere.
    """
    if sys.platform == "win32" or os.geteuid() != 0:
        return
    places = [library]
    if "SUDO_UID" in os.environ:
        places = [next(path for path in (library, *library.parents) if path.exists()), Path.home()]
    for place in places:
        if place.exists() and (owner := place.stat().st_uid) != 0:
            raise InputError(
                f"{printable(str(place))} belongs to user {owner}, who could not use the files that root "
                "would leave there. Run graphtag as that user, without sudo."
            )
