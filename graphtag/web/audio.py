"""The sound and the cover of an ingested song, by its id."""

import re
from itertools import chain
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Header, Response
from fastapi.responses import FileResponse, StreamingResponse
from starlette.background import BackgroundTask

from graphtag.errors import NotFoundError
from graphtag.loaders.audio.preview import VirtualWav
from graphtag.loaders.tags.containers import cover
from graphtag.web.common import Id, Lib, song_by_id

routes = APIRouter()

_NATIVE = {
    ".mp3": "audio/mpeg",
    ".m4a": "audio/mp4",
    ".flac": "audio/flac",
    ".ogg": "audio/ogg",
    ".opus": "audio/ogg",
    ".wav": "audio/wav",
}
_NATIVE_SECONDS = 20 * 60  # To seek in a longer file that has no index, a browser may read all of it.
_RANGE = re.compile(r"bytes=(\d{1,18})-(\d{0,18})")


@routes.get("/embed/audio/{id}")
def audio(
    library: Lib, id: Id, decoded: bool = False, wanted: Annotated[str, Header(alias="range")] = ""
) -> Response:
    """The file as it is if browsers play its format; else, or if this one asks for it `decoded`, as WAV."""
    song = song_by_id(library, id)
    path = Path(song.path)
    if not path.is_file():
        raise NotFoundError("Its file is not there. If it has moved, run `graphtag serve` on the new place.")
    native = _NATIVE.get(path.suffix.lower())
    if native and not decoded and not song.span and song.duration <= _NATIVE_SECONDS:
        return FileResponse(path, media_type=native)
    return _ranged(VirtualWav(song.path, song.duration, song.span[0] if song.span else 0), wanted)


@routes.get("/embed/cover/{id}")
def picture(library: Lib, id: Id) -> Response:
    found = cover(song_by_id(library, id).path)
    return Response(found.data, media_type=found.media_type) if found else Response(status_code=204)


def _ranged(wav: VirtualWav, wanted: str) -> Response:
    """Players ask for one range with a start. Any other request gets the whole, as HTTP allows."""
    start, stop, headers = 0, wav.size, {"Accept-Ranges": "bytes"}
    if asked := _RANGE.fullmatch(wanted):
        start, stop = int(asked[1]), min(int(asked[2] or wav.size) + 1, wav.size)
        if start >= stop:
            return Response(status_code=416, headers={"Content-Range": f"bytes */{wav.size}"})
        headers["Content-Range"] = f"bytes {start}-{stop - 1}/{wav.size}"
    blocks = wav.read(start, stop)
    return StreamingResponse(
        chain([next(blocks)], blocks),  # An unreadable file fails here, while it can still be said.
        206 if asked else 200,
        headers | {"Content-Length": str(stop - start)},
        "audio/wav",
        BackgroundTask(blocks.close),
    )
