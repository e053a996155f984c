"""Replace some frames of an ID3v2 tag, and leave the others byte for byte as they are.

Saving with mutagen would drop the frames that it cannot decode, merge twins and convert ID3v2.2.
"""

import io
import re
from typing import Any, NamedTuple

from mutagen.id3 import ID3, Frames_2_2

from graphtag.errors import WriteError
from graphtag.loaders.tags.codepages import is_legacy
from graphtag.loaders.tags.fields import ID3_NAMES, StoredFields
from graphtag.loaders.tags.properties import ID3_FRAMES, Properties
from graphtag.loaders.tags.slots import Texts, Values, id3_version, keys
from graphtag.writing.splicing import LARGE, Patch, Spliced

_UNSYNCHRONISED, _EXTENDED, _FOOTER = 0x80, 0x40, 0x10
_V22_IDS = {kind.__mro__[1].__name__: name for name, kind in Frames_2_2.items()}
_DESCRIBED = ("COMM", "USLT", "TXXX")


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

    def stuff(self, frames: bytes) -> bytes:
        return frames.replace(b"\xff", b"\xff\0") if self.stuffed else frames

    def _frame_size(self, header: bytes) -> int:
        if not header[:3].isalnum():
            return 0
        if self.major == 2:
            return 6 + int.from_bytes(header[3:6])
        return 10 + (_unsyncsafe(header[4:8]) if self.major == 4 else int.from_bytes(header[4:8]))


def tag_size(header: bytes) -> int:
    """The bytes of the tag that starts with these ten, or 0 if none does."""
    return 10 + _unsyncsafe(header[6:10]) if header.startswith(b"ID3") else 0


def without_pictures(data: Spliced) -> Spliced:
    if len(data) <= LARGE or not (tag := _Tag(data)).is_sound:
        return data
    return tag.patched([(frame.places, b"") for frame in tag.frames if _is_picture(frame)])


def edited(data: Spliced, fields: StoredFields, values: Values, inherited: Properties) -> Spliced:
    """The tag (empty if the file has none) with the values set, and the `inherited` fields added."""
    if data and fields.tags is None:
        raise WriteError("its ID3 tag cannot be read")
    major = id3_version(fields)
    tag = _Tag(data or data.of([b"ID3" + bytes([major]) + bytes(6)]))
    first = range(tag.start, tag.start)
    patches: list[Patch] = []
    for added in (_frames(*field, major) for field in inherited.items()):
        (key, *_) = _parsed(tag.header, added)
        blank = [frame for frame in tag.frames if _is_replaced(major, tag.header, frame, key[:4], [key])]
        patches += [(first, tag.stuff(added)), *((frame.places, b"") for frame in blank)]
    for slot, texts in values.items():
        old_keys = keys(fields, slot)
        name, description, language = _identity(fields, slot, old_keys)
        old = [
            frame.places for frame in tag.frames if _is_replaced(tag.major, tag.header, frame, name, old_keys)
        ]
        if old_keys and not old:
            raise WriteError("its ID3 frames have wrong sizes; save it once with a tag editor")
        new = tag.stuff(_render(name, description, language, texts, major)) if texts else b""
        patches += [(old[0] if old else first, new), *((twin, b"") for twin in old[1:])]
    return tag.patched(patches)


def holds_only(data: Spliced, inherited: Properties) -> bool:
    """Whether a tag says no more than these fields do. The first release wrote them as UTF-16."""
    tag = _Tag(data)
    if not tag.is_sound or any(len(frame.content) > LARGE for frame in tag.frames):
        return False
    given = _parsed(tag.header, b"".join(_frames(*field, tag.major) for field in inherited.items()))
    found = [_parsed(tag.header, bytes(frame.content)) for frame in tag.frames]
    return all(one and all(str(given.get(key)) == str(one[key]) for key in one) for one in found)


def _frames(name: str, texts: Texts, major: int) -> bytes:
    """Render a property. Before ID3v2.4, a date is a year and, in another frame, a day and month."""
    frame = ID3_FRAMES.get(name, "TXXX")
    if frame != "TDRC" or major == 4:
        return _render(frame, name * (frame == "TXXX"), "eng", texts, major)
    date = re.fullmatch(r"(\d{4})-(\d\d)-(\d\d)", texts[0])
    parts = {"TYER": (date[1],), "TDAT": (date[3] + date[2],)} if date else {"TYER": texts}
    return b"".join(_render(frame, "", "", part, major) for frame, part in parts.items())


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


def _render(name: str, description: str, language: str, texts: Texts, major: int) -> bytes:
    strings = [description, *texts] if name in _DESCRIBED else list(texts)
    if (joined := "\0".join(strings)).isascii() or is_legacy(joined):
        encoding, text = b"\0", joined.encode(errors="surrogateescape")
    elif major == 4:
        encoding, text = b"\3", joined.encode()
    else:
        encoding, text = b"\1", b"\0\0".join(f"\ufeff{string}".encode("utf-16-le") for string in strings)
    data = encoding + (language.encode("latin-1") if name in ("COMM", "USLT") else b"") + text
    if major == 2:
        return _frame_id(name, major) + len(data).to_bytes(3) + data
    return name.encode() + (_syncsafe(len(data)) if major == 4 else len(data).to_bytes(4)) + b"\0\0" + data


def _syncsafe(number: int) -> bytes:
    return bytes(number >> shift & 0x7F for shift in (21, 14, 7, 0))


def _unsyncsafe(data: bytes) -> int:
    return sum((byte & 0x7F) << 7 * place for place, byte in enumerate(reversed(data)))
