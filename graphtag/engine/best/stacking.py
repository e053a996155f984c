"""Stacked generalisation: a logistic regression learns the weight of each base model in this library.

It is fitted on out-of-fold predictions. Each fold hides the labels of some artists, some albums and some
single songs, so that the base models are tested on new artists, on new albums and on the rest of an album.
An artist, album or song that is hidden as a whole is called a unit.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from graphtag.engine.best.graph import SongGraph
from graphtag.engine.hierarchy import siblings
from graphtag.engine.protocol import Bools, Floats, Ints, Parents
from graphtag.engine.sampling import pseudo_random, ranks_within

FOLDS = 10
_PRIOR_STD = 0.45  # the standard deviation of the Gaussian prior on each weight
_SONG_BUDGET = 20_000  # Folds are run until the base models have been fitted on this many songs in all.
_SONGS_PER_UNIT = 6  # the most that are tested, since more would only repeat the same trial
_PAIRS = 300_000  # the number of (song, label) pairs to test in all
_TESTED = 200, 3000  # the fewest and the most songs to test in all
_FIELDS = ("artist", "guests", "album", "folder", "year", "styles")
NEW_ARTIST, KNOWN_ARTIST, KNOWN_ALBUM = range(3)
_APPLIES = np.array([[1, 0, 0], [1, 1, 0], [1, 0, 1]], np.float32)  # the weight rows of each situation


@dataclass(frozen=True)
class Stacker:
    """The final estimator, which turns the base models' columns into probabilities.

    Its input is songs by labels by columns. Each of the `situations` adds weights of its own. A second
    regression then calibrates a label's log odds against those of its strongest sibling, since genres mostly
    exclude each other and moods do not.
    """

    parents: Parents
    weights: Floats  # a row for new artists, and one to add to it in each other situation
    calibration: Floats  # for the log odds, a constant, and the strongest sibling

    @classmethod
    def untrained(cls, parents: Parents, weights: Floats) -> "Stacker":
        """Return a stacker that uses the same `weights` in every situation, and no calibration."""
        return cls(parents, np.array([weights, 0 * weights, 0 * weights]), np.array([1.0, 0, 0]))

    def fit(self, columns: Floats, situation: Ints, truth: Bools, tested: Bools) -> "Stacker":
        """Return a stacker fitted on the `tested` (song, label) pairs, with this one as its prior."""
        # Most pairs are easy negatives, so those are subsampled and then weighted by 1 / rate.
        rate = np.where(truth, 1, np.clip(10 * self.probabilities(columns, situation), 0.03, 1))
        pairs = np.nonzero(
            tested & (pseudo_random(np.arange(truth.size)).reshape(truth.shape) < rate * 2**31)
        )
        design = np.hstack([columns[pairs] * applies[:, None] for applies in _APPLIES[situation[pairs[0]]].T])
        weights = logistic_regression(design, truth[pairs], 1 / rate[pairs], self.weights.ravel())
        stacked = Stacker(self.parents, weights.reshape(self.weights.shape), self.calibration)
        design = stacked._calibration_input(columns, situation)[pairs]
        calibration = logistic_regression(design, truth[pairs], 1 / rate[pairs], self.calibration)
        return Stacker(self.parents, stacked.weights, calibration)

    def weights_for(self, situation: Ints) -> Floats:
        """Return the weights that apply to each song, as songs by columns."""
        return np.asarray(_APPLIES[situation] @ self.weights, np.float32)

    def probabilities(self, columns: Floats, situation: Ints) -> Floats:
        return logistic(self._calibration_input(columns, situation) @ self.calibration)

    def _calibration_input(self, columns: Floats, situation: Ints) -> Floats:
        log_odds = np.einsum("slc,sc->sl", columns, self.weights_for(situation))
        rivals = (logistic(log_odds) ** 4 @ siblings(self.parents)) ** 0.25  # a soft maximum
        return np.stack([log_odds, np.ones_like(log_odds), np.log(rivals + 0.05) + 1], axis=-1)


def situations(graph: SongGraph, rows: Ints) -> Ints:
    """Return each song's situation: its album has labels, or only its artist has, or neither."""
    result = np.full(len(rows), NEW_ARTIST)
    for situation, name in ((KNOWN_ARTIST, "artist"), (KNOWN_ALBUM, "album")):
        numbers = graph.numbers(name)
        result[(numbers[rows] >= 0) & np.isin(numbers[rows], numbers[graph.labels.labelled])] = situation
    return result


def units(graph: SongGraph, groups: Ints) -> dict[str, Ints]:
    """Return each song's unit for each way of holding songs out: by "artist", "album" and "song"."""
    if "artist" not in graph.X:
        return {"artist": groups}
    songs = graph.numbers("recording") if "recording" in graph.X else np.arange(len(graph))
    albums = graph.numbers("album")[songs]
    return {"artist": groups, "album": np.where(albums >= 0, albums + len(graph), songs), "song": songs}


def assign_folds(numbers: Ints, count: int, salt: int = 0) -> Ints:
    """Return a fold for each song. Songs with the same number share a fold, as in `GroupKFold`."""
    distinct, inverse = np.unique(numbers, return_inverse=True)
    return np.argsort(np.argsort(pseudo_random(distinct + (salt << 32))))[inverse] % count


def validation_folds(graph: SongGraph, groups: Ints) -> Iterator[tuple[SongGraph, Ints]]:
    """Yield for each fold the graph without the fold's labels, and the rows to test."""
    rows = np.flatnonzero(graph.labels.labelled)
    count = int(np.clip(_SONG_BUDGET // max(len(rows), 1), 1, FOLDS))
    quota = int(np.clip(_PAIRS // graph.labels.has.shape[1], *_TESTED)) // count
    schemes = np.array([numbers[rows] for numbers in units(graph, groups).values()])  # schemes by songs
    folds = np.array([assign_folds(numbers, FOLDS, salt) for salt, numbers in enumerate(schemes)])
    folds[2:, pseudo_random(schemes[-1]) % 4 > 0] = -1  # Albums are seldom labelled in part.
    for fold in range(count):
        hides = folds == fold
        hidden = np.flatnonzero(hides.any(axis=0))
        if 0 < len(hidden) < len(rows):
            scheme = hides[:, hidden].argmax(axis=0)  # the widest that hides each song
            tested = _sample_units(rows[hidden], len(schemes) * schemes[scheme, hidden] + scheme, quota)
            yield _hide(graph, groups, rows[hidden], rows[hides[0]]), tested


def _sample_units(rows: Ints, unit: Ints, count: int) -> Ints:
    """Return up to `count` of the rows, from as many units as possible."""
    ranks = ranks_within(unit)
    order = np.lexsort((pseudo_random(rows), ranks))
    return np.sort(rows[order[ranks[order] < _SONGS_PER_UNIT][:count]])


def _hide(graph: SongGraph, groups: Ints, rows: Ints, of_new_artists: Ints) -> SongGraph:
    """Hide the rows' labels. A file that lacks a label often lacks other fields, so some lose those too."""
    songs = np.arange(len(graph))
    hidden, bare = np.isin(songs, rows), np.isin(songs, of_new_artists) & (pseudo_random(songs) % 3 == 0)
    visible = graph.without_labels(hidden).without_fields(bare, _FIELDS)
    return visible.without_fields(hidden & (pseudo_random(groups) % 2 == 0), ["other_labels"])


def logistic(log_odds: Floats) -> Floats:
    return np.asarray(0.5 + 0.5 * np.tanh(log_odds / 2))


def logistic_regression(
    X: Floats, y: Bools, weights: Floats, prior: Floats, std: float = _PRIOR_STD
) -> Floats:
    """Return the coefficients of a logistic regression with a Gaussian prior of mean `prior`.

    scikit-learn only shrinks towards 0, so the prior is given as pseudo-observations: for each coefficient,
    many with a small value in its column, and with just the outcomes that the prior expects.
    """
    from sklearn.linear_model import LogisticRegression

    step, count = 0.05 / std, 1600  # Their Fisher information, count * step ** 2 / 4, is 1 / std ** 2.
    pseudo, share = step * np.eye(len(prior)), logistic(step * prior)
    scale = 1000  # The larger all weights are, the less scikit-learn's own penalty matters.
    model = LogisticRegression(fit_intercept=False, solver="newton-cholesky").fit(
        np.r_[X, pseudo, pseudo],
        np.r_[y, np.ones(len(prior), bool), np.zeros(len(prior), bool)],
        scale * np.r_[weights, count * share, count * (1 - share)],
    )
    return np.asarray(model.coef_[0])
