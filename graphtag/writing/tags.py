"""Set some of a file's fields with mutagen, or refuse if saving would lose any other."""

import os
import shutil
from collections import Counter
from typing import Any, BinaryIO, Literal

from mutagen.flac import VCFLACDict
from mutagen.mp4 import Atoms, MP4FreeForm

from graphtag.errors import WriteError
from graphtag.loaders.tags.chunks import Chunk, chunks, info_lists
from graphtag.loaders.tags.fields import MP4_NAMES, StoredFields
from graphtag.loaders.tags.properties import Properties
from graphtag.loaders.tags.slots import INFO_SLOTS, V1_GENRE, Container, SlotValues, slot_keys
from graphtag.writing import id3

_NO_V1_GENRE = "255"
_INFO_IDS = {"info_genre": b"IGNR", "info_comment": b"ICMT"}


def edit(
    copy: BinaryIO,
    original: BinaryIO,
    container: Container,
    fields: StoredFields,
    values: SlotValues,
    inherited: Properties,
    redundant: Properties | None = None,
) -> None:
    """Set the `values` in the `copy` of a file, whose `fields` were read from the `original`.

    The main tag also gets the `inherited` fields. An ID3v2 tag is deleted if it is left with only
    `redundant` ones, as when the write that added it is undone.
    """
    if container == "mp4":
        _edit_mp4(copy, fields, values)
        return
    if container in ("flac", "ogg"):
        _edit_vorbis(copy, fields, values, inherited)
        return
    if container != "mp3":
        _check_chunks(copy, "little" if container == "wav" else "big")
    if info := {slot: texts for slot, texts in values.items() if slot in INFO_SLOTS}:
        _edit_riff_info(copy, original, info)
    if V1_GENRE in values:
        (number,) = values[V1_GENRE] or (_NO_V1_GENRE,)
        copy.seek(-1, os.SEEK_END)
        copy.write(bytes([int(number)]))
    if main := {slot: texts for slot, texts in values.items() if slot not in (*INFO_SLOTS, V1_GENRE)}:
        id3.edit(copy, container, fields, main, inherited, redundant)


def _load(copy: BinaryIO, fields: StoredFields) -> Any:
    """Load the copy with mutagen, and give it a tag if it has none."""
    copy.seek(0)
    audio = type(fields.audio)(copy)
    if audio.tags is None:
        audio.add_tags()
    copy.seek(0)
    return audio


def _edit_vorbis(copy: BinaryIO, fields: StoredFields, values: SlotValues, inherited: Properties) -> None:
    audio = _load(copy, fields)
    if sum(isinstance(block, VCFLACDict) for block in getattr(audio, "metadata_blocks", ())) > 1:
        raise WriteError("it has several blocks of comments")
    # mutagen drops a comment with an odd name, and replaces bytes that are not UTF-8. Both change the size.
    comments = sum(4 + len(f"{name}={text}".encode()) for name, text in list(audio.tags))
    size = 8 + len(audio.tags.vendor.encode()) + comments
    if fields.tags is not None and audio.tags._size - size not in (0, 1):  # Vorbis has a framing byte.
        raise WriteError("one of its comments is damaged or not UTF-8; correct it in a tag editor")
    audio.tags.extend((name, text) for name, texts in inherited.items() for text in texts)
    for slot, texts in values.items():
        old = [name for name, _ in list(audio.tags) if name.lower() in slot_keys(fields, slot)]
        for name in {name.lower() for name in old}:
            del audio.tags[name]
        name = (old or fields.names[slot])[0]
        audio.tags.extend((name, text) for text in texts)
    audio.save(copy, padding=id3.keep_padding)


def _edit_mp4(copy: BinaryIO, fields: StoredFields, values: SlotValues) -> None:
    audio, before = _load(copy, fields), _mp4_items(copy)
    for slot, texts in values.items():
        old = slot_keys(fields, slot)
        for key in old:
            del audio[key]
            # Freeform items all have the same name, so only one of those may go.
            before[key[:4].encode("latin-1")] -= 1 if key.startswith("----") else len(before)
        if texts:
            key = (old or MP4_NAMES[slot])[0]
            audio[key] = [_mp4_value(key, text) for text in texts]
    audio.save(copy, padding=id3.keep_padding)
    if lost := [name.decode("latin-1") for name in before - _mp4_items(copy)]:
        raise WriteError(f"its field {lost[0]!r} is there twice; save it once with a tag editor")


def _mp4_value(key: str, text: str) -> object:
    if key == "tmpo":
        return int(text)
    return MP4FreeForm(text.encode()) if key.startswith("----") else text


def _mp4_items(file: BinaryIO) -> Counter[bytes]:
    """Count the tag's items by name, except a numbered genre, `gnre`, which mutagen saves as text."""
    file.seek(0)
    atoms = Atoms(file)
    if any(atom.name in (b"moof", b"mfra") for atom in atoms.atoms):
        raise WriteError("its index of fragments would not survive the write")
    items = atoms[b"moov.udta.meta.ilst"].children if b"moov.udta.meta.ilst" in atoms else []
    file.seek(0)
    return Counter(item.name for item in items if item.name != b"gnre")


def _check_chunks(file: BinaryIO, order: Literal["little", "big"]) -> None:
    """Refuse a WAV or AIFF file that is cut off or unfinished, where a new chunk would land in the audio.

    A last chunk that lacks its pad byte gets it.
    """
    file.seek(4)
    end, size = 8 + int.from_bytes(file.read(4), order), file.seek(0, os.SEEK_END)
    all_chunks = list(chunks(file, order))
    inside = [chunk for chunk in all_chunks if chunk.start < end]
    hidden = [chunk for chunk in all_chunks[len(inside) :] if chunk.id.lower() in (b"id3 ", b"list")]
    if hidden or not inside or inside[-1].end - end not in (0, 1) or inside[-1].end > size + 1:
        raise WriteError("the sizes in its header do not match its content; it may be cut off")
    if sum(chunk.id.lower() == b"id3 " for chunk in inside) > 1:
        raise WriteError("it has several id3 chunks")
    if end >= (1 << 32) - (1 << 20):
        raise WriteError("it would grow past the 4 GB that its format allows")
    file.truncate(max(size, inside[-1].end))
    file.seek(4)
    file.write((inside[-1].end - 8).to_bytes(4, order))


def _edit_riff_info(copy: BinaryIO, original: BinaryIO, values: SlotValues) -> None:
    """Set items of a WAV file's RIFF INFO list, which mutagen does not know."""
    copy.seek(4)
    size, lists = int.from_bytes(copy.read(4), "little"), info_lists(copy)
    if len(lists) > 1:
        raise WriteError("it has several LIST chunks")
    start, end = (lists[0].start, lists[0].end) if lists else (size + 8, size + 8)
    items = _info_items(copy, lists[0]) if lists else []
    for slot, texts in values.items():
        name = _INFO_IDS[slot]
        if sum(id == name for id, _ in items) > 1:
            raise WriteError(f"its RIFF INFO list has {name.decode()} twice")
        place = next((place for place, (id, _) in enumerate(items) if id == name), len(items))
        items[place : place + 1] = [(name, f"{text}\0".encode(errors="surrogateescape")) for text in texts]
    new = _chunk(b"LIST", b"INFO" + b"".join(_chunk(*item) for item in items)) if items else b""
    size += len(new) - (end - start)
    copy.seek(start)
    copy.write(new)
    original.seek(end)
    shutil.copyfileobj(original, copy)
    copy.truncate(max(copy.tell(), size + 8))
    copy.seek(4)
    copy.write(size.to_bytes(4, "little"))


def _info_items(file: BinaryIO, info: Chunk) -> list[tuple[bytes, bytes]]:
    """Return the id and data of each item in a RIFF INFO list. Raises WriteError if it holds more."""
    items = [item for item in chunks(file, "little", info.start + 12) if item.start < info.end]
    end = items[-1].end if items else info.start + 12
    if end > info.end or any(info.read(file)[end - info.start - 8 :]):
        raise WriteError("its RIFF INFO list is damaged")
    return [(item.id, item.read(file)) for item in items]


def _chunk(name: bytes, data: bytes) -> bytes:
    return name + len(data).to_bytes(4, "little") + data + bytes(len(data) % 2)
