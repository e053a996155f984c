"""The XML file that Rekordbox exports."""

from collections.abc import Sequence

from graphtag.errors import InputError
from graphtag.loaders.sources.listing import Listing, Playlist, Track, collection_track, is_file
from graphtag.loaders.sources.markup import Element, visit_elements
from graphtag.loaders.sources.matching import absolute, folder_of
from graphtag.names import printable
from graphtag.results import Source

_PLAYLIST, _BY_LOCATION = "1", "1"  # a NODE's Type and KeyType
_ADVICE = "In Rekordbox, use File > Export Collection in xml format."


def read(source: Source, separators: Sequence[str]) -> Listing:
    folder = folder_of(source.path)
    tracks: list[Track] = []
    paths: dict[tuple[bool, str], str] = {}  # by (whether the key is a location, key)
    playlists: list[tuple[str, str, list[tuple[bool, str]]]] = []

    def visit(tag: str, values: dict[str, str], ancestors: list[Element]) -> None:
        parent, node = ancestors[-1]
        if tag == "PRODUCT" and values.get("Name") == "graphtag":
            raise InputError(f"graphtag made {printable(source.path)}, so it may hold guesses. {_ADVICE}")
        if tag == "NODE" and values.get("Type", _PLAYLIST) == _PLAYLIST:
            folders = [above.get("Name", "") for name, above in ancestors if name == "NODE"]
            playlists.append((values.get("Name", ""), "/".join(folders[1:]), []))  # The first is ROOT.
        elif tag == "TRACK" and parent == "NODE" and node.get("Type", _PLAYLIST) == _PLAYLIST:
            playlists[-1][2].append((node.get("KeyType") == _BY_LOCATION, values.get("Key", "")))
        elif tag == "TRACK" and parent == "COLLECTION" and is_file(location := values.get("Location", "")):
            path = paths[False, values.get("TrackID", "")] = paths[True, location] = absolute(
                location, folder
            )
            tracks.append(_track(path, values, separators))

    visit_elements(source.path, visit, root="DJ_PLAYLISTS", program="Rekordbox", advice=_ADVICE)
    return Listing(
        tracks,
        [Playlist(name, above, [paths[k] for k in keys if k in paths]) for name, above, keys in playlists],
    )


def _track(path: str, values: dict[str, str], separators: Sequence[str]) -> Track:
    return collection_track(
        path,
        separators,
        genre=values.get("Genre", ""),
        comment=values.get("Comments", ""),
        bpm=values.get("AverageBpm"),
        key=values.get("Tonality"),
    )
