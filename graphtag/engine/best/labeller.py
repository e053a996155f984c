"""The default tagger and genre classifier."""

from collections.abc import Collection, Mapping
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, Self

import numpy as np

from graphtag.engine import hierarchy
from graphtag.engine.best import walk
from graphtag.engine.best.evidence import ALWAYS, EVIDENCE
from graphtag.engine.best.graph import Located, SongGraph, SongLabels, with_edges
from graphtag.engine.best.model import Prediction, StackedModel
from graphtag.engine.estimator import BaseLabeller, Songs, check_at_least, check_choice, named
from graphtag.engine.protocol import LIKELY, MIN_SCORE, Bools, Floats, Ints, Parents, Rows, Scores, Support
from graphtag.engine.space import Space
from graphtag.errors import InputError, NotEnoughDataError

_THOROUGH = 0.8  # the share of a song's true tags that an owner is taken to give it


@dataclass(eq=False)
class GraphLabeller(BaseLabeller):
    """Predict the probability of each label from a song's sound and from the labels of related songs.

    The base models in `evidence.EVIDENCE` are stacked by a logistic regression, which is fitted by
    cross-validation grouped by artist and album. docs/arrays.md lists the entries that `X` may have.

    Args:
        parents: For genres, the columns directly above each column of `Y`. None for tags.
        penalty: The strength of the ridge regressions' regularisation.
        sharing: How far, from 0 to 1, a PCA of the labels smooths those regressions' predictions.
        edges: The kinds of edge that a walk may start along.
        evidence: The kinds of evidence to use beside the sound and the walk.
        min_score: The probability from which a guess is confident.
        prior_columns: If `X["prior"]` has labels of its own, a matrix that adds them up to those of `Y`.

    Example:
        >>> model = GraphLabeller().fit(X, Y, groups=artists)
        >>> model.score(X).confident
    """

    parents: Parents | None = None
    _: KW_ONLY
    penalty: float = 1.0
    sharing: float = 0.7
    edges: Collection[str] = tuple(walk.EDGES)
    evidence: Collection[str] = tuple(EVIDENCE)
    min_score: float = MIN_SCORE
    prior_columns: Floats | None = None

    def fit(self, X: Songs, Y: Ints, *, groups: Ints | None = None) -> Self:
        """Fit the model. Songs with one number in `groups`, such as an artist's, are validated together.

        Afterwards `states` holds the rows of the labelled songs, `examples` the number of groups that have
        each label, and `calibrated` whether they were enough to check the probabilities on.
        """
        X = named(X)
        self._space = None if isinstance(X, Mapping) and "kernel_features" in X else Space().fit(X)
        self._X: Any = with_edges(self._space.transform(X) if self._space else X)
        Y = self._label_matrix(Y, len(self._X["kernel_features"]))
        self._check(Y, groups)
        self._labels = SongLabels.of(Y, self.parents)
        self.states = np.flatnonzero(self._labels.labelled)
        kinds = [
            name
            for name, one in EVIDENCE.items()
            if name in (*self.evidence, *ALWAYS) and one.reads[0] in self._X
        ]
        if not len(self.states) and "prior" not in kinds:
            raise NotEnoughDataError("No song has a label to learn from. Label a few songs first.")
        groups = np.unique(np.arange(len(Y)) if groups is None else groups, return_inverse=True)[1]
        self._model = StackedModel(SongGraph(self._X, self._labels), groups, kinds, replace(self))
        self.examples, self.calibrated = self._model.base.examples, self._model.calibrated
        return self

    def __getstate__(self) -> dict[str, Any]:
        """A saved model holds no copy of a library's arrays. They come again with the songs to score."""
        return {**vars(self), "_X": None} if "artist" in (vars(self).get("_X") or ()) else vars(self)

    def held_out(self, which: Ints | None = None, X: Any = None, *, without: str = "artist") -> Scores:
        """Score `states`, or `states[which]`, each by base models fitted without its artist's labels.

        In a library they may instead go `without` only their "album", or the "song" itself. A model that
        was saved needs the `X` that it was fitted on.
        """
        graph = SongGraph(self._X if X is None else with_edges(X), self._labels)
        rows = self.states if which is None else self.states[which]
        return self._decide(self._model.predict_held_out(graph, rows, without))

    def unfinished(self) -> Ints:
        """Return the labelled songs that may lack a label: all for tags, and those with a broad genre."""
        if self.parents is None:
            return self.states
        is_broad = hierarchy.lineages(self.parents)[self.examples > 0].sum(axis=0) > 1
        return np.flatnonzero(self._labels.given @ is_broad)

    def further(self, X: Any) -> tuple[Scores, Bools]:
        """Score labelled songs for the labels that they lack, and say which those may be.

        A tag's score allows for the owner's having left it out. A genre may only be a subgenre of the
        song's own, and its score takes that one as given.
        """
        graph, rows = self._locate(X)
        values = self._model.predict_held_out(graph, rows, "song").values
        has, tree = self._labels.has[rows].toarray() > 0, self._model.tree
        if self.parents is None:
            allowed, values = ~has, values * (1 - _THOROUGH) / (1 - values * _THOROUGH)
        else:
            own = hierarchy.most_specific(has, tree)
            allowed = ~has & ~hierarchy.cap_children(~own, tree)
            # An artist's other broad songs vote against every subgenre, so try without them too.
            values = np.maximum(values, self._model.predict_held_out(graph, rows, "artist").values)
            values = np.minimum(values / values.max(axis=1, keepdims=True, where=own, initial=LIKELY), 1)
        allowed &= self.examples > 0
        chosen, confident = (allowed & (values >= least) for least in (LIKELY, self.min_score))
        return Scores(
            values, hierarchy.most_specific(chosen, tree), confident, np.zeros(len(rows), bool)
        ), allowed

    def explain(self, X: Any, column: int) -> Support:
        """Return what one unlabelled song's score for a label rests on."""
        return self._model.explain(*self._locate(named(X)), column)

    def expected_precision(self, X: Any, columns: Ints, scores: Floats) -> tuple[float, float, float]:
        """Return the share of some answers that should be right, and the ends of its 95% range.

        `X` has the song of each answer, as `Rows` of the library, and `columns` its label.
        """
        return self._model.expected_precision(*self._locate(X), columns, scores)

    def rough_scores(self, kernel_features: Floats, columns: Ints | slice = slice(None)) -> Floats:
        """Return the sound regression's scores, with the songs' own labels in it, for quick shortlists."""
        base = self._model.base
        return np.asarray(kernel_features @ base.coefficients["sound"][:, columns] + base.means[columns])

    def _check(self, Y: Ints, groups: Ints | None) -> None:
        if self.parents is not None and len(self.parents) != Y.shape[1]:
            raise InputError(f"`parents` must have an entry for each of the {Y.shape[1]} labels.")
        if groups is not None and len(groups) != len(Y):
            raise InputError(f"`groups` must have a number for each of the {len(Y)} songs.")
        check_at_least("penalty", self.penalty, 1e-3)
        for setting, allowed in (("edges", walk.EDGES), ("evidence", EVIDENCE)):
            for value in getattr(self, setting):
                check_choice(f"An entry of {setting}", value, allowed)

    def _score(self, X: Any) -> Scores:
        graph, rows = self._locate(X)
        labelled, found = graph.labels.labelled[rows], Prediction.empty(len(rows), len(self.examples))
        found.fill(~labelled, self._model.predict(graph, rows[~labelled]))
        if labelled.any():
            found.fill(labelled, self._model.predict_held_out(graph, rows[labelled], "song"))
        return self._decide(found)

    def _decide(self, prediction: Prediction) -> Scores:
        """Choose the deepest labels that are likelier than not, or else the best."""
        values, familiarity = prediction
        best = values.max(axis=1)
        chosen = (values >= np.minimum(best, LIKELY)[:, None]) & (values > 0)
        # With no labels at all, only a song that the pretrained model has not heard is strange.
        unsure = (familiarity < LIKELY) & (best < LIKELY) if len(self.states) else best == 0
        return Scores(
            values, hierarchy.most_specific(chosen, self._model.tree), values >= self.min_score, unsure
        )

    def _locate(self, X: Any) -> Located:
        """Return the songs as rows of a graph. Songs from outside the fitted ones are added to theirs."""
        if isinstance(X, Located):
            return X
        X = self._space.transform(X) if self._space else X
        whole, rows = (X if isinstance(X, Rows) else Rows(X, slice(None))).within("kernel_features")
        if self._X is not None and whole["kernel_features"] is self._X["kernel_features"]:
            return Located(SongGraph(self._X, self._labels), rows)
        if "artist" not in whole:
            return SongGraph(self._X, self._labels).extended(Rows(whole, rows))
        if len(whole["artist"]) != len(self._labels.labelled):
            raise InputError("Songs with artists must be `Rows` of the points that the model was fitted on.")
        return Located(SongGraph(with_edges(whole), self._labels), rows)
