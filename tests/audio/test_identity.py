import os
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from mutagen.ogg import OggPage

from graphtag.errors import AudioError, InputError
from graphtag.loaders.audio.identity import audio_id, full_digest
from tests.audio.sounds import RATE, music, remux, silence, write
from tests.audio.tagging import retag
from tests.support import posix

CODED = b"".join(number.to_bytes(4) for number in range(1, 50_001))


def identity(path):
    return audio_id(str(path)), full_digest(str(path))


def ogg(page_size):
    headers = OggPage.from_packets([b"header"])
    pages = OggPage.from_packets([CODED[at : at + 400] for at in range(0, len(CODED), 400)], 1, page_size)
    for count, page in enumerate(pages):
        page.position = count + 1
    pages[-1].position = 123456
    return b"".join(page.write() for page in headers + pages)


LITTLE, BIG = len(CODED).to_bytes(4, "little"), len(CODED).to_bytes(4)
WRAPPED = {
    "bare": CODED,
    "id3": b"ID3\4\0\0\0\0\0\3abc" + CODED + b"LYRICSBEGIN000011LYRICS200" + b"TAG".ljust(128),
    "xing": b"\0" * 50 + b"\xff\xfb\x90\0" + bytes(32) + b"Info".ljust(381, b"\0") + b"\xff\xfb" + CODED,
    "flac": b"fLaC\0\0\0\2ab\x81\0\0\1c" + CODED,
    "wav": b"RIFF\0\0\0\0WAVEodd \1\0\0\0a\0data" + LITTLE + CODED + b"LIST\0\0\0\0",
    "aiff": b"FORM\0\0\0\0AIFFSSND" + BIG + CODED + b"NAME\0\0\0\0",
    "dff": b"FRM8" + bytes(8) + b"DSD DSD \0\0\0\0" + BIG + CODED + b"ID3 " + bytes(8),
    "dsf": b"DSD ".ljust(84, b"\0") + (len(CODED) + 12).to_bytes(8, "little") + CODED + b"ID3",
    "m4a": b"\0\0\0\x08ftyp\0\0\0\1mdat" + (len(CODED) + 16).to_bytes(8) + CODED + b"\0\0\0\x08moov",
    "au": b".snd\0\0\0\x1c" + bytes(20) + CODED,
    "mka": bytes.fromhex("1a45dfa380 18538067ff ec8100 1f43b675 08") + BIG + CODED,
    "ogg": ogg(4096),
}


@pytest.mark.parametrize("container", WRAPPED)
def test_ids_never_change(container, tmp_path):
    """If this fails, every stored library has lost its labels. Mend the code, not these numbers."""
    (tmp_path / "song").write_bytes(WRAPPED[container])
    pinned = {"xing": "d8fc694ee0f6", "ogg": "f6c077ccccba"}
    assert audio_id(str(tmp_path / "song")) == pinned.get(container, "6f6914e6bf5e")


@pytest.mark.parametrize("suffix", ["mp3", "flac", "ogg", "opus", "m4a", "wav", "aiff", "wma", "wv"])
def test_retagging_keeps_the_identity(suffix, tmp_path):
    path = write(tmp_path / f"song.{suffix}", music())
    before, size = identity(path), Path(path).stat().st_size
    retag(path)
    assert Path(path).stat().st_size > size + 10_000
    assert identity(path) == before


@pytest.mark.parametrize(
    ("suffix", "options"),
    [
        ("mp3", {"write_xing": "0"}),
        ("m4a", {"movflags": "faststart"}),
        ("opus", {"page_duration": "100000"}),
        ("ogg", {"page_duration": "100000"}),
        *[(suffix, {}) for suffix in ("flac", "wav", "au", "mka", "caf")],
    ],
)
def test_rewriting_the_container_keeps_the_identity(suffix, options, tmp_path):
    path = write(tmp_path / f"song.{suffix}", music(seconds=14))
    if suffix in ("ogg", "mka"):  # A first remux can change the end; then the labels pass to a new song.
        path = remux(path, tmp_path / f"first.{suffix}")
    copy = remux(path, tmp_path / f"copy.{suffix}", **options)
    assert Path(copy).read_bytes() != Path(path).read_bytes()
    assert identity(copy) == identity(path)


def test_ogg_pages_of_any_size_give_one_identity(tmp_path):
    for size in (255, 4096, 40000):
        (tmp_path / str(size)).write_bytes(ogg(size))
    assert len({identity(path) for path in tmp_path.iterdir()}) == 1


@pytest.mark.parametrize("suffix", ["mp3", "flac", "opus", "wav"])
def test_songs_that_share_intro_length_and_closing_silence_differ(suffix, tmp_path):
    sounds = [np.concatenate([silence(3), music(seconds=14), music(seed), silence(2)]) for seed in (1, 2)]
    first, second = (write(tmp_path / f"{n}.{suffix}", sound) for n, sound in enumerate(sounds))
    assert audio_id(first) != audio_id(second)


def test_only_the_full_digest_notices_one_muted_word(tmp_path):
    clean = music(seconds=14).copy()
    clean[5 * RATE : 5 * RATE + 4000] = 0
    first, second = write(tmp_path / "a.wav", music(seconds=14)), write(tmp_path / "b.wav", clean)
    assert audio_id(first) == audio_id(second)
    assert full_digest(first) != full_digest(second)


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.sampled_from(sorted(WRAPPED)), st.integers(4, 120), st.binary(max_size=80))
def test_damaged_headers_give_an_id_or_a_reason(tmp_path_factory, container, kept, rest):
    path = tmp_path_factory.getbasetemp() / "damaged"
    path.write_bytes(WRAPPED[container][:kept] + rest)
    try:
        assert [len(digits) for digits in identity(path)] == [12, 64]
    except AudioError as error:
        assert "only tags" in str(error)


@posix
def test_what_is_no_file_is_refused(tmp_path):
    with pytest.raises(InputError, match="No such file"):
        audio_id(str(tmp_path / "gone.mp3"))
    os.mkfifo(tmp_path / "pipe.mp3")
    with pytest.raises(AudioError, match="not a regular file"):
        audio_id(str(tmp_path / "pipe.mp3"))
