"""Tell a whole album in one file from a song."""

import os
import re
from collections import Counter
from functools import lru_cache
from pathlib import Path, PureWindowsPath

from graphtag.errors import InputError
from graphtag.loaders.sources.matching import loosely
from graphtag.loaders.tags.fields import StoredFields
from graphtag.loaders.text import read_text

_MAX_BYTES = 1_000_000
# INDEX 01 starts a track. A TRACK line does not: its gap may lie at the end of the file before.
_COMMAND = re.compile(r'^[ \t]*(?:FILE[ \t]+(?:"([^"\n]*)"|(\S+))|INDEX[ \t]+0?1[ \t])', re.I | re.M)


def is_whole_album(path: str, fields: StoredFields) -> bool:
    """Whether a cue sheet in the file or beside it starts several tracks in this file."""
    block = getattr(fields.audio, "cuesheet", None)
    if block is not None and len(block.tracks) > 2:  # The last is the lead-out.
        return True
    if any(max(_tracks(sheet).values(), default=0) > 1 for sheet in fields.stored("cuesheet")):
        return True
    file = Path(path)
    try:
        albums = _albums(file.parent, file.parent.stat().st_mtime_ns)
    except OSError:
        return False
    return loosely(file.stem) in albums or loosely(file.name) in albums


def _tracks(sheet: str) -> Counter[str]:
    """How many tracks start in each file that the sheet names."""
    tracks: Counter[str] = Counter()
    name = ""
    for command in _COMMAND.finditer(sheet):
        if command.lastindex:
            name = command[command.lastindex]
        else:
            tracks[name] += 1
    return tracks


@lru_cache(maxsize=64)
def _albums(folder: Path, mtime_ns: int) -> frozenset[str]:
    """The stems of a folder's albums. A sheet often names the WAV from which a FLAC was made."""
    stems = set()
    for name in os.listdir(folder):  # noqa: PTH208 - no Path for each of 100,000 names
        if not name.lower().endswith(".cue") or not (folder / name).is_file():
            continue
        try:
            tracks = _tracks(read_text(folder / name, "cue sheet", _MAX_BYTES))
        except InputError:
            continue
        albums = [PureWindowsPath(file).stem for file, count in tracks.items() if count > 1]
        stems.update(albums)
        if albums and len(tracks) == 1:  # The sheet and its file may have been renamed together.
            stems.add(name[: -len(".cue")])
    return frozenset(map(loosely, stems))
