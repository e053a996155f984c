"""A file that is still arriving is never written, and a whole one always is."""

import io
import random
from functools import cache

import av
import mutagen
import numpy as np
import pytest

from graphtag.errors import WriteError
from tests.files.samples import ENCODERS, decoded, id3v1, seen_by_taglib, song
from tests.files.writes import guessed, prepare, previewed, write

RATE, JAZZ = 48000, guessed("Jazz")
KINDS = {
    **{kind: (kind, {}) for kind in ("mp3", "flac", "opus", "oga", "m4a", "wav", "aiff")},
    "mp3 without a Xing header": ("mp3", {"write_xing": "0"}),
    "m4a with its index first": ("m4a", {"movflags": "faststart"}),
}
NOISE = np.random.default_rng(0).normal(0, 3000, 12 * RATE).astype(np.int16)


@pytest.fixture(scope="module")
def encoded(tmp_path_factory):
    @cache
    def content(name):
        kind, options = KINDS[name]
        return song(tmp_path_factory.mktemp("whole"), kind, options=options, sound=NOISE).read_bytes()

    return content


def saved(folder, content):
    (folder / "song").write_bytes(content)
    return folder / "song"


def assert_written(path):
    content, sound = path.read_bytes(), decoded(path)
    assert previewed(path, JAZZ)
    written = write(path, JAZZ)
    assert (seen_by_taglib(path)["GENRE"], decoded(path)) == (["Jazz"], sound)
    written.undo()
    assert path.read_bytes() == content


@pytest.mark.parametrize("preallocated", [False, True])
@pytest.mark.parametrize("name", KINDS)
def test_a_paused_download_is_refused_until_it_is_finished(tmp_path, encoded, name, preallocated):
    whole = encoded(name)
    for arrived in (len(whole) // 3 + 7, len(whole) * 2 // 3 + 7, len(whole) * 9 // 10 // 4096 * 4096 - 4096):
        path = saved(tmp_path, whole[:arrived].ljust(len(whole) * preallocated, b"\0"))
        for step in (previewed, prepare):
            with pytest.raises(WriteError, match="unfinished download"):
                step(path, JAZZ)
    assert_written(saved(tmp_path, whole))


@pytest.mark.parametrize("name", KINDS)
def test_a_file_that_lacks_only_its_last_bytes_is_refused(tmp_path, encoded, name):
    with pytest.raises(WriteError, match="unfinished download"):
        previewed(saved(tmp_path, encoded(name)[:-20]), JAZZ)


@pytest.mark.parametrize("name", KINDS)
def test_one_missing_piece_is_found(tmp_path, encoded, name):
    whole = encoded(name)
    with pytest.raises(WriteError, match="unfinished download"):
        prepare(saved(tmp_path, whole[:32768] + bytes(16384) + whole[49152:]), JAZZ)


@pytest.mark.parametrize("name", ["mp3", "flac", "opus", "oga", "m4a with its index first"])
def test_a_cut_between_two_frames_or_pages_is_found(tmp_path, encoded, name):
    with av.open(io.BytesIO(whole := encoded(name))) as container:
        starts = sorted({packet.pos for packet in container.demux(audio=0) if packet.pos})
    with pytest.raises(WriteError, match="unfinished download"):
        previewed(saved(tmp_path, whole[: starts[-2]]), JAZZ)


def test_an_mp3_is_compared_with_its_vbri_header(tmp_path, encoded):
    whole = encoded("mp3")
    xing, first = whole.index(b"Info"), whole.index(b"\xff\xfb")
    frames, size = whole[xing + 8 : xing + 12], whole[xing + 12 : xing + 16]
    vbri = b"VBRI\0\1" + bytes(4) + size + frames + b"\0\0\0\1\0\2\0\0"
    whole = whole[: first + 4] + bytes(32) + vbri + whole[first + 36 + len(vbri) :]
    assert_written(saved(tmp_path, whole))
    with pytest.raises(WriteError, match="unfinished download"):
        previewed(saved(tmp_path, whole[: whole.rindex(whole[first : first + 2], 0, -2000)]), JAZZ)


@pytest.mark.parametrize("name", KINDS)
def test_silence_is_no_gap(tmp_path, name):
    faded = (NOISE[: 2 * RATE] * np.linspace(1, 0, 2 * RATE)).astype(np.int16)
    silence = np.zeros(4 * RATE, np.int16)
    sound = np.concatenate([silence, faded, silence, NOISE[:RATE], silence[:RATE], faded, silence])
    kind, options = KINDS[name]
    assert_written(song(tmp_path, kind, options=options, sound=sound))


@pytest.mark.parametrize("name", [name for name in KINDS if ENCODERS[KINDS[name][0]][1][:3] != "pcm"])
def test_padding_and_junk_around_the_audio_are_no_gap(tmp_path, encoded, name):
    path = saved(tmp_path, encoded(name)).rename(tmp_path / f"song.{KINDS[name][0]}")
    mutagen.File(path).save(padding=lambda _: 100_000)
    whole = path.read_bytes()
    for junk in (b"", id3v1(), bytes(500), b"<html>visit our site</html>", random.Random(0).randbytes(300)):
        path.write_bytes(whole + junk)
        assert previewed(path, JAZZ) and prepare(path, JAZZ)


@pytest.mark.parametrize("name", ["mp3", "mp3 without a Xing header"])
def test_an_id3v1_tag_over_the_last_frame_is_no_cut(tmp_path, encoded, name):
    assert prepare(saved(tmp_path, encoded(name)[:-128] + id3v1()), JAZZ)


def test_an_mp3_whose_declared_size_includes_its_tags_is_whole(tmp_path, encoded):
    whole = encoded("mp3")
    size = whole.index(b"Info") + 12
    assert_written(saved(tmp_path, whole[:size] + len(whole).to_bytes(4) + whole[size + 4 :]))


def test_a_write_is_still_undone_once_the_file_is_cut(tmp_path, encoded):
    path = saved(tmp_path, encoded("flac"))
    written = write(path, JAZZ)
    path.write_bytes(path.read_bytes()[:-5000])
    assert written.undo() == (["genre"], [])
