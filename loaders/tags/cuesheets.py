"""Find the tracks of an album that is one audio file, from a cue sheet in the file or beside it."""

import os
import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import starmap
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

from graphtag.errors import AudioError, InputError
from graphtag.loaders.scan import is_cue_sheet
from graphtag.loaders.sources.matching import loose_key
from graphtag.loaders.tags.fields import StoredFields
from graphtag.loaders.text import one_line, read_text

_FRAMES_PER_SECOND = 75
_MAX_TRACKS = 999
_MAX_BYTES = 1_000_000
_MAX_LINE = 1000
_COMMAND = re.compile(r"(?:REM\s+)?(\w+)\s+(.+)", re.IGNORECASE)
# INDEX 01 starts a track. A TRACK line does not: its gap may lie at the end of the file before.
_START = re.compile(r"0?1\s+(\d{1,5}):(\d{1,2})[:.](\d{1,2})\b")


class CueTrack(NamedTuple):
    number: int  # its place in the sheet, from 1
    start: float  # seconds
    title: str | None = None
    artist: str | None = None


class CueAlbum(NamedTuple):
    """The tracks in one file. `texts` has the sheet's own TITLE, PERFORMER, GENRE, DATE and so on."""

    tracks: tuple[CueTrack, ...]
    texts: dict[str, str]
    sheet: str | None = None  # its path, unless it is in the audio file
    duration: float = 0.0

    @property
    def spans(self) -> list[tuple[float, float]]:
        """The start and end of each track, in seconds."""
        starts = [track.start for track in self.tracks]
        return list(zip(starts, [*starts[1:], self.duration], strict=True))


def cue_album(path: str, fields: StoredFields) -> CueAlbum | None:
    """Return the file's album, if a cue sheet starts several tracks in it and it is long enough for them."""
    album = _album_beside(path) or next(_embedded_albums(path, fields), None)
    if album is None:
        return None
    duration = _duration(path)
    return album._replace(duration=duration) if album.tracks[-1].start < duration else None


def sheet_track(path: str, start: float) -> tuple[str, int] | None:
    """Return the path of the cue sheet beside a file, and the number of its track at `start` seconds."""
    album = _album_beside(path)
    if album is None or album.sheet is None:
        return None
    return next(((album.sheet, t.number) for t in album.tracks if abs(t.start - start) < 0.01), None)


def parse_sheet(text: str) -> dict[str, CueAlbum]:
    """Parse a cue sheet, and return the tracks that start in each file that it names.

    Data tracks are left out, as are tracks that do not start after the one before.
    """
    files: dict[str, list[tuple[int, float, dict[str, str]]]] = {}  # each track's number, start and texts
    album_texts: dict[str, str] = {}
    texts = album_texts  # A TITLE or PERFORMER is the album's until the first TRACK.
    name, number = "", 0
    lines = (line.strip("\ufeff \t")[:_MAX_LINE].rstrip() for line in text.splitlines())
    for command in filter(None, map(_COMMAND.match, lines)):
        keyword, rest = command[1].upper(), command[2]
        if keyword == "FILE":
            name = _unquoted(rest if rest.endswith('"') else rest.rsplit(maxsplit=1)[0])
        elif keyword == "TRACK":
            texts = {"TYPE": rest.split()[-1].upper()}
            number += 1
        elif keyword != "INDEX":
            texts.setdefault(keyword, one_line(_unquoted(rest)))
        elif (time := _START.match(rest)) and number <= _MAX_TRACKS and "MODE" not in texts.get("TYPE", ""):
            start = 60 * int(time[1]) + int(time[2]) + int(time[3]) / _FRAMES_PER_SECOND
            tracks = files.setdefault(name, [])
            if number and (not tracks or (number > tracks[-1][0] and start > tracks[-1][1])):
                tracks.append((number, start, texts))
    return {name: CueAlbum(tuple(starmap(_track, tracks)), album_texts) for name, tracks in files.items()}


def _track(number: int, start: float, texts: dict[str, str]) -> CueTrack:
    return CueTrack(number, start, texts.get("TITLE"), texts.get("PERFORMER"))


def _unquoted(text: str) -> str:
    return text[1:].removesuffix('"') if text.startswith('"') else text


def _embedded_albums(path: str, fields: StoredFields) -> Iterator[CueAlbum]:
    """Yield the albums in the file's CUESHEET field, and then that in FLAC's own block for cue sheets.

    Splitting an album often copies its sheet to each track. So a file that has a track number, and the
    title of one of the sheet's tracks, is no album.
    """
    titles = {loose_key(one_line(title)) for title in fields.shown("title") if fields.shown("track")}
    for sheet in fields.shown("cuesheet"):
        albums = parse_sheet(sheet[:_MAX_BYTES])
        if any(loose_key(track.title or "") in titles for album in albums.values() for track in album.tracks):
            return
        for name, album in albums.items():
            if len(album.tracks) > 1 and (len(albums) == 1 or _stem(name) == _stem(path)):
                yield album
    if (block := getattr(fields.audio, "cuesheet", None)) and (rate := fields.audio.info.sample_rate):
        starts = {
            track.start_offset + next((i.index_offset for i in track.indexes if i.index_number == 1), 0)
            for track in block.tracks[:-1]  # The last is the lead-out.
            if track.type == 0
        }
        frames = sorted({round(start / rate * _FRAMES_PER_SECOND) for start in starts})
        if len(frames) > 1:
            yield CueAlbum(tuple(CueTrack(n, f / _FRAMES_PER_SECOND) for n, f in enumerate(frames, 1)), {})


def _album_beside(path: str) -> CueAlbum | None:
    """Return the file's album from a cue sheet in its folder."""
    file = Path(path)
    try:
        sheets = _list_sheets(file.parent, file.parent.stat().st_mtime_ns)
        albums = _albums_by_file_name(
            tuple((sheet, sheet.stat().st_mtime_ns, sheet.stat().st_size) for sheet in sheets)
        )
    except OSError:
        return None
    return albums.get(loose_key(file.name)) or albums.get(loose_key(file.stem))


@lru_cache(maxsize=64)
def _list_sheets(folder: Path, mtime_ns: int) -> list[Path]:
    """Return the cue sheets in a folder. `mtime_ns` is only part of the cache's key."""
    names = sorted(filter(is_cue_sheet, os.listdir(folder)))  # noqa: PTH208 - no Path for each of 100,000 names
    return [folder / name for name in names if (folder / name).is_file()]


@lru_cache(maxsize=64)
def _albums_by_file_name(sheets: tuple[tuple[Path, int, int], ...]) -> dict[str, CueAlbum]:
    """Parse cue sheets, given by path, mtime and size, and index their albums by their files' likely names.

    A sheet often names the WAV from which a FLAC was made, so the name counts without its extension too.
    Or it was renamed together with its file, so its own name counts as well.
    """
    named: dict[str, CueAlbum] = {}
    renamed: dict[str, CueAlbum] = {}
    for sheet, _, _ in sheets:
        try:
            files = parse_sheet(read_text(sheet, "cue sheet", _MAX_BYTES))
        except InputError:
            continue
        for name, parsed in files.items():
            if len(parsed.tracks) > 1:
                album = parsed._replace(sheet=str(sheet))
                named.setdefault(loose_key(PureWindowsPath(name).name), album)
                named.setdefault(_stem(name), album)
                if len(files) == 1:
                    renamed[loose_key(sheet.stem)] = album
    return named | renamed


def _stem(name: str) -> str:
    return loose_key(PureWindowsPath(name).stem)


def _duration(path: str) -> float:
    """Return the file's length in seconds, or 0 if it cannot be opened."""
    from graphtag.loaders.audio.decode import opened

    try:
        with opened(path) as (_, container):
            return (container.duration or 0) / 1e6
    except AudioError:
        return 0
