"""From an estimator's scores to the guesses that are shown and stored."""

from dataclasses import dataclass

import numpy as np

from graphtag.engine.hierarchy import cap_children, raise_parents, top_down
from graphtag.engine.protocol import Bools, Ints, Scores
from graphtag.labels.snapshot import LabelSnapshot
from graphtag.results import Scored

FEW = 5
_DIGITS = 4


@dataclass(frozen=True)
class Ranking:
    """Some songs' scores for the labels of `said`. `denied` marks what the owner rejected."""

    said: LabelSnapshot
    scores: Scores
    denied: Bools

    @classmethod
    def of(cls, said: LabelSnapshot, scores: Scores, denied: Bools) -> "Ranking":
        """An answer brings its ancestors, a rejection its descendants, and "not sure" is no answer."""
        parents = said.parents or []
        chosen = raise_parents(scores.chosen, parents) & ~scores.unsure[:, None]
        scores = Scores(scores.values, chosen, scores.confident, scores.unsure)
        return cls(said, scores, ~cap_children(~denied, parents))

    def pooled(self, groups: Ints) -> "Ranking":
        """Every song with the mean scores of its group, and the verdicts of most of it."""
        _, index, sizes = np.unique(groups, return_inverse=True, return_counts=True)
        order, starts = np.argsort(index, kind="stable"), sizes.cumsum() - sizes

        def mean(values: Bools) -> np.typing.NDArray[np.float64]:
            sums = np.add.reduceat(values[order].astype(np.float64), starts)
            return np.asarray((sums.T / sizes).T[index])

        s = self.scores
        scores = Scores(mean(s.values), mean(s.chosen) >= 0.5, mean(s.confident) > 0.5, mean(s.unsure) > 0.5)  # type: ignore[arg-type]
        return Ranking(self.said, scores, mean(self.denied) > 0)

    def best(self, top: int | None) -> list[list[Scored]]:
        """Each song's guesses, best first and of equals the more specific.

        That is the `top` best; with 0 all, unrounded; with None the best few and every answer.
        """
        scores, names = self.scores, self.said.columns
        specific_first = np.argsort(-self._depths(), kind="stable")
        values = np.where(self.denied, -1, scores.values)
        order = specific_first[np.argsort(-values[:, specific_first], axis=1, kind="stable")]
        values, confident, chosen = (
            np.take_along_axis(part, order, axis=1) for part in (values, scores.confident, scores.chosen)
        )
        keep = values >= 0
        if top != 0:
            among = np.arange(len(names)) < (top or FEW)
            keep = (values > 0) & (among | chosen | confident if top is None else among)
            values = values.astype(np.float64).round(_DIGITS)
        guesses: list[list[Scored]] = [[] for _ in values]
        parts = (np.nonzero(keep)[0], order[keep], values[keep], confident[keep], chosen[keep])
        for song, column, *rest in zip(*(part.tolist() for part in parts), strict=True):
            guesses[song].append(Scored(names[column], *rest))
        return guesses

    def _depths(self) -> Ints:
        depths, parents = np.zeros(len(self.said.columns), np.int64), self.said.parents or []
        for column in top_down(parents):
            depths[column] = max((depths[parent] + 1 for parent in parents[column]), default=0)
        return depths
