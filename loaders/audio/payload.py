"""Tell a file's format, and find where its coded audio lies apart from its tags.

Song ids are hashes of these bytes, so the ranges for a given file must never change. That is why the
containers are parsed here and not by FFmpeg, whose packets and seeks vary by release.
"""

import io
import re
import stat
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from graphtag.errors import AudioError, InputError

ByteRange = tuple[int, int]
"""Offsets into a file, as (start, stop)."""

_ASF_HEADER = bytes.fromhex("3026b2758e66cf11a6d900aa0062ce6c")
_MATROSKA_HEADER, _SEGMENT, _CLUSTER = map(bytes.fromhex, ("1a45dfa3", "18538067", "1f43b675"))
MPEG_SYNC = re.compile(rb"\xff[\xe0-\xff]")
_PADDING = re.compile(rb"\0+(?=\xff[\xe0-\xff])")  # Some taggers pad past the length that they declare.
_XING = re.compile(rb"\xff[\xe0-\xff](?:.{11}|.{19}|.{34})(?:Xing|Info)", re.DOTALL)
_XING_AND_LAME_BYTES = 152

_SIGNATURES = {  # The first that matches counts.
    "FLAC": rb"fLaC",
    "Speex": rb"OggS.{24}Speex",
    "Theora": rb"OggS.{24}\x80theora",
    "Ogg": rb"OggS",
    "M4A": rb"....ftyp",
    "WAV": rb"RIFF....WAVE",
    "AIFF": rb"FORM....AIF[FC]",
    "RF64": rb"RF64|BW64",
    "RIFX": rb"RIFX",
    "Wave64": rb"riff",
    "DSF": rb"DSD ",
    "DSDIFF": rb"FRM8",
    "WMA": rb"\x30\x26\xb2\x75",
    "Monkey's Audio": rb"MAC ",
    "WavPack": rb"wvpk",
    "Musepack": rb"MPCK|MP\+",
    "True Audio": rb"TTA1",
    "TAK": rb"tBaK",
    "Shorten": rb"ajkg",
    "Matroska": rb"\x1a\x45\xdf\xa3",
    "CAF": rb"caff",
    "AU": rb"\.snd",
    "AC-3": rb"\x0b\x77",
    "raw AAC": rb"ADIF|\xff[\xf0\xf1\xf8\xf9]",
}


class Untagged(io.RawIOBase):
    """A read-only view of a file without the ID3, APEv2 and Lyrics3 tags at its two ends.

    `size` is the size of the view, and `trailer` that of the tags which follow it.
    """

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._start = self._position = self.trailer = 0
        self.size = file.seek(0, io.SEEK_END)
        while length := self._leading_tag():
            self._start += length
            self.size -= length
        while length := self._trailing_tag():
            self.trailer += length
            self.size -= length

    def at(self, offset: int, count: int) -> bytes:
        """Return up to `count` bytes from `offset`, and none from outside the view."""
        if not 0 <= offset < self.size:
            return b""
        self._file.seek(self._start + offset)
        return self._file.read(min(count, self.size - offset))

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def read(self, size: int = -1) -> bytes:
        data = self.at(self._position, self.size if size < 0 else size)
        self._position += len(data)
        return data

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        origins = {io.SEEK_SET: 0, io.SEEK_CUR: self._position, io.SEEK_END: self.size}
        self._position = origins[whence] + offset
        return self._position

    def _leading_tag(self) -> int:
        """Return the length of the ID3v2 tag or padding at the view's start, or 0."""
        head = self.at(0, 10)
        if head.startswith(b"ID3") and len(head) == 10:
            return min(_id3v2_length(head), self.size)
        padding = _PADDING.match(head if any(head) else self.at(0, 65536))
        return padding.end() if padding else 0

    def _trailing_tag(self) -> int:
        """Return the length of the APEv2, ID3v2, Lyrics3 or ID3v1 tag at the view's end, or 0."""
        tail = self.at(max(self.size - 128, 0), 128)
        length = 0
        if tail[-32:-24] == b"APETAGEX":
            length = int.from_bytes(tail[-20:-16], "little") + (32 if tail[-9] & 0x80 else 0)
        elif tail[-10:-7] == b"3DI":
            length = _id3v2_length(tail[-10:])
        elif tail.endswith(b"LYRICS200") and tail[-15:-9].isdigit():
            length = int(tail[-15:-9]) + 15
        elif tail.startswith(b"TAG"):
            length = 128
        return length if length <= self.size else 0


@contextmanager
def untagged(path: str) -> Iterator[Untagged]:
    """Open a file for its audio. Raises AudioError if it has none, InputError if it cannot be read now."""
    try:
        if not stat.S_ISREG(Path(path).stat().st_mode):
            raise AudioError("It is not a regular file.")
        with io.FileIO(path) as file:
            view = Untagged(file)
            if not view.size:
                raise AudioError("The file is empty, or holds only tags.")
            yield view
    except OSError as error:
        raise InputError(f"The file cannot be read: {error.strerror}.") from error


def format_name(file: Untagged) -> str:
    """Name a file's format from its first bytes, whatever its extension.

    MP3 has no signature and may follow junk, so it is the default.
    """
    head = file.at(0, 64)
    return next((name for name, start in _SIGNATURES.items() if re.match(start, head, re.DOTALL)), "MP3")


def audio_spans(file: Untagged) -> list[ByteRange]:
    """Return the byte ranges that hold coded audio, in any container but Ogg (see `ogg_pages`)."""
    head = file.at(0, 24)
    spans = []
    if head[:4] == b"fLaC":
        spans = [(_flac_audio_start(file), file.size)]
    elif head[:4] in (b"RIFF", b"RF64"):
        spans = _chunk(file, b"data", 12, "<4sI", align=2)
    elif head[:4] == b"FORM":
        spans = _chunk(file, b"SSND", 12, ">4sI", align=2)
    elif head[:4] == b"FRM8":
        spans = _chunk(file, b"DSD ", 16, ">4sQ", align=2)
    elif head[:4] == b"caff":
        spans = _chunk(file, b"data", 8, ">4sQ", align=1)
    elif head[:4] == _MATROSKA_HEADER:
        spans = list(_clusters(file))
    elif head[4:8] == b"ftyp":
        spans = list(_media_atoms(file))
    elif head[:4] == b".snd":
        spans = [(int.from_bytes(head[4:8]), file.size)]
    elif head[:4] == b"DSD ":
        spans = [(92, 80 + int.from_bytes(file.at(84, 8), "little"))]
    elif head[:16] == _ASF_HEADER:
        data = int.from_bytes(head[16:], "little")
        spans = [(data + 50, data + int.from_bytes(file.at(data + 16, 8), "little"))]
    present = [(start, min(stop, file.size)) for start, stop in spans if start < min(stop, file.size)]
    return present or [(xing_frame_length(file), file.size)]


def ogg_pages(file: Untagged, offset: int) -> Iterator[tuple[int, ByteRange]]:
    """Yield the granule position and the body of each page from `offset` on. Damage is skipped."""
    while len(header := file.at(offset, 27 + 255)) >= 27:
        if header.startswith(b"OggS\0"):
            start = offset + 27 + header[26]
            offset = start + sum(header[27 : 27 + header[26]])
            if offset <= file.size:
                yield int.from_bytes(header[6:14], "little", signed=True), (start, offset)
        else:
            next_page = file.at(offset, 8192).find(b"OggS\0")
            offset += next_page if next_page > 0 else 8192 - 4


def xing_frame_length(file: Untagged) -> int:
    """Return the length of an MP3's first frame if it is a Xing header, which holds no audio, or else 0."""
    head = file.at(0, 2048)
    xing = _XING.match(head)
    next_frame = xing and MPEG_SYNC.search(head, xing.end() + _XING_AND_LAME_BYTES)
    return next_frame.start() if next_frame else 0


def _id3v2_length(header: bytes) -> int:
    body = sum((byte & 0x7F) << shift for byte, shift in zip(header[6:], (21, 14, 7, 0), strict=True))
    return body + (20 if header[5] & 0x10 else 10)


def _flac_audio_start(file: Untagged) -> int:
    offset = 4
    while block := file.at(offset, 4):
        offset += 4 + int.from_bytes(block[1:])
        if block[0] & 0x80:
            break
    return offset


def _chunk(file: Untagged, target: bytes, offset: int, header_format: str, *, align: int) -> list[ByteRange]:
    """Return the body of the first IFF-style chunk named `target` as a list of one range, or of none."""
    size = struct.calcsize(header_format)
    while len(header := file.at(offset, size)) == size and any(header):
        name, length = struct.unpack(header_format, header)
        offset += size
        if name == target:  # A recorder that never finished the file leaves the length at 0.
            return [(offset, offset + length if length else file.size)]
        offset += length + length % align
    return []


def _clusters(file: Untagged) -> Iterator[ByteRange]:
    """Yield the bodies of a Matroska file's clusters.

    An element's name and its length each give their own width by their leading zeros.
    """
    offset = 0
    while len(header := file.at(offset, 12)) == 12 and header[0] >= 0x10:
        name = header[: 9 - header[0].bit_length()]
        width = 9 - header[len(name)].bit_length()
        length = int.from_bytes(header[len(name) :][:width]) % (1 << 7 * width)
        offset += len(name) + width
        if name == _CLUSTER:
            yield offset, offset + length
        if name != _SEGMENT:
            offset += length


def _media_atoms(file: Untagged) -> Iterator[ByteRange]:
    """Yield the bodies of an MP4 file's `mdat` atoms."""
    offset = 0
    while header := file.at(offset, 16):
        length, header_size = int.from_bytes(header[:4]), 8
        if length == 1:
            length, header_size = int.from_bytes(header[8:]), 16
        stop = offset + length if length >= header_size else file.size
        if header[4:8] == b"mdat":
            yield offset + header_size, stop
        offset = stop
