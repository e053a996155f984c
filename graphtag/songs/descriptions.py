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
from graphtag.songs.albums import album_folder, split_disc, title_key
from graphtag.songs.artists import artist_key, performers
from graphtag.songs.attributes import ATTRIBUTES, Value
from graphtag.songs.relations import other_albums, relate, title_keys
from graphtag.store import artists, library, songs
from graphtag.store.connection import Transaction

Node = Mapping[str, Any]
Guessed = Container[tuple[str, Value | None]]  # the attributes, with their values, that graphtag wrote

RELATIONS_VERSION = 2  # Raise it with `READER_VERSION` when the rules for artists or albums change.
# What a file may have to identify a name, and the field that holds the name.
_IDENTIFIERS = {
    "artists": "artist",
    "artist_mbids": "artist",
    "album_artist_mbids": "album_artist",
    "album_mbid": "album",
}
# The properties that name a song's artists, that describe it on one album, and that decide any of its edges.
_CREDITS = ("artist", "title", "album_artist")
_TRACK = (*artists.TRACK_FIELDS, "album_key")
_RELATIONS = (*_TRACK, "other_albums", "relations_version")


def describe_songs(tx: Transaction, nodes: Sequence[Node], guessed: Mapping[str, Guessed] = {}) -> None:
    """Store the descriptions of songs as `files.of_songs` gives them, with their artists and albums.

    `guessed` has, by song, the attributes and values that graphtag wrote into its files.
    """
    pairs = [(song, _description(song, guessed.get(song["id"], ()))) for song in nodes]
    songs.describe(tx, [new for song, new in pairs if _differ(song, new, new)])
    changed = _update_relations(tx, pairs)
    existing = ((song, new) for song, new in pairs if "path" in song["stored"])
    if any(song["id"] in changed or _differ(song, new, ["missing", "span"]) for song, new in existing):
        library.touch(tx, "names")  # This outdates the cached credits. New songs alone do not.


def _update_relations(tx: Transaction, pairs: Sequence[tuple[Node, Node]]) -> set[str]:
    """Link the songs whose descriptions have changed, or that lack their edges, and return their ids."""
    changed, retagged, titles, others = {}, set(), set(), {}
    for song, new in pairs:
        id, lacks_album = song["id"], bool(new["album_key"]) != song["has_album"]
        lacks_artists = not song["has_artists"] and any(performers(*map(new.get, _CREDITS)))
        if lacks_artists or _differ(song, new, _CREDITS):
            retagged.add(id)
        if id in retagged or lacks_album or _differ(song, new, _RELATIONS):
            changed[id] = new
            titles |= title_keys(song["stored"])
        if _differ(song, new, ["other_albums"]):
            others[id] = other_albums(new)
    artists.save_other_albums(tx, others)
    if changed:
        relate(tx, list(changed.values()), retagged=retagged, former_titles=titles)
    return set(changed)


def _differ(song: Node, new: Node, names: Iterable[str]) -> bool:
    """Return whether a new description differs from the stored one in any of these properties."""
    return any(song["stored"].get(name) != new.get(name) for name in names)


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
        "relations_version": RELATIONS_VERSION,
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
    values = {name: _first(nodes, name) for name in ("artist", "album_artist", "track", "compilation")} | {
        "album": album,
        "path": path,
        "path_bytes": None if path == file["path"] else file["path_bytes"],
        "span": file.get("span"),
        "shelf": None,  # This and the next are properties of format 1, which None removes.
        "whole_album": None,
        "title": _first(nodes, "title") or PurePath(path).stem,
        "disc": split_disc(album or "")[1] or _first(nodes, "disc") or album_folder(path)[1],
    }
    return values | _identifiers(files, values)


def _identifiers(files: Sequence[Node], names: Node) -> dict[str, Any]:
    """Return `ARTISTS` and the ids from the files that agree with a song's names. A table may give others."""

    def agreeing(field: str) -> Iterable[Node]:
        return (file for file in files if artist_key(file.get(field) or "") == artist_key(names[field] or ""))

    return {name: _first(agreeing(field), name) for name, field in _IDENTIFIERS.items()}


def _attributes(song: Node, nodes: Sequence[Node], guessed: Guessed) -> dict[str, Any]:
    """Return each attribute from the first node that has it, or else graphtag's estimate.

    A value that graphtag itself wrote into a file still counts as an estimate. The year of a reissue, which
    a DJ program copies from the file, gives way to the file's original year.
    """
    stored = dict(song["stored"])
    if "estimated" not in stored:  # In format 1, the tempo was always graphtag's estimate.
        stored.setdefault("estimated_bpm", stored.get("bpm"))
    values: dict[str, Any] = {"estimated": [], "estimated_bpm": stored.get("estimated_bpm")}
    for name, attribute in ATTRIBUTES.items():
        marked = {attribute.parse(text) for file in song["files"] for text in file.get(f"guessed_{name}", ())}
        reissued = {file.get("reissue_year") for file in song["files"] if name == "year"}
        stated = filter(None, (node.get(name) for node in nodes if node.get(name) not in reissued))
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
