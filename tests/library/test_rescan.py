"""A folder that changes between scans."""

import os
import shutil

import pytest

from graphtag import Filter, Selection
from graphtag.errors import InputError, NotEnoughDataError
from graphtag.loaders.audio.identity import audio_id
from tests.audio import sounds
from tests.library.looking import labels_of, names, table
from tests.support import clip, retag


@pytest.fixture
def music(tmp_path):
    for number, genre in enumerate(["Jazz", "Rock", "Rock"]):
        clip(tmp_path / "music" / f"{number}.opus", number, title=f"Song {number}", artist="A", genre=genre)
    return tmp_path / "music"


def test_a_second_scan_does_nothing_and_needs_no_path(library, music):
    assert library.ingest(music).added == 3
    again = library.ingest()
    assert (again.unchanged, again.usable, again.songs) == (3, 3, 3)


def test_a_moved_and_retagged_file_keeps_its_id_and_the_owners_labels(library, music):
    library.ingest(music)
    song = library.song(music / "0.opus")
    library.add(song, tags="mine")
    (music / "new").mkdir()
    moved = retag((music / "0.opus").rename(music / "new" / "zero.opus"), title="Zero", genre="Blues")
    report = library.ingest()
    assert (report.moved, report.added, report.missing) == (1, 0, 0)
    now = library.song(moved)
    assert (now.id, now.title, now.paths, now.missing) == (song.id, "Zero", (str(moved),), False)
    assert (labels_of(library, now), labels_of(library, now, "tags")) == (["Blues"], ["mine"])
    assert "Jazz" not in names(library, "genres")


def test_a_move_is_seen_when_only_the_new_folder_is_scanned(library, music, tmp_path):
    library.ingest(music)
    renamed = music.rename(tmp_path / "renamed")
    assert library.ingest(renamed).moved == 3
    retag(renamed / "0.opus", title="Song 0")
    library.ingest(renamed)
    assert library.song("Song 0").paths == (str(renamed / "0.opus"),)
    assert labels_of(library, "Song 0") == []
    library.ingest()
    assert [source.path for source in library.sources()] == [str(renamed)]


def test_two_files_that_swap_names_stay_two_songs(library, music):
    library.ingest(music)
    ids = [library.song(music / name).id for name in ("0.opus", "1.opus")]
    (music / "0.opus").rename(music / "spare")
    (music / "1.opus").rename(music / "0.opus")
    (music / "spare").rename(music / "1.opus")
    assert library.ingest().songs == 3
    assert [library.song(music / name).id for name in ("1.opus", "0.opus")] == ids
    assert [labels_of(library, id) for id in ids] == [["Jazz"], ["Rock"]]


def test_a_replaced_file_is_a_new_song_and_the_old_one_waits_for_prune(library, music):
    library.ingest(music)
    old = library.song(music / "0.opus")
    clip(music / "0.opus", 7)
    assert library.ingest().added == 1
    assert library.song(music / "0.opus").id != old.id
    assert library.song(old).missing
    assert [(gone.song.id, gone.labels) for gone in library.prune()] == [(old.id, 1)]
    assert library.status().songs == 4
    library.prune(apply=True)
    assert library.status().songs == 3
    assert library.query("MATCH (f:SongFeatures) RETURN count(f) AS n") == [{"n": 3}]


def test_copies_are_one_song_with_the_labels_of_both(library, music):
    clip(music / "copy.opus", 0, genre="Bebop")
    report = library.ingest(music)
    assert (report.songs, report.duplicates) == (3, 1)
    song = library.song(music / "copy.opus")
    assert song.paths == (str(music / "0.opus"), str(music / "copy.opus"))
    assert labels_of(library, song) == ["Bebop", "Jazz"]


def test_two_edits_that_share_an_id_stay_two_songs_wherever_they_move(library, tmp_path):
    clean = sounds.write(tmp_path / "clean.wav", sounds.music(seconds=20))
    explicit = tmp_path / "explicit.wav"
    data = bytearray((tmp_path / "clean.wav").read_bytes())
    for start in range(1000, len(data), 50_000):  # somewhere that the id does not look
        explicit.write_bytes(data[:start] + bytes(400) + data[start + 400 :])
        if audio_id(str(explicit)) == audio_id(str(clean)):
            break
    assert audio_id(str(explicit)) == audio_id(str(clean))
    assert library.ingest(clean, explicit).songs == 2
    id = library.song(explicit).id
    os.remove(clean)  # noqa: PTH107
    moved = explicit.rename(tmp_path / "moved.wav")
    assert library.ingest(moved).songs == 2
    assert library.song(moved).id == id


def test_a_drive_that_is_away_loses_nothing_even_to_prune(library, music, tmp_path, caplog):
    library.ingest(music)
    music.rename(tmp_path / "away")
    music.mkdir()
    report = library.ingest()
    assert (report.usable, report.missing, report.songs) == (0, 3, 3)
    assert library.prune(apply=True) == []
    assert "--offline" in caplog.text
    assert len(library.prune(offline=True)) == 3
    assert labels_of(library, "Song 0") == ["Jazz"]
    music.rmdir()
    (tmp_path / "away").rename(music)
    assert library.ingest().missing == 0
    assert library.status().missing == 0


def test_a_bad_file_fails_alone_and_keeps_a_song_that_it_had(library, music):
    (music / "page.mp3").write_text("<html></html>")
    report = library.ingest(music)
    assert report.added == 3
    assert [problem.path for problem in report.failed] == [str(music / "page.mp3")]
    assert library.status().failed == list(report.failed)
    (music / "0.opus").write_bytes(b"")
    assert len(library.ingest().failed) == 2
    assert labels_of(library, "Song 0") == ["Jazz"]
    (music / "page.mp3").unlink()
    library.ingest()
    assert len(library.status().failed) == 1


def test_odd_file_names_can_be_opened_from_what_is_stored(library, tmp_path):
    odd = [os.fsdecode(b"caf\xe9"), "caf\u00e9", "cafe\u0301", "[bold] 'a'\n\U0001f3b5"]
    paths = [clip(tmp_path / "Folder" / f"{name}.opus", number) for number, name in enumerate(odd)]
    library.ingest(tmp_path / "Folder")
    assert sorted(found.song.path for found in library.find()) == sorted(map(str, paths))
    assert library.song(paths[0]).name == "Folder - caf\\xe9"
    assert len(library.find(Filter(words="folder CAFE"))) == 2
    assert library.ingest().unchanged == 4


def test_the_newly_added_can_be_selected(library, music):
    library.ingest(music)
    new = clip(music / "later.opus", 9)
    library.ingest()
    library.ingest()
    assert [one.song.path for one in library.details(Selection(new=True))] == [str(new)]


def test_an_album_in_one_file_is_not_learned_from_or_guessed(library, music):
    album = clip(music / "album.opus", 5, genre="Opera")
    tracks = "".join(f"  TRACK 0{n} AUDIO\n    INDEX 01 00:0{n}:00\n" for n in (1, 2, 3))
    (music / "album.cue").write_text(f'FILE "album.opus" WAVE\n{tracks}')
    loose = clip(music / "loose.opus", 6)
    assert library.ingest(music).whole_albums == [str(album)]
    assert library.explain(loose, "Opera")[0].witnesses == []
    with pytest.raises(InputError, match="whole album"):
        library.infer(album)


def test_exclusions_come_from_the_settings(library, music):
    library.ingest(music)
    (library.folder / "graphtag.toml").write_text('exclude = ["0.opus"]\n')
    assert library.ingest().missing == 1
    assert [gone.song.title for gone in library.prune()] == ["Song 0"]
    (library.folder / "graphtag.toml").write_text('exclude = "0.opus"\n')
    with pytest.raises(InputError, match="must be a list"):
        library.ingest()


def test_a_mistake_in_the_arguments_changes_nothing(library, music, tmp_path):
    with pytest.raises(NotEnoughDataError, match="no folders"):
        library.ingest()
    with pytest.raises(InputError, match="does not exist"):
        library.ingest(tmp_path / "typo")
    with pytest.raises(InputError, match="not there"):
        library.ingest(music, labels=tmp_path / "typo.csv")
    with pytest.raises(InputError, match="not a field"):
        library.ingest(music, labels=table(tmp_path / "labels.csv"), fields=["lyrics"])
    assert library.query("MATCH (n) WHERE NOT n:Graphtag RETURN count(n) AS n") == [{"n": 0}]


def test_the_cache_can_be_deleted_or_damaged(library, music):
    clip(music / "loose.opus", 6)
    library.ingest(music)
    before = library.infer_all(top=0)
    for number, path in enumerate(sorted((library.folder / "cache").iterdir())):
        data = path.read_bytes()
        path.unlink()
        path.write_bytes(data[: len(data) // 2] if number % 2 else b"junk")
    with type(library)() as damaged:
        assert damaged.infer_all(top=0) == before
    shutil.rmtree(library.folder / "cache")
    shutil.rmtree(music)
    with type(library)() as bare:
        assert bare.infer_all(top=0) == before
