"""Replace some frames of an ID3v2 tag, and leave the others byte for byte as they are.

Saving with mutagen would drop the frames that it cannot decode, merge twins and convert ID3v2.2.
"""

import io
import re
from collections.abc import Mapping
from typing import Any, BinaryIO, NamedTuple

from mutagen.id3 import ID3

from graphtag.errors import WriteError
from graphtag.loaders.tags.fields import ID3_NAMES, StoredFields, genre_names, id3v1_frames
from graphtag.loaders.tags.slots import NEW_ID3_VERSION, Texts, Values, id3_version, keys
from graphtag.writing.splicing import LARGE, Part, Patch, Spliced

_UNSYNCHRONISED, _EXTENDED, _FOOTER = 0x80, 0x40, 0x10
_V22_IDS = {"TCON": "TCO", "COMM": "COM", "TXXX": "TXX", "TIT1": "TT1", "TBPM": "TBP", "TKEY": "TKE"}


class _Frame(NamedTuple):
    places: range  # in the tag
    content: Spliced


class _Tag:
    """Where a tag's frames lie. `rest` follows them, and is padding unless the tag is damaged."""

    def __init__(self, data: Spliced) -> None:
        self.data = data
        header = data.at(0, 10)
        self.major, flags = header[3], header[5]
        if flags & _FOOTER or (self.major == 2 and flags & _EXTENDED):
            raise WriteError("its ID3 tag is compressed or has a footer")
        self.stuffed = self.major < 4 and bool(flags & _UNSYNCHRONISED)
        self.header = header[:5] + bytes([flags & ~_EXTENDED])
        own = data.open()
        body = Spliced(own, _unstuffed(data) if self.stuffed else [range(10, len(data))])

        def place(start: int) -> int:
            return next((p.start for p in body[start : start + 1].pieces if isinstance(p, range)), len(data))

        start = 0
        if flags & _EXTENDED and body.at(0, 1) == b"\0":  # Some taggers set the flag and start with a frame.
            start = _unsyncsafe(body.at(0, 4)) if self.major == 4 else 4 + int.from_bytes(body.at(0, 4))
        self.start = place(start)
        self.frames = []
        while (end := start + self._frame_size(body.at(start, 10))) > start and end <= len(body):
            self.frames.append(_Frame(range(place(start), place(end)), body[start:end]))
            start = end
        self.rest = range(place(start), len(data))
        self.is_sound = not any(block.strip(b"\0") for block in data[self.rest].blocks())

    def patched(self, patches: list[Patch]) -> Spliced:
        """Padding takes up the change in size if it can. An extended header goes: its checksum would lie."""
        patches = [*patches, (range(10, self.start), b"")]
        growth = sum(len(new) - len(old) for old, new in patches)
        if self.is_sound and self.rest and growth <= len(self.rest) and growth > -LARGE:
            patches.append((self.rest[: max(0, growth)], bytes(max(0, -growth))))
        body = self.data.patched(patches)[10:]
        if len(body) >= 1 << 28:
            raise WriteError("its ID3 tag would grow past the 256 MB that the format allows")
        return self.header + _syncsafe(len(body)) + body

    def _frame_size(self, header: bytes) -> int:
        if not header[:3].isalnum():
            return 0
        if self.major == 2:
            return 6 + int.from_bytes(header[3:6])
        return 10 + (_unsyncsafe(header[4:8]) if self.major == 4 else int.from_bytes(header[4:8]))


def tag_size(header: bytes) -> int:
    """The bytes of the tag that starts with these ten, or 0 if none does."""
    return 10 + _unsyncsafe(header[6:10]) if header.startswith(b"ID3") else 0


def inherited_frames(file: BinaryIO) -> dict[str, bytes]:
    """An MP3's ID3v1 fields as frames. A new ID3v2 tag needs them, since players then ignore ID3v1."""
    frames = {}
    for frame in id3v1_frames(file):
        texts = genre_names(tuple(frame.text)) if frame.FrameID == "TCON" else tuple(frame.text)
        frames[frame.FrameID] = _render(frame.FrameID, "", "eng", texts, NEW_ID3_VERSION, latin=True)
    return frames


def without_pictures(data: Spliced) -> Spliced:
    if len(data) <= LARGE or not (tag := _Tag(data)).is_sound:
        return data
    return tag.patched([(frame.places, b"") for frame in tag.frames if _is_picture(frame)])


def edited(
    data: Spliced, fields: StoredFields, values: Values, inherited: Mapping[str, bytes], *, undoing: bool
) -> Spliced:
    """The tag (empty if the file has none) with the values set."""
    if data and fields.tags is None:
        raise WriteError("its ID3 tag cannot be read")
    major = id3_version(fields)
    tag = _Tag(data or data.of([b"ID3" + bytes([major]) + bytes(6)]))
    written = {ID3_NAMES[slot][0][:4] for slot in values}
    first = range(tag.start, tag.start)
    patches: list[Patch] = [
        (first, new) for name, new in inherited.items() if name not in written and not data
    ]
    for slot, texts in values.items():
        old_keys = keys(fields, slot)
        name, description, language = _identity(fields, slot, old_keys)
        old = [
            frame.places for frame in tag.frames if _is_replaced(tag.major, tag.header, frame, name, old_keys)
        ]
        if old_keys and not old:
            raise WriteError("its ID3 frames have wrong sizes; save it once with a tag editor")
        new: Part = b""
        if texts:
            new = _render(name, description, language, texts, major, latin=undoing or _is_latin(fields, slot))
            new = new.replace(b"\xff", b"\xff\0") if tag.stuffed else new
        patches += [(old[0] if old else first, new), *((twin, b"") for twin in old[1:])]
    return tag.patched(patches)


def holds_only(data: Spliced, inherited: Mapping[str, bytes]) -> bool:
    """Whether a tag says no more than these frames do. The first release wrote them as UTF-16."""
    tag = _Tag(data)
    if not tag.is_sound or any(len(frame.content) > LARGE for frame in tag.frames):
        return False
    given = _parsed(b"ID3" + bytes([NEW_ID3_VERSION, 0, 0]), b"".join(inherited.values()))
    found = [_parsed(tag.header, bytes(frame.content)) for frame in tag.frames]
    return all(one and all(str(given.get(key)) == str(one[key]) for key in one) for one in found)


def _is_picture(frame: _Frame) -> bool:
    return len(frame.content) > LARGE and frame.content.at(0, 3) not in (b"COM", b"TXX")


def _unstuffed(data: Spliced) -> list[range]:
    """Unsynchronisation puts a zero after some bytes 0xFF. These are the stretches between such zeros."""
    zeros = [
        start + found.end() - 1
        for start in range(10, len(data), LARGE)
        for found in re.finditer(b"\xff\0", data.at(start, LARGE + 1))
    ]
    return [range(after + 1, stop) for after, stop in zip([9, *zeros], [*zeros, len(data)], strict=True)]


def _is_latin(fields: StoredFields, slot: str) -> bool:
    """Whether the slot's text is bytes marked as Latin-1, which may really be of any code page."""
    if not (old := keys(fields, slot)):
        return not "".join(fields.older(slot)).isascii()
    return not fields.tags[old[0]].encoding and not "".join(fields.stored(slot)).isascii()


def _identity(fields: StoredFields, slot: str, old_keys: list[str]) -> tuple[str, str, str]:
    """The id, description and language of the frame for a slot: those of the one that it replaces."""
    if old_keys:
        frame = fields.tags[old_keys[0]]
        return frame.FrameID, getattr(frame, "desc", ""), getattr(frame, "lang", "eng")
    mood_is_custom = slot == "mood" and id3_version(fields) < 4  # TMOO came with ID3v2.4.
    name, _, description = ID3_NAMES[slot][mood_is_custom].partition(":")
    return name, description, "eng"


def _is_replaced(major: int, header: bytes, frame: _Frame, name: str, old_keys: list[str]) -> bool:
    start = frame.content.at(0, 4)
    if _is_picture(frame) or not start.startswith((b"T", b"COM")):
        return False
    content = bytes(frame.content)
    if alone := _parsed(header, content):
        return any(key in old_keys for key in alone)
    is_twin = name not in ("COMM", "TXXX") and start.startswith(_frame_id(name, major))
    if is_twin and content[7 if major == 2 else 11 :].strip(b"\0\xff\xfe"):
        raise WriteError(f"its {name} frame cannot be decoded; correct it in a tag editor")
    return is_twin


def _parsed(header: bytes, frames: bytes) -> Any:
    flags = header[5] & ~_UNSYNCHRONISED if header[3] < 4 else header[5]
    tag = header[:5] + bytes([flags]) + _syncsafe(len(frames)) + frames
    return ID3(io.BytesIO(tag), translate=False, load_v1=False)


def _frame_id(name: str, major: int) -> bytes:
    return (_V22_IDS.get(name, name) if major == 2 else name).encode()


def _render(name: str, description: str, language: str, texts: Texts, major: int, *, latin: bool) -> bytes:
    strings = [description, *texts] if name in ("COMM", "TXXX") else list(texts)
    if max("".join(strings), default="") <= ("\xff" if latin else "\x7f"):
        encoding, text = b"\0", "\0".join(strings).encode("latin-1")
    elif major == 4:
        encoding, text = b"\3", "\0".join(strings).encode()
    else:
        encoding, text = b"\1", b"\0\0".join(f"\ufeff{string}".encode("utf-16-le") for string in strings)
    data = encoding + (language.encode("latin-1") if name == "COMM" else b"") + text
    if major == 2:
        return _frame_id(name, major) + len(data).to_bytes(3) + data
    return name.encode() + (_syncsafe(len(data)) if major == 4 else len(data).to_bytes(4)) + b"\0\0" + data


def _syncsafe(number: int) -> bytes:
    return bytes(number >> shift & 0x7F for shift in (21, 14, 7, 0))


def _unsyncsafe(data: bytes) -> int:
    return sum((byte & 0x7F) << 7 * place for place, byte in enumerate(reversed(data)))
