"""Turn a fitted model's scores into ranked guesses, and estimate their precision.

`load_predictors` returns a `Predictor` for each kind of label. That scores songs and returns a `Ranking`,
whose `best` lists the guesses that are shown and stored.
"""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from graphtag.engine.best import GraphLabeller
from graphtag.engine.hierarchy import cap_children, most_specific_names, raise_parents, top_down
from graphtag.engine.links import id_array, rows_of
from graphtag.engine.methods import DEFAULT
from graphtag.engine.protocol import LIKELY, Bools, Estimator, Floats, Ints, Rows, Scores
from graphtag.errors import NotEnoughDataError, NotFoundError
from graphtag.evaluation.report import Estimate
from graphtag.inference.columns import Columns
from graphtag.inference.dataset import TrainingSet, all_training_sets, no_labels_message
from graphtag.names import Kind, label_key
from graphtag.results import Guess, Scored
from graphtag.workspace import Workspace

if TYPE_CHECKING:
    from graphtag.inference.subgraph import Subgraph

STARTER = "starter"  # the method of a zero-shot guess, whose label none of the owner's songs has
_DEFAULT_TOP = 5
_MIN_LISTED = 0.1  # the least score at which a guess other than a song's best is listed
_DIGITS = 4

ScoresBySong = Mapping[str, Mapping[str, float]]  # by song id, the score of each label that it is to get


@dataclass(frozen=True)
class Ranking:
    """The scores of some songs for every label of one kind."""

    rows: Ints  # of the catalogue
    columns: Columns
    methods: Sequence[str]  # one for each column
    scores: Scores
    excluded: Bools  # songs by labels: what must not be guessed
    min_score: float  # from which a pooled score is confident
    further: bool = False  # The songs have labels of this kind already.

    @property
    def best_chosen_score(self) -> Floats:
        """The score of each song's best chosen label, or 0."""
        chosen = self.scores.chosen & ~self.excluded
        return np.asarray(self.scores.values.max(axis=1, where=chosen, initial=0))

    def pooled(self, groups: Ints) -> "Ranking":
        """Give every song the mean scores of its group, and the labels chosen for at least half of it."""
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

    def best(self, top: int | None, least: float = _MIN_LISTED) -> list[list[Scored]]:
        """Return each song's guesses, best first. Of two with equal scores, the more specific is first.

        `top` is how many. With 0 it is all of them, unrounded. With None it is every chosen or confident
        label, and the best few that score at least `least`; a further label must be likelier than not.
        """
        values = np.where(self.excluded, -1, self.scores.values)
        if top == 0:
            songs, columns = self._in_order(values, values >= 0)
            shown = values[songs, columns].astype(np.float64)
        else:
            songs, columns = self._best_few(values, top, least)
            # Rounding down keeps a score on its side of the threshold.
            shown = np.floor(values[songs, columns].astype(np.float64) * 10**_DIGITS) / 10**_DIGITS
        names, scores = self.columns.names, self.scores
        parts = songs, columns, shown, scores.confident[songs, columns], scores.chosen[songs, columns]
        guesses: list[list[Scored]] = [[] for _ in values]
        for song, column, score, confident, chosen in zip(*(part.tolist() for part in parts), strict=True):
            guesses[song].append(Scored(names[column], score, confident, chosen, self.methods[column]))
        return guesses

    def _best_few(self, values: Floats, top: int | None, least: float) -> tuple[Ints, Ints]:
        """Return the songs and columns of the guesses that `best` lists, in its order."""
        count = min(top or _DEFAULT_TOP, values.shape[1])
        floor = np.partition(values, -count, axis=1)[:, -count, None] if count else 0
        always = np.zeros(values.shape, bool)
        if top is None:
            always = self.scores.chosen | self.scores.confident
            lowest = LIKELY if self.further else values.max(axis=1, keepdims=True).clip(max=least)
            floor = np.maximum(floor, lowest)
        songs, columns = self._in_order(values, ((values >= floor) | always) & (values > 0))
        ranks = np.arange(len(songs)) - np.searchsorted(songs, songs)  # Ties may have let in too many.
        kept = (ranks < count) | always[songs, columns]
        return songs[kept], columns[kept]

    def _in_order(self, values: Floats, mask: Bools) -> tuple[Ints, Ints]:
        """Return the songs and columns of a mask, sorted by song, falling score and falling depth."""
        parents, depths = self.columns.parents or [], np.zeros(len(self.columns.names), np.int64)
        for column in top_down(parents):
            depths[column] = max((depths[parent] + 1 for parent in parents[column]), default=0)
        songs, columns = np.nonzero(mask)
        order = np.lexsort((-depths[columns], -values[songs, columns], songs))
        return songs[order], columns[order]


@dataclass(frozen=True)
class Predictor:
    """A fitted model of one kind of label, with its training set. Songs are rows of the catalogue."""

    trainset: TrainingSet
    model: Estimator

    @property
    def kind(self) -> Kind:
        return self.trainset.kind

    @property
    def calibrated(self) -> bool:
        """Whether the scores are calibrated: on this library or, if it has no labels, on public clips."""
        model = self.model
        return isinstance(model, GraphLabeller) and (model.calibrated or not len(model.states))

    def column_name(self, text: str) -> str | None:
        """Return the label that a text names, in any spelling or from before a merge, if it has a column."""
        with suppress(NotFoundError):
            text = self.trainset.labels.spelled(text)
        names = self.trainset.columns.names
        if text in names:
            return text
        return next((name for name in names if label_key(name) == label_key(text)), None)

    def predict(self, rows: Ints) -> Ranking:
        """Score unlabelled songs."""
        return self._ranking(rows, self.model.score(Rows(self.trainset.X, rows)))

    def predict_pooled(self, rows: Ints) -> Ranking:
        """Score unlabelled songs as one group, so that each gets the mean scores of all.

        A song counts as 0 for a label that it rejects, so a label is only excluded if they all reject it.
        """
        ranking = self.predict(rows)
        scores, allowed = ranking.scores, ~ranking.excluded
        scores = replace(scores, values=scores.values * allowed, chosen=scores.chosen & allowed)
        excluded = np.broadcast_to(ranking.excluded.all(axis=0), allowed.shape)
        return replace(ranking, scores=scores, excluded=excluded).pooled(np.zeros(len(rows), np.int64))

    def predict_further(self, rows: Ints) -> Ranking:
        """Score labelled songs for further tags, or for the subgenres of a broad genre."""
        assert isinstance(self.model, GraphLabeller)
        scores, allowed = self.model.further(Rows(self.trainset.X, rows))
        ranking = self._ranking(rows, scores)
        return replace(ranking, excluded=ranking.excluded | ~allowed, further=True)

    def predict_one(self, row: int, subgraph: "Subgraph | None") -> Ranking:
        """Score one song, on its subgraph if there is one."""
        self.trainset.papers.require(row)
        song = subgraph.locate(self.trainset)[0] if subgraph else Rows(self.trainset.X, [row])
        return self._ranking(np.array([row]), self.model.score(song))

    def possibly_incomplete(self) -> Ints:
        """Return the labelled songs that may lack a further label."""
        return self.model.possibly_incomplete() if isinstance(self.model, GraphLabeller) else np.arange(0)

    def subgraph(self, row: int) -> "Subgraph | None":
        """Pull a song's subgraph from Neo4j, if the method runs on one."""
        from graphtag.inference.subgraph import Subgraph

        return Subgraph(self.trainset, row) if isinstance(self.model, GraphLabeller) else None

    def _ranking(self, rows: Ints, scores: Scores) -> Ranking:
        """Apply the genre tree and the owner's rejections to an estimator's scores.

        A chosen genre brings its ancestors, and a rejected one excludes its descendants. A song that the
        model is unsure of gets no chosen label.
        """
        trainset, model, columns = self.trainset, self.model, self.trainset.columns
        methods, min_score = [trainset.method] * scores.values.shape[1], np.inf
        if isinstance(model, GraphLabeller):
            methods, min_score = np.where(model.examples > 0, DEFAULT, STARTER).tolist(), model.min_score
        parents = columns.parents or []
        scores = replace(scores, chosen=raise_parents(scores.chosen, parents) & ~scores.unsure[:, None])
        rejected = trainset.labels.rejections(trainset.catalogue.ids[rows], columns.names)
        excluded = ~cap_children(~rejected, parents) if rejected.any() else rejected
        return Ranking(rows, columns, methods, scores, excluded, min_score)


def load_predictors(
    ws: Workspace, kind: Kind | None, method: str = DEFAULT, *, without: str | None = None
) -> list[Predictor]:
    """Return a predictor for `kind`, or for each kind that can be guessed. Raise if there is none.

    `without` is the id of a song whose own labels they must not learn from.
    """
    trainsets, predictors = list(all_training_sets(ws, kind, method)), []
    for complete in trainsets:
        trainset = complete.without(without) if without else complete
        if model := trainset.model():
            predictors.append(Predictor(trainset, model))
    if predictors:
        return predictors
    if any(each.labelled.any() and each.papers.lacking[each.labelled].all() for each in trainsets):
        raise NotEnoughDataError("No labelled song has the papers' features, so there is none to learn from.")
    if without and any(trainset.labels.columns for trainset in trainsets):
        raise NotEnoughDataError("That is the only labelled song. Label some others to learn from.")
    message = no_labels_message(kind)
    if method == DEFAULT and trainsets[0].zero_shot is None:
        message += (
            " Guesses without labels need the encoder YAMNet, which this library lacks (see `graphtag "
            "status`), or the artists' genres from `graphtag ingest --artist-genres TABLE` or `--lookup`."
        )
    raise NotEnoughDataError(message)


# Expected precision: the share of some guesses that should be right.


def confident_scores(
    songs: Iterable[tuple[str, Sequence[Scored]]], tree: Mapping[str, Sequence[str]]
) -> ScoresBySong:
    """Return the most specific confident guesses of each song that has any."""
    by_song = {}
    for id, guesses in songs:
        if scores := {guess.name: guess.score for guess in guesses if guess.confident}:
            by_song[id] = {name: scores[name] for name in most_specific_names(scores, tree)}
    return by_song


def estimate_precision(trainset: TrainingSet, guesses: ScoresBySong) -> Estimate | None:
    """Estimate the precision of some guesses. Return None if the model knows none of them."""
    column = {name: index for index, name in enumerate(trainset.columns.names)}
    song_rows = rows_of(id_array(list(guesses)), trainset.catalogue.ids).tolist()
    cells = [
        (row, column[name], score)
        for row, scores in zip(song_rows, guesses.values(), strict=True)
        for name, score in scores.items()
        if row >= 0 and name in column
    ]
    if not cells or (model := trainset.default_model()) is None:
        return None
    rows, columns, scores = map(np.array, zip(*cells, strict=True))
    return Estimate(*model.expected_precision(Rows(trainset.X, rows), columns, scores))


def precision_by_kind(ws: Workspace, guesses: Sequence[Guess]) -> dict[Kind, Estimate]:
    """Estimate the precision of the confident guesses of each kind, leaving out further labels."""
    if not guesses:
        return {}
    estimates = {}
    for trainset in all_training_sets(ws):
        songs = (
            (id, getattr(guess, trainset.kind))
            for guess in guesses
            if trainset.kind not in guess.further
            for id in guess.songs or [guess.song.id]
        )
        if estimate := estimate_precision(trainset, confident_scores(songs, trainset.columns.tree)):
            estimates[trainset.kind] = estimate
    return estimates
