"""Everything in a file apart from the slots being edited, to compare before and after."""

import io
import struct
from collections.abc import Collection, Iterator
from typing import Any, BinaryIO

from mutagen.aiff import AIFF
from mutagen.flac import FLAC
from mutagen.mp3 import MP3
from mutagen.mp4 import MP4, Atoms
from mutagen.ogg import OggPage
from mutagen.wave import WAVE

from graphtag.loaders.tags.fields import INFO_IDS, StoredFields, chunks, info_items
from graphtag.writing import id3
from graphtag.writing.slots import INFO_SLOTS, keys

Inventory = dict[str, object]  # a part's name, for messages -> its content
_FLAC_PADDING, _FLAC_COMMENTS = 1, 4
_OFFSET_TABLES = {b"stco": ">I", b"co64": ">Q"}


def inventory(file: BinaryIO, fields: StoredFields, slots: Collection[str]) -> Inventory:
    """The parts of a file, less the audio, which `identity.full_digest` covers."""
    edited = {key for slot in slots for key in keys(fields, slot)}
    if isinstance(fields.audio, MP3 | WAVE | AIFF):
        return _around_id3(file, fields) | _id3(fields, edited) | _info(file, fields, slots)
    if isinstance(fields.audio, MP4):
        return _mp4(file, fields, edited)
    return _flac(file, edited) if isinstance(fields.audio, FLAC) else _ogg(file, edited)


def _id3(fields: StoredFields, edited: set[str]) -> Inventory:
    """As mutagen reads the frames, which also checks graphtag's own idea of where each one ends."""
    if fields.tags is None:
        return {}
    frames: Inventory = {f"ID3 {key}": repr(frame) for key, frame in fields.tags.items() if key not in edited}
    return frames | {"ID3 version": fields.tags.version, "ID3 frames": fields.tags.unknown_frames}


def _around_id3(file: BinaryIO, fields: StoredFields) -> Inventory:
    if isinstance(fields.audio, MP3):
        file.seek(0)
        length = -id3.tag_size(file.read(10)) + file.seek(0, io.SEEK_END)
        file.seek(-min(length, 1 << 16), io.SEEK_END)
        return {"length": length, "trailing tags": file.read()}
    parts = list(chunks(file, "little" if isinstance(fields.audio, WAVE) else "big"))
    kept = [
        part for part in parts if part.id.lower() != b"id3 " and part.id + part.read(file, 4) != b"LISTINFO"
    ]
    return {"chunks": [(part.id, part.size, part.read(file, 1 << 20)) for part in kept]}


def _info(file: BinaryIO, fields: StoredFields, slots: Collection[str]) -> Inventory:
    edited = {INFO_IDS[INFO_SLOTS[slot]] for slot in slots if slot in INFO_SLOTS}
    items = info_items(file) if isinstance(fields.audio, WAVE) else []
    return {"RIFF INFO": [(name, data) for name, data in items if name not in edited]}


def _comments(data: bytes, edited: set[str]) -> Inventory:
    """Vorbis comments as bytes: mutagen replaces what is not UTF-8, and drops odd names."""
    stream = io.BytesIO(data)

    def number() -> int:
        return int(struct.unpack("<I", stream.read(4))[0])

    stream.read(number())  # the vendor
    found: dict[str, list[bytes]] = {}
    for _ in range(number()):
        comment = stream.read(number())
        name = comment.partition(b"=")[0][:40].decode("ascii", "replace").lower()
        if name not in edited:
            found.setdefault(f"field {name!r}", []).append(comment)
    return dict(found)


def _flac(file: BinaryIO, edited: set[str]) -> Inventory:
    file.seek(0)
    start = id3.tag_size(file.read(10))
    file.seek(0)
    found: Inventory = {"leading tag": file.read(start + 4)}
    blocks, last = [], False
    while not last:
        header = file.read(4)
        last, kind, data = header[0] > 127, header[0] & 127, file.read(int.from_bytes(header[1:]))
        if kind == _FLAC_COMMENTS:
            found |= _comments(data, edited)
        elif kind != _FLAC_PADDING:
            blocks.append((kind, data))
    return found | {"pictures and other blocks": blocks, "length": -file.tell() + file.seek(0, io.SEEK_END)}


def _ogg(file: BinaryIO, edited: set[str]) -> Inventory:
    file.seek(0)
    pages = [OggPage(file)]
    while (page := OggPage(file)).position <= 0 or not pages[-1].complete:
        if page.serial == pages[0].serial:
            pages.append(page)
    first, comments, *others = OggPage.to_packets(pages)
    skip = 8 if comments.startswith(b"OpusTags") else 7 if comments.startswith(b"\3vorbis") else 4
    return {"stream headers": [first, *others]} | _comments(comments[skip:], edited)


def _mp4(file: BinaryIO, fields: StoredFields, edited: set[str]) -> Inventory:
    top = Atoms(file).atoms
    audio_at = next(atom.offset for atom in top if atom.name == b"mdat")
    found: Inventory = {
        f"field {k!r}": repr(value) for k, value in (fields.tags or {}).items() if k not in edited
    }
    atoms: list[tuple[bytes, bytes]] = []
    names = set()
    for path, atom in _leaves(top, b""):
        if b"/ilst/" in path:  # mutagen writes these anew, and a numbered genre by name.
            names.add(atom.name.replace(b"gnre", b"\xa9gen").decode("latin-1"))
        elif atom.name in _OFFSET_TABLES:
            table = struct.iter_unpack(_OFFSET_TABLES[atom.name], atom.read(file)[1][8:])
            found[f"audio index {len(atoms)}"] = [offset - audio_at for (offset,) in table]
        elif atom.name not in (b"mdat", b"free") and path != b"/moov/udta/meta/hdlr":
            data = atom.read(file)[1]
            atoms.append((path, data))
            if atom.name == b"mfra" or (atom.name == b"tfhd" and data[3] & 1):  # They hold file positions.
                found["index of fragments"] = audio_at
    ours = {key[:4] for key in edited} | {"----"}
    return found | {"atoms": atoms, "fields": names - ours}


def _leaves(atoms: list[Any], parent: bytes) -> Iterator[tuple[bytes, Any]]:
    for atom in atoms:
        path = parent + b"/" + atom.name
        yield from [(path, atom)] if atom.children is None else _leaves(atom.children, path)
