"""Undoing changes from the history, and restoring lost decisions from the spare copy."""

import logging
import random
import shutil
from contextlib import suppress

import pytest

from graphtag import Library, Selection
from graphtag.errors import GraphtagError, InputError, NotFoundError
from graphtag.labels import derive, spare_copy
from graphtag.store import history
from tests.conftest import empty_library
from tests.library.looking import labels_of, names
from tests.support import clip, retag, run, run_json

GENRES = ["Punk Rock", "Rock", "Jazz", "Techno", "Zouk Noir", "House"]
TAGS = ["calm", "loud", "dark"]


@pytest.fixture(scope="module")
def saved(neo4j_server, tmp_path_factory):
    folder = tmp_path_factory.mktemp("history")
    for n in range(8):
        fields = {"genre": GENRES[n], "mood": TAGS[n % 3]} if n < 6 else {}
        clip(folder / "music" / f"{n}.opus", n * 5, title=f"song{n}", artist=f"Band {n}", **fields)
    with empty_library(neo4j_server, folder / "library") as library:
        library.ingest(folder / "music", jobs=1)
        library.infer_all()
        library.export(folder / "saved.graphtag")
    shutil.copytree(folder / "music", folder / "copy")
    return folder


@pytest.fixture
def music(saved, library):
    """Eight songs in the library: six with a genre and a tag, and two with guesses."""
    library.restore(saved / "saved.graphtag")
    yield saved / "music"
    shutil.copytree(saved / "copy", saved / "music", dirs_exist_ok=True)


def tree_and_labels(library):
    return library.taxonomy(), [details.labels for details in library.details(Selection())]


def state(library):
    """Return all label nodes and edges with their properties, in a form that can be compared."""
    edges = library.query(
        "MATCH (a)-[r]->(t:Tag|Genre) "
        "RETURN coalesce(a.id, a.name) AS a, type(r) AS type, t.name AS t, properties(r) AS r"
    )
    nodes = library.query("MATCH (n:Tag|Genre|LabelDecision) RETURN labels(n) AS kind, n")
    return sorted(
        repr({k: sorted(v.items()) if isinstance(v, dict) else v for k, v in row.items()})
        for row in edges + nodes
    )


def change_at_random(library, chance, tree):
    songs = [f"song{n}" for n in chance.sample(range(8), chance.randint(1, 3))]
    kind = chance.choice(["genres", "genres", "tags"])
    one, other, third = chance.sample([*(GENRES if kind == "genres" else TAGS), "Newer", "Newest"], 3)
    deciding = [library.add, library.accept, library.reject, library.remove]
    chance.choice(
        [
            *(lambda decide=decide: decide(songs, **{kind: [one]}) for decide in deciding),
            lambda: library.accept(songs),
            lambda: library.rename(kind, one, other),
            lambda: library.merge(kind, [one, third][: chance.randint(1, 2)], other),
            lambda: library.unmerge(kind, one),
            lambda: library.move_genre(chance.choice(GENRES), chance.sample(GENRES, chance.randint(0, 2))),
            lambda: library.set_taxonomy(tree),
        ]
    )()


@pytest.mark.parametrize("seed", range(3))
def test_undoing_random_changes_gives_back_each_earlier_graph(music, library, tmp_path, seed):
    tree = tmp_path / "tree.yaml"
    tree.write_text("Loud:\n  rock: [Punk Rock]\n  Techno: []\nQuiet: [Jazz, Newer]\n")
    chance, states = random.Random(seed), [state(library)]
    while len(states) < 15:
        try:
            change_at_random(library, chance, tree)
        except GraphtagError:
            assert state(library) == states[-1]
        if len(library.history()) == len(states):
            states.append(state(library))
    for earlier in reversed(states[:-1]):
        undone = library.revert()
        assert state(library) == earlier, undone
    with pytest.raises(NotFoundError, match="nothing left"):
        library.revert()


def test_undo_restores_the_guesses_and_they_are_current_again(music, library):
    (before,) = library.details("song6")
    decision = library.add("song6", genres="Jazz")
    library.infer_all()
    library.revert(decision)
    (after,) = library.details("song6")
    assert [g for g in after.guesses if g.kind == "genres"] == [
        g for g in before.guesses if g.kind == "genres"
    ]
    assert before.guesses and library.status().genres.stale


def test_guesses_are_accepted_one_after_another_unless_the_song_was_decided_since(music, library):
    chosen = {g.name for g in library.details("song7")[0].guesses if g.chosen and g.kind == "genres"}
    library.add("song6", genres="Polka")
    assert library.status().genres.stale
    assert chosen >= {edge.name for edge in library.accept("song7").added if edge.kind == "genres"} != set()
    with suppress(NotFoundError):
        library.accept("song6")
    assert labels_of(library, "song6") == ["Polka"]


def test_a_label_with_very_many_guesses_goes_only_with_them(music, library, monkeypatch):
    monkeypatch.setattr(derive, "_MAX_DELETED_GUESSES", 0)
    library.infer("song6", top=100)
    library.remove("song4", genres="Zouk Noir")
    assert "Zouk Noir" in names(library, "genres")
    library.infer_all()
    assert "Zouk Noir" not in names(library, "genres")


def test_undo_follows_a_rename_and_names_a_change_in_the_way(music, library):
    first = library.add("song6", genres="Jazz")
    second = library.add("song7", genres="Techno")
    library.rename("genres", "Jazz", "Bop Noir")
    library.merge("genres", "Techno", "House")
    library.reject("song7", genres="House")
    with Library() as restarted:
        restarted.revert(first)
    assert labels_of(library, "song6") == [] and labels_of(library, "song2") == ["Bop Noir"]
    with pytest.raises(NotFoundError, match="undone already"):
        library.revert(first)
    before = state(library)
    with pytest.raises(InputError, match=r"change 5 \(Reject House for Band 7 - song7\) is in the way"):
        library.revert(second)
    assert state(library) == before
    library.revert()
    library.revert(second)
    assert labels_of(library, "song7") == [] and labels_of(library, "song3") == ["House"]


def test_a_label_does_not_return_under_a_later_rejection(music, library):
    library.move_genre("Punk Rock", "Rock")
    removal = library.remove("song0", genres="Punk Rock")
    library.reject("song0", genres="Rock")
    with pytest.raises(InputError, match="Reject Rock"):
        library.revert(removal)


def test_edits_by_hand_are_one_change_that_can_be_undone(music, library):
    decision, before = library.add("song6", tags="calm"), tree_and_labels(library)
    library.query("MATCH (t:Tag {name: 'calm'}) SET t.name = 'still', t.colour = 'blue'")
    library.query("MATCH (:Song {title: 'song2'})-[r:IN_GENRE]->() DELETE r")
    library.query("MATCH (s:Song {title: 'song7'}), (g:Genre {name: 'House'}) CREATE (s)-[:IN_GENRE]->(g)")
    library.query(
        "MATCH (a:Genre {name: 'Zouk Noir'}), (b:Genre {name: 'Rock'}) MERGE (a)-[:SUBGENRE_OF]->(b)"
    )
    assert [change.summary for change in library.history()] == [
        "Add calm for Band 6 - song6",
        "Edit in Neo4j",
    ]
    retag(music / "1.opus", title="song1", genre="Rock", mood=["loud", "calm"])
    library.ingest(jobs=1)
    assert [labels_of(library, "song1", "tags"), labels_of(library, "song2")] == [["loud", "still"], []]
    assert "Rock" in library.taxonomy()["Zouk Noir"]
    retag(music / "1.opus", title="song1", genre="Rock", mood="loud")
    library.ingest(jobs=1)
    library.revert(2)
    assert tree_and_labels(library) == before
    assert library.query("MATCH (t:Tag {colour: 'blue'}) RETURN t.name AS name") == [{"name": "calm"}]
    library.revert(decision)
    assert labels_of(library, "song6", "tags") == []


def test_a_cycle_made_by_hand_is_broken_and_reported(music, library, caplog):
    library.query(
        "MATCH (a:Genre {name: 'Electronic'}), (b:Genre {name: 'Techno'}) MERGE (a)-[:SUBGENRE_OF]->(b)"
    )
    with Library() as reopened:
        assert reopened.taxonomy()["Electronic"] == ("Techno",) and reopened.labels("genres")
    assert "formed a cycle" in caplog.text


def test_unmerge_restores_a_rejection_and_the_place_in_the_tree(music, library):
    library.move_genre("Zouk Noir", "Jazz")
    library.move_genre("House", "Zouk Noir")
    library.reject("song3", genres="Zouk Noir")
    before = tree_and_labels(library)
    library.merge("genres", "Zouk Noir", "Techno")
    library.unmerge("genres", "Zouk Noir")
    assert tree_and_labels(library) == before


def test_a_scan_that_blanks_genres_and_a_prune_are_undone_whole(music, library):
    before = [(labels_of(library, f"song{n}"), labels_of(library, f"song{n}", "tags")) for n in range(8)]
    for n in range(3):
        retag(music / f"{n}.opus", title=f"song{n}", artist=f"Band {n}", mood=TAGS[n])
    (music / "4.opus").unlink()
    library.ingest(jobs=1)
    library.prune(apply=True)
    assert [change.songs for change in library.history()] == [3, 1]
    assert "Zouk Noir" not in names(library, "genres")
    library.revert()
    library.revert()
    library.ingest(jobs=1)
    assert [
        (labels_of(library, f"song{n}"), labels_of(library, f"song{n}", "tags")) for n in range(8)
    ] == before
    assert [edge.source for edge in library.details("song0")[0].labels] == ["file", "owner"]
    assert library.song("song4").missing and library.infer("song4").genres


def test_songs_scanned_after_a_merge_follow_their_files_when_it_is_undone(music, library):
    library.merge("genres", "Jazz", "House")
    retag(music / "6.opus", title="song6", genre="Jazz")
    library.ingest(jobs=1)
    library.revert()
    assert labels_of(library, "song6") == labels_of(library, "song2") == ["Jazz"]


def test_the_history_is_bounded_and_in_backups(music, library, tmp_path, monkeypatch):
    monkeypatch.setattr(history, "MAX_ENTRIES", 2)
    for tag in ("one", "two", "three"):
        library.add("song6", tags=tag)
    library.export(tmp_path / "now.graphtag")
    library.restore(tmp_path / "now.graphtag", replace=True)
    assert [row["summary"].split()[1] for row in run_json("history")] == ["two", "three"]
    assert "Add two" in run("history", "undo", "2").stdout
    assert labels_of(library, "song6", "tags") == ["one", "three"]


def decide(library):
    """Make one change of each kind that the spare copy holds."""
    library.add("song6", genres="Jazz", tags="mine")
    library.reject("song7", genres="House")
    library.remove("song0", tags="calm")
    library.rename("genres", "Jazz", "Bop Noir")
    library.merge("genres", "Techno", "House")
    library.move_genre("Zouk Noir", "Rock")
    return tree_and_labels(library)


def test_decisions_that_the_database_lost_are_restored_and_reported(music, library, tmp_path, caplog):
    library.export(tmp_path / "early.graphtag")
    decided, file = decide(library), spare_copy.path(library._ws)
    kept, (was,) = file.read_bytes(), library.query("MATCH (l:Graphtag) RETURN l.restored AS restored")
    library.restore(tmp_path / "early.graphtag", replace=True)
    assert labels_of(library, "song6") == []  # An import is no loss.
    library.query("MATCH (l:Graphtag) SET l.restored = $restored", **was)
    file.write_bytes(kept)
    with caplog.at_level(logging.WARNING, "graphtag"), Library() as reopened:
        assert tree_and_labels(reopened) == decided
        assert reopened.add("song7", tags="later").change == 7
    assert caplog.text.count("has lost its latest changes") == 1


def test_decisions_that_a_backup_has_brought_back_wait_no_longer(music, library, tmp_path):
    decision = library.add("song6", tags="mine")
    library.export(tmp_path / "now.graphtag")
    library.query("MATCH (n) WHERE NOT n:Graphtag DETACH DELETE n")
    library.query("MATCH (l:Graphtag) SET l.step = 0")
    library.close()
    library.restore(tmp_path / "now.graphtag", replace=True)
    library.revert(decision)
    spare_copy.restore_waiting(library._ws)  # as every scan does
    assert labels_of(library, "song6", "tags") == []


def test_a_damaged_copy_of_the_decisions_is_made_anew(music, library):
    library.add("song6", tags="mine")
    spare_copy.path(library._ws).write_bytes(b"\xff" * 5000)
    library.add("song7", tags="too")
    assert b"mine" in spare_copy.path(library._ws).read_bytes()
