"""Read the XML collection that Rekordbox exports.

Its `COLLECTION` lists the tracks. Its playlists are nested `NODE`s, whose `TRACK`s refer to those by id or,
if the node's `KeyType` says so, by location.
"""

from collections.abc import Sequence

from graphtag.errors import InputError
from graphtag.loaders.sources.listing import ListedTrack, Listing, Playlist, collection_track, is_file
from graphtag.loaders.sources.markup import Element, visit_elements
from graphtag.loaders.sources.matching import absolute_path, folder_of
from graphtag.names import printable
from graphtag.results import Source

_PLAYLIST, _BY_LOCATION = "1", "1"  # a NODE's Type and KeyType
_ADVICE = "In Rekordbox, use File > Export Collection in xml format."

_Reference = tuple[bool, str]  # whether it is by location, and the location or id


def read(source: Source, separators: Sequence[str]) -> Listing:
    folder = folder_of(source.path)
    tracks: list[ListedTrack] = []
    paths: dict[_Reference, str] = {}
    nodes: list[tuple[str, str, list[_Reference]]] = []  # each playlist's name, folder and tracks

    def visit(tag: str, values: dict[str, str], ancestors: list[Element]) -> None:
        parent, node = ancestors[-1]
        if tag == "PRODUCT" and values.get("Name") == "graphtag":
            raise InputError(f"graphtag made {printable(source.path)}, so it may hold guesses. {_ADVICE}")
        if tag == "NODE" and values.get("Type", _PLAYLIST) == _PLAYLIST:
            folders = [above.get("Name", "") for name, above in ancestors if name == "NODE"]
            nodes.append((values.get("Name", ""), "/".join(folders[1:]), []))  # The first is ROOT.
        elif tag == "TRACK" and parent == "NODE" and node.get("Type", _PLAYLIST) == _PLAYLIST:
            nodes[-1][2].append((node.get("KeyType") == _BY_LOCATION, values.get("Key", "")))
        elif tag == "TRACK" and parent == "COLLECTION" and is_file(location := values.get("Location", "")):
            path = absolute_path(location, folder)
            paths[False, values.get("TrackID", "")] = paths[True, location] = path
            tracks.append(_track(path, values, separators))

    visit_elements(source.path, visit, root="DJ_PLAYLISTS", program="Rekordbox", advice=_ADVICE)
    playlists = [
        Playlist(name, parent, [paths[k] for k in keys if k in paths]) for name, parent, keys in nodes
    ]
    return Listing(tracks, playlists)


def _track(path: str, values: dict[str, str], separators: Sequence[str]) -> ListedTrack:
    return collection_track(
        path,
        separators,
        genre=values.get("Genre", ""),
        comment=values.get("Comments", ""),
        bpm=values.get("AverageBpm"),
        key=values.get("Tonality"),
    )
