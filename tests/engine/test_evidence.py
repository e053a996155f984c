"""What the default method draws from artists, albums and other labels, on made-up libraries."""

from functools import cache

import numpy as np
import pytest
from scipy.sparse import csr_array

from graphtag.engine.best import GraphLabeller
from graphtag.engine.best.base_models import Vote
from graphtag.engine.best.evidence import EVIDENCE, Evidence
from graphtag.engine.hierarchy import most_specific, most_specific_names
from graphtag.engine.label_noise import suspects
from graphtag.engine.neighbours import relink
from graphtag.engine.protocol import Rows, StyleMeanings
from tests.engine import libraries
from tests.engine.libraries import placed

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

SONGS = np.arange(720)
ARTISTS, ALBUMS = SONGS // 12, SONGS // 4
GENRES = ARTISTS % 4
TRUTH = GENRES[:, None] == np.arange(4)
TAUGHT = (ARTISTS < 48) & (ALBUMS % 3 > 0)
NEW_ALBUM, NEW_ARTIST = (ARTISTS < 48) & ~TAUGHT, ARTISTS >= 48
ENERGY = np.random.default_rng(1).normal(size=len(SONGS))


@cache
def library(apart):
    """Sixty artists with three albums each. `apart` is the spread of the genres against that of songs."""
    rng = np.random.default_rng(0)
    sound = apart * rng.normal(size=(4, 24))[GENRES] + 0.3 * rng.normal(size=(60, 24))[ARTISTS]
    sound += rng.normal(size=sound.shape) + 0.8 * ENERGY[:, None] * rng.normal(size=24)
    points = placed({"timbre_a": sound[:, :16], "rhythm_a": sound[:, 16:]})
    rhythm = relink(points["rhythm"], SONGS, 20)
    return points | {
        "artist": ARTISTS,
        "album": ALBUMS,
        "rhythm_near": rhythm.rows,
        "rhythm_weights": rhythm.weights,
    }


def fit(X, truth, taught=TAUGHT, **settings):
    groups = np.where(X["artist"] >= 0, X["artist"], SONGS + 60) if "artist" in X else ARTISTS
    return GraphLabeller(**settings).fit(X, truth * taught[:, None].astype(np.int8), groups=groups)


def right(scores, truth, songs):
    return truth[songs, scores.values[songs].argmax(axis=1)].mean()


def test_artists_fill_what_the_sound_cannot_and_confidence_knows_the_difference():
    X = library(0.12)
    scores, deaf = fit(X, TRUTH).score(X), fit(X, TRUTH, evidence=(), edges=["timbre"]).score(X)
    assert right(deaf, TRUTH, NEW_ALBUM) < 0.75
    assert scores.confident[NEW_ALBUM].any(axis=1).mean() > 0.95
    assert TRUTH[NEW_ALBUM][scores.confident[NEW_ALBUM]].all()
    assert scores.confident[NEW_ARTIST].any(axis=1).mean() < 0.3


def test_a_walk_may_be_asked_for_styles_that_the_songs_lack():
    X = library(0.12)
    assert fit(X, TRUTH, edges=["style"]).explain(Rows(X, [4]), 0).paths == []


@pytest.mark.parametrize("kind", ["rhythm", "artist", "album"])
def test_each_kind_of_edge_leads_the_walk_elsewhere(kind):
    X, rows, taught = library(0.12), range(4, 200, 12), TAUGHT & (SONGS % 12 != 4)
    first_steps = []
    for edges in (["timbre"], ["timbre", kind]):
        model = fit(X, TRUTH, taught, edges=edges)
        first_steps.append(
            {
                (row, path.songs[0])
                for row in rows
                for path in model.explain(Rows(X, [row]), GENRES[row]).paths
            }
        )
    gained = first_steps[1] - first_steps[0]
    along = [
        end in X["rhythm_near"][row] if kind == "rhythm" else X[kind][end] == X[kind][row]
        for row, end in gained
    ]
    assert np.mean(along) > 0.7


def test_a_new_artist_is_heard_in_all_their_songs():
    X = library(0.25)
    pooled, alone = (fit(X, TRUTH, **settings).score(X) for settings in ({}, {"evidence": ()}))
    assert right(pooled, TRUTH, NEW_ARTIST) > right(alone, TRUTH, NEW_ARTIST) + 0.1


def test_a_tag_that_does_not_follow_the_artist_is_not_guessed_by_the_artist():
    X, truth = library(0.12), np.c_[TRUTH, ENERGY > 0.3]
    model = fit(X, truth)
    assert ((model.score(X).values[:, 4] > 0.5) == truth[:, 4])[NEW_ALBUM].mean() > 0.8
    genre, peak_time = (
        np.mean(
            [abs(model.explain(Rows(X, [row]), columns[row]).weights["artist"]) for row in range(0, 240, 12)]
        )
        for columns in (GENRES, 0 * GENRES + 4)
    )
    assert peak_time < genre / 2


def test_a_song_with_no_fields_is_guessed_as_well_as_without_any():
    X = library(0.4)
    bare = X | {name: np.where(NEW_ARTIST, -1, X[name]) for name in ("artist", "album")}
    scores = fit(bare, TRUTH).score(bare)
    plain = {name: values for name, values in X.items() if name not in ("artist", "album")}
    alone = right(fit(plain, TRUTH).score(plain), TRUTH, NEW_ARTIST)
    assert right(scores, TRUTH, NEW_ARTIST) > alone - 0.03
    assert scores.values[NEW_ARTIST].max(axis=1).mean() == pytest.approx(alone, abs=0.1)


@pytest.mark.parametrize("name", ["folder", "year", "other_labels", "guests", "prior"])
def test_other_evidence_counts_as_far_as_it_holds(name):
    X, shuffled = library(0.12), np.random.default_rng(0).integers(4, size=60)[ARTISTS]

    def guessed(genres):
        hot = genres[:, None] == np.arange(4)
        values = {"folder": genres, "year": 1960 + 15 * genres, "other_labels": hot, "prior": 0.1 + 0.6 * hot}
        told = X | {name: values.get(name, ((ARTISTS // 4 + 1) % 12 * 4 + genres)[:, None])}
        return fit(told, TRUTH).score(told)

    assert right(guessed(GENRES), TRUTH, NEW_ARTIST) > 0.9
    misled = guessed(shuffled)
    assert right(misled, TRUTH, NEW_ALBUM) > 0.97
    assert (misled.confident & ~TRUTH).any(axis=1)[NEW_ARTIST].mean() < 0.05


def test_what_holds_within_albums_does_not_make_other_albums_confident():
    X, truth = library(0.12), np.random.default_rng(0).integers(4, size=180)[ALBUMS, None] == np.arange(4)
    taught = (ALBUMS % 3 == 0) & (SONGS % 4 > 0)
    confident = fit(X, truth, taught).score(X).confident.any(axis=1)
    assert confident[(ALBUMS % 3 == 0) & ~taught].mean() > 0.9
    assert confident[ALBUMS % 3 > 0].mean() < 0.02


def test_a_songs_own_labels_are_hidden_from_it():
    X, truth = library(0.12), TRUTH.copy()
    before = fit(X, truth).score(Rows(X, [5])).values
    truth[5] = [0, 1, 0, 0]
    assert fit(X, truth).score(Rows(X, [5])).values == pytest.approx(before, abs=0.01)


def test_rejections_on_an_album_outweigh_its_artist():
    X, Y = library(0.12), (TRUTH & TAUGHT[:, None]).astype(np.int8)
    Y[:3, 0] = -1
    scores = fit(X, Y, SONGS >= 0).score(Rows(X, [3, 12]))
    assert scores.confident.any(axis=1).tolist() == [False, True]


@pytest.mark.parametrize("broad", [SONGS % 2 == 0, ARTISTS % 8 < 4], ids=["songs", "artists"])
def test_a_broad_genre_is_refined(broad):
    X, broad = library(0.8), broad & (GENRES < 2)
    model = fit(X, np.c_[TRUTH & ~broad[:, None], broad], parents=[[4], [4], [], [], []])
    rows = np.flatnonzero(broad & TAUGHT)
    assert model.possibly_incomplete().tolist() == rows.tolist()
    scores, allowed = model.further(Rows(X, rows))
    assert (allowed == [True, True, False, False, False]).all()
    assert scores.chosen.any(axis=1).mean() > 0.4
    assert TRUTH[rows][scores.chosen[:, :4]].mean() > 0.9
    assert model.score(X).confident[NEW_ARTIST & (GENRES == 0), 4].mean() > 0.9


def test_a_genre_that_is_none_of_its_subgenres_stays_broad():
    X = library(0.8)
    model = fit(X, TRUTH, parents=[[1], [], [], []])
    further = model.further(Rows(X, model.possibly_incomplete()))[0]
    assert further.chosen[:, 0].mean() < 0.05
    assert not further.confident.any()
    scores = model.score(X)
    assert (scores.chosen == TRUTH)[~TAUGHT].all(axis=1).mean() > 0.95
    assert scores.confident[NEW_ALBUM & (GENRES == 1), 1].mean() > 0.9


def test_tags_that_are_merely_hard_to_hear_are_not_taken_for_sparse():
    X, noise = library(0.8), np.random.default_rng(0).normal(size=(len(SONGS), 6))
    truth = np.outer(ENERGY, [1, 1, 1, -1, -1, -1]) + 2 * noise > 1.5
    scores = fit(X, truth).score(X)
    assert scores.confident[~TAUGHT].sum() < 10
    assert scores.values[~TAUGHT].mean() == pytest.approx(truth.mean(), abs=0.08)


def test_a_misfiled_album_is_suspect_although_its_songs_agree():
    X, Y = library(0.3), (TRUTH & (ARTISTS < 48)[:, None]).astype(np.int8)
    Y[:4] = [0, 1, 0, 0]
    model = fit(X, Y, SONGS >= 0, parents=[[]] * 4)
    found = suspects(model, X, Y, without="album")
    assert sorted(one[:2] + one[3:] for one in found) == [(row, 1, 0) for row in range(4)]


def test_a_genre_whose_only_song_is_suspect_casts_no_doubt_on_another():
    X, Y = library(0.3), np.pad(TRUTH & (ARTISTS < 48)[:, None], ((0, 0), (0, 1))).astype(np.int8)
    Y[0], Y[2:12] = [0, 0, 0, 0, 1], 0  # The first artist has two labelled songs.
    assert [one.row for one in suspects(fit(X, Y, SONGS >= 0, parents=[[]] * 5), X, Y)] == [0]


def test_the_most_specific_genres_are_the_same_by_name_and_by_column():
    parents, rng = [[], [0], [0], [1, 2], [3], []], np.random.default_rng(0)
    tree = {str(child): list(map(str, above)) for child, above in enumerate(parents)}
    for song in rng.random((40, 6)) < 0.4:
        by_column = np.flatnonzero(most_specific(song[None], parents)[0])
        assert most_specific_names(map(str, np.flatnonzero(song)), tree) == list(map(str, by_column))


PRETRAINED = np.where(TRUTH, 0.91, 0.03)


def test_with_no_labels_the_scores_are_the_pretrained_models():
    X = library(0.12) | {"prior": PRETRAINED}
    assert fit(X, TRUTH, SONGS < 0, parents=[[]] * 4).score(X).values == pytest.approx(X["prior"])


@pytest.mark.parametrize("artists", [1, 3, 12, 45])
def test_labels_of_other_music_do_not_undo_what_the_pretrained_model_knew(artists):
    X = library(0.12) | {"prior": PRETRAINED}
    taught = np.isin(ARTISTS, np.unique(ARTISTS[GENRES < 3])[:artists])
    scores = fit(X, TRUTH, taught, parents=[[]] * 4).score(X)
    assert scores.confident[GENRES == 3, 3].all()
    assert (scores.chosen == TRUTH)[~taught].all()


def test_the_owners_word_wins_where_the_pretrained_model_has_another():
    X = library(0.8) | {"prior": PRETRAINED}
    merged = np.minimum(GENRES, 2)[:, None] == np.arange(4)
    scores = fit(X, merged, parents=[[]] * 4).score(X)
    assert (scores.chosen == merged)[NEW_ARTIST].all(axis=1).mean() > 0.9


def test_the_stated_share_holds_and_its_range_counts_albums():
    X, rng = library(0.12), np.random.default_rng(0)
    truth = np.where(rng.random(180) < 0.1, rng.integers(4, size=180), GENRES[::4])[
        ALBUMS, None
    ] == np.arange(4)
    model = fit(X, truth, parents=[[]] * 4, min_score=0.6)
    rows = np.flatnonzero(NEW_ALBUM)
    scores = model.score(Rows(X, rows))
    songs, columns = np.nonzero(scores.confident)

    def stated(some):
        return model.expected_precision(
            Rows(X, rows[songs[some]]), columns[some], scores.values[songs, columns][some]
        )

    _, low, high = stated(slice(None))
    assert 0.6 < low < truth[rows[songs], columns].mean() < high
    assert stated(slice(None, None, 4))[1:] == pytest.approx((low, high), abs=0.04)
    assert stated(slice(8))[1] < low - 0.15


def test_a_new_kind_of_evidence_is_one_entry(monkeypatch):
    def same_producer(graph, rows, settings):
        return graph.songs_sharing(rows, "producer")

    X = library(0.12) | {"producer": ARTISTS % 8}
    monkeypatch.setitem(
        EVIDENCE, "producer", Evidence(Vote(same_producer), ("producer",), (0.1,), "Producer", "{}")
    )
    model = fit(X, TRUTH, evidence=list(EVIDENCE))
    assert right(model.score(X), TRUTH, NEW_ARTIST) > 0.95
    assert model.explain(Rows(X, [719]), GENRES[719]).weights["producer"] > 1


def _with_styles(songs, styles):
    """Return the points with one style an artist, and its meaning: style `j` lies under label `j`."""
    count = songs.truth.shape[1]
    X = {"artist": songs.artists, "album": np.full(len(styles), -1), **songs.points}
    X |= {"styles": styles[:, None], "style_weights": (styles[:, None] >= 0).astype(np.float32)}
    meanings = StyleMeanings(
        csr_array(np.eye(count, dtype="f")), np.eye(count, dtype=bool), np.ones(count, bool)
    )
    return X, meanings


def test_styles_are_believed_as_far_as_they_have_been_right():
    songs = libraries.library(480, apart=0.25)
    noise = np.random.default_rng(0).integers(4, size=songs.artists.max() + 1)[songs.artists]
    rows, accuracy = np.flatnonzero(~songs.taught), {}
    for name, styles in {"true": songs.genres, "random": noise, "none": np.full(len(noise), -1)}.items():
        X, meanings = _with_styles(songs, styles)
        model = GraphLabeller([[]] * 4, style_meanings=meanings).fit(X, songs.labels(), groups=songs.artists)
        accuracy[name] = (model.score(Rows(X, rows)).values.argmax(axis=1) == songs.genres[rows]).mean()
    assert accuracy["true"] > 0.97 > 0.8 > accuracy["none"]
    assert accuracy["random"] > accuracy["none"] - 0.1


def test_with_no_labels_a_style_is_checked_by_ear():
    songs = libraries.library()
    X, meanings = _with_styles(songs, np.where(songs.artists < 4, 0, -1))  # Artists 1 to 3 are namesakes.
    X["prior"] = np.where(songs.truth, 0.7, 0.001).astype(np.float32)
    model = GraphLabeller([[]] * 4, style_meanings=meanings).fit(X, 0 * songs.labels(), groups=songs.artists)
    scores = model.score(Rows(X, [0, 4, 16]))  # by artists 0, 1 and 4
    assert scores.confident.tolist() == [[True, False, False, False], [False] * 4, [False] * 4]
    assert scores.values[2] == pytest.approx(X["prior"][16])
