"""From an estimator's scores to the guesses that are shown and stored."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from graphtag.engine.hierarchy import cap_children, raise_parents, top_down
from graphtag.engine.protocol import LIKELY, Bools, Floats, Ints, Scores
from graphtag.inference.columns import Columns
from graphtag.results import Scored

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
