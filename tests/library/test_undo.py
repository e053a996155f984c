"""An undo happens whole or is refused, and what graphtag wrote never becomes a source's own label."""

import mutagen
import pytest

from graphtag import Filter, Selection, Source
from graphtag.errors import InputError
from tests.library.looking import labels_of, rekordbox, table
from tests.support import clip, retag


def genre_field(path):
    return mutagen.File(path).get("genre", [])


def set_genre(path, *values):
    """Change the genre as a tag editor would, which leaves the other fields."""
    audio = mutagen.File(path)
    audio["genre"] = list(values)
    audio.save()


def annotations(library, song):
    (details,) = library.details(song)
    return {(edge.name, "rejected" if edge.rejected else edge.source) for edge in details.labels}


def guess(library, path, genre):
    """Store a confident guess, which so small a library would not earn."""
    library.infer_all()
    library.query(
        "MATCH ()-[r:INFERRED_GENRE]->() WITH collect(r) AS old, head(collect(r.model_version)) AS v "
        "FOREACH (r IN old | DELETE r) WITH v MATCH (s:Song {path: $path}), (g:Genre {name: $genre}) "
        "CREATE (s)-[:INFERRED_GENRE {score: 0.97, chosen: true, confident: true, model_version: v}]->(g)",
        path=str(path),
        genre=genre,
    )


@pytest.fixture
def scan(library, tmp_path):
    """Return a function that scans songs with these genres, and returns their files."""

    def scan(*genres):
        paths = [
            clip(tmp_path / "music" / f"{n}.opus", n, **({"genre": genre} if genre else {}))
            for n, genre in enumerate(genres)
        ]
        library.ingest(tmp_path / "music", jobs=1, encoder="none")
        return paths

    return scan


def test_a_decision_that_was_written_is_undone_only_after_the_write(library, scan):
    added, merged, _ = paths = scan("Jazz", "Rap", "Hip-Hop")
    before = [path.read_bytes() for path in paths], library.details(Selection())
    changes = library.add(added, genres="Soul"), library.tidy()
    library.write(own=True, apply=True)
    assert (genre_field(added), genre_field(merged)) == (["Jazz", "Soul"], ["Hip-Hop"])
    for change in changes:
        with pytest.raises(InputError, match=r"change w1 \(Write to files\) is in the way"):
            library.revert(change)
    for change in ("w1", *changes):
        library.revert(change)
    assert ([path.read_bytes() for path in paths], library.details(Selection())) == before


def test_a_written_label_does_not_count_as_the_files_or_a_collections(library, scan, tmp_path):
    added, merged, _ = scan("Jazz", "Rap", "Hip-Hop")
    labels = table(tmp_path / "labels.csv", f"{added},,Soul")
    library.ingest(labels=labels)
    library.merge("genres", "Rap", "Hip-Hop")
    library.write(own=True, apply=True)
    xml = rekordbox(tmp_path / "all.xml", added, "Jazz, Soul")
    library.ingest(sources=[Source("rekordbox", str(xml))])
    assert annotations(library, added) == {
        ("Jazz", "file"),
        ("Jazz", f"rekordbox:{xml}"),
        ("Soul", f"table:{labels}"),
    }
    library.forget(labels)
    library.unmerge("genres", "Rap")
    assert (labels_of(library, added), labels_of(library, merged)) == (["Jazz"], ["Rap"])


def test_a_collections_own_label_stays_its_own_when_it_moves_after_a_write(library, scan, tmp_path):
    song, _ = scan("", "Jazz")
    xml = rekordbox(tmp_path / "all.xml", song, "House")
    library.ingest(sources=[Source("rekordbox", str(xml))])
    library.write(own=True, apply=True)
    library.forget(xml)
    assert labels_of(library, song) == []
    library.ingest(sources=[Source("rekordbox", str(xml.rename(tmp_path / "moved.xml")))])
    assert labels_of(library, song) == ["House"]


def test_a_written_subgenre_stays_a_guess_whatever_other_songs_are_given(library, scan):
    song, example, other = scan("Rock", "Blues Rock", "")
    guess(library, song, "Blues Rock")
    library.write(apply=True)
    assert genre_field(song) == ["Rock", "Blues Rock"]
    retag(example)
    library.ingest()
    library.add(other, genres="Blues Rock")
    library.ingest()
    library.keep("genres", "Blues Rock")
    assert labels_of(library, song) == ["Rock"]


def test_a_file_that_returns_after_a_prune_brings_back_labels_but_no_guess(library, scan, tmp_path):
    guessed, own, _ = scan("", "", "House")
    library.add(own, genres="Soul")
    guess(library, guessed, "House")
    library.write(own=True, apply=True)
    away = [path.rename(tmp_path / path.name) for path in (guessed, own)]
    library.ingest()
    assert len(library.prune(apply=True)) == 2
    retag(away[0].rename(guessed), genre="House")
    away[1].rename(own)
    library.ingest()
    assert (labels_of(library, guessed), labels_of(library, own)) == ([], ["Soul"])


def test_an_undone_decision_leaves_what_the_file_says_now(library, scan):
    rejected, removed, _ = scan("Pop", "Ska", "Synthpop")
    decisions = library.reject(rejected, genres="Synthpop"), library.remove(removed, genres="Ska")
    set_genre(rejected, "Synthpop")
    retag(removed)
    library.ingest()
    for decision in decisions:
        library.revert(decision)
    assert (annotations(library, rejected), annotations(library, removed)) == ({("Synthpop", "file")}, set())
    assert library.write(own=True) == []


def test_writes_to_one_file_are_undone_from_the_last_one_back(library, scan):
    song, other = scan("", "House")
    before = song.read_bytes()
    guess(library, song, "House")
    library.write(apply=True)
    library.add(song, genres="Soul")
    library.write(own=True, apply=True)
    library.add(other, genres="Dub")
    library.write(other, own=True, apply=True)
    with pytest.raises(InputError, match="run w2 has written to its files since"):
        library.undo(1)
    library.undo("w2")
    library.undo(1)
    assert (song.read_bytes(), genre_field(other)) == (before, ["House", "Dub"])


def test_undo_takes_no_other_copy_of_a_song_for_the_written_file(library, scan, tmp_path):
    (original,) = scan("Metal")
    copy = clip(original.with_name("copy.opus"), 0, title="Copy")
    library.ingest(jobs=1)
    library.fill(apply=True)
    away = copy.rename(tmp_path / "away.opus")
    assert "is gone" in library.undo()[0].problem
    moved = original.rename(original.with_name("moved.opus")), away.rename(copy.with_name("returned.opus"))
    library.ingest(jobs=1)
    library.undo()
    assert list(map(genre_field, moved)) == [["Metal"], []]


def test_a_tag_that_is_written_with_a_respelled_genre_keeps_its_source(library, scan, tmp_path):
    song, *_ = scan("hard-rock", "Hard Rock", "Hard Rock")
    labels = table(tmp_path / "labels.csv", f"{song},gloomy,Rock")
    library.ingest(labels=labels)
    library.fill(moods=True, apply=True)
    assert (genre_field(song), mutagen.File(song)["mood"]) == (["Hard Rock"], ["gloomy"])
    library.forget(labels)
    set_genre(song, "Hard Rock", "Rock")  # Rock was not written, so it is a person's.
    library.ingest()
    assert annotations(library, song) == {("Hard Rock", "file"), ("Rock", "file")}


@pytest.mark.parametrize("rejected_first", [False, True])
def test_a_move_under_a_rejected_genre_leaves_the_later_decision(library, scan, rejected_first):
    song, _ = scan("", "Zeuhl")
    steps = [lambda: library.add(song, genres="Kobaian"), lambda: library.reject(song, genres="Zeuhl")]
    for step in reversed(steps) if rejected_first else steps:
        step()
    both = annotations(library, song)
    library.move_genre("Kobaian", "Zeuhl")
    found = [match.song.path for match in library.find(Filter(genres=["Zeuhl"], only="known"))]
    assert annotations(library, song) == {("Kobaian", "owner") if rejected_first else ("Zeuhl", "rejected")}
    assert (str(song) in found) == rejected_first
    library.revert()
    assert annotations(library, song) == both


def test_a_merge_takes_no_label_from_a_song_that_lacked_the_other(library, scan):
    rejected, removed, denied = scan("Hip-Hop", "Rap; Hip-Hop", "Rap")
    library.reject(rejected, genres="Rap")
    library.remove(removed, genres="Hip-Hop")
    library.reject(denied, genres="Hip-Hop")
    library.merge("genres", "Rap", "Hip-Hop")
    assert [labels_of(library, song) for song in (rejected, removed, denied)] == [
        ["Hip-Hop"],
        ["Hip-Hop"],
        [],
    ]


def test_of_a_file_and_a_collection_the_one_that_changed_last_counts(library, scan, tmp_path):
    song, _ = scan("House", "Jazz")
    xml = rekordbox(tmp_path / "all.xml", song, "House")
    library.ingest(sources=[Source("rekordbox", str(xml))])
    retag(song)
    library.ingest()
    assert labels_of(library, song) == ["House"]  # An emptied field says nothing new.
    set_genre(song, "Garage")
    library.ingest()
    assert (labels_of(library, song), library.write(own=True)) == (["Garage"], [])
    for genre in ("Garage", "Techno"):
        rekordbox(xml, song, genre)
        library.ingest()
    library.write(own=True, apply=True)
    assert genre_field(song) == ["Techno"]
    library.undo()
    assert (genre_field(song), labels_of(library, song)) == (["Garage"], ["Techno"])


def test_one_recording_on_two_albums_is_on_both_and_each_file_keeps_its_genre(library, tmp_path):
    def release(name, year, genre, track, other, **more):
        fields = {"artist": "Band", "album": name, "date": year, "genre": genre, **more}
        clip(tmp_path / "music" / name / "other.opus", other, tracknumber="5", **fields)
        return clip(tmp_path / "music" / name / "hit.opus", 0, title="Hit", tracknumber=track, **fields)

    def places():
        query = "MATCH (:Song {title: 'Hit'})-[on:ON_ALBUM]->(a) RETURN a.title AS album, on.track AS track"
        return {(row["album"], row["track"]) for row in library.query(query)}

    best_of, studio = release("Best", "2001", "Pop", "9", 1), release("Studio", "1972", "Soul", "2", 2)
    library.ingest(tmp_path / "music", jobs=1, encoder="none")
    hit = library.song(best_of)
    assert (hit.year, hit.album, places()) == (1972, "Studio", {("Best", 9), ("Studio", 2)})
    assert [len(library.details(Selection(album=album))) for album in ("Best", "Studio")] == [2, 2]
    library.add(hit, genres="Funk")
    library.write(own=True, apply=True)
    assert (genre_field(best_of), genre_field(studio)) == (["Pop", "Funk"], ["Soul", "Funk"])
    studio.unlink()
    library.ingest()
    assert (library.song(hit.id).year, places()) == (2001, {("Best", 9)})


def test_a_refusal_is_in_the_history_and_follows_a_rename(library, scan):
    scan("Rap", "Hip-Hop", "Hip-Hop")
    (proposal,) = library.proposals()
    library.refuse(proposal.id)
    (refusal,) = library.history()
    library.rename("genres", "Hip-Hop", "Hip Hop Music")
    assert (refusal.summary, library.proposals()) == ("Refuse to tidy Rap", [])
    library.revert(refusal)
    assert [proposal.name for proposal in library.proposals()] == ["Rap"]


def test_an_undo_that_would_make_a_cycle_or_orphan_a_name_is_refused(library, scan):
    song, *_ = scan("", "Hard Rock", "Jazz")
    library.move_genre("Hard Rock")
    library.move_genre("Rock", "Hard Rock")
    library.rename("genres", "Jazz", "Bop Noir")
    library.add(song, genres="Bop Noir")
    for id, in_the_way in ((1, "Move Rock under Hard Rock"), (3, "Add Bop Noir")):
        with pytest.raises(InputError, match=in_the_way):
            library.revert(id)
    assert [change.id for change in library.history() if not change.undone] == [1, 2, 3, 4]
