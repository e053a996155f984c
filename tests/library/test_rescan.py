"""A folder that changes between scans."""

import os
import re
import shutil

import av
import pytest

from graphtag import Filter, Selection
from graphtag.errors import GraphtagError, InputError, NotEnoughDataError
from graphtag.loaders.audio.identity import audio_id
from graphtag.loaders.scan import scan
from graphtag.loaders.workers import Failure
from tests.audio import sounds
from tests.library.looking import labels_of, names, table
from tests.support import any_names, clip, converted, needs_links, posix, retag


@pytest.fixture
def music(tmp_path):
    for number, genre in enumerate(["Jazz", "Rock", "Rock"]):
        clip(tmp_path / "music" / f"{number}.opus", number, title=f"Song {number}", artist="A", genre=genre)
    return tmp_path / "music"


def test_a_second_scan_does_nothing_and_needs_no_path(library, music):
    assert library.ingest(music).added == 3
    _, before = library._ws.db.run_with_bookmark("RETURN 1")
    again = library.ingest()
    assert library._ws.db.run_with_bookmark("RETURN 1")[1] == before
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
    (music / "page.mp3").write_text("<html></html>")
    library.ingest(music)
    renamed = music.rename(tmp_path / "renamed")
    assert library.ingest(renamed).moved == 3
    assert [problem.path for problem in library.status().failed] == [str(renamed / "page.mp3")]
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


def test_a_file_whose_end_was_rewritten_leaves_no_ghost(library, tmp_path):
    sound = sounds.music(seconds=8)
    path = sounds.write(tmp_path / "song.wav", sound)
    library.ingest(path)
    library.add(path, tags="mine")
    sounds.write(tmp_path / "song.wav", sound[:-20])
    report = library.ingest()
    assert (report.added, report.songs, labels_of(library, path, "tags")) == (1, 1, ["mine"])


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


def test_prune_tells_an_emptied_album_from_the_folder_under_a_drive(library, music, tmp_path):
    (beneath := tmp_path / "beneath").mkdir()
    deleted = clip(music / "Album" / "1.opus", 10, title="deleted")
    clip(music / "usb" / "1.opus", 11, title="unmounted")
    library.ingest(music)
    deleted.unlink()
    (music / "usb").rename(tmp_path / "drive")
    beneath.rename(music / "usb")
    assert library.ingest().missing == 2
    assert [gone.song.title for gone in library.prune()] == ["deleted"]


def test_an_update_says_once_that_a_file_has_gone_and_then_that_it_is_back(library, music, tmp_path):
    def update():
        updated = library.update()
        return updated.gone, updated.scan.returned, updated.scan.retagged

    library.ingest(music)
    (music / "0.opus").rename(tmp_path / "aside")
    assert update() == (1, 0, 0)
    music.rename(tmp_path / "unplugged")
    assert update() == (0, 0, 0)
    (tmp_path / "unplugged").rename(music)
    assert update() == (0, 0, 0)
    (tmp_path / "aside").rename(music / "0.opus")
    (music / "1.opus").unlink()
    assert update() == (1, 1, 0)


def test_a_bad_file_fails_alone_and_keeps_a_song_that_it_had(library, music):
    (music / "page.mp3").write_text("<html></html>")
    report = library.ingest(music)
    assert report.added == 3
    assert [problem.path for problem in report.failed] == [str(music / "page.mp3")]
    assert library.status().failed == list(report.failed)
    (music / "0.opus").write_bytes(b"")
    report = library.ingest()
    assert (len(report.failed), report.failed_before) == (2, 1)
    assert labels_of(library, "Song 0") == ["Jazz"]
    (music / "page.mp3").unlink()
    library.ingest()
    assert len(library.status().failed) == 1


def test_files_are_not_blamed_for_a_fault_in_graphtag(library, music, monkeypatch):
    def broken(function, paths, **options):
        return ((path, Failure("TypeError: no such argument", unexpected=True)) for path in paths)

    with monkeypatch.context() as patch:
        patch.setattr("graphtag.scanning.intake.map_isolated", broken)
        with pytest.raises(GraphtagError, match="at fault"):
            library.ingest(music)
    assert library.ingest(music / "0.opus").added == 1
    monkeypatch.setattr("graphtag.scanning.intake.map_isolated", broken)
    report = library.ingest()
    assert (report.unchanged, len(report.failed)) == (1, 2)
    assert "at fault" in report.notices[0]


@any_names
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


def test_a_retag_that_keeps_size_and_time_is_seen_and_can_be_undone(library, music):
    library.ingest(music)
    before = (music / "0.opus").stat()
    retag(music / "0.opus", title="Song 0", artist="A", genre="Funk")
    os.utime(music / "0.opus", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert (music / "0.opus").stat().st_size == before.st_size
    (music / "1.opus").chmod(0o600)
    report = library.ingest()
    assert (report.retagged, report.unchanged, report.withdrawn) == (1, 2, 1)
    assert (labels_of(library, "Song 0"), report.genres.songs) == (["Funk"], 3)
    library.revert(library.history()[-1].id)
    assert "Jazz" in labels_of(library, "Song 0")


@needs_links
def test_prune_removes_only_what_is_truly_gone_and_says_why(library, tmp_path, caplog, monkeypatch):
    music, drive = tmp_path / "music", tmp_path / "drive"
    names = [
        "gone",
        "Podcasts/excluded",
        "usb/Album/unmounted",
        "auto/vanished",
        "syncing",
        "cut",
        "holed",
        "moved",
    ]
    paths = {name.split("/")[-1]: clip(music / f"{name}.opus", n) for n, name in enumerate(names)}
    clip(drive / "Album" / "linked.opus", 20)
    (music / "link").symlink_to(drive)
    with monkeypatch.context() as patch:
        patch.setattr(
            "graphtag.scanning.folders.scan",
            lambda *a, **k: scan(*a, **k)._replace(mounts=[str(music / "auto")]),
        )
        library.ingest(music)
    library.add(Selection(), tags="mine")
    assert len(library.details(Selection(folder=music))) == 9

    paths["gone"].unlink()
    (library.folder / "graphtag.toml").write_text('exclude = ["Podcasts"]\n')
    for folder in (music / "usb" / "Album", music / "auto", drive):
        shutil.rmtree(folder)
    paths["syncing"].rename(music / ".syncthing.syncing.opus.tmp")
    whole = {name: paths[name].read_bytes() for name in ("cut", "holed")}
    paths["cut"].write_bytes(whole["cut"][:50_000])
    paths["holed"].write_bytes(whole["holed"][:30_000] + bytes(20_000) + whole["holed"][50_000:])
    aside = paths["moved"].rename(tmp_path / "aside")
    library.ingest()
    aside.rename(music / "renamed.opus")
    assert len(library.prune(offline=True)) == 8
    caplog.clear()
    assert [gone.song.title for gone in library.prune(apply=True)] == ["gone"]
    for words in (
        "1 song, .*excluded",
        "3 songs, .*not mounted",
        "3 songs, .*synced",
        "1 song, .*has appeared",
    ):
        assert re.search(words, caplog.text)
    library.revert(library.history()[-1].id)
    assert labels_of(library, "gone", "tags") == ["mine"]

    songs = library.status().songs
    paths["cut"].write_bytes(whole["cut"])
    assert library.ingest().songs == songs - 1
    assert labels_of(library, paths["cut"], "tags") == ["mine"]


@posix
def test_videos_and_very_deep_folders_do_not_trouble_a_scan(library, tmp_path):
    deep = music = tmp_path / "m"
    for _ in range(1500):
        (deep := deep / "d").mkdir(parents=True)
    converted(clip(deep / "song.opus", 0), ".mp4")
    with av.open(music / "film.mp4", "w") as film:
        picture = film.add_stream("mpeg4", rate=1, width=16, height=16)
        film.mux(picture.encode(av.VideoFrame(16, 16, "yuv420p")) + picture.encode(None))
    try:
        for report in (library.ingest(music), library.ingest()):
            assert (report.songs, report.usable, report.videos, report.failed) == (2, 2, 1, [])
    finally:
        while deep != music:  # Before Python 3.12, rmtree is recursive.
            shutil.rmtree(deep)
            deep = deep.parent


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
    for number, path in enumerate(sorted(library._ws.cache.folder.glob("*.*"))):
        data = path.read_bytes()
        path.unlink()
        path.write_bytes(data[: len(data) // 2] if number % 2 else b"junk")
    with type(library)() as damaged:
        assert damaged.infer_all(top=0) == before
    shutil.rmtree(library._ws.cache.folder)
    shutil.rmtree(music)
    with type(library)() as bare:
        assert bare.infer_all(top=0) == before
