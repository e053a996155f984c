"""From an estimator's scores to the guesses that are shown and stored."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from graphtag.engine.hierarchy import cap_children, raise_parents, top_down
from graphtag.engine.protocol import Bools, Floats, Ints, Parents, Scores
from graphtag.results import Scored

FEW = 5
_DIGITS = 4


@dataclass(frozen=True)
class Ranking:
    """Some songs' scores for the labels `names`. `excluded` marks those that are not to be guessed."""

    names: Sequence[str]
    parents: Parents
    scores: Scores
    excluded: Bools
    method: str

    @classmethod
    def of(
        cls, names: Sequence[str], parents: Parents | None, scores: Scores, denied: Bools, method: str
    ) -> "Ranking":
        """An answer brings its ancestors, a rejection its descendants, and "not sure" is no answer."""
        parents = parents or []
        scores = replace(scores, chosen=raise_parents(scores.chosen, parents) & ~scores.unsure[:, None])
        return cls(
            names, parents, scores, ~cap_children(~denied, parents) if denied.any() else denied, method
        )

    def only(self, allowed: Bools) -> "Ranking":
        return replace(self, excluded=self.excluded | ~allowed)

    @property
    def best_answer(self) -> Floats:
        """The score of each song's best answer, or 0."""
        answers = self.scores.chosen & ~self.excluded
        return np.asarray(self.scores.values.max(axis=1, where=answers, initial=0))

    def unanswered(self, songs: Bools) -> "Ranking":
        """The same scores, with no answer for these songs."""
        scores, kept = self.scores, ~songs[:, None]
        return replace(
            self, scores=replace(scores, chosen=scores.chosen & kept, confident=scores.confident & kept)
        )

    def pooled(self, groups: Ints) -> "Ranking":
        """Every song with the mean scores of its group, and the verdicts of most of it."""
        _, index, sizes = np.unique(groups, return_inverse=True, return_counts=True)
        order, starts = np.argsort(index, kind="stable"), sizes.cumsum() - sizes

        def mean(values: np.typing.NDArray[Any]) -> np.typing.NDArray[np.float64]:
            sums = np.add.reduceat(values[order].astype(np.float64), starts)
            return np.asarray((sums.T / sizes).T[index])

        s = self.scores
        scores = Scores(mean(s.values), mean(s.chosen) >= 0.5, mean(s.confident) > 0.5, mean(s.unsure) > 0.5)
        return replace(self, scores=scores, excluded=mean(self.excluded) > 0)

    def best(self, top: int | None) -> list[list[Scored]]:
        """Each song's guesses, best first and of equals the more specific.

        That is the `top` best; with 0 all, unrounded; with None the best few and every answer.
        """
        scores, values = self.scores, np.where(self.excluded, -1, self.scores.values)
        answers = (scores.chosen | scores.confident) & (top is None)
        few = min(top or FEW, values.shape[1])
        least = np.partition(values, -few, axis=1)[:, -few, None] if top != 0 and few else 0
        songs, columns = np.nonzero(((values >= least) | answers) & (values >= 0 if top == 0 else values > 0))
        order = np.lexsort((-self._depths()[columns], -values[songs, columns], songs))
        songs, columns = songs[order], columns[order]
        if top != 0:
            kept = (np.arange(len(songs)) - np.searchsorted(songs, songs) < few) | answers[songs, columns]
            songs, columns = songs[kept], columns[kept]
        shown = values[songs, columns].astype(np.float64)
        parts = songs, columns, shown.round(_DIGITS) if top != 0 else shown
        parts += scores.confident[songs, columns], scores.chosen[songs, columns]  # type: ignore[assignment]
        guesses: list[list[Scored]] = [[] for _ in values]
        for song, column, score, confident, chosen in zip(*(part.tolist() for part in parts), strict=True):
            guesses[song].append(Scored(self.names[column], score, confident, chosen, self.method))
        return guesses

    def _depths(self) -> Ints:
        depths = np.zeros(len(self.names), np.int64)
        for column in top_down(self.parents):
            depths[column] = max((depths[parent] + 1 for parent in self.parents[column]), default=0)
        return depths
