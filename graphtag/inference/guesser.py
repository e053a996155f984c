"""Guesses of one kind for any songs, by the model that suits each."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from graphtag.engine.best import GraphLabeller
from graphtag.engine.protocol import Estimator, Ints, Rows
from graphtag.errors import NotEnoughDataError
from graphtag.inference import linking
from graphtag.inference.ranking import Ranking
from graphtag.inference.training import NO_LABELS, TrainingSet, all_training_sets
from graphtag.kinds import Kind
from graphtag.results import Scored
from graphtag.workspace import Workspace

_WORTH_PROPOSING = {"tags": 0.2, "genres": 0.45}  # the least score of a further label that is no answer


@dataclass(frozen=True)
class Rankings:
    """What is guessed for some catalogue rows."""

    rows: Ints
    parts: Sequence[Ranking]
    odds: bool  # whether the scores are odds
    further: Kind | None = None  # if the songs have labels of this kind already

    def best(self, top: int | None) -> list[list[Scored]]:
        parts = self.parts
        if self.further and top is None:
            parts = [
                part.only(part.scores.chosen | (part.scores.values >= _WORTH_PROPOSING[self.further]))
                for part in parts
            ]
        return [
            [one for some in song for one in some] for song in zip(*(p.best(top) for p in parts), strict=True)
        ]

    @property
    def unsure(self) -> list[bool]:
        return list(self.parts[0].scores.unsure.tolist())


@dataclass(frozen=True)
class Guesser:
    trainset: TrainingSet
    method: str
    model: Estimator

    @property
    def kind(self) -> Kind:
        return self.trainset.labels.kind

    def unlabelled(self, rows: Ints) -> Rankings:
        labels, scores = self.trainset.labels, self.model.score(Rows(self.trainset.X, rows))
        ranking = Ranking.of(labels.columns, labels.parents, scores, self.trainset.Y[rows] < 0)
        return Rankings(rows, [ranking], self._odds)

    def further(self, rows: Ints) -> Rankings:
        """For labelled songs: further tags, or the subgenres of a broad genre."""
        assert isinstance(self.model, GraphLabeller)
        labels, (scores, allowed) = self.trainset.labels, self.model.further(Rows(self.trainset.X, rows))
        ranking = Ranking.of(labels.columns, labels.parents, scores, self.trainset.Y[rows] < 0)
        return Rankings(rows, [ranking.only(allowed)], self._odds, self.kind)

    def unfinished(self) -> Ints:
        """The labelled songs that may lack a label."""
        return self.model.unfinished() if isinstance(self.model, GraphLabeller) else np.arange(0)

    def one(self, row: int, *, stored_edges: bool) -> Rankings:
        """Score one song, over the edges in Neo4j if they are the model's and may be added to."""
        trainset, model = self.trainset, self.model
        ws, labels, X = trainset.ws, trainset.labels, Rows(trainset.X, [row])
        if stored_edges and isinstance(model, GraphLabeller):
            with ws.lock("edges"):
                linking.link_songs(ws, trainset.songs, {self.kind: model.states})
                graph = linking.own_edges(ws, trainset.songs, self.kind, row, model.entries(X))
                linking.add_onward_edges(ws, trainset.songs, self.kind, graph, model.first_steps(X, graph))
            scores = model.score_subgraph(X, graph)
        else:
            scores = model.score(X)
        _, rejected = labels.of(trainset.songs.ids[row])
        denied = np.array([[name in rejected for name in labels.columns]])
        return Rankings(
            np.array([row]), [Ranking.of(labels.columns, labels.parents, scores, denied)], self._odds
        )

    @property
    def _odds(self) -> bool:
        return isinstance(self.model, GraphLabeller) and self.model.calibrated


def guessers(ws: Workspace, kind: Kind | None, method: str, *, without: str | None = None) -> list[Guesser]:
    """One for each kind that can be guessed. With a song's id, they know nothing of its own labels."""
    trainsets = list(all_training_sets(ws, kind))
    found = list(_able(trainsets, method, without))
    if found:
        return found
    if any(trainset.labels.columns for trainset in trainsets) and without:
        raise NotEnoughDataError("That is the only labelled song. Label some others to learn from.")
    raise NotEnoughDataError(NO_LABELS.format(what=kind[:-1] if kind else "tag or genre"))


def _able(trainsets: Sequence[TrainingSet], method: str, without: str | None) -> Iterator[Guesser]:
    for trainset in trainsets:
        rows = trainset.songs.rows([without] if without else [])
        trainset = trainset.without(int(rows[0])) if len(rows) else trainset
        if model := trainset.model(method):
            yield Guesser(trainset, method, model)
