"""The owner's decisions, renames and the genre tree."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from graphtag import Filter, Selection
from graphtag.errors import AmbiguousSongError, InputError, LimitError, NotFoundError
from tests.library.looking import labels_of, names
from tests.support import clip, converted, retag, run

GENRES = ["Deep House", "Tech House", "House", "Zeuhl", None]


@pytest.fixture
def music(library, tmp_path):
    for number, genre in enumerate(GENRES):
        fields = {"title": f"Song {number}", "artist": "AB"[number % 2], "album": f"Album {number // 2}"}
        clip(tmp_path / "music" / f"{number}.opus", number, **fields, **({"genre": genre} if genre else {}))
    library.ingest(tmp_path / "music")
    return tmp_path / "music"


def test_a_rejection_outranks_the_file_and_a_removal_lasts(library, music):
    library.reject("Song 0", genres="deep house")
    library.remove("Song 1", genres="Tech House")
    library.add("Song 2", genres="Disco")
    retag(music / "0.opus", title="Song 0")
    retag(music / "1.opus", title="Song 1", genre="Tech House", mood="new")
    retag(music / "2.opus", title="Song 2")
    library.ingest()
    retag(music / "0.opus", title="Song 0", genre="Deep House")
    library.ingest()
    assert [labels_of(library, f"Song {n}") for n in range(3)] == [[], [], ["Disco"]]
    library.add("Song 0", genres="Deep House")
    assert [(edge.name, edge.rejected) for edge in library.details("Song 0")[0].labels] == [
        ("Deep House", False)
    ]


@pytest.mark.parametrize("action", ["add", "accept", "reject", "remove"])
def test_a_decision_can_be_taken_back_exactly(library, music, action):
    library.reject("Song 1", genres="Zeuhl")
    before = library.details(Selection())
    decision = getattr(library, action)(["Song 1", "Song 3"], genres=["Zeuhl"])
    assert library.details(Selection()) != before
    library.revert(decision)
    assert library.details(Selection()) == before


def test_adding_a_genre_names_the_unrelated_ones_and_the_history_names_the_artist(library, music, caplog):
    caplog.clear()
    library.add(Selection(artist="B"), genres="House")
    library.add(["Song 0", "Song 1"], genres="Deep House", tags="late")
    library.remove("Song 3", genres="Zeuhl")
    library.confirm("Song 0", "genres", "Polka")
    assert [message.split("still have ")[1].split(".")[0] for message in caplog.messages] == [
        "Zeuhl",
        "Tech House",
    ]
    assert [change.summary for change in library.history()] == [
        "Add House for songs by B",
        "Add late, Deep House",
        "Remove Zeuhl from B - Song 3",
        "Confirm Polka for A - Song 0",
    ]


def test_replacing_takes_off_the_other_labels_of_that_kind_as_one_change(library, music):
    library.add("Song 3", tags="mine")
    library.reject("Song 3", genres="Deep House")
    before = library.details(Selection())
    shown = run("label", "add", "Song 2", "Song 3", "--genre", "house", "--replace")
    assert (shown.stdout, shown.stderr) == ("Added House for 2 songs. Removed Zeuhl for 1 song.\n", "")
    assert [(edge.name, edge.rejected) for edge in library.details("Song 3")[0].labels] == [
        ("mine", False),
        ("Deep House", True),
        ("House", False),
    ]
    library.revert()
    assert library.details(Selection()) == before


def test_songs_are_selected_in_one_shared_way(library, music, tmp_path):
    (tmp_path / "two.m3u").write_text("music/1.opus\nmusic/4.opus\nstranger.mp3\n")

    def titles(**conditions):
        return sorted(details.song.title[-1] for details in library.details(Selection(**conditions)))

    assert titles(folder=music) == list("01234")
    assert titles(folder=tmp_path / "mus") == []
    assert titles(playlist=tmp_path / "two.m3u") == list("14")
    assert titles(album="album 1") == list("23")
    assert titles(genre="house") == list("012")
    assert titles(genre="house", artist="A") == list("02")
    with pytest.raises(NotFoundError, match="No song is selected"):
        library.add(Selection(artist="nobody"), tags="x")


def test_a_song_goes_by_id_prefix_path_or_words(library, music):
    song = library.song(music / "3.opus")
    assert library.song(song.id) == library.song(song.id[:6]) == library.song("b - song 3") == song
    with pytest.raises(AmbiguousSongError, match=song.id):
        library.song("song")
    with pytest.raises(NotFoundError, match="No song matches"):
        library.song("nothing like it")


def test_merged_spellings_stay_merged_at_the_next_scan(library, music):
    library.merge("genres", ["deep house", "Tech House"], "House")
    library.merge("genres", "House", "Four to the floor")
    clip(music / "later.opus", 8, title="Later", genre="DEEP-HOUSE")
    library.ingest()
    assert [labels_of(library, song) for song in ("Song 0", "Song 1", "Later")] == [["Four to the floor"]] * 3
    assert library.taxonomy() == {"Electronic": (), "Four to the floor": ("Electronic",), "Zeuhl": ()}
    retag(music / "0.opus", title="Song 0")
    library.ingest()
    assert labels_of(library, "Song 0") == []
    library.merge("genres", "Four to the floor", "House")
    library.add("Song 0", genres="Tech House")
    assert labels_of(library, "Song 0") == ["House"]


def test_merging_a_parent_into_its_child_leaves_a_tree(library, music):
    library.merge("genres", "Electronic", "Deep House")
    tree = library.taxonomy()
    assert (tree["House"], tree["Deep House"], "Electronic" in tree) == ((), ("House",), False)


def test_genres_are_placed_in_the_built_in_tree_in_the_owners_spelling(library, music):
    assert library.taxonomy()["House"] == ("Electronic",)
    assert library.taxonomy()["Zeuhl"] == ()
    library.add("Song 4", genres="ELECTRONIC")
    assert library.taxonomy()["House"] == ("ELECTRONIC",)


def test_the_tree_is_replaced_and_edited_without_losing_memberships(library, music, tmp_path):
    before = library.details(Selection())
    tree = tmp_path / "tree.yaml"
    tree.write_text("Club:\n  - Deep House\n  - Unused\nProg:\n  - Zeuhl\n  - Deep House\n")
    library.set_taxonomy(tree)
    assert library.taxonomy() == {
        **dict.fromkeys(["Club", "House", "Prog", "Tech House"], ()),
        "Deep House": ("Club", "Prog"),
        "Unused": ("Club",),
        "Zeuhl": ("Prog",),
    }
    library.move_genre("tech house", under="Club")
    assert len(library.find(Filter(genres=["Club"]))) == 2
    with pytest.raises(InputError, match=r"cycle.*Club"):
        library.move_genre("Club", under="Tech House")
    assert library.taxonomy()["Club"] == ()
    assert library.details(Selection()) == before


def test_edits_in_neo4j_browser_count_at_once_and_outlast_a_scan(library, music):
    assert "Zeuhl" in {guess.name for guess in library.infer("Song 4", top=0).genres}
    library.query(
        "MATCH (s:Song)-[r:IN_GENRE]->(:Genre {name: 'Zeuhl'}) DELETE r "
        "CREATE (s)-[:IN_GENRE]->(:Genre {name: 'By hand'})"
    )
    assert {guess.stale for guess in library.details("Song 4")[0].guesses if guess.kind == "genres"} == {True}
    library.ingest()
    guessed = {guess.name for guess in library.infer("Song 4", top=0).genres}
    assert "By hand" in guessed
    assert "Zeuhl" not in guessed
    library.query("MATCH (s:Song {title: 'Song 3'}) DETACH DELETE s")
    assert "By hand" not in {guess.name for guess in library.infer("Song 4", top=0).genres}
    assert library.ingest().added == 1


def test_bad_labels_are_refused_and_store_nothing(library, music):
    with pytest.raises(LimitError):
        library.add("Song 4", tags=["fine", "x" * 201])
    with pytest.raises(InputError, match="placeholder"):
        library.add("Song 4", tags="fine", genres="Unknown")
    with pytest.raises(NotFoundError, match="no genre"):
        library.reject("Song 4", genres="Typo")
    assert names(library, "tags") == []
    library.add("Song 4", tags="one; two")
    assert names(library, "tags") == ["one", "two"]


def test_a_merge_can_be_taken_back(library, music):
    library.add("Song 4", genres=["Deep House", "House"])
    library.add("Song 3", genres="Deep House")
    library.reject("Song 1", genres="Deep House")
    before = library.details(Selection())
    for taken in ("house", "Elektronisch"):
        with pytest.raises(InputError, match="label merge"):
            library.rename("genres", "Deep House", taken)
    library.merge("genres", "Deep House", "House")
    later = clip(music / "later.opus", 8, genre="deep-house")
    library.ingest()
    assert {label.name: label.merged for label in library.labels("genres")}["House"] == ("Deep House",)
    assert library.find(Filter(genres=["Deep House"])) == library.find(Filter(genres=["House"]))
    assert library.unmerge("genres", "deep house") == 4
    assert labels_of(library, later) == ["Deep House"]
    assert library.details([details.song for details in before]) == before
    with pytest.raises(NotFoundError, match="not merged"):
        library.unmerge("genres", "Deep House")


def test_a_rejected_genre_takes_its_subgenres_with_it_until_one_is_given(library, music):
    library.reject("Song 0", genres="Electronic")
    retag(music / "0.opus", title="Song 0", genre="Deep House; Tech House; Zeuhl")
    library.ingest()
    assert labels_of(library, "Song 0") == ["Zeuhl"]
    library.add("Song 0", genres="House")
    assert [(edge.name, edge.rejected) for edge in library.details("Song 0")[0].labels] == [
        ("House", False),
        ("Zeuhl", False),
    ]


def test_a_wrong_argument_is_named(library, music):
    for call in (
        lambda: library.labels("genre"),
        lambda: library.merge("genre", "House", "Club"),
        lambda: library.write(tags_to="title"),
        lambda: Filter(only="confident"),
        lambda: Filter(bpm=(120, None)),
    ):
        with pytest.raises(InputError, match="must be"):
            call()
    with pytest.raises(InputError, match="empty"):
        library.add(Selection(folder=""), tags="x")


def test_labels_pass_to_another_encoding_when_the_old_one_is_pruned(library, music):
    library.add("Song 2", tags="mine")
    library.accept("Song 3", tags="mine")
    library.reject("Song 3", genres="House")
    flac = retag(converted(music / "3.opus", ".flac"))
    (music / "3.opus").unlink()
    library.ingest()
    assert [pruned.heir.path for pruned in library.prune(apply=True)] == [str(flac)]
    assert [(edge.name, edge.source, edge.rejected) for edge in library.details(flac)[0].labels] == [
        ("mine", "accepted", False),
        ("House", "owner", True),
        ("Zeuhl", "owner", False),
    ]


def test_writers_in_quick_turns_all_get_the_lock(library):
    library.open()
    before = library.query("MATCH (l:Graphtag) RETURN l.writes AS n")[0]["n"]

    def write(number):
        for _ in range(100):
            with library._ws.db.transaction():
                pass

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(write, range(3)))
    assert library.query("MATCH (l:Graphtag) RETURN l.writes AS n") == [{"n": before + 300}]


def test_a_new_name_that_is_nearly_a_label_gets_a_notice(library, tmp_path, caplog):
    library.ingest(clip(tmp_path / "music" / "a.opus", 0, genre="Classic Rock"), encoder="none", jobs=1)
    caplog.clear()
    library.add(tmp_path / "music" / "a.opus", genres=["Clasic Rock", "classic rock", "Classical"])
    assert caplog.messages == ["'Clasic Rock' is a new genre. Did you mean 'Classic Rock'?"]
