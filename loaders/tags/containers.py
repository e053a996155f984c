"""What FFmpeg sees in a file besides its sound: cover art, and tags that mutagen does not read."""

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

from graphtag.loaders.audio.decode import ANY_TAGS

# What FFmpeg sees in a file besides its sound: pictures, and tags that mutagen does not read.


def open_container(file: BinaryIO) -> InputContainer:
    """FFmpeg gets the open file and no protocol, so the file's content can lead it to no other."""
    file.seek(0)
    options = {"protocol_whitelist": "none"}
    container: InputContainer = av.open(_Unnamed(file), "r", container_options=options, **ANY_TAGS)
    return container


def container_tags(file: BinaryIO) -> dict[str, str]:
    """By their names in lower case. The whole file's beat those of its first audio stream."""
    with suppress(av.FFmpegError), open_container(file) as container:
        tags = [container.metadata, *(stream.metadata for stream in container.streams.audio[:1])]
        return {name.lower(): text for level in reversed(tags) for name, text in level.items()}
    return {}


def is_video(path: str) -> bool:
    """Whether the file has pictures other than cover art."""
    with suppress(av.FFmpegError), Path(path).open("rb") as file, open_container(file) as container:
        return any(not stream.disposition & Disposition.attached_pic for stream in container.streams.video)
    return False


class _Unnamed(io.RawIOBase):
    """FFmpeg would go by a name's ending, and may seek to before the start of a damaged file."""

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


# A song's cover art: the picture in its file, else the one in its folder.

MAX_BYTES = 10_000_000
_TYPES = {  # Only what a browser shows, and nothing that can hold a script.
    "image/jpeg": rb"\xff\xd8\xff",
    "image/png": rb"\x89PNG\r\n",
    "image/gif": rb"GIF8[79]a",
    "image/webp": rb"RIFF....WEBP",
}
_NAMES = ("cover", "folder", "front", "album", "albumart", "albumartlarge")
_ENDINGS = (".jpg", ".jpeg", ".png", ".webp", ".gif")


class Cover(NamedTuple):
    data: bytes
    media_type: str


def cover(path: str) -> Cover | None:
    """The first picture of at most `MAX_BYTES` that is a JPEG, PNG, GIF or WebP, or None."""
    for pictures in (_embedded, _beside):
        with suppress(OSError, av.FFmpegError):
            for data in pictures(Path(path)):
                for media_type, start in _TYPES.items():
                    if re.match(start, data, re.DOTALL):
                        return Cover(data, media_type)
    return None


def _embedded(path: Path) -> Iterator[bytes]:
    if not path.is_file():
        return
    with path.open("rb") as file, open_container(file) as container:
        streams = [s for s in container.streams.video if s.disposition & Disposition.attached_pic]
        fronts = {stream.index for stream in streams if "front" in stream.metadata.get("comment", "")}
        packets = list(islice(container.demux(*streams), len(streams))) if streams else []
        for packet in sorted(packets, key=lambda one: one.stream_index not in fronts):
            if packet.size <= MAX_BYTES:
                yield bytes(packet)


def _beside(path: Path) -> Iterator[bytes]:
    names = {name.casefold(): name for name in os.listdir(path.parent)}  # noqa: PTH208 - a folder may be huge
    for wanted in (stem + ending for stem in (path.stem.casefold(), *_NAMES) for ending in _ENDINGS):
        picture = path.parent / names.get(wanted, wanted)
        if wanted in names and picture.is_file() and picture.stat().st_size <= MAX_BYTES:
            yield picture.read_bytes()
