"""All else in a file survives a write, or the file stays as it was."""

import os
import random
import subprocess
import sys

import mutagen
import pytest
from mutagen.flac import FLAC, Picture
from mutagen.mp4 import MP4, MP4Cover

from graphtag.errors import WriteError
from graphtag.loaders.tags.metadata import read_fields
from graphtag.writing import containers
from graphtag.writing.changes import Value, apply, plan, revert
from tests.files.samples import WRITABLE, bare_mp3, decoded, frame, id3v1, mp3, song

LABELS = {"genres": [Value("Jazz", True)], "tags": [Value("Calm", True)]}
ART = b"\xff\xd8\xff\xe0" + bytes(range(256)) * 4


def write(path, **options):
    change = plan(str(path), **LABELS, **options)
    apply(str(path), change)
    assert read_fields(str(path)).guessed_genres == ("Jazz",)
    return change


def refused(path, reason):
    content, names = path.read_bytes(), set(path.parent.iterdir())
    with pytest.raises(WriteError, match=reason):
        write(path)
    assert (path.read_bytes(), set(path.parent.iterdir())) == (content, names)


@pytest.mark.parametrize("tags_to", ["mood", "comment"])
@pytest.mark.parametrize("version", [3, 4])
def test_a_djs_mp3_keeps_every_other_byte(tmp_path, version, tags_to):
    others = [
        frame(name, data, version)
        for name, data in [
            (b"GEOB", b"\0application/octet-stream\0\0Serato Markers2\0" + ART),
            (b"PRIV", b"TRAKTOR4\0" + ART),
            (b"POPM", b"me@example.org\0\xc4"),
            (b"APIC", b"\0image/png\0\3\0" + ART),
            (b"TPE1", b"\3Bj\xf6rk"),
            (b"COMM", b"\3engbroken\0\xff\xfe"),
            (b"COMM", b"\0engiTunNORM\0 0000"),
            (b"TXXX", b"\0twin\0a"),
            (b"TXXX", b"\0twin\0b"),
            (b"TRDA", b"\0June"),
            (b"TSIZ", b"\x0012"),
            (b"XYZ1", b"?"),
            (b"TCOP", b""),
        ]
    ]
    mine = frame(b"TCON", b"\0Rock", version), frame(b"COMM", b"\0deu\0toll", version)
    second = frame(b"COMM", b"\0fra\0super", version)
    tail = b"APETAGEX" + (2000).to_bytes(4, "little") + (32).to_bytes(4, "little") + bytes(16) + id3v1()
    path = mp3(tmp_path, *mine, *others, second, version=version, tail=tail, padding=300)
    content = path.read_bytes()
    change = write(path, tags_to=tags_to)
    assert path.read_bytes()[:6] == content[:6]
    assert b"".join(others) + second in path.read_bytes()
    assert path.read_bytes().endswith(bare_mp3() + tail)
    revert(str(path), change)
    assert path.read_bytes() == content


def test_id3v22_stays_id3v22(tmp_path):
    others = frame(b"TT2", b"\0Title", 2) + frame(b"PIC", b"\0JPG\3\0" + ART, 2) + frame(b"XYZ", b"?", 2)
    path = mp3(tmp_path, frame(b"TCO", b"\0(17)", 2), others, version=2)
    write(path, tags_to="comment")
    assert path.read_bytes().startswith(b"ID3\2")
    assert others in path.read_bytes()
    assert read_fields(str(path)).genres == ("Rock; Jazz",)


def test_unsynchronised_and_extended_tags(tmp_path):
    art = frame(b"APIC", b"\0image/jpeg\0\3\0" + ART)
    extended = b"\0\0\0\6" + bytes(6)
    for body, flags in ((art.replace(b"\xff", b"\xff\0"), 0x80), (extended + art, 0x40)):
        path = mp3(tmp_path, body, flags=flags)
        write(path)
        assert mutagen.File(path)["APIC:"].data == ART


def test_itunes_wrong_frame_sizes_survive_or_are_refused(tmp_path):
    art = frame(b"APIC", b"\0image/jpeg\0\3\0" + ART, version=3)
    path = mp3(tmp_path, art, frame(b"TIT2", b"\0Title"), version=4, padding=100)
    write(path)
    assert (mutagen.File(path)["APIC:"].data, read_fields(str(path)).title) == (ART, "Title")
    refused(mp3(tmp_path, art, frame(b"TCON", b"\0Rock"), version=4, padding=100), "wrong sizes")


def test_a_genre_that_cannot_be_decoded_is_not_overwritten(tmp_path):
    refused(mp3(tmp_path, frame(b"TCON", b"\3Vari\xe9t\xe9", 4), version=4), "TCON frame cannot be decoded")


def test_flac_and_m4a_keep_art_and_other_fields(tmp_path):
    flac, picture = FLAC(song(tmp_path, "flac", Serato_Markers="abc")), Picture()
    picture.data = ART
    flac.add_picture(picture)
    flac.save(padding=lambda _: 0)
    write(tmp_path / "song.flac")
    flac = FLAC(flac.filename)
    assert (flac.pictures[0].data, ("Serato_Markers", "abc") in list(flac.tags)) == (ART, True)

    m4a = MP4(song(tmp_path, "m4a", options={"movflags": "faststart"}))
    others = {"covr": [MP4Cover(ART)], "tmpo": [128], "trkn": [(1, 9)], "----:com.serato.dj:markers": [ART]}
    m4a.update(others)
    m4a.save(padding=lambda _: 0)
    write(tmp_path / "song.m4a")
    assert {key: MP4(m4a.filename)[key] for key in others} == others


@pytest.mark.parametrize("kind", ["ogg", "opus", "oga"])
def test_ogg_keeps_art_that_spans_pages(tmp_path, kind):
    path, art = song(tmp_path, kind), "QUJD" * 40_000
    audio, sound = mutagen.File(path), decoded(path)
    audio["COVERART"] = art
    audio.save(padding=lambda _: 0)
    write(path)
    assert (mutagen.File(path)["COVERART"], decoded(path)) == ([art], sound)


def test_a_numbered_genre_in_m4a_is_kept_by_name(tmp_path):
    path = song(tmp_path, "m4a", genre="XX")
    named = b"\xa9gen\0\0\0\x12data\0\0\0\1\0\0\0\0XX"
    path.write_bytes(path.read_bytes().replace(named, b"gnre\0\0\0\x12data" + bytes(9) + b"\x12"))
    write(path)
    assert read_fields(str(path)).genres == ("Rock", "Jazz")


@pytest.mark.parametrize("kind", ["flac", "ogg", "opus"])
def test_a_vorbis_comment_that_is_not_utf8_is_not_mangled(tmp_path, kind):
    path = song(tmp_path, kind, artist="BjXrk")
    path.write_bytes(path.read_bytes().replace(b"BjXrk", b"Bj\xf6rk"))
    refused(path, "field 'artist' would not survive")


def test_a_fragmented_m4a_is_not_broken(tmp_path):
    options = {"movflags": "empty_moov", "frag_duration": "50000"}
    refused(song(tmp_path, "m4a", options=options), "fragments would not survive")


@pytest.mark.parametrize("last", [b"cue \3\0\0\0abc\0", b"cue \3\0\0\0abc"])
def test_wav_keeps_its_chunks(tmp_path, last):
    path = song(tmp_path, "wav", title="Title", genre="Rock")
    body = path.read_bytes()[8:] + last
    path.write_bytes(b"RIFF" + len(body).to_bytes(4, "little") + body)
    change = write(path)
    written = path.read_bytes()
    assert int.from_bytes(written[4:8], "little") == len(written) - 8
    assert body[body.index(b"data") :] in written
    revert(str(path), change)
    assert path.read_bytes()[8:].rstrip(b"\0") == body.rstrip(b"\0")


@pytest.mark.parametrize("kind", ["wav", "aiff"])
def test_a_cut_off_file_gets_no_tag_inside_its_audio(tmp_path, kind):
    path = song(tmp_path, kind)
    path.write_bytes(path.read_bytes()[:-5000])
    refused(path, "cut off")


@pytest.mark.parametrize("kind", WRITABLE)
def test_a_damaged_file_is_written_soundly_or_not_at_all(tmp_path, kind):
    path = song(tmp_path, kind, title="Title", genre="Rock")
    whole, chance, outcomes = path.read_bytes(), random.Random(1), set()
    for place in [0, *chance.sample(range(-250, 250), 25)]:
        data = bytearray(whole)
        data[place] ^= chance.randrange(1, 256)
        path.write_bytes(data)
        title = read_fields(str(path)).title
        try:
            write(path)
            assert read_fields(str(path)).title == title
        except WriteError:
            assert path.read_bytes() == data
        outcomes.add(path.read_bytes() == data)
    assert False in outcomes
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(
    ("kind", "old", "reason"),
    [("mp3", b"Title", "TIT2"), ("m4a", b"Title", "nam"), ("wav", b"Title", "INFO"), ("flac", None, "audio")],
)
def test_a_fault_in_the_editing_is_caught(tmp_path, monkeypatch, kind, old, reason):
    set_fields = containers.set_fields

    def faulty(source, copy, *arguments):
        set_fields(source, copy, *arguments)
        copy.seek(0)
        data = copy.read()
        copy.seek(data.index(old) if old else len(data) - 20)
        copy.write(b"Wrong")

    monkeypatch.setattr(containers, "set_fields", faulty)
    refused(song(tmp_path, kind, title="Title"), f"{reason}.* would not survive")


def test_permissions_owner_and_links(tmp_path):
    path = song(tmp_path, "mp3", "caf\udce9" + "x" * 240 + ".mp3")
    (tmp_path / "link.mp3").symlink_to(path.name)
    path.chmod(0o640)
    os.utime(path, (0, 0))
    if os.geteuid() == 0:
        os.chown(path, 1234, 5678)
    before = path.stat()
    write(tmp_path / "link.mp3")
    after = path.stat()
    assert (tmp_path / "link.mp3").is_symlink()
    assert (after.st_mode, after.st_uid, after.st_gid) == (before.st_mode, before.st_uid, before.st_gid)
    assert after.st_mtime > 0  # Players rescan by it.


def test_extended_attributes(tmp_path):
    path = song(tmp_path, "flac")
    try:
        os.setxattr(path, "user.rating", b"5")
    except (AttributeError, OSError):
        pytest.skip("this file system has no extended attributes")
    write(path)
    assert os.getxattr(path, "user.rating") == b"5"


def test_read_only_and_hard_linked_files_are_refused(tmp_path):
    path = song(tmp_path, "mp3")
    path.chmod(0o444)
    refused(path, "read-only")
    path.chmod(0o644)
    (tmp_path / "twin.mp3").hardlink_to(path)
    refused(path, "hard links")


def test_a_change_by_another_program_meanwhile_is_kept(tmp_path, monkeypatch):
    path = song(tmp_path, "flac")
    theirs = song(tmp_path, "flac", "theirs.flac", title="Theirs")
    monkeypatch.setattr(os, "fsync", lambda _: theirs.replace(path))
    with pytest.raises(WriteError, match="another program"):
        write(path)
    assert (read_fields(str(path)).title, list(tmp_path.iterdir())) == ("Theirs", [path])


def write_in_a_process(path, setup):
    code = "import os, resource, sys; from graphtag.writing.changes import *; "
    code += "change = plan(sys.argv[1], genres=[Value('Jazz', True)], tags=[]); "
    code += f"{setup}; apply(sys.argv[1], change)"
    return subprocess.run([sys.executable, "-c", code, path], capture_output=True, text=True, check=False)


@pytest.mark.parametrize("spare", [-1000, 10], ids=["while copying", "while editing"])
def test_running_out_of_space(tmp_path, spare):
    path = song(tmp_path, "wav")
    content = path.read_bytes()
    result = write_in_a_process(
        path, f"resource.setrlimit(resource.RLIMIT_FSIZE, ({len(content) + spare},) * 2)"
    )
    assert "was not changed: File too large" in result.stderr
    assert (path.read_bytes(), list(tmp_path.iterdir())) == (content, [path])


def test_a_killed_write_leaves_the_file_whole_and_is_cleaned_up(tmp_path):
    path = song(tmp_path, "m4a")
    content, sound = path.read_bytes(), decoded(path)
    assert write_in_a_process(path, "os.fsync = lambda _: os.kill(os.getpid(), 9)").returncode == -9
    assert (path.read_bytes(), len(list(tmp_path.iterdir()))) == (content, 2)
    write(path)
    assert (decoded(path), list(tmp_path.iterdir())) == (sound, [path])
