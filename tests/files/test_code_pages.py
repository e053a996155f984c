"""Labels that are not ASCII, written beside text in an old code page."""

import json

import pytest

from graphtag.errors import WriteError
from graphtag.loaders.labels import split_labels
from graphtag.writing import changes
from graphtag.writing.targets import FieldStyle, TargetTags
from tests.files.samples import frame, id3v1, mp3, probed, seen_by_taglib, song
from tests.files.writes import given, guessed, id3_frames, prepare, read, write

TITLE, OLD = "Группа крови", "Русский рок"
LEGACY_TITLE = frame(b"TIT2", b"\0" + TITLE.encode("cp1251"))


def wav(folder):
    path = song(folder, "wav", title="x" * len(TITLE))
    path.write_bytes(path.read_bytes().replace(b"x" * len(TITLE), TITLE.encode("cp1251")))
    return path


@pytest.mark.parametrize(
    "build",
    [
        lambda folder: mp3(folder, LEGACY_TITLE),
        lambda folder: mp3(folder, LEGACY_TITLE, version=4),
        lambda folder: mp3(folder, frame(b"TT2", b"\0" + TITLE.encode("cp1251"), 2), version=2),
        lambda folder: mp3(folder, tail=id3v1(TITLE.encode("cp1251"))),
        wav,
    ],
    ids=["ID3v2.3", "ID3v2.4", "ID3v2.2", "ID3v1", "RIFF INFO"],
)
@pytest.mark.parametrize(
    ("tags_to", "name"), [("mood", "MOOD"), ("comment", "COMMENT"), ("grouping", "WORK")]
)
def test_a_label_reads_back_as_itself(tmp_path, build, tags_to, name):
    path, labels = build(tmp_path), (guessed("Mélodie"), guessed("Rêveur"))
    content = path.read_bytes()
    written = write(path, *labels, tags_to=tags_to)
    assert (read(path).title, read(path).genres) == (TITLE, ("Mélodie",))
    assert seen_by_taglib(path)["GENRE"] == ["Mélodie"] and "Rêveur" in seen_by_taglib(path)[name][0]
    assert prepare(path, *labels, tags_to=tags_to) is None
    written.undo()
    assert path.read_bytes() == content


@pytest.mark.parametrize("exact", [False, True])
@pytest.mark.parametrize("old", [b"\0" + OLD.encode("cp1251"), b"\1" + "\ufeffVariété".encode("utf-16-le")])
@pytest.mark.parametrize("replace", [False, True])
def test_a_field_that_has_text_gets_its_own_encoding_back(tmp_path, old, replace, exact):
    path = mp3(tmp_path, LEGACY_TITLE, frame(b"TCON", old), padding=300)
    before, (genre,) = id3_frames(path), read(path).genres
    written = write(path, guessed("Mélodie"), replace=replace)
    expected = "Mélodie" if replace else f"{genre}; Mélodie"
    assert (*read(path).genres, *seen_by_taglib(path)["GENRE"], probed(path)["genre"]) == (expected,) * 3
    assert prepare(path, guessed("Mélodie"), replace=replace) is None
    written.undo(exact=exact)
    assert id3_frames(path) == before


def test_a_comment_is_decoded_though_the_names_are_plain(tmp_path):
    path = mp3(tmp_path, frame(b"COMM", b"\0eng\0" + "хорошая песня".encode("cp1251")))
    write(path, None, guessed("Rêveur"), tags_to="comment")
    assert seen_by_taglib(path)["COMMENT"] == ["хорошая песня /* Rêveur */"]


def test_text_that_cannot_be_decoded_is_not_converted(tmp_path):
    path = mp3(tmp_path, frame(b"TCON", b"\0" + OLD.encode("cp1251") + b"\x98"))
    with pytest.raises(WriteError, match="tag_encoding"):
        changes.prepare(str(path), TargetTags(guessed("Mélodie")), FieldStyle(), "cp1251")


@pytest.mark.parametrize("exact", [False, True])
@pytest.mark.parametrize("labels", [guessed("Jazz"), guessed("Mélodie"), given("Jazz")])
def test_the_journal_of_a_release_that_did_not_mark_legacy_text(tmp_path, labels, exact):
    path = mp3(tmp_path, LEGACY_TITLE, frame(b"TCON", b"\0" + OLD.encode("cp1251")), padding=300)
    before = id3_frames(path)
    written = write(path, labels, own=bool(labels.given))
    entry = json.loads(written.change.to_json().replace("\\udc", "\\u00"))
    del entry["marks_legacy"]
    assert written._replace(change=changes.FileChange.from_json(json.dumps(entry))).undo(exact=exact) == (
        ["genre"],
        [],
    )
    assert (id3_frames(path), split_labels(read(path).genres)) == (before, [OLD])
