"""Make small real audio files and byte-exact tags, and read them as other programs do."""

import io
import json
import shutil
import subprocess
from functools import cache

import av
import numpy as np
import pytest
import soundfile
import taglib

from graphtag.loaders.audio.decode import IGNORE_BAD_TAGS

ENCODERS = {
    "mp3": ("mp3", "libmp3lame"),
    "flac": ("flac", "flac"),
    "opus": ("ogg", "libopus"),
    "oga": ("ogg", "flac"),
    "m4a": ("ipod", "aac"),
    "wav": ("wav", "pcm_s16le"),
    "aiff": ("aiff", "pcm_s16be"),
    "wma": ("asf", "wmav2"),
    "wv": ("wv", "wavpack"),
    "mka": ("matroska", "flac"),
    "caf": ("caf", "pcm_s16le"),
    "mp4": ("mp4", "aac"),
    "au": ("au", "pcm_s16be"),
}
WRITABLE = ["mp3", "flac", "ogg", "opus", "oga", "m4a", "aiff", "wav"]
TONE = (8000 * np.sin(np.arange(12000) * 0.06)).astype(np.int16)


def song(folder, kind, name=None, *, options=None, sound=TONE, **metadata):
    """Encode a sound, by default a short tone, with fields written by FFmpeg (for Vorbis, libsndfile)."""
    path = folder / (name or f"song.{kind}")
    if kind == "ogg":
        with soundfile.SoundFile(path, "w", 48000, 1, format="OGG") as file:
            for field, text in metadata.items():
                setattr(file, field, text)
            file.write(sound)
        return path
    container, codec = ENCODERS[kind]
    plain = folder / "being-encoded"
    with av.open(str(plain), "w", format=container, options=options) as output:
        stream = output.add_stream(codec, rate=48000, layout="mono")
        stream.codec_context.bit_rate = 64000
        output.metadata.update(metadata)
        frame = av.AudioFrame.from_ndarray(sound[None], format="s16", layout="mono")
        frame.sample_rate, frame.pts = 48000, 0
        output.mux(stream.encode(frame) + stream.encode(None))
    return plain.replace(path)


@cache
def bare_mp3():
    buffer = io.BytesIO()
    soundfile.write(buffer, TONE, 48000, format="MP3")
    return buffer.getvalue()


def mp3(folder, *frames, version=3, flags=0, tail=b"", padding=0):
    """Make an MP3 with exactly these ID3v2 frames, or with no ID3v2 tag if there are none."""
    body = b"".join(frames) + bytes(padding)
    tag = b"ID3" + bytes([version, 0, flags]) + syncsafe(len(body)) + body if frames else b""
    path = folder / "song.mp3"
    path.write_bytes(tag + bare_mp3() + tail)
    return path


def frame(name, data, version=3):
    if version == 2:
        return name + len(data).to_bytes(3) + data
    return name + (syncsafe(len(data)) if version == 4 else len(data).to_bytes(4)) + b"\0\0" + data


def syncsafe(number):
    return bytes(number >> shift & 127 for shift in (21, 14, 7, 0))


def id3v1(title=b"Old title", genre=255, comment=b""):
    fields = [(title, 30), (b"Old artist", 30), (b"", 30), (b"1999", 4), (comment, 30)]
    return b"TAG" + b"".join(text.ljust(size, b"\0") for text, size in fields) + bytes([genre])


def decoded(path):
    with av.open(io.BytesIO(path.read_bytes()), **IGNORE_BAD_TAGS) as container:
        return b"".join(frame.to_ndarray().tobytes() for frame in container.decode(audio=0))


def seen_by_taglib(path):
    """Return the fields as players that use TagLib read them, by upper-case name."""
    with taglib.File(path) as file:
        return dict(file.tags)


def seen_by_pyav(path):
    """Return the fields as PyAV's newer FFmpeg reads them, by lower-case name."""
    with av.open(str(path), **IGNORE_BAD_TAGS) as container:
        return {name.lower(): text for name, text in container.metadata.items()}


def probed(path):
    """Return the fields as ffprobe reads them, by lower-case name."""
    if not shutil.which("ffprobe"):
        pytest.skip("ffprobe is not installed")
    command = ["ffprobe", "-v", "error", "-of", "json", "-show_entries", "format_tags:stream_tags", path]
    report = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    parts = [*report["streams"], report["format"]]
    return {name.lower(): text for part in parts for name, text in part.get("tags", {}).items()}
