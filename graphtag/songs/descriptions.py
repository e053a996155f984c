"""Derive and store a song's description: its title, artists, album, attributes and paths.

A label source's statement beats the song's files, and those beat graphtag's own estimate. A song whose files
are on several albums is described by the earliest, and lists the others as JSON in `other_albums`.
"""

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
Guessed = Container[tuple[str, Value | None]]  # the attributes, with their values, that graphtag wrote

# The properties that decide a song's artists, its place on one album, and its places on all.
_CREDITS = ("artist", "title", "album_artist")
_TRACK = ("album", "album_artist", "artist", "folder", "disc", "track", "year", "compilation", "album_key")
_ALBUMS = (*_TRACK, "other_albums")


def describe_songs(tx: Transaction, nodes: Sequence[Node], guessed: Mapping[str, Guessed] = {}) -> None:
    """Store the descriptions of songs as `files.of_songs` gives them, with their artists and albums.

    `guessed` has, by song, the attributes and values that graphtag wrote into its files.
    """
    pairs = [(song, _description(song, guessed.get(song["id"], ()))) for song in nodes]
    songs.describe(tx, [new for song, new in pairs if _differ(song, new, new)])
    changed = _update_artists(tx, pairs) | _update_albums(tx, pairs)
    existing = ((song, new) for song, new in pairs if "path" in song["stored"])
    if any(song["id"] in changed or _differ(song, new, ["missing", "span"]) for song, new in existing):
        library.touch(tx, "names")  # This outdates the cached credits. New songs alone do not.


def regroup_albums(tx: Transaction, titles: Iterable[str], ids: Sequence[str] = ()) -> None:
    """Group the songs with these title keys into albums again. The songs in `ids` may have left one."""
    if keys := sorted(titles):
        artists.save_albums(tx, group_albums(artists.album_tracks(tx, keys)), keys, ids)


def title_keys(song: Node) -> set[str]:
    """Return the title keys of all the albums that a song is on."""
    return {key for track in (song, *_other_albums(song)) if (key := track.get("album_key"))}


def _update_artists(tx: Transaction, pairs: Sequence[tuple[Node, Node]]) -> set[str]:
    """Link the songs whose credits have changed to their artists, and return their ids."""
    credits = {
        song["id"]: _performers(new)
        for song, new in pairs
        if _differ(song, new, _CREDITS) or (not song["has_artists"] and _performers(new))
    }
    if credits:
        artists.credit(tx, credits)
    return set(credits)


def _update_albums(tx: Transaction, pairs: Sequence[tuple[Node, Node]]) -> set[str]:
    """Regroup the albums that songs may have joined or left, and return those songs' ids."""
    ids, titles, others = [], set(), {}
    for song, new in pairs:
        if _differ(song, new, _ALBUMS) or bool(new["album_key"]) != song["has_album"]:
            ids.append(song["id"])
            titles |= title_keys(song["stored"]) | title_keys(new)
        if _differ(song, new, ["other_albums"]):
            others[song["id"]] = _other_albums(new)
    artists.save_other_albums(tx, others)
    regroup_albums(tx, titles, ids)
    return set(ids)


def _differ(song: Node, new: Node, names: Iterable[str]) -> bool:
    """Return whether a new description differs from the stored one in any of these properties."""
    return any(song["stored"].get(name) != new.get(name) for name in names)


def _other_albums(song: Node) -> list[Node]:
    return list(json.loads(song.get("other_albums") or "[]"))


def _performers(song: Node) -> list[artists.Performer]:
    main, guests = performers(*(song.get(name) for name in _CREDITS))
    return [artists.Performer(artist_key(name), name, name in guests) for name in (*main, *guests)]


def _description(song: Node, guessed: Guessed) -> dict[str, Any]:
    """Return a song's properties. One whose files are lost keeps what they last held."""
    present = [file for file in song["files"] if file["state"] == "present"]
    files = present or [file for file in song["files"] if file["state"] != "moved"]
    # A statement is about a whole file, so it does not describe one track of a cue sheet.
    is_cue_track = any(file.get("span") for file in files)
    statements = [] if is_cue_track else sorted(song["statements"], key=itemgetter("source"))
    values = {
        "id": song["id"],
        "paths": [printable(file["path"]) for file in present],
        "missing": not present,
        "duplicated": len(present) > 1 or None,
    }
    if files:
        first, *later = _releases(files)
        values |= _names(first, statements) | _attributes(song, [*statements, *first, *files], guessed)
        tracks = [_other_track(release, statements) for release in later]
        values["other_albums"] = json.dumps(tracks) if tracks else None
    else:
        values = dict(song["stored"]) | values | {"estimated": song["stored"].get("estimated", [])}
    return values | _search_keys(values)


def _releases(files: Sequence[Node]) -> list[list[Node]]:
    """Group a song's files by album, the earliest first. Those that name no album go with that one."""
    albums: dict[str | None, list[Node]] = {}
    for file in files:
        albums.setdefault(title_key(file.get("album")), []).append(file)
    no_album = albums.pop(None, [])
    first, *later = sorted(albums.values(), key=lambda release: _first(release, "year") or inf) or [[]]
    return [sorted([*first, *no_album], key=itemgetter("path")), *later]


def _other_track(files: Sequence[Node], statements: Sequence[Node]) -> dict[str, Any]:
    """Describe a song as a track of one of its later albums."""
    values = _names(files, statements) | {"year": _first(files, "year")}
    values |= _search_keys(values)
    return {name: values[name] for name in _TRACK if values[name] is not None}


def _names(files: Sequence[Node], statements: Sequence[Node]) -> dict[str, Any]:
    """Return a song's path, title, artist and place on its album, from the files of one release."""
    file, nodes = files[0], [*statements, *files]
    path, album = printable(file["path"]), _first(nodes, "album")
    return {name: _first(nodes, name) for name in ("artist", "album_artist", "track", "compilation")} | {
        "album": album,
        "path": path,
        "path_bytes": None if path == file["path"] else file["path_bytes"],
        "span": file.get("span"),
        "shelf": None,  # This and the next are properties of format 1, which None removes.
        "whole_album": None,
        "title": _first(nodes, "title") or PurePath(path).stem,
        "disc": split_disc(album or "")[1] or _first(nodes, "disc") or album_folder(path)[1],
    }


def _attributes(song: Node, nodes: Sequence[Node], guessed: Guessed) -> dict[str, Any]:
    """Return each attribute from the first node that has it, or else graphtag's estimate.

    A value that graphtag itself wrote into a file still counts as an estimate.
    """
    stored = dict(song["stored"])
    if "estimated" not in stored:  # In format 1, the tempo was always graphtag's estimate.
        stored.setdefault("estimated_bpm", stored.get("bpm"))
    values: dict[str, Any] = {"estimated": [], "estimated_bpm": stored.get("estimated_bpm")}
    for name, attribute in ATTRIBUTES.items():
        marked = {attribute.parse(text) for file in song["files"] for text in file.get(f"guessed_{name}", ())}
        stated = filter(None, (node.get(name) for node in nodes))
        given = next(
            (value for value in stated if value not in marked and (name, value) not in guessed), None
        )
        values[name] = given or stored.get(f"estimated_{name}")
        if values[name] and not given:
            values["estimated"].append(name)
    return values


def _search_keys(song: Node) -> dict[str, Any]:
    """Return the properties by which a song is looked up. Folder names stand in for a missing artist."""
    stand_ins = [] if song.get("artist") else PurePath(song["path"]).parts[-3:-1]
    names = [song.get("artist"), song["title"], song.get("album"), *stand_ins]
    return {
        "folder": album_folder(song["path"])[0],
        "album_key": title_key(song.get("album")),
        "words": songs.searchable(" ".join(filter(None, names))),
    }


def _first(nodes: Iterable[Node], name: str) -> Any:
    """Return a property of the first node that has it, or None."""
    return next((node[name] for node in nodes if node.get(name)), None)
