"""Format playlists as the XML that Rekordbox shows under "rekordbox xml"."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from copy import deepcopy
from itertools import count
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from graphtag.loaders.text import one_line
from graphtag.results import Song

ENDING = ".xml"
_PRODUCT = b'<PRODUCT Name="graphtag"'
NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


class XmlPlaylist(NamedTuple):
    """A playlist, with a `TRACK` element for each entry."""

    name: str
    folders: tuple[str, ...]  # from the top down
    tracks: Sequence[Element]


def format_xml(playlists: Sequence[XmlPlaylist]) -> bytes:
    """Return a document with the playlists in their folders, and each of their tracks once."""
    tracks = _numbered(track for playlist in playlists for track in playlist.tracks)
    root = Element("DJ_PLAYLISTS", Version="1.0.0")
    SubElement(root, "PRODUCT", Name="graphtag", Version="1", Company="graphtag")
    SubElement(root, "COLLECTION", Entries=str(len(tracks))).extend(tracks.values())
    nodes = {tuple[str, ...](): SubElement(SubElement(root, "PLAYLISTS"), "NODE", Type="0", Name="ROOT")}

    def folder(path: tuple[str, ...]) -> Element:
        if path not in nodes:
            nodes[path] = SubElement(folder(path[:-1]), "NODE", Type="0", Name=_xml_text(path[-1]))
        return nodes[path]

    for name, folders, entries in playlists:
        size = str(len(entries))
        node = SubElement(folder(folders), "NODE", Name=_xml_text(name), Type="1", KeyType="0", Entries=size)
        node.extend(
            Element("TRACK", Key=tracks[entry.attrib["Location"]].attrib["TrackID"]) for entry in entries
        )
    for node in nodes.values():
        node.set("Count", str(len(node)))
    indent(root)
    return b'<?xml version="1.0" encoding="UTF-8"?>\n' + tostring(root, "unicode").encode() + b"\n"


def new_track(song: Song, location: str) -> Element:
    """Return the element for a song that Rekordbox does not have yet, with its file's genre and comment.

    Estimates are left out, since Rekordbox would hand them back as the owner's.
    """
    fields = {
        "Name": song.title,
        "Artist": song.artist,
        "Album": song.album,
        **_genre_and_comment(song.path),
        "TotalTime": round(song.duration),
        "Year": song.year,
        "AverageBpm": song.bpm and "bpm" not in song.estimated and f"{song.bpm:.2f}",
        "Tonality": "key" not in song.estimated and song.key,
    }
    texts = {name: _xml_text(one_line(str(value))) for name, value in fields.items() if value}
    return Element("TRACK", texts, Location=location)


def is_graphtags(path: Path) -> bool:
    """Return whether graphtag wrote this XML file."""
    with suppress(OSError), path.open("rb") as file:
        return _PRODUCT in file.read(200)
    return False


def _numbered(tracks: Iterable[Element]) -> dict[str, Element]:
    """Return a copy of each track by its location. A track keeps its id, unless it has none of its own."""
    copies = {
        location: deepcopy(track) for location, track in {t.attrib["Location"]: t for t in tracks}.items()
    }
    owners = {track.get("TrackID"): track for track in copies.values() if track.get("TrackID")}
    free_ids = (id for id in map(str, count(1)) if id not in owners)
    for track in copies.values():
        if owners.get(track.get("TrackID")) is not track:
            track.set("TrackID", next(free_ids))
    return copies


def _genre_and_comment(path: str) -> dict[str, str]:
    from graphtag.loaders.tags.fields import StoredFields

    with suppress(OSError), Path(path).open("rb") as file:
        fields = StoredFields(file)
        return {"Genre": "; ".join(fields.shown("genre")), "Comments": " ".join(fields.shown("comment")[:1])}
    return {}


def _xml_text(text: str) -> str:
    return NOT_XML.sub("", text)
