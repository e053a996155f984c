"""What artists are known for, as evidence for guesses."""

import pytest

from graphtag import Selection
from tests.conftest import empty_library
from tests.library.test_guesses import scores_of
from tests.support import ROOT, clip, run

# The sound is all one composer's, so only the table can tell these artists apart.
ARTISTS = {
    "Anvil": ("finnish death metal", "melodic death metal"),
    "Brook": ("bebop", "seen live"),
    "Cinder": ("bebop", "hard bop"),
    "Dune": ("seen live",),
    "Ember": (),
}


@pytest.fixture(scope="module")
def styled(neo4j_server, tmp_path_factory):
    """Two songs by each artist, with no labels and no encoder."""
    folder = tmp_path_factory.mktemp("styled")
    for number in range(10):
        artist = list(ARTISTS)[number % 5]
        clip(folder / "music" / f"{number}.opus", 8 + number, artist=artist, title=f"{artist} {number // 5}")
    rows = [f"{artist},{style}" for artist, styles in ARTISTS.items() for style in styles]
    (folder / "world.csv").write_text("\n".join(["artist,genre", *rows]))
    with empty_library(neo4j_server, folder / "library") as library:
        assert library.ingest(folder / "music", artist_genres=folder / "world.csv", encoder="none").can_guess
        yield library


@pytest.fixture
def labelled(styled):
    """The owner calls what Cinder plays by a name of their own."""
    styled.add(Selection(artist="Cinder"), genres="Smoke")
    styled.add(Selection(artist="Anvil"), genres="Loud")
    yield styled
    styled.revert()
    styled.revert()


def test_with_no_labels_styles_give_specific_genres_and_are_no_labels(styled):
    assert "graphtag fill" in styled.status().advice[0]
    assert "nothing to guess them from" in run("infer", "--artist", "Ember").stderr
    guesses = {guess.song.artist: guess for guess in styled.infer_all()}
    assert guesses.keys() == {"Anvil", "Brook", "Cinder"}
    assert [one.name for one in guesses["Anvil"].genres if one.confident] == ["Metal"]
    assert "Death Metal" in [one.name for one in guesses["Anvil"].genres if one.chosen]
    assert [one.name for one in guesses["Brook"].genres if one.chosen] == ["Jazz", "Bebop"]
    assert styled.status().genres.labelled == 0
    assert not any(label.known for label in styled.labels())


def test_explain_names_the_styles_and_their_source(styled):
    (why,) = styled.explain("Anvil 0")
    (reason,) = why.reasons
    assert reason.source == "styles"
    assert reason.weight > 0
    assert "finnish death metal, melodic death metal (world.csv)" in reason.text


def test_a_style_is_learned_in_the_owners_words_and_walks_pass_through_it(labelled):
    brook, ember = (scores_of(labelled.infer(song, top=0)) for song in ("Brook 0", "Ember 0"))
    assert brook["Smoke"] > max(1.5 * brook["Loud"], 5 * ember["Smoke"])
    (why,) = labelled.explain("Brook 0", "Smoke")
    through_style = [
        path for path, steps in zip(why.paths, why.steps, strict=True) if "style: bebop" in steps
    ]
    assert [path[0].artist for path in through_style] == ["Cinder"]
    example = (ROOT / "cypher/examples/13-through-a-style.cypher").read_text()
    assert [(row["artist"], row["style"], row["your_genre"]) for row in labelled.query(example)] == [
        ("Brook", "bebop", "Smoke")
    ]


def test_the_subgraph_gives_the_scores_of_the_whole_library(labelled):
    guesses = [guess for guess in labelled.infer_all(top=0, dry_run=True) if not guess.further]
    assert len(guesses) == 6
    for guess in guesses:
        alone = labelled.infer(guess.song, top=0, dry_run=True)
        assert scores_of(alone) == pytest.approx(scores_of(guess), abs=1e-4)


def test_a_style_added_by_hand_makes_guesses_stale_and_counts(styled):
    styled.infer_all()
    styled.query("MATCH (a:Artist {name: 'Ember'}) CREATE (a)-[:KNOWN_FOR]->(:Style {name: 'Roots Reggae'})")
    assert styled.status().genres.stale == 6
    assert "out of date)" in run("find", "--genre", "Jazz").stdout
    assert styled.infer("Ember 0").genres[0].name == "Reggae"
