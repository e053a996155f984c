"""The text of an M3U playlist, in UTF-8."""

import os
import re
from collections.abc import Iterable

from graphtag.loaders.sources.playlists import HEADER
from graphtag.loaders.text import one_line
from graphtag.players import Player
from graphtag.playlists.locations import Locator
from graphtag.results import Song

# A line cannot hold these, or UTF-8 cannot, or players strip them or take them for a folder's end.
_NEEDS_URI = re.compile(r"[\x00-\x1f\x85\u2028\u2029\udc80-\udcff]|\s\Z" + (r"|\\" if os.sep == "/" else ""))
# At the start of a relative path, these would pass for a comment, an option or an address.
_NEEDS_DOT = re.compile(r"[#\s~\ufeff\[<-]|[^/\\]*:")


def format_m3u(
    songs: Iterable[Song], locator: Locator, player: Player, *, title: str | None = None
) -> tuple[bytes, list[Song]]:
    """The playlist, and the songs in it: those that the player can be told how to play."""
    lines, listed = [HEADER, *([f"#PLAYLIST:{one_line(title)}"] if title else [])], []
    for song in songs:
        entry = _part(song.path, song.span, locator, player) if song.span else _location(song.path, locator)
        if entry:
            lines += [f"#EXTINF:{round(song.duration)},{one_line(song.name)}", entry]
            listed.append(song)
    return "\n".join([*lines, ""]).encode(), listed


def _location(path: str, locator: Locator) -> str:
    relative = locator.relative(path)
    if _NEEDS_URI.search(relative or path):
        return locator.uri(path)
    if relative is None:
        return locator.full(path)
    return f"./{relative}" if _NEEDS_DOT.match(relative) else relative


def _part(path: str, span: tuple[float, float], locator: Locator, player: Player) -> str | None:
    """A track of an album that is one file."""
    start, end = span
    if player.cue_tracks == "vlc":
        return (
            f"#EXTVLCOPT:start-time={start:.3f}\n#EXTVLCOPT:stop-time={end:.3f}\n{_location(path, locator)}"
        )
    if player.cue_tracks == "mpv":
        place = locator.uri(path) if _NEEDS_URI.search(path) else locator.full(path)
        return f"edl://%{len(place.encode())}%{place},{start:.3f},{end - start:.3f}"
    if player.cue_tracks == "mpd":
        from graphtag.loaders.tags.cuesheets import sheet_track

        if found := sheet_track(path, start):
            return f"{_location(found[0], locator)}/track{found[1]:04}"
    return None
