"""Playlists as the XML that Rekordbox shows under "rekordbox xml" in its tree."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from graphtag.loaders.text import one_line
from graphtag.playlists.locations import Locator
from graphtag.results import Song

ENDING = ".xml"
_PRODUCT = b'<PRODUCT Name="graphtag"'
_NOT_XML = re.compile("[\ufffe\uffff]")


def format_rekordbox(
    playlists: Mapping[str, Sequence[Song]], locator: Locator
) -> tuple[bytes, dict[str, list[Song]]]:
    """The XML, and each playlist's songs in it. A track of an album that is one file cannot be named."""
    listed = {name: [song for song in songs if not song.span] for name, songs in playlists.items()}
    tracks = {song.id: song for songs in listed.values() for song in songs}
    numbers = {id: str(number) for number, id in enumerate(tracks, 1)}
    root = Element("DJ_PLAYLISTS", Version="1.0.0")
    SubElement(root, "PRODUCT", Name="graphtag", Version="1", Company="graphtag")
    collection = SubElement(root, "COLLECTION", Entries=str(len(tracks)))
    for id, song in tracks.items():
        location = locator.uri(song.path, "localhost")
        SubElement(collection, "TRACK", {"TrackID": numbers[id], **_fields(song), "Location": location})
    top = SubElement(SubElement(root, "PLAYLISTS"), "NODE", Type="0", Name="ROOT", Count=str(len(listed)))
    for name, songs in listed.items():
        node = SubElement(top, "NODE", Name=_text(name), Type="1", KeyType="0", Entries=str(len(songs)))
        node.extend(Element("TRACK", Key=numbers[song.id]) for song in songs)
    indent(root)
    return b'<?xml version="1.0" encoding="UTF-8"?>\n' + tostring(root, "unicode").encode() + b"\n", listed


def is_graphtags(path: Path) -> bool:
    with suppress(OSError), path.open("rb") as file:
        return _PRODUCT in file.read(200)
    return False


def _fields(song: Song) -> dict[str, str]:
    """No estimate is given: it would come back in the next export as the owner's own number."""
    fields = {
        "Name": song.title,
        "Artist": song.artist,
        "Album": song.album,
        "TotalTime": round(song.duration),
        "Year": song.year,
        "AverageBpm": song.bpm and "bpm" not in song.estimated and f"{song.bpm:.2f}",
        "Tonality": "key" not in song.estimated and song.key,
    }
    return {name: _text(str(value)) for name, value in fields.items() if value}


def _text(text: str) -> str:
    return _NOT_XML.sub("", one_line(text))
