"""The places outside a library that its owner has named, and that `update` may therefore write to.

The record is kept with the user's account. It is not in the library's folder or its backups, so a
library that someone else made brings no permission with it.
"""

import os
from collections.abc import Iterable
from pathlib import Path

import platformdirs

from graphtag.cache import digest
from graphtag.results import StrPath


def give(library: Path, places: Iterable[StrPath]) -> None:
    for place in places:
        record = _record(library, place)
        record.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        record.touch()


def withdraw(library: Path, place: StrPath) -> None:
    _record(library, place).unlink(missing_ok=True)


def is_given(library: Path, place: StrPath) -> bool:
    return _record(library, place).exists()


def _record(library: Path, place: StrPath) -> Path:
    name = digest(*(os.fsencode(os.path.realpath(path)) for path in (library, place)))
    return platformdirs.user_state_path("graphtag") / "consent" / name
