"""A song's title, artists, album, attributes and paths, from what its files and other sources say."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import PurePath
from typing import Any

from graphtag.names import printable
from graphtag.songs.albums import album_folder, group_albums, split_disc, title_key
from graphtag.songs.artists import artist_key, performers
from graphtag.songs.attributes import ATTRIBUTES
from graphtag.store import artists, library, songs
from graphtag.store.connection import Transaction

Node = Mapping[str, Any]
_CREDITS = ("artist", "title", "album_artist")
_PLACE = ("album", "album_artist", "artist", "folder", "disc", "track", "year", "compilation", "album_key")


def describe_songs(tx: Transaction, found: Sequence[Node]) -> None:
    """Store the descriptions of songs as `files.of_songs` gives them, with their artists and albums."""
    pairs = [(song["stored"], _description(song)) for song in found]
    songs.describe(tx, [new for old, new in pairs if _differ(old, new, new)])
    credited = [new for old, new in pairs if _differ(old, new, _CREDITS)]
    placed = [(old, new) for old, new in pairs if _differ(old, new, _PLACE)]
    if credited:
        artists.credit(tx, {song["id"]: _performers(song) for song in credited})
    regroup_albums(
        tx, {song.get("album_key") for pair in placed for song in pair}, [n["id"] for _, n in placed]
    )
    if credited or placed or any(_differ(old, new, ["missing", "span"]) for old, new in pairs):
        library.touch(tx, "names")


def regroup_albums(tx: Transaction, titles: Iterable[str | None], ids: Sequence[str] = ()) -> None:
    """Apply the rule for albums to the songs with these title keys. The songs in `ids` may have left one."""
    if keys := sorted(filter(None, titles)):
        artists.save_albums(tx, group_albums(artists.album_tracks(tx, keys)), ids)


def _differ(old: Node, new: Node, names: Iterable[str]) -> bool:
    """A song without `estimated` is new, or was last described before artists and albums were nodes."""
    return "estimated" not in old or any(old.get(name) != new.get(name) for name in names)


def _performers(song: Node) -> list[artists.Performer]:
    main, guests = performers(*(song.get(name) for name in _CREDITS))
    return [artists.Performer(artist_key(name), name, name in guests) for name in (*main, *guests)]


def _description(song: Node) -> dict[str, Any]:
    """A source's word beats the file's. A song whose files are lost keeps what they last said."""
    present = [file for file in song["files"] if file["state"] == "present"]
    files = present or [file for file in song["files"] if file["state"] != "moved"]
    is_track = any(file.get("span") for file in files)  # Sources name a file, and so speak of all its tracks.
    sources = [] if is_track else sorted(song["statements"], key=lambda statement: statement["source"])
    values = {
        "id": song["id"],
        "paths": [printable(file["path"]) for file in present],
        "missing": not present,
    }
    if files:
        values |= _names(files[0], [*sources, *files]) | _attributes(song, [*sources, *files])
    else:
        values = dict(song["stored"]) | values | {"estimated": song["stored"].get("estimated", [])}
    return values | _search_keys(values)


def _first(nodes: Iterable[Node], name: str) -> Any:
    return next((node[name] for node in nodes if node.get(name)), None)


def _names(file: Node, nodes: Sequence[Node]) -> dict[str, Any]:
    path = printable(file["path"])
    values = {
        name: _first(nodes, name) for name in ("artist", "album", "album_artist", "track", "compilation")
    }
    return values | {
        "path": path,
        "path_bytes": None if path == file["path"] else file["path_bytes"],
        "span": file.get("span"),
        "title": _first(nodes, "title") or PurePath(path).stem,
        "disc": split_disc(values["album"] or "")[1] or _first(nodes, "disc") or album_folder(path)[1],
    }


def _attributes(song: Node, nodes: Sequence[Node]) -> dict[str, Any]:
    stored = dict(song["stored"])
    if "estimated" not in stored:  # In format 1, the tempo was always graphtag's estimate.
        stored.setdefault("estimated_bpm", stored.get("bpm"))
    values: dict[str, Any] = {"estimated": [], "estimated_bpm": stored.get("estimated_bpm")}
    for name in ATTRIBUTES:
        given = _first(nodes, name)
        values[name] = given or stored.get(f"estimated_{name}")
        if values[name] and not given:
            values["estimated"].append(name)
    return values


def _search_keys(song: Node) -> dict[str, Any]:
    """Folder names stand in for a missing artist."""
    stand_ins = [] if song.get("artist") else PurePath(song["path"]).parts[-3:-1]
    names = [song.get("artist"), song["title"], song.get("album"), *stand_ins]
    return {
        "folder": album_folder(song["path"])[0],
        "album_key": title_key(song.get("album")),
        "words": songs.searchable(" ".join(filter(None, names))),
    }
