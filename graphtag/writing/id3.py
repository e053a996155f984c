"""Set frames of an ID3v2 tag with mutagen, and keep all others byte for byte.

mutagen drops a frame that it cannot decode, and merges twins. So the tag is loaded with no frame known, and
mutagen then saves each one as it was.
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
from graphtag.loaders.tags.slots import Container, Texts, Values, id3_version, keys

_EMPTY_FRAMES = re.compile(rb"(?:\0*[A-Z0-9]{3,4}\0{3})*\0*")  # and padding
_PICTURE_TYPES = {"JPG": "image/jpeg", "PNG": "image/png"}  # ID3v2.2 names them so
_FOOTER = 0x10
_GUARD = 256  # zeros after the file, which keep mutagen from finding and rewriting an ID3v1 tag


def keep_padding(info: PaddingInfo) -> int:
    """Tell mutagen to leave the tag's size alone if the new text fits, so that the audio need not move."""
    return int(info.padding if info.padding >= 0 else info.get_default_padding())


def edit(
    file: BinaryIO,
    container: Container,
    fields: StoredFields,
    values: Values,
    inherited: Properties,
    redundant: Properties | None,
) -> None:
    """Set the `values` and add the `inherited` fields. Delete a tag that has only `redundant` ones left."""
    version = max(id3_version(fields), 3)
    tags = _undecoded(file, container, fields)
    for name, texts in inherited.items():
        for frame in _property_frames(name, texts, version):
            _replace(tags, [frame.HashKey], frame.FrameID, frame)
    for slot, texts in values.items():
        old = keys(fields, slot)
        frame = _frame(*_identity(fields, slot, old), texts, version)
        _replace(tags, old, frame.FrameID, frame if texts else None)
    file.seek(0)
    # A second tag is not to become the first.
    if redundant is not None and not fields.has_second_tag and _holds_only(tags, redundant, version):
        tags.delete(file, **{"delete_v1": False} if container == "mp3" else {})
    else:
        _save(tags, file, version)


def _undecoded(file: BinaryIO, container: Container, fields: StoredFields) -> Any:
    """Return the file's tag with all its frames in `unknown_frames`, after converting one of ID3v2.2."""
    tags, stored = (
        _load(file, container, fields.tag_offset, known_frames={}),
        _stored(file, container, fields.tag_offset),
    )
    if stored and (fields.tags is None or stored[5] & _FOOTER):
        raise WriteError("its ID3 tag cannot be read, or has a footer")
    rest = (
        stored[10:].replace(b"\xff\0", b"\xff") if tags.f_unsynch and tags.version < (2, 4) else stored[10:]
    )
    if tags.f_extended and tags.unknown_frames:
        rest = rest[rest.find(tags.unknown_frames[0]) :]
    for frame in tags.unknown_frames:
        rest = rest.replace(frame, b"", 1)
    if not _EMPTY_FRAMES.fullmatch(rest) or (
        tags.f_unsynch and tags.version >= (2, 4) and not _each_unsynchronised(tags)
    ):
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


def _each_unsynchronised(tags: Any) -> bool:
    """Return whether each frame has the flag itself. mutagen does not save the tag's."""
    return all(frame[9] & 2 or b"\xff\0" not in frame for frame in tags.unknown_frames)


def _load(file: BinaryIO, container: Container, offset: int, **options: Any) -> Any:
    """Load the tag, or make an empty one. A tag behind junk stays there, and is saved again in front."""
    file.seek(offset)
    audio = {"wav": WAVE, "aiff": AIFF}.get(container, ID3FileType)(
        file, translate=False, load_v1=False, **options
    )
    if audio.tags is None:
        audio.add_tags()
    return audio.tags


def _stored(file: BinaryIO, container: Container, offset: int) -> bytes:
    """Return the bytes of the tag, if there is one."""
    if container != "mp3":
        found = chunks(file, "little" if container == "wav" else "big")
        offset = next((chunk.start + 8 for chunk in found if chunk.id.lower() == b"id3 "), 0)
    file.seek(offset)
    header = file.read(10)
    return header + file.read(BitPaddedInt(header[6:])) if header.startswith(b"ID3") else b""


def _save(tags: Any, file: BinaryIO, version: int) -> None:
    file.truncate(file.seek(0, 2) + _GUARD)
    file.seek(0)
    tags.save(file, v2_version=version, v23_sep=None, padding=keep_padding)
    file.truncate(file.seek(0, 2) - _GUARD)


def _replace(tags: Any, old_keys: list[str], name: str, new: Any) -> None:
    """Take out the frames with these keys, and put in a `new` one, if any, of the type `name`."""
    kept = []
    for frame in tags.unknown_frames:
        found = (
            _decoded(frame, tags.version[1]) if frame.startswith((b"T", b"COMM", b"USLT", b"GRP1")) else None
        )
        is_twin = frame.startswith(name.encode()) and name not in ("COMM", "TXXX") and not found
        if is_twin and frame[11:].strip(b"\0\xff\xfe"):
            raise WriteError(f"its {name} frame cannot be decoded; correct it in a tag editor")
        if not is_twin and not any(key in old_keys for key in found or ()):
            kept.append(frame)
    tags.unknown_frames = kept
    if new is not None:
        tags.add(new)


def _decoded(frame: bytes, version: int) -> Any:
    header = b"ID3" + bytes([version, 0, 0]) + BitPaddedInt.to_str(len(frame), width=4)
    return ID3(io.BytesIO(header + frame), translate=False, load_v1=False)


def _holds_only(tags: Any, fields: Properties, version: int) -> bool:
    """Return whether a tag says no more than these fields do, in whatever encoding."""
    given = {frame.HashKey: frame for field in fields.items() for frame in _property_frames(*field, version)}
    found = [tags, *(_decoded(frame, version) for frame in tags.unknown_frames)]
    return all(found[1:]) and all(str(given.get(key)) == str(one[key]) for one in found for key in one)


def _identity(fields: StoredFields, slot: str, old_keys: list[str]) -> tuple[str, str, str]:
    """Return the type, description and language of a slot's frame: those of the one that it replaces."""
    if old_keys:
        frame = fields.tags[old_keys[0]]
        return frame.FrameID, getattr(frame, "desc", ""), getattr(frame, "lang", "eng")
    mood_is_custom = slot == "mood" and id3_version(fields) < 4  # TMOO came with ID3v2.4.
    name, _, description = ID3_NAMES[slot][mood_is_custom].partition(":")
    return name, description, "eng"


def _property_frames(name: str, texts: Texts, version: int) -> list[Any]:
    """Return a property's frames. Before ID3v2.4, a date is a year and, in another frame, a day and month."""
    kind = ID3_FRAMES.get(name, "TXXX")
    if kind != "TDRC" or version == 4:
        return [_frame(kind, name * (kind == "TXXX"), "eng", texts, version)]
    date = re.fullmatch(r"(\d{4})-(\d\d)-(\d\d)", texts[0])
    parts = {"TYER": (date[1],), "TDAT": (date[3] + date[2],)} if date else {"TYER": texts}
    return [_frame(kind, "", "", part, version) for kind, part in parts.items()]


def _frame(kind: str, description: str, language: str, texts: Texts, version: int) -> Any:
    """Return a text frame. Text in an old code page keeps its bytes, which mutagen takes as Latin-1."""
    encoding = Encoding.UTF8 if version == 4 else Encoding.UTF16
    if (joined := "".join((description, *texts))).isascii() or is_legacy(joined):
        encoding, texts = Encoding.LATIN1, as_latin1(texts)
    text = "\n".join(texts) if kind == "USLT" else list(texts)
    return Frames[kind](encoding=encoding, desc=description, lang=language, text=text)
