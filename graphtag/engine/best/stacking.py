"""Stacking: a logistic regression learns how far to believe each base model in this library.

It learns from cross-validation. Each fold hides the labels of some artists, some albums and some single
songs, so that the base models are tested on new artists, on new albums and on the rest of an album.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from graphtag.engine.best.graph import SongGraph
from graphtag.engine.hierarchy import siblings
from graphtag.engine.protocol import Bools, Floats, Ints, Parents
from graphtag.engine.sampling import ranks_within, scramble

FOLDS = 10
_SPREAD = 0.45  # the standard deviation of the Gaussian prior on each weight
_WORK = 20_000  # Folds are run until the base models have been fitted to so many songs in all.
_SONGS_A_UNIT = 6  # that are tested of one artist or album, since more would only repeat the same trial
_PAIRS = 300_000  # of a song and a label, that are tested in all
_TESTED = 200, 3000  # the fewest and the most songs that give those pairs
_FIELDS = ("artist", "guests", "album", "folder", "year")
NEW_ARTIST, KNOWN_ARTIST, KNOWN_ALBUM = range(3)
_APPLIES = np.array([[1, 0, 0], [1, 1, 0], [1, 0, 1]], np.float32)  # situations by rows of weights


def situations(graph: SongGraph, rows: Ints) -> Ints:
    """Return for each song whether its album has labels, or only its artist, or neither."""
    found = np.full(len(rows), NEW_ARTIST)
    for situation, name in ((KNOWN_ARTIST, "artist"), (KNOWN_ALBUM, "album")):
        numbers = graph.numbers(name)
        found[(numbers[rows] >= 0) & np.isin(numbers[rows], numbers[graph.labels.labelled])] = situation
    return found


def units(graph: SongGraph, groups: Ints) -> dict[str, Ints]:
    """Return the numbers that songs share if they are hidden together: by artist, by album and by song."""
    if "artist" not in graph.X:
        return {"artist": groups}
    songs = graph.numbers("recording") if "recording" in graph.X else np.arange(len(graph))
    albums = graph.numbers("album")[songs]
    return {"artist": groups, "album": np.where(albums >= 0, albums + len(graph), songs), "song": songs}


def deal(numbers: Ints, count: int, salt: int = 0) -> Ints:
    """Return a fold for each song. Songs with one number share a fold, and folds get equally many numbers."""
    distinct, place = np.unique(numbers, return_inverse=True)
    return np.argsort(np.argsort(scramble(distinct + (salt << 32))))[place] % count


def validation_folds(graph: SongGraph, groups: Ints) -> Iterator[tuple[SongGraph, Ints]]:
    """Yield each fold's graph, from which its labels are hidden, and the rows to test."""
    rows = np.flatnonzero(graph.labels.labelled)
    count = int(np.clip(_WORK // max(len(rows), 1), 1, FOLDS))
    quota = int(np.clip(_PAIRS // graph.labels.has.shape[1], *_TESTED)) // count
    schemes = np.array([numbers[rows] for numbers in units(graph, groups).values()])  # schemes by songs
    folds = np.array([deal(numbers, FOLDS, salt) for salt, numbers in enumerate(schemes)])
    folds[2:, scramble(schemes[-1]) % 4 > 0] = -1  # Albums are seldom labelled in part.
    for fold in range(count):
        hides = folds == fold
        places = np.flatnonzero(hides.any(axis=0))
        if 0 < len(places) < len(rows):
            scheme = hides[:, places].argmax(axis=0)  # the widest that hides each song
            tested = _some_of_each(rows[places], len(schemes) * schemes[scheme, places] + scheme, quota)
            yield _hiding(graph, groups, rows[places], rows[hides[0]]), tested


def _some_of_each(rows: Ints, unit: Ints, count: int) -> Ints:
    """Return up to `count` of the rows, from as many units as possible."""
    ranks = ranks_within(unit)
    order = np.lexsort((scramble(rows), ranks))
    return np.sort(rows[order[ranks[order] < _SONGS_A_UNIT][:count]])


def _hiding(graph: SongGraph, groups: Ints, rows: Ints, of_new_artists: Ints) -> SongGraph:
    """Hide the rows' labels. A file that lacks a label often lacks other fields, so some lose those too."""
    songs = np.arange(len(graph))
    hidden, bare = np.isin(songs, rows), np.isin(songs, of_new_artists) & (scramble(songs) % 3 == 0)
    visible = graph.without_labels(hidden).without_fields(bare, _FIELDS)
    return visible.without_fields(hidden & (scramble(groups) % 2 == 0), ["other_labels"])


@dataclass(frozen=True)
class Stacker:
    """Turns the base models' columns, as songs by labels by columns, into probabilities.

    Each of the `situations` adds weights of its own. A second regression then calibrates a label's log odds
    against those of its best rival, since genres mostly exclude each other and moods do not.
    """

    parents: Parents
    weights: Floats  # a row for new artists, and one to add to it in each other situation
    calibration: Floats  # for the log odds, a constant, and the rival

    @classmethod
    def untrained(cls, parents: Parents, weights: Floats) -> "Stacker":
        return cls(parents, np.array([weights, 0 * weights, 0 * weights]), np.array([1.0, 0, 0]))

    def fit(self, columns: Floats, situation: Ints, truth: Bools, tested: Bools) -> "Stacker":
        """Return a stacker that has learned from the `tested` pairs, with this one's weights as its prior."""
        # Most pairs are plainly false, and a sample stands for those.
        chance = np.where(truth, 1, np.clip(10 * self.probabilities(columns, situation), 0.03, 1))
        pairs = np.nonzero(tested & (scramble(np.arange(truth.size)).reshape(truth.shape) < chance * 2**31))
        design = np.hstack([columns[pairs] * applies[:, None] for applies in _APPLIES[situation[pairs[0]]].T])
        weights = logistic_regression(design, truth[pairs], 1 / chance[pairs], self.weights.ravel())
        stacked = Stacker(self.parents, weights.reshape(self.weights.shape), self.calibration)
        design = stacked._with_rivals(columns, situation)[pairs]
        calibration = logistic_regression(design, truth[pairs], 1 / chance[pairs], self.calibration)
        return Stacker(self.parents, stacked.weights, calibration)

    def weights_for(self, situation: Ints) -> Floats:
        """Return songs by columns."""
        return np.asarray(_APPLIES[situation] @ self.weights, np.float32)

    def probabilities(self, columns: Floats, situation: Ints) -> Floats:
        return logistic(self._with_rivals(columns, situation) @ self.calibration)

    def _with_rivals(self, columns: Floats, situation: Ints) -> Floats:
        log_odds = np.einsum("slc,sc->sl", columns, self.weights_for(situation))
        rivals = (logistic(log_odds) ** 4 @ siblings(self.parents)) ** 0.25  # a soft maximum
        return np.stack([log_odds, np.ones_like(log_odds), np.log(rivals + 0.05) + 1], axis=-1)


def logistic(log_odds: Floats) -> Floats:
    return np.asarray(0.5 + 0.5 * np.tanh(log_odds / 2))


def logistic_regression(
    X: Floats, y: Bools, weights: Floats, prior: Floats, spread: float = _SPREAD
) -> Floats:
    """Return the coefficients of a logistic regression with a Gaussian prior of mean `prior`.

    scikit-learn only shrinks towards 0, so the prior is given as data: for each coefficient, many
    observations of a small value of its column, with just the outcomes that the prior expects.
    """
    from sklearn.linear_model import LogisticRegression

    step, count = 0.05 / spread, 1600  # Their Fisher information, count * step ** 2 / 4, is 1 / spread ** 2.
    imagined, share = step * np.eye(len(prior)), logistic(step * prior)
    outweighed = 1000  # The larger all weights are, the less scikit-learn's own penalty matters.
    model = LogisticRegression(fit_intercept=False, solver="newton-cholesky").fit(
        np.r_[X, imagined, imagined],
        np.r_[y, np.ones(len(prior), bool), np.zeros(len(prior), bool)],
        outweighed * np.r_[weights, count * share, count * (1 - share)],
    )
    return np.asarray(model.coef_[0])
