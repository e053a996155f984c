"""The XML file that Rekordbox writes with File > Export Collection in xml format."""

import re
from collections.abc import Sequence
from typing import NamedTuple
from xml.etree.ElementTree import ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import XMLParser

from graphtag.errors import InputError, LimitError
from graphtag.loaders.labels import comment_tags, split_labels, unique_labels
from graphtag.loaders.sources.matching import absolute, folder_of
from graphtag.loaders.text import at_line, read_bytes
from graphtag.names import printable

MAX_XML_BYTES = 500_000_000
MAX_XML_DEPTH = 100
_PLAYLIST, _BY_LOCATION = "1", "1"  # a NODE's Type and KeyType
# Tracks of streaming services have locations such as file://localhostsoundcloud:tracks:123.
_STREAM = re.compile(r"(file://localhost/?)?(?!file:)[a-z][a-z0-9+.-]+:", re.IGNORECASE)


class Track(NamedTuple):
    path: str  # absolute, links not resolved
    genres: tuple[str, ...]
    tags: tuple[str, ...]  # My Tags and hashtags in the comment
    playlists: tuple[str, ...]  # their names, without their folders'


def read_rekordbox(path: str, *, separators: Sequence[str] = (";",)) -> list[Track]:
    """The collection's tracks that are files, each with the playlists that hold it."""
    collection = _parse(path)
    folder = folder_of(path)
    tracks = []
    for key, location, genre, comment in collection.tracks:
        if not location or _STREAM.match(location):
            continue
        names = collection.by_id.get(key, []) + collection.by_location.get(location, [])
        try:
            labels = split_labels([genre], separators), comment_tags([comment]), unique_labels(names)
        except LimitError as error:
            raise LimitError(f"{printable(str(path))}, track {key}: {error}") from error
        tracks.append(Track(absolute(location, folder), *map(tuple, labels)))
    return tracks


def _parse(path: str) -> "_Collection":
    collection = _Collection(printable(str(path)))
    parser = XMLParser(target=collection)
    data = read_bytes(path, "Rekordbox collection", MAX_XML_BYTES)
    try:
        parser.feed(data.lstrip())
        parser.close()
    except DefusedXmlException as error:
        raise LimitError(f"{collection.name} declares XML entities; the limit is none.") from error
    except ParseError as error:
        raise InputError(
            f"{at_line(path, error.position[0])}: this is not valid XML ({str(error).partition(':')[0]}). "
            "Export the collection from Rekordbox again."
        ) from error
    except (LookupError, ValueError) as error:
        if isinstance(error, InputError):
            raise
        raise InputError(
            f"{collection.name} is in an encoding that cannot be read. Save it as UTF-8."
        ) from error
    return collection


class _Collection:
    """A parser's target that keeps the labels, and none of the cue points and beat grids."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.tracks: list[tuple[str, str, str, str]] = []  # id, location, genre, comment
        self.by_id: dict[str, list[str]] = {}
        self.by_location: dict[str, list[str]] = {}
        self._open: list[tuple[str, dict[str, str]]] = []

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        if not self._open and tag != "DJ_PLAYLISTS":
            raise InputError(
                f"{self.name} is not a Rekordbox collection. Use File > Export Collection in xml format."
            )
        if len(self._open) >= MAX_XML_DEPTH:
            raise LimitError(f"{self.name} is nested deeper than the limit of {MAX_XML_DEPTH} levels.")
        if tag == "TRACK":
            self._track(attributes, *self._open[-1])
        self._open.append((tag, attributes))

    def end(self, tag: str) -> None:
        self._open.pop()

    def close(self) -> None:
        """The parser requires this of its target."""

    def _track(self, track: dict[str, str], parent: str, node: dict[str, str]) -> None:
        if parent == "COLLECTION":
            key, location = track.get("TrackID", ""), track.get("Location", "")
            self.tracks.append((key, location, track.get("Genre", ""), track.get("Comments", "")))
        elif parent == "NODE" and node.get("Type", _PLAYLIST) == _PLAYLIST and "Key" in track:
            members = self.by_location if node.get("KeyType") == _BY_LOCATION else self.by_id
            members.setdefault(track["Key"], []).append(node.get("Name", ""))
