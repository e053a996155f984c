"""M3U and M3U8 playlists."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from graphtag.errors import InputError, LimitError
from graphtag.loaders.scan import AUDIO_EXTENSIONS
from graphtag.loaders.sources.listing import Listing, Playlist
from graphtag.loaders.sources.matching import absolute, folder_of
from graphtag.loaders.text import read_text
from graphtag.names import label_key, printable
from graphtag.results import Source

ENDINGS = (".m3u", ".m3u8")
MAX_PLAYLIST_BYTES = 100_000_000
MAX_PLAYLIST_LINES = 2_000_000
HEADER = "#EXTM3U\n# Made by graphtag"
_STREAM = re.compile(r"(?!file:)[a-z][a-z0-9+.-]+://", re.IGNORECASE)
_OTHER_FORMAT = re.compile(r"\s*(\[playlist\]\s|<\?xml|<\?wpl|<asx)", re.IGNORECASE)
_RELEASE_NAME = re.compile(r"0{2,3}[-_.]\S+-\S+")  # 00-band-album-2001
_RIPPERS_FILES = (".cue", ".log", ".sfv", ".nfo", ".accurip")
_DISC = re.compile(r"\b(cd|dis[ck])[ _-]?\d", re.IGNORECASE)
_TRACK_NUMBER = re.compile(r"(^|- ?|track ?)(\d[-.]?)?\d\d([ ._)-]|$)", re.IGNORECASE)


def files(path: str) -> list[Path]:
    """The playlist, or those under the folder."""
    top = Path(path)
    found = [top] if top.is_file() else sorted(filter(_is_playlist, top.rglob("*.[mM]3[uU]*")))
    if not found:
        raise InputError(f"There is no .m3u or .m3u8 playlist in {printable(path)}.")
    return found


def read(source: Source, separators: Sequence[str]) -> Listing:
    """In a folder, graphtag's own playlists and those that only list an album are passed over."""
    top = Path(source.path)
    if top.is_file() and is_graphtags(top):
        raise InputError(
            f"graphtag made {printable(source.path)}, so it may hold guesses. To make it your word, "
            "run `graphtag label add --playlist FILE --tag NAME`."
        )
    playlists = []
    for file in files(source.path):
        paths = [] if is_graphtags(file) else read_playlist(str(file))
        if file == top:
            playlists.append(Playlist(file.stem, "", paths))
        elif paths and not _lists_an_album(file, paths):
            playlists.append(Playlist(file.stem, "/".join(file.parent.relative_to(top).parts), paths))
    return Listing(playlists=playlists)


def _is_playlist(path: Path) -> bool:
    return path.suffix.lower() in ENDINGS and not path.name.startswith("._") and path.is_file()


def _lists_an_album(file: Path, paths: Sequence[str]) -> bool:
    """Whether a ripper or a shop left the playlist, by its name or by how it mirrors its own folder."""
    if _RELEASE_NAME.fullmatch(file.stem):
        return True
    tracks = [Path(path) for path in paths]
    folders = {track.parent for track in tracks}
    if not all(f == file.parent or (f.parent == file.parent and _DISC.search(f.name)) for f in folders):
        return False
    if any(file.with_suffix(ending).exists() for ending in _RIPPERS_FILES):
        return True
    there = sum(p.suffix.lower() in AUDIO_EXTENSIONS for folder in folders for p in folder.glob("[!.]*"))
    numbered = len(tracks) > 1 and all(_TRACK_NUMBER.search(track.stem) for track in tracks)
    titled = " - " in file.stem and label_key(file.parent.name) in label_key(file.stem)
    return len(set(tracks)) >= there and (numbered or titled or file.stem.startswith("00"))


def read_playlist(path: str) -> list[str]:
    """The absolute paths in a playlist, in order, links not resolved. Streams are passed over."""
    text = read_text(path, "playlist", MAX_PLAYLIST_BYTES)
    if "\0" in text.rstrip("\0") or _OTHER_FORMAT.match(text):
        raise InputError(f"{printable(str(path))} is not an M3U playlist. Save it from the player as M3U8.")
    if max(text.count("\n"), text.count("\r")) > MAX_PLAYLIST_LINES:
        raise LimitError(f"{printable(str(path))} has more lines than the limit of {MAX_PLAYLIST_LINES:,}.")
    folder = folder_of(path)
    lines = (line.strip("\ufeff\0\x1a") for line in re.split(r"[\r\n]+", text))
    return [absolute(_unquoted(line), folder) for line in lines if _names_a_file(line.strip(), folder)]


def is_graphtags(path: Path) -> bool:
    """Whether graphtag made the playlist, which is then no person's word."""
    with suppress(OSError), path.open(encoding="utf-8-sig", errors="replace") as file:
        return file.read(len(HEADER)) == HEADER
    return False


def _names_a_file(line: str, folder: str) -> bool:
    if line.startswith("#"):  # Some players list `#1 Crush.mp3` as it is.
        return not line.startswith("#EXT") and os.path.isfile(Path(folder, line))  # noqa: PTH113 - never raises
    return bool(line) and not _STREAM.match(line)


def _unquoted(line: str) -> str:
    """Windows' "Copy as path" puts quotes around it."""
    return line[1:-1] if line.startswith('"') and line.endswith('"') else line
