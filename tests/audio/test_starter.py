"""The zero-shot model (the starter) on the example music, and under an owner's names, with no database."""

from functools import cache

import numpy as np

from graphtag.engine.best import GraphLabeller
from graphtag.engine.zero_shot import (
    GENRES,
    INSTRUMENTS,
    LABELS,
    UNMEASURED,
    ZeroShotModel,
    is_speech,
    song_logits,
)
from graphtag.inference.dataset import columns_with_zero_shot
from graphtag.labels.vocabulary import NO_LABEL, Vocabulary
from graphtag.loaders.audio.decode import excerpts
from graphtag.loaders.features.layout import CLASSES
from graphtag.loaders.features.spectra import Spectra
from graphtag.loaders.features.yamnet import Yamnet
from tests.audio.models import YAMNET, needs_yamnet
from tests.engine.libraries import library
from tests.support import CLIPS

pytestmark = needs_yamnet
ROWS = np.arange(len(CLIPS))
ARTISTS = np.unique([clip.name[:6] for clip in CLIPS], return_inverse=True)[1]
METAL, ELECTRONIC, ORCHESTRAL = (
    np.flatnonzero([clip.name.startswith(artist) for clip in CLIPS]) for artist in ("muld", "lupus", "doug")
)


@cache
def classes():
    yamnet = Yamnet(YAMNET.read_bytes())
    return np.array([yamnet.describe(Spectra(excerpts(str(clip)).samples))[CLASSES] for clip in CLIPS])


def probabilities(kind, scores=None, artists=ARTISTS):
    songs = song_logits(classes() if scores is None else scores), np.zeros((len(artists), 0), int), artists
    return ZeroShotModel.fit(*songs).probabilities(kind, *songs)


def columns(kind, own=(), *, tree=None, aliases=None, own_tree=False):
    tree = dict.fromkeys(own, ()) | (tree or {})
    return columns_with_zero_shot(
        own, tree, Vocabulary.of_labels(kind, tree, aliases or {}), own_tree=own_tree
    )


def scores(offered, rejected=None, class_scores=None):
    """Score the songs by the default method with only the starter. `rejected` is a row and a name."""
    Y = np.zeros((len(ROWS), len(offered.names)), np.int8)
    if rejected:
        Y[rejected[0], offered.names.index(rejected[1])] = -1
    X = library(len(ROWS)).points | {"artist": ARTISTS, "prior": probabilities(offered.kind, class_scores)}
    return GraphLabeller(offered.parents, prior_columns=offered.zero_shot_matrix()).fit(X, Y).score(X)


def chosen_guesses(offered, rows, **options):
    return [set(np.array(offered.names)[chosen]) for chosen in scores(offered, **options).chosen[rows]]


def test_with_no_labels_every_song_gets_a_genre_and_tags():
    genres, tags = columns("genres"), columns("tags")
    assert all(len(song) == 1 for song in chosen_guesses(genres, ROWS))
    assert chosen_guesses(genres, METAL) == [{"Metal"}] * len(METAL)
    assert chosen_guesses(genres, ELECTRONIC) == [{"Electronic"}] * len(ELECTRONIC)
    assert set().union(*chosen_guesses(genres, ORCHESTRAL)) <= {"Soundtrack", "Classical"}
    assert all(chosen_guesses(tags, ROWS))
    assert all({"angry", "energetic"} <= song for song in chosen_guesses(tags, METAL))


def test_only_measured_labels_are_confident():
    tags = columns("tags")
    result, instruments = scores(tags), np.isin(tags.names, [label.name for label in INSTRUMENTS])
    assert result.confident.any() and not result.confident[:, instruments].any()
    assert result.values[:, instruments].max() <= UNMEASURED
    assert probabilities("genres")[:, : len(GENRES)].sum(axis=1).max() < 1.001


def test_a_library_of_one_genre_gets_that_genre_or_its_neighbour():
    best = probabilities("genres", classes()[ELECTRONIC], np.full(len(ELECTRONIC), -1)).argmax(axis=1)
    names = [LABELS["genres"][column].name for column in best]
    assert names.count("Electronic") >= len(best) - 1
    assert set(names) <= {"Electronic", "Ambient"}


def test_an_artists_other_songs_count_unless_they_are_speech_or_lack_class_scores():
    column = [genre.name for genre in GENRES].index("Metal")
    guest = ARTISTS.copy()
    guest[ORCHESTRAL[0]] = ARTISTS[METAL[0]]
    metal = [probabilities("genres", artists=artists)[ORCHESTRAL[0], column] for artists in (ARTISTS, guest)]
    assert metal[1] > 2 * metal[0]
    class_scores = classes().copy()
    class_scores[METAL[0]], class_scores[METAL[1], [0, 132]] = np.nan, (0.9, 0.1)
    apart = np.where(np.isin(ROWS, METAL[:2]), -1, ARTISTS)
    np.testing.assert_allclose(
        *(probabilities("genres", class_scores, artists)[METAL[2:]] for artists in (ARTISTS, apart))
    )
    assert np.flatnonzero(is_speech(song_logits(class_scores))).tolist() == [METAL[1]]
    assert chosen_guesses(columns("genres"), METAL[:2], class_scores=class_scores) == [set(), {"Spoken Word"}]
    assert chosen_guesses(columns("tags"), METAL[:2], class_scores=class_scores) == [set(), {"speech"}]


def test_an_owners_tree_gives_the_names_and_nothing_outside_it_is_offered():
    tree = {
        "All": [],
        "Loud": ["All"],
        "Rock": ["Loud"],
        "Rap": ["Loud"],
        "Klassik": ["All"],
        "Crate": ["All"],
    }
    offered = columns("genres", tree=tree, own_tree=True)
    assert offered.names == ["Klassik", "Loud", "Rap", "Rock"]
    assert chosen_guesses(offered, METAL) == [{"Rock"}] * len(METAL)
    values = scores(offered).values
    np.testing.assert_allclose(values[:, 1], values[:, 2] + values[:, 3], rtol=1e-5)


def test_renames_junk_and_rejections_are_followed():
    renamed = columns("genres", tree={"Heavy": []}, aliases={"Metal": "Heavy", "Electronic": NO_LABEL})
    assert chosen_guesses(renamed, METAL[:1]) == [{"Heavy"}]
    assert not {"Metal", "Electronic", "Techno"} & set(renamed.names)
    first, second = chosen_guesses(columns("genres"), METAL[:2], rejected=(METAL[0], "Metal"))
    assert (len(first), "Metal" in first, second) == (1, False, {"Metal"})


def test_the_owners_labels_come_first_and_keep_their_spelling():
    offered = columns("genres", ["Mine", "metal"])
    assert offered.names[:2] == ["Mine", "metal"] and "Metal" not in offered.names
    prior = probabilities("genres") @ offered.zero_shot_matrix()
    assert not prior[:, 0].any() and prior[METAL, 1].min() > 0.5 > prior[ORCHESTRAL, 1].max()
