from itertools import combinations

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.stats import entropy
from sklearn.svm import SVC

from graphtag.engine import brecheisen
from graphtag.engine.brecheisen import balanced_sample, best_attributes, information_gain


def test_reduction_is_the_least_distance_to_each_support_object(monkeypatch):
    monkeypatch.setattr(brecheisen, "_DISTANCE_CELLS", 50)
    rng = np.random.default_rng(0)
    instances, points = rng.normal(size=(7, 5, 3)), rng.normal(size=(4, 3))
    expected = [cdist(song, points).min(axis=0) for song in instances]
    np.testing.assert_allclose(brecheisen.minimum_distances(instances, points), expected, atol=1e-4)


def test_support_objects_are_instances_or_centroids():
    rng = np.random.default_rng(0)
    instances = (rng.normal(size=(10, 4, 1)) + np.array([[0], [0], [100], [100]])).astype(np.float32)
    drawn = brecheisen.support_objects(instances, 6, "random", rng)
    assert drawn.reduce(instances).min(axis=0) == pytest.approx([0] * 6, abs=1e-3)
    means = brecheisen.support_objects(instances[:5], 2, "kmeans", rng)
    expected = [instances[:5, :2].mean(), instances[:5, 2:].mean()]
    assert np.sort((means.points * means.spread + means.centre).ravel()) == pytest.approx(expected, abs=1e-3)


def bits(classes):
    return entropy(np.bincount(classes), base=2)


def fayyad_irani(values, classes):
    """The classes in each interval, by the textbook's recursion."""
    n = len(values)
    halves = [values <= cut for cut in np.unique(values)[:-1]]
    if not halves:
        return [classes]
    costs = [round(h.sum() * bits(classes[h]) + (~h).sum() * bits(classes[~h]), 6) for h in halves]
    left = halves[np.argmin(costs)]
    whole, low, high = (len(set(part)) * bits(part) for part in (classes, classes[left], classes[~left]))
    delta = np.log2(3 ** len(set(classes)) - 2) - (whole - low - high)
    if bits(classes) - min(costs) / n <= (np.log2(n - 1) + delta) / n + 1e-9:
        return [classes]
    return fayyad_irani(values[left], classes[left]) + fayyad_irani(values[~left], classes[~left])


@pytest.mark.parametrize("decimals", [0, 1])
def test_information_gain_agrees_with_the_textbook_recursion(decimals):
    rng = np.random.default_rng(0)
    classes = rng.integers(4, size=70)
    values = (classes[:, None] * np.linspace(0, 3, 12) + rng.normal(size=(70, 12))).round(decimals)
    values[:, 1] = 5
    intervals = [fayyad_irani(column, classes) for column in values.T]
    assert {1, 2, 4} <= {len(parts) for parts in intervals}
    expected = [bits(classes) - sum(len(part) * bits(part) for part in parts) / 70 for parts in intervals]
    np.testing.assert_allclose(information_gain(values, classes)[0], expected, atol=1e-6)
    assert set(best_attributes(values, classes, 3)) == set(np.argsort(expected)[-3:])


@pytest.mark.parametrize("count", [2, 4])
@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_the_stored_svms_decide_as_scikit_learns(kernel, count):
    rng = np.random.default_rng(0)
    labels = rng.integers(count, size=80)
    x = rng.normal(size=(80, 5)) + 2 * np.eye(5)[labels]
    ours = brecheisen.OneVersusOne(x[:60], labels[:60], kernel)
    scaled, margins = (x - ours.centre) / ours.unit, ours.margins(x[60:])
    for i, j in combinations(range(count), 2):
        pair = np.flatnonzero(np.isin(labels[:60], [i, j]))
        theirs = SVC(C=brecheisen.COST, kernel=kernel, gamma=1).fit(scaled[pair], labels[pair] == i)
        np.testing.assert_allclose(margins[:, i, j], theirs.decision_function(scaled[60:]), atol=0.02)
        np.testing.assert_allclose(margins[:, j, i], -margins[:, i, j])
        if kernel == "linear":
            assert (
                ours.norms[i, j] == ours.norms[j, i] == pytest.approx(np.linalg.norm(theirs.coef_), rel=0.01)
            )


def test_the_weight_is_the_distance_to_the_winners_nearest_border():
    margins = np.array([[[0, -2, 0.1], [2, 0, 3], [-0.1, -3, 0]]])
    norms = np.array([[1, 1, 1], [1, 1, 6], [1, 6, 1]])
    assert brecheisen.voting_vector(margins).tolist() == [[1, 2, 0]]
    assert brecheisen.object_adjusted_weight(margins, norms).tolist() == [0.5]


def test_the_second_layer_learns_from_votes_on_songs_that_the_first_never_saw():
    """The labels are noise, so only a layer that saw a song could vote well on it."""
    rng = np.random.default_rng(0)
    reduced = [rng.normal(size=(200, 30))]
    members = np.eye(2, dtype=bool)[rng.integers(2, size=200)]
    sizes = []

    def select(values, classes):
        sizes.append(len(values))
        return np.arange(30)

    def right(votes):
        return members[np.arange(200), votes.argmax(axis=1)].mean()

    assert right(brecheisen.held_out_votes(reduced, members, select)) < 0.65
    assert max(sizes) < 160
    assert right(brecheisen.FirstLayer(reduced, members, select).aggregate(reduced)) == 1


def test_only_the_commonest_combinations_are_kept(monkeypatch):
    monkeypatch.setattr(brecheisen, "MAX_COMBINATIONS", 1)
    members = np.array([[1, 0, 0], [1, 1, 0], [0, 1, 1], [1, 1, 0]], bool)
    found, place = brecheisen.seen_combinations(members)
    assert found.tolist() == members[:2].tolist() and place.tolist() == [0, 1, -1, 1]


def test_a_sample_keeps_rare_classes_whole():
    members = np.eye(3, dtype=bool)[np.repeat([0, 1, 2], [500, 100, 4])]
    assert members[balanced_sample(members, 44, np.random.default_rng(0))].sum(axis=0).tolist() == [20, 20, 4]
