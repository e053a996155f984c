"""A binary delta that turns a written file back into its exact old bytes.

The journal keeps one for each write. It lists pieces in order: stretches of the written file, such as its
audio and its cover, and the bytes that stood between them.
"""

import hashlib
import mmap
import struct
import zlib
from collections.abc import Iterator, Sequence
from typing import BinaryIO

import numpy as np

Piece = bytes | range  # old data, or the places of some bytes in the written file
MAX_BYTES = 1 << 26
_HEADER = struct.Struct(
    "<qQ"
)  # a stretch's distance from the last one, or -1 for data that follows; its size
_DIGEST_BYTES = 16
_EDGE = 1 << 16
_BLOCK = 1 << 20
_ANCHOR = 64  # bytes; a shorter match is not worth a piece


def make(written: BinaryIO, old: BinaryIO) -> bytes:
    """Return the patch that turns the `written` file into the `old` one."""
    with _mapped(written) as new, _mapped(old) as before:
        pieces = list(filter(None, _pieces(new, range(len(new)), before, range(len(before)))))
    parts, done = [], 0
    for piece in pieces:
        if isinstance(piece, range):
            parts.append(_HEADER.pack(piece.start - done, len(piece)))
            done = piece.stop
        else:
            parts += _HEADER.pack(-1, len(piece)), piece
    return _fingerprint(written, pieces) + zlib.compress(b"".join(parts))


def old_content(written: BinaryIO, patch: bytes) -> Iterator[bytes] | None:
    """Return the old file in blocks, or None if this one has changed since or the patch is damaged."""
    pieces, start, done = list[Piece](), 0, 0
    try:
        data = zlib.decompressobj().decompress(patch[_DIGEST_BYTES:], MAX_BYTES)
        while start < len(data):
            distance, size = _HEADER.unpack_from(data, start)
            start += _HEADER.size
            if distance < 0:
                pieces.append(data[start : (start := start + size)])
            else:
                pieces.append(range(done + distance, done := done + distance + size))
    except (zlib.error, struct.error):
        return None
    if done > written.seek(0, 2) or _fingerprint(written, pieces) != patch[:_DIGEST_BYTES]:
        return None
    return _blocks(written, pieces)


def _mapped(file: BinaryIO) -> mmap.mmap:
    return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)


def _pieces(new: mmap.mmap, ours: range, old: mmap.mmap, theirs: range) -> Iterator[Piece]:
    """Yield the stretch `theirs` of the old file, made as far as possible from `ours` of the new one.

    What the two start and end with is matched first. Then the middle of the rest is looked for, and both
    sides of it are treated alike, as patience diff does.
    """
    head = _common(new, ours, old, theirs)
    tail = _common(new, ours[head:][::-1], old, theirs[head:][::-1])
    yield ours[:head]
    rest, wanted = ours[head : len(ours) - tail], theirs[head : len(theirs) - tail]
    half = len(wanted) // 2
    anchor = old[wanted.start + half : wanted.start + half + _ANCHOR]
    if half < _ANCHOR or len(rest) < _ANCHOR:
        yield old[wanted.start : wanted.stop]
    else:
        # In silence an anchor matches anywhere, so the places to which audio can have moved come first.
        likely = (rest.start + half, rest.stop - len(wanted) + half)
        places = [
            place
            for place in likely
            if place in rest[: -_ANCHOR + 1] and new[place : place + _ANCHOR] == anchor
        ]
        place = places[0] if places else new.find(anchor, rest.start, rest.stop)
        split = place - rest.start if place >= 0 else len(rest) // 2
        yield from _pieces(new, rest[:split], old, wanted[:half])
        yield from _pieces(new, rest[split:], old, wanted[half:])
    yield ours[len(ours) - tail :]


def _common(new: mmap.mmap, ours: range, old: mmap.mmap, theirs: range) -> int:
    """Return for how many bytes two stretches agree, if that is worth a piece. They may run backwards."""
    done, size, length = 0, 4096, min(len(ours), len(theirs))
    while done < length:
        end = min(done + size, length)
        differs = _array(new, ours[done:end]) != _array(old, theirs[done:end])
        if differs.any():
            length = done + int(differs.argmax())
        done, size = end, _BLOCK
    return length if length >= _ANCHOR else 0


def _array(file: mmap.mmap, places: range) -> np.typing.NDArray[np.uint8]:
    first, last = sorted((places[0], places[-1]))
    return np.frombuffer(file[first : last + 1], np.uint8)[:: places.step]


def _blocks(file: BinaryIO, pieces: Sequence[Piece]) -> Iterator[bytes]:
    for piece in pieces:
        for start in range(0, len(piece), _BLOCK):
            block = piece[start : start + _BLOCK]
            if isinstance(block, range):
                file.seek(block.start)
                block = file.read(len(block))
            yield block


def _fingerprint(written: BinaryIO, pieces: Sequence[Piece]) -> bytes:
    """Digest the written file and the pieces. The middle of a long stretch is skipped: an undo keeps it."""
    size = written.seek(0, 2)
    skipped = [piece[_EDGE:-_EDGE] for piece in pieces if isinstance(piece, range) and len(piece) > 2 * _EDGE]
    starts, stops = [0, *(part.stop for part in skipped)], [*(part.start for part in skipped), size]
    digest = hashlib.sha256(repr((size, pieces)).encode())
    for block in _blocks(written, list(map(range, starts, stops))):
        digest.update(block)
    return digest.digest()[:_DIGEST_BYTES]
