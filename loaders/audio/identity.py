"""Compute a song's id: a hash of its coded audio that no tag, file name or library release can change.

Stored labels refer to these ids. Nothing here or in `payload` may change its result.
"""

import hashlib
from collections.abc import Iterable, Iterator

from graphtag.loaders.audio.payload import ByteRange, Untagged, audio_spans, ogg_pages, untagged

_BLOCKS = 8
_BLOCK_BYTES = 8192
_OPENING = 16384, 4096  # bytes skipped and taken
_OGG_HEAD_BYTES = 32768
_OGG_TAIL_BYTES = 98304
_OGG_LARGEST_PAGE = 65307


def audio_id(path: str) -> str:
    """Return twelve hex digits, hashed from the audio's length and from blocks spread over it.

    Two edits of one recording can share an id; `full_digest` tells them apart.
    """
    with untagged(path) as file:
        length, blocks = _sample_ogg(file) if _is_ogg(file) else _sample_spans(file)
        return _digest(file, blocks, f"{length}:".encode())[:12]


def full_digest(path: str) -> str:
    """Return the SHA-256, in hex, of all the coded audio and none of the tags. It reads the whole file."""
    with untagged(path) as file:
        return _digest(file, _ogg_audio(file) if _is_ogg(file) else audio_spans(file))


def extent(path: str) -> tuple[str | None, int]:
    """Return the "opening", a hash of 4 KB of audio near the start, and the audio's length.

    A half-copied file has the opening of the complete one, and is shorter. The opening is None if that audio
    is missing or nearly blank, as silence is, and so might be another song's too. The length is in samples
    for Ogg, and otherwise in bytes.
    """
    with untagged(path) as file:
        spans = _slice(_ogg_audio(file) if _is_ogg(file) else audio_spans(file), *_OPENING)
        data = b"".join(file.at(start, stop - start) for start, stop in spans)
        length = _sample_ogg(file)[0] if _is_ogg(file) else _length(audio_spans(file))
    is_distinctive = len(data) == _OPENING[1] and len(set(data)) > 128
    return hashlib.sha256(data).hexdigest()[:12] if is_distinctive else None, length


def _sample_spans(file: Untagged) -> tuple[int, list[ByteRange]]:
    """Return the audio's length in bytes, and the ranges of evenly spaced blocks of it."""
    spans = audio_spans(file)
    length = _length(spans)
    last = max(length - _BLOCK_BYTES, 0)
    starts = [last * block // (_BLOCKS - 1) for block in range(_BLOCKS)]
    return length, [span for start in starts for span in _slice(spans, start, _BLOCK_BYTES)]


def _sample_ogg(file: Untagged) -> tuple[int, list[ByteRange]]:
    """Return the audio's length in samples, and the ranges at its two ends.

    Taggers may repaginate a file, which moves every offset in between.
    """
    head = list(_slice(_ogg_audio(file), 0, _OGG_HEAD_BYTES))
    if not head:
        return 0, [(0, min(file.size, _OGG_HEAD_BYTES))]
    reach = _OGG_TAIL_BYTES + _OGG_LARGEST_PAGE // 4
    while True:
        offset = max(file.size - reach, 0)
        pages = [(granule, body) for granule, body in ogg_pages(file, offset) if body[0] >= head[0][0]]
        bodies = [body for _, body in pages]
        if offset == 0 or _length(bodies) >= _OGG_TAIL_BYTES:
            tail = _slice(bodies, max(_length(bodies) - _OGG_TAIL_BYTES, 0), _OGG_TAIL_BYTES)
            return pages[-1][0], [*head, *tail]
        reach *= 2


def _is_ogg(file: Untagged) -> bool:
    return file.at(0, 4) == b"OggS"


def _ogg_audio(file: Untagged) -> Iterator[ByteRange]:
    """Yield the page bodies after the headers.

    A header ends on a page whose granule position is 0. A page at -1 is continued on the next.
    """
    pages = ogg_pages(file, 0)
    undecided: list[ByteRange] = []
    for granule, body in pages:
        undecided.append(body)
        if granule == 0:
            undecided.clear()
        elif granule != -1:
            yield from undecided
            break
    yield from (body for _, body in pages)


def _length(spans: list[ByteRange]) -> int:
    return sum(stop - start for start, stop in spans)


def _slice(spans: Iterable[ByteRange], skip: int, count: int) -> Iterator[ByteRange]:
    """Yield the ranges that hold `count` bytes, starting `skip` bytes into the spans laid end to end."""
    for start, stop in spans:
        if skip < stop - start:
            taken = min(count, stop - start - skip)
            yield start + skip, start + skip + taken
            count -= taken
            if not count:
                return
        skip = max(skip - (stop - start), 0)


def _digest(file: Untagged, spans: Iterable[ByteRange], prefix: bytes = b"") -> str:
    digest = hashlib.sha256(prefix)
    for start, stop in spans:
        for offset in range(start, stop, 1 << 20):
            digest.update(file.at(offset, min(1 << 20, stop - offset)))
    return digest.hexdigest()
