"""Routes for a song's audio and cover picture."""

import re
from itertools import chain
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Header, Response
from fastapi.responses import FileResponse, StreamingResponse
from starlette.background import BackgroundTask

from graphtag.errors import NotFoundError
from graphtag.loaders.audio.preview import VirtualWav
from graphtag.loaders.tags.containers import cover_art
from graphtag.web.common import Id, Lib, song_by_id

routes = APIRouter()

_BROWSER_FORMATS = {
    ".mp3": "audio/mpeg",
    ".m4a": "audio/mp4",
    ".flac": "audio/flac",
    ".ogg": "audio/ogg",
    ".opus": "audio/ogg",
    ".wav": "audio/wav",
}
_MAX_UNDECODED_SECONDS = 20 * 60  # To seek in a long file without an index, a browser may read all of it.
_RANGE = re.compile(r"bytes=(\d{1,18})-(\d{0,18})")


@routes.get("/embed/audio/{id}")
def audio(
    library: Lib, id: Id, decoded: bool = False, byte_range: Annotated[str, Header(alias="range")] = ""
) -> Response:
    """Serve the file itself if browsers can play it and `decoded` is not set, or else its audio as WAV."""
    song = song_by_id(library, id)
    path = Path(song.path)
    if not path.is_file():
        raise NotFoundError("Its file is not there. If it has moved, run `graphtag serve` on the new place.")
    media_type = _BROWSER_FORMATS.get(path.suffix.lower())
    if media_type and not decoded and not song.span and song.duration <= _MAX_UNDECODED_SECONDS:
        return FileResponse(path, media_type=media_type)
    start = song.span[0] if song.span else 0
    return _wav_response(VirtualWav(song.path, song.duration, start), byte_range)


@routes.get("/embed/cover/{id}")
def picture(library: Lib, id: Id) -> Response:
    image = cover_art(song_by_id(library, id).path)
    return Response(image.data, media_type=image.media_type) if image else Response(status_code=204)


def _wav_response(wav: VirtualWav, byte_range: str) -> Response:
    """Stream the range `bytes=START-[END]`. For any other `Range` header stream all, as HTTP allows."""
    start, stop, headers = 0, wav.size, {"Accept-Ranges": "bytes"}
    if requested := _RANGE.fullmatch(byte_range):
        start, stop = int(requested[1]), min(int(requested[2] or wav.size) + 1, wav.size)
        if start >= stop:
            return Response(status_code=416, headers={"Content-Range": f"bytes */{wav.size}"})
        headers["Content-Range"] = f"bytes {start}-{stop - 1}/{wav.size}"
    blocks = wav.read(start, stop)
    return StreamingResponse(
        chain([next(blocks)], blocks),  # An unreadable file fails here, before the headers are sent.
        206 if requested else 200,
        headers | {"Content-Length": str(stop - start)},
        "audio/wav",
        BackgroundTask(blocks.close),
    )
