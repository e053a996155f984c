"""The starter on the example music's classes, and under an owner's names. No database is needed."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from graphtag.engine.links import id_array
from graphtag.engine.starter.labels import GENRES, INSTRUMENTS, LABELS, MOODS
from graphtag.engine.starter.model import UNMEASURED, StarterModel, is_speech, log_classes
from graphtag.inference.starter import make_offer
from graphtag.labels.snapshot import LabelSnapshot, LabelSongs
from graphtag.labels.vocabulary import NO_LABEL, Vocabulary
from graphtag.loaders.audio.decode import excerpts
from graphtag.loaders.features.layout import CLASSES
from graphtag.loaders.features.spectra import Spectra
from graphtag.loaders.features.yamnet import Yamnet
from tests.audio.models import YAMNET, needs_yamnet
from tests.support import CLIPS

pytestmark = needs_yamnet
ROWS = np.arange(len(CLIPS))
IDS = id_array([f"{row:012}" for row in ROWS])
ARTISTS = np.unique([clip.name[:6] for clip in CLIPS], return_inverse=True)[1]
METAL, ELECTRONIC, ORCHESTRAL = (
    np.flatnonzero([clip.name.startswith(artist) for clip in CLIPS]) for artist in ("muld", "lupus", "doug")
)


@cache
def classes():
    yamnet = Yamnet(YAMNET.read_bytes())
    return np.array([yamnet.describe(Spectra(excerpts(str(clip)).samples))[CLASSES] for clip in CLIPS])


def model(scores=None, artists=ARTISTS):
    scores = classes() if scores is None else scores
    return StarterModel(log_classes(scores), np.zeros((len(scores), 0), int), artists)


def offer(kind, given=None, *, tree=None, rejected=None, aliases=None, own_tree=False, starter=None):
    """`given` and `rejected` have the rows of each of the owner's labels."""
    given, rejected, aliases = given or {}, rejected or {}, aliases or {}
    members = {
        name: LabelSongs(IDS[list(given.get(name, []))], IDS[list(rejected.get(name, []))], [], "")
        for name in {*given, *rejected}
    }
    tree = dict.fromkeys(members, ()) | (tree or {})
    labels = LabelSnapshot(kind, "", members, tree, aliases, "")
    vocabulary = Vocabulary.of_labels(kind, tree, aliases)
    return make_offer(starter or model(), IDS, labels, vocabulary, own_tree=own_tree)


def answers(offered, rows):
    return [set(np.array(offered.names)[chosen]) for chosen in offered.scores(rows).chosen]


def test_with_no_labels_every_song_gets_a_genre_a_mood_and_an_instrument():
    genres, tags = offer("genres"), offer("tags")
    assert genres.leads and all(len(song) == 1 for song in answers(genres, ROWS))
    assert answers(genres, METAL) == [{"Metal"}] * len(METAL)
    assert answers(genres, ELECTRONIC) == [{"Electronic"}] * len(ELECTRONIC)
    assert set().union(*answers(genres, ORCHESTRAL)) <= {"Soundtrack", "Classical"}
    moods, instruments = ({label.name for label in labels} for labels in (MOODS, INSTRUMENTS))
    assert all(len(song & moods) == 1 and song & instruments for song in answers(tags, ROWS))
    assert all({"angry", "energetic"} <= song for song in answers(tags, METAL))


def test_only_measured_labels_are_confident():
    offered = offer("tags")
    scores, instruments = offered.scores(ROWS), np.isin(offered.names, [label.name for label in INSTRUMENTS])
    assert scores.confident.any() and not scores.confident[:, instruments].any()
    assert scores.values[:, instruments].max() <= UNMEASURED
    np.testing.assert_allclose(model().scores("genres", ROWS)[:, : len(GENRES)].sum(axis=1), 1)


def test_a_library_of_one_genre_gets_that_genre_and_no_other():
    alone = model(classes()[ELECTRONIC], np.full(len(ELECTRONIC), -1))
    best = alone.scores("genres", np.arange(len(ELECTRONIC))).argmax(axis=1)
    assert [LABELS["genres"][column].name for column in best].count("Electronic") >= len(best) - 1


def test_an_artists_other_songs_count_but_not_their_speech_nor_what_was_not_heard():
    column = [genre.name for genre in GENRES].index("Metal")
    guest = ARTISTS.copy()
    guest[ORCHESTRAL[0]] = ARTISTS[METAL[0]]
    metal = [
        model(artists=artists).scores("genres", ORCHESTRAL[:1])[0, column] for artists in (ARTISTS, guest)
    ]
    assert metal[1] > 2 * metal[0]
    scores = classes().copy()
    scores[METAL[0]], scores[METAL[1], [0, 132]] = np.nan, (0.9, 0.1)
    apart = np.where(np.isin(ROWS, METAL[:2]), -1, ARTISTS)
    assert np.array_equal(
        model(scores).smoothed("genres", METAL[2:]), model(scores, apart).smoothed("genres", METAL[2:])
    )
    assert np.flatnonzero(is_speech(log_classes(scores))).tolist() == [METAL[1]]
    assert answers(offer("genres", starter=model(scores)), METAL[:2]) == [set(), {"Spoken Word"}]
    assert answers(offer("tags", starter=model(scores)), METAL[:2]) == [set(), {"speech"}]


def test_an_owners_tree_gives_the_names_and_nothing_outside_it_is_offered():
    tree = {
        "All": [],
        "Loud": ["All"],
        "Rock": ["Loud"],
        "Rap": ["Loud"],
        "Klassik": ["All"],
        "Crate": ["All"],
    }
    offered = offer("genres", tree=tree, own_tree=True)
    assert offered.names == ["Klassik", "Loud", "Rap", "Rock"]
    assert answers(offered, METAL) == [{"Rock"}] * len(METAL)
    values = offered.scores(ROWS).values
    np.testing.assert_allclose(values[:, 1], values[:, 2] + values[:, 3])


def test_renames_junk_and_rejections_are_followed():
    renamed = offer("genres", tree={"Heavy": []}, aliases={"Metal": "Heavy", "Electronic": NO_LABEL})
    assert answers(renamed, METAL[:1]) == [{"Heavy"}]
    assert not {"Metal", "Electronic", "Techno"} & set(renamed.names)
    first, second = answers(offer("genres", rejected={"Metal": METAL[:1]}), METAL[:2])
    assert (len(first), "Metal" in first, second) == (1, False, {"Metal"})


@pytest.mark.parametrize(
    ("given", "gives_way"),
    [
        ({"Metal": METAL, "Jazz": [0]}, False),
        ({"warm-up": range(10)}, False),
        ({"warm-up": range(3), "peak": range(3, 6)}, True),
        ({"Metal": range(15), "Jazz": range(15, 30)}, True),
    ],
)
def test_it_gives_way_to_a_vocabulary_of_the_owners_own(given, gives_way):
    offered = offer("genres", given)
    extra = {offered.names[column] for column in offered.extra}
    assert not offered.leads and not extra & {*given, "Reggae"}
    assert ("Electronic" not in extra, not extra) == (gives_way, gives_way)


def test_the_prior_follows_the_names_of_the_labels_and_not_their_songs():
    offered = offer("genres", {"metal": [0], "Mine": [1]})
    prior = offered.prior(ROWS)
    assert offered.labels.columns == ["Mine", "metal"]
    assert np.isnan(prior[:, 0]).all() and prior[METAL, 1].min() > 0.5 > prior[ORCHESTRAL, 1].max()
    swapped = replace(offered, labels=offer("genres", {"metal": METAL, "Mine": [0]}).labels)
    assert np.array_equal(swapped.prior(ROWS), prior, equal_nan=True)
