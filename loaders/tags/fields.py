"""Where each kind of audio file keeps a field, and the text stored there."""

import io
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, BinaryIO, Literal, NamedTuple

import mutagen
from mutagen.aiff import AIFF
from mutagen.apev2 import APETextValue, APEv2
from mutagen.asf import ASFTags
from mutagen.flac import FLAC
from mutagen.id3 import ID3, TCON, ID3FileType, ParseID3v1
from mutagen.mp3 import MP3
from mutagen.mp4 import MP4Tags
from mutagen.wave import WAVE

from graphtag.loaders.tags.codepages import Repair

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
PLAIN_NAMES = {  # Vorbis comments and APEv2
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
    "year": ("DATE", "YEAR", "ORIGINALDATE", "DATE_RELEASED"),
    "bpm": ("BPM", "TEMPO"),
    "key": ("INITIALKEY", "KEY", "INITIAL KEY"),
    "energy": ("ENERGYLEVEL", "ENERGY"),
    MARKER: (MARKER,),
}
INFO_IDS = {"title": b"INAM", "artist": b"IART", "album": b"IPRD", "genre": b"IGNR", "comment": b"ICMT"}
_READ_INFO_IDS = {**INFO_IDS, "year": b"ICRD", "track": b"ITRK"}
_AIFF_IDS = {"title": b"NAME", "artist": b"AUTH", "comment": b"ANNO"}
_OTHER_CONTAINERS = (b"\x1a\x45\xdf\xa3", b"caff", b"riff", b".snd")  # Matroska, CAF, Wave64, AU
_NAMES_AND_LABELS = ("title", "artist", "album", "album_artist", "genre", "mood")
_MAX_CHUNKS = 10_000
_MAX_INFO_BYTES = 1 << 20


class Chunk(NamedTuple):
    """A part of a WAV or AIFF file. Its data follows an 8-byte header and is padded to an even size."""

    id: bytes
    start: int
    size: int

    @property
    def end(self) -> int:
        return self.start + 8 + self.size + self.size % 2

    def read(self, file: BinaryIO, limit: int | None = None) -> bytes:
        file.seek(self.start + 8)
        return file.read(min(self.size, limit or self.size))


def chunks(file: BinaryIO, order: Literal["little", "big"], start: int = 12) -> Iterator[Chunk]:
    """The chunks from `start` on, up to the first thing that is not one."""
    for _ in range(_MAX_CHUNKS):
        file.seek(start)
        header = file.read(8)
        if len(header) < 8 or not all(32 <= byte < 127 for byte in header[:4]):
            return
        chunk = Chunk(header[:4], start, int.from_bytes(header[4:], order))
        yield chunk
        start = chunk.end


def info_lists(file: BinaryIO) -> list[Chunk]:
    """The RIFF INFO lists of a WAV file, which mutagen does not read."""
    return [
        chunk for chunk in chunks(file, "little") if chunk.id == b"LIST" and chunk.read(file, 4) == b"INFO"
    ]


def info_items(file: BinaryIO) -> list[tuple[bytes, bytes]]:
    """The id and data of each item in a WAV file's RIFF INFO."""
    lists = (io.BytesIO(info.read(file, _MAX_INFO_BYTES)) for info in info_lists(file))
    return [(item.id, item.read(data)) for data in lists for item in chunks(data, "little", start=4)]


def id3v1_frames(file: BinaryIO) -> list[Any]:
    """The ID3v1 tag at the end of a file, as ID3v2.3 frames."""
    file.seek(max(0, file.seek(0, io.SEEK_END) - 128))
    data = file.read()
    return list((ParseID3v1(data, 3) or {}).values()) if data.startswith(b"TAG") else []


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

    `code_page` is that of text which is marked as Latin-1 and is not. Without it, one is guessed.
    """

    def __init__(self, file: BinaryIO, code_page: str | None = None) -> None:
        self.audio = _load(file)
        self.tags: Any = getattr(self.audio, "tags", None)
        self.uses_id3 = isinstance(self.audio, ID3FileType | WAVE | AIFF) or isinstance(self.tags, ID3)
        self.names = ID3_NAMES if self.uses_id3 else _names(self.tags)
        self._entries = list(_entries(self.tags, self.names))
        self._older = self._read_older(file)
        self._stray = self._read_stray(file)
        self.has_blank_genre = self._has_blank_genre()
        texts = [text for field in _NAMES_AND_LABELS for text in self._first(field)]
        self.repair = Repair(texts, self._marked_as_latin(), code_page)

    def entries(self, field: str) -> list[tuple[str, tuple[str, ...]]]:
        """The places that hold a field, in the order of its names: the file's own key, and the text."""
        names = [name.lower() for name in self.names.get(field, ())]
        return [(key, values) for wanted in names for name, key, values in self._entries if name == wanted]

    def stored(self, field: str) -> tuple[str, ...]:
        """The text of a field in the file's main tag."""
        return tuple(value for _, values in self.entries(field) for value in values)

    def older(self, field: str) -> tuple[str, ...]:
        """The text of a field in ID3v1, RIFF INFO or AIFF's text chunks."""
        return self._older.get(field, ())

    def stray(self, field: str) -> tuple[str, ...]:
        """The text of a field in a tag that graphtag only reads, such as APEv2 in an MP3 or ID3 in a FLAC."""
        return self._stray.get(field, ())

    def shown(self, field: str) -> tuple[str, ...]:
        """What a player shows: the first tag that has the field, readable, with names for genre numbers."""
        values = tuple(map(self.repair, self._first(field)))
        return genre_names(values) if field == "genre" and self.uses_id3 else values

    def _first(self, field: str) -> tuple[str, ...]:
        older = () if field == "genre" and self.has_blank_genre else self.older(field)
        return tuple(filter(str.strip, self.stored(field))) or self.stray(field) or older

    def _marked_as_latin(self) -> Iterator[str]:
        yield from (text for texts in self._older.values() for text in texts)
        if isinstance(self.tags, ID3):
            yield from (t for _, key, texts in self._entries if not self.tags[key].encoding for t in texts)

    def _has_blank_genre(self) -> bool:
        """Genre 0 is Blues, and also what taggers leave in an ID3v1 tag that they fill with zeros.

        It is believed only where ID3v1 is the file's one tag, and names a title or an artist.
        """
        if any(map(str.strip, self.stored("genre") + self.stray("genre"))):
            return False
        is_zero = isinstance(self.audio, ID3FileType) and self.older("genre") == ("0",)
        return is_zero and (bool(self.stored("title")) or not (self.older("title") or self.older("artist")))

    def _read_stray(self, file: BinaryIO) -> dict[str, tuple[str, ...]]:
        file.seek(0)
        if file.read(4) in _OTHER_CONTAINERS:
            from graphtag.loaders.tags.containers import container_tags

            found = _by_field({name: [text] for name, text in container_tags(file).items()}, PLAIN_NAMES)
        else:
            found = {}
        for kind, names in ((APEv2, PLAIN_NAMES), (ID3, ID3_NAMES)):
            if not (isinstance(self.tags, kind) or (kind is ID3 and self.uses_id3)):
                found = _by_field(_load_tag(kind, file), names) | found
        return found

    def _read_older(self, file: BinaryIO) -> dict[str, tuple[str, ...]]:
        file.seek(8)
        if file.read(4) == b"WAVE":
            return _chunk_texts(info_items(file), _READ_INFO_IDS)
        if isinstance(self.audio, AIFF):
            texts = [chunk for chunk in chunks(file, "big") if chunk.id in _AIFF_IDS.values()]
            return _chunk_texts([(chunk.id, chunk.read(file, _MAX_INFO_BYTES)) for chunk in texts], _AIFF_IDS)
        if not isinstance(self.audio, ID3FileType):
            return {}
        frames = {frame.FrameID: tuple(frame.text) for frame in id3v1_frames(file)}
        frames["TDRC"] = frames.get("TYER", ())
        return {field: frames.get(names[0].rstrip(":"), ()) for field, names in ID3_NAMES.items()}


def _chunk_texts(items: list[tuple[bytes, bytes]], ids: dict[str, bytes]) -> dict[str, tuple[str, ...]]:
    texts = {name: data.partition(b"\0")[0].decode("utf-8", "surrogateescape") for name, data in items}
    return {field: (texts[name],) for field, name in ids.items() if texts.get(name)}


def _by_field(tags: Any, names: dict[str, tuple[str, ...]]) -> dict[str, tuple[str, ...]]:
    texts = {name: values for name, _, values in _entries(tags, names) if any(map(str.strip, values))}
    return {field: texts[n.lower()] for field, ns in names.items() for n in ns[::-1] if n.lower() in texts}


def _load_tag(kind: Any, file: BinaryIO) -> Any:
    file.seek(0)
    with suppress(Exception):  # As in _load.
        tags = kind(_Unnamed(file))
        if kind is ID3 and tags.version[0] == 1 and tags.get("TCON") == "Blues" and "TIT2" not in tags:
            del tags["TCON"]
        return tags
    return None


class _Unnamed:
    """A file without its name, so that mutagen goes by the content and not by the extension."""

    def __init__(self, file: BinaryIO) -> None:
        self.read, self.seek, self.tell = file.read, file.seek, file.tell


def _load(file: BinaryIO) -> Any:
    # FLAC comes first because an ID3 tag in front of it passes for MP3.
    for load in (FLAC, _detect, _id3_loader(MP3), _id3_loader(ID3FileType)):
        file.seek(0)
        try:
            audio = load(_Unnamed(file))
        except Exception:  # On damaged tags mutagen also raises IndexError, struct.error and the like.
            continue
        if audio is not None:
            return audio
    return None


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
        items = [value] if isinstance(value, bool) else value  # MP4's flags are bare.
        texts = (text.decode("utf-8", "replace") if isinstance(text, bytes) else str(text) for text in items)
        yield name, key, tuple(texts)
