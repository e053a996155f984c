"""The fitted model of the default method: base models, the stacker over them, and the novelty detector."""

from contextlib import AbstractContextManager
from typing import NamedTuple, cast

import numpy as np

from graphtag.engine import hierarchy
from graphtag.engine.best import stacking, walk
from graphtag.engine.best.base_models import (
    BaseModels,
    Hyperparameters,
    Vote,
    logit,
    pretrained,
    style_log_odds,
    zero_shot,
)
from graphtag.engine.best.evidence import EVIDENCE
from graphtag.engine.best.graph import SongGraph
from graphtag.engine.best.novelty import Novelty
from graphtag.engine.best.stacking import NEW_ARTIST, Stacker, situations
from graphtag.engine.precision import ScoredGuesses, expected_precision
from graphtag.engine.protocol import Bools, Floats, Ints, Parents, Support
from graphtag.engine.sampling import batches

ENOUGH_SONGS, _ENOUGH_ARTISTS = 30, 10  # with labels, for the scores to count as calibrated
_SUPPORTING_SONGS = 20  # the most that an explanation lists
_CHUNK_SONGS, _CHUNK_PAIRS = 2000, 400_000  # the most songs, and (song, label) pairs, that are scored at once


class Prediction(NamedTuple):
    """Some songs' probabilities, before any label is chosen."""

    values: Floats  # probabilities, songs by labels
    familiarity: Floats  # for each song, the probability that it is of a kind that has labels

    @classmethod
    def empty(cls, songs: int, labels: int) -> "Prediction":
        return cls(np.zeros((songs, labels)), np.zeros(songs))

    def fill(self, where: Bools | slice, part: "Prediction") -> None:
        self.values[where], self.familiarity[where] = part


class StackedModel:
    """A stacked ensemble that is fitted on a library, and predicts for it or for any subgraph of it."""

    def __init__(self, graph: SongGraph, groups: Ints, kinds: list[str], settings: Hyperparameters) -> None:
        """Fit the model. `kinds` names the entries of `EVIDENCE` to use."""
        self._groups, self._kinds, self._settings = groups, kinds, settings
        self.tree: Parents = settings.parents or [[]] * graph.labels.has.shape[1]
        labelled = groups[graph.labels.labelled]
        self.calibrated = len(labelled) >= ENOUGH_SONGS and len(np.unique(labelled)) >= _ENOUGH_ARTISTS
        with _one_thread():
            self.base = self._fit_base(graph)
            self._novelty = Novelty.fit(graph, groups, settings)
            self._fit_stacker(graph)

    def predict(self, graph: SongGraph, rows: Ints, base: BaseModels | None = None) -> Prediction:
        """Predict for unlabelled songs, by the model's own base models unless others are given."""
        base, prediction = base or self.base, Prediction.empty(len(rows), len(self.tree))
        for batch in batches(len(rows), min(_CHUNK_SONGS, 1 + _CHUNK_PAIRS // len(self.tree))):
            songs = rows[batch]
            situation = situations(graph, songs)
            familiarity, stacker_weight, values = self._mixture(graph, songs, situation)
            if base.examples.any():
                stacked = self._stacker.probabilities(self._columns(base, graph, songs), situation)
                values += stacker_weight * stacked * (base.examples > 0)
            values = hierarchy.raise_parents(values * _rejection_factors(graph, songs), self.tree)
            prediction.fill(batch, Prediction(values, familiarity))
        return prediction

    def predict_held_out(self, graph: SongGraph, rows: Ints, without: str) -> Prediction:
        """Predict for labelled songs, each by base models fitted without its "artist", "album" or "song"."""
        units = stacking.units(graph, self._groups).get(without, self._groups)
        count = round(stacking.FOLDS * len(rows) / graph.labels.labelled.sum())  # Each hides about a tenth.
        folds = stacking.assign_folds(units[rows], max(count, 1))
        prediction = Prediction.empty(len(rows), len(self.tree))
        with _one_thread():
            for fold in np.unique(folds):
                in_fold = folds == fold
                visible = graph.without_labels(np.isin(units, units[rows[in_fold]]))
                prediction.fill(in_fold, self.predict(visible, rows[in_fold], self._fit_base(visible)))
        return prediction

    def explain(self, graph: SongGraph, song: Ints, column: int) -> Support:
        """Explain one song's score for one label. `song` holds the song's row."""
        situation = situations(graph, song)
        weights = self._stacker.weights_for(situation)[0] * self._stacker.calibration[0]
        terms = iter((self._columns(self.base, graph, song)[0, column] * weights)[2:].tolist())
        has = graph.labels.has[:, [column]].toarray()[:, 0] > 0
        log_odds, votes, shares = {}, {}, np.zeros(len(graph))
        for name in self._kinds:
            evidence = EVIDENCE[name]
            log_odds[name] = sum(next(terms) for _ in evidence.weights)
            # The songs with the label share the log odds that this evidence adds.
            support = evidence.model.support(self.base, graph, song).toarray()[0]
            shares += support * has / max(support @ has, 1e-12) * max(log_odds[name], 1e-3)
            if isinstance(evidence.model, Vote):
                votes[name] = int(has[support > 0].sum()), int(graph.labels.labelled[support > 0].sum())
        best = np.argsort(-shares, kind="stable")[: min(_SUPPORTING_SONGS, np.count_nonzero(shares))]
        supporting = list(zip(best.tolist(), (shares[best] / shares.sum()).tolist(), strict=True))
        paths = walk.paths_to(graph, int(song[0]), has, self._settings.edges)
        familiarity, _, from_prior = self._mixture(graph, song, situation)
        return Support(
            supporting,
            paths,
            log_odds,
            votes,
            familiarity[0],
            zero_shot=from_prior[0, column],
            is_heard=not np.isnan(pretrained(graph, song, self._settings)[0, column]),
            style_weight=style_log_odds(graph, song, column, self._settings),
        )

    def expected_precision(
        self, graph: SongGraph, rows: Ints, columns: Ints, scores: Floats
    ) -> tuple[float, float, float]:
        """Return the share of these guesses that should be right, and the ends of its 95% interval."""
        situation = situations(graph, rows)
        unchecked = (
            (situation == NEW_ARTIST) & (not self.calibrated) & bool({"prior", "styles"} & {*self._kinds})
        )
        from_prior = float(((self.base.examples[columns] == 0) | unchecked).mean())
        values, truth, trials = self._validation
        threshold = scores.min().clip(max=self._settings.min_score)
        chosen = np.nonzero(hierarchy.most_specific(values >= threshold, self.tree))
        guesses = ScoredGuesses(scores, self._trials(graph, rows, situation))
        validated = ScoredGuesses(values[chosen], trials[chosen[0]])
        return expected_precision(guesses, validated, truth[chosen], from_prior)

    def _fit_base(self, graph: SongGraph) -> BaseModels:
        return BaseModels(graph, self._groups, [EVIDENCE[name].model for name in self._kinds], self._settings)

    def _fit_stacker(self, graph: SongGraph) -> None:
        """Fit the stacker on out-of-fold predictions, and keep its output for `expected_precision`."""
        prior = np.array([0, 1, *(weight for name in self._kinds for weight in EVIDENCE[name].weights)])
        self._stacker = Stacker.untrained(self.tree, prior)
        empty, folds = np.zeros((0, len(self.tree)), np.float32), []
        self._validation: tuple[Floats, Floats, Ints] = empty, empty, np.arange(0)
        for visible, rows in stacking.validation_folds(graph, self._groups):
            base = self._fit_base(visible)
            learned = np.tile(base.examples > 0, (len(rows), 1))
            folds.append((rows, self._columns(base, visible, rows), situations(visible, rows), learned))
        if folds:
            rows, columns, situation, learned = map(np.concatenate, zip(*folds, strict=True))
            truth = graph.labels.has[rows].toarray()
            self._stacker = self._stacker.fit(columns, situation, truth > 0, learned)
            values = self._stacker.probabilities(columns, situation) * learned
            values = hierarchy.raise_parents(values, self.tree)
            self._validation = values.astype(np.float32), truth, self._trials(graph, rows, situation)

    def _columns(self, base: BaseModels, graph: SongGraph, rows: Ints) -> Floats:
        """Return the stacker's input, songs by labels by columns: 1, the frequency, then the evidence."""
        frequency = np.tile(logit(base.frequencies, 1e-4), (len(rows), 1))
        columns = [np.ones_like(frequency), frequency]
        for name in self._kinds:
            columns += EVIDENCE[name].model.columns(base, graph, rows)
        return np.stack(columns, axis=-1, dtype=np.float32)

    def _mixture(self, graph: SongGraph, rows: Ints, situation: Ints) -> tuple[Floats, Floats, Floats]:
        """Return the songs' familiarity, the stacker's weight, and the weighted pretrained probabilities."""
        known, prior = situation != NEW_ARTIST, np.nan_to_num(zero_shot(graph, rows, self._settings))
        familiarity = self._novelty.familiarity(graph, rows, known, self._settings)
        exclusive = self._settings.parents is not None
        weight = self._novelty.stacker_weight(familiarity, known, prior, exclusive=exclusive)
        return familiarity, weight, (1 - weight) * prior

    def _trials(self, graph: SongGraph, rows: Ints, situation: Ints) -> Ints:
        """Return a number shared by songs whose errors are correlated: a new artist's, or else an album's."""
        albums = stacking.units(graph, self._groups).get("album", self._groups)
        return np.where(situation == NEW_ARTIST, self._groups[rows], -1 - albums[rows])


def _one_thread() -> AbstractContextManager[object]:
    """Limit BLAS to one thread while a model is fitted.

    NumPy and SciPy each bring their own BLAS, whose idle threads spin. A fit alternates between the two, and
    takes three times as long if each keeps the other from the cores.
    """
    from threadpoolctl import threadpool_limits

    return cast("AbstractContextManager[object]", threadpool_limits(1, "blas"))


def _rejection_factors(graph: SongGraph, rows: Ints) -> Floats:
    """Return the factor by which rejections on a song's album lower each score. Its own make it 0.

    An owner rejects too seldom for the stacker to learn a weight, so rejections count at face value.
    """
    album, labels = graph.songs_sharing(rows, "album"), graph.labels
    having, rejecting = (album @ labels.has).toarray(), (album @ labels.rejected).toarray()
    return np.asarray((having + 2) / (having + rejecting + 2) * (labels.rejected[rows].toarray() == 0))
