import subprocess
import sys

import joblib
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn.metrics import roc_auc_score

from graphtag.engine.best import GraphLabeller
from graphtag.engine.hierarchy import implied, most_specific
from graphtag.engine.protocol import Rows
from graphtag.errors import InputError, NotEnoughDataError
from graphtag.evaluation.metrics import calibration_error
from tests.engine.libraries import library, placed

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def first_of_each(songs, counts):
    """Songs of the taught artists, as far as possible one an artist."""
    order = np.argsort(np.arange(len(songs.genres)) % 4, kind="stable")
    rows = [order[(songs.genres[order] == j) & songs.taught[order]][:n] for j, n in enumerate(counts)]
    return np.isin(np.arange(len(order)), np.concatenate(rows))


def accuracy(songs, model):
    return (model.score(songs.points).values.argmax(axis=1) == songs.genres)[~songs.taught].mean()


def test_it_labels_other_artists():
    songs = library()
    model = songs.fit(songs.labels())
    scores, test = model.score(songs.points), ~songs.taught
    assert model.calibrated
    assert (model.predict(songs.points) == songs.truth)[test].all(axis=1).mean() > 0.9
    assert scores.confident[test].any(axis=1).mean() > 0.5
    assert songs.truth[test][scores.confident[test]].mean() > 0.95


def test_scores_are_probabilities():
    songs = library(1000, apart=0.35)
    scores, test = songs.fit(songs.labels()).score(songs.points), ~songs.taught
    truth, values, chosen = songs.truth[test], scores.values[test], scores.chosen[test]
    assert 0.4 < truth[chosen].mean() < 0.85
    assert calibration_error(truth, values, chosen, np.ones((1, len(truth))))[0] < 0.07


def test_labels_that_only_name_artists_earn_no_confidence():
    songs = library()
    Y = (np.random.default_rng(0).integers(2, size=60)[songs.artists, None] == [0, 1]) & songs.taught[:, None]
    model = songs.fit(Y)
    assert model.score(songs.points).confident[~songs.taught].any(axis=1).mean() < 0.05
    assert roc_auc_score(Y[model.states, 0], model.held_out().values[:, 0]) < 0.7


def test_held_out_scores_do_not_follow_the_artists_own_labels():
    songs = library()
    Y = songs.labels()
    Y[songs.artists == 0] = [0, 1, 0, 0]
    assert (songs.fit(Y).held_out().values[:4].argmax(axis=1) == 0).all()


def test_three_examples_a_genre_are_enough_for_guesses():
    songs = library()
    model = songs.fit(songs.labels(first_of_each(songs, [3] * 4)))
    scores = model.score(songs.points)
    assert accuracy(songs, model) > 0.8
    assert not model.calibrated
    assert songs.truth[scores.confident].mean() > 0.95


def test_skewed_labels_do_not_drown_the_rare_genres():
    songs = library()
    assert accuracy(songs, songs.fit(songs.labels(first_of_each(songs, [28, 28, 3, 3])))) > 0.85


def test_one_tag_and_nothing_else_still_ranks_the_library():
    songs = library()
    Y = songs.labels(first_of_each(songs, [10]))
    model = songs.fit(Y)
    values = model.score(songs.points).values[~songs.taught]
    assert roc_auc_score(songs.genres[~songs.taught] == 0, values[:, 0]) > 0.95
    assert np.median(values[:, 0]) < 0.3
    assert not values[:, 1:].any()
    assert not model.calibrated


def test_one_artist_cannot_calibrate():
    songs = library()
    model = GraphLabeller().fit(songs.points, songs.labels(), groups=np.zeros(240, int))
    assert accuracy(songs, model) > 0.85
    assert not model.calibrated


def test_a_genre_with_no_labels_gets_not_sure():
    songs = library()
    scores = songs.fit(songs.labels(songs.taught & (songs.genres != 3))).score(songs.points)
    assert scores.unsure[songs.genres == 3].mean() > 0.7
    assert scores.confident[songs.genres == 3].any(axis=1).mean() < 0.1
    assert scores.unsure[songs.genres != 3].mean() < 0.25


@pytest.mark.parametrize("also_labelled", [False, True])
def test_a_rejection_lowers_the_label_for_like_songs(also_labelled):
    songs = library()
    Y, row = songs.labels(), int(np.flatnonzero(~songs.taught & (songs.genres == 0))[0])
    Y[row, 1] = also_labelled
    before = songs.fit(Y).score(songs.points).values
    Y[row, 0] = -1
    model = songs.fit(Y)
    after = model.score(songs.points).values
    assert (1 - after[row + 1 : row + 4, 0]).sum() > 1.05 * (1 - before[row + 1 : row + 4, 0]).sum()
    if not also_labelled:
        assert row not in model.states
        assert np.abs(after[:, 1:] - before[:, 1:]).mean() < 0.01


def test_a_rejection_parts_two_tags_that_always_went_together():
    songs = library()
    Y, row = songs.labels()[:, [0, 0, 1, 2, 3]], int(np.flatnonzero(~songs.taught & (songs.genres == 0))[0])
    Y[row, 1] = -1
    kept, rejected = songs.fit(Y).score(songs.one(row)).values[0, :2]
    assert 1 - rejected > 2 * (1 - kept)


def test_when_the_leaf_is_in_doubt_the_answer_stops_at_the_parent():
    songs = library()
    Y = np.pad(songs.labels(), ((0, 0), (0, 5)))
    rows = np.flatnonzero(Y[:, 0])
    Y[rows, 0], Y[rows, 4 + rows % 4] = 0, 1  # four subgenres that sound the same
    parents = [[], [8], [], [], [0], [0], [0], [0], []]
    scores = songs.fit(Y, parents=parents).score(songs.points)
    answers = most_specific(scores.confident, parents)
    for genre in (0, 1):
        assert (answers[~songs.taught & (songs.genres == genre)] == np.eye(9)[genre]).all(axis=1).mean() > 0.8
    assert (scores.values[:, 8] >= scores.values[:, 1]).all()


@settings(derandomize=True, deadline=None, max_examples=120)
@given(
    st.sampled_from([1, 2, 3, 7, 40]).flatmap(lambda n: arrays(np.int8, (n, 5), elements=st.integers(-1, 1))),
    st.integers(1, 40),
)
def test_any_labels_give_sound_answers(Y, artists):
    parents = [[], [0], [0], [1, 2], []]
    points = placed(Rows(library().features, np.arange(len(Y)) // 2 * 3))
    model = GraphLabeller(parents)
    if not (Y > 0).any():
        with pytest.raises(NotEnoughDataError):
            model.fit(points, Y)
        return
    model.fit(points, Y, groups=np.arange(len(Y)) % artists)
    for scores in (model.score(points), model.held_out()):
        assert ((scores.values >= 0) & (scores.values <= 1)).all()
        assert np.array_equal(scores.chosen.any(axis=1), scores.values.any(axis=1))
        assert not scores.confident[scores.unsure].any()
        for child, above in enumerate(parents):
            assert (scores.values[:, [child]] <= scores.values[:, above]).all()
    column = int(Y.max(axis=0).argmax())
    has = implied(Y, parents)[:, column] > 0
    assert all(has[row] for row, _ in model.explain(Rows(points, [0]), column).witnesses)


def test_the_top_witness_really_carries_the_score():
    songs = library(apart=0.5)
    Y = songs.labels()
    model = songs.fit(Y)
    for row in np.flatnonzero(~songs.taught)[::10]:
        score = model.score(songs.one(row)).values[0]
        column = int(score.argmax())
        evidence = model.explain(songs.one(row), column)
        witnesses, shares = zip(*evidence.witnesses, strict=True)
        assert Y[witnesses, column].all()
        assert sorted(shares, reverse=True) == list(shares)
        assert 0 < sum(shares) < 1.001
        assert evidence.paths and all(Y[path.songs[-1], column] for path in evidence.paths)
        without = Y.copy()
        without[witnesses[0], column] = 0
        assert songs.fit(without).score(songs.one(row)).values[0, column] < score[column]


def test_a_saved_model_scores_read_only_and_without_slow_imports(tmp_path):
    songs = library()
    model = songs.fit(songs.labels())
    new = {name: values[~songs.taught] for name, values in songs.points.items()}
    joblib.dump((model, new, model.score(new).values), tmp_path / "model")
    script = """if True:
        import sys, joblib, numpy
        model, points, expected = joblib.load(sys.argv[1], mmap_mode="r")
        assert numpy.allclose(model.score(points).values, expected)
        assert not {"sklearn", "networkx"} & set(sys.modules)"""
    assert subprocess.run([sys.executable, "-c", script, tmp_path / "model"]).returncode == 0


def test_a_plain_matrix_will_do():
    songs = library()
    matrix = np.hstack(list(songs.features.values()))
    model = GraphLabeller().fit(matrix[songs.taught], songs.truth[songs.taught])
    assert (model.predict(matrix) == songs.truth)[~songs.taught].all(axis=1).mean() > 0.9


def test_labels_of_the_wrong_shape_are_refused():
    songs = library()
    for Y in (songs.genres[1:], songs.labels()[1:], songs.labels() * 2, songs.labels() / 2):
        with pytest.raises(InputError, match="Y must have"):
            songs.fit(Y)
    with pytest.raises(InputError, match="parents"):
        songs.fit(songs.labels(), parents=[[]])


def test_a_few_new_artists_are_not_strange_even_in_two_encodings():
    songs = library(120)
    new = np.flatnonzero(songs.artists >= 24)
    rows = np.r_[np.arange(120), new]
    points = placed({name: block[rows] for name, block in songs.features.items()}) | {"recording": rows}
    Y = songs.labels(songs.artists < 24)[rows]
    model = GraphLabeller().fit(points, Y, groups=songs.artists[rows])
    assert model.score(Rows(points, new)).unsure.mean() < 0.1


@pytest.mark.parametrize("min_score", [0.6, 0.9])
def test_confident_is_one_threshold_on_the_score(min_score):
    songs = library(apart=0.5)
    scores = songs.fit(songs.labels(), min_score=min_score).score(songs.points)
    assert 0 < scores.confident.any(axis=1).mean() < 1
    assert np.array_equal(scores.confident, scores.values >= min_score)


def test_a_song_that_fits_neither_of_two_crates_gets_none():
    songs = library(apart=1.5)
    crates = songs.labels(songs.artists < 8)[:, :2]
    scores, new = songs.fit(crates).score(songs.points), songs.artists >= 8
    assert scores.unsure[new & (songs.genres >= 2)].mean() > 0.9
    assert scores.unsure[new & (songs.genres < 2)].mean() < 0.3


def test_the_only_label_is_never_confident():
    songs = library()
    favourites = (songs.artists % 3 == 0)[:, None]
    assert not songs.fit(favourites).score(songs.points).confident.any()
