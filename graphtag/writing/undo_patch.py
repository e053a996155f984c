"""Make and apply undo patches: binary deltas that turn a written file back into its exact old bytes.

The journal keeps one for each write. A patch is a fingerprint followed by a compressed list of pieces. Each
piece is either a range to copy from the written file, such as its audio or its cover, or literal bytes.
"""

import hashlib
import mmap
import struct
import zlib
from collections.abc import Iterator, Sequence
from typing import BinaryIO

import numpy as np

Piece = bytes | range  # literal bytes, or a range of the written file
_MAX_BYTES = 1 << 26
# A piece's distance from the end of the last range, or -1 if literal bytes follow; then its size.
_HEADER = struct.Struct("<qQ")
_DIGEST_BYTES = 16
_EDGE = 1 << 16  # bytes at each end of a range that the fingerprint covers
_BLOCK = 1 << 20
_ANCHOR = 64  # bytes; a shorter match is not worth a piece


def make(written: BinaryIO, old: BinaryIO) -> bytes:
    """Return the patch that turns the `written` file into the `old` one."""
    with _mapped(written) as new, _mapped(old) as before:
        pieces = list(filter(None, _pieces(new, range(len(new)), before, range(len(before)))))
    parts, range_end = [], 0
    for piece in pieces:
        if isinstance(piece, range):
            parts.append(_HEADER.pack(piece.start - range_end, len(piece)))
            range_end = piece.stop
        else:
            parts += _HEADER.pack(-1, len(piece)), piece
    return _fingerprint(written, pieces) + zlib.compress(b"".join(parts))


def old_content(written: BinaryIO, patch: bytes) -> Iterator[bytes] | None:
    """Return the old file in blocks, or None if this one has changed since or the patch is damaged."""
    pieces: list[Piece] = []
    offset = range_end = 0
    try:
        data = zlib.decompressobj().decompress(patch[_DIGEST_BYTES:], _MAX_BYTES)
        while offset < len(data):
            distance, size = _HEADER.unpack_from(data, offset)
            offset += _HEADER.size
            if distance < 0:
                pieces.append(data[offset : offset + size])
                offset += size
            else:
                range_end += distance + size
                pieces.append(range(range_end - size, range_end))
    except (zlib.error, struct.error):
        return None
    if range_end > written.seek(0, 2) or _fingerprint(written, pieces) != patch[:_DIGEST_BYTES]:
        return None
    return _blocks(written, pieces)


def _mapped(file: BinaryIO) -> mmap.mmap:
    return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)


def _pieces(new: mmap.mmap, new_range: range, old: mmap.mmap, old_range: range) -> Iterator[Piece]:
    """Yield the pieces of a range of the old file, taken as far as possible from a range of the new one.

    The common prefix and suffix are matched first. Then an anchor from the middle of the rest is looked
    for, and both sides of it are matched in the same way, much as patience diff does.
    """
    head = _common_prefix(new, new_range, old, old_range)
    tail = _common_prefix(new, new_range[head:][::-1], old, old_range[head:][::-1])
    yield new_range[:head]
    new_rest = new_range[head : len(new_range) - tail]
    old_rest = old_range[head : len(old_range) - tail]
    half = len(old_rest) // 2
    anchor = old[old_rest.start + half : old_rest.start + half + _ANCHOR]
    if half < _ANCHOR or len(new_rest) < _ANCHOR:
        yield old[old_rest.start : old_rest.stop]
    else:
        # In silence an anchor matches anywhere, so the places to which audio can have moved come first.
        likely = (new_rest.start + half, new_rest.stop - len(old_rest) + half)
        possible = new_rest[: -_ANCHOR + 1]
        places = [place for place in likely if place in possible and new[place : place + _ANCHOR] == anchor]
        place = places[0] if places else new.find(anchor, new_rest.start, new_rest.stop)
        split = place - new_rest.start if place >= 0 else len(new_rest) // 2
        yield from _pieces(new, new_rest[:split], old, old_rest[:half])
        yield from _pieces(new, new_rest[split:], old, old_rest[half:])
    yield new_range[len(new_range) - tail :]


def _common_prefix(new: mmap.mmap, new_range: range, old: mmap.mmap, old_range: range) -> int:
    """Return for how many bytes two ranges agree, or 0 if too few for a piece. They may run backwards."""
    done, size, length = 0, 4096, min(len(new_range), len(old_range))
    while done < length:
        end = min(done + size, length)
        differs = _array(new, new_range[done:end]) != _array(old, old_range[done:end])
        if differs.any():
            length = done + int(differs.argmax())
        done, size = end, _BLOCK
    return length if length >= _ANCHOR else 0


def _array(file: mmap.mmap, span: range) -> np.typing.NDArray[np.uint8]:
    first, last = sorted((span[0], span[-1]))
    return np.frombuffer(file[first : last + 1], np.uint8)[:: span.step]


def _blocks(file: BinaryIO, pieces: Sequence[Piece]) -> Iterator[bytes]:
    """Yield the bytes of the pieces, a block at a time."""
    for piece in pieces:
        for start in range(0, len(piece), _BLOCK):
            block = piece[start : start + _BLOCK]
            if isinstance(block, range):
                file.seek(block.start)
                block = file.read(len(block))
            yield block


def _fingerprint(written: BinaryIO, pieces: Sequence[Piece]) -> bytes:
    """Return a digest of the written file and the pieces.

    The middle of a long range is skipped, since an undo copies it as it is then.
    """
    size = written.seek(0, 2)
    skipped = [piece[_EDGE:-_EDGE] for piece in pieces if isinstance(piece, range) and len(piece) > 2 * _EDGE]
    starts, stops = [0, *(part.stop for part in skipped)], [*(part.start for part in skipped), size]
    digest = hashlib.sha256(repr((size, pieces)).encode())
    for block in _blocks(written, list(map(range, starts, stops))):
        digest.update(block)
    return digest.digest()[:_DIGEST_BYTES]
