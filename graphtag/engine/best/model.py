"""The fitted model: base models, the stacker over them, and the novelty detector."""

from typing import NamedTuple

import numpy as np

from graphtag.engine import hierarchy
from graphtag.engine.best import stacking, walk
from graphtag.engine.best.base_models import BaseModels, Hyperparameters, Vote, logit, pretrained
from graphtag.engine.best.evidence import EVIDENCE, Evidence
from graphtag.engine.best.graph import SongGraph
from graphtag.engine.best.novelty import Novelty
from graphtag.engine.best.stacking import NEW_ARTIST, Stacker, situations
from graphtag.engine.precision import Answers, expected_precision
from graphtag.engine.protocol import Bools, Floats, Ints, Parents, Support

ENOUGH_SONGS, _ENOUGH_ARTISTS = 30, 10  # with labels, for the scores to count as calibrated
_WITNESSES = 20
_CHUNK_SONGS, _CHUNK_PAIRS = 2000, 400_000  # the most songs, and (song, label) pairs, that are scored at once


class Prediction(NamedTuple):
    values: Floats  # probabilities, songs by labels
    familiarity: Floats  # for each song, the probability that it is of a kind that has labels

    @classmethod
    def empty(cls, songs: int, labels: int) -> "Prediction":
        return cls(np.zeros((songs, labels)), np.zeros(songs))

    def fill(self, where: Bools | slice, part: "Prediction") -> None:
        self.values[where], self.familiarity[where] = part


class StackedModel:
    """Fitted on a library, it predicts for songs of that library or of any subgraph of it."""

    def __init__(self, graph: SongGraph, groups: Ints, kinds: list[str], settings: Hyperparameters) -> None:
        """Fit the model. `kinds` names the entries of `EVIDENCE` to use."""
        self._groups, self._kinds, self._settings = groups, kinds, settings
        self.tree: Parents = settings.parents or [[]] * graph.labels.has.shape[1]
        labelled = groups[graph.labels.labelled]
        self.calibrated = len(labelled) >= ENOUGH_SONGS and len(np.unique(labelled)) >= _ENOUGH_ARTISTS
        self.base = self._fit_base(graph)
        self._novelty = Novelty.fit(graph, groups, settings)
        self._fit_stacker(graph)

    def predict(self, graph: SongGraph, rows: Ints, base: BaseModels | None = None) -> Prediction:
        """Predict for unlabelled songs."""
        base, found = base or self.base, Prediction.empty(len(rows), len(self.tree))
        size = min(_CHUNK_SONGS, 1 + _CHUNK_PAIRS // len(self.tree))
        for part in (slice(start, start + size) for start in range(0, len(rows), size)):
            some = rows[part]
            situation = situations(graph, some)
            familiarity, trust, prior = self._trust(graph, some, situation)
            values = (1 - trust) * prior
            if base.examples.any():
                stacked = self._stacker.probabilities(self._columns(base, graph, some), situation)
                values += trust * stacked * (base.examples > 0)
            values = hierarchy.raise_parents(values * _after_rejections(graph, some), self.tree)
            found.fill(part, Prediction(values, familiarity))
        return found

    def predict_held_out(self, graph: SongGraph, rows: Ints, without: str) -> Prediction:
        """Predict for labelled songs, each by base models fitted without its "artist", "album" or "song"."""
        units = stacking.units(graph, self._groups)
        numbers, found = units.get(without, self._groups), Prediction.empty(len(rows), len(self.tree))
        count = round(stacking.FOLDS * len(rows) / graph.labels.labelled.sum())  # Each hides about a tenth.
        folds = stacking.deal(numbers[rows], max(count, 1))
        for here in (folds == fold for fold in np.unique(folds)):
            visible = graph.without_labels(np.isin(numbers, numbers[rows[here]]))
            found.fill(here, self.predict(visible, rows[here], self._fit_base(visible)))
        return found

    def explain(self, graph: SongGraph, song: Ints, column: int) -> Support:
        """Return what the score of one song, whose row is in `song`, rests on."""
        situation = situations(graph, song)
        weights = self._stacker.weights_for(situation)[0] * self._stacker.calibration[0]
        terms = iter((self._columns(self.base, graph, song)[0, column] * weights)[2:].tolist())
        has = graph.labels.has[:, [column]].toarray()[:, 0] > 0
        log_odds, votes, shares = {}, {}, np.zeros(len(graph))
        for name, evidence in self._evidence().items():
            log_odds[name] = sum(next(terms) for _ in evidence.weights)
            support = evidence.model.support(self.base, graph, song).toarray()[0]
            shares += support * has / max(support @ has, 1e-12) * max(log_odds[name], 1e-3)
            if isinstance(evidence.model, Vote):
                votes[name] = int(has[support > 0].sum()), int(graph.labels.labelled[support > 0].sum())
        best = np.argsort(-shares, kind="stable")[: min(_WITNESSES, np.count_nonzero(shares))]
        witnesses = list(zip(best.tolist(), (shares[best] / shares.sum()).tolist(), strict=True))
        paths = walk.paths_to(graph, int(song[0]), has, self._settings.edges)
        familiarity, trust, prior = self._trust(graph, song, situation)
        return Support(witnesses, paths, log_odds, votes, familiarity[0], ((1 - trust) * prior)[0, column])

    def expected_precision(
        self, graph: SongGraph, rows: Ints, columns: Ints, scores: Floats
    ) -> tuple[float, float, float]:
        """Return the share of these answers that should be right, and its range."""
        situation = situations(graph, rows)
        unchecked = (situation == NEW_ARTIST) & (not self.calibrated) & ("prior" in self._kinds)
        by_prior = float(((self.base.examples[columns] == 0) | unchecked).mean())
        values, truth, trials = self._validation
        chosen = np.nonzero(
            hierarchy.most_specific(values >= scores.min().clip(max=self._settings.min_score), self.tree)
        )
        tested = Answers(values[chosen], trials[chosen[0]])
        return expected_precision(
            Answers(scores, self._trials(graph, rows, situation)), tested, truth[chosen], by_prior
        )

    def _evidence(self) -> dict[str, Evidence]:
        return {name: EVIDENCE[name] for name in self._kinds}

    def _fit_base(self, graph: SongGraph) -> BaseModels:
        return BaseModels(
            graph, self._groups, [one.model for one in self._evidence().values()], self._settings
        )

    def _fit_stacker(self, graph: SongGraph) -> None:
        """Cross-validate the base models, fit the stacker to that, and keep what it predicts there."""
        prior = np.array([0, 1, *(weight for one in self._evidence().values() for weight in one.weights)])
        self._stacker = Stacker.untrained(self.tree, prior)
        nothing, folds = np.zeros((0, len(self.tree)), np.float32), []
        self._validation: tuple[Floats, Floats, Ints] = nothing, nothing, np.arange(0)
        for visible, rows in stacking.validation_folds(graph, self._groups):
            base = self._fit_base(visible)
            taught = np.tile(base.examples > 0, (len(rows), 1))
            folds.append((rows, self._columns(base, visible, rows), situations(visible, rows), taught))
        if folds:
            rows, columns, situation, taught = map(np.concatenate, zip(*folds, strict=True))
            truth = graph.labels.has[rows].toarray()
            self._stacker = self._stacker.fit(columns, situation, truth > 0, taught)
            values = hierarchy.raise_parents(
                self._stacker.probabilities(columns, situation) * taught, self.tree
            )
            self._validation = values.astype(np.float32), truth, self._trials(graph, rows, situation)

    def _columns(self, base: BaseModels, graph: SongGraph, rows: Ints) -> Floats:
        """Return the stacker's input, songs by labels by columns: 1, the frequency, then the evidence."""
        usual = np.tile(logit(base.frequencies, 1e-4), (len(rows), 1))
        evidence = [
            column for one in self._evidence().values() for column in one.model.columns(base, graph, rows)
        ]
        return np.stack([np.ones_like(usual), usual, *evidence], axis=-1, dtype=np.float32)

    def _trust(self, graph: SongGraph, rows: Ints, situation: Ints) -> tuple[Floats, Floats, Floats]:
        """Return the songs' familiarity, the stacker's share in their scores, and the pretrained scores."""
        known, prior = situation != NEW_ARTIST, np.nan_to_num(pretrained(graph, rows, self._settings))
        familiarity, exclusive = (
            self._novelty.familiarity(graph, rows, known),
            self._settings.parents is not None,
        )
        return familiarity, self._novelty.trust(familiarity, known, prior, exclusive=exclusive), prior

    def _trials(self, graph: SongGraph, rows: Ints, situation: Ints) -> Ints:
        """Number the songs whose guesses stand or fall together: a new artist's, or else an album's."""
        albums = stacking.units(graph, self._groups).get("album", self._groups)
        return np.where(situation == NEW_ARTIST, self._groups[rows], -1 - albums[rows])


def _after_rejections(graph: SongGraph, rows: Ints) -> Floats:
    """Return what is left of each score after the rejections on the song's album, or 0 after its own.

    An owner rejects too seldom for the stacker to learn a weight, so rejections count at face value.
    """
    album, labels = graph.sharing(rows, "album"), graph.labels
    having, rejecting = (album @ labels.has).toarray(), (album @ labels.rejected).toarray()
    return np.asarray((having + 2) / (having + rejecting + 2) * (labels.rejected[rows].toarray() == 0))
