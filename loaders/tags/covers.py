"""A song's cover art: the picture in its file, else the one in its folder."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import av
from av.stream import Disposition

from graphtag.loaders.tags.containers import open_container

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
