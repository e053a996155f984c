"""What is written, what is marked as a guess, and what undo takes back."""

import mutagen
import pytest

from graphtag.errors import WriteError
from graphtag.labels.vocabulary import Vocabulary
from graphtag.loaders.labels import split_labels
from graphtag.loaders.tags.fields import MARKER
from graphtag.loaders.tags.slots import Slots
from graphtag.results import FieldEdit
from graphtag.writing import changes
from graphtag.writing.targets import FieldStyle, TargetNumber, TargetTags
from tests.files.samples import WRITABLE, decoded, frame, id3v1, mp3, probed, song
from tests.files.writes import given, guessed, id3_frames, prepare, read, write

GENRES = ["Alternative Rock", "Hip-Hop", "Jazz", "Pop", "Punk", "Rock"]
LIBRARY = {
    "genres": Vocabulary.of_labels("genres", GENRES, {"Indie": "Alternative Rock"}),
    "tags": Vocabulary.of_labels("tags", ["Calm", "Dark"], {"Chill": "Calm"}),
}


def retag(path, **fields):
    audio = mutagen.File(path)
    audio.update(fields)
    audio.save()


def tagged(folder, kind):
    options = {"aiff": {"write_id3v2": "1"}, "m4a": {"movflags": "faststart"}}.get(kind)
    return song(folder, kind, options=options, title="Été", genre="Rock", comment="great intro")


@pytest.mark.parametrize(("tags_to", "exact"), [("mood", True), ("comment", False)])
@pytest.mark.parametrize("has_tags", [False, True])
@pytest.mark.parametrize("kind", WRITABLE)
def test_write_and_undo_in_every_format(tmp_path, kind, has_tags, tags_to, exact):
    path = tagged(tmp_path, kind) if has_tags else song(tmp_path, kind)
    content, sound, fields = path.read_bytes(), decoded(path), read(path)
    labels = guessed("Neo Soul", "歌謡曲"), guessed("Rêveur", "=1+1")
    shown = prepare(path, *labels, tags_to=tags_to).shown
    assert (
        changes.preview(Slots.from_json(fields.slots), TargetTags(*labels), FieldStyle(tags_to=tags_to))
        == shown
    )
    assert path.read_bytes() == content

    written = write(path, *labels, tags_to=tags_to)
    after = read(path)
    assert split_labels(after.genres) == [*fields.genres, "Neo Soul", "歌謡曲"]
    assert split_labels(after.moods if tags_to == "mood" else after.comment_tags) == ["Rêveur", "=1+1"]
    assert (after.guessed_genres, after.guessed_tags) == (("Neo Soul", "歌謡曲"), ("Rêveur", "=1+1"))
    assert (after.title, decoded(path)) == (fields.title, sound)
    assert prepare(path, *labels, tags_to=tags_to) is None

    assert written.undo(exact=exact) == (["genre", tags_to], [])
    assert (read(path), decoded(path)) == (fields, sound)
    assert path.read_bytes() == content or not exact
    assert written.undo() == ([], [])
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("kind", WRITABLE)
def test_ffprobe_reads_what_was_written(tmp_path, kind):
    path = tagged(tmp_path, kind)
    write(path, guessed("Variété"), guessed("Calm"), replace=True)
    write(path, None, guessed("Dark", "Peak"), tags_to="comment")
    write(path, None, guessed("Warm"), tags_to="grouping", key=TargetNumber("F#m", True))
    seen = probed(path)
    assert (seen["genre"], seen["title"]) == ("Variété", "Été")
    if kind != "aiff":  # FFmpeg prefers the ANNO chunk that it wrote itself.
        assert seen["comment"] == "great intro /* Dark / Peak */"
    if kind != "wav":  # FFmpeg ignores the ID3 tag of a WAV file that has RIFF INFO.
        assert seen.get("mood", seen.get("tmoo")) == "Calm"
        assert (seen.get("grouping", seen.get("tit1")), seen.get("initialkey", seen.get("tkey"))) == (
            "Warm",
            "F#m",
        )


@pytest.mark.parametrize(
    ("old", "joins", "new"),
    [
        ("Rock; Pop", None, ("Rock; Pop; Jazz",)),
        ("Rock", None, ("Rock", "Jazz")),
        ("Rock", True, ("Rock; Jazz",)),
        ("Rock/Pop", None, ("Rock/Pop", "Jazz")),
        ("Unknown", None, ("Jazz",)),
        ("www.example.com", None, ("Jazz",)),
    ],
)
def test_adding_keeps_the_fields_style_and_fills_placeholders(tmp_path, old, joins, new):
    prepared = prepare(song(tmp_path, "flac", genre=old), guessed("Jazz"), joins=joins)
    assert prepared.shown == [FieldEdit("genre", (old,), new)]


@pytest.mark.parametrize(
    ("old", "labels", "style", "new"),
    [
        (["Alt. Rock; Indie"], given("Alternative Rock"), {}, ["Alternative Rock"]),
        (["hip hop"], given("Hip-Hop"), {}, ["Hip-Hop"]),
        (["Rock", "Pop"], given("Pop", rejected=frozenset(["Rock"])), {}, ["Pop"]),
        (["Rock/Pop"], given("Pop", "Rock"), {}, ["Rock", "Pop"]),
        (["Rock", "Music"], given(), {}, []),
        (["Rock", "Pop"], given("Pop", "Rock"), {"joins": True}, ["Rock; Pop"]),
        (["Rock; Pop"], given("Pop", "Rock"), {"joins": False}, ["Rock", "Pop"]),
        (["Rock; Pop"], given("Pop", "Rock"), {}, None),
        (["Rock"], guessed("Punk", given=("Rock",)), {"replace": True}, ["Rock", "Punk"]),
        # What scans do not read, the owner has not seen and so has not removed.
        (["Polka", "Rock"], given("Jazz", rejected=frozenset(["Rock"])), {"scanned": ()}, ["Polka", "Jazz"]),
    ],
)
def test_with_own_the_file_holds_exactly_the_owners_labels(tmp_path, old, labels, style, new):
    path = song(tmp_path, "flac")
    retag(path, genre=old)
    content, options = path.read_bytes(), {"own": True, "vocabularies": LIBRARY, **style}
    if new is not None:
        written = write(path, labels, **options)
        assert mutagen.File(path).get("genre", []) == new
    assert prepare(path, labels, **options) is None
    if new is not None:
        written.undo()
    assert path.read_bytes() == content


def test_with_own_tags_are_mended_in_every_field_and_prose_stays(tmp_path):
    path = song(
        tmp_path, "flac", mood="Chill; Dark", grouping="Op. 5, No. 2", comment="8A /* Dark / Mine */ #dark"
    )
    write(path, None, given("Calm", rejected=frozenset(["Dark"])), own=True, vocabularies=LIBRARY)
    fields = mutagen.File(path)
    assert [fields[name] for name in ("mood", "grouping", "description")] == [
        ["Calm"],
        ["Op. 5, No. 2"],
        ["8A /* Mine */ #dark"],
    ]


@pytest.mark.parametrize("exact", [False, True])
def test_a_cleared_genre_does_not_show_through_from_an_older_tag(tmp_path, exact):
    for path in (mp3(tmp_path, frame(b"TCON", b"\0Rock"), tail=id3v1(genre=17)), tagged(tmp_path, "wav")):
        content = path.read_bytes()
        written = write(path, given(), own=True)
        assert read(path).genres == ()
        written.undo(exact=exact)
        assert read(path).genres == ("Rock",)
        assert path.read_bytes() == content or not exact


def test_replacing_touches_only_fields_with_labels_to_write(tmp_path):
    path = song(tmp_path, "flac", genre="Rock; Pop", mood="Calm", comment="8A /* Old */ #mine")
    labels, style = (guessed("Jazz", given=("Pop",)), guessed("New")), {"tags_to": "comment", "replace": True}
    write(path, *labels, **style)
    fields = read(path)
    assert (fields.genres, fields.guessed_genres, fields.moods) == (("Pop; Jazz",), ("Jazz",), ("Calm",))
    assert mutagen.File(path)["description"] == ["8A /* New */ #mine"]
    assert prepare(path, *labels, **style) is None


def test_comment_tags_join_rekordboxs_own(tmp_path):
    path = song(tmp_path, "flac", comment="8A /* Dark */ #peak")
    write(path, None, guessed("dark", "Peak", "Late Night"), tags_to="comment")
    assert mutagen.File(path)["description"] == ["8A /* Dark / Late Night */ #peak"]
    assert read(path).guessed_tags == ("Late Night",)


def test_a_guess_that_cannot_be_marked_is_not_written(tmp_path):
    path = song(tmp_path, "flac", grouping="angry; energetic")  # A mark would cover these too.
    write(path, None, guessed("angry", "happy"))
    assert read(path).moods == read(path).guessed_tags == ("happy",)


@pytest.mark.parametrize(
    ("old", "new"),
    [("Indie/Alternative Rock", ("Alternative Rock",)), ("indie/pop", ("Alternative Rock/Pop",))],
)
def test_respelling_repeats_no_label(tmp_path, old, new):
    prepared = prepare(song(tmp_path, "flac", genre=old), given(), fill=True, vocabularies=LIBRARY)
    assert prepared.shown == [FieldEdit("genre", (old,), new)]


def test_marks_follow_what_the_owner_decides(tmp_path):
    path = song(tmp_path, "flac", genre="Funk")  # a copy of a guess, which lost its mark
    write(path, guessed("Funk", "Soul", "Jazz"))
    assert read(path).guessed_genres == ("Funk", "Soul", "Jazz")
    accepted = write(path, given("funk"), own=True)
    assert [edit.field for edit in accepted.change.edits] == [MARKER]
    assert read(path).guessed_genres == ("Soul", "Jazz")
    accepted.undo()
    write(path, guessed(rejected=frozenset(["Soul"])))
    assert read(path).genres == read(path).guessed_genres == ("Funk", "Jazz")
    write(path, guessed("Pop", may_stay=frozenset(["pop", "jazz"])))
    assert read(path).genres == read(path).guessed_genres == ("Jazz", "Pop")


@pytest.mark.parametrize("kind", WRITABLE)
def test_numbers_fill_only_empty_fields(tmp_path, kind):
    path = song(tmp_path, kind)
    write(path, bpm=TargetNumber("0", False), key=TargetNumber("o", False))
    written = write(path, bpm=TargetNumber("128", True), key=TargetNumber("Am", True))
    fields = read(path)
    assert (fields.attributes, fields.guessed_bpm, fields.guessed_key) == (
        {"bpm": ("128",), "key": ("o",)},
        ("128",),
        (),
    )
    better = write(path, bpm=TargetNumber("64", False))
    assert (read(path).attributes["bpm"], read(path).guessed_bpm) == (("64",), ())
    assert prepare(path, bpm=TargetNumber("128", True)) is None
    assert (better.undo(), written.undo()) == ((["bpm"], []),) * 2


@pytest.mark.parametrize(
    "labels",
    [
        {"genres": guessed("Rock; Pop")},
        {"genres": guessed("17")},
        {"genres": guessed("Unknown")},
        {"genres": guessed("Pop/Rock"), "separators": ["/"]},
        {"genres": guessed("Dub", "Ska"), "separators": []},
        {"tags": guessed("Old / New"), "tags_to": "comment"},
        {"tags": guessed("a */ b"), "tags_to": "comment"},
    ],
)
def test_a_label_that_would_not_read_back_is_refused(tmp_path, labels):
    with pytest.raises(WriteError, match=r"read back|separator"):
        prepare(mp3(tmp_path), **labels)


def test_a_stale_plan_is_refused_and_undoing_it_does_nothing(tmp_path):
    path = song(tmp_path, "flac")
    prepared = prepare(path, guessed("Jazz"), guessed("Calm"))
    assert changes.revert(str(path), prepared.change) == ((), ())
    retag(path, genre="Jazz; Funk")
    content = path.read_bytes()
    with pytest.raises(WriteError, match="changed it meanwhile"):
        changes.apply(prepared, print)
    assert changes.revert(str(path), prepared.change) == ((), ("genre",))
    assert path.read_bytes() == content


def test_undo_leaves_a_changed_field_and_keeps_its_guesses_marked(tmp_path):
    path = song(tmp_path, "flac")
    written = write(path, guessed("Jazz", "Soul"), guessed("Calm"))
    retag(path, genre=["Jazz", "Mine"])
    assert written.undo() == (["mood"], ["genre"])
    fields = read(path)
    assert (fields.genres, fields.guessed_genres) == (("Jazz", "Mine"), ("Jazz",))
    assert (fields.moods, fields.guessed_tags) == ((), ())
    assert written.undo() == ([], ["genre"])


def test_undo_knows_its_values_in_another_programs_form(tmp_path):
    path = song(tmp_path, "flac", genre="Rock")
    written = write(path, guessed("Jazz"), guessed("Calm"), tags_to="comment")
    retag(path, genre="Rock/Jazz", comment="/* Calm */", description="/* Calm */")
    assert written.undo() == (["genre", "comment"], [])
    assert (read(path).genres, read(path).comment_tags, read(path).guessed_tags) == (("Rock",), (), ())


def test_undoing_runs_out_of_order_keeps_the_others_marks(tmp_path):
    path = song(tmp_path, "flac")
    content = path.read_bytes()
    first, second = write(path, guessed("Jazz")), write(path, None, guessed("Calm"))
    first.undo()
    assert (read(path).genres, read(path).guessed_genres, read(path).guessed_tags) == ((), (), ("Calm",))
    second.undo()
    assert path.read_bytes() == content


def test_a_replaced_guess_comes_back_as_a_guess(tmp_path):
    path = song(tmp_path, "flac")
    write(path, guessed("Jazz"))
    written = write(path, given("Funk"), guessed("Calm"), own=True, replace=True)
    retag(path, mood="Mine")
    written.undo()
    assert (read(path).genres, read(path).guessed_genres) == (("Jazz",), ("Jazz",))


def test_a_guess_comes_back_marked_even_if_a_tool_removed_the_marker(tmp_path):
    path = song(tmp_path, "flac")
    write(path, guessed("Jazz"))
    written = write(path, guessed("Funk"))
    retag(path, **{MARKER: []})
    written.undo()
    assert (read(path).genres, read(path).guessed_genres) == (("Jazz",), ("Jazz",))


def test_a_numbered_genre_is_kept_by_name_and_restored_as_a_number(tmp_path):
    path = mp3(tmp_path, frame(b"TCON", b"\0(17)"), padding=200)
    before = id3_frames(path)
    written = write(path, guessed("Pop"))
    assert read(path).genres == ("Rock; Pop",)
    written.undo(exact=False)
    assert id3_frames(path) == before
