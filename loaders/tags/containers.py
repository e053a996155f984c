"""Read cover art, and the tags that mutagen does not know, through FFmpeg."""

import io
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import BinaryIO, NamedTuple

import av
from av.container import InputContainer
from av.stream import Disposition

from graphtag.loaders.audio.decode import IGNORE_BAD_TAGS

MAX_BYTES = 10_000_000
_SIGNATURES = {  # Only what a browser shows, and nothing that can hold a script.
    "image/jpeg": rb"\xff\xd8\xff",
    "image/png": rb"\x89PNG\r\n",
    "image/gif": rb"GIF8[79]a",
    "image/webp": rb"RIFF....WEBP",
}
_COVER_STEMS = ("cover", "folder", "front", "album", "albumart", "albumartlarge")
_COVER_SUFFIXES = (".jpg", ".jpeg", ".png", ".webp", ".gif")


class Cover(NamedTuple):
    data: bytes
    media_type: str


def cover_art(path: str) -> Cover | None:
    """Return a song's cover art: a picture in its file, or else one in its folder.

    It is the first of at most `MAX_BYTES` that is a JPEG, PNG, GIF or WebP.
    """
    for pictures in (_embedded_pictures, _folder_pictures):
        with suppress(OSError, av.FFmpegError):
            for data in pictures(Path(path)):
                for media_type, signature in _SIGNATURES.items():
                    if re.match(signature, data, re.DOTALL):
                        return Cover(data, media_type)
    return None


def container_tags(file: BinaryIO) -> dict[str, str]:
    """Return the tags of the first audio stream, overridden by the whole file's, by lower-case name."""
    with suppress(av.FFmpegError), _open_container(file) as container:
        tags = [container.metadata, *(stream.metadata for stream in container.streams.audio[:1])]
        return {name.lower(): text for level in reversed(tags) for name, text in level.items()}
    return {}


def is_video(path: str) -> bool:
    """Return whether the file has a video stream other than cover art."""
    with suppress(av.FFmpegError), Path(path).open("rb") as file, _open_container(file) as container:
        return any(not stream.disposition & Disposition.attached_pic for stream in container.streams.video)
    return False


def _embedded_pictures(path: Path) -> Iterator[bytes]:
    """Yield the pictures in an audio file, front covers first."""
    if not path.is_file():
        return
    with path.open("rb") as file, _open_container(file) as container:
        streams = [s for s in container.streams.video if s.disposition & Disposition.attached_pic]
        fronts = {stream.index for stream in streams if "front" in stream.metadata.get("comment", "")}
        packets = list(islice(container.demux(*streams), len(streams))) if streams else []
        for packet in sorted(packets, key=lambda packet: packet.stream_index not in fronts):
            if packet.size <= MAX_BYTES:
                yield bytes(packet)


def _folder_pictures(path: Path) -> Iterator[bytes]:
    """Yield the pictures beside an audio file that have its name or a usual name for a cover."""
    names = {name.casefold(): name for name in os.listdir(path.parent)}  # noqa: PTH208 - a folder may be huge
    for candidate in (
        stem + suffix for stem in (path.stem.casefold(), *_COVER_STEMS) for suffix in _COVER_SUFFIXES
    ):
        picture = path.parent / names.get(candidate, candidate)
        if candidate in names and picture.is_file() and picture.stat().st_size <= MAX_BYTES:
            yield picture.read_bytes()


def _open_container(file: BinaryIO) -> InputContainer:
    """Open a file with FFmpeg and no protocols, so that its content cannot lead to another file or URL."""
    file.seek(0)
    options = {"protocol_whitelist": "none"}
    container: InputContainer = av.open(_FFmpegInput(file), "r", container_options=options, **IGNORE_BAD_TAGS)
    return container


class _FFmpegInput(io.RawIOBase):
    """A file without its name, so that FFmpeg detects the format by content and not by extension.

    A seek that fails returns -1, since FFmpeg may seek to before the start of a damaged file.
    """

    def __init__(self, file: BinaryIO) -> None:
        self._file = file

    def read(self, size: int = -1) -> bytes:
        return self._file.read(size)

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        try:
            return self._file.seek(offset, whence)
        except OSError:
            return -1
