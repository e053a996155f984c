from itertools import permutations

import numpy as np
import pytest

from benchmarks.explore_arrays import route, similar
from graphtag.engine import active_learning, explore
from graphtag.engine.label_noise import suspects
from graphtag.engine.protocol import Rows
from tests.engine.libraries import library, placed

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def doubled(count):
    """Rows `i` and `count + i` are one recording."""
    return Rows(library().points, np.tile(np.arange(count), 2))


def largest_step(points, rows):
    places = points["overall"][list(rows)]
    return (1 - (places[1:] * places[:-1]).sum(axis=1)).max()


def test_similar_songs_come_best_first_within_the_cap_and_the_selection():
    songs = library()
    allowed = np.arange(240) % 4 != 1
    rows, weights = similar(
        songs.points, np.array([0]), count=10, artists=songs.artists, per_artist=1, allowed=allowed
    )
    assert len(set(songs.artists[rows])) == 10
    assert allowed[rows].all()
    assert (np.diff(weights) <= 0).all()
    assert (songs.genres[rows] == 0).mean() > 0.5


def test_similar_songs_hold_no_seed_and_no_recording_twice():
    rows, _ = similar(
        doubled(12), np.array([0, 5]), "timbre", count=50, artists=np.full(24, -1), per_artist=1
    )
    assert sorted(rows % 12) == [1, 2, 3, 4, 6, 7, 8, 9, 10, 11]


def test_a_route_has_nearly_the_smallest_largest_step():
    points = Rows(library().points, np.arange(0, 40, 4))
    for end in range(1, 10):
        found = route(points, 0, end, 5)
        best = min(largest_step(points, [0, *way, end]) for way in permutations(set(range(1, 10)) - {end}, 3))
        assert (found[0], found[-1], len(set(found))) == (0, end, 5)
        assert largest_step(points, found) <= 1.1 * best


def test_a_route_repeats_no_recording_and_is_shorter_if_it_must_be():
    assert len(set(route(doubled(30), 0, 9, 20) % 30)) == 20
    assert sorted(route(doubled(6), 0, 3, 20) % 6) == list(range(6))
    assert route(doubled(6), 0, 3, 4, allowed=np.zeros(12, bool)).tolist() == [0, 3]


def test_a_route_through_a_large_library_keeps_to_the_selection():
    songs = library(1000, apart=0.35)
    points, allowed = Rows(songs.points, np.tile(np.arange(1000), 2)), np.tile(songs.genres != 2, 2)
    found = route(points, 0, 4, 12, allowed=allowed)
    assert len(set(found % 1000)) == 12
    assert allowed[found].all()
    assert largest_step(points, found) < largest_step(points, [0, 4])


def test_planted_genres_are_the_first_suspects():
    songs = library()
    Y, planted = songs.labels(np.ones(240, bool)), np.arange(0, 240, 21)
    Y[planted] = np.roll(Y[planted], 1, axis=1)
    found = suspects(songs.fit(Y), songs.points, Y)
    hits = [suspect for suspect in found[: len(planted)] if suspect.row in planted]
    assert len(hits) >= len(planted) - 1
    assert all(Y[row, column] and better == songs.genres[row] for row, column, _, better in hits)
    assert len(found) < 2 * len(planted)


def test_plainly_right_labels_make_no_suspects():
    songs = library(apart=3.0)
    assert suspects(songs.fit(songs.labels()), songs.points, songs.labels()) == []


def test_a_label_that_only_one_artist_has_is_not_suspect():
    songs = library(apart=3.0)
    own = songs.artists == 0
    Y = np.c_[songs.labels(~own), own].astype(np.int8)
    assert suspects(songs.fit(Y), songs.points, Y) == []


def test_too_few_labels_make_no_suspects():
    Y = library().labels(np.arange(240) < 20)
    Y[0] = Y[4]
    assert suspects(library().fit(Y), library().points, Y) == []


def test_groups_part_the_library_by_sound():
    songs = library()
    found = active_learning.groups(songs.points, 8)
    assert sorted(np.concatenate(found)) == list(range(240))
    assert len(found) == 8
    assert sum((songs.genres[rows] == songs.genres[rows[0]]).sum() for rows in found) > 215


def test_the_first_questions_cover_every_genre_and_later_ones_the_gaps():
    songs, nobody = library(), np.zeros(240, bool)

    def ask(labelled, units, doubt):
        return [rows for rows, _ in active_learning.next_units(songs.points, labelled, units, doubt, 5)]

    first = ask(nobody, np.arange(240), lambda rows: np.ones(len(rows)))
    assert set(songs.genres[np.concatenate(first)]) == {0, 1, 2, 3}
    labelled = songs.taught & (songs.genres != 3)
    values = songs.fit(songs.labels(labelled)).score(songs.points).values
    asked = ask(labelled, np.where(labelled, -1, songs.artists), lambda rows: 1 - values[rows].max(axis=1))
    assert sum(songs.genres[rows[0]] == 3 for rows in asked) >= 4
    assert len({songs.artists[row] for rows in asked for row in rows}) == 5
    assert [len(rows) for rows in asked] == [4] * 5
    assert ask(labelled, np.full(240, -1), None) == []


def test_a_new_artist_is_one_decision_and_a_known_one_goes_by_album():
    artists, albums = np.array([0, 0, 1, 1, 1, 1, -1, -1]), np.array([0, 1, 2, 3, 3, -1, 3, -1])
    units = active_learning.units(artists, albums, np.arange(8) == 2)
    assert [active_learning.unit_kind(units, row) for row in (0, 3, 5, 6, 7)] == [
        "artist",
        "album",
        "song",
        "album",
        "song",
    ]
    assert units[0] == units[1] != units[3] == units[4]
    assert len(set(units)) == 6


@pytest.mark.parametrize("anchors", [80, 1500])
def test_neighbours_on_the_map_share_a_genre(anchors, monkeypatch):
    monkeypatch.setattr(explore, "_ANCHORS", anchors)
    songs = library()
    places = explore.map_2d(songs.points)
    closest = np.argsort(np.linalg.norm(places[:, None] - places, axis=2), axis=1)[:, 1:6]
    assert (songs.genres[closest] == songs.genres[:, None]).mean() > 0.9
    assert 0 <= places.min() < 0.1 < 0.9 < places.max() <= 1


@pytest.mark.parametrize("rows", [[0], [0, 0], [0, 5], [0, 5, 9], [0] * 12, list(range(11))])
def test_tiny_libraries_have_a_map_and_groups(rows):
    points = placed(Rows(library().features, rows))
    assert (np.abs(explore.map_2d(points) - 0.5) <= 0.5).all()
    assert sum(map(len, active_learning.groups(points))) == len(rows)
