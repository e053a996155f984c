"""Write playlist files for the library's player.

Each playlist is recorded in the journal, so that a later scan does not take its name for the owner's tag.
"""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path
from typing import get_args

from graphtag.atomic import atomic_write
from graphtag.errors import InputError, one_of
from graphtag.export import rekordbox_xml
from graphtag.export.dj_collections import DjCollections, crate_name
from graphtag.export.playlist_formats import Locator, format_m3u, through_links
from graphtag.labels import provenance
from graphtag.loaders.paths import real_path
from graphtag.loaders.sources import playlists
from graphtag.names import printable
from graphtag.players import PathStyle
from graphtag.results import Song
from graphtag.scanning import links
from graphtag.scanning.absence import music_folders
from graphtag.store import sources
from graphtag.workspace import Workspace, log

Lists = Mapping[str, Sequence[Song]]  # by the playlists' names


@dataclass(frozen=True)
class Draft:
    """The content of a playlist file. An M3U file holds one playlist, and a Rekordbox XML any number."""

    file: Path | None  # None is standard output.
    content: bytes
    lists: Lists
    notice: str | None = None  # to be logged when it is saved

    @property
    def ids(self) -> set[str]:
        """The ids of its songs."""
        return {song.id for songs in self.lists.values() for song in songs}

    def is_saved(self) -> bool:
        """Return whether the file already has this content."""
        return self.file is not None and self.file.is_file() and self.file.read_bytes() == self.content


class Drafter:
    """A maker of drafts for the library's player. `paths` and `root` override the settings."""

    def __init__(self, ws: Workspace, paths: PathStyle | None = None, root: str | None = None) -> None:
        one_of("paths", paths, (None, *get_args(PathStyle)))
        if root and (paths not in (None, "absolute") or not root.isprintable()):
            raise InputError("--root must be a path on one line, and works only with absolute paths.")
        self._ws, self._settings, self._paths = ws, ws.settings, paths
        self._root = root or (self._settings.player_root if paths in (None, "absolute") else None)
        self._locator = cache(self._new_locator)

    def draft(self, file: Path | None, lists: Lists, *, titled: bool = False) -> Draft:
        """Format the lists, without songs whose files are missing. A `titled` M3U file states its name."""
        present = {name: [song for song in songs if not song.missing] for name, songs in lists.items()}
        if file is not None and is_xml(file):
            return self.draft_xml(file, present)
        ((name, songs),) = present.items()
        player, folder = self._settings.player_profile, file.parent if file else Path()
        style = self._paths or self._players_style(folder)
        if style == "music":  # Only a server, such as MPD, reads such paths.
            player = replace(player, reads_uris=False)
        locator = self._locator(style, folder)
        content, listed = format_m3u(songs, locator, player, title=name if titled else None)
        return Draft(file, content, {name: listed})

    def draft_xml(self, file: Path, lists: Lists, *, as_crates: bool = False, whole: bool = False) -> Draft:
        """Format the lists for Rekordbox, which cannot play cue tracks. See `DjCollections.crates`."""
        lists = {name: [s for s in songs if not (s.missing or s.span)] for name, songs in lists.items()}
        collections = DjCollections(self._ws, self._locator("absolute", file.parent))
        if as_crates:
            xml = list(collections.crates(lists, whole=whole))
            # If its tag was renamed, the guesses in a crate come back under the crate's own name.
            lists |= {
                crate_name(name, whole=whole): lists[tag]
                for name, tag in collections.tags.items()
                if tag in lists
            }
        else:
            xml = collections.playlists(lists)
        return Draft(file, rekordbox_xml.format_xml(xml), lists, collections.notice(file))

    def _players_style(self, folder: Path) -> PathStyle:
        """Return the style of paths that the player needs for a playlist in this folder."""
        style = self._settings.player_profile.paths
        # MPD reads a playlist within the music folder from the playlist's own folder, or from the music
        # folder if that is also where it keeps playlists. Only absolute paths serve for both.
        above = Path(real_path(folder)).parents
        if style == "music" and self._music_folder and Path(self._music_folder) in above:
            return "absolute"
        return "absolute" if self._root else style

    def _new_locator(self, style: PathStyle, folder: Path) -> Locator:
        if style == "playlist":
            return Locator(real_path(folder), routes=self._routes)
        if style == "music" or self._root:
            return Locator(self._music_folder, root=self._root, inside=True, routes=self._routes)
        return Locator(routes=self._routes)

    @cached_property
    def _routes(self) -> Mapping[str, str]:
        return links.routes(self._ws)

    @cached_property
    def _music_folder(self) -> str | None:
        """The music folder in the settings, or else the folder that holds all that the library scans."""
        if named := self._settings.music_folder:
            return real_path(Path(named).expanduser())
        scanned = music_folders(sources.remembered(self._ws.db))
        roots = [Path(through_links(root, self._routes)) for root in scanned]
        try:
            return os.path.commonpath([root.parent if root.is_file() else root for root in roots])
        except ValueError:  # There are none, or they are on several drives.
            return None


def is_xml(file: Path) -> bool:
    return file.suffix.lower() == rekordbox_xml.ENDING


def is_graphtags(file: Path) -> bool:
    """Return whether graphtag wrote this playlist file."""
    return rekordbox_xml.is_graphtags(file) if is_xml(file) else playlists.is_graphtags(file)


def check_name(file: Path) -> None:
    """Refuse a file name whose extension is not that of a playlist."""
    if not is_xml(file) and file.suffix.lower() not in playlists.ENDINGS:
        raise InputError("Give the playlist a name that ends in .m3u8 or .m3u, or for Rekordbox in .xml.")


def name_of(file: Path) -> str:
    """Return the name of the one playlist in a file."""
    return printable(file.stem if is_xml(file) else file.name)


def save(ws: Workspace, draft: Draft, *, overwrite: bool = False) -> None:
    """Write a draft and record it. A file that graphtag did not write is replaced only with `overwrite`."""
    assert draft.file is not None
    check_name(draft.file)
    if is_xml(draft.file) and real_path(draft.file) in (real_path(s.path) for s in sources.remembered(ws.db)):
        raise InputError(
            f"{printable(str(draft.file))} is a collection that graphtag reads. Choose another name."
        )
    with atomic_write(draft.file, overwrite=overwrite or is_graphtags(draft.file)) as file:
        file.write(draft.content)
        _record(ws, draft)
    if draft.notice:
        log.warning("%s", draft.notice)


def as_m3u(ws: Workspace, songs: Sequence[Song], paths: PathStyle | None, root: str | None) -> bytes:
    """Return the text of a playlist that is to be printed, and record it like a saved one."""
    draft = Drafter(ws, paths, root).draft(None, {"": songs})
    _record(ws, draft)
    return draft.content


def _record(ws: Workspace, draft: Draft) -> None:
    with ws.db.transaction() as tx:
        for name, songs in draft.lists.items():
            provenance.note_playlist(tx, draft.file, [song.id for song in songs], name=name)
