"""Replace some Vorbis comments, which FLAC and Ogg files use, and leave the others as they are.

Saving with mutagen would mangle text that is not UTF-8, and drop comments with odd names.
"""

from collections.abc import Callable, Iterator

from graphtag.errors import WriteError
from graphtag.loaders.tags.fields import StoredFields
from graphtag.loaders.tags.properties import Properties
from graphtag.loaders.tags.slots import Values, keys
from graphtag.writing import id3
from graphtag.writing.splicing import LARGE, Part, Patch, Spliced

Change = Callable[[Spliced], Spliced]
_PADDING, _COMMENTS, _PICTURE, _LAST = 1, 4, 6, 0x80
_NO_COMMENTS = bytes(8)
_LONGEST_NAME = 100


def edited(block: Spliced, fields: StoredFields, values: Values, inherited: Properties) -> Spliced:
    count_at, comments = _parse(block)
    names = [block.at(one.start + 4, _LONGEST_NAME).partition(b"=")[0] for one in comments]
    end = comments[-1].stop if comments else count_at + 4
    patches: list[Patch] = [
        (range(end, end), _comment(name.encode(), text))
        for name, texts in inherited.items()
        for text in texts
    ]
    count = len(comments) + len(patches)
    for slot, texts in values.items():
        old_keys = [key.lower().encode() for key in keys(fields, slot)]
        old = [(name, one) for name, one in zip(names, comments, strict=True) if name.lower() in old_keys]
        name = old[0][0] if old else fields.names[slot][0].encode()
        stored = [bytes(block[one]) for _, one in old]
        kept = {data[4:].partition(b"=")[2].decode(errors="replace"): data for data in stored}
        new = b"".join(kept.get(text) or _comment(name, text) for text in texts)
        patches += [(old[0][1] if old else range(end, end), new), *((one, b"") for _, one in old[1:])]
        count += len(texts) - len(old)
    return block.patched([(range(count_at, count_at + 4), count.to_bytes(4, "little")), *patches])


def without_pictures(block: Spliced) -> Spliced:
    _, comments = _parse(block)
    large = [
        one for one in comments if len(one) > LARGE and b"comment=" not in block.at(one.start, 12).lower()
    ]
    return block.patched((one, _comment(b"PICTURE", "")) for one in large)


def in_flac(file: Spliced, change: Change) -> Spliced:
    """A FLAC file with its comments changed. Padding takes up the change in size if it can."""
    blocks = list(_flac_blocks(file))
    comments = [places for kind, places in blocks if kind == _COMMENTS]
    if len(comments) > 1:
        raise WriteError("it has several blocks of comments")
    if not comments:  # They go after the stream's info, which may have been the last block.
        info = blocks[0][1]
        new = flac_block(file.at(info.start, 1)[0] & _LAST | _COMMENTS, change(file.of([_NO_COMMENTS])))
        return file.patched([(info[:1], b"\0"), (range(info.stop, info.stop), new)])
    old = comments[0]
    new = flac_block(file.at(old.start, 1)[0], change(file[old[4:]]))
    patches, growth = list[Patch]([(old, new)]), len(new) - len(old)
    for padding in [places for kind, places in blocks if kind == _PADDING][:1]:
        if 0 <= (size := len(padding) - 4 - growth) < 1 << 24:
            patches.append((padding[1 : 4 + max(0, growth)], size.to_bytes(3) + bytes(max(0, -growth))))
    return file.patched(patches)


def flac_without_pictures(file: Spliced) -> Spliced:
    large = [places for kind, places in _flac_blocks(file) if kind == _PICTURE and len(places) > LARGE]
    return file.patched((one, flac_block(file.at(one.start, 1)[0] & _LAST | _PADDING, b"")) for one in large)


def flac_block(kind: int, data: Part) -> Part:
    if len(data) >= 1 << 24:
        raise WriteError("its comments would grow past the 16 MB that FLAC allows")
    return bytes([kind]) + len(data).to_bytes(3) + data


def _flac_blocks(file: Spliced) -> Iterator[tuple[int, range]]:
    start, last = id3.tag_size(file.at(0, 10)) + 4, False
    while not last:
        header = file.at(start, 4)
        last, stop = header[0] >= _LAST, start + 4 + int.from_bytes(header[1:])
        yield header[0] & ~_LAST, range(start, stop)
        start = stop


def _parse(block: Spliced) -> tuple[int, list[range]]:
    """Where the number of comments stands, after the vendor's name, and where each comment lies."""

    def after(start: int) -> int:
        if (stop := start + 4 + int.from_bytes(block.at(start, 4), "little")) > len(block):
            raise WriteError("its comments are damaged; save it once with a tag editor")
        return stop

    count_at = after(0)
    comments, start = [], count_at + 4
    for _ in range(int.from_bytes(block.at(count_at, 4), "little")):
        comments.append(range(start, start := after(start)))
    return count_at, comments


def _comment(name: bytes, text: str) -> bytes:
    if "\ufffd" in text:  # It stands for bytes that could not be read.
        raise WriteError(f"its {name.decode()} is not UTF-8; correct it in a tag editor")
    data = name + b"=" + text.encode()
    return len(data).to_bytes(4, "little") + data
