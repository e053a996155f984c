"""Decode excerpts of a file to mono samples with FFmpeg, reading little more than they need.

A "song" here is longer than 40 s, and is sampled by seeking. Anything shorter is a "clip", and is decoded
from its start.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial, reduce
from io import BytesIO
from typing import Any

import av
import numpy as np
from av.audio.frame import format_dtypes
from av.container import InputContainer
from mutagen import MutagenError
from mutagen.asf import ASF
from numpy.typing import NDArray

from graphtag.errors import AudioError
from graphtag.loaders.audio.payload import Untagged, audio_spans, untagged, xing_frame_length

Samples = NDArray[np.float32]
Span = Sequence[float | None]
"""A part of a file as (start, end) in seconds. An end of None is the end of the file."""

SAMPLE_RATE = 16000
EXCERPT_SECONDS = 10
SONG_EXCERPT_SECONDS = 8
EXCERPT_CENTRES = (0.25, 0.5, 0.75)
MIN_SECONDS = 1
# Before version 19, which Python 3.11 cannot have, PyAV refuses tags that are not UTF-8 unless told not to.
IGNORE_BAD_TAGS: dict[str, Any] = (
    {"metadata_errors": "ignore"} if int(av.__version__.split(".")[0]) < 19 else {}
)

_SAMPLED_SECONDS = EXCERPT_SECONDS * len(EXCERPT_CENTRES)
_MAX_CLIP_SECONDS = 40
_SEARCHED_SECONDS = 600  # for sound, in a span whose quarters are silent
_SETTLE_SECONDS = 0.12  # After a seek a decoder lacks the frames that the next ones refer to.
_SILENCE_RMS = 1e-4  # -80 dB: above 16-bit dither, below any music.
_PAUSE_SECONDS = 2  # A shorter silence is part of the music.
_MAX_BAD_PACKETS = 500
_PIECE_SAMPLES = 60000  # Channels are mixed in pieces that stay in the processor's cache.
_EMPTY = np.zeros(0, np.float32)
# FFmpeg gets one open file and no protocol, so a playlist named .mp3 can lead it nowhere.
_OPTIONS = {"protocol_whitelist": "none", "fflags": "+fastseek"}


@dataclass(frozen=True)
class Excerpts:
    """The decoded `samples` of a song, shape (excerpts, time), and its whole `duration` in seconds."""

    samples: Samples
    duration: float


def excerpts(
    path: str, *, span: Span | None = None, rate: int = SAMPLE_RATE, seconds: int = SONG_EXCERPT_SECONDS
) -> Excerpts:
    """Decode three excerpts of a file or its `span`, without long silences.

    A song's excerpts are `seconds` long and lie at its quarters. A clip has less variety to offer, so its
    excerpts are 10 s long: they tile 30 s and overlap in less, and under 10 s there is only one.

    Raises AudioError if there is no usable sound.
    """
    if span:
        return _from_span(path, span[0] or 0.0, span[1], rate, seconds)
    with opened(path) as source:
        reader = Reader(*source, rate)
        samples = _at_quarters(reader, 0, reader.claimed_duration, rate, seconds)
        if samples is not None and reader.duration() > _MAX_CLIP_SECONDS:
            return Excerpts(samples, reader.duration())
    with opened(path) as source:
        return _from_the_start(Reader(*source, rate), rate)


@contextmanager
def opened(path: str) -> Iterator[tuple[Untagged, InputContainer]]:
    """Open a file for decoding, and yield its view without tags and FFmpeg's container."""
    with untagged(path) as file, demuxed(file) as container:
        yield file, container


@contextmanager
def demuxed(file: Untagged) -> Iterator[InputContainer]:
    """Open a file with FFmpeg. Raises AudioError unless it has an audio stream."""
    file.seek(0)
    try:
        container = av.open(file, "r", container_options=_OPTIONS, **IGNORE_BAD_TAGS)
    except av.FFmpegError as error:
        raise AudioError("It is not audio in a known format, or its header is damaged.") from error
    with container:
        if not container.streams.audio or container.streams.audio[0].codec_context is None:
            raise AudioError("The file has no audio stream that can be decoded.")
        yield container


class Reader:
    """A decoder of an open file's first audio stream, to mono samples at one rate."""

    def __init__(self, file: Untagged, container: InputContainer, rate: int) -> None:
        self._file, self._container, self._rate = file, container, rate
        self._stream = container.streams.audio[0]
        self._stream.codec_context.thread_count = 1
        self._seek_target: int | None = None
        self._bytes_decoded, self.seconds_decoded = 0, 0.0
        self.claimed_duration = (container.duration or 0) / av.time_base
        if container.format.name == "asf":  # FFmpeg distrusts a WMA header once tags have grown the file.
            with suppress(MutagenError):
                self.claimed_duration = ASF(BytesIO(file.at(0, audio_spans(file)[0][0]))).info.length

    def duration(self) -> float:
        """Return the header's duration, or a better estimate where FFmpeg guessed from the first frames."""
        guessed = self._container.format.name in ("mp3", "aac") and not xing_frame_length(self._file)
        if (guessed or not self.claimed_duration) and self._bytes_decoded:
            return self._file.size * self.seconds_decoded / self._bytes_decoded
        return self.claimed_duration

    def read(self, start: float, seconds: float) -> Samples:
        """Decode up to `seconds` of sound from about `start`."""
        settle = min(start, _SETTLE_SECONDS)
        if start > 0:
            origin = self._stream.start_time or 0
            self._seek_target = origin + int((start - settle) / (self._stream.time_base or 1))
            try:
                self._container.seek(self._seek_target, stream=self._stream)
            except av.FFmpegError:
                return _EMPTY
        first = round(settle * self._rate)
        last = first + round(seconds * self._rate)
        blocks = []
        for block in self.blocks(settle + seconds + 0.06):
            blocks.append(block)
            if sum(map(len, blocks)) >= last:
                break
        return np.concatenate([_EMPTY, *blocks])[first:last]

    def blocks(self, seconds: float) -> Iterator[Samples]:
        """Yield samples from the current position on, about `seconds` at a time."""
        frames = self._frames()
        first = next(frames, None)
        while first:
            mixer = _Mixer(first)
            first = None
            for frame in frames:
                try:
                    mixer.add(frame)
                except ValueError:  # The rate or the channels changed, as where two files were joined.
                    first = frame
                    break
                if mixer.samples >= seconds * mixer.rate:
                    yield self._drain(mixer)
            yield self._drain(mixer)

    def _drain(self, mixer: "_Mixer") -> Samples:
        self.seconds_decoded += mixer.samples / mixer.rate
        return _resampled(mixer.take(), mixer.rate, self._rate)

    def _frames(self) -> Iterator[av.AudioFrame]:
        """Yield every frame that decodes. A damaged packet is skipped; a damaged container is the end."""
        bad_packets, decode = 0, self._stream.codec_context.decode
        with suppress(av.FFmpegError):
            for packet in self._container.demux(self._stream):
                if self._seek_target is not None and self._is_early(packet, self._seek_target):
                    continue
                try:
                    frames = decode(packet)
                except av.FFmpegError:
                    bad_packets += 1
                    if bad_packets > _MAX_BAD_PACKETS:
                        return
                else:
                    self._bytes_decoded += packet.size
                    for frame in frames:
                        frame.pts = None  # Or the FIFO would refuse a gap.
                        yield frame

    def _is_early(self, packet: "av.Packet[Any]", target: int) -> bool:
        """Tell whether a packet ends before the seek's target, and clear the target once it is reached.

        A seek lands somewhere before its target, and tags can move where. Dropping the early packets gives
        the same samples however a file is tagged.
        """
        if packet.pts is None or packet.pts + (packet.duration or 0) >= target:
            self._seek_target = None
        return self._seek_target is not None


class _Mixer:
    """A downmix of frames of one format to the mean of their channels, with full scale at 1.

    If a stereo pair has been out of phase so far, one channel is inverted so that the two do not cancel.
    """

    def __init__(self, first: av.AudioFrame) -> None:
        self.rate, self.samples = first.sample_rate, 0
        self._dtype, self._n_channels = np.dtype(format_dtypes[first.format.name]), first.layout.nb_channels
        self._is_planar = first.format.is_planar
        self._fifo, self._pieces, self._in_phase = av.AudioFifo(), [_EMPTY], 0.0
        self.add(first)

    def add(self, frame: av.AudioFrame) -> None:
        """Append a frame. Raises ValueError if it has another format."""
        self._fifo.write(frame)
        self.samples += frame.samples
        if self._fifo.samples >= _PIECE_SAMPLES:
            self._mix()

    def take(self) -> Samples:
        """Remove and return the samples that were added since the last call."""
        self._mix()
        mono = np.concatenate(self._pieces)
        self._pieces, self.samples = [_EMPTY], 0
        scale = 1 if self._dtype.kind == "f" else 2.0 ** (1 - 8 * self._dtype.itemsize)
        with np.errstate(all="ignore"):
            mono *= scale / self._n_channels
            return mono if np.isfinite(mono @ mono) else np.nan_to_num(mono).clip(-1, 1)

    @np.errstate(all="ignore")
    def _mix(self) -> None:
        if frame := self._fifo.read():
            channels = self._channels(frame)
            if self._n_channels == 2:
                left, right = (channel[::61].astype(float) for channel in channels)
                self._in_phase += left @ right + 0.25 * (left @ left + right @ right)
            mix = np.subtract if self._in_phase < 0 else np.add
            self._pieces.append(np.asarray(reduce(partial(mix, dtype=np.float32), channels), np.float32))

    def _channels(self, frame: av.AudioFrame) -> list[np.ndarray]:
        dtype, count = self._dtype, self._n_channels
        planes: Any = frame.planes  # They are buffers, which types cannot say before Python 3.12.
        if self._is_planar:
            channels = [np.frombuffer(plane, dtype, frame.samples) for plane in planes[:count]]
        else:
            channels = list(np.frombuffer(planes[0], dtype, frame.samples * count).reshape(-1, count).T)
        return [channel.astype(np.int16) - 128 for channel in channels] if dtype == np.uint8 else channels


def _from_span(path: str, start: float, end: float | None, rate: int, seconds: int) -> Excerpts:
    """Decode the excerpts of a part of a file, such as a cue album's track."""
    with opened(path) as source:
        reader = Reader(*source, rate)
        duration = (reader.claimed_duration if end is None else end) - start
        samples = _at_quarters(reader, start, duration, rate, seconds)
    if samples is None:
        with opened(path) as source:
            sound = Reader(*source, rate).read(start, min(max(duration, 0), _SEARCHED_SECONDS))
        audible = _without_silence(sound, rate)[: _MAX_CLIP_SECONDS * rate]
        samples = _clip_excerpts(audible, len(sound) / rate, rate)
    return Excerpts(samples, duration)


def _at_quarters(reader: Reader, start: float, duration: float, rate: int, seconds: int) -> Samples | None:
    """Decode a song's excerpts. Return None for a clip, or if half of the sound is silent or missing."""
    if duration <= _MAX_CLIP_SECONDS:
        return None
    starts = [start + centre * duration - seconds / 2 for centre in EXCERPT_CENTRES]
    sound = np.concatenate([_without_silence(reader.read(at, seconds), rate) for at in starts])
    return _cut(sound, seconds * rate) if len(sound) >= 1.5 * seconds * rate else None


def _from_the_start(reader: Reader, rate: int) -> Excerpts:
    """Take excerpts from the first sound there is: for clips, cut-off files and music between silences."""
    sound = _EMPTY
    for block in reader.blocks(_MAX_CLIP_SECONDS + 1):
        sound = np.concatenate([sound, _without_silence(block, rate)])
        if len(sound) >= _SAMPLED_SECONDS * rate and reader.seconds_decoded > _MAX_CLIP_SECONDS:
            duration = max(reader.duration(), reader.seconds_decoded)
            return Excerpts(_cut(sound, EXCERPT_SECONDS * rate), duration)
    return Excerpts(_clip_excerpts(sound, reader.seconds_decoded, rate), reader.seconds_decoded)


def _clip_excerpts(sound: Samples, seconds_decoded: float, rate: int) -> Samples:
    """Cut a clip's audible `sound` into excerpts. Raises AudioError if there is too little of it."""
    if not seconds_decoded:
        raise AudioError("No audio could be decoded from the file.")
    if not len(sound) and seconds_decoded >= MIN_SECONDS:
        raise AudioError("The file holds only silence.")
    if len(sound) < MIN_SECONDS * rate:
        raise AudioError(f"The sound is too short: at least {MIN_SECONDS} s is needed.")
    return _cut(sound, EXCERPT_SECONDS * rate)


def _cut(sound: Samples, length: int) -> Samples:
    """Cut evenly spaced excerpts of `length` samples, or return a shorter sound as the only one."""
    if len(sound) <= length:
        return sound[None]
    starts = np.linspace(0, len(sound) - length, len(EXCERPT_CENTRES)).astype(int)
    return np.stack([sound[start : start + length] for start in starts])


def _resampled(sound: Samples, old_rate: int, new_rate: int) -> Samples:
    try:
        import soxr
    except ImportError:  # It has no wheel for Windows on ARM. SciPy takes several times as long.
        from scipy.signal import resample_poly

        return np.asarray(resample_poly(sound, new_rate, old_rate, padtype="edge"), np.float32)
    return np.asarray(soxr.resample(sound, old_rate, new_rate, quality="MQ"))


def _without_silence(sound: Samples, rate: int) -> Samples:
    """Remove every silence of two seconds or more. Nothing is left of pure silence."""
    step = rate // 10
    if len(sound) < step:
        return sound
    silent = sound[: len(sound) // step * step].reshape(-1, step)[:, ::13].std(axis=1) < _SILENCE_RMS
    if not silent.any():
        return sound
    if silent[1:-1].all():  # Resampling turns a constant offset into a step at either end.
        return sound[:0]
    keep = np.ones(len(sound), bool)
    for start, stop in np.flatnonzero(np.diff(silent, prepend=False, append=False)).reshape(-1, 2):
        if stop - start >= _PAUSE_SECONDS * 10:
            keep[start * step : stop * step if stop < len(silent) else None] = False
    return sound[keep]
