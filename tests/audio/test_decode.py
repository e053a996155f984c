import os
import sys
import wave
from functools import partial
from pathlib import Path

import av
import numpy as np
import psutil
import pytest

from graphtag.errors import AudioError
from graphtag.loaders.audio import decode
from graphtag.loaders.audio.decode import Reader, opened
from tests.audio.sounds import RATE, music, silence, tone, write
from tests.audio.tagging import retag
from tests.support import any_names

excerpts = partial(decode.excerpts, rate=RATE)
FAST_MP3 = {"compression_level": "9"}


def rising(seconds):
    """A tone whose pitch tells the time: 200 Hz and 10 more each second."""
    time = np.arange(seconds * RATE) / RATE
    return (0.3 * np.sin(2 * np.pi * (200 * time + 5 * time**2))).astype(np.float32)


def time_in_song(sound):
    return (np.abs(np.fft.rfft(sound[:RATE])).argmax() - 205) / 10


def sounding_share(samples):
    return (samples[:, : samples.shape[1] // 2205 * 2205].reshape(-1, 2205).std(axis=1) > 1e-3).mean()


@pytest.mark.parametrize("suffix", ["mp3", "flac", "opus", "m4a", "wav", "wv", "wma"])
def test_a_song_is_sampled_at_its_quarters_and_tags_change_nothing(suffix, tmp_path):
    options = {"mp3": FAST_MP3, "opus": {"compression_level": "0"}, "m4a": {"aac_coder": "fast"}}
    path = write(tmp_path / f"song.{suffix}", rising(60), encoder=options.get(suffix), bit_rate=48000)
    decoded = excerpts(path)
    assert decoded.samples.shape == (3, 8 * RATE)
    assert decoded.duration == pytest.approx(60, abs=0.3)
    assert [time_in_song(part) for part in decoded.samples] == pytest.approx([11, 26, 41], abs=2.5)
    retag(path)
    assert np.array_equal(excerpts(path).samples, decoded.samples)
    assert excerpts(path).duration == decoded.duration


@pytest.mark.parametrize(
    ("span", "duration", "times"),
    [((20, 80), 60, [31, 46, 61]), ((40, None), 60, [51, 66, 81]), ((10, 40), 30, [10, 20, 30])],
)
def test_a_span_is_sampled_as_if_it_were_a_file(span, duration, times, tmp_path):
    path = write(tmp_path / "album.flac", rising(100))
    decoded = excerpts(path, span=span)
    assert decoded.duration == pytest.approx(duration)
    assert [time_in_song(part) for part in decoded.samples] == pytest.approx(times, abs=0.5)
    with pytest.raises(AudioError, match="No audio"):
        excerpts(path, span=(200, None))


def test_without_soxr_the_sound_is_the_same(tmp_path, monkeypatch):
    path = write(tmp_path / "song.wav", tone(220, 5, harmonics=20), rate=44100)
    usual = excerpts(path).samples
    monkeypatch.setitem(sys.modules, "soxr", None)
    assert 0 < (excerpts(path).samples - usual).std() < 0.01 * usual.std()


def test_a_clip_is_decoded_whole_and_exactly(tmp_path):
    decoded = excerpts(write(tmp_path / "clip.wav", music(seconds=30)))
    assert decoded.duration == 30
    assert np.abs(decoded.samples.ravel() - music(seconds=30)).max() < 1e-3


def test_reading_starts_where_asked(tmp_path):
    with opened(write(tmp_path / "song.wav", rising(20))) as source:
        sound = Reader(*source, RATE).read(12, 2)
    assert len(sound) == 2 * RATE
    assert time_in_song(sound) == pytest.approx(12, abs=0.3)


@pytest.mark.parametrize(("seconds", "quiet_start"), [(20, True), (70, True), (70, False)])
def test_variable_bit_rate_without_an_index(seconds, quiet_start, tmp_path):
    """The first frames' bit rate is far from the rest's, so FFmpeg's guess at the duration is wrong."""
    rates = (8000, 96000) if quiet_start else (220500, 32000)
    bare = {"write_xing": "0", "id3v2_version": "0"}
    parts = [
        write(tmp_path / f"{rate}.mp3", sound, bit_rate=rate, encoder=FAST_MP3, muxer=bare)
        for rate, sound in zip(rates, np.split(rising(seconds), [2 * RATE]), strict=True)
    ]
    path = tmp_path / "song.mp3"
    path.write_bytes(b"".join(Path(part).read_bytes() for part in parts))
    with av.open(path) as container:
        assert not 0.5 < container.duration / av.time_base / seconds < 2
    decoded = excerpts(str(path))
    assert decoded.duration == pytest.approx(seconds, rel=0.15)
    assert len(decoded.samples) == 3
    assert sounding_share(decoded.samples) > 0.98
    assert time_in_song(decoded.samples[2]) > 0.4 * seconds


@pytest.mark.parametrize("suffix", ["mp3", "flac", "ogg", "m4a"])
def test_bad_bytes_in_the_middle_are_passed_over(suffix, tmp_path):
    path = Path(write(tmp_path / f"song.{suffix}", music(seconds=8)))
    data = bytearray(path.read_bytes())
    data[len(data) // 2 : len(data) // 2 + 400] = np.random.default_rng(0).bytes(400)
    path.write_bytes(data)
    decoded = excerpts(str(path))
    assert decoded.duration > 6.5
    assert decoded.samples.std() == pytest.approx(music(seconds=8).std(), rel=0.2)


@pytest.mark.parametrize("suffix", ["mp3", "flac", "wav"])
def test_a_cut_off_download_gives_what_is_there(suffix, tmp_path):
    path = write(tmp_path / f"song.{suffix}", rising(60), encoder=FAST_MP3 if suffix == "mp3" else None)
    os.truncate(path, Path(path).stat().st_size // 5)
    decoded = excerpts(path)
    assert 10 < decoded.duration < 15
    assert sounding_share(decoded.samples) > 0.98


@pytest.mark.parametrize("before", [5, 55, 100])
def test_music_between_long_silences_is_found(before, tmp_path):
    decoded = excerpts(
        write(tmp_path / "s.flac", np.concatenate([silence(before), music(), silence(114 - before)]))
    )
    assert decoded.duration == pytest.approx(120)
    assert decoded.samples.shape == (1, pytest.approx(6 * RATE, rel=0.05))


def test_a_change_of_rate_and_channels_midway_is_followed(tmp_path):
    bare = {"write_xing": "0", "id3v2_version": "0"}
    mono = write(tmp_path / "a.mp3", tone(300, 3), muxer=bare)
    stereo = write(tmp_path / "b.mp3", np.stack([tone(700, 3)] * 2), rate=44100, muxer=bare)
    (tmp_path / "both.mp3").write_bytes(Path(mono).read_bytes() + Path(stereo).read_bytes())
    sound = excerpts(str(tmp_path / "both.mp3")).samples[0]
    assert [np.abs(np.fft.rfft(sound[at * RATE :][:RATE])).argmax() for at in (1, 4)] == [300, 700]


def test_samples_that_are_not_numbers_are_dropped(tmp_path):
    sound = music().copy()
    sound[[1000, 2000, 3000]] = np.nan, np.inf, 1e30
    assert np.abs(excerpts(write(tmp_path / "float.wav", sound, codec="pcm_f32le")).samples).max() < 1.5


@pytest.mark.skipif(not psutil.LINUX, reason="only Linux counts the bytes that a process reads")
def test_a_two_hour_mix_is_read_only_where_it_is_sampled(tmp_path):
    minute = write(
        tmp_path / "minute.mp3", rising(60), bit_rate=32000, encoder=FAST_MP3, muxer={"write_xing": "0"}
    )
    data = Path(minute).read_bytes()
    (tmp_path / "mix.mp3").write_bytes(data[data.index(b"\xff\xf3") :] * 120)
    excerpts(minute)
    if not hasattr(psutil.Process, "io_counters"):
        pytest.skip("This system does not count the bytes that a process reads.")
    before = psutil.Process().io_counters().read_chars
    decoded = excerpts(str(tmp_path / "mix.mp3"))
    assert psutil.Process().io_counters().read_chars - before < 500_000
    assert decoded.duration == pytest.approx(7200, rel=0.01)


def test_files_without_usable_sound_are_refused_with_the_reason(tmp_path):
    (tmp_path / "empty.mp3").touch()
    (tmp_path / "page.mp3").write_text("<!DOCTYPE html><html><body>Not found</body></html>" * 40)
    with wave.open(str(tmp_path / "no frames.wav"), "w") as file:
        file.setparams((1, 2, RATE, 0, "NONE", ""))
    write(tmp_path / "silence.flac", silence(60))
    write(tmp_path / "offset.wav", silence(5) + 0.1)
    write(tmp_path / "blip.wav", tone(440, 0.1))
    for name, reason in {
        "empty.mp3": "empty",
        "page.mp3": "not audio",
        "no frames.wav": "No audio could be decoded",
        "silence.flac": "only silence",
        "offset.wav": "only silence",
        "blip.wav": "too short",
    }.items():
        with pytest.raises(AudioError, match=reason):
            excerpts(str(tmp_path / name))


@pytest.mark.parametrize(
    "text",
    [
        "ffconcat version 1.0\nfile other.mp3\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:6\n#EXT-X-MEDIA-SEQUENCE:0\n#EXTINF:6,\nother.mp3\n#EXT-X-ENDLIST\n",
    ],
)
def test_a_playlist_named_mp3_opens_no_other_file(text, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "other.mp3", music())
    Path("list.mp3").write_text(text)
    with pytest.raises(AudioError):
        excerpts("list.mp3")


@pytest.mark.parametrize("name", ["concat:other.wav", "file:other.wav", "%d\n.MP3", "caf\udce9.ogg"])
@any_names
def test_a_name_is_only_a_name(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "other.wav", tone(440, 2))
    Path(write(tmp_path / "song.flac", tone(440, 3))).rename(name)
    assert excerpts(name).duration == 3
