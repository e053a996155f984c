"""Read any kind of tag into one form, its properties: a mapping from a Vorbis comment's name to texts.

A file may have several tags. This form lets one fill in for another, and be copied into it. It follows
TagLib's property map, through which many players see the fields.
"""

import io
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, BinaryIO

from mutagen.apev2 import APETextValue, APEv2
from mutagen.id3 import ID3, ParseID3v1, TextFrame

from graphtag.loaders.tags.codepages import from_latin1

Properties = Mapping[str, tuple[str, ...]]

# A property that is not listed is a TXXX frame.
ID3_FRAMES = {
    "TITLE": "TIT2", "SUBTITLE": "TIT3", "ARTIST": "TPE1", "ALBUM": "TALB", "ALBUMARTIST": "TPE2",
    "GENRE": "TCON", "COMMENT": "COMM", "LYRICS": "USLT", "WORK": "TIT1", "GROUPING": "GRP1",
    "DATE": "TDRC", "TRACKNUMBER": "TRCK", "DISCNUMBER": "TPOS", "COMPILATION": "TCMP",
    "BPM": "TBPM", "INITIALKEY": "TKEY", "LANGUAGE": "TLAN", "MEDIA": "TMED", "LENGTH": "TLEN",
    "COMPOSER": "TCOM", "LYRICIST": "TEXT", "CONDUCTOR": "TPE3", "REMIXER": "TPE4",
    "LABEL": "TPUB", "COPYRIGHT": "TCOP", "ISRC": "TSRC", "ENCODEDBY": "TENC", "ENCODING": "TSSE",
    "TITLESORT": "TSOT", "ARTISTSORT": "TSOP", "ALBUMSORT": "TSOA", "ALBUMARTISTSORT": "TSO2",
    "COMPOSERSORT": "TSOC", "ORIGINALARTIST": "TOPE", "ORIGINALALBUM": "TOAL",
}  # fmt: skip
_FRAME_NAMES = {frame: name for name, frame in ID3_FRAMES.items()} | {
    "TYER": "DATE", "TDOR": "ORIGINALDATE", "TORY": "ORIGINALDATE", "TDRL": "RELEASEDATE",
    "TMOO": "MOOD", "TSST": "DISCSUBTITLE",
}  # fmt: skip
_APE_NAMES = {
    "TRACK": "TRACKNUMBER", "DISC": "DISCNUMBER", "YEAR": "DATE",
    "ALBUM ARTIST": "ALBUMARTIST", "MIXARTIST": "REMIXER",
}  # fmt: skip
_CHUNK_NAMES = {  # RIFF INFO's items, then AIFF's chunks
    b"INAM": "TITLE", b"IART": "ARTIST", b"IPRD": "ALBUM", b"IGNR": "GENRE", b"ICMT": "COMMENT",
    b"ICRD": "DATE", b"ITRK": "TRACKNUMBER", b"IPRT": "TRACKNUMBER", b"PRT1": "DISCSUBTITLE",
    b"IMUS": "COMPOSER", b"IWRI": "LYRICIST", b"IENG": "ARRANGER", b"ISTR": "PERFORMER",
    b"IEDT": "REMIXER", b"IPUB": "LABEL", b"ICOP": "COPYRIGHT", b"ISRC": "ISRC", b"IBPM": "BPM",
    b"ITCH": "ENCODEDBY", b"ISFT": "ENCODING", b"IDIT": "ENCODINGTIME", b"ILNG": "LANGUAGE",
    b"IMED": "MEDIA", b"ICNT": "RELEASECOUNTRY", b"IBSU": "ARTISTWEBPAGE",
    b"NAME": "TITLE", b"AUTH": "ARTIST", b"ANNO": "COMMENT", b"(c) ": "COPYRIGHT",
}  # fmt: skip


def of_tag(tags: Any) -> Properties:
    """Return the text in mutagen's ID3 tag, APEv2 tag or Vorbis comments, or in FFmpeg's metadata."""
    if isinstance(tags, ID3):
        return _collect(_of_frames(tags.values()))
    if isinstance(tags, APEv2):
        texts = [(key.upper(), value) for key, value in tags.items() if isinstance(value, APETextValue)]
        return _collect((_APE_NAMES.get(key, key), value) for key, value in texts)
    return _collect((key.upper(), texts) for key, texts in (tags or {}).items())


def of_id3v1(file: BinaryIO) -> Properties:
    """Return the text in the ID3v1 tag at the end of a file. The genre stays a number."""
    file.seek(max(0, file.seek(0, io.SEEK_END) - 128))
    data = file.read()
    frames = (ParseID3v1(data, 3) or {}).values() if data.startswith(b"TAG") else ()
    return _collect((_FRAME_NAMES[frame.FrameID], frame_texts(frame)) for frame in frames)


def of_chunks(items: Iterable[tuple[bytes, bytes]]) -> Properties:
    """Return the text in RIFF INFO items or AIFF chunks. What is not UTF-8 is legacy text."""
    texts = {_CHUNK_NAMES[id]: data.partition(b"\0")[0] for id, data in items if id in _CHUNK_NAMES}
    return _collect((name, [text.decode("utf-8", "surrogateescape")]) for name, text in texts.items())


def frame_texts(frame: Any) -> tuple[str, ...]:
    """Return an ID3 frame's values, as legacy text if the frame is marked as Latin-1."""
    texts = [frame.text] if isinstance(frame.text, str) else map(str, frame.text)
    return tuple(texts) if frame.encoding else from_latin1(texts)


def _of_frames(frames: Iterable[Any]) -> Iterator[tuple[str, tuple[str, ...]]]:
    """Yield the property name and the texts of each ID3 frame that holds text."""
    for frame in frames:
        if isinstance(frame, TextFrame) or frame.FrameID == "USLT":
            name, description = _FRAME_NAMES.get(frame.FrameID, frame.FrameID), getattr(frame, "desc", "")
            if description and name != "LYRICS":
                name = description if name == "TXXX" else f"{name}:{description}"
            if name.upper().startswith("MUSICBRAINZ ") and name.upper().endswith(" ID"):
                name = name.replace(" ", "_", 1).replace(" ", "")
            yield name.upper(), frame_texts(frame)


def _collect(entries: Iterable[tuple[str, Iterable[str]]]) -> Properties:
    """Return the entries as properties, without blank texts. Of two with one name, the first counts."""
    properties: dict[str, tuple[str, ...]] = {}
    for name, texts in entries:
        if kept := tuple(filter(str.strip, texts)):
            properties.setdefault(name, kept)
    return properties
