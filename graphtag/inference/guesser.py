"""Guesses of one kind for any songs: by the owner's labels, and by the starter where those do not reach."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from graphtag.engine.best import GraphLabeller
from graphtag.engine.protocol import Bools, Estimator, Ints, Rows, Scores
from graphtag.errors import NotEnoughDataError, NotFoundError
from graphtag.inference import linking, starter
from graphtag.inference.ranking import Ranking
from graphtag.inference.training import NO_LABELS, TrainingSet, all_training_sets
from graphtag.kinds import Kind
from graphtag.names import label_key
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
        """As `Ranking.best`."""
        parts = self.parts
        if self.further and top is None:
            least = _WORTH_PROPOSING[self.further]
            parts = [part.only(part.scores.chosen | (part.scores.values >= least)) for part in parts]
        if len(parts) == 1:
            return parts[0].best(top)
        songs = zip(*(part.best(top) for part in parts), strict=True)
        return [sorted(own + extra, key=lambda one: -one.score)[: top or None] for own, extra in songs]

    def pooled(self, groups: Ints) -> "Rankings":
        return replace(self, parts=[part.pooled(groups) for part in self.parts])

    @property
    def unsure(self) -> list[bool]:
        return list((self.parts[0].scores.unsure & (self.parts[-1].best_answer == 0)).tolist())


@dataclass(frozen=True)
class Guesser:
    """It has a `model`, an `offer` from the starter, or both."""

    trainset: TrainingSet
    method: str
    model: Estimator | None
    offer: starter.Offer | None

    @property
    def kind(self) -> Kind:
        return self.trainset.labels.kind

    @property
    def tree(self) -> Mapping[str, Sequence[str]]:
        """The parents of the owner's labels, and of the starter's."""
        return {**(self.offer.further if self.offer else {}), **self.trainset.labels.tree}

    def spelled(self, name: str) -> str | None:
        """The label that can be guessed and goes by this name, in any spelling, or did before a merge."""
        labels = self.trainset.labels
        with suppress(NotFoundError):
            name = labels.spelled(name)
        names = [*labels.columns, *(self.offer.names if self.offer else ())]
        return name if name in names else next((n for n in names if label_key(n) == label_key(name)), None)

    def unlabelled(self, rows: Ints) -> Rankings:
        """Speech gets no guesses from a model of music."""
        trainset = self.trainset
        scores = self.model.score(Rows(trainset.X, rows)) if self.model else None
        return self._rankings(rows, scores, trainset.given[rows] < 0, speech=trainset.speech[rows])

    def together(self, rows: Ints) -> Rankings:
        """Unlabelled songs, each with the mean scores of all."""
        return self.unlabelled(rows).pooled(np.zeros(len(rows), np.int64))

    def further(self, rows: Ints) -> Rankings:
        """For labelled songs: further tags, or the subgenres of a broad genre."""
        assert isinstance(self.model, GraphLabeller)
        scores, allowed = self.model.further(Rows(self.trainset.X, rows))
        ranking = self._own(scores, self.trainset.given[rows] < 0)
        return Rankings(rows, [ranking.only(allowed)], self._odds, self.kind)

    def unfinished(self) -> Ints:
        """The labelled songs that may lack a label."""
        return self.model.unfinished() if isinstance(self.model, GraphLabeller) else np.arange(0)

    def one(self, row: int, *, stored_edges: bool) -> Rankings:
        """Score one song, over the edges in Neo4j if they are the model's and may be added to."""
        trainset, model = self.trainset, self.model
        ws, labels, X = trainset.ws, trainset.labels, Rows(trainset.X, [row])
        if stored_edges and isinstance(model, GraphLabeller):
            graph = linking.subgraph(ws, trainset.songs, self.kind, model, X)
            scores: Scores | None = model.score_subgraph(X, graph)
        else:
            scores = model.score(X) if model else None
        _, rejected = labels.of(trainset.songs.ids[row])
        denied = np.array([[name in rejected for name in labels.columns]], bool)
        return self._rankings(np.array([row]), scores, denied, speech=np.zeros(1, bool))

    @property
    def _odds(self) -> bool:
        """Whether the scores are odds, also for the songs of artists with no label."""
        model = self.model
        return model is None or (isinstance(model, GraphLabeller) and model.calibrated_for_new_artists)

    def _own(self, scores: Scores, denied: Bools) -> Ranking:
        return Ranking.of(
            self.trainset.labels.columns, self.trainset.labels.parents, scores, denied, self.method
        )

    def _rankings(self, rows: Ints, scores: Scores | None, denied: Bools, *, speech: Bools) -> Rankings:
        offer = self.offer
        own = None if scores is None else self._own(scores, denied).only(~speech[:, None])
        if offer is None or not (own is None or offer.extra or speech.any()):
            assert own is not None
            return Rankings(rows, [own], self._odds)
        extra = Ranking.of(offer.names, offer.parents, offer.scores(rows), offer.denied(rows), starter.METHOD)
        if own is None:
            return Rankings(rows, [extra], self._odds)
        allowed = np.isin(np.arange(len(offer.names)), offer.extra) | (speech[:, None] & extra.scores.chosen)
        _, in_own, in_starter = np.intersect1d(own.names, offer.names, return_indices=True)
        # A first few examples do not undo what the starter knew. Later, and until it gives way, it answers
        # only for songs unlike the labelled ones.
        too_few = bool(offer.extra) and not self._odds
        unlike = bool(offer.further) & own.scores.unsure[:, None] & extra.scores.chosen[:, in_starter]
        likelier = extra.scores.values[:, in_starter] > own.scores.values[:, in_own]
        replaced = np.zeros(own.excluded.shape, bool)
        replaced[:, in_own] = likelier & (too_few | unlike)
        allowed[:, in_starter] |= replaced[:, in_own]
        own, extra = own.only(~replaced), extra.only(allowed)
        if self.kind == "genres":  # There is one answer: the likelier of the two.
            yields = extra.best_answer > own.best_answer
            own, extra = own.unanswered(yields), extra.unanswered(~yields)
        return Rankings(rows, [own, extra], self._odds)


def guessers(ws: Workspace, kind: Kind | None, method: str, *, without: str | None = None) -> list[Guesser]:
    """One for each kind that can be guessed. With a song's id, they know nothing of its own labels."""
    trainsets = list(all_training_sets(ws, kind))
    if found := list(_able(trainsets, method, without)):
        return found
    if any(trainset.labels.columns for trainset in trainsets) and without:
        raise NotEnoughDataError("That is the only labelled song. Label some others to learn from.")
    absent = f" {starter.ABSENT}" * (method == "best" and trainsets[0].offer is None)
    raise NotEnoughDataError(NO_LABELS.format(what=kind[:-1] if kind else "tag or genre") + absent)


def _able(trainsets: Sequence[TrainingSet], method: str, without: str | None) -> Iterator[Guesser]:
    for trainset in (one.for_method(method) for one in trainsets):
        rows = trainset.songs.rows([without] if without else [])
        trainset = trainset.without(int(rows[0])) if len(rows) else trainset
        model, offer = trainset.model(method), trainset.offer if method == "best" else None
        if offer is not None and not offer.names:
            offer = None
        if model or offer:
            yield Guesser(trainset, method, model, offer)
