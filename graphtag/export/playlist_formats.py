"""Format playlists as M3U, with each file named so that its player finds it."""

import os
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from urllib.parse import quote

from graphtag.loaders.sources.playlists import HEADER
from graphtag.loaders.text import one_line
from graphtag.players import Player
from graphtag.results import Song

_TITLE = "#PLAYLIST:"
_URL = re.compile(r"[a-z][a-z0-9+.-]+://", re.IGNORECASE)
_WINDOWS_ROOT = re.compile(r"[a-z]:|\\\\", re.IGNORECASE)
# What a line or UTF-8 cannot hold, and what players strip or take for a path separator.
_NEEDS_URI = re.compile(r"[\x00-\x1f\x85\u2028\u2029\udc80-\udcff]|\s\Z" + (r"|\\" if os.sep == "/" else ""))
# What VLC takes for the start of a URI's fragment or query, or for an escaped character.
_URI_SYNTAX = re.compile(r"[#?]|%[0-9a-f]{2}", re.IGNORECASE)
# At the start of a relative path, these would pass for a comment, an option or an address.
_NEEDS_DOT = re.compile(r"[#\s~\ufeff\[<-]|[^/\\]*:")


class Locator:
    """A way to name files in a playlist: relative to the folder `start`, or in full without one.

    With a `root`, files are named in full with the root in place of `start`. With `inside`, only the files
    under `start` are affected, and other files keep their full paths. A file that a link leads to is named
    by its path in `routes`.
    """

    def __init__(
        self,
        start: str | None = None,
        *,
        root: str | None = None,
        inside: bool = False,
        routes: Mapping[str, str] = {},
    ) -> None:
        self._start = start and through_links(start, routes)
        self._root, self._inside, self._routes = root, inside, routes
        self._folder = cache(self._relative_folder)

    def linked(self, path: str) -> str:
        """Return the path through the links in the music folders."""
        return through_links(path, self._routes)

    def relative(self, path: str) -> str | None:
        """Return the path from `start`, with `/` between its parts, or None if it is to be named in full."""
        folder, name = os.path.split(self.linked(path))
        prefix = self._folder(folder)
        return None if prefix is None or self._root else prefix + name

    def full(self, path: str) -> str:
        """Return the full path as the player sees it. If the root is a URL, so is the result."""
        path = self.linked(path)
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


def through_links(path: str, routes: Mapping[str, str]) -> str:
    """Return a real path as it is reached from the music folders. `routes` has each link by its target."""
    target = path
    while routes and target not in routes and (above := os.path.dirname(target)) != target:  # noqa: PTH120
        target = above
    return routes[target] + path[len(target) :] if target in routes else path


def format_m3u(
    songs: Iterable[Song], locator: Locator, player: Player, *, title: str | None = None
) -> tuple[bytes, list[Song]]:
    """Return the playlist in UTF-8, and its songs, without cue tracks that the player cannot play."""
    lines, listed = [HEADER], []
    if title:
        lines.append(_TITLE + one_line(title))
    for song in songs:
        path, span = song.path, song.span
        entry = _cue_track(path, span, locator, player) if span else _location(path, locator, player)
        if entry:
            lines += [f"#EXTINF:{round(song.duration)},{one_line(song.name)}", entry]
            listed.append(song)
    return "\n".join([*lines, ""]).encode(), listed


def is_titled(file: Path) -> bool:
    """Return whether `format_m3u` made this file, with a title."""
    start = f"{HEADER}\n{_TITLE}".encode()
    with suppress(OSError), file.open("rb") as content:
        return content.read(len(start)) == start
    return False


def _location(path: str, locator: Locator, player: Player) -> str:
    """Return the line that names a file."""
    relative = locator.relative(path)
    line = relative or locator.full(path)
    is_path = not (_URL.match(line) or _WINDOWS_ROOT.match(line))  # VLC takes a drive's path as it is.
    is_misread = player.reads_uris and is_path and _URI_SYNTAX.search(line)
    if _NEEDS_URI.search(relative or locator.linked(path)) or is_misread:
        return locator.uri(path)
    return f"./{line}" if relative and _NEEDS_DOT.match(line) else line


def _cue_track(path: str, span: tuple[float, float], locator: Locator, player: Player) -> str | None:
    """Return the entry for a track of an album that is one file, or None if the player cannot play it."""
    start, end = span
    if player.cue_tracks == "vlc":
        options = f"#EXTVLCOPT:start-time={start:.3f}\n#EXTVLCOPT:stop-time={end:.3f}"
        return f"{options}\n{_location(path, locator, player)}"
    if player.cue_tracks == "mpv":
        place = locator.uri(path) if _NEEDS_URI.search(locator.full(path)) else locator.full(path)
        return f"edl://%{len(place.encode())}%{place},{start:.3f},{end - start:.3f}"
    if player.cue_tracks == "mpd":
        from graphtag.loaders.tags.cuesheets import sheet_track

        if track := sheet_track(path, start):
            sheet, number = track
            return f"{_location(sheet, locator, player)}/track{number:04}"
    return None
