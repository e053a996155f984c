"""Replace some frames of an ID3v2 tag, and leave the others byte for byte as they are.

Saving with mutagen would drop the frames that it cannot decode, merge twins and convert ID3v2.2.
"""

import io
from typing import Any, BinaryIO

from mutagen.id3 import ID3

from graphtag.errors import WriteError
from graphtag.loaders.tags.fields import ID3_NAMES, StoredFields, genre_names, id3v1_frames
from graphtag.writing.slots import Values, keys

NEW_VERSION = 3  # What DJ gear and Windows read.
_PADDING = 1024
_UNSYNCHRONISED, _EXTENDED, _FOOTER = 0x80, 0x40, 0x10
_V22_IDS = {"TCON": "TCO", "COMM": "COM", "TXXX": "TXX"}


def version(fields: StoredFields) -> int:
    """The 2, 3 or 4 of ID3v2.x, as the file has it or will get it."""
    return NEW_VERSION if fields.tags is None else int(fields.tags.version[1])


def tag_size(header: bytes) -> int:
    """The bytes of the tag that starts with these ten, or 0 if none does."""
    return 10 + _unsyncsafe(header[6:10]) if header.startswith(b"ID3") else 0


def inherited_frames(file: BinaryIO) -> dict[str, bytes]:
    """An MP3's ID3v1 fields as frames. A new ID3v2 tag needs them, since players then ignore ID3v1."""
    frames = {}
    for frame in id3v1_frames(file):
        texts = genre_names(tuple(frame.text)) if frame.FrameID == "TCON" else tuple(frame.text)
        frames[frame.FrameID] = _render(frame.FrameID, "", "eng", texts, NEW_VERSION)
    return frames


def edit_tag(
    tag: bytes, fields: StoredFields, values: Values, inherited: dict[str, bytes], drop: bool
) -> bytes:
    """The tag (empty if the file has none) with the values set.

    With `drop`, the result is empty if nothing is left but `inherited` frames.
    """
    if tag and fields.tags is None:
        raise WriteError("its ID3 tag cannot be read")
    major = version(fields)
    header, body = _open(tag) if tag else (b"ID3" + bytes([major, 0, 0]), b"")
    frames, rest = _split(body, major)
    if not tag:
        written = {ID3_NAMES[slot][0][:4] for slot in values}
        frames = [frame for name, frame in inherited.items() if name not in written]
    for slot, texts in values.items():
        old_keys = keys(fields, slot)
        name, description, language = _identity(fields, slot, old_keys)
        old = [index for index, frame in enumerate(frames) if _is_replaced(header, frame, name, old_keys)]
        if old_keys and not old:
            raise WriteError("its ID3 frames have wrong sizes; save it once with a tag editor")
        frames = [frame for index, frame in enumerate(frames) if index not in old]
        if texts:
            frames.insert(min(old, default=0), _render(name, description, language, texts, major))
    if drop and not rest and set(frames) <= set(inherited.values()):
        return b""
    content = b"".join(frames) + rest
    size = len(body) if len(content) <= len(body) else len(content) + _PADDING + len(content) % 2
    return header + _syncsafe(size) + content.ljust(size, b"\0")


def _open(tag: bytes) -> tuple[bytes, bytes]:
    """The first six bytes and the frames, less the extended header, whose checksum would go stale."""
    major, flags, body = tag[3], tag[5], tag[10:]
    if flags & _FOOTER or (major == 2 and flags & _EXTENDED):
        raise WriteError("its ID3 tag is compressed or has a footer")
    if major < 4 and flags & _UNSYNCHRONISED:
        body, flags = body.replace(b"\xff\0", b"\xff"), flags & ~_UNSYNCHRONISED
    if flags & _EXTENDED and body[0] == 0:  # Some taggers set the flag and start with a frame.
        body = body[_unsyncsafe(body[:4]) if major == 4 else 4 + int.from_bytes(body[:4]) :]
    return tag[:5] + bytes([flags & ~_EXTENDED]), body


def _split(body: bytes, major: int) -> tuple[list[bytes], bytes]:
    """The frames, and whatever follows them that is not padding."""
    width, header_size = (3, 6) if major == 2 else (4, 10)
    frames, start = [], 0
    while body[start : start + 3].isalnum():
        size = body[start + width : start + 2 * width]
        end = start + header_size + (_unsyncsafe(size) if major == 4 else int.from_bytes(size))
        if end > len(body):
            break
        frames.append(body[start:end])
        start = end
    rest = body[start:]
    return frames, rest if any(rest) else b""


def _identity(fields: StoredFields, slot: str, old_keys: list[str]) -> tuple[str, str, str]:
    """The id, description and language of the frame for a slot: those of the one that it replaces."""
    if old_keys:
        frame = fields.tags[old_keys[0]]
        return frame.FrameID, getattr(frame, "desc", ""), getattr(frame, "lang", "eng")
    mood_is_custom = slot == "mood" and version(fields) < 4  # TMOO came with ID3v2.4.
    name, _, description = ID3_NAMES[slot][mood_is_custom].partition(":")
    return name, description, "eng"


def _is_replaced(header: bytes, frame: bytes, name: str, old_keys: list[str]) -> bool:
    if frame[:3] not in (b"TCO", b"TMO", b"COM", b"TXX"):
        return False
    alone: Any = ID3(io.BytesIO(header + _syncsafe(len(frame)) + frame), translate=False, load_v1=False)
    if alone:
        return any(key in old_keys for key in alone)
    is_twin = name in ("TCON", "TMOO") and frame.startswith(_frame_id(name, header[3]))
    if is_twin and frame[7 if header[3] == 2 else 11 :].strip(b"\0\xff\xfe"):
        raise WriteError(f"its {name} frame cannot be decoded; correct it in a tag editor")
    return is_twin


def _frame_id(name: str, major: int) -> bytes:
    return (_V22_IDS.get(name, name) if major == 2 else name).encode()


def _render(name: str, description: str, language: str, texts: tuple[str, ...], major: int) -> bytes:
    strings = [description, *texts] if name in ("COMM", "TXXX") else list(texts)
    if all(string.isascii() for string in strings):
        encoding, text = b"\0", "\0".join(strings).encode()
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
