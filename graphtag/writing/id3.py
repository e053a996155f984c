"""Set frames of an ID3v2 tag with mutagen, and keep all others byte for byte.

mutagen drops a frame that it cannot decode, and merges duplicates. So the tag is loaded with no frame type
known, and mutagen then saves each frame as it was.
"""

import io
import re
from typing import Any, BinaryIO

from mutagen import PaddingInfo
from mutagen.aiff import AIFF
from mutagen.id3 import ID3, BitPaddedInt, Encoding, Frames, ID3FileType
from mutagen.wave import WAVE

from graphtag.errors import WriteError
from graphtag.loaders.tags.chunks import chunks
from graphtag.loaders.tags.codepages import as_latin1, is_legacy
from graphtag.loaders.tags.fields import ID3_NAMES, StoredFields
from graphtag.loaders.tags.properties import ID3_FRAMES, Properties
from graphtag.loaders.tags.slots import Container, SlotValues, Texts, id3_version, slot_keys

_EMPTY_FRAMES = re.compile(rb"(?:\0*[A-Z0-9]{3,4}\0{3})*\0*")  # and padding
_PICTURE_TYPES = {"JPG": "image/jpeg", "PNG": "image/png"}  # ID3v2.2 names them so
_FOOTER_FLAG = 0x10
_GUARD_BYTES = 256  # zeros put after the file, so that mutagen does not find and rewrite an ID3v1 tag


def edit(
    file: BinaryIO,
    container: Container,
    fields: StoredFields,
    values: SlotValues,
    inherited: Properties,
    redundant: Properties | None,
) -> None:
    """Set the `values` and add the `inherited` fields. Delete a tag that has only `redundant` ones left."""
    version = max(id3_version(fields), 3)
    tags = _load_undecoded(file, container, fields)
    for name, texts in inherited.items():
        for frame in _property_frames(name, texts, version):
            _replace(tags, [frame.HashKey], frame.FrameID, frame)
    for slot, texts in values.items():
        old = slot_keys(fields, slot)
        frame = _frame(*_frame_identity(fields, slot, old), texts, version)
        _replace(tags, old, frame.FrameID, frame if texts else None)
    file.seek(0)
    # Deleting the tag would make a second one the first.
    if redundant is not None and not fields.has_second_tag and _holds_only(tags, redundant, version):
        options = {"delete_v1": False} if container == "mp3" else {}
        tags.delete(file, **options)
    else:
        _save(tags, file, version)


def keep_padding(info: PaddingInfo) -> int:
    """Tell mutagen to leave the tag's size alone if the new text fits, so that the audio need not move."""
    return int(info.padding if info.padding >= 0 else info.get_default_padding())


def _load_undecoded(file: BinaryIO, container: Container, fields: StoredFields) -> Any:
    """Return the file's tag with all its frames in `unknown_frames`, after converting one of ID3v2.2."""
    tags = _load(file, container, fields.tag_offset, known_frames={})
    stored = _tag_bytes(file, container, fields.tag_offset)
    if stored and (fields.tags is None or stored[5] & _FOOTER_FLAG):
        raise WriteError("its ID3 tag cannot be read, or has a footer")
    if not _survives_saving(tags, stored[10:]):
        raise WriteError("its ID3 frames have wrong sizes or names; save it once with a tag editor")
    if not stored or tags.version >= (2, 3):
        return tags
    decoded = _load(file, container, fields.tag_offset)
    if len(decoded) < len(tags.unknown_frames):
        raise WriteError("a frame of its ID3v2.2 tag has no place in ID3v2.3; convert it with a tag editor")
    for picture in decoded.getall("APIC"):
        picture.mime = _PICTURE_TYPES.get(picture.mime, picture.mime)
    _save(decoded, file, 3)
    return _load(file, container, 0, known_frames={})


def _survives_saving(tags: Any, body: bytes) -> bool:
    """Return whether mutagen's frames make up all of a tag's `body`, and can be saved as they are."""
    frames = tags.unknown_frames
    if tags.f_unsynch and tags.version < (2, 4):
        body = body.replace(b"\xff\0", b"\xff")
    elif tags.f_unsynch and any(b"\xff\0" in frame and not frame[9] & 2 for frame in frames):
        return False  # mutagen does not save the tag's unsynchronisation flag, so each frame needs its own.
    if tags.f_extended and frames:
        body = body[body.find(frames[0]) :]
    for frame in frames:
        body = body.replace(frame, b"", 1)
    return bool(_EMPTY_FRAMES.fullmatch(body))


def _load(file: BinaryIO, container: Container, offset: int, **options: Any) -> Any:
    """Load the tag, or make an empty one. A tag behind junk stays there, and is saved again in front."""
    file.seek(offset)
    file_type = {"wav": WAVE, "aiff": AIFF}.get(container, ID3FileType)
    audio = file_type(file, translate=False, load_v1=False, **options)
    if audio.tags is None:
        audio.add_tags()
    return audio.tags


def _tag_bytes(file: BinaryIO, container: Container, offset: int) -> bytes:
    """Return the bytes of the tag, if there is one."""
    if container != "mp3":
        all_chunks = chunks(file, "little" if container == "wav" else "big")
        offset = next((chunk.start + 8 for chunk in all_chunks if chunk.id.lower() == b"id3 "), 0)
    file.seek(offset)
    header = file.read(10)
    return header + file.read(BitPaddedInt(header[6:])) if header.startswith(b"ID3") else b""


def _save(tags: Any, file: BinaryIO, version: int) -> None:
    file.truncate(file.seek(0, 2) + _GUARD_BYTES)
    file.seek(0)
    tags.save(file, v2_version=version, v23_sep=None, padding=keep_padding)
    file.truncate(file.seek(0, 2) - _GUARD_BYTES)


def _replace(tags: Any, old_keys: list[str], kind: str, new: Any) -> None:
    """Remove the frames that have the `old_keys`, and add the `new` one, if any, whose type is `kind`.

    A frame of that type that cannot be decoded is removed if it is empty, and otherwise refused.
    """
    kept = []
    for frame in tags.unknown_frames:
        has_text = frame.startswith((b"T", b"COMM", b"USLT", b"GRP1"))
        decoded = _decode_frame(frame, tags.version[1]) if has_text else None
        is_undecodable = frame.startswith(kind.encode()) and kind not in ("COMM", "TXXX") and not decoded
        if is_undecodable and frame[11:].strip(b"\0\xff\xfe"):
            raise WriteError(f"its {kind} frame cannot be decoded; correct it in a tag editor")
        if not is_undecodable and not any(key in old_keys for key in decoded or ()):
            kept.append(frame)
    tags.unknown_frames = kept
    if new is not None:
        tags.add(new)


def _decode_frame(frame: bytes, version: int) -> Any:
    """Return a tag that holds just this frame, or is empty if mutagen cannot decode it."""
    header = b"ID3" + bytes([version, 0, 0]) + BitPaddedInt.to_str(len(frame), width=4)
    return ID3(io.BytesIO(header + frame), translate=False, load_v1=False)


def _holds_only(tags: Any, fields: Properties, version: int) -> bool:
    """Return whether a tag holds nothing but these fields, in whatever encoding."""
    given = {frame.HashKey: frame for field in fields.items() for frame in _property_frames(*field, version)}
    kept = [_decode_frame(frame, version) for frame in tags.unknown_frames]
    return all(kept) and all(str(given.get(key)) == str(tag[key]) for tag in (tags, *kept) for key in tag)


def _frame_identity(fields: StoredFields, slot: str, old_keys: list[str]) -> tuple[str, str, str]:
    """Return the type, description and language of a slot's frame: those of the one that it replaces."""
    if old_keys:
        frame = fields.tags[old_keys[0]]
        return frame.FrameID, getattr(frame, "desc", ""), getattr(frame, "lang", "eng")
    lacks_tmoo = slot == "mood" and id3_version(fields) < 4  # TMOO came with ID3v2.4.
    kind, _, description = ID3_NAMES[slot][1 if lacks_tmoo else 0].partition(":")
    return kind, description, "eng"


def _property_frames(name: str, texts: Texts, version: int) -> list[Any]:
    """Return a property's frames. Before ID3v2.4, a date is a year and, in another frame, a day and month."""
    kind = ID3_FRAMES.get(name, "TXXX")
    if kind != "TDRC" or version == 4:
        return [_frame(kind, name if kind == "TXXX" else "", "eng", texts, version)]
    date = re.fullmatch(r"(\d{4})-(\d\d)-(\d\d)", texts[0])
    parts = {"TYER": (date[1],), "TDAT": (date[3] + date[2],)} if date else {"TYER": texts}
    return [_frame(kind, "", "", part, version) for kind, part in parts.items()]


def _frame(kind: str, description: str, language: str, texts: Texts, version: int) -> Any:
    """Return a text frame. Legacy text keeps its bytes, which mutagen takes as Latin-1."""
    encoding = Encoding.UTF8 if version == 4 else Encoding.UTF16
    joined = "".join((description, *texts))
    if joined.isascii() or is_legacy(joined):
        encoding, texts = Encoding.LATIN1, as_latin1(texts)
    text = "\n".join(texts) if kind == "USLT" else list(texts)
    return Frames[kind](encoding=encoding, desc=description, lang=language, text=text)
