"""A song's title, artists, album, attributes and paths, from what its files and other sources say."""

import json
from collections.abc import Container, Iterable, Mapping, Sequence
from math import inf
from operator import itemgetter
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
_TRACK = ("album", "album_artist", "artist", "folder", "disc", "track", "year", "compilation", "album_key")
_PLACE = (*_TRACK, "other_albums")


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
    others = {new["id"]: _other_albums(new) for song, new in placed if _differ(song, new, ["other_albums"])}
    artists.save_other_albums(tx, others)
    titles = {
        title for song, new in placed for values in (song["stored"], new) for title in title_keys(values)
    }
    regroup_albums(tx, titles, [song["id"] for song, _ in placed])
    changed = {*credited, *(song["id"] for song, _ in placed)}
    known = ((song, new) for song, new in pairs if "path" in song["stored"])
    if any(song["id"] in changed or _differ(song, new, ["missing", "span"]) for song, new in known):
        library.touch(tx, "names")


def title_keys(song: Node) -> set[str]:
    """Return the keys of the titles of all the albums that a song is on."""
    return {key for track in (song, *_other_albums(song)) if (key := track.get("album_key"))}


def _other_albums(song: Node) -> list[Node]:
    return list(json.loads(song.get("other_albums") or "[]"))


def regroup_albums(tx: Transaction, titles: Iterable[str], ids: Sequence[str] = ()) -> None:
    """Apply the rule for albums to the songs with these title keys. The songs in `ids` may have left one."""
    if keys := sorted(titles):
        artists.save_albums(tx, group_albums(artists.album_tracks(tx, keys)), keys, ids)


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
        first, *later = _releases(files)
        values |= _names(first[0], [*sources, *first]) | _attributes(
            song, [*sources, *first, *files], guessed
        )
        tracks = [_track(release, sources) for release in later]
        values["other_albums"] = json.dumps(tracks) if tracks else None
    else:
        values = dict(song["stored"]) | values | {"estimated": song["stored"].get("estimated", [])}
    return values | _search_keys(values)


def _releases(files: Sequence[Node]) -> list[list[Node]]:
    """Group a song's files by album, the earliest first. Those that name no album go with that one."""
    albums: dict[str | None, list[Node]] = {}
    for file in files:
        albums.setdefault(title_key(file.get("album")), []).append(file)
    loose = albums.pop(None, [])
    first, *later = sorted(albums.values(), key=lambda some: _first(some, "year") or inf) or [[]]
    return [sorted([*first, *loose], key=itemgetter("path")), *later]


def _track(files: Sequence[Node], sources: Sequence[Node]) -> dict[str, Any]:
    """Describe a song as it stands on one of its later albums."""
    values = _names(files[0], [*sources, *files]) | {"year": _first(files, "year")}
    values |= _search_keys(values)
    return {name: values[name] for name in _TRACK if values[name] is not None}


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
