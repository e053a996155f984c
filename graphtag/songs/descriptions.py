"""A song's title, artist, album and paths, from what its files and other sources say."""

from collections.abc import Mapping, Sequence
from pathlib import PurePath
from typing import Any

from graphtag.names import printable
from graphtag.store import library, songs
from graphtag.store.connection import Transaction

Node = Mapping[str, Any]


def describe_songs(tx: Transaction, found: Sequence[Node]) -> None:
    """Store the descriptions of songs as `files.of_songs` gives them."""
    songs.describe(tx, [_description(song) for song in found])
    library.touch(tx, "names")


def _description(song: Node) -> dict[str, Any]:
    """A table's artist and title beat the file's. File and folder names stand in for search."""
    present = [file for file in song["files"] if file["state"] == "present"]
    values = {
        "id": song["id"],
        "paths": [printable(file["path"]) for file in present],
        "missing": not present,
    }
    if not present:
        return values
    tables = sorted(song["statements"], key=lambda said: said["source"])

    def first(field: str) -> str | None:
        return next((node[field] for node in (*tables, *present) if node.get(field)), None)

    main = present[0]
    path = PurePath(printable(main["path"]))
    title, artist, album = first("title") or path.stem, first("artist"), first("album")
    stand_ins = [] if artist else path.parts[-3:-1]
    return values | {
        "path": str(path),
        "path_bytes": None if str(path) == main["path"] else main["path_bytes"],
        "title": title,
        "artist": artist,
        "album": album,
        "album_artist": first("album_artist"),
        "shelf": f"{album}\n{first('album_artist') or path.parent}" if album else str(path.parent),
        "whole_album": any(file["whole_album"] for file in present),
        "words": songs.searchable(" ".join(filter(None, [artist, title, album, *stand_ins]))),
    }
