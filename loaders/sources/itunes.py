"""The XML library that iTunes and Apple Music export. It has no keys."""

import plistlib
from collections.abc import Sequence
from typing import Any
from xml.parsers.expat import ExpatError

from graphtag.errors import InputError, LimitError
from graphtag.loaders.scan import AUDIO_EXTENSIONS
from graphtag.loaders.sources.listing import (
    MAX_COLLECTION_BYTES,
    Listing,
    Playlist,
    collection_track,
    is_file,
)
from graphtag.loaders.sources.matching import absolute, folder_of
from graphtag.loaders.text import read_bytes
from graphtag.names import printable
from graphtag.results import Source

# The program's own lists, folders, and lists that a rule fills, which may test a field that graphtag wrote.
_AUTOMATIC = ("Master", "Distinguished Kind", "Folder", "Smart Info", "Genius Track ID")


def read(source: Source, separators: Sequence[str]) -> Listing:
    data = read_bytes(source.path, "iTunes library", MAX_COLLECTION_BYTES)
    try:
        return _listing(
            plistlib.loads(data.lstrip(), fmt=plistlib.FMT_XML), folder_of(source.path), separators
        )
    except LimitError:
        raise
    except (ExpatError, ValueError, LookupError, TypeError, AttributeError) as error:
        cause = f" ({error})" if isinstance(error, ExpatError | ValueError) else ""
        raise InputError(
            f"{printable(source.path)} is not an iTunes or Apple Music library in XML{cause}. "
            "Use File > Library > Export Library."
        ) from error


def _listing(library: dict[str, Any], folder: str, separators: Sequence[str]) -> Listing:
    tracks = {
        id: collection_track(
            absolute(location, folder),
            separators,
            genre=track.get("Genre", ""),
            comment=track.get("Comments", ""),
            bpm=track.get("BPM"),
            key=None,
        )
        for id, track in library["Tracks"].items()
        if is_file(location := track.get("Location", "")) and location.lower().endswith(AUDIO_EXTENSIONS)
    }
    lists = library.get("Playlists", [])
    folders = {one.get("Playlist Persistent ID"): str(one["Name"]) for one in lists if one.get("Folder")}
    playlists = []
    for one in lists:
        if not any(map(one.get, _AUTOMATIC)):
            ids = (str(item["Track ID"]) for item in one.get("Playlist Items", []))
            above = folders.get(one.get("Parent Persistent ID", ""), "")
            playlists.append(
                Playlist(str(one.get("Name", "")), above, [tracks[i].path for i in ids if i in tracks])
            )
    return Listing(list(tracks.values()), playlists)
