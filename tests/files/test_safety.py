"""All else in a file survives a write, or the file stays as it was."""

import os
import random
import re
import subprocess
import sys
from types import SimpleNamespace

import mutagen
import pytest
from mutagen.flac import FLAC, Picture
from mutagen.id3 import APIC
from mutagen.mp4 import MP4, MP4Cover
from mutagen.ogg import OggPage

from graphtag.errors import WriteError
from graphtag.loaders.tags.metadata import read_metadata
from graphtag.writing import replacing, tags
from graphtag.writing.targets import TargetNumber
from tests.files import writes
from tests.files.samples import WRITABLE, bare_mp3, decoded, frame, id3v1, mp3, song
from tests.files.writes import guessed
from tests.support import NOT_UTF8, ROOT, posix

ART = b"\xff\xd8\xff\xe0" + bytes(range(256)) * 4
CYRILLIC = "Русский рок"


def write(path, **options):
    written = writes.write(path, guessed("Jazz"), guessed("Calm"), **options)
    assert read_metadata(str(path)).guessed_genres == ("Jazz",)
    return written


def round_trip(path, **options):
    """Write, check that the sound stays and that undo restores the bytes, and return the written bytes."""
    content, sound = path.read_bytes(), decoded(path)
    written = write(path, **options)
    new = path.read_bytes()
    assert decoded(path) == sound
    assert len(written.patch) < 3000
    written.undo()
    assert path.read_bytes() == content
    path.write_bytes(new)
    return new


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
        ]
    ]
    mine = frame(b"TCON", b"\0Rock", version), frame(b"COMM", b"\0deu\0toll", version)
    second = frame(b"COMM", b"\0fra\0super", version)
    tail = b"APETAGEX" + (2000).to_bytes(4, "little") + (32).to_bytes(4, "little") + bytes(16) + id3v1()
    path = mp3(
        tmp_path,
        *mine,
        *others,
        frame(b"TCOP", b"", version),
        second,
        version=version,
        tail=tail,
        padding=300,
    )
    content = path.read_bytes()
    written = write(path, tags_to=tags_to, bpm=TargetNumber("128", True), key=TargetNumber("F#m", True))
    assert path.read_bytes()[:6] == content[:6]
    for _ in range(2):
        assert b"".join(others) + second in path.read_bytes()
        assert path.read_bytes().endswith(bare_mp3() + tail)
        written.undo(exact=False)
    assert (read_metadata(str(path)).genres, mutagen.File(path)["COMM::deu"]) == (("Rock",), "toll")


def test_id3v22_becomes_id3v23_unless_a_frame_would_be_lost(tmp_path):
    frames = frame(b"TCO", b"\0(17)", 2), frame(b"TT2", b"\0Title", 2), frame(b"PIC", b"\0JPG\3\0" + ART, 2)
    path = mp3(tmp_path, *frames, version=2)
    assert round_trip(path, tags_to="comment", bpm=TargetNumber("99", True)).startswith(b"ID3\3")
    assert frame(b"APIC", b"\0image/jpeg\0\3\0" + ART) in path.read_bytes()
    assert (read_metadata(str(path)).genres, read_metadata(str(path)).title) == (("Rock; Jazz",), "Title")
    refused(mp3(tmp_path, *frames, frame(b"XYZ", b"?", 2), version=2), "no place in ID3v2.3")


def test_unsynchronised_and_extended_tags(tmp_path):
    art = frame(b"APIC", b"\0image/jpeg\0\3\0" + ART)
    extended = b"\0\0\0\6" + bytes(6)
    for body, flags in ((art.replace(b"\xff", b"\xff\0"), 0x80), (extended + art, 0x40)):
        path = mp3(tmp_path, body, flags=flags)
        assert art in round_trip(path)
        assert mutagen.File(path)["APIC:"].data == ART


def test_frames_with_wrong_sizes_or_names_survive_or_are_refused(tmp_path):
    art = frame(b"APIC", b"\0image/jpeg\0\3\0" + ART, version=3)  # as iTunes sized them in ID3v2.4
    path = mp3(tmp_path, art, frame(b"TIT2", b"\0Title"), version=4, padding=100)
    round_trip(path)
    assert (mutagen.File(path)["APIC:"].data, read_metadata(str(path)).title) == (ART, "Title")
    refused(mp3(tmp_path, frame(b"MP3e", b"?"), frame(b"TIT2", b"\0Title")), "wrong sizes or names")


def test_a_genre_that_cannot_be_decoded_is_not_overwritten(tmp_path):
    refused(mp3(tmp_path, frame(b"TCON", b"\3Vari\xe9t\xe9", 4), version=4), "TCON frame cannot be decoded")


def test_flac_and_m4a_keep_art_and_other_fields(tmp_path):
    flac, picture = FLAC(song(tmp_path, "flac", Serato_Markers="abc")), Picture()
    picture.data = ART
    flac.add_picture(picture)
    flac.save(padding=lambda _: 0)
    round_trip(tmp_path / "song.flac")
    flac = FLAC(flac.filename)
    assert (flac.pictures[0].data, ("Serato_Markers", "abc") in list(flac.tags)) == (ART, True)

    m4a = MP4(song(tmp_path, "m4a", options={"movflags": "faststart"}))
    others = {"covr": [MP4Cover(ART)], "tmpo": [128], "trkn": [(1, 9)], "----:com.serato.dj:markers": [ART]}
    m4a.update(others)
    m4a.save(padding=lambda _: 0)
    round_trip(tmp_path / "song.m4a")
    assert {key: MP4(m4a.filename)[key] for key in others} == others


@pytest.mark.parametrize("kind", ["ogg", "opus", "oga"])
def test_ogg_keeps_art_that_spans_pages(tmp_path, kind):
    path, art = song(tmp_path, kind), "QUJD" * 40_000
    audio, sound = mutagen.File(path), decoded(path)
    audio["COVERART"] = art
    audio.save(padding=lambda _: 0)
    round_trip(path)
    assert (mutagen.File(path)["COVERART"], decoded(path)) == ([art], sound)


def test_a_numbered_genre_in_m4a_is_kept_by_name(tmp_path):
    path = song(tmp_path, "m4a", genre="XX")
    named = b"\xa9gen\0\0\0\x12data\0\0\0\1\0\0\0\0XX"
    path.write_bytes(path.read_bytes().replace(named, b"gnre\0\0\0\x12data" + bytes(9) + b"\x12"))
    round_trip(path)
    assert read_metadata(str(path)).genres == ("Rock", "Jazz")


@pytest.mark.parametrize("kind", ["ogg", "opus"])
def test_ogg_comments_that_outgrow_their_pages(tmp_path, kind):
    path = song(tmp_path, kind)
    content, sound = path.read_bytes(), decoded(path)
    long = [f"{number} {'é' * 190}" for number in range(95)]
    written = writes.write(path, guessed(*long), guessed("Calm"))
    pages = []
    with path.open("rb") as file:
        while file.tell() < path.stat().st_size:
            pages.append(OggPage(file))
    assert [page.sequence for page in pages] == list(range(len(pages)))
    assert b"".join(page.write() for page in pages) == path.read_bytes()  # which holds their checksums
    assert len(pages) > content.count(b"OggS")
    assert (mutagen.File(path)["genre"], decoded(path)) == (long, sound)
    written.undo()
    assert path.read_bytes() == content


@pytest.mark.parametrize("spare", [0, 30, 4000])
@pytest.mark.parametrize("kind", WRITABLE)
def test_undo_gives_the_exact_bytes_after_any_tagger(tmp_path, kind, spare):
    path = song(tmp_path, kind, options={"movflags": "faststart"} if kind == "m4a" else None, genre="Rock")
    audio = mutagen.File(path)
    if audio.tags is None:
        audio.add_tags()
    audio.save(padding=lambda _: spare)
    round_trip(path, tags_to="grouping", bpm=TargetNumber("128", True), key=TargetNumber("8A", True))


@pytest.mark.parametrize("kind", WRITABLE)
def test_any_runs_undone_from_the_last_give_the_exact_bytes(tmp_path, kind):
    path, chance = song(tmp_path, kind, genre="Rock; Pop", comment="mine"), random.Random(kind)
    names, done = ["Rock", "Pop", "Dub", "Été", CYRILLIC, "x" * 150], []
    for _ in range(12):
        labels = [
            chance.choice([guessed, writes.given])(*chance.sample(names, chance.randrange(3))) for _ in "ab"
        ]
        style = {name: chance.random() < 0.5 for name in ("own", "replace", "joins")}
        style["tags_to"] = chance.choice(["mood", "comment", "grouping"])
        if writes.prepare(path, *labels, **style):
            done.append((path.read_bytes(), writes.write(path, *labels, **style)))
            assert writes.prepare(path, *labels, **style) is None
    assert len(done) > 5
    for content, written in reversed(done):
        written.undo()
        assert path.read_bytes() == content


def test_files_without_any_place_for_tags(tmp_path):
    flac = song(tmp_path, "flac")
    data = flac.read_bytes()
    flac.write_bytes(b"fLaC\x80" + data[5:42] + data[data.index(b"\xff\xf8", 42) :])
    round_trip(flac)
    m4a = song(tmp_path, "m4a", options={"movflags": "faststart"})
    m4a.write_bytes(m4a.read_bytes().replace(b"udta", b"skip"))
    round_trip(m4a)


def test_undo_keeps_what_another_program_changed_in_place(tmp_path):
    path = mp3(tmp_path, frame(b"TIT2", b"\0Title"), padding=500)
    written = write(path)
    path.write_bytes(path.read_bytes().replace(b"Title", b"Other").replace(b"\0Jazz", b"\0Soul"))
    assert written.undo() == (["mood"], ["genre"])
    assert (read_metadata(str(path)).title, read_metadata(str(path)).genres) == ("Other", ("Soul",))


@pytest.mark.parametrize("kind", ["flac", "ogg", "opus"])
@pytest.mark.parametrize(
    ("right", "wrong"), [(b"BjXrk", b"Bj\xf6rk"), (b"title=", b"titl~="), (b"title=", b"titleX")]
)
def test_vorbis_comments_that_would_be_mangled_are_refused(tmp_path, kind, right, wrong):
    path = song(tmp_path, kind, artist="BjXrk", title="x")
    path.write_bytes(re.sub(right, wrong, path.read_bytes(), flags=re.IGNORECASE))
    refused(path, "damaged or not UTF-8")


def test_twin_fields_of_an_m4a_are_not_merged(tmp_path):
    path = song(tmp_path, "m4a", title="Title", album="Album")
    path.write_bytes(path.read_bytes().replace(b"\xa9alb", b"\xa9nam"))
    refused(path, "there twice")


def test_a_monotonous_wav_with_a_tag_at_each_end_has_a_small_undo_patch(tmp_path):
    path = song(tmp_path, "wav", title="Title", genre="Rock")
    data = path.read_bytes()
    start = data.index(b"data") + 8
    silent = (
        data[: start - 4] + (5_000_000).to_bytes(4, "little") + data[start:][:2000].ljust(5_000_000, b"\1")
    )
    path.write_bytes(b"RIFF" + (len(silent) - 8).to_bytes(4, "little") + silent[8:])
    round_trip(path)


@pytest.mark.parametrize("code_page", ["cp1251", "utf-8"])
@pytest.mark.parametrize("version", [3, 4])
def test_text_in_an_old_code_page_keeps_its_bytes(tmp_path, version, code_page):
    genre, comment = CYRILLIC.encode(code_page), "хорошая песня".encode(code_page)
    frames = frame(b"TCON", b"\0" + genre, version), frame(b"COMM", b"\0eng\0" + comment, version)
    path = mp3(tmp_path, *frames, version=version)
    before = writes.id3_frames(path)
    assert writes.prepare(path, writes.given(CYRILLIC), own=True) is None
    written = write(path, tags_to="comment")
    assert b"\0\0\0" + genre in path.read_bytes()
    assert b"\0eng\0" + comment + b" /* Calm */" in path.read_bytes()
    written.undo(exact=False)
    assert writes.id3_frames(path) == before

    written = writes.write(path, guessed("歌謡曲"))  # One frame has one encoding.
    assert "; ".join(mutagen.File(path)["TCON"].text) == f"{CYRILLIC}; 歌謡曲"
    written.undo(exact=False)
    assert writes.id3_frames(path) == before


def test_id3v1_in_an_old_code_page_is_inherited_as_it_is(tmp_path):
    title = CYRILLIC.encode("cp1251")
    assert frame(b"TIT2", b"\0" + title + b"\0") in round_trip(mp3(tmp_path, tail=id3v1(title)))


@pytest.mark.parametrize("kind", ["mp3", "aiff", "flac", "opus", "m4a"])
def test_a_large_cover_is_not_in_the_undo_patch(tmp_path, kind):
    path, picture = song(tmp_path, kind, title="Title"), Picture()
    audio, picture.data = mutagen.File(path), random.Random(0).randbytes(12_000_000)
    if kind == "flac":
        audio.add_picture(picture)
    elif kind == "opus":
        audio["metadata_block_picture"] = "QUJD" * 3_000_000
    elif kind == "m4a":
        audio["covr"] = [MP4Cover(picture.data)]
    else:
        audio.tags or audio.add_tags()
        audio.tags.add(APIC(data=picture.data))
    audio.save()
    content = path.read_bytes()
    written = writes.write(path, guessed("Jazz"))
    assert len(written.patch) < 100_000
    assert written.undo() == (["genre"], [])
    assert path.read_bytes() == content


@posix
def test_fat_on_macos_numbers_a_file_by_its_first_cluster(tmp_path, monkeypatch):
    stat, run = os.stat, subprocess.run

    def on_fat(path, **options):
        status = stat(path, **options)
        if status.st_size:
            return status
        extra = {name: getattr(status, name) for name in dir(status) if name.endswith("_ns")}
        return os.stat_result((status.st_mode, 999_999_999, *status[2:]), extra)

    commands = []
    monkeypatch.setattr(os, "stat", on_fat)
    monkeypatch.setattr(replacing, "sys", SimpleNamespace(platform="darwin"))
    monkeypatch.setattr(subprocess, "run", lambda command, **o: commands.append(command) or run(command, **o))
    round_trip(song(tmp_path, "mp3"))
    assert commands[0][:2] == ["/bin/cp", "-p"]


def test_a_fragmented_m4a_is_not_broken(tmp_path):
    options = {"movflags": "empty_moov", "frag_duration": "50000"}
    refused(song(tmp_path, "m4a", options=options), "fragments would not survive")


@pytest.mark.parametrize("last", [b"cue \3\0\0\0abc\0", b"cue \3\0\0\0abc"])
def test_wav_keeps_its_chunks(tmp_path, last):
    path = song(tmp_path, "wav", title="Title", genre="Rock")
    body = path.read_bytes()[8:] + last
    path.write_bytes(b"RIFF" + len(body).to_bytes(4, "little") + body)
    written = round_trip(path)
    assert int.from_bytes(written[4:8], "little") == len(written) - 8
    assert body[body.index(b"data") :] in written


@pytest.mark.parametrize("kind", WRITABLE)
def test_a_damaged_file_is_written_soundly_or_not_at_all(tmp_path, kind):
    path = song(tmp_path, kind, title="Title", genre="Rock")
    original, chance, outcomes = path.read_bytes(), random.Random(1), set()
    for place in [0, *chance.sample(range(-250, 250), 25)]:
        data = bytearray(original)
        data[place] ^= chance.randrange(1, 256)
        path.write_bytes(data)
        title = read_metadata(str(path)).title
        try:
            write(path)
            assert read_metadata(str(path)).title == title
        except WriteError:
            assert path.read_bytes() == data
        outcomes.add(path.read_bytes() == data)
    assert False in outcomes
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(
    ("kind", "old", "reason"),
    [("mp3", b"Title", "TIT2"), ("m4a", b"Title", "nam"), ("flac", None, "audio")],
)
def test_a_fault_in_the_editing_is_caught(tmp_path, monkeypatch, kind, old, reason):
    edit = tags.edit

    def faulty(copy, *arguments):
        edit(copy, *arguments)
        copy.seek(0)
        content = copy.read()
        copy.seek(content.index(old) if old else len(content) - 20)
        copy.write(b"Wrong")

    monkeypatch.setattr(tags, "edit", faulty)
    refused(song(tmp_path, kind, title="Title"), f"{reason}.* would not survive")


@posix
def test_permissions_owner_and_links(tmp_path):
    path = song(tmp_path, "mp3", NOT_UTF8 + "x" * 240 + ".mp3")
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


@posix
def test_a_change_by_another_program_meanwhile_is_kept(tmp_path, monkeypatch):
    path = song(tmp_path, "flac")
    theirs = song(tmp_path, "flac", "theirs.flac", title="Theirs")
    monkeypatch.setattr(os, "fsync", lambda _: theirs.replace(path))
    with pytest.raises(WriteError, match="another program"):
        write(path)
    assert (read_metadata(str(path)).title, list(tmp_path.iterdir())) == ("Theirs", [path])


def write_in_a_process(path, setup):
    code = "import os, resource, sys; from tests.files.writes import *; "
    code += f"change = prepare(sys.argv[1], guessed('Jazz')); {setup}; changes.apply(change, len)"
    return subprocess.run([sys.executable, "-c", code, path], capture_output=True, text=True, cwd=ROOT)


@pytest.mark.parametrize("spare", [-1000, 10], ids=["while copying", "while editing"])
@posix
def test_running_out_of_space(tmp_path, spare):
    path = song(tmp_path, "wav")
    content = path.read_bytes()
    result = write_in_a_process(
        path, f"resource.setrlimit(resource.RLIMIT_FSIZE, ({len(content) + spare},) * 2)"
    )
    assert "was not changed: File too large" in result.stderr
    assert (path.read_bytes(), list(tmp_path.iterdir())) == (content, [path])


@posix
def test_a_killed_write_leaves_the_file_whole_and_is_cleaned_up(tmp_path):
    path = song(tmp_path, "m4a")
    content, sound = path.read_bytes(), decoded(path)
    assert write_in_a_process(path, "os.fsync = lambda _: os.kill(os.getpid(), 9)").returncode == -9
    assert (path.read_bytes(), len(list(tmp_path.iterdir()))) == (content, 2)
    write(path)
    assert (decoded(path), list(tmp_path.iterdir())) == (sound, [path])
