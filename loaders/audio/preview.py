"""Serve any audio file as a WAV file that is never written: each byte range is decoded on request."""

import struct
from collections.abc import Generator, Iterator
from contextlib import suppress

import av
from av.container import InputContainer

from graphtag.loaders.audio.decode import opened

_RATE = 44100
_FRAME_BYTES = 4  # two channels of 16 bits
_MAX_FRAMES = (2**32 - 64) // _FRAME_BYTES  # WAV counts its bytes in 32 bits
_BLOCK_FRAMES = 32768
_SETTLE_SECONDS = 0.3  # decoded and dropped after a seek, so that the sound starts clean


class VirtualWav:
    """A stereo WAV file of `size` bytes: `duration` seconds from `start`, cut or padded with silence."""

    def __init__(self, path: str, duration: float, start: float = 0) -> None:
        self._path = path
        self.rate = min(_RATE, int(_MAX_FRAMES / max(duration, 1)))
        self._offset = int(start * self.rate) * _FRAME_BYTES
        length = int(duration * self.rate) * _FRAME_BYTES
        self._header = struct.pack(
            "<4sI4s4sIHHIIHH4sI",
            *(b"RIFF", 36 + length, b"WAVE"),
            *(b"fmt ", 16, 1, 2, self.rate, self.rate * _FRAME_BYTES, _FRAME_BYTES, 16),
            *(b"data", length),
        )
        self.size = len(self._header) + length

    def read(self, start: int, stop: int) -> Generator[bytes, None, None]:
        """Yield the bytes from `start` up to `stop` in blocks. The file is opened for the first block."""
        with opened(self._path) as (_, container):
            if header := self._header[start:stop]:
                yield header
            start += len(header)
            blocks = self._pcm(container, self._offset + start - len(self._header))
            while start < stop:
                block = next(blocks, bytes(_BLOCK_FRAMES * _FRAME_BYTES))[: stop - start]
                start += len(block)
                yield block

    def _pcm(self, container: InputContainer, offset: int) -> Iterator[bytes]:
        """Yield PCM data from a byte `offset` on. The seek lands earlier, and the difference is dropped."""
        stream, seconds = container.streams.audio[0], offset / _FRAME_BYTES / self.rate
        time_base, origin = float(stream.time_base or 1), stream.start_time or 0
        if seconds > _SETTLE_SECONDS:
            with suppress(av.FFmpegError):  # What cannot seek is decoded from its start.
                container.seek(origin + int((seconds - _SETTLE_SECONDS) / time_base), stream=stream)
        to_drop, block = None, bytearray()
        for pts, samples in _stereo(container, self.rate):
            if to_drop is None:
                landed = seconds if pts is None else (pts - origin) * time_base
                landed_offset = max(round(landed * self.rate), 0) * _FRAME_BYTES
                to_drop = max(offset - landed_offset, offset % _FRAME_BYTES)
            block += samples[to_drop:]
            to_drop = max(to_drop - len(samples), 0)
            if len(block) >= _BLOCK_FRAMES * _FRAME_BYTES:
                yield bytes(block)
                block.clear()
        yield bytes(block)


def _stereo(container: InputContainer, rate: int) -> Iterator[tuple[int | None, bytes]]:
    """Yield the time stamp and the 16-bit stereo samples of each frame. Damaged packets are skipped."""
    last_format = None
    with suppress(av.FFmpegError):
        for packet in container.demux(container.streams.audio[0]):
            with suppress(av.FFmpegError):
                for frame in packet.decode():
                    frame_format = frame.format.name, frame.layout.name, frame.sample_rate
                    if frame_format != last_format:
                        last_format = frame_format
                        resampler = av.AudioResampler("s16", "stereo", rate)
                    pts, frame.pts = frame.pts, None
                    yield pts, b"".join(part.to_ndarray().tobytes() for part in resampler.resample(frame))
