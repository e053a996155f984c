"""Decoding any audio file to a WAV that the page's player can read in ranges."""

import io
import wave
from itertools import pairwise

import numpy as np
import pytest
import soxr

from graphtag.errors import AudioError
from graphtag.loaders.audio.preview import VirtualWav
from tests.audio.sounds import CODECS, RATE, music, write

HEADER = 44


def samples(wav, start, seconds):
    first = HEADER + 4 * round(start * wav.rate)
    data = b"".join(wav.read(first, first + 4 * round(seconds * wav.rate)))
    return np.frombuffer(data, "<i2").reshape(-1, 2) / 32768


@pytest.mark.parametrize("suffix", CODECS)
def test_a_range_holds_the_stereo_sound_of_that_time(tmp_path, suffix):
    sound = np.stack([music(1), music(1) / 4])
    if suffix == "ogg":  # The helper doubles the channel.
        sound = sound[:1]
    decoded = samples(VirtualWav(write(tmp_path / f"song.{suffix}", sound), 6), 3, 0.5)
    around = soxr.resample(sound[0], RATE, 44100)[round(2.8 * 44100) : round(3.7 * 44100)]
    fit = np.correlate(around, decoded[:, 0])
    lag = int(fit.argmax())
    assert np.corrcoef(around[lag : lag + len(decoded)], decoded[:, 0])[0, 1] > 0.9
    assert decoded[:, 1].std() / decoded[:, 0].std() == pytest.approx(
        1 if suffix == "ogg" else 0.25, abs=0.05
    )


def test_ranges_join_into_the_whole_file_which_is_padded_to_its_length(tmp_path):
    wav = VirtualWav(write(tmp_path / "song.wv", music(), rate=44100), 7)
    whole = b"".join(wav.read(0, wav.size))
    cuts = [0, 7, 45, 300_001, 700_002, 1_200_003, wav.size]
    assert b"".join(b"".join(wav.read(*span)) for span in pairwise(cuts)) == whole
    with wave.open(io.BytesIO(whole)) as parsed:
        assert (parsed.getnchannels(), parsed.getnframes() / parsed.getframerate()) == (2, 7)
    assert len(whole) == wav.size
    assert samples(wav, 5, 0.5).any()
    assert not samples(wav, 6.2, 0.5).any()


def test_a_recording_too_long_for_wav_gets_a_lower_rate(tmp_path):
    wav = VirtualWav(write(tmp_path / "book.flac", music()), 20 * 3600)
    assert wav.size < 2**32
    assert samples(wav, 1, 1).any()


def test_a_file_that_is_no_longer_audio_gives_no_bytes(tmp_path):
    (tmp_path / "song.wma").write_text("private notes " * 100)
    with pytest.raises(AudioError):
        next(VirtualWav(str(tmp_path / "song.wma"), 6).read(0, 100))
