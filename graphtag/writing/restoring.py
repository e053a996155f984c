"""The way back from a written file to its exact old bytes, in a form that the journal can keep."""

import hashlib
import struct
import zlib
from collections.abc import Sequence
from typing import BinaryIO

from graphtag.writing.splicing import Piece, Spliced

_PIECE = struct.Struct("<qQ")  # a stretch's distance from the last one, or -1 for data that follows; its size
_DIGEST_BYTES = 16
_EDGE = 1 << 16
MAX_BYTES = 1 << 26


def way_back(new: Spliced) -> bytes:
    """What `restored` needs to turn `new` into the file that it was made from."""
    pieces, parts, done = new.inverse(), [], 0
    for piece in pieces:
        if isinstance(piece, range):
            parts.append(_PIECE.pack(piece.start - done, len(piece)))
            done = piece.stop
        else:
            parts += _PIECE.pack(-1, len(piece)), piece
    return _fingerprint(new, pieces) + zlib.compress(b"".join(parts))


def restored(file: BinaryIO, way: bytes) -> Spliced | None:
    """The old file, or None if this one is no longer as it was written or `way` is damaged."""
    pieces, start, done = list[Piece](), 0, 0
    try:
        data = zlib.decompressobj().decompress(way[_DIGEST_BYTES:], MAX_BYTES)
        while start < len(data):
            distance, size = _PIECE.unpack_from(data, start)
            start += _PIECE.size
            if distance < 0:
                pieces.append(data[start : (start := start + size)])
            else:
                pieces.append(range(done + distance, done := done + distance + size))
    except (zlib.error, struct.error):
        return None
    whole = Spliced.whole(file)
    if done > len(whole) or _fingerprint(whole, pieces) != way[:_DIGEST_BYTES]:
        return None
    return Spliced(file, pieces)


def _fingerprint(written: Spliced, inverse: Sequence[Piece]) -> bytes:
    """Of the written file and the way back. The middle of a long stretch is skipped: going back keeps it."""
    long = [piece for piece in inverse if isinstance(piece, range) and len(piece) > 2 * _EDGE]
    digest = hashlib.sha256(repr((len(written), inverse)).encode())
    for block in written.patched((piece[_EDGE:-_EDGE], b"") for piece in long).blocks():
        digest.update(block)
    return digest.digest()[:_DIGEST_BYTES]
