import numpy as np
import pytest

from graphtag.engine.neighbours import nearest, weight
from graphtag.engine.protocol import Rows
from graphtag.engine.space import Space
from graphtag.errors import InputError
from tests.engine.libraries import library, placed


def test_the_nearest_songs_share_a_genre():
    songs = library()
    for by in ("timbre", "rhythm", "overall"):
        near = nearest(songs.points[by], songs.points[by], 5, exclude=np.arange(240))
        assert (songs.genres[near.rows] == songs.genres[:, None]).mean() > 0.7


def test_similarity_is_exactly_symmetric_and_the_same_alone_as_in_bulk():
    timbre = library().points["timbre"]
    weights = weight(timbre @ timbre.T)
    assert np.array_equal(weights, weights.T)
    assert np.array_equal(weight(timbre @ timbre[7]), weights[7])
    assert 0 < weights.min() < weights.max() <= 1


def test_rhythm_hears_only_rhythm_and_an_encoder_joins_timbre():
    songs = library()
    other = placed(songs.features | {"timbre_a": songs.features["timbre_a"][::-1]})
    encoded = placed(songs.features | {"encoder": np.random.default_rng(0).normal(size=(240, 300))})
    for points in (other, encoded):
        assert not np.allclose(points["timbre"][:, :5], songs.points["timbre"][:, :5], atol=0.1)
    assert np.array_equal(other["rhythm"], songs.points["rhythm"])


def test_the_descriptors_stand_in_for_an_embedding_that_a_song_lacks():
    songs = library()
    embedding = np.tanh(
        songs.features["timbre_a"]
        @ np.random.default_rng(0).normal(size=(songs.features["timbre_a"].shape[1], 50))
    )
    partly = np.where(np.arange(240)[:, None] % 3, embedding, np.nan)
    space = Space().fit(songs.features | {"encoder": partly})
    whole, filled = (
        space.transform(songs.features | {"encoder": block})["timbre"] for block in (embedding, partly)
    )
    assert np.array_equal(whole[1::3], filled[1::3])
    assert ((filled[::3] @ whole.T).argmax(axis=1) == np.arange(0, 240, 3)).mean() > 0.95
    assert "encoder" not in Space().fit(songs.features | {"encoder": partly * np.nan}).blocks


def test_units_do_not_matter():
    songs = library()
    rescaled = placed({name: block * 1000 + 5 for name, block in songs.features.items()})["overall"]
    overall = songs.points["overall"]
    assert np.allclose(rescaled @ rescaled.T, overall @ overall.T, atol=0.005)


def test_a_stored_space_places_songs_alike():
    songs = library()
    restored = Space.from_state(Space().fit(songs.features).state())
    for name, points in restored.transform(Rows(songs.features, [3, 9])).items():
        assert points.dtype == np.float32
        assert np.allclose(points, songs.points[name][[3, 9]], atol=0.1 if name == "signature" else 1e-3)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("rows", [[0], [0, 0], [0, 5], [0, 0, 5], [0, 5, 9]])
def test_tiny_libraries_have_finite_points(rows):
    features = library().features
    points = Space().fit(Rows(features, rows)).transform(features)
    assert all(np.isfinite(part).all() and part.shape[1] > 0 for part in points.values())


def test_unusable_features_are_named():
    matrix = np.ones((4, 3))
    with pytest.raises(InputError, match="NaN"):
        Space().fit(matrix * np.nan)
    with pytest.raises(InputError, match="a row for each song"):
        Space().fit({"timbre_a": matrix, "rhythm_a": matrix[:2]})
    with pytest.raises(InputError, match="fitted with 3 values"):
        Space().fit(matrix).transform(matrix[:, :2])
