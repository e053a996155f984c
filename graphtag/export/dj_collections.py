"""Build Rekordbox playlists from the DJ's collections, so that importing them loses nothing.

An import replaces a track's fields, cues and beat grid by those in the XML, and a playlist by the one of the
same name. So each track is copied whole from the DJ's export, and each crate keeps its entries and order.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element

from graphtag.export.playlist_formats import Locator
from graphtag.export.rekordbox_xml import XmlPlaylist, new_track
from graphtag.labels import crates
from graphtag.labels.label_sources import LibraryFiles, SourceContents
from graphtag.labels.snapshot import label_snapshot
from graphtag.loaders.sources import rekordbox
from graphtag.loaders.sources.listing import Playlist
from graphtag.names import printable
from graphtag.results import Song
from graphtag.songs.stamps import all_stamps
from graphtag.store import inputs, songs
from graphtag.workspace import Workspace

_OTHER_TAGS = ("Other tags",)  # the folder for tags that are no crates


def crate_name(name: str, *, whole: bool) -> str:
    """Return a crate's name in the XML. A filtered one is renamed, or it would replace the whole one."""
    return name if whole else f"{name} (filtered)"


class _Collection(NamedTuple):
    """One program's collection, matched to the library. Only Rekordbox's has `tracks`."""

    contents: SourceContents
    playlists: Sequence[Playlist]
    songs: Mapping[str, tuple[str, ...]]  # by the collection's path
    tracks: Mapping[str, Element]  # likewise


class DjCollections:
    """The collections that a library reads. Where several have a track or a crate, the newest counts."""

    def __init__(self, ws: Workspace, locator: Locator) -> None:
        self._ws, self._locator = ws, locator
        self._new_tracks: dict[str, Element] = {}  # by song
        self._collections = []
        for contents in crates.collections(ws):
            tracks, playlists = dict[str, Element](), contents.listing.playlists
            if contents.source.kind == "rekordbox":
                tracks, playlists = rekordbox.read_whole(contents.source.path)
            ids = {path: self._files.songs(match) for path, match in contents.paths(self._files).items()}
            self._collections.append(_Collection(contents, playlists, ids, tracks))
        self.tags = crates.tags(ws, [one.contents for one in self._collections])  # by the crate's name

    def playlists(self, lists: Mapping[str, Sequence[Song]]) -> list[XmlPlaylist]:
        """Return a playlist at the top for each list of songs."""
        return [XmlPlaylist(name, (), list(map(self._track, listed))) for name, listed in lists.items()]

    def crates(self, by_tag: Mapping[str, Sequence[Song]], *, whole: bool) -> Iterator[XmlPlaylist]:
        """Yield the crates that are tags, in their folders, and then a playlist for each other tag.

        A `whole` crate keeps its own entries, and gains its tag's other songs at the end. Otherwise it has
        only the songs in `by_tag`.
        """
        found = list(self._chosen_crates())
        members = defaultdict[str, set[str]](set)  # Crates in several folders may have one name.
        for tag, collection, crate in found if whole else ():
            members[tag].update(id for path in crate.paths for id in collection.songs.get(path, ()))
        for tag, collection, crate in found:
            own = self._own_entries(collection, crate, self._taken_out(tag, members[tag])) if whole else []
            added = [self._track(song) for song in by_tag.get(tag, ()) if song.id not in members[tag]]
            if whole or added:
                yield XmlPlaylist(crate_name(crate.name, whole=whole), crate.folders, [*own, *added])
        others = {tag: by_tag[tag] for tag in sorted(by_tag.keys() - {tag for tag, _, _ in found})}
        yield from (p._replace(folders=_OTHER_TAGS if found else ()) for p in self.playlists(others))

    def notice(self, file: Path) -> str | None:
        """Say what the tracks so far lack, if some of them could not be copied from a Rekordbox export."""
        if not (self._new_tracks and self._collections):
            return None
        kind = next((c for c in self._collections if c.tracks), self._collections[0]).contents.source.kind
        advice = (
            "If Rekordbox has them by now, export its collection and run `graphtag update` before you import."
            if kind == "rekordbox"
            else f"graphtag cannot copy these from {kind}. To extend your crates there, import the M3U "
            "playlists that `graphtag playlist each tags FOLDER` writes."
        )
        return (
            f"Tracks in {printable(file.name)} that are in no Rekordbox export have no cues, beat grid "
            f"or rating ({len(self._new_tracks):,} in all). {advice}"
        )

    def _chosen_crates(self) -> Iterator[tuple[str, _Collection, Playlist]]:
        """Yield each crate that is a tag, with the tag's present name and the crate's collection."""
        first_in: dict[tuple[str, ...], _Collection] = {}
        for collection in self._collections:
            for crate in collection.playlists:
                is_newest = first_in.setdefault((*crate.folders, crate.name), collection) is collection
                if is_newest and crate.name in self.tags:
                    yield self.tags[crate.name], collection, crate

    def _own_entries(self, collection: _Collection, crate: Playlist, taken_out: set[str]) -> list[Element]:
        """Return a crate's tracks. Of another program than Rekordbox, only those in the library are known."""
        paths = [path for path in crate.paths if taken_out.isdisjoint(collection.songs.get(path, ()))]
        if collection.tracks:
            return [collection.tracks[path] for path in paths]
        ids = [id for path in paths for id in collection.songs.get(path, ())]
        by_id = songs.by_id(self._ws.db, ids)
        return [self._track(by_id[id]) for id in ids if not by_id[id].span]

    def _taken_out(self, tag: str, members: set[str]) -> set[str]:
        """Return the members of a crate from which the owner has removed its tag, or has rejected it.

        Other members may lack the tag too: a guess that was imported into the crate is still no label.
        """
        labels = label_snapshot(self._ws, "tags")
        untagged = members.difference(labels.songs_with([tag]).astype(str).tolist())
        return {
            id
            for id, song in inputs.of_songs(self._ws.db, untagged).items()
            for decision in song.decisions
            if decision.kind == "tags" and crates.tag_named(labels, decision.name) == tag
        }

    def _track(self, song: Song) -> Element:
        """Return a song's element from the DJ's export or, if it has none, a new one."""
        if song.id in self._exported:
            return self._exported[song.id]
        if song.id not in self._new_tracks:
            self._new_tracks[song.id] = new_track(song, self._locator.uri(song.path, "localhost"))
        return self._new_tracks[song.id]

    @cached_property
    def _exported(self) -> dict[str, Element]:
        """Each song's element. Of several copies, it is the one with the most cues and beat grid markers."""
        return {
            id: track
            for collection in reversed(self._collections)
            for path, track in sorted(collection.tracks.items(), key=lambda item: len(item[1]))
            for id in collection.songs.get(path, ())
        }

    @cached_property
    def _files(self) -> LibraryFiles:
        return LibraryFiles(all_stamps(self._ws))
