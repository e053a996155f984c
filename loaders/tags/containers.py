"""What FFmpeg sees in a file besides its sound: pictures, and tags that mutagen does not read."""

import io
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

import av
from av.container import InputContainer
from av.stream import Disposition

from graphtag.loaders.audio.decode import ANY_TAGS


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
