"""The default tagger and genre classifier."""

from collections.abc import Mapping
from copy import copy
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self, cast

import numpy as np

from graphtag.engine.best import odds, ridge
from graphtag.engine.best.familiarity import Familiarity
from graphtag.engine.best.groups import Groups
from graphtag.engine.best.solvers import fold_grams, needs_folds
from graphtag.engine.best.vocabulary import Vocabulary
from graphtag.engine.best.walk import EDGES, StateGraph
from graphtag.engine.best.witnesses import witnesses
from graphtag.engine.neighbours import Neighbours, relink, renumber
from graphtag.engine.protocol import Bools, Evidence, Features, Floats, Ints, Parents, Scores
from graphtag.engine.sampling import spread
from graphtag.engine.space import Space
from graphtag.engine.viterbi import Walks
from graphtag.errors import InputError, NotEnoughDataError

if TYPE_CHECKING:
    import networkx as nx

CONFIDENT = 0.9  # for a song amid labelled ones; the stranger the song, the more it takes
ENOUGH_SONGS, ENOUGH_GROUPS = 30, 10  # labelled, before odds can be measured
_WALK_SHARE = 0.25
_GUIDE_AXES = 24
_CALIBRATION_SONGS = 500, 2000  # between these, as many as give `_CALIBRATION_SCORES`
_CALIBRATION_SCORES = 100_000
_OWN_LABELS = 0.3  # their share in a state's guide, beside what the other groups expect of it
_COUNTEREXAMPLES = 5  # labelled songs without a label, below which the library stands in for them
_UNLABELLED_SONGS = 2000
_CHUNK = 2048


class GraphLabeller:
    """Scores labels by kernel ridge regression and by a walk that the regression guides.

    `X` is the points of a `Space`, or features to fit one on, such as a plain matrix. `previous` is a
    model fitted earlier on the same rows of the same points; it only saves work. Points may
    come with `recording`, a number a song that the encodings of one recording share.

    After `fit`, `states` holds the rows of the labelled songs and `links` their edges to each other.
    `calibrated` says whether there were enough of them to measure the odds.
    """

    states: Ints
    links: Neighbours
    calibrated: bool
    _ridge: ridge.Ridge
    _counts: Floats

    def __init__(self, parents: Parents | None = None, previous: "GraphLabeller | None" = None) -> None:
        self.parents = parents
        self.previous = previous

    def fit(self, X: Features | Floats, Y: Ints, *, groups: Ints | None = None) -> Self:
        previous, self.previous = self.previous, None  # a saved model does not drag its ancestors along
        self._space = None if isinstance(X, Mapping) and "basis" in X else Space().fit(X)
        points = self._points(X)
        basis = np.asarray(points["basis"])
        Y = _checked(Y, len(basis), self.parents, groups)
        labelled, judged = np.asarray((Y > 0).any(axis=1)), np.flatnonzero(Y.any(axis=1))
        self.states = states = np.flatnonzero(labelled)
        if not len(states):
            raise NotEnoughDataError("No song has a label to learn from. Label a few songs first.")
        given_groups = states if groups is None else np.asarray(groups)[states]
        self._groups = Groups.named_by_members(states, given_groups)
        self._vocabulary, labels = Vocabulary.of(Y[judged], self.parents)
        deniers = ~labelled[judged]
        fitted = self._fit_ridge(basis, labels[~deniers], previous)
        self._ridge = fitted.denied(basis, judged[deniers], labels[deniers] < 0)
        self._fit_graph(points["timbre"], previous)
        self._fit_odds()
        self._compare_with_library(points, np.flatnonzero(~labelled))
        return self

    def score(self, X: Features | Floats, graph: "nx.DiGraph[Any] | None" = None) -> Scores:
        """For a single song, `graph` may hold the stored edges around it, which are then walked instead."""
        points = self._points(X)
        basis, timbre = points["basis"], points["timbre"]
        values = np.zeros((len(basis), self._truth.shape[1]))
        for start in range(0, len(basis), _CHUNK):
            part = slice(start, start + _CHUNK)
            linear = self._ridge.scores(basis[part])
            raw = self._blend(linear, self._walk(timbre[part], linear, graph))
            values[part] = odds.apply(self._odds, raw, self._shifts)
        strangeness = self._familiarity.strangeness(points)
        beyond_measure = strangeness >= 1 if self._familiarity.gaps else self._familiarity.remote(points)
        return self._scores(values, strangeness, beyond_measure)

    def predict(self, X: Features | Floats) -> Bools:
        return self.score(X).chosen

    def held_out(self, which: Ints | None = None, *, walk: bool = True) -> Scores:
        """The scores of `states`, or of `states[which]`, each without the labels of its own group.

        Without the `walk` they are the regression's alone, which is rougher and far quicker.
        """
        which = np.arange(len(self.states)) if which is None else which
        parts = np.array_split(which, 1 + len(which) // _CHUNK)
        raw = (self._raw_held_out(part) if walk else self._ridge.held_out[part] for part in parts)
        values = np.vstack([odds.apply(self._odds, part, 0) for part in raw])
        return self._scores(values, self._familiarity.held_out[which], np.zeros(len(values), bool))

    def renumbered(self, rows: Ints) -> Self:
        """What may serve as `previous`, and as nothing else, once song `i` has row `rows[i]` or -1."""
        moved = copy(self)
        moved.states, moved.links = rows[self.states], renumber(self.links, rows)
        moved._ridge = replace(self._ridge, grams=None)  # Their folds follow the rows.
        return moved

    def measured(self) -> Bools:
        """The columns that enough artists have, and enough lack, for their odds to be measured."""
        return np.append(self._measured, False)[self._vocabulary.labels]

    def entries(self, X: Features | Floats) -> Neighbours:
        """The edges from each song into the walk's graph: its nearest states, as library rows."""
        return self._graph.entries(self._points(X)["timbre"])

    def explain(self, X: Features | Floats, column: int, graph: "nx.DiGraph[Any] | None" = None) -> Evidence:
        """The songs whose label lifts one song's score most, through the regression and the walk together."""
        points, label = self._points(X), self._vocabulary.labels[column]
        walks = self._walk(points["timbre"], self._ridge.scores(points["basis"]), graph)
        paths = dict.fromkeys(tuple(self.states[path].tolist()) for path in walks.paths[0] if path[0] >= 0)
        if label < 0:
            return Evidence([], list(paths))
        votes = np.zeros(len(self.states))
        for state, share in walks.shares(0):
            votes[state] = share
        influence = self._ridge.influence(points["basis"], label, self._groups)
        expected, walk_share = self._ridge.held_out[:, label], self._walk_shares()[label]
        states, shares = witnesses(self._truth, label, expected, influence, votes, walk_share)
        return Evidence(list(zip(self.states[states].tolist(), shares.tolist(), strict=True)), list(paths))

    def _points(self, X: Features | Floats) -> Features:
        return self._space.transform(X) if self._space else cast(Features, X)

    def _fit_ridge(self, basis: Floats, labels: Ints, previous: "GraphLabeller | None") -> ridge.Ridge:
        known = grams = None
        if previous and previous._ridge.grams is not None:
            known = previous.states, previous._groups.keys, previous._ridge.grams
        if needs_folds(self._groups):
            grams = fold_grams(basis, self.states, self._groups.keys, known)
        self._truth = labels > 0
        self._counts = self._truth.sum(axis=0, dtype=np.float32)
        lacking = len(labels) - self._counts
        lone = (lacking < np.minimum(self._counts / 2, _COUNTEREXAMPLES)) & ~self._vocabulary.inner()
        return ridge.fit(basis, self.states, labels, self._groups, lone, grams)

    def _fit_graph(self, timbre: Floats, previous: "GraphLabeller | None") -> None:
        self.links = relink(
            timbre, self.states, EDGES, (previous.states, previous.links) if previous else None
        )
        expected = self._truth * np.float32(_OWN_LABELS / (1 - _OWN_LABELS))
        expected += self._ridge.held_out
        expected *= 1 - _OWN_LABELS
        guides = self._guides(expected)
        self._graph = StateGraph.build(self.states, np.asarray(timbre[self.states]), self.links, guides)

    def _fit_odds(self) -> None:
        enough = len(self.states) >= ENOUGH_SONGS and len(self._groups.sizes) >= ENOUGH_GROUPS
        both_kinds = self._groups.several(self._truth) & self._groups.several(~self._truth)
        self._measured = measured = enough & both_kinds & ~self._ridge.lone
        self.calibrated = bool(measured.any())
        self._odds = odds.UNFITTED
        if self.calibrated:
            count = np.clip(_CALIBRATION_SCORES // len(measured), *_CALIBRATION_SONGS)
            sample = spread(len(self.states), count)
            self._odds = odds.fit(self._raw_held_out(sample)[:, measured], self._truth[sample][:, measured])

    def _compare_with_library(self, points: Features, others: Ints) -> None:
        unlabelled = np.asarray(points["basis"][others[spread(len(others), _UNLABELLED_SONGS)]])
        self._familiarity = Familiarity.fit(points, self.states, self._groups, unlabelled)
        scores = self._ridge.scores(unlabelled)
        shifts = odds.prior_shifts(self._counts, len(self.states), scores, self._familiarity.skew)
        self._shifts = np.where(self._ridge.lone, 0, shifts)

    def _guides(self, linear: Floats) -> Floats:
        """What the regression expects beyond the labels' frequencies, as short unit vectors."""
        axes = self._ridge.directions[:, :_GUIDE_AXES]
        guides = linear @ axes - self._counts / len(self.states) @ axes
        return np.asarray(guides / np.maximum(np.linalg.norm(guides, axis=1, keepdims=True), 1e-6))

    def _walk(self, timbre: Floats, linear: Floats, graph: "nx.DiGraph[Any] | None") -> Walks:
        if graph is None:
            return self._graph.walk(timbre, self._guides(linear))
        return self._graph.walk_subgraph(graph, self._guides(linear))

    def _raw_held_out(self, which: Ints) -> Floats:
        linear = self._ridge.held_out[which]
        return self._blend(linear, self._graph.walk_held_out(which, self._guides(linear), self._groups.keys))

    def _blend(self, linear: Floats, walks: Walks) -> Floats:
        return linear + self._walk_shares() * (walks.tally(self._truth) - linear)

    def _walk_shares(self) -> Floats:
        """A lone label is on every song of every walk, so the walk has no say in it."""
        return np.where(self._ridge.lone, 0, _WALK_SHARE)

    def _scores(self, values: Floats, strangeness: Floats, beyond_measure: Bools) -> Scores:
        """Scores stay modest for labels whose odds were not measured, and for songs `beyond_measure`."""
        values = np.where(self._measured & ~beyond_measure[:, None], values, odds.modest(values))
        values = self._vocabulary.to_columns(values)
        needed = CONFIDENT + (1 - CONFIDENT) * strangeness[:, None].astype(np.float64) ** 2
        return Scores(values, self._vocabulary.choose(values), values > needed, strangeness >= 1)


def _checked(Y: Ints, songs: int, parents: Parents | None, groups: Ints | None) -> Ints:
    Y = np.asarray(Y)
    whole = Y.dtype.kind in "biu" or np.isin(Y, (-1, 0, 1)).all()
    if Y.ndim != 2 or len(Y) != songs or not whole or Y.min(initial=0) < -1 or Y.max(initial=0) > 1:
        raise InputError(
            f"Y must have a row for each of the {songs} songs and a column a label, of 1, 0 or -1."
        )
    if parents is not None and len(parents) != Y.shape[1]:
        raise InputError(f"`parents` must have an entry for each of the {Y.shape[1]} labels.")
    if groups is not None and len(groups) != songs:
        raise InputError(f"`groups` must have a number for each of the {songs} songs.")
    return Y.astype(np.int8, copy=False)
