"""Replace some items of an M4A file's tag, and leave the others byte for byte as they are."""

import struct
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from mutagen.mp4 import Atoms

from graphtag.errors import WriteError
from graphtag.loaders.tags.fields import MP4_NAMES, StoredFields
from graphtag.loaders.tags.slots import Texts, Values, keys
from graphtag.writing.splicing import LARGE, Patch, Spliced

_PATH = (b"moov", b"udta", b"meta", b"ilst")
_OFFSET_TABLES = {b"stco": "I", b"co64": "Q"}
_TEXT, _INTEGER = 1, 21


def edited(file: Spliced, fields: StoredFields, values: Values) -> Spliced:
    def patches(items: Sequence[Any], end: int) -> Iterator[Patch]:
        named = [(_key(file, item), _places(item)) for item in items]
        for slot, texts in values.items():
            old_keys = keys(fields, slot)
            old = [places for key, places in named if key in old_keys]
            new = _item((old_keys or MP4_NAMES[slot])[0], texts) if texts else b""
            yield from [(old[0] if old else range(end, end), new), *((twin, b"") for twin in old[1:])]

    return _with_items(file, patches, keep_playable=True)


def without_pictures(file: Spliced) -> Spliced:
    def patches(items: Sequence[Any], _: int) -> Iterator[Patch]:
        return ((_places(item), b"") for item in items if item.name == b"covr" and item.length > LARGE)

    return _with_items(file, patches, keep_playable=False)


def _with_items(
    file: Spliced, change: Callable[[Sequence[Any], int], Iterator[Patch]], *, keep_playable: bool
) -> Spliced:
    top, path = Atoms(file.open()).atoms, list[Any]()
    for name in _PATH:
        found = [atom for atom in (path[-1].children if path else top) if atom.name == name]
        if not found:
            break
        path.append(found[0])
    end = _places(path[-1]).stop
    if len(path) == len(_PATH):
        patches = list(change(path[-1].children, end))
    else:
        items = bytes(file.of(item for _, item in change([], end)))
        patches = [(range(end, end), _parents(_PATH[len(path) :], items))]
    growth = sum(len(new) - len(old) for old, new in patches)
    spare = [atom for atom in path[-2].children if atom.name == b"free"] if len(path) == len(_PATH) else []
    if keep_playable and spare and spare[0].length - growth >= 8:  # Then nothing else has to move.
        header = struct.pack(">I4s", spare[0].length - growth, b"free")
        patches.append((_places(spare[0])[: 8 + max(0, growth)], header + bytes(max(0, -growth))))
        path = path[-1:]
    elif keep_playable:
        patches += _moved_offsets(file, top, end, growth)
    return file.patched([*patches, *(_resized(file, atom, growth) for atom in path)])


def _moved_offsets(file: Spliced, top: Sequence[Any], after: int, growth: int) -> Iterator[Patch]:
    """The tables that say where the audio lies in the file."""
    for atom in _leaves(top):
        data = _places(atom)[atom.length - atom.datalength :]
        if atom.name == b"mfra" or (atom.name == b"tfhd" and file.at(data.start + 3, 1)[0] & 1):
            raise WriteError("its index of fragments would not survive the write")
        if code := _OFFSET_TABLES.get(atom.name):
            old = [offset for (offset,) in struct.iter_unpack(f">{code}", bytes(file[data[8:]]))]
            if (new := [offset + growth * (offset >= after) for offset in old]) != old:
                yield data[8:], struct.pack(f">{len(new)}{code}", *new)


def _leaves(atoms: Sequence[Any]) -> Iterator[Any]:
    for atom in atoms:
        yield from [atom] if atom.children is None else _leaves(atom.children)


def _places(atom: Any) -> range:
    return range(atom.offset, atom.offset + atom.length)


def _resized(file: Spliced, atom: Any, growth: int) -> Patch:
    places = _places(atom)[8:16] if file.at(atom.offset, 4) == b"\0\0\0\1" else _places(atom)[:4]
    return places, (atom.length + growth).to_bytes(len(places))


def _key(file: Spliced, item: Any) -> str:
    """As mutagen names the item. It gives a numbered genre by name."""
    parts, start = [item.name.replace(b"gnre", b"\xa9gen")], item.offset + 8
    for _ in range(2 if item.name == b"----" else 0):
        size = int.from_bytes(file.at(start, 4))
        parts.append(file.at(start + 12, min(max(0, size - 12), 1000)))
        start += size
    return b":".join(parts).decode("latin-1")


def _item(key: str, texts: Texts) -> bytes:
    name, *owner = key.encode("latin-1").split(b":", 2)
    parts = [_atom(kind, bytes(4) + text) for kind, text in zip((b"mean", b"name"), owner, strict=False)]
    for text in texts:
        kind, data = (_INTEGER, int(text).to_bytes(2)) if name == b"tmpo" else (_TEXT, text.encode())
        parts.append(_atom(b"data", kind.to_bytes(4) + bytes(4) + data))
    return _atom(name, b"".join(parts))


def _parents(names: Sequence[bytes], content: bytes) -> bytes:
    for name in reversed(names):
        if name == b"meta":
            content = bytes(4) + _atom(b"hdlr", bytes(8) + b"mdirappl" + bytes(9)) + content
        content = _atom(name, content)
    return content


def _atom(name: bytes, data: bytes) -> bytes:
    return (8 + len(data)).to_bytes(4) + name + data
