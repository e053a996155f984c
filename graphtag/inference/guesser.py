"""Guesses of one kind of label, for any songs."""

from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from graphtag.engine.best import GraphLabeller
from graphtag.engine.methods import DEFAULT
from graphtag.engine.protocol import Estimator, Ints, Rows, Scores
from graphtag.errors import NotEnoughDataError, NotFoundError
from graphtag.inference.ranking import Ranking
from graphtag.inference.training import NO_LABELS, TrainingSet, all_training_sets
from graphtag.kinds import Kind
from graphtag.names import label_key
from graphtag.workspace import Workspace

if TYPE_CHECKING:
    from graphtag.inference.subgraph import Subgraph

STARTER = "starter"  # the method of a guess whose label none of the owner's songs has
_NO_STARTER = (
    "Guesses without labels need the encoder YAMNet, which this library lacks: see `graphtag status`."
)


@dataclass(frozen=True)
class Guesser:
    """A fitted model, with the library that it was fitted to."""

    trainset: TrainingSet
    model: Estimator

    @property
    def kind(self) -> Kind:
        return self.trainset.labels.kind

    @property
    def calibrated(self) -> bool:
        """Whether the scores were checked as probabilities: here or, with no labels, on public clips."""
        model = self.model
        return isinstance(model, GraphLabeller) and (model.calibrated or not len(model.states))

    def spelled(self, name: str) -> str | None:
        """Return the column that goes by this name, in any spelling, or did before a merge."""
        with suppress(NotFoundError):
            name = self.trainset.labels.spelled(name)
        names = self.trainset.columns.names
        return name if name in names else next((n for n in names if label_key(n) == label_key(name)), None)

    def unlabelled(self, rows: Ints) -> Ranking:
        return self._ranking(rows, self.model.score(Rows(self.trainset.X, rows)))

    def together(self, rows: Ints) -> Ranking:
        """Guess for unlabelled songs, each with the mean scores of all."""
        return self.unlabelled(rows).pooled(np.zeros(len(rows), np.int64))

    def further(self, rows: Ints) -> Ranking:
        """Guess for labelled songs: further tags, or the subgenres of a broad genre."""
        assert isinstance(self.model, GraphLabeller)
        scores, allowed = self.model.further(Rows(self.trainset.X, rows))
        return self._ranking(rows, scores).as_further(allowed)

    def unfinished(self) -> Ints:
        """Return the labelled songs that may lack a label."""
        return self.model.unfinished() if isinstance(self.model, GraphLabeller) else np.arange(0)

    def subgraph(self, row: int) -> "Subgraph | None":
        """Pull a song's subgraph from Neo4j, if the method runs on one."""
        from graphtag.inference.subgraph import Subgraph

        return Subgraph(self.trainset, row) if isinstance(self.model, GraphLabeller) else None

    def one(self, row: int, subgraph: "Subgraph | None") -> Ranking:
        """Guess for one song."""
        self.trainset.papers.require(row)
        song = subgraph.locate(self.trainset)[0] if subgraph else Rows(self.trainset.X, [row])
        return self._ranking(np.array([row]), self.model.score(song))

    def _ranking(self, rows: Ints, scores: Scores) -> Ranking:
        trainset, model = self.trainset, self.model
        columns, methods, min_score = trainset.columns, [trainset.method] * scores.values.shape[1], np.inf
        if isinstance(model, GraphLabeller):
            methods, min_score = np.where(model.examples > 0, DEFAULT, STARTER).tolist(), model.min_score
        rejected = trainset.labels.rejections(trainset.songs.ids[rows], columns.names)
        return Ranking.of(rows, columns, methods, scores, rejected, min_score)


def guessers(ws: Workspace, kind: Kind | None, method: str, *, without: str | None = None) -> list[Guesser]:
    """Return one for each kind that can be guessed. With a song's id, they know nothing of its own labels."""
    trainsets, found = list(all_training_sets(ws, kind, method)), []
    for whole in trainsets:
        trainset = whole.without(int(whole.songs.rows([without])[0])) if without else whole
        if model := trainset.model():
            found.append(Guesser(trainset, model))
    if found:
        return found
    if any(one.labelled.any() and one.papers.lacking[one.labelled].all() for one in trainsets):
        raise NotEnoughDataError("No labelled song has the papers' features, so there is none to learn from.")
    if any(trainset.labels.columns for trainset in trainsets) and without:
        raise NotEnoughDataError("That is the only labelled song. Label some others to learn from.")
    absent = f" {_NO_STARTER}" * (method == DEFAULT and trainsets[0].starter is None)
    raise NotEnoughDataError(NO_LABELS.format(what=kind[:-1] if kind else "tag or genre") + absent)
