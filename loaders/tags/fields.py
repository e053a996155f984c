"""Where each kind of audio file keeps a field, and the text stored there."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any, BinaryIO

import mutagen
from mutagen.aiff import AIFF
from mutagen.apev2 import APETextValue, APEv2
from mutagen.asf import ASFTags
from mutagen.flac import FLAC
from mutagen.id3 import ID3, TCON, ID3FileType
from mutagen.mp3 import MP3
from mutagen.mp4 import MP4Tags
from mutagen.wave import WAVE

from graphtag.loaders.tags import properties
from graphtag.loaders.tags.chunks import aiff_items, info_items, info_lists
from graphtag.loaders.tags.codepages import Repair
from graphtag.loaders.tags.properties import Properties

MARKER = "GRAPHTAG_GUESSES"
_ITUNES = "----:com.apple.iTunes:"

# Names are compared in lower case. A field is written under the first name that the file already
# uses, else under the first one here.
ID3_NAMES = {
    "title": ("TIT2",),
    "artist": ("TPE1",),
    "album": ("TALB",),
    "album_artist": ("TPE2", "TXXX:ALBUM ARTIST", "TXXX:ALBUMARTIST"),
    "genre": ("TCON",),
    "mood": ("TMOO", "TXXX:MOOD"),
    "comment": ("COMM:", "TXXX:COMMENT"),  # FFmpeg writes the second.
    "cuesheet": ("TXXX:CUESHEET",),
    "grouping": ("TIT1", "GRP1"),
    "track": ("TRCK",),
    "disc": ("TPOS",),
    "compilation": ("TCMP", "TXXX:TCMP", "TXXX:COMPILATION"),
    "year": ("TDRC", "TYER", "TDRL", "TDOR", "TORY"),
    "bpm": ("TBPM", "TXXX:BPM"),
    "key": ("TKEY", "TXXX:INITIALKEY", "TXXX:INITIAL KEY", "TXXX:KEY"),
    "energy": ("TXXX:EnergyLevel", "TXXX:ENERGY"),
    MARKER: (f"TXXX:{MARKER}",),
}
MP4_NAMES: dict[str, tuple[str, ...]] = {
    "title": ("©nam",),
    "artist": ("©ART",),
    "album": ("©alb",),
    "album_artist": ("aART",),
    "genre": ("©gen",),
    "mood": (f"{_ITUNES}MOOD",),
    "comment": ("©cmt",),
    "grouping": ("©grp",),
    "track": ("trkn",),
    "disc": ("disk",),
    "compilation": ("cpil",),
    "year": ("©day",),
    "bpm": ("tmpo", f"{_ITUNES}BPM"),
    "key": (f"{_ITUNES}initialkey", f"{_ITUNES}KEY"),
    "energy": (f"{_ITUNES}energylevel", f"{_ITUNES}ENERGY"),
    MARKER: (f"{_ITUNES}{MARKER}",),
}
ASF_NAMES = {
    "title": ("Title",),
    "artist": ("Author",),
    "album": ("WM/AlbumTitle",),
    "album_artist": ("WM/AlbumArtist",),
    "genre": ("WM/Genre",),
    "mood": ("WM/Mood", "MOOD"),
    "comment": ("Description", "WM/Comments"),
    "grouping": ("WM/ContentGroupDescription",),
    "track": ("WM/TrackNumber",),
    "disc": ("WM/PartOfSet",),
    "compilation": ("WM/IsCompilation",),
    "year": ("WM/Year",),
    "bpm": ("WM/BeatsPerMinute",),
    "key": ("WM/InitialKey",),
    MARKER: (MARKER,),
}
PLAIN_NAMES = {  # Vorbis comments, APEv2, and the properties of any tag
    "title": ("TITLE",),
    "artist": ("ARTIST",),
    "album": ("ALBUM",),
    "album_artist": ("ALBUMARTIST", "ALBUM ARTIST", "ALBUM_ARTIST"),
    "genre": ("GENRE",),
    "mood": ("MOOD",),
    "comment": ("COMMENT", "DESCRIPTION"),
    "cuesheet": ("CUESHEET",),
    "grouping": ("GROUPING",),
    "track": ("TRACKNUMBER", "TRACK", "PART_NUMBER", "TRACK NUMBER"),
    "disc": ("DISCNUMBER", "DISC"),
    "compilation": ("COMPILATION",),
    "year": ("DATE", "YEAR", "ORIGINALDATE", "DATE_RELEASED", "RELEASEDATE"),
    "bpm": ("BPM", "TEMPO"),
    "key": ("INITIALKEY", "KEY", "INITIAL KEY"),
    "energy": ("ENERGYLEVEL", "ENERGY"),
    MARKER: (MARKER,),
}
_OTHER_CONTAINERS = (b"\x1a\x45\xdf\xa3", b"caff", b"riff", b".snd")  # Matroska, CAF, Wave64, AU
_NAMES_AND_LABELS = ("title", "artist", "album", "album_artist", "genre", "mood")
_ID3_HEADER = re.compile(rb"ID3[\2-\4]\0.[\0-\x7f]{4}", re.DOTALL)


def id3_name(frame: Any) -> str:
    """The name of a frame as in ID3_NAMES, in lower case."""
    described = frame.FrameID in ("TXXX", "COMM")
    return str(f"{frame.FrameID}:{frame.desc}" if described else frame.FrameID).lower()


def genre_names(values: tuple[str, ...]) -> tuple[str, ...]:
    """ID3 genres with their numbers (`17`, `(51)(39)`) turned into names."""
    lines = [line.strip() for value in values for line in value.splitlines()]
    return tuple(TCON(text=[line[:100_000] for line in lines]).genres)


class StoredFields:
    """The text fields of an open audio file. `audio` is mutagen's view of it, or None if it has none.

    `tags` is the main tag, the one that graphtag writes. `code_page` is that of legacy text. Without it,
    one is guessed. Raises OSError if the system cannot read the file.
    """

    def __init__(self, file: BinaryIO, code_page: str | None = None) -> None:
        self.audio = _load(file)
        self.tags: Any = getattr(self.audio, "tags", None)
        self.tag_offset = 0  # of an MP3's ID3v2 tag, which junk may precede
        if isinstance(self.audio, MP3) and self.tags is None:
            self.tag_offset, self.tags = _id3_behind_junk(file, self.audio)
        self.uses_id3 = isinstance(self.audio, ID3FileType | WAVE | AIFF) or isinstance(self.tags, ID3)
        self.names = ID3_NAMES if self.uses_id3 else _names(self.tags)
        self._entries = list(_entries(self.tags, self.names))
        # Only in these formats is there a choice of tags.
        self.is_blank = (self.uses_id3 or isinstance(self.audio, FLAC)) and not properties.of_tag(self.tags)
        self.has_info = isinstance(self.audio, WAVE) and bool(info_lists(file))
        self._older = self._read_older(file)
        self.has_second_tag = False  # another ID3v2 tag, right after the first
        self._stray = self._read_stray(file)
        self.has_blank_genre = self._has_blank_genre()
        self.repair = Repair((text for field in _NAMES_AND_LABELS for text in self._first(field)), code_page)

    def entries(self, field: str) -> list[tuple[str, tuple[str, ...]]]:
        """The places that hold a field, in the order of its names: the file's own key, and the text."""
        names = [name.lower() for name in self.names.get(field, ())]
        return [(key, values) for wanted in names for name, key, values in self._entries if name == wanted]

    def stored(self, field: str) -> tuple[str, ...]:
        """The text of a field in the file's main tag."""
        return tuple(value for _, values in self.entries(field) for value in values)

    def older(self, field: str) -> tuple[str, ...]:
        """The text of a field in ID3v1, RIFF INFO or AIFF's text chunks."""
        return _find(self._older, field)

    def stray(self, field: str) -> tuple[str, ...]:
        """The text of a field in a tag that graphtag only reads, such as APEv2 in an MP3 or ID3 in a FLAC."""
        return _find(self._stray, field)

    def secondary(self) -> Properties:
        """All the text that shows from the tags other than the main one, with names for genre numbers."""
        found = {**self._older, **self._stray}
        if (genres := found.pop("GENRE", ())) and not self.has_blank_genre:
            found["GENRE"] = genre_names(genres)
        return {name: texts for name, texts in found.items() if texts}

    def shown(self, field: str) -> tuple[str, ...]:
        """What a player shows: the first tag that has the field, readable, with names for genre numbers."""
        values = tuple(map(self.repair, self._first(field)))
        may_be_numbered = self.uses_id3 or not any(map(str.strip, self.stored(field)))
        return genre_names(values) if field == "genre" and may_be_numbered else values

    def _first(self, field: str) -> tuple[str, ...]:
        older = () if field == "genre" and self.has_blank_genre else self.older(field)
        return tuple(filter(str.strip, self.stored(field))) or self.stray(field) or older

    def _has_blank_genre(self) -> bool:
        """Genre 0 is Blues, and also what taggers leave in an ID3v1 tag that they fill with zeros.

        It is believed only where ID3v1 is the file's one tag, and names a title or an artist.
        """
        if any(map(str.strip, self.stored("genre") + self.stray("genre"))):
            return False
        is_zero = self.older("genre") == ("0",)
        return is_zero and (bool(self.stored("title")) or not (self.older("title") or self.older("artist")))

    def _read_stray(self, file: BinaryIO) -> Properties:
        found: dict[str, tuple[str, ...]] = {}
        file.seek(0)
        if file.read(4) in _OTHER_CONTAINERS:
            from graphtag.loaders.tags.containers import container_tags

            found |= properties.of_tag({name: [text] for name, text in container_tags(file).items()})
        if not isinstance(self.tags, APEv2):
            found = {**properties.of_tag(_attempt(APEv2, file)), **found}
        if not self.uses_id3:
            found = {**properties.of_tag(_attempt(partial(ID3, load_v1=False), file)), **found}
        elif isinstance(self.audio, MP3) and self.tags is not None:  # A second ID3v2 tag may follow it.
            second = _attempt(partial(ID3, load_v1=False), file, self.tag_offset + self.tags.size)
            found |= properties.of_tag(second)
            self.has_second_tag = second is not None
        return found

    def _read_older(self, file: BinaryIO) -> Properties:
        file.seek(8)
        if file.read(4) == b"WAVE":
            return properties.of_chunks(info_items(file))
        if isinstance(self.audio, AIFF):
            return properties.of_chunks(aiff_items(file))
        return properties.of_id3v1(file)


def _find(found: Properties, field: str) -> tuple[str, ...]:
    names = (*PLAIN_NAMES[field], *(["WORK"] if field == "grouping" else []))  # ID3's TIT1 is either.
    return next((found[name] for name in names if name in found), ())


class _Unnamed:
    """A file without its name, so that mutagen goes by the content and not by the extension."""

    def __init__(self, file: BinaryIO) -> None:
        self._file, self.seek, self.tell = file, file.seek, file.tell
        self.failure: OSError | None = None

    def read(self, size: int = -1) -> bytes:
        try:
            return self._file.read(size)
        except OSError as error:
            self.failure = error
            raise


def _attempt(load: Callable[[Any], Any], file: BinaryIO, offset: int = 0) -> Any:
    """Return what mutagen loads, or None. Raises OSError if a read fails, which mutagen may hide."""
    file.seek(offset)
    unnamed, loaded = _Unnamed(file), None
    with suppress(Exception):  # On damaged tags mutagen also raises IndexError, struct.error and the like.
        loaded = load(unnamed)
    if unnamed.failure:
        raise unnamed.failure
    return loaded


def _load(file: BinaryIO) -> Any:
    # FLAC comes first because an ID3 tag in front of it passes for MP3.
    loaded = (_attempt(load, file) for load in (FLAC, _detect, _id3_loader(MP3), _id3_loader(ID3FileType)))
    return next((audio for audio in loaded if audio is not None), None)


def _id3_behind_junk(file: BinaryIO, audio: Any) -> tuple[int, Any]:
    """Return the offset and content of the first ID3v2 tag before an MP3's audio, if there is one."""
    file.seek(0)
    found = _ID3_HEADER.search(file.read(audio.info.frame_offset))
    tags = found and _attempt(_id3_loader(ID3), file, found.start())
    return (found.start(), tags) if found and tags is not None else (0, None)


def _id3_loader(kind: Any) -> Any:
    return lambda file: kind(file, translate=False, load_v1=False)


def _detect(file: Any) -> Any:
    header = file.read(12)
    file.seek(0)
    for kind in (MP3, WAVE, AIFF):  # These must be loaded as they are, not converted to ID3v2.4.
        if kind.score("", file, header) > (kind is WAVE):
            return _id3_loader(kind)(file)
    return mutagen.File(file)


def _names(tags: Any) -> dict[str, tuple[str, ...]]:
    if isinstance(tags, MP4Tags):
        return MP4_NAMES
    return ASF_NAMES if isinstance(tags, ASFTags) else PLAIN_NAMES


def _entries(tags: Any, names: dict[str, tuple[str, ...]]) -> Iterator[tuple[str, str, tuple[str, ...]]]:
    """Name in lower case, key and text of each entry that holds one of our fields."""
    wanted = {name.lower() for field in names.values() for name in field}
    for key, value in tags.items() if tags else ():
        name = id3_name(value) if isinstance(tags, ID3) else key.lower()
        if name not in wanted or (isinstance(tags, APEv2) and not isinstance(value, APETextValue)):
            continue
        if isinstance(tags, ID3):
            yield name, key, properties.frame_texts(value)
            continue
        items = [value] if isinstance(value, bool) else value  # MP4's flags are bare.
        texts = (text.decode("utf-8", "replace") if isinstance(text, bytes) else str(text) for text in items)
        yield name, key, tuple(texts)
