"""Replace the tags of a WAV or AIFF file, which are chunks beside its audio."""

import io
from collections.abc import Callable
from typing import Literal

from graphtag.errors import WriteError
from graphtag.loaders.tags.chunks import Chunk, chunks, info_lists
from graphtag.loaders.tags.slots import Values
from graphtag.writing import id3
from graphtag.writing.splicing import Part, Spliced

Order = Literal["little", "big"]
_INFO_IDS = {"info_genre": b"IGNR", "info_comment": b"ICMT"}


def with_id3(file: Spliced, change: Callable[[Spliced], Part]) -> Spliced:
    """The file with its ID3 tag changed. An empty tag is none."""
    old = [chunk for chunk in _checked_chunks(file) if chunk.id.lower() == b"id3 "]
    name = b"id3 " if _order(file) == "little" else b"ID3 "
    return _with_chunk(file, old, name, lambda data: change(data[: id3.tag_size(data.at(0, 10))] or data))


def with_info(file: Spliced, values: Values) -> Spliced:
    """A WAV file with these slots of its RIFF INFO set."""
    return _with_chunk(file, info_lists(file.open()), b"LIST", lambda data: _edited_info(bytes(data), values))


def _order(file: Spliced) -> Order:
    return "little" if file.at(0, 4) == b"RIFF" else "big"


def _with_chunk(file: Spliced, old: list[Chunk], name: bytes, change: Callable[[Spliced], Part]) -> Spliced:
    if len(old) > 1:
        raise WriteError(f"it has several {name.decode().strip()} chunks")
    order, end = _order(file), _checked_chunks(file)[-1].end
    file += bytes(max(0, end - len(file)))  # The last chunk may lack its pad byte.
    chunk = old[0] if old else Chunk(name, end, 0)
    data = change(file[chunk.start + 8 :][: chunk.size])
    new = file.of([chunk.id, len(data).to_bytes(4, order), data, bytes(len(data) % 2)] if data else [])
    places = range(chunk.start, chunk.end if old else end)
    size = end - 8 + len(new) - len(places)
    if size >= 1 << 32:
        raise WriteError("it would grow past the 4 GB that its format allows")
    return file.patched([(range(4, 8), size.to_bytes(4, order)), (places, new)])


def _checked_chunks(file: Spliced) -> list[Chunk]:
    """The file's chunks. In a cut-off or unfinished file, a new one would land inside the audio."""
    end = 8 + int.from_bytes(file.at(4, 4), _order(file))
    found = list(chunks(file.open(), _order(file)))
    parts = [part for part in found if part.start < end]
    hidden = [part for part in found[len(parts) :] if part.id.lower() in (b"id3 ", b"list")]
    if hidden or not parts or parts[-1].end - end not in (0, 1) or parts[-1].end > len(file) + 1:
        raise WriteError("the sizes in its header do not match its content; it may be cut off")
    return parts


def _edited_info(data: bytes, values: Values) -> bytes:
    """A RIFF INFO list with the values set, or nothing if no item is left."""
    items = list(chunks(io.BytesIO(data), "little", start=4))
    if any(data[items[-1].end if items else 4 :]) or (items and items[-1].end > len(data) + 1):
        raise WriteError("its RIFF INFO list is damaged")
    new = {}
    for slot, texts in values.items():
        name = _INFO_IDS[slot]
        if sum(item.id == name for item in items) > 1:
            raise WriteError(f"its RIFF INFO list has {name.decode()} twice")
        new[name] = b"".join(_item(name, f"{text}\0".encode(errors="surrogateescape")) for text in texts)
    kept = [
        new.pop(item.id, data[item.start : item.end].ljust(item.end - item.start, b"\0")) for item in items
    ]
    content = b"".join([*kept, *new.values()])
    return b"INFO" + content if content else b""


def _item(name: bytes, data: bytes) -> bytes:
    return name + len(data).to_bytes(4, "little") + data + bytes(len(data) % 2)
