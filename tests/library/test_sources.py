"""Labels from fields, tables, playlists, folders and Rekordbox."""

import shutil

import pytest

from graphtag import Source
from graphtag.errors import InputError, LimitError
from graphtag.labels import provenance
from graphtag.loaders.sources import tables
from tests.library.looking import labels_of, names, rekordbox, table
from tests.support import clip, needs_links, retag, run


@pytest.fixture
def music(tmp_path):
    folder = tmp_path / "music"
    clip(
        folder / "Techno" / "a.opus",
        0,
        title="a",
        genre="Hip-Hop; Pop*Polka",
        comment="/* Dark / Peak */ #late",
    )
    clip(folder / "Techno" / "b.opus", 1, title="b", genre=["HIP HOP ", "Unknown"], mood="Calm")
    clip(folder / "House" / "c.opus", 2, title="c")
    return folder


def test_fields_give_one_label_a_key_as_first_spelled(library, music):
    library.ingest(music)
    assert labels_of(library, music / "Techno/a.opus") == ["Hip-Hop", "Pop*Polka"]
    assert labels_of(library, music / "Techno/b.opus") == ["Hip-Hop"]
    assert names(library, "tags") == ["Calm"]


def test_the_choice_of_fields_and_separators_is_remembered_and_applies_at_once(library, music):
    library.ingest(music)
    library.ingest(fields=["comment"])
    library.ingest()
    assert (names(library, "tags"), names(library, "genres")) == (["Dark", "late", "Peak"], [])
    (library.folder / "graphtag.toml").write_text('separators = [";", "*"]\n')
    library.ingest()
    assert labels_of(library, music / "Techno/a.opus") == ["Hip-Hop", "Polka", "Pop"]


def test_a_field_past_the_limits_does_not_stop_the_scan(library, music, caplog):
    retag(music / "House/c.opus", genre="x" * 500)
    assert library.ingest(music).added == 3
    assert "c.opus" in caplog.text
    assert labels_of(library, music / "House/c.opus") == []
    assert labels_of(library, music / "Techno/b.opus") == ["Hip-Hop"]


def test_each_source_has_its_own_edge_and_withdraws_only_that(library, music):
    song = music / "Techno/b.opus"
    labels = table(music / "labels.csv", "Techno/b.opus,Calm;warm,")
    library.ingest(music, labels=labels)
    assert sorted(edge.source for edge in library.details(song)[0].labels if edge.name == "Calm") == [
        "file",
        f"table:{labels}",
    ]
    table(labels, "Techno/b.opus,,")
    library.ingest()
    assert labels_of(library, song, "tags") == ["Calm"]
    retag(song)
    library.ingest()
    assert names(library, "tags") == []


def test_a_table_that_is_absent_or_broken_removes_nothing(library, music):
    labels = table(music / "labels.csv", "House/c.opus,warm,House")
    library.ingest(music, labels=labels)
    labels.write_text("no header here\n")
    assert [problem.path for problem in library.ingest().skipped] == [str(labels)]
    labels.unlink()
    assert "labels stay" in library.ingest().skipped[0].reason
    assert labels_of(library, music / "House/c.opus") == ["House"]
    library.forget(labels)
    assert labels_of(library, music / "House/c.opus") == []
    assert library.ingest().skipped == []


def test_a_row_follows_its_song_and_a_table_follows_its_folder(library, music, tmp_path):
    library.ingest(music, labels=table(music / "labels.csv", "House/c.opus,warm,"))
    (music / "House/c.opus").rename(music / "c.opus")
    assert library.ingest().unmatched == []
    assert labels_of(library, music / "c.opus", "tags") == ["warm"]
    moved = music.rename(tmp_path / "elsewhere")
    library.ingest(moved, labels=table(moved / "labels.csv", "c.opus,warm,"))
    assert [source.path for source in library.sources() if source.kind == "table"] == [
        str(moved / "labels.csv")
    ]
    assert labels_of(library, moved / "c.opus", "tags") == ["warm"]


def test_rows_that_match_no_song_are_reported_with_their_line(library, music):
    report = library.ingest(music, labels=table(music / "labels.csv", "House/c.opus,warm,", "gone.mp3,cold,"))
    (problem,) = report.unmatched
    assert (problem.path, problem.reason[:18]) == (str(music / "gone.mp3"), "labels.csv, line 3")


def test_a_table_with_too_many_labels_is_refused_and_not_remembered(library, music):
    rows = [f"House/c.opus,{';'.join(f'tag {row}x{n}' for n in range(900))}," for row in range(24)]
    library.ingest(music)
    with pytest.raises(LimitError, match=r"many\.csv has too many tags.*21,601"):
        library.ingest(labels=table(music / "many.csv", *rows))
    assert [source.kind for source in library.sources()] == ["music"]
    labels = table(music / "labels.csv", "House/c.opus,warm,")
    library.ingest(labels=labels)
    table(labels, *rows)
    (problem,) = library.ingest().skipped
    assert (problem.path, "too many tags" in problem.reason) == (str(labels), True)
    assert labels_of(library, music / "House/c.opus", "tags") == ["warm"]


def test_a_rescan_only_counts_the_many_unmatched_paths_of_a_source_that_changed(library, music):
    rows = [f"gone{number}.mp3,cold," for number in range(5)]
    assert "gone4.mp3" in run("ingest", music, "--labels", table(music / "labels.csv", *rows)).stderr
    table(music / "labels.csv", *rows, "House/c.opus,warm,")
    output = run("ingest").stderr
    assert "Found no song for 5 paths" in output and "gone4.mp3" not in output


def test_a_tables_names_beat_the_files_until_it_is_forgotten(library, music):
    labels = music / "labels.csv"
    labels.write_text("path,artist,title\nHouse/c.opus,Someone,Better title\n")
    library.ingest(music, labels=labels)
    assert library.song("someone better").path == str(music / "House/c.opus")
    library.forget(labels)
    assert library.song(music / "House/c.opus").name == "House - c"


def test_undo_brings_back_a_forgotten_source_with_its_statements(library, music):
    labels, song = music / "labels.csv", music / "House/c.opus"
    labels.write_text("path,title,tags\nHouse/c.opus,Better title,warm;cold;damp\n")
    library.ingest(music, labels=labels)
    library.remove(song, tags="cold")
    before = library.sources(), library.details(song)
    library.forget(labels)
    library.revert()
    assert (library.sources(), library.details(song)) == before
    labels.write_text("path,title,tags\nHouse/c.opus,Better title,warm;cold;new\n")
    library.ingest()
    assert labels_of(library, song, "tags") == ["new", "warm"]


def test_undo_brings_back_the_choice_of_crates(library, music, tmp_path):
    def chosen():
        library.ingest()
        assert [crate.name for crate in library.crates() if crate.is_tag] == labels_of(library, song, "tags")
        return labels_of(library, song, "tags")

    song = music / "House/c.opus"
    collection = rekordbox(tmp_path / "all.xml", song, playlists=["Early", "Late"])
    library.ingest(music, sources=[Source("rekordbox", str(collection))])
    library.choose_crates("Early")
    library.choose_crates("Late", drop="Early")
    with pytest.raises(InputError, match=r"Crates: use Late; drop Early\) is in the way"):
        library.revert(library.history()[0])
    for expected in (["Early"], []):
        library.revert()
        assert chosen() == expected


def test_playlists_folder_names_and_rekordbox(library, music, tmp_path):
    (tmp_path / "lists").mkdir()
    (tmp_path / "lists" / "Warm up.m3u8").write_text("../music/House/c.opus\n")
    (tmp_path / "lists" / "Gone soon.m3u").write_text("../music/House/c.opus\n")
    xml = rekordbox(tmp_path / "rekordbox.xml", music / "House/c.opus", "Disco", "/* Vocal */")
    sources = [("playlists", tmp_path / "lists"), ("genre-folders", music), ("rekordbox", xml)]
    library.ingest(music, fields=[], sources=[Source(kind, str(path)) for kind, path in sources])
    id = library.song(music / "House/c.opus").id
    assert (labels_of(library, id), labels_of(library, id, "tags")) == (
        ["Disco", "House"],
        ["Gone soon", "Vocal", "Warm up"],
    )
    (tmp_path / "lists" / "Gone soon.m3u").unlink()
    shutil.move(music / "House/c.opus", music / "Techno")
    library.ingest()
    assert (labels_of(library, id), labels_of(library, id, "tags")) == (
        ["Disco", "Techno"],
        ["Vocal", "Warm up"],
    )


def test_hostile_labels_stay_text(library, music):
    hostile = ["'}) DETACH DELETE n //", "<script>", "=1+1", "$name"]
    retag(music / "House/c.opus", mood=hostile)
    retag(music / "Techno/a.opus")
    library.ingest(music, labels=table(music / "labels.csv", f"House/c.opus,,{';'.join(hostile)}"))
    assert labels_of(library, music / "House/c.opus", "tags") == sorted(hostile)
    assert set(hostile) <= {guess.name for guess in library.infer(music / "Techno/a.opus", top=0).genres}
    assert library.status().songs == 3


def test_folder_labels_stay_with_songs_that_leave_and_a_scan_counts_what_it_withdraws(
    library, music, tmp_path
):
    library.ingest(music, fields=[], sources=[Source("genre-folders", str(music))])
    (tmp_path / "new").mkdir()
    left = (music / "House/c.opus").rename(tmp_path / "new/c.opus")
    unsorted = (music / "Techno/a.opus").rename(music / "a.opus")
    assert library.ingest(music, left.parent).withdrawn == 1
    assert (labels_of(library, left), labels_of(library, unsorted)) == (["House"], [])


def test_forgetting_folder_names_keeps_the_folder_scanned(library, music):
    with pytest.raises(InputError, match="is a file"):
        library.ingest(music, sources=[Source("tag-folders", str(music / "House/c.opus"))])
    library.ingest(music, sources=[Source("tag-folders", str(music))])
    library.forget(music)
    assert [source.kind for source in library.sources()] == ["music"]


def test_a_removed_label_stays_away_when_its_table_is_renamed(library, music):
    labels = table(music / "labels.csv", "House/c.opus,warm;wrong,")
    library.ingest(music, labels=labels)
    library.remove(music / "House/c.opus", tags="wrong")
    library.ingest(labels=labels.rename(music / "renamed.csv"))
    assert labels_of(library, music / "House/c.opus", "tags") == ["warm"]


def test_a_label_that_was_renamed_by_hand_still_goes_with_its_source(library, music):
    labels = table(music / "labels.csv", "House/c.opus,warm;slow,")
    library.ingest(music, labels=labels)
    library.query("MATCH (t:Tag {name: 'warm'}) SET t.name = 'cosy'")
    table(labels, "House/c.opus,warm,")
    library.ingest()
    assert labels_of(library, music / "House/c.opus", "tags") == ["cosy"]
    library.forget(labels)
    assert labels_of(library, music / "House/c.opus", "tags") == []


def test_graphtags_own_playlists_give_no_labels_and_replace_no_one_elses(library, music):
    library.ingest(music, fields=[])
    mine = music / "Mine.m3u8"
    mine.write_text("House/c.opus\n")
    assert "--overwrite" in run("find", "--m3u", mine, status=1).stderr
    for _ in range(2):
        run("find", "--m3u", music / "Found.m3u8")
    library.ingest(sources=[Source("playlists", str(music))])
    assert [(label.name, label.known) for label in library.labels("tags")] == [("Mine", 1)]
    with pytest.raises(InputError, match="may hold guesses"):
        library.ingest(sources=[Source("playlists", str(music / "Found.m3u8"))])


def test_graphtags_playlist_gives_no_labels_after_a_player_has_had_it(library, music, tmp_path):
    library.ingest(music, fields=[])
    listed, added = music / "Techno/a.opus", music / "House/c.opus"
    playlist = tmp_path / "Dark.m3u8"
    assert library.write_playlist(playlist, [listed]) == 1
    playlist.write_text(f"{listed}\n{added}\n")  # saved again, with a song of the owner's choice
    xml = rekordbox(tmp_path / "collection.xml", listed, playlists=["dark", "Dark.m3u8", "Mine"])
    library.ingest(
        sources=[
            Source("playlists", str(playlist)),
            Source("rekordbox", str(xml), crates=["Dark", "Dark.m3u8", "Mine"]),
        ]
    )
    assert [labels_of(library, song, "tags") for song in (listed, added)] == [["Mine"], ["Dark"]]


def test_a_guess_in_a_playlist_stays_known_through_any_number_of_versions(
    library, music, tmp_path, monkeypatch
):
    monkeypatch.setattr(provenance, "_PLAYLIST_VERSIONS", 1)
    library.ingest(music, fields=[])
    guess, own, other = music / "Techno/a.opus", music / "Techno/b.opus", music / "House/c.opus"
    library.add(own, tags="Dark")
    playlist = tmp_path / "Dark.m3u8"
    for version in ([own, guess], [own, other], [own], [other]):
        library.write_playlist(playlist, version)
    playlist.write_text(f"{own}\n{guess}\n")  # a player's copy of the first
    library.ingest(sources=[Source("playlists", str(playlist))])
    assert [len(library.details(song)[0].labels) for song in (guess, own)] == [0, 2]
    assert len(library.query("MATCH (p:WrittenPlaylist) RETURN p.ids")) == 2


def test_a_playlist_of_the_owners_keeps_its_labels_beside_graphtags_of_that_name(library, music, tmp_path):
    (tmp_path / "lists").mkdir()
    (tmp_path / "lists/Dark.m3u8").write_text("../music/House/c.opus\n")
    library.ingest(music, fields=[], sources=[Source("playlists", str(tmp_path / "lists"))])
    run("find", "--tag", "dark", "--m3u", tmp_path / "Dark.m3u8")
    moved = (tmp_path / "lists").rename(tmp_path / "moved")
    library.ingest(sources=[Source("playlists", str(moved))])
    assert [edge.source for edge in library.details(music / "House/c.opus")[0].labels] == [
        f"playlists:{moved}"
    ]


def test_a_playlist_never_takes_the_place_of_an_audio_file(library, music):
    library.ingest(music)
    with pytest.raises(InputError, match="m3u8"):
        library.write_playlist(music / "House/c.opus", [music / "Techno/a.opus"], overwrite=True)


@pytest.mark.parametrize("name", ["Dark; late", "x" * 240], ids=["separator", "long"])
def test_the_name_of_graphtags_playlist_is_not_read_as_a_list_of_labels(library, music, tmp_path, name):
    song = music / "House/c.opus"
    library.ingest(music, fields=[])
    library.write_playlist(tmp_path / f"{name}.m3u8", [song])
    xml = rekordbox(tmp_path / "collection.xml", song, playlists=["Dark"])
    library.ingest(sources=[Source("rekordbox", str(xml), crates=["Dark", "Dark.m3u8", "Mine"])])
    assert labels_of(library, song, "tags") == ["Dark"]


def test_a_half_saved_table_brings_back_no_label_that_the_owner_removed(library, music):
    rows = ["Techno/a.opus,warm;wrong,", "House/c.opus,warm;wrong,Polka"]
    labels = table(music / "labels.csv", *rows)
    library.ingest(music, labels=labels, fields=[])
    library.remove([music / "Techno/a.opus", music / "House/c.opus"], tags="wrong", genres="Polka")
    for saved in (["Techno/a.opus,wa"], rows):
        table(labels, *saved)
        library.ingest()
    assert (names(library, "tags"), names(library, "genres")) == (["warm"], [])
    assert labels_of(library, music / "House/c.opus", "tags") == ["warm"]


def test_a_source_is_parsed_again_only_when_it_or_a_file_that_it_names_changes(library, music, monkeypatch):
    parsed, read = [], tables.read
    monkeypatch.setattr(tables, "read", lambda *arguments: parsed.append(1) or read(*arguments))
    labels = table(music / "labels.csv", "House/c.opus,warm,", "/Users/me/Music/House/later.opus,cold,")
    assert len(library.ingest(music, labels=labels, fields=[]).unmatched) == 1
    clip(music / "other.opus", 3)
    assert (library.ingest().unmatched, len(library.ingest(labels=labels).unmatched)) == ([], 1)
    assert len(parsed) == 1
    clip(music / "House/later.opus", 4)
    library.ingest()
    assert names(library, "tags") == ["cold", "warm"]
    library.query("MATCH (s:Song)-[:HAS_TAG]->({name: 'warm'}) DETACH DELETE s")
    library.ingest()
    assert labels_of(library, music / "House/c.opus", "tags") == ["warm"]


@needs_links
def test_links_inside_label_folders_give_their_labels(library, music, tmp_path):
    for name in ("Jazz", "Folk"):
        (tmp_path / "genres" / name).mkdir(parents=True)
    (tmp_path / "genres/Jazz/song.opus").symlink_to(music / "House/c.opus")
    (tmp_path / "genres/Jazz/up").symlink_to(tmp_path)
    (tmp_path / "genres/Folk/album").symlink_to(music / "Techno")
    (tmp_path / "genres/Blues").symlink_to(music / "House")
    library.ingest(music, fields=[], sources=[Source("genre-folders", str(tmp_path / "genres"))])
    assert labels_of(library, music / "House/c.opus") == ["Blues", "Jazz"]
    assert labels_of(library, music / "Techno/a.opus") == ["Folk"]
