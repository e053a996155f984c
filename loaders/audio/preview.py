"""Any audio file as a WAV file that is never written: each byte range is decoded when it is asked for."""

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
_SETTLE_SECONDS = 0.3  # decoded before the place that is wanted, so that it starts clean


class VirtualWav:
    """`duration` seconds of the file from `start`, in stereo, cut or padded with silence to `size` bytes."""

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
        """The bytes from `start` up to `stop`, in blocks. A file that cannot be opened fails at the first."""
        with opened(self._path) as (_, container):
            if header := self._header[start:stop]:
                yield header
            start += len(header)
            blocks = self._sound(container, self._offset + start - len(self._header))
            while start < stop:
                block = next(blocks, bytes(_BLOCK_FRAMES * _FRAME_BYTES))[: stop - start]
                start += len(block)
                yield block

    def _sound(self, container: InputContainer, offset: int) -> Iterator[bytes]:
        """Samples from a byte `offset` on. The seek lands earlier, and the difference is dropped."""
        stream, seconds = container.streams.audio[0], offset / _FRAME_BYTES / self.rate
        tick, origin = float(stream.time_base or 1), stream.start_time or 0
        if seconds > _SETTLE_SECONDS:
            with suppress(av.FFmpegError):  # What cannot seek is decoded from its start.
                container.seek(origin + int((seconds - _SETTLE_SECONDS) / tick), stream=stream)
        early, block = None, bytearray()
        for pts, samples in _stereo(container, self.rate):
            if early is None:
                landed = seconds if pts is None else (pts - origin) * tick
                early = max(offset - max(round(landed * self.rate), 0) * _FRAME_BYTES, offset % _FRAME_BYTES)
            block += samples[early:]
            early = max(early - len(samples), 0)
            if len(block) >= _BLOCK_FRAMES * _FRAME_BYTES:
                yield bytes(block)
                block.clear()
        yield bytes(block)


def _stereo(container: InputContainer, rate: int) -> Iterator[tuple[int | None, bytes]]:
    """Each frame that decodes, as its time stamp and its samples. Damaged packets are left out."""
    shape = None
    with suppress(av.FFmpegError):
        for packet in container.demux(container.streams.audio[0]):
            with suppress(av.FFmpegError):
                for frame in packet.decode():
                    if shape != (shape := (frame.format.name, frame.layout.name, frame.sample_rate)):
                        resampler = av.AudioResampler("s16", "stereo", rate)
                    pts, frame.pts = frame.pts, None
                    yield pts, b"".join(part.to_ndarray().tobytes() for part in resampler.resample(frame))
