"""Libraries with next to nothing in them, and the order in which songs arrive."""

import pytest

from graphtag import Filter, Selection
from graphtag.errors import FormatError, NotEnoughDataError, NotFoundError
from graphtag.inference import catalogue
from tests.audio.models import needs_yamnet
from tests.audio.optional import needs_librosa
from tests.library.looking import edges
from tests.support import CLIPS, clip


@pytest.mark.parametrize("method", ["best", pytest.param("papers", marks=needs_librosa)])
def test_from_no_songs_to_three(library, tmp_path, method, caplog):
    with pytest.raises(NotFoundError, match="graphtag ingest"):
        library.infer("anything", method=method)
    first = clip(tmp_path / "music" / "1.opus", 1)
    library.ingest(first.parent, encoder="none")
    assert library.similar(first) == []
    with pytest.raises(NotEnoughDataError, match="--labels"):
        library.infer_all(method=method)
    library.add(first, genres="Jazz", tags="warm")
    assert library.infer_all(method=method) == []
    with pytest.raises(NotEnoughDataError, match="only labelled song"):
        library.infer(first, method=method)
    for number in (2, 3):
        clip(first.parent / f"{number}.opus", number * 10)
    library.ingest()
    guesses = library.infer_all(method=method)
    assert [[guess.name for guess in (*g.genres, *g.tags)] for g in guesses] == [["Jazz", "warm"]] * 2
    assert not any(guess.confident for g in guesses for guess in (*g.genres, *g.tags))
    assert "only genre" in caplog.text
    with pytest.raises(NotEnoughDataError, match="Label"):
        library.evaluate(method=method)


def test_the_order_of_ingestion_does_not_matter(library):
    def ingest(*parts):
        library.query("MATCH (n) WHERE NOT n:Graphtag DETACH DELETE n")
        for part in parts:
            library.ingest(*part)
        for number, path in enumerate(CLIPS[:8]):
            library.add(path, tags=str(number % 2))
        library.ingest()
        return edges(library, "SIMILAR_TIMBRE"), library.infer_all(top=0)

    assert ingest(CLIPS[:24]) == ingest(CLIPS[12:24], CLIPS[:12])


def test_edges_kept_up_to_date_equal_edges_made_anew(library, tmp_path, monkeypatch):
    monkeypatch.setattr(catalogue, "SMALL", 0)  # as in a large library, which keeps its space
    paths = [
        clip(tmp_path / "music" / f"{n}.opus", n, **({"mood": "ab"[n % 2]} if n % 8 else {}))
        for n in range(30)
    ]
    library.ingest(tmp_path / "music")
    before = edges(library, "SIMILAR_TIMBRE")
    paths[1].unlink()
    for number in range(30, 34):
        clip(tmp_path / "music" / f"{number}.opus", number, mood="a")
    library.remove(paths[2], tags="a")
    library.ingest()
    library.prune(apply=True)
    kept = edges(library, "SIMILAR_TIMBRE"), edges(library, "SIMILAR_RHYTHM")
    assert before != kept[0]
    assert all(edge["weight"] == before[pair]["weight"] for pair, edge in kept[0].items() if pair in before)
    library.query("MATCH (l:Graphtag) SET l.linked_space = null, l.timbre_near = null")
    library.ingest()
    assert (edges(library, "SIMILAR_TIMBRE"), edges(library, "SIMILAR_RHYTHM")) == kept


@pytest.mark.parametrize("label", ["Song", "Tag"])
def test_someone_elses_nodes_are_left_alone(library, label):
    library.query(f"CREATE (:{label} {{name: 'theirs'}})")
    with pytest.raises(FormatError, match=f":{label} nodes"):
        library.ingest(CLIPS[0])
    assert library.query("MATCH (n) RETURN n") == [{"n": {"name": "theirs"}}]


def test_a_song_deleted_by_hand_comes_back_with_its_edges(library):
    library.ingest(*CLIPS[:4])
    before = edges(library, "SIMILAR_TIMBRE")
    for doomed in ("MATCH (s:Song) WITH s LIMIT 1", "MATCH (s:Song)"):
        library.query(f"{doomed} DETACH DELETE s")
        library.ingest()
        assert edges(library, "SIMILAR_TIMBRE") == before


@needs_yamnet
def test_with_no_labels_the_starter_guesses_and_then_the_owners_labels_take_over(library):
    library.ingest(*CLIPS[::3])
    for tag, advice in (("Calm", "infer --all"), ("unheard", "label list")):
        with pytest.raises(NotFoundError, match=advice):
            library.find(Filter(tags=[tag]))
    guesses = library.infer_all()
    assert len(guesses) == 16
    assert all(g.method == "starter" and any(one.chosen for one in g.genres) and g.tags for g in guesses)
    assert library.query("MATCH ()-[r:INFERRED_GENRE|INFERRED_TAG]->() RETURN DISTINCT r.method AS m") == [
        {"m": "starter"}
    ]
    assert (library.status().genres.labelled, library.status().genres.guessed) == (0, 16)
    assert library.rank("genres", "classical", 1)[0].score > 0.5
    assert library.explain(guesses[0].song, "Classical")[0].reasons[0].source == "starter"
    first = library.add(guesses[0].song, genres="Classical")
    after = {
        g.song.id: {one.name: one.score for one in g.genres} for g in library.infer_all(top=0, dry_run=True)
    }
    library.revert(first)
    for guess in guesses[1:]:
        assert all(
            after[guess.song.id][one.name] > one.score - 1e-3
            for one in guess.genres
            if one.name == "Classical"
        )
    for name, some in (("Battle", guesses[:3]), ("Space", guesses[8:11])):
        library.add([guess.song for guess in some], genres=name)
    same_artist = [
        g for g in library.infer_all() if g.song.artist in (guesses[0].song.artist, guesses[8].song.artist)
    ]
    assert {g.genres[0].name for g in same_artist if g.genres} <= {"Battle", "Space"}


@needs_yamnet
def test_many_songs_by_a_few_artists_do_not_undo_what_the_starter_knew_of_the_others(library, tmp_path):
    def scores():
        guesses = library.infer_all(kind="genres", top=0, dry_run=True)
        new = [guess for guess in guesses if guess.song.artist not in genres]
        return new, {(g.song.id, one.name): one.score for g in new for one in g.genres}

    genres = {"lupusmechanicus": "Electronic", "maxstack": "Classical", "muldjord": "Rock", "sectoid": "Rock"}
    for number, path in enumerate(CLIPS):
        artist = path.name.partition("-")[0]
        clip(tmp_path / "music" / path.name, number, artist=artist if artist in genres else path.stem)
    library.ingest(tmp_path / "music")
    _, before = scores()
    for artist, genre in genres.items():
        library.add(Selection(artist=artist), genres=genre)
    guesses, after = scores()
    assert [guess.uncalibrated for guess in guesses] == [["genres"]] * 16
    assert all(after[pair] > before[pair] - 1e-3 for pair in before if pair[1] in genres.values())
