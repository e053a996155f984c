"""Replace the comments of an Ogg file: the second packet of its stream, which is cut into pages."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

from mutagen.ogg import OggPage

from graphtag.writing import vorbis
from graphtag.writing.splicing import Part, Patch, Spliced

_FULL = 255  # a segment that does not end its packet; also the most segments in a page
_CODECS = (b"\1vorbis", b"OpusHead", b"\x7fFLAC")


class _Page(NamedTuple):
    places: range
    serial: bytes
    segments: bytes  # their sizes

    @property
    def body(self) -> range:
        return self.places[27 + len(self.segments) :]


def with_comments(file: Spliced, change: vorbis.Change, *, renumber: bool = True) -> Spliced:
    """The comments keep their number of pages where they can, so that the audio's pages keep theirs."""
    pages = _pages(file)
    serial = next(page.serial for page in pages if file.at(page.body.start, 8).startswith(_CODECS))
    stream = (page for page in pages if page.serial == serial)
    old = [next(stream)]
    while min(old[-1].segments, default=_FULL) == _FULL:
        old.append(next(stream))
    segments = b"".join(page.segments for page in old)
    count = len(segments) - len(segments.lstrip(bytes([_FULL]))) + 1
    body, size = file.of(file[page.body] for page in old), sum(segments[:count])
    packet = _changed(body[:size], change)
    segments = bytes([_FULL] * (len(packet) // _FULL) + [len(packet) % _FULL]) + segments[count:]
    new = list(_paginated(packet + body[size:], segments, _parsed(file, old[0]), len(old)))
    patches: list[Patch] = [(old[0].places, file.of(new)), *((page.places, b"") for page in old[1:])]
    for page in stream if renumber and len(new) != len(old) else ():
        moved = _parsed(file, page)
        moved.sequence += len(new) - len(old)
        patches.append((page.places[18:26], moved.write()[18:26]))  # its number and checksum
    return file.patched(patches)


def _changed(packet: Spliced, change: vorbis.Change) -> Spliced:
    start = packet.at(0, 8)
    for name in (b"\3vorbis", b"OpusTags"):
        if start.startswith(name):
            return packet[: len(name)] + change(packet[len(name) :])
    return packet.of([vorbis.flac_block(start[0], change(packet[4:]))])


def _paginated(body: Spliced, segments: bytes, first: Any, wanted: int) -> Iterator[Part]:
    count = min(max(wanted, -(-len(segments) // _FULL)), len(segments))
    done = 0
    for number, (start, stop) in enumerate(pairwise(len(segments) * n // count for n in range(count + 1))):
        sizes, page = segments[start:stop], OggPage()
        page.serial, page.sequence = first.serial, first.sequence + number
        page.continued = start > 0 and segments[start - 1] == _FULL
        page.complete, page.position = sizes[-1] < _FULL, 0 if min(sizes) < _FULL else -1
        content, packet = body[done : done + sum(sizes)], 0
        for place, size in enumerate(sizes, 1):
            packet += size
            if size < _FULL or place == len(sizes):
                page.packets.append(body.at(done, packet))
                done, packet = done + packet, 0
        yield page.write()[: 27 + len(sizes)] + content


def _pages(file: Spliced) -> Iterator[_Page]:
    start = 0
    while len(header := file.at(start, 27 + _FULL)) >= 27 and header.startswith(b"OggS"):
        segments = header[27 : 27 + header[26]]
        yield _Page(
            range(start, start := start + 27 + len(segments) + sum(segments)), header[14:18], segments
        )


def _parsed(file: Spliced, page: _Page) -> Any:
    return OggPage(file[page.places].open())
