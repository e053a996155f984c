"""The tracks of a whole album in one file, from a cue sheet in the file or beside it."""

import os
import re
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

from graphtag.errors import AudioError, InputError
from graphtag.loaders.scan import is_sheet
from graphtag.loaders.sources.matching import loosely
from graphtag.loaders.tags.fields import StoredFields
from graphtag.loaders.text import one_line, read_text

FRAMES_A_SECOND = 75
MAX_TRACKS = 999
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
    """One file's tracks. `texts` has the sheet's own TITLE, PERFORMER, GENRE, DATE and so on."""

    tracks: tuple[CueTrack, ...]
    texts: dict[str, str]
    sheet: str | None = None  # its path, unless it is in the audio file
    duration: float = 0.0

    @property
    def spans(self) -> list[tuple[float, float]]:
        starts = [track.start for track in self.tracks]
        return list(zip(starts, [*starts[1:], self.duration], strict=True))


def cue_album(path: str, fields: StoredFields) -> CueAlbum | None:
    """The album, if a cue sheet starts several tracks in this file and the file is long enough for them."""
    album = _beside(path) or next(_embedded(path, fields), None)
    if album is None:
        return None
    duration = _duration(path)
    return album._replace(duration=duration) if album.tracks[-1].start < duration else None


def sheet_track(path: str, start: float) -> tuple[str, int] | None:
    """The cue sheet beside a file, and the place in it of the track at `start`, counted from 1."""
    album = _beside(path)
    if album is None or album.sheet is None:
        return None
    return next(((album.sheet, t.number) for t in album.tracks if abs(t.start - start) < 0.01), None)


def parse_sheet(text: str) -> dict[str, CueAlbum]:
    """The tracks that start in each file that a sheet names. Those that do not run forward are left out."""
    files: dict[str, list[tuple[int, float, dict[str, str]]]] = {}
    album: dict[str, str] = {}
    texts, name, number = album, "", 0
    lines = (line.strip("\ufeff \t")[:_MAX_LINE].rstrip() for line in text.splitlines())
    for command in filter(None, map(_COMMAND.match, lines)):
        word, rest = command[1].upper(), command[2]
        if word == "FILE":
            name = _unquoted(rest if rest.endswith('"') else rest.rsplit(maxsplit=1)[0])
        elif word == "TRACK":
            texts, number = {"TYPE": rest.split()[-1].upper()}, number + 1
        elif word != "INDEX":
            texts.setdefault(word, one_line(_unquoted(rest)))
        elif (time := _START.match(rest)) and number <= MAX_TRACKS and "MODE" not in texts.get("TYPE", ""):
            start = 60 * int(time[1]) + int(time[2]) + int(time[3]) / FRAMES_A_SECOND
            tracks = files.setdefault(name, [])
            if number and (not tracks or (number > tracks[-1][0] and start > tracks[-1][1])):
                tracks.append((number, start, texts))
    return {
        name: CueAlbum(
            tuple(CueTrack(n, at, t.get("TITLE"), t.get("PERFORMER")) for n, at, t in tracks), album
        )
        for name, tracks in files.items()
    }


def _unquoted(text: str) -> str:
    return text[1:].removesuffix('"') if text.startswith('"') else text


def _embedded(path: str, fields: StoredFields) -> Iterator[CueAlbum]:
    """Splitting an album often copies its sheet to each track. Such a file has a track's title and number."""
    titles = {loosely(one_line(title)) for title in fields.shown("title") if fields.shown("track")}
    for sheet in fields.shown("cuesheet"):
        albums = parse_sheet(sheet[:_MAX_BYTES])
        if any(loosely(track.title or "") in titles for album in albums.values() for track in album.tracks):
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
        frames = sorted({round(start / rate * FRAMES_A_SECOND) for start in starts})
        if len(frames) > 1:
            yield CueAlbum(tuple(CueTrack(n, f / FRAMES_A_SECOND) for n, f in enumerate(frames, 1)), {})


def _beside(path: str) -> CueAlbum | None:
    """A sheet often names the WAV from which a FLAC was made, or was renamed together with its file."""
    file = Path(path)
    try:
        sheets = _sheets(file.parent, file.parent.stat().st_mtime_ns)
        albums = _albums(tuple((sheet, sheet.stat().st_mtime_ns, sheet.stat().st_size) for sheet in sheets))
    except OSError:
        return None
    return albums.get(loosely(file.name)) or albums.get(loosely(file.stem))


@lru_cache(maxsize=64)
def _sheets(folder: Path, mtime_ns: int) -> list[Path]:
    names = sorted(filter(is_sheet, os.listdir(folder)))  # noqa: PTH208 - no Path for each of 100,000 names
    return [folder / name for name in names if (folder / name).is_file()]


@lru_cache(maxsize=64)
def _albums(sheets: tuple[tuple[Path, int, int], ...]) -> dict[str, CueAlbum]:
    """By the names, with or without an ending, that their files may have."""
    named: dict[str, CueAlbum] = {}
    renamed: dict[str, CueAlbum] = {}
    for sheet, _, _ in sheets:
        try:
            files = parse_sheet(read_text(sheet, "cue sheet", _MAX_BYTES))
        except InputError:
            continue
        for name, found in files.items():
            if len(found.tracks) > 1:
                album = found._replace(sheet=str(sheet))
                named.setdefault(loosely(PureWindowsPath(name).name), album)
                named.setdefault(_stem(name), album)
                if len(files) == 1:
                    renamed[loosely(sheet.stem)] = album
    return named | renamed


def _stem(name: str) -> str:
    return loosely(PureWindowsPath(name).stem)


def _duration(path: str) -> float:
    from graphtag.loaders.audio.decode import opened

    try:
        with opened(path) as (_, container):
            return (container.duration or 0) / 1e6
    except AudioError:
        return 0
