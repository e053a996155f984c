"""The default tagger and genre classifier."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from graphtag.engine import hierarchy
from graphtag.engine.best import confidence
from graphtag.engine.best.clues import CLUES, Clue
from graphtag.engine.best.evidence import IS_NEW, SOURCES, Sources
from graphtag.engine.best.judge import Judge
from graphtag.engine.best.ridge import Ridge
from graphtag.engine.best.sound import Sound
from graphtag.engine.best.targets import LIKELY, Targets
from graphtag.engine.best.ties import Batch, group_sizes, holdouts, recordings
from graphtag.engine.best.walk import EDGES, KINDS, StateGraph
from graphtag.engine.best.witnesses import witnesses
from graphtag.engine.estimator import BaseLabeller, Songs, named
from graphtag.engine.neighbours import Neighbours, relink
from graphtag.engine.protocol import Bools, Evidence, Floats, Ints, Parents, Rows, Scores
from graphtag.engine.sampling import spread
from graphtag.engine.space import Space
from graphtag.engine.validation import check_at_least, check_choice
from graphtag.errors import InputError, NotEnoughDataError

if TYPE_CHECKING:
    from graphtag.engine.best.walk import Subgraph

_THOROUGH = 0.8  # the share of true tags that even a thorough owner is taken to give, for further ones
_CROWDING = 0.02  # each of an artist's n songs counts 1 / (1 + this * (n - 1))
_PRIOR_SONGS = 1000


@dataclass(eq=False)
class GraphLabeller(BaseLabeller):
    """Scores labels by kernel ridge regression, a walk that it guides, and the labels of related songs.

    `X` is the points of a `Space`, or features to fit one on, such as a plain matrix. Points with an
    entry `artist` are a library: score them whole or as `Rows`, and each song draws on the others but
    never on its own labels. docs/arrays.md lists the further entries and the settings.

    After `fit`, `states` holds the rows of the labelled songs. `calibrated` says whether there were
    enough of them to measure the odds.
    """

    parents: Parents | None = None
    _: KW_ONLY
    penalty: float = 1.0
    sharing: float = 0.7
    walk_share: float = 0.25
    edges: Sequence[str] = tuple(KINDS)
    evidence: Sequence[str] = SOURCES
    precision: float = 0.95

    def fit(
        self,
        X: Songs,
        Y: Ints,
        *,
        groups: Ints | None = None,
        links: Neighbours | None = None,
        previous: "GraphLabeller | None" = None,
        was: Ints | None = None,
        retest: bool = True,
    ) -> Self:
        """`links` among the labelled songs, and a `previous` model in the same space, only save work.

        `was` has each song's row in that model, or -1, if songs have come or gone. Without `retest`, a model
        of thousands of songs keeps the odds that it measured until a hundredth of them have changed.
        """
        X = named(X)
        self._space = None if isinstance(X, Mapping) and "basis" in X else Space().fit(X)
        points: Any = self._space.transform(X) if self._space else X
        Y = self._label_matrix(Y, len(points["basis"]))
        self._check(Y, groups)
        self._groups = np.unique(np.arange(len(Y)) if groups is None else groups, return_inverse=True)[1]
        ridge = previous._sources.sound.ridge if previous else None
        ridge = ridge.moved(was) if ridge and was is not None else ridge
        self._fit_sources(points, Targets.of(Y, self.parents), links, ridge)
        test = (
            previous._judge.still_holding(self._sources, ridge) if previous and ridge and not retest else None
        )
        self._judge: Judge = Judge(self._sources, points, self._groups, self.precision, test)
        self.calibrated = bool(self._judge.test.measured.any())
        self._fitted = points
        return self

    def __getstate__(self) -> dict[str, Any]:
        """A saved model does not hold a copy of the library's points."""
        return vars(self) if vars(self).get("_space", True) else {**vars(self), "_fitted": None}

    @property
    def links(self) -> Neighbours:
        """The timbre edges among `states`."""
        return self._sources.graph.links

    @property
    def calibrated_for_new_artists(self) -> bool:
        """Whether enough artists are labelled for the scores of the others' songs to be odds too."""
        return bool(self._judge.test.measured[IS_NEW].any())

    def held_out(self, which: Ints | None = None, X: Any = None, *, without: str = "artist") -> Scores:
        """The scores of `states`, or of `states[which]`, each without the labels of its own group.

        In a library they may instead go `without` only their "album", or the "song" itself. A model that
        was saved needs the `X` that it was fitted on.
        """
        X = self._fitted if X is None else X
        keys = holdouts(X, self._groups, self.states)
        rows = self.states if which is None else self.states[which]
        return self._score_batch(Batch.without(X, rows, keys.get(without, keys["artist"])))

    def unfinished(self) -> Ints:
        """The labelled songs that may lack a label: all for tags, and for genres those with a broad one."""
        targets = self._sources.targets
        if self.parents is None:
            return self.states
        return np.unique(targets.given.rows[targets.given.columns >= targets.count - len(targets.broad)])

    def further(self, X: Any) -> tuple[Scores, Bools]:
        """For labelled songs of a library, scores whose answers are further labels, and which those may be.

        An artist's other broad songs would speak against every subgenre, so the songs are also scored
        without them.
        """
        targets, batch = self._sources.targets, self._batch(X)
        has, decided = targets.outcomes(batch.rows)
        allowed = ~has if self.parents is None else ~decided
        found = self._judge.verdicts(batch)
        if self.parents is None:
            values, confident = found.values, found.if_missing(1) >= found.needed[:, :1]
            chosen = (found.if_missing(_THOROUGH) >= LIKELY) & targets.mingle
        else:
            afresh = self._judge.verdicts(
                Batch.without(batch.X, batch.rows, holdouts(batch.X, self._groups, self.states)["artist"])
            )
            # No test shows whether a broad song is of any known subgenre, so the score itself must suffice.
            sure = [one.values >= np.maximum(one.needed[:, :1], self.precision) for one in (found, afresh)]
            confident = sure[0] | sure[1]
            values = np.maximum(found.values, afresh.values)
            chosen = targets.subgenre_answers(values, has)
        chosen &= allowed
        scores = self._as_columns(values, chosen, chosen & confident, np.zeros(len(values), bool))
        return scores, np.pad(allowed, ((0, 0), (0, 1)))[:, targets.of_column]

    def score_subgraph(self, X: Any, graph: "Subgraph") -> Scores:
        """One song's scores, with the edges of a graph of library rows in place of the model's own."""
        return self._score_batch(self._batch(X), graph)

    def entries(self, X: Any) -> Neighbours:
        """The timbre edges from each song into the walk's graph: its nearest states, as library rows."""
        return self._sources.graph.nearest(self._batch(X))

    def first_steps(self, X: Any, graph: "Subgraph") -> Ints:
        """The songs at which one song's walks can start, given a graph of its own edges."""
        rows = self._sources.first_steps(self._batch(X), graph).rows[0]
        return np.asarray(rows[rows >= 0])

    def explain(self, X: Songs, column: int) -> Evidence:
        """What lifts one song's score: labelled songs, walks, and each kind of evidence in log-odds."""
        findings = self._sources.gather(self._batch(named(X)), self._judge.shifts)
        paths = list(dict.fromkeys(tuple(path.tolist()) for path in findings.walks.paths[0] if path[0] >= 0))
        if (target := self._sources.targets.of_column[column]) < 0:
            return Evidence([], paths)
        parts = {
            name: float(part[0, target])
            for name, part in self._judge.test.trust.parts(findings.terms, findings.situations).items()
        }
        return Evidence(witnesses(self._sources, findings, target, parts), paths, parts)

    def rough_scores(self, basis: Floats, columns: Ints | slice = slice(None)) -> Floats:
        """The regression's alone, with the songs' own labels in it. Far quicker, for making shortlists."""
        ridge = self._sources.sound.ridge
        coefficients = np.pad(ridge.coefficients, ((0, 0), (0, 1)))
        return replace(ridge, coefficients=coefficients[:, self._sources.targets.of_column[columns]]).scores(
            basis
        )

    def measured(self) -> Bools:
        """The columns that enough artists have, and enough lack, for new artists' odds to be measured."""
        return np.append(self._judge.widespread, False)[self._sources.targets.of_column]

    def share_right(self, scores: Floats) -> Floats:
        """The share of answers with each of these scores that was right when the model tested itself."""
        return np.asarray(np.interp(scores, *self._judge.test.reliability))

    def _check(self, Y: Ints, groups: Ints | None) -> None:
        if self.parents is not None and len(self.parents) != Y.shape[1]:
            raise InputError(f"`parents` must have an entry for each of the {Y.shape[1]} labels.")
        if groups is not None and len(groups) != len(Y):
            raise InputError(f"`groups` must have a number for each of the {len(Y)} songs.")
        check_at_least("penalty", self.penalty, 1e-3)
        check_choice("An entry of edges", "timbre", self.edges)
        for setting, allowed in (("edges", KINDS), ("evidence", SOURCES)):
            for value in getattr(self, setting):
                check_choice(f"An entry of {setting}", value, allowed)

    def _fit_sources(
        self, X: Any, targets: Targets, links: Neighbours | None, previous: Ridge | None
    ) -> None:
        basis, labelled = X["basis"], np.diff(targets.given.starts) > 0
        self.states = states = np.flatnonzero(labelled)
        if not len(states):
            raise NotEnoughDataError("No song has a label to learn from. Label a few songs first.")
        weights = np.zeros(len(basis), np.float32)
        weights[states] = 1 / (1 + _CROWDING * (group_sizes(self._groups[states]) - 1))
        sound = Sound.fit(basis, weights, targets, self.penalty, previous)
        links = links or relink(X["timbre"], states, EDGES)
        graph = StateGraph.build(
            states, np.asarray(X["timbre"][states]), links, sound.guides_of(basis)[states]
        )
        clues = [c for name in CLUES if name in self.evidence and (c := Clue.fit(name, X, targets, weights))]
        judged = np.flatnonzero(labelled | (np.diff(targets.rejected.starts) > 0))
        settings = tuple(self.evidence), tuple(self.edges), self.walk_share, self.sharing
        self._sources: Sources = Sources(
            targets, sound, graph, clues, self._usual_prior(X, targets), judged, *settings
        )

    def _usual_prior(self, X: Any, targets: Targets) -> Floats:
        if "prior" not in X or "prior" not in self.evidence:
            return np.zeros(0, np.float32)
        prior = np.asarray(X["prior"][spread(len(X["basis"]), _PRIOR_SONGS)], np.float32)
        heard = (~np.isnan(prior)).sum(axis=0) * (targets.of_column >= 0)
        return np.asarray(np.nansum(prior, axis=0) / np.where(heard, heard, np.nan), np.float32)

    def _batch(self, X: Any) -> Batch:
        """The songs of `X` within their library, the labelled ones without their own labels."""
        if self._space:
            X = self._space.transform(X)
        whole, rows = (X if isinstance(X, Rows) else Rows(X, slice(None))).within("basis")
        if "artist" not in whole:
            return Batch(whole, rows, self._groups, np.full(len(rows), -1))
        if len(whole["artist"]) != len(self._groups):
            raise InputError("Songs with artists must be `Rows` of the points that the model was fitted on.")
        keys = recordings(whole)
        return Batch(whole, rows, keys, np.where(self._sources.graph.states(rows) >= 0, keys[rows], -1))

    def _score(self, X: Any) -> Scores:
        return self._score_batch(self._batch(X))

    def _score_batch(self, batch: Batch, graph: "Subgraph | None" = None) -> Scores:
        values, _, needed, unsure = self._judge.verdicts(batch, graph)
        claims = self._sources.targets.answers(values)
        specific = self._sources.targets.most_specific(claims > 0)
        confident = np.where(
            specific, confidence.are_confident(claims * specific, needed), claims >= needed[:, :1]
        )
        return self._as_columns(values, specific, confident, unsure)

    def _as_columns(self, values: Floats, chosen: Bools, confident: Bools, unsure: Bools) -> Scores:
        targets = self._sources.targets
        chosen = hierarchy.most_specific(targets.to_columns(chosen), targets.parents)
        return Scores(targets.to_columns(values), chosen, targets.to_columns(confident), unsure)
