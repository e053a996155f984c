"""Set fields in a copy of an MP3, WAV, AIFF, FLAC, Ogg or M4A file."""

import io
import shutil
from collections.abc import Callable
from typing import BinaryIO, Literal

from mutagen.aiff import AIFF
from mutagen.flac import FLAC
from mutagen.mp3 import MP3
from mutagen.mp4 import MP4, MP4FreeForm
from mutagen.oggflac import OggFLAC
from mutagen.oggopus import OggOpus
from mutagen.oggvorbis import OggVorbis
from mutagen.wave import WAVE

from graphtag.errors import WriteError
from graphtag.loaders.tags.fields import INFO_IDS, Chunk, StoredFields, chunks, info_lists
from graphtag.writing import id3
from graphtag.writing.slots import INFO_SLOTS, Values, keys

Order = Literal["little", "big"]
Patch = tuple[int, int, bytes]  # the start and end of some bytes, and what takes their place
WRITABLE = (MP3, WAVE, AIFF, FLAC, OggVorbis, OggOpus, OggFLAC, MP4)


def check_format(fields: StoredFields) -> None:
    if not isinstance(fields.audio, WRITABLE):
        raise WriteError("it is damaged, or not an MP3, FLAC, Ogg, Opus, M4A, AIFF or WAV file")


def set_fields(source: BinaryIO, copy: BinaryIO, values: Values, drop_tag: bool) -> None:
    """Edit `copy`, which so far equals `source`. `drop_tag` removes an ID3 tag that is left empty."""
    fields = StoredFields(copy)
    check_format(fields)
    if isinstance(fields.audio, MP3):
        _patch(source, copy, _mp3_patches(source, fields, values, drop_tag))
    elif isinstance(fields.audio, WAVE | AIFF):
        _patch(source, copy, _iff_patches(source, fields, values, drop_tag))
    else:
        _save(copy, fields, values)


def _save(copy: BinaryIO, fields: StoredFields, values: Values) -> None:
    if fields.tags is None:
        fields.audio.add_tags()
    tags = fields.audio.tags
    for slot, texts in values.items():
        old_keys = keys(fields, slot)
        key = old_keys[0] if old_keys else fields.names[slot][0]
        for old in old_keys:
            del tags[old]
        if texts and isinstance(fields.audio, MP4):
            tags[key] = [MP4FreeForm(text.encode()) if key.startswith("----") else text for text in texts]
        elif texts:
            tags[key.upper()] = list(texts)
    copy.seek(0)
    # Where the tag fits the old space, the audio need not move.
    fields.audio.save(copy, padding=lambda space: space.padding if space.padding >= 0 else 1024)


def _patch(source: BinaryIO, copy: BinaryIO, patches: list[Patch]) -> None:
    patches = sorted(patches, key=lambda patch: patch[:2])
    if all(len(data) == end - start for start, end, data in patches):
        for start, _, data in patches:
            copy.seek(start)
            copy.write(data)
        return
    copy.seek(source.seek(patches[0][0]))
    for start, end, data in patches:
        while block := source.read(max(0, min(1 << 20, start - source.tell()))):
            copy.write(block)
        copy.write(data)
        source.seek(end)
    shutil.copyfileobj(source, copy)
    copy.truncate()


def _mp3_patches(source: BinaryIO, fields: StoredFields, values: Values, drop_tag: bool) -> list[Patch]:
    source.seek(0)
    size = id3.tag_size(source.read(10))
    source.seek(0)
    tag = source.read(size)
    return [(0, size, id3.edit_tag(tag, fields, values, id3.inherited_frames(source), drop_tag))]


def _iff_patches(source: BinaryIO, fields: StoredFields, values: Values, drop_tag: bool) -> list[Patch]:
    order: Order = "little" if isinstance(fields.audio, WAVE) else "big"
    parts = _checked_chunks(source, order)
    end = min(parts[-1].end, source.seek(0, io.SEEK_END))
    patches = [(end, end, bytes(parts[-1].end - end))]  # The last chunk may lack its pad byte.

    def replace(old: list[Chunk], name: bytes, edit: Callable[[bytes], bytes]) -> None:
        if len(old) > 1:
            raise WriteError(f"it has several {name.decode().strip()} chunks")
        data = edit(old[0].read(source) if old else b"")
        new = _chunk(old[0].id if old else name, data, order) if data else b""
        if old and old[0].end > end:
            patches.pop(0)
        patches.append((old[0].start, min(old[0].end, end), new) if old else (end, end, new))

    if info := {slot: texts for slot, texts in values.items() if slot in INFO_SLOTS}:
        replace(info_lists(source), b"LIST", lambda data: _edit_info(data, info))
    if main := {slot: texts for slot, texts in values.items() if slot not in INFO_SLOTS}:
        replace(
            [part for part in parts if part.id.lower() == b"id3 "],
            b"id3 " if order == "little" else b"ID3 ",
            lambda data: id3.edit_tag(data[: id3.tag_size(data)] or data, fields, main, {}, drop_tag),
        )
    size = end - 8 + sum(len(data) - (stop - start) for start, stop, data in patches)
    if size >= 1 << 32:
        raise WriteError("it would grow past the 4 GB that its format allows")
    return [(4, 8, size.to_bytes(4, order)), *patches]


def _checked_chunks(source: BinaryIO, order: Order) -> list[Chunk]:
    """The file's chunks. In a cut-off or unfinished file, a new one would land inside the audio."""
    source.seek(4)
    end = 8 + int.from_bytes(source.read(4), order)
    found = list(chunks(source, order))
    parts = [part for part in found if part.start < end]
    hidden = [part for part in found[len(parts) :] if part.id.lower() in (b"id3 ", b"list")]
    if hidden or not parts or parts[-1].end - end not in (0, 1) or end > source.seek(0, io.SEEK_END) + 1:
        raise WriteError("the sizes in its header do not match its content; it may be cut off")
    return parts


def _chunk(name: bytes, data: bytes, order: Order) -> bytes:
    return name + len(data).to_bytes(4, order) + data + bytes(len(data) % 2)


def _edit_info(data: bytes, values: Values) -> bytes:
    """A RIFF INFO list with the values set, or nothing if no item is left."""
    items = list(chunks(io.BytesIO(data), "little", start=4))
    if any(data[items[-1].end if items else 4 :]) or (items and items[-1].end > len(data) + 1):
        raise WriteError("its RIFF INFO list is damaged")
    new = {}
    for slot, texts in values.items():
        name = INFO_IDS[INFO_SLOTS[slot]]
        if sum(item.id == name for item in items) > 1:
            raise WriteError(f"its RIFF INFO list has {name.decode()} twice")
        new[name] = b"".join(_chunk(name, f"{t}\0".encode(errors="surrogateescape"), "little") for t in texts)
    kept = [
        new.pop(item.id, data[item.start : item.end].ljust(item.end - item.start, b"\0")) for item in items
    ]
    content = b"".join([*kept, *new.values()])
    return b"INFO" + content if content else b""
