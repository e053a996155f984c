"""A write hides nothing that a player showed from a file's other tags."""

import io
import re

import pytest
from mutagen.apev2 import APEv2
from mutagen.flac import FLAC
from mutagen.id3 import ID3, TIT2, TPE1, TPE2
from mutagen.wave import WAVE

from graphtag.loaders.audio.identity import audio_id
from graphtag.writing import changes
from tests.files.samples import (
    bare_mp3,
    decoded,
    frame,
    id3v1,
    mp3,
    probed,
    seen_by_pyav,
    seen_by_taglib,
    song,
    syncsafe,
)
from tests.files.writes import given, guessed, prepare, previewed, read, write

NAMES = {"title": "Été", "artist": "Björk", "album": "Début", "comment": "ripped", "genre": "Rock"}
PICTURE = b"\0image/jpeg\0\3\0\xff\xd8\xff\xe0" + bytes(range(256))
V1 = id3v1(b"Old title", genre=17, comment=b"ripped".ljust(29, b"\0") + b"\7")


def id3v2(*frames, version=3, padding=50):
    body = b"".join(frames) + bytes(padding)
    return b"ID3" + bytes([version, 0, 0]) + syncsafe(len(body)) + body


FULL_ID3 = id3v2(
    frame(b"TIT2", b"\1" + "Été à Paris".encode("utf-16")),
    *(frame(name, b"\0" + text) for name, text in [(b"TPE1", b"Bj\xf6rk"), (b"TCON", b"Rock")]),
    *(
        frame(name, b"\0" + text)
        for name, text in [(b"TYER", b"1993"), (b"TDAT", b"0507"), (b"TPOS", b"1/2")]
    ),
    frame(b"COMM", b"\0eng\0ripped"),
    frame(b"USLT", b"\0eng\0la la"),
    frame(b"TXXX", b"\0MusicBrainz Album Id\0abc"),
    frame(b"TXXX", b"\0replaygain_track_gain\0-3 dB"),
)


def ape():
    tags, file = APEv2(), io.BytesIO()
    tags.update(NAMES | {"Artist": ["Björk", "Кино"], "Year": "1993-07-05", "Track": "4/11", "Disc": "1"})
    tags.update({"Album Artist": "Various", "Composer": "B", "BPM": "120", "REPLAYGAIN_TRACK_GAIN": "-3 dB"})
    tags.update({"Lyrics": "la\nla", "Mood": "Dark", "Grouping": "Set", "Cover Art (Front)": b"a.jpg\0\xff"})
    tags.save(file)
    return file.getvalue()


def around(head=b"", tail=b""):
    def build(folder):
        (folder / "song.mp3").write_bytes(head + bare_mp3() + tail)
        return folder / "song.mp3"

    return build


def wav_with_info(folder):
    return song(folder, "wav", **NAMES, date="1993-07-05", track="4", copyright="Mine", IMUS="B", IBPM="120")


def wav_with_id3(folder, *, info=False):
    audio = WAVE(wav_with_info(folder) if info else song(folder, "wav", options={"fflags": "bitexact"}))
    audio.add_tags()
    for kind in () if info else (TIT2, TPE1, TPE2):
        audio.tags.add(kind(text="Été"))
    audio.save()
    return folder / "song.wav"


def bare_flac(head=b"", tail=b""):
    def build(folder):
        path = song(folder, "flac")
        FLAC(path).delete()
        path.write_bytes(head + path.read_bytes() + tail)
        return path

    return build


FILES = {
    "MP3, ID3v1": around(tail=V1),
    "MP3, APEv2": around(tail=ape()),
    "MP3, APEv2 and an empty ID3v2": around(id3v2(version=4), ape()),
    **{f"MP3, ID3v1 and an empty ID3v2.{n}": around(id3v2(version=n), V1) for n in (2, 3, 4)},
    "MP3, ID3v1 and an ID3v2 of no size": around(id3v2(padding=0), V1),
    "MP3, ID3v1 and only a cover": around(id3v2(frame(b"APIC", PICTURE)), V1),
    "MP3, ID3v1 and blank frames": around(id3v2(frame(b"TIT2", b"\0"), frame(b"TPE1", b"\0\0")), V1),
    "MP3, an empty ID3v2 before a full one": around(id3v2() + FULL_ID3),
    "MP3, zeros before its tag": around(bytes(100) + FULL_ID3),
    "MP3, junk before its tag": around(b"HTTP/1.0 200 OK\r\n\r\n" * 200 + FULL_ID3),
    "WAV, INFO": wav_with_info,
    "WAV, INFO and an empty ID3v2": lambda folder: wav_with_id3(folder, info=True),
    "WAV, ID3v2": wav_with_id3,
    "AIFF, text chunks": lambda folder: song(folder, "aiff", title="Été", author="Björk", copyright="Mine"),
    "FLAC, ID3v2": bare_flac(head=FULL_ID3),
    "FLAC, ID3v1": bare_flac(tail=V1),
    "M4A, QuickTime keys": lambda f: song(f, "m4a", options={"movflags": "use_metadata_tags"}, **NAMES),
}


def seen(path):
    """Return what each reader shows, by reader and field. Names are normalised across kinds of tag."""
    readers = {"taglib": seen_by_taglib, "ffprobe": probed, "pyav": seen_by_pyav}
    return {
        (reader, re.sub("-eng$|[ _]", "", name.lower())): text
        for reader, function in readers.items()
        for name, text in function(path).items()
        if "".join(text)
    }


@pytest.mark.parametrize("field", ["genre", "mood"])
@pytest.mark.parametrize("name", FILES)
def test_every_reader_sees_what_it_saw_before(tmp_path, name, field):
    path = FILES[name](tmp_path)
    content, before, fields, sound, id = (
        path.read_bytes(),
        seen(path),
        read(path),
        decoded(path),
        audio_id(path),
    )
    assert any(key[1] == "title" for key in before)
    labels = (guessed("Punk"), None) if field == "genre" else (None, guessed("Calm"))
    assert previewed(path, *labels) == prepare(path, *labels).shown
    written = write(path, *labels)
    after = seen(path)
    others = {key: text for key, text in before.items() if key[1] != field}
    assert {key: after.get(key) for key in others} == others
    shown = "; ".join(after["taglib", field]).split("; ")
    assert shown == ([*fields.genres, "Punk"] if field == "genre" else [*fields.moods, "Calm"])
    assert (read(path).title, decoded(path), audio_id(path)) == (fields.title, sound, id)
    assert prepare(path, *labels) is None
    written.undo()
    assert path.read_bytes() == content

    write(path, *labels).undo(exact=False)
    after = seen(path)
    assert {key: after.get(key) for key in before} == before
    assert (read(path).genres, read(path).moods) == (fields.genres, fields.moods)


def test_a_tag_behind_junk_is_read_and_keeps_its_cover(tmp_path):
    path = around(b"junk" + id3v2(frame(b"TCON", b"\0Rock"), frame(b"APIC", PICTURE)), V1)(tmp_path)
    assert read(path).genres == ("Rock",)
    write(path, None, guessed("Calm"))
    assert ID3(path)["APIC:"].data == PICTURE[14:]
    assert probed(path)["title"] == "Old title"


@pytest.mark.parametrize("head", [b"junk" + FULL_ID3, b"\xff\xf1\x50\x80"], ids=["junk", "raw AAC"])
def test_a_tag_that_an_earlier_release_put_in_the_wrong_place_is_undone(tmp_path, head):
    content = (path := around(head)(tmp_path)).read_bytes()
    path.write_bytes(id3v2(frame(b"TCON", b"\0Jazz")) + content)
    entry = '{"edits":[{"field":"genre","before":[],"after":["Jazz"]}],"separators":[";"],"adds_tag":true}'
    changes.revert(str(path), changes.FileChange.from_json(entry))
    assert path.read_bytes() == content


def test_undo_hides_nothing_in_a_tag_that_another_program_has_added_to(tmp_path):
    path = around(tail=ape())(tmp_path)
    written = write(path, guessed("Punk"))
    tags = ID3(path)
    tags.add(TIT2(text="Mine"))
    tags.save()
    assert written.undo() == (["genre"], [])
    assert (seen_by_taglib(path)["GENRE"], read(path).title) == (["Rock"], "Mine")


def test_undo_takes_away_a_tag_that_only_repeats_the_old_one(tmp_path):
    for build in (around(tail=V1), around(tail=ape())):
        content = (path := build(tmp_path)).read_bytes()
        write(path, guessed("Pop"), guessed("Calm"), tags_to="comment").undo(exact=False)
        assert path.read_bytes() == content


def test_a_genre_that_is_cleared_or_blank_is_not_inherited(tmp_path):
    for path in (wav_with_info(tmp_path), mp3(tmp_path, tail=V1)):
        write(path, given(), given("Calm"), own=True)
        assert "GENRE" not in seen_by_taglib(path) and read(path).title
    write(path := mp3(tmp_path, tail=b"TAG" + bytes(125)), None, guessed("Calm"))
    assert read(path).genres == ()
