import pickle

import numpy as np
import pytest
from scipy.spatial import distance
from scipy.stats import entropy

from graphtag.engine.orio import VECTOR_SIMILARITIES, GaussianView, WalkTagger, kl_queries
from graphtag.engine.protocol import Rows
from graphtag.errors import InputError, NotEnoughDataError


def songs(count=120, *, timbre=3.0, rhythm=3.0):
    """Songs of three kinds, whose timbres and rhythms are so far apart. The last 30 are unlabelled."""
    rng = np.random.default_rng(0)
    kind = np.arange(count) % 3
    frames = rng.normal(size=(count, 60, 6)) + timbre * np.eye(6)[kind, None]
    pattern = rng.random((count, 4, 11))
    pattern[np.arange(count), kind, 3 + kind] += rhythm
    X = {
        "mfcc_mean": frames.mean(axis=1),
        "mfcc_cov": np.stack([np.cov(song.T) for song in frames]),
        "rhythm_pattern": pattern,
    }
    Y = np.eye(3, dtype=np.int8)[kind]
    Y[90:] = 0
    return X, Y, kind


def accuracy(tagger, X, Y, kind):
    return (tagger.fit(X, Y).score(Rows(X, slice(90, None))).values.argmax(axis=1) == kind[90:]).mean()


def test_the_inner_product_is_the_closed_form_divergence_both_ways():
    X, _, _ = songs(8)
    X["mfcc_mean"] += 500  # far from the origin, where single precision would lose it unless centred

    def kl(p, q):
        inverse, gap = np.linalg.inv(X["mfcc_cov"][q]), X["mfcc_mean"][p] - X["mfcc_mean"][q]
        ratio = inverse @ X["mfcc_cov"][p]
        return (np.trace(ratio) + gap @ inverse @ gap - 6 - np.log(np.linalg.det(ratio))) / 2

    terms = GaussianView(X, "timbre").terms(X)
    expected = [[kl(p, q) + kl(q, p) for q in range(8)] for p in range(8)]
    np.testing.assert_allclose(-kl_queries(terms) @ terms.T, expected, rtol=5e-3, atol=1e-4)


def test_rhythm_divergences_are_steady_when_bands_are_nearly_alike():
    rng = np.random.default_rng(0)
    pattern = rng.random((12, 6, 3)) @ rng.random((12, 3, 120))
    pattern = np.concatenate([pattern[:, :3], pattern[:, :3] + 1e-4 * rng.random((12, 3, 120))], axis=1)

    def divergences(values):
        X = {"rhythm_pattern": values}
        terms = GaussianView(X, "rhythm").terms(X)
        return -kl_queries(terms) @ terms.T

    np.testing.assert_allclose(divergences(3 * pattern), divergences(pattern), rtol=0.02, atol=0.02)


def test_plain_vectors_diverge_by_their_standardised_distance():
    vectors = np.random.default_rng(0).normal(size=(8, 3)) * [1, 100, 0.01]
    X = {"mine": np.c_[vectors, np.full(8, 0.1)]}
    terms = GaussianView(X, "mine").terms(X)
    expected = distance.cdist(vectors, vectors, "seuclidean", V=vectors.var(axis=0)) ** 2
    np.testing.assert_allclose(-kl_queries(terms) @ terms.T, expected, atol=1e-4)


def test_the_eight_vector_similarities():
    p, q = np.array([1.0, 2, 3]), np.array([4.0, 1, 3])
    expected = {
        "cosine": 1 - distance.cosine(p, q),
        "modified_chord": 1 - distance.euclidean(p / 14**0.5, q / 26**0.5) / 2**0.5,
        "euclidean": 1 / (1 + distance.euclidean(p, q)),
        "bray_curtis": 1 - distance.braycurtis(p, q),
        "ruzicka": 5 / 9,
        "similarity_ratio": 15 / (14 + 26 - 15),
        "kulczynski": (5 / 6 + 5 / 8) / 2,
        "discrete_kl": np.exp(-entropy(p, q) - entropy(q, p)),
    }
    assert list(expected) == list(VECTOR_SIMILARITIES)
    for name, similarity in VECTOR_SIMILARITIES.items():
        found = similarity(np.stack([p, p, 0 * p]), np.stack([q, p, 0 * p]))
        assert found == pytest.approx([expected[name], 1, 1], rel=1e-5), name


@pytest.mark.parametrize(("transitions", "observations"), [("timbre", "rhythm"), ("rhythm", "timbre")])
def test_each_feature_works_in_each_role_and_a_uniform_one_is_deaf(transitions, observations):
    by_transitions, by_observations = songs(**{observations: 0}), songs(**{transitions: 0})
    walker = WalkTagger(transitions=transitions, observations=None)
    watcher = WalkTagger(transitions=None, observations=observations)
    assert accuracy(walker, *by_transitions) > 0.9 and accuracy(walker, *by_observations) < 0.6
    assert accuracy(watcher, *by_observations) > 0.9 and accuracy(watcher, *by_transitions) < 0.6
    assert accuracy(WalkTagger(transitions=None, observations=None), *songs()) == pytest.approx(1 / 3)


def test_states_are_the_tagged_songs_with_edges_to_a_tenth_of_them():
    X, Y, _ = songs()
    Y[95, 0] = -1
    tagger = WalkTagger().fit(X, Y)
    assert tagger.states_.tolist() == list(range(90))
    assert tagger.graph_.rows.shape == (90, 9)
    assert (tagger.graph_.rows != np.arange(90)[:, None]).all()
    assert WalkTagger(max_edges=6).fit(X, Y).graph_.rows.shape == (90, 6)


def test_a_researchers_own_vectors_need_no_settings():
    X, Y, kind = songs()
    assert accuracy(WalkTagger(), {"mine": X["mfcc_mean"] * [1, 1000, 1, 1, 1, 1] - 7}, Y, kind) == 1
    assert WalkTagger().fit(X["mfcc_mean"], Y).explain(X["mfcc_mean"][:1], kind[0]).witnesses


def test_scores_are_shares_that_survive_pickling_and_do_not_depend_on_the_other_queries():
    X, Y, _ = songs(timbre=0.2, rhythm=0.2)
    tagger = WalkTagger().fit(X, Y)
    scores = tagger.score(Rows(X, slice(90, None)))
    np.testing.assert_allclose(scores.values.sum(axis=1), 1)
    assert (scores.chosen.sum(axis=1) == 1).all() and not scores.confident.any()
    np.testing.assert_allclose(
        pickle.loads(pickle.dumps(tagger)).score(Rows(X, [97])).values, scores.values[[7]]
    )
    assert tagger.predict(Rows(X, slice(0))).shape == (0, 3)


def test_the_witnesses_are_the_real_evidence():
    X, Y, _ = songs(timbre=0.2, rhythm=0.2)
    Y[:5] = 0
    song, tagger = Rows(X, [99]), WalkTagger().fit(X, Y)
    evidence, before = tagger.explain(song, 0), tagger.score(song).values[0, 0]
    witnesses, shares = zip(*evidence.witnesses, strict=True)
    assert sum(shares) == pytest.approx(1)
    assert set(witnesses) == {row for path in evidence.paths for row in path.songs if Y[row, 0]}
    Y[witnesses[0]] = [0, 1, 0]
    assert WalkTagger().fit(X, Y).score(song).values[0, 0] == pytest.approx(before * (1 - shares[0]))


@pytest.mark.parametrize("tagged", [1, 2, 3])
@pytest.mark.parametrize("transitions", ["timbre", "rhythm", None])
def test_a_few_tagged_songs_and_silence_still_get_an_answer(tagged, transitions):
    X, Y, _ = songs(6)
    Y[tagged:] = 0
    for values in X.values():
        values[[0, 5]] = 0
    np.testing.assert_allclose(WalkTagger(transitions=transitions).fit(X, Y).score(X).values.sum(axis=1), 1)


def test_bad_input_names_its_cause():
    X, Y, _ = songs(6)
    with pytest.raises(NotEnoughDataError, match="No song has a label"):
        WalkTagger().fit(X, -Y)
    with pytest.raises(InputError, match="each of the 6 songs"):
        WalkTagger().fit(X, Y[:5])
    with pytest.raises(InputError, match="one of cosine, modified_chord"):
        WalkTagger(similarity="chord").fit(X, Y)
    with pytest.raises(InputError, match="iterations is 0"):
        WalkTagger(iterations=0).fit(X, Y)
    with pytest.raises(InputError, match="no representation 'mine'"):
        WalkTagger(observations="mine").fit(X, Y)
    with pytest.raises(InputError, match="NaN"):
        WalkTagger().fit({"mine": np.full((6, 2), np.nan)}, Y)
