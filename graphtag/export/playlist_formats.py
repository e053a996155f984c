"""Format playlists as M3U or as Rekordbox XML, with each file named so that its player finds it."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from urllib.parse import quote
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from graphtag.loaders.sources.playlists import HEADER
from graphtag.loaders.text import one_line
from graphtag.players import Player
from graphtag.results import Song

ENDING = ".xml"  # of Rekordbox's playlists
_PRODUCT = b'<PRODUCT Name="graphtag"'
_NOT_XML = re.compile("[\ufffe\uffff]")

_URL = re.compile(r"[a-z][a-z0-9+.-]+://", re.IGNORECASE)
_WINDOWS_ROOT = re.compile(r"[a-z]:|\\\\", re.IGNORECASE)
# What a line or UTF-8 cannot hold, and what players strip or take for a path separator.
_NEEDS_URI = re.compile(r"[\x00-\x1f\x85\u2028\u2029\udc80-\udcff]|\s\Z" + (r"|\\" if os.sep == "/" else ""))
# At the start of a relative path, these would pass for a comment, an option or an address.
_NEEDS_DOT = re.compile(r"[#\s~\ufeff\[<-]|[^/\\]*:")


class Locator:
    """A way to name files in a playlist: relative to the folder `start`, or in full without one.

    With a `root`, files are named in full with the root in place of `start`. With `inside`, only the files
    under `start` are affected, and other files keep their full paths.
    """

    def __init__(self, start: str | None = None, *, root: str | None = None, inside: bool = False) -> None:
        self._start, self._root, self._inside = start, root, inside
        self._folder = cache(self._relative_folder)

    def relative(self, path: str) -> str | None:
        """Return the path from `start`, with `/` between its parts, or None if it is to be named in full."""
        folder, name = os.path.split(path)
        prefix = self._folder(folder)
        return None if prefix is None or self._root else prefix + name

    def full(self, path: str) -> str:
        """Return the full path as the player sees it. If the root is a URL, so is the result."""
        folder, name = os.path.split(path)
        prefix = self._folder(folder)
        if not self._root or prefix is None:
            return path
        root = self._root.rstrip("/\\")
        if _URL.match(self._root):
            return f"{root}/{quote(os.fsencode(prefix + name))}"
        joined = f"{root}/{prefix}{name}"
        return joined.replace("/", "\\") if _WINDOWS_ROOT.match(root) else joined

    def uri(self, path: str, host: str = "") -> str:
        """Return the full path as a URI, which can hold any name."""
        full = self.full(path)
        if _URL.match(full):
            return full
        if _WINDOWS_ROOT.match(full):
            full = full.replace("\\", "/")
        return f"file://{host}/{quote(os.fsencode(full.removeprefix('/')), safe='/:')}"

    def _relative_folder(self, folder: str) -> str | None:
        """Return the path from `start` to a folder as a prefix for file names, or None if unusable."""
        if self._start is None or os.path.splitdrive(self._start)[0] != os.path.splitdrive(folder)[0]:
            return None
        prefix = f"{os.path.relpath(folder, self._start).replace(os.sep, '/')}/".removeprefix("./")
        return None if self._inside and prefix.startswith("../") else prefix


# M3U


def format_m3u(
    songs: Iterable[Song], locator: Locator, player: Player, *, title: str | None = None
) -> tuple[bytes, list[Song]]:
    """Return the playlist in UTF-8, and its songs, without cue tracks that the player cannot play."""
    lines, listed = [HEADER], []
    if title:
        lines.append(f"#PLAYLIST:{one_line(title)}")
    for song in songs:
        path, span = song.path, song.span
        entry = _cue_track(path, span, locator, player) if span else _location(path, locator)
        if entry:
            lines += [f"#EXTINF:{round(song.duration)},{one_line(song.name)}", entry]
            listed.append(song)
    return "\n".join([*lines, ""]).encode(), listed


def _location(path: str, locator: Locator) -> str:
    """Return the line that names a file."""
    relative = locator.relative(path)
    if _NEEDS_URI.search(relative or path):
        return locator.uri(path)
    if relative is None:
        return locator.full(path)
    return f"./{relative}" if _NEEDS_DOT.match(relative) else relative


def _cue_track(path: str, span: tuple[float, float], locator: Locator, player: Player) -> str | None:
    """Return the entry for a track of an album that is one file, or None if the player cannot play it."""
    start, end = span
    if player.cue_tracks == "vlc":
        options = f"#EXTVLCOPT:start-time={start:.3f}\n#EXTVLCOPT:stop-time={end:.3f}"
        return f"{options}\n{_location(path, locator)}"
    if player.cue_tracks == "mpv":
        place = locator.uri(path) if _NEEDS_URI.search(path) else locator.full(path)
        return f"edl://%{len(place.encode())}%{place},{start:.3f},{end - start:.3f}"
    if player.cue_tracks == "mpd":
        from graphtag.loaders.tags.cuesheets import sheet_track

        if track := sheet_track(path, start):
            sheet, number = track
            return f"{_location(sheet, locator)}/track{number:04}"
    return None


# Rekordbox XML


def format_rekordbox(
    playlists: Mapping[str, Sequence[Song]], locator: Locator
) -> tuple[bytes, dict[str, list[Song]]]:
    """Return the XML that Rekordbox shows under "rekordbox xml", and each playlist's songs in it.

    Cue tracks are left out, as the format cannot name a part of a file.
    """
    listed = {name: [song for song in songs if not song.span] for name, songs in playlists.items()}
    tracks = {song.id: song for songs in listed.values() for song in songs}
    numbers = {id: str(number) for number, id in enumerate(tracks, 1)}
    root = Element("DJ_PLAYLISTS", Version="1.0.0")
    SubElement(root, "PRODUCT", Name="graphtag", Version="1", Company="graphtag")
    collection = SubElement(root, "COLLECTION", Entries=str(len(tracks)))
    for id, song in tracks.items():
        location = locator.uri(song.path, "localhost")
        SubElement(
            collection, "TRACK", {"TrackID": numbers[id], **_track_attributes(song), "Location": location}
        )
    top = SubElement(SubElement(root, "PLAYLISTS"), "NODE", Type="0", Name="ROOT", Count=str(len(listed)))
    for name, songs in listed.items():
        node = SubElement(top, "NODE", Name=_xml_text(name), Type="1", KeyType="0", Entries=str(len(songs)))
        node.extend(Element("TRACK", Key=numbers[song.id]) for song in songs)
    indent(root)
    return b'<?xml version="1.0" encoding="UTF-8"?>\n' + tostring(root, "unicode").encode() + b"\n", listed


def is_graphtags(path: Path) -> bool:
    """Return whether graphtag wrote this XML file."""
    with suppress(OSError), path.open("rb") as file:
        return _PRODUCT in file.read(200)
    return False


def _track_attributes(song: Song) -> dict[str, str]:
    """Return a song's attributes without estimates, which Rekordbox would hand back as the owner's."""
    fields = {
        "Name": song.title,
        "Artist": song.artist,
        "Album": song.album,
        "TotalTime": round(song.duration),
        "Year": song.year,
        "AverageBpm": song.bpm and "bpm" not in song.estimated and f"{song.bpm:.2f}",
        "Tonality": "key" not in song.estimated and song.key,
    }
    return {name: _xml_text(str(value)) for name, value in fields.items() if value}


def _xml_text(text: str) -> str:
    return _NOT_XML.sub("", one_line(text))
