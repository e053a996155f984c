"""Guesses into the files, and out again."""

import mutagen
import pytest

from graphtag import Library, Source
from graphtag.errors import NotFoundError
from tests.library.looking import labels_of, rekordbox, table
from tests.support import clip, converted, retag


@pytest.fixture
def loose(library, tmp_path):
    """Two unlabelled files with confident guesses."""
    for number, genre in enumerate(["House", "Jazz"]):
        clip(tmp_path / "music" / f"known{number}.opus", number, genre=genre, mood="warm")
    paths = [clip(tmp_path / "music" / f"{number}.opus", number, comment="mine") for number in (2, 3)]
    library.ingest(tmp_path / "music")
    library.infer_all()
    # Two examples earn no confidence, so it is given here.
    library.query("MATCH ()-[r:INFERRED_TAG|INFERRED_GENRE]->(x) SET r.confident = x.name <> 'Jazz'")
    return paths


def fields(path):
    return {key: values for key, values in mutagen.File(path).items() if key in ("genre", "mood", "comment")}


def test_nothing_changes_without_apply_and_undo_takes_back_a_run(library, loose):
    before = [path.read_bytes() for path in loose]
    planned = library.write()
    assert [path.read_bytes() for path in loose] == before
    assert library.runs() == []
    assert [edit.edits for edit in library.write(apply=True)] == [edit.edits for edit in planned]
    assert fields(loose[0]) == {"genre": ["House"], "mood": ["warm"], "comment": ["mine"]}
    assert library.write(apply=True) == []
    assert len(library.undo()) == 2
    assert fields(loose[0]) == {"comment": ["mine"]}
    with pytest.raises(NotFoundError):
        library.undo()


def test_a_written_guess_stays_a_guess(library, loose, tmp_path):
    library.write(apply=True)
    retag(loose[1], genre="House; Soul", mood="warm")  # another tool dropped the marker
    library.ingest()
    assert [labels_of(library, path) for path in loose] == [[], ["Soul"]]
    assert labels_of(library, loose[1], "tags") == []
    library.query("MATCH (n) DETACH DELETE n")
    with Library(tmp_path / "new") as new:
        new.ingest(loose[0])
        assert new.labels() == []


def test_undo_follows_a_move_and_leaves_what_changed_since(library, loose):
    library.write(apply=True, tags_to="comment")
    audio = mutagen.File(loose[1])
    audio["genre"] = "Someone's choice"
    audio.save()
    moved = loose[0].rename(loose[0].with_name("moved.opus"))
    gone, changed = library.undo()
    assert "ingest" in gone.problem
    assert "genre" in changed.problem
    assert fields(loose[1]) == {"genre": ["Someone's choice"], "comment": ["mine"]}
    library.ingest()
    assert [(edit.path, edit.problem) for edit in library.undo()] == [(str(moved), None)]
    assert fields(moved) == {"comment": ["mine"]}


def test_a_run_that_was_cut_off_can_be_undone(library, loose, monkeypatch):
    from graphtag.writing import changes

    apply = changes.apply

    def interrupted(prepared):
        apply(prepared)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(changes, "apply", interrupted)
        library.write(apply=True)
    assert sorted("genre" in fields(path) for path in loose) == [False, True]
    assert [edit.problem for edit in library.undo()] == [None, None]
    assert [fields(path) for path in loose] == [{"comment": ["mine"]}] * 2


def test_stale_guesses_and_swapped_files_are_not_written_but_own_labels_are(library, loose, caplog):
    library.add(loose[0], genres="Soul", tags="mine")
    assert library.write(apply=True) == []
    assert "infer --all" in caplog.text
    library.add(loose[1], genres="Soul")
    clip(loose[1], 9)
    written, refused = library.write(apply=True, own=True, kind="genres")
    assert (written.problem, fields(loose[0])["genre"]) == (None, ["Soul"])
    assert "other audio" in refused.problem
    assert fields(loose[1]) == {}


def test_a_song_with_labels_of_a_kind_gets_no_guesses_of_it(library, loose):
    library.add(loose[0], genres="Soul")
    library.infer(loose[0])
    library.query("MATCH ()-[r:INFERRED_TAG|INFERRED_GENRE]->() SET r.confident = true")
    (edit,) = library.write(loose[0])
    assert [field.field for field in edit.edits] == ["mood"]


def test_a_written_guess_stays_a_guess_in_a_converted_file(library, loose):
    library.write(apply=True)
    flac = retag(converted(loose[0], ".flac"), genre="House; Soul", mood="warm")
    assert library.ingest().added == 1
    assert (labels_of(library, flac), labels_of(library, flac, "tags")) == (["Soul"], [])


def test_a_written_guess_stays_a_guess_in_a_copy_that_undo_does_not_reach(library, loose):
    library.write(apply=True)
    copy = clip(loose[0].with_name("copy.opus"), 2, genre="House")
    library.ingest()
    library.undo()
    retag(loose[1], genre="House")  # typed by the owner, after the guess was taken out
    library.ingest()
    assert [labels_of(library, path) for path in (copy, loose[1])] == [[], ["House"]]


@pytest.mark.parametrize("undone", [False, True])
def test_a_written_guess_stays_a_guess_in_rekordbox(library, loose, tmp_path, caplog, undone):
    library.write(apply=True, tags_to="comment")
    xml = rekordbox(tmp_path / "collection.xml", loose[0], "house; Soul", "mine /* warm / Peak */")
    if undone:
        library.undo()
    library.ingest(sources=[Source("rekordbox", str(xml))])
    assert (labels_of(library, loose[0]), labels_of(library, loose[0], "tags")) == (["Soul"], ["Peak"])
    assert "collection.xml" in caplog.text
    assert "2 in all" in caplog.text


def test_a_written_guess_stays_a_guess_in_a_table_and_a_folder_name(library, loose, tmp_path):
    library.write(apply=True)
    (tmp_path / "music/House").mkdir()
    moved = loose[0].rename(tmp_path / "music/House/2.opus")
    labels = table(tmp_path / "labels.csv", f"{moved},warm,House")
    library.ingest(labels=labels, sources=[Source("genre-folders", str(tmp_path / "music"))])
    assert library.details(moved)[0].labels == []
    library.undo()
    table(labels, f"{moved},warm;slow,House", f"{loose[1]},,House")  # typed after the guesses were taken out
    library.ingest()
    assert [labels_of(library, path) for path in (moved, loose[1])] == [[], ["House"]]
    assert labels_of(library, moved, "tags") == ["slow"]


def test_a_table_repeats_no_guess_in_a_converted_file_or_to_a_new_library(library, loose, tmp_path):
    library.write(apply=True)
    flac = retag(converted(loose[0], ".flac"), genre="House")
    labels = table(tmp_path / "labels.csv", f"{flac},,House;Soul", f"{loose[1]},warm,House")
    library.ingest(labels=labels)
    assert labels_of(library, flac) == ["Soul"]
    library.query("MATCH (n) DETACH DELETE n")
    with Library(tmp_path / "new") as new:
        new.ingest(loose[1], labels=labels)
        assert new.labels() == []
