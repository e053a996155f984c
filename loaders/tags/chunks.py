"""Read the chunks of WAV and AIFF files, for the text in them that mutagen does not read."""

import io
from collections.abc import Iterator
from typing import BinaryIO, Literal, NamedTuple

_MAX_CHUNKS = 10_000
_MAX_TEXT_BYTES = 1 << 20


class Chunk(NamedTuple):
    """A chunk of a WAV or AIFF file. Its data follows an 8-byte header and is padded to an even size."""

    id: bytes
    start: int
    size: int

    @property
    def end(self) -> int:
        return self.start + 8 + self.size + self.size % 2

    def read(self, file: BinaryIO, limit: int | None = None) -> bytes:
        """Return the chunk's data, or its first `limit` bytes."""
        file.seek(self.start + 8)
        return file.read(min(self.size, limit or self.size))


def chunks(file: BinaryIO, order: Literal["little", "big"], start: int = 12) -> Iterator[Chunk]:
    """Yield the chunks from the offset `start` on, until the data is no longer a chunk header."""
    for _ in range(_MAX_CHUNKS):
        file.seek(start)
        header = file.read(8)
        if len(header) < 8 or not all(32 <= byte < 127 for byte in header[:4]):
            return
        chunk = Chunk(header[:4], start, int.from_bytes(header[4:], order))
        yield chunk
        start = chunk.end


def info_lists(file: BinaryIO) -> list[Chunk]:
    """Return the RIFF INFO lists of a WAV file."""
    return [
        chunk for chunk in chunks(file, "little") if chunk.id == b"LIST" and chunk.read(file, 4) == b"INFO"
    ]


def info_items(file: BinaryIO) -> list[tuple[bytes, bytes]]:
    """Return the id and data of each item in a WAV file's RIFF INFO lists."""
    lists = (io.BytesIO(info.read(file, _MAX_TEXT_BYTES)) for info in info_lists(file))
    return [(item.id, item.read(data)) for data in lists for item in chunks(data, "little", start=4)]


def aiff_items(file: BinaryIO) -> list[tuple[bytes, bytes]]:
    """Return the id and data of each text chunk in an AIFF file."""
    texts = [chunk for chunk in chunks(file, "big") if chunk.id in (b"NAME", b"AUTH", b"ANNO", b"(c) ")]
    return [(chunk.id, chunk.read(file, _MAX_TEXT_BYTES)) for chunk in texts]
