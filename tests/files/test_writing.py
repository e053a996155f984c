"""What is written, what is marked as a guess, and what undo takes back."""

import mutagen
import pytest

from graphtag.errors import WriteError
from graphtag.loaders.labels import split_labels
from graphtag.loaders.tags.metadata import read_fields
from graphtag.writing.changes import MARKER, Change, Edit, Reverted, Value, apply, plan, revert
from tests.files.samples import WRITABLE, decoded, frame, id3v1, mp3, probed, song


def guessed(*names):
    return [Value(name, True) for name in names]


def owned(*names):
    return [Value(name, False) for name in names]


def write(path, genres=(), tags=(), **options):
    change = Change.from_json(plan(str(path), genres=genres, tags=tags, **options).to_json())
    apply(str(path), change)
    return change


def read(path):
    return read_fields(str(path))


def retag(path, **fields):
    audio = mutagen.File(path)
    audio.update(fields)
    audio.save()


def tagged(folder, kind):
    options = {"aiff": {"write_id3v2": "1"}, "m4a": {"movflags": "faststart"}}.get(kind)
    return song(folder, kind, options=options, title="Été", genre="Rock", comment="great intro")


@pytest.mark.parametrize("tags_to", ["mood", "comment"])
@pytest.mark.parametrize("has_tags", [False, True])
@pytest.mark.parametrize("kind", WRITABLE)
def test_write_and_undo_in_every_format(tmp_path, kind, has_tags, tags_to):
    path = tagged(tmp_path, kind) if has_tags else song(tmp_path, kind)
    content, sound, fields = path.read_bytes(), decoded(path), read(path)
    labels = {"genres": guessed("Pop/Rock", "歌謡曲"), "tags": [*guessed("Rêveur"), *owned("=1+1")]}
    change = plan(str(path), **labels, tags_to=tags_to)
    assert path.read_bytes() == content

    assert write(path, **labels, tags_to=tags_to) == change
    after = read(path)
    assert split_labels(after.genres) == [*fields.genres, "Pop/Rock", "歌謡曲"]
    assert split_labels(after.moods if tags_to == "mood" else after.comment_tags) == ["Rêveur", "=1+1"]
    assert (after.guessed_genres, after.guessed_tags) == (("Pop/Rock", "歌謡曲"), ("Rêveur",))
    assert (after.title, decoded(path)) == (fields.title, sound)
    assert plan(str(path), **labels, tags_to=tags_to) is None

    assert revert(str(path), change) == Reverted(tuple(edit.field for edit in change.edits), ())
    assert (read(path), decoded(path)) == (fields, sound)
    assert revert(str(path), change) == Reverted((), ())
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("kind", WRITABLE)
def test_ffprobe_reads_what_was_written(tmp_path, kind):
    path = tagged(tmp_path, kind)
    write(path, guessed("Variété"), guessed("Calm"), replace=True)
    write(path, tags=guessed("Dark", "Peak"), tags_to="comment")
    seen = probed(path)
    assert (seen["genre"], seen["title"]) == ("Variété", "Été")
    if kind != "aiff":  # FFmpeg prefers the ANNO chunk that it wrote itself.
        assert seen["comment"] == "great intro /* Dark / Peak */"
    if kind != "wav":  # FFmpeg ignores the ID3 tag of a WAV file that has RIFF INFO.
        assert seen.get("mood", seen.get("tmoo")) == "Calm"


def test_adding_keeps_the_fields_style_and_fills_placeholders(tmp_path):
    for old, new in [("Rock; Pop", ("Rock; Pop; Jazz",)), ("Rock", ("Rock", "Jazz")), ("Unknown", ("Jazz",))]:
        change = write(song(tmp_path, "flac", genre=old), owned("Jazz"))
        assert change.edits == (Edit("genre", (old,), new),)


def test_replacing_touches_only_fields_with_labels_to_write(tmp_path):
    path = song(tmp_path, "flac", genre="Rock; Pop", mood="Calm", comment="8A /* Old */ #mine")
    write(path, guessed("Jazz", "pop"), guessed("New"), tags_to="comment", replace=True)
    fields = read(path)
    assert (fields.genres, fields.guessed_genres, fields.moods) == (("Jazz", "pop"), ("Jazz",), ("Calm",))
    assert mutagen.File(path)["description"] == ["8A  #mine /* New */"]
    assert (
        plan(str(path), genres=guessed("Pop", "Jazz"), tags=guessed("New"), tags_to="comment", replace=True)
        is None
    )


def test_comment_tags_join_rekordboxs_own(tmp_path):
    path = song(tmp_path, "flac", comment="8A /* Dark */ #peak")
    write(path, tags=guessed("dark", "Peak", "Late Night"), tags_to="comment")
    assert mutagen.File(path)["description"] == ["8A /* Dark / Late Night */ #peak"]
    assert read(path).guessed_tags == ("Late Night",)


def test_a_persons_label_is_never_marked_and_an_accepted_guess_is_unmarked(tmp_path):
    path = song(tmp_path, "flac", genre="Hip-Hop")
    assert plan(str(path), genres=guessed("hip hop"), tags=[]) is None
    write(path, guessed("hip hop", "Funk", "Soul"))
    assert read(path).guessed_genres == ("Funk", "Soul")
    accepted = write(path, owned("funk"))
    assert [edit.field for edit in accepted.edits] == [MARKER]
    assert read(path).guessed_genres == ("Soul",)
    revert(str(path), accepted)
    assert read(path).guessed_genres == ("Funk", "Soul")


@pytest.mark.parametrize(
    "labels",
    [
        {"genres": guessed("Rock; Pop")},
        {"genres": guessed("17")},
        {"genres": guessed("Unknown")},
        {"genres": guessed("Pop/Rock"), "separators": ["/"]},
        {"genres": guessed("A", "B"), "separators": []},
        {"tags": guessed("Old / New"), "tags_to": "comment"},
        {"tags": guessed("a */ b"), "tags_to": "comment"},
    ],
)
def test_a_label_that_would_not_read_back_is_refused(tmp_path, labels):
    with pytest.raises(WriteError, match=r"read back|separator"):
        plan(str(mp3(tmp_path)), **{"genres": [], "tags": []} | labels)


def test_what_cannot_be_written_is_refused(tmp_path):
    (tmp_path / "page.mp3").write_text("<html>")
    album = song(tmp_path, "flac", cuesheet="INDEX 01 00:00:00\nINDEX 01 03:00:00\n")
    for path, reason in [
        (song(tmp_path, "wma"), "not an MP3"),
        (tmp_path / "page.mp3", "not an MP3"),
        (album, "whole album"),
        (tmp_path / "gone.mp3", "No such file"),
    ]:
        with pytest.raises(WriteError, match=reason):
            plan(str(path), genres=guessed("Jazz"), tags=[])


def test_a_stale_plan_is_refused_and_undoing_it_does_nothing(tmp_path):
    path = song(tmp_path, "flac")
    change = plan(str(path), genres=guessed("Jazz"), tags=guessed("Calm"))
    assert revert(str(path), change) == Reverted((), ())
    retag(path, genre="Jazz; Funk")
    content = path.read_bytes()
    with pytest.raises(WriteError, match="genre field has changed"):
        apply(str(path), change)
    assert revert(str(path), change) == Reverted((), ("genre",))
    assert path.read_bytes() == content


def test_undo_leaves_a_changed_field_and_keeps_its_guesses_marked(tmp_path):
    path = song(tmp_path, "flac")
    change = write(path, guessed("Jazz", "Soul"), guessed("Calm"))
    retag(path, genre=["jazz", "Mine"])
    assert revert(str(path), change) == Reverted(("mood", MARKER), ("genre",))
    fields = read(path)
    assert (fields.genres, fields.guessed_genres) == (("jazz", "Mine"), ("Jazz",))
    assert (fields.moods, fields.guessed_tags) == ((), ())
    assert revert(str(path), change) == Reverted((), ("genre",))


def test_undoing_runs_out_of_order_keeps_the_others_marks(tmp_path):
    path = song(tmp_path, "flac")
    first, second = write(path, guessed("Jazz")), write(path, tags=guessed("Calm"))
    revert(str(path), first)
    assert (read(path).genres, read(path).guessed_genres, read(path).guessed_tags) == ((), (), ("Calm",))
    revert(str(path), second)
    assert not {"genre", "mood", MARKER.lower()} & set(mutagen.File(path))


def test_a_replaced_guess_comes_back_as_a_guess(tmp_path):
    path = song(tmp_path, "flac")
    write(path, guessed("Jazz"))
    change = write(path, owned("Funk"), guessed("Calm"), replace=True)
    retag(path, mood="Mine")
    revert(str(path), change)
    assert (read(path).genres, read(path).guessed_genres) == (("Jazz",), ("Jazz",))


def test_a_guess_comes_back_marked_even_if_a_tool_removed_the_marker(tmp_path):
    path = song(tmp_path, "flac")
    write(path, guessed("Jazz"))
    change = write(path, guessed("Funk"))
    retag(path, **{MARKER: []})
    revert(str(path), change)
    assert (read(path).genres, read(path).guessed_genres) == (("Jazz",), ("Jazz",))


def test_a_numbered_genre_is_kept_by_name_and_restored_as_a_number(tmp_path):
    path = mp3(tmp_path, frame(b"TCON", b"\0(17)"), padding=200)
    content = path.read_bytes()
    change = write(path, guessed("Pop"))
    assert read(path).genres == ("Rock; Pop",)
    revert(str(path), change)
    assert path.read_bytes() == content


@pytest.mark.parametrize(
    "labels", [{"genres": guessed("Pop")}, {"tags": guessed("Calm"), "tags_to": "comment"}]
)
def test_a_first_id3v2_tag_hides_nothing_of_id3v1(tmp_path, labels):
    path = mp3(tmp_path, tail=id3v1(b"Caf\xe9", genre=17, comment=b"ripped"))
    content = path.read_bytes()
    change = write(path, **labels)
    tags = mutagen.id3.ID3(path, load_v1=False)
    assert (str(tags["TIT2"]), str(tags["TPE1"])) == ("Café", "Old artist")
    assert str(tags["TCON"]).startswith("Rock")
    assert str(tags["COMM::eng"]).startswith("ripped")
    assert path.read_bytes().endswith(content)
    revert(str(path), change)
    assert path.read_bytes() == content
