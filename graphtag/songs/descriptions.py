"""A song's title, artists, album, attributes and paths, from what its files and other sources say."""

from collections.abc import Container, Iterable, Mapping, Sequence
from pathlib import PurePath
from typing import Any

from graphtag.names import printable
from graphtag.songs.albums import album_folder, group_albums, split_disc, title_key
from graphtag.songs.artists import artist_key, performers
from graphtag.songs.attributes import ATTRIBUTES, Value
from graphtag.store import artists, library, songs
from graphtag.store.connection import Transaction

Node = Mapping[str, Any]
Guessed = Container[tuple[str, Value | None]]
_CREDITS = ("artist", "title", "album_artist")
_PLACE = ("album", "album_artist", "artist", "folder", "disc", "track", "year", "compilation", "album_key")


def describe_songs(tx: Transaction, found: Sequence[Node], guessed: Mapping[str, Guessed] = {}) -> None:
    """Store the descriptions of songs as `files.of_songs` gives them, with their artists and albums.

    `guessed` has, by song, the attributes and values that graphtag wrote into its files.
    """
    pairs = [(song, _description(song, guessed.get(song["id"], ()))) for song in found]
    songs.describe(tx, [new for song, new in pairs if _differ(song, new, new)])
    credited = {
        song["id"]: _performers(new)
        for song, new in pairs
        if _differ(song, new, _CREDITS) or (not song["has_artists"] and _performers(new))
    }
    placed = [
        (song, new)
        for song, new in pairs
        if _differ(song, new, _PLACE) or bool(new["album_key"]) != song["has_album"]
    ]
    if credited:
        artists.credit(tx, credited)
    titles = {values.get("album_key") for song, new in placed for values in (song["stored"], new)}
    regroup_albums(tx, titles, [song["id"] for song, _ in placed])
    changed = {*credited, *(song["id"] for song, _ in placed)}
    known = ((song, new) for song, new in pairs if "path" in song["stored"])
    if any(song["id"] in changed or _differ(song, new, ["missing", "span"]) for song, new in known):
        library.touch(tx, "names")


def regroup_albums(tx: Transaction, titles: Iterable[str | None], ids: Sequence[str] = ()) -> None:
    """Apply the rule for albums to the songs with these title keys. The songs in `ids` may have left one."""
    if keys := sorted(filter(None, titles)):
        artists.save_albums(tx, group_albums(artists.album_tracks(tx, keys)), ids)


def _differ(song: Node, new: Node, names: Iterable[str]) -> bool:
    return any(song["stored"].get(name) != new.get(name) for name in names)


def _performers(song: Node) -> list[artists.Performer]:
    main, guests = performers(*(song.get(name) for name in _CREDITS))
    return [artists.Performer(artist_key(name), name, name in guests) for name in (*main, *guests)]


def _description(song: Node, guessed: Guessed) -> dict[str, Any]:
    """A source's word beats the file's. A song whose files are lost keeps what they last said."""
    present = [file for file in song["files"] if file["state"] == "present"]
    files = present or [file for file in song["files"] if file["state"] != "moved"]
    is_track = any(file.get("span") for file in files)  # Sources name a file, and so speak of all its tracks.
    sources = [] if is_track else sorted(song["statements"], key=lambda statement: statement["source"])
    values = {
        "id": song["id"],
        "paths": [printable(file["path"]) for file in present],
        "missing": not present,
        "duplicated": len(present) > 1 or None,
    }
    if files:
        values |= _names(files[0], [*sources, *files]) | _attributes(song, [*sources, *files], guessed)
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
        "shelf": None,  # Format 1 had these two.
        "whole_album": None,
        "title": _first(nodes, "title") or PurePath(path).stem,
        "disc": split_disc(values["album"] or "")[1] or _first(nodes, "disc") or album_folder(path)[1],
    }


def _attributes(song: Node, nodes: Sequence[Node], guessed: Guessed) -> dict[str, Any]:
    stored = dict(song["stored"])
    if "estimated" not in stored:  # In format 1, the tempo was always graphtag's estimate.
        stored.setdefault("estimated_bpm", stored.get("bpm"))
    values: dict[str, Any] = {"estimated": [], "estimated_bpm": stored.get("estimated_bpm")}
    for name, attribute in ATTRIBUTES.items():
        marked = {attribute.parse(text) for file in song["files"] for text in file.get(f"guessed_{name}", ())}
        given = _first(
            (n for n in nodes if n.get(name) not in marked and (name, n.get(name)) not in guessed), name
        )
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
