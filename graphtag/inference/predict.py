"""From a fitted model to ranked guesses, and the share of them that should be right."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from graphtag.engine.best import GraphLabeller
from graphtag.engine.hierarchy import cap_children, most_specific_names, raise_parents, top_down
from graphtag.engine.methods import DEFAULT
from graphtag.engine.protocol import LIKELY, Bools, Estimator, Floats, Ints, Rows, Scores
from graphtag.errors import NotEnoughDataError, NotFoundError
from graphtag.evaluation.report import Estimate
from graphtag.inference.dataset import NO_LABELS, Columns, TrainingSet, all_training_sets
from graphtag.names import Kind, label_key
from graphtag.results import Guess, Scored
from graphtag.workspace import Workspace

if TYPE_CHECKING:
    from graphtag.inference.subgraph import Subgraph


# From an estimator's scores to the guesses that are shown and stored.

_FEW = 5
_WORTH_READING = 0.1  # the least score of a guess that is not a song's best
_DIGITS = 4


@dataclass(frozen=True)
class Ranking:
    """The scores of some catalogue `rows`. `excluded` marks the labels that a song is not to be guessed."""

    rows: Ints
    columns: Columns
    methods: Sequence[str]  # one for each column
    scores: Scores
    excluded: Bools
    min_score: float
    further: bool = False  # The songs have labels of this kind already.

    @classmethod
    def of(
        cls,
        rows: Ints,
        columns: Columns,
        methods: Sequence[str],
        scores: Scores,
        rejected: Bools,
        min_score: float,
    ) -> "Ranking":
        """A choice brings its ancestors, a rejection its descendants, and "not sure" is no choice."""
        parents = columns.parents or []
        scores = replace(scores, chosen=raise_parents(scores.chosen, parents) & ~scores.unsure[:, None])
        excluded = ~cap_children(~rejected, parents) if rejected.any() else rejected
        return cls(rows, columns, methods, scores, excluded, min_score)

    def as_further(self, allowed: Bools) -> "Ranking":
        return replace(self, excluded=self.excluded | ~allowed, further=True)

    @property
    def best_answer(self) -> Floats:
        """The score of each song's best chosen label, or 0."""
        answers = self.scores.chosen & ~self.excluded
        return np.asarray(self.scores.values.max(axis=1, where=answers, initial=0))

    def pooled(self, groups: Ints) -> "Ranking":
        """Return every song with the mean scores of its group, and the choices of most of it."""
        _, index, sizes = np.unique(groups, return_inverse=True, return_counts=True)
        order, starts = np.argsort(index, kind="stable"), sizes.cumsum() - sizes

        def mean(values: np.typing.NDArray[Any]) -> np.typing.NDArray[np.float64]:
            sums = np.add.reduceat(values[order].astype(np.float64), starts)
            return np.asarray((sums.T / sizes).T[index])

        values = mean(self.scores.values)
        confident = values >= self.min_score
        chosen = (mean(self.scores.chosen) >= 0.5) | confident
        scores = Scores(values, chosen, confident, mean(self.scores.unsure) > 0.5)
        return replace(self, scores=scores, excluded=mean(self.excluded) > 0)

    def best(self, top: int | None, least: float = _WORTH_READING) -> list[list[Scored]]:
        """Return each song's guesses, best first and of equals the more specific.

        That is the `top` best, or with 0 all, unrounded. With None it is every chosen label and the best
        few that score at least `least`. A further label must then be likelier than not.
        """
        scores, values = self.scores, np.where(self.excluded, -1, self.scores.values)
        answers = (scores.chosen | scores.confident) & (top is None)
        few = min(top or _FEW, values.shape[1])
        floor = np.partition(values, -few, axis=1)[:, -few, None] if top != 0 and few else 0
        if top is None:
            floor = np.maximum(
                floor, LIKELY if self.further else values.max(axis=1, keepdims=True).clip(max=least)
            )
        songs, columns = np.nonzero(((values >= floor) | answers) & (values >= 0 if top == 0 else values > 0))
        order = np.lexsort((-self._depths()[columns], -values[songs, columns], songs))
        songs, columns = songs[order], columns[order]
        if top != 0:
            kept = (np.arange(len(songs)) - np.searchsorted(songs, songs) < few) | answers[songs, columns]
            songs, columns = songs[kept], columns[kept]
        shown = values[songs, columns].astype(np.float64)
        if top != 0:  # Rounding down keeps a score on its side of the threshold.
            shown = np.floor(shown * 10**_DIGITS) / 10**_DIGITS
        parts = songs, columns, shown, scores.confident[songs, columns], scores.chosen[songs, columns]
        guesses: list[list[Scored]] = [[] for _ in values]
        for song, column, score, confident, chosen in zip(*(part.tolist() for part in parts), strict=True):
            guesses[song].append(
                Scored(self.columns.names[column], score, confident, chosen, self.methods[column])
            )
        return guesses

    def _depths(self) -> Ints:
        parents, depths = self.columns.parents or [], np.zeros(len(self.columns.names), np.int64)
        for column in top_down(parents):
            depths[column] = max((depths[parent] + 1 for parent in parents[column]), default=0)
        return depths


# Guesses of one kind of label, for any songs.

STARTER = "starter"  # the method of a guess whose label none of the owner's songs has
_NO_STARTER = (
    "Guesses without labels need the encoder YAMNet, which this library lacks: see `graphtag status`."
)


@dataclass(frozen=True)
class Predictor:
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


def predictors(
    ws: Workspace, kind: Kind | None, method: str, *, without: str | None = None
) -> list[Predictor]:
    """Return one for each kind that can be guessed. With a song's id, they know nothing of its own labels."""
    trainsets, found = list(all_training_sets(ws, kind, method)), []
    for whole in trainsets:
        trainset = whole.without(int(whole.songs.rows([without])[0])) if without else whole
        if model := trainset.model():
            found.append(Predictor(trainset, model))
    if found:
        return found
    if any(one.labelled.any() and one.papers.lacking[one.labelled].all() for one in trainsets):
        raise NotEnoughDataError("No labelled song has the papers' features, so there is none to learn from.")
    if any(trainset.labels.columns for trainset in trainsets) and without:
        raise NotEnoughDataError("That is the only labelled song. Label some others to learn from.")
    absent = f" {_NO_STARTER}" * (method == DEFAULT and trainsets[0].starter is None)
    raise NotEnoughDataError(NO_LABELS.format(what=kind[:-1] if kind else "tag or genre") + absent)


# The share of some guesses that should be right, as `infer`, `write`, `evaluate` and the page give it.

Answers = Mapping[str, Mapping[str, float]]  # by song's id, the score of each label that it is to get


def confident_answers(
    songs: Iterable[tuple[str, Sequence[Scored]]], tree: Mapping[str, Sequence[str]]
) -> Answers:
    """Return the most specific confident guesses of each song that has any."""
    confident = ((id, {one.name: one.score for one in guesses if one.confident}) for id, guesses in songs)
    return {
        id: {name: some[name] for name in most_specific_names(some, tree)} for id, some in confident if some
    }


def expected_right(trainset: TrainingSet, answers: Answers) -> Estimate | None:
    """Return the share of the answers that should be right, or None if there are none to judge."""
    column = {name: number for number, name in enumerate(trainset.columns.names)}
    found = [
        (row, column[name], score)
        for row, scores in zip(trainset.songs.rows_or_none(list(answers)), answers.values(), strict=True)
        for name, score in scores.items()
        if row is not None and name in column
    ]
    if not found or (model := trainset.default_model()) is None:
        return None
    rows, columns, scores = map(np.array, zip(*found, strict=True))
    return Estimate(*model.expected_precision(Rows(trainset.X, rows), columns, scores))


def of_guesses(ws: Workspace, guesses: Sequence[Guess]) -> dict[Kind, Estimate]:
    """Return `expected_right` for the confident guesses of each kind, but for further labels."""
    found = {}
    for trainset in all_training_sets(ws) if guesses else ():
        kind = trainset.labels.kind
        songs = (
            (id, getattr(guess, kind))
            for guess in guesses
            if kind not in guess.further
            for id in guess.songs or [guess.song.id]
        )
        if right := expected_right(trainset, confident_answers(songs, trainset.columns.tree)):
            found[kind] = right
    return found
