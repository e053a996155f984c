"""Synthesise small pieces of music, and write them in any format."""

from functools import cache

import av
import numpy as np
import soxr

RATE = 22050
CODECS = {
    "mp3": "libmp3lame",
    "flac": "flac",
    "ogg": "vorbis",
    "opus": "libopus",
    "m4a": "aac",
    "wav": "pcm_s16le",
    "aiff": "pcm_s16be",
    "au": "pcm_s16be",
    "wma": "wmav2",
    "wv": "wavpack",
    "mka": "flac",
    "caf": "pcm_s16le",
    "aac": "aac",
}


def tone(hertz, seconds, harmonics=1):
    time = np.arange(round(seconds * RATE)) / RATE
    partials = [k for k in range(1, harmonics + 1) if k * hertz < RATE / 2]
    return (0.2 * sum(np.sin(2 * np.pi * hertz * k * time) / k for k in partials)).astype(np.float32)


@cache
def music(seed=0, seconds=6, bpm=None):
    """Return plucked chords and drums. The seed sets tempo, register, brightness, decay and balance."""
    random = np.random.default_rng(seed)
    beat = 60 / (bpm or random.uniform(80, 160))
    root, harmonics = random.uniform(90, 400), random.integers(3, 14)
    decay, drums = random.uniform(1, 12), random.uniform(0.05, 0.5)
    time = np.arange(round(beat * RATE)) / RATE
    notes = [
        tone(root * 2 ** (step / 12), beat, harmonics) * np.exp(-decay * time) for step in (0, 3, 5, 7, 10)
    ]
    kick = np.sin(2 * np.pi * 60 * time) * np.exp(-25 * time)
    sound = 0.002 * random.standard_normal(round((seconds + 2 * beat) * RATE))
    for count in range(int(seconds / beat) + 1):
        start = round(count * beat * RATE)
        snare = 0.4 * random.standard_normal(len(time)) * np.exp(-30 * time)
        chord = notes[random.integers(5)] + notes[random.integers(5)]
        sound[start : start + len(time)] += 0.6 * chord + drums * (snare if count % 2 else kick)
    sound = sound[: round(seconds * RATE)].clip(-1, 1).astype(np.float32)
    sound.flags.writeable = False
    return sound


def silence(seconds):
    return np.zeros(round(seconds * RATE), np.float32)


def write(path, sound, *, codec=None, rate=RATE, layout=None, bit_rate=None, encoder=None, muxer=None):
    """Encode `sound` (time) or (channels, time), which is at RATE. The suffix picks the container."""
    codec = codec or CODECS[path.suffix[1:]]
    sound = np.atleast_2d(sound)
    if codec == "vorbis":  # FFmpeg's own encoder takes only stereo.
        sound, encoder = np.repeat(sound, 2, axis=0), {"strict": "experimental"}
    rate = {"libopus": 48000, "vorbis": 44100}.get(codec, rate)
    sound = np.ascontiguousarray(soxr.resample(sound.T, RATE, rate).T if rate != RATE else sound, np.float32)
    layout = layout or ("mono", "stereo")[len(sound) - 1]
    with av.open(str(path), "w", options=muxer or {}) as container:
        stream = container.add_stream(codec, rate=rate, layout=layout, options=encoder or {})
        if codec == "wavpack":  # It would default to 8 bits.
            stream.format = "s16p"
        stream.codec_context.bit_rate = bit_rate or 96000
        frame = av.AudioFrame.from_ndarray(sound, format="fltp", layout=layout)
        frame.sample_rate, frame.pts = rate, 0
        container.mux([*stream.encode(frame), *stream.encode(None)])
    return str(path)


def remux(source, target, **options):
    """Write the same packets into a new container, with a title."""
    with av.open(source) as old, av.open(str(target), "w", options=options) as new:
        new.metadata["title"] = "A title " * 40
        stream = new.add_stream_from_template(old.streams.audio[0])
        for packet in old.demux(audio=0):
            if packet.size:
                packet.stream = stream
                new.mux(packet)
    return str(target)


def picture():
    """Return a PNG of about 200 KB."""
    pixels = np.random.default_rng(0).integers(0, 256, (256, 256, 3), np.uint8)
    codec = av.CodecContext.create("png", "w")
    codec.width, codec.height, codec.pix_fmt = 256, 256, "rgb24"
    packets = [*codec.encode(av.VideoFrame.from_ndarray(pixels, format="rgb24")), *codec.encode(None)]
    return bytes(packets[0])
