"""Bytes that are put together from stretches of a file and new data, without reading the stretches.

An edited file is such a thing. So its cover art never has to be in memory, what is not edited cannot
change, and the way back to the old file is known before anything is written.
"""

import io
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from itertools import accumulate, islice
from typing import BinaryIO, TypeAlias, cast

from graphtag.loaders.views import FileView

Piece = bytes | range  # new data, or the places of bytes in the file
Part: TypeAlias = "bytes | Spliced"
Patch: TypeAlias = tuple[range, Part]  # some places, and what takes them
LARGE = 1 << 20  # Only pictures and the like are larger. Also the size of a block that is read.


class Spliced:
    """Can be sliced and added like `bytes`. Only `bytes()`, `blocks` and `open` read the file."""

    def __init__(self, file: BinaryIO, pieces: Iterable[Piece]) -> None:
        self.file = file
        self.pieces: list[Piece] = []
        for piece in filter(None, pieces):
            last = self.pieces[-1] if self.pieces else None
            if isinstance(piece, range) and isinstance(last, range) and last.stop == piece.start:
                self.pieces[-1] = range(last.start, piece.stop)
            else:
                self.pieces.append(piece)
        self._starts = [0, *accumulate(map(len, self.pieces))]

    @classmethod
    def whole(cls, file: BinaryIO) -> "Spliced":
        return cls(file, [range(file.seek(0, io.SEEK_END))])

    def __len__(self) -> int:
        return self._starts[-1]

    def __bytes__(self) -> bytes:
        return b"".join(self.blocks())

    def __add__(self, other: Part) -> "Spliced":
        return self.of([self, other])

    def __radd__(self, other: bytes) -> "Spliced":
        return self.of([other, self])

    def __getitem__(self, places: slice | range) -> "Spliced":
        start, stop, _ = slice(places.start, places.stop).indices(len(self))
        first, last = (bisect_right(self._starts, place) for place in (start, stop - 1))
        touched = zip(self.pieces[first - 1 : last], self._starts[first - 1 : last], strict=False)
        return Spliced(self.file, (piece[max(0, start - at) : max(0, stop - at)] for piece, at in touched))

    def at(self, start: int, count: int) -> bytes:
        return bytes(self[start : start + count])

    def of(self, parts: Iterable[Part]) -> "Spliced":
        """The parts in a row. They come from the same file as this does."""
        return Spliced(self.file, (p for part in parts for p in getattr(part, "pieces", [part])))

    def patched(self, patches: Iterable[Patch]) -> "Spliced":
        parts, done = list[Part](), 0
        for places, part in sorted(patches, key=lambda patch: (patch[0].start, patch[0].stop)):
            parts += self[done : places.start], part
            done = places.stop
        return self.of([*parts, self[done:]])

    def blocks(self) -> Iterator[bytes]:
        for piece in self.pieces:
            for start in range(0, len(piece), LARGE):
                block = piece[start : start + LARGE]
                if isinstance(block, range):
                    self.file.seek(block.start)
                    block = self.file.read(len(block))
                yield block

    def open(self) -> BinaryIO:
        return cast("BinaryIO", io.BufferedReader(_Reader(self)))

    def placed(self) -> Iterator[tuple[int, Piece]]:
        """Each piece, after the place where it starts."""
        return zip(islice(self._starts, len(self.pieces)), self.pieces, strict=True)

    def inverse(self) -> list[Piece]:
        """The pieces that make the file again, out of these bytes."""
        old, done = Spliced.whole(self.file), 0
        pieces: list[Piece] = []
        for start, piece in self.placed():
            if isinstance(piece, range) and piece.start >= done:
                pieces += bytes(old[done : piece.start]), range(start, start + len(piece))
                done = piece.stop
        return list(filter(None, [*pieces, bytes(old[done:])]))


class _Reader(FileView):
    def __init__(self, content: Spliced) -> None:
        self._content, self.size = content, len(content)

    def at(self, offset: int, count: int) -> bytes:
        return self._content.at(offset, count)

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        """As in a real file, on which Mutagen relies, there is no place before the start."""
        before = self._position
        if super().seek(offset, whence) < 0:
            self._position = before
            raise OSError("a place before the start of the file")
        return self._position
