"""From the evidence to scores and confidence, by what the model learned from testing itself."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from graphtag.engine.best import confidence
from graphtag.engine.best.cases import held_out_cases
from graphtag.engine.best.evidence import IS_NEW, SITUATIONS, Sources
from graphtag.engine.best.familiarity import Familiarity
from graphtag.engine.best.logistic import logistic
from graphtag.engine.best.ridge import Ridge
from graphtag.engine.best.targets import Targets
from graphtag.engine.best.ties import Batch
from graphtag.engine.best.trust import Cases, Trust
from graphtag.engine.protocol import Bools, Floats, Ints
from graphtag.engine.sampling import spread

if TYPE_CHECKING:
    from graphtag.engine.best.walk import Subgraph

ENOUGH_SONGS = 30  # labelled, before odds can be measured
_ENOUGH_GROUPS = 10  # and for new artists
_ENOUGH_TESTS = 20
_SETTLED_SONGS, _UNTESTED = 2000, 0.01  # of so many labelled songs, this share may change between tests
_GROUPS_A_TARGET = 3
_SPARSE_SLACK = 0.03
_UNLABELLED_SONGS = 1000
_CHUNK_SONGS, _CHUNK_PAIRS = 1024, 400_000


class Verdicts(NamedTuple):
    values: Floats  # songs by targets
    given: Floats  # for each song, the share of true tags that the owner gives
    needed: Floats  # for each song, the claim that makes its best answer confident, and its others
    unsure: Bools

    def if_missing(self, at_most: float) -> Floats:
        """The odds of a tag that a tagged song was not given, if the owner gives `at_most` this share."""
        given = np.minimum(self.given, at_most)
        return np.asarray(self.values * (1 - given) / np.maximum(1 - self.values * given, 1e-9))


@dataclass
class SelfTest:
    """What the model learned from scoring labelled songs without their labels."""

    trust: Trust
    measured: Bools  # the situations whose odds were measured
    thresholds: Floats
    reliability: Floats
    changed: int = 0  # how many songs' labels have changed since

    @classmethod
    def none(cls, targets: int) -> "SelfTest":
        count = len(SITUATIONS)
        modest = np.full((count, 2), np.inf), np.array([[0, 1.0], [0, 1]])
        return cls(Trust.usual(targets), np.zeros(count, bool), *modest)


class Judge:
    """`widespread` marks the targets that enough artists have and lack for odds to hold of new artists."""

    def __init__(
        self, sources: Sources, X: Any, groups: Ints, precision: float, test: SelfTest | None = None
    ) -> None:
        targets, states = sources.targets, sources.graph.rows
        self.sources, self.test = sources, test or SelfTest.none(targets.count)
        self.widespread = _widespread(targets, groups, states) & ~sources.sound.lone
        self._compare_with_library(X, groups)
        if not test and len(states) >= ENOUGH_SONGS and not sources.sound.lone.all():
            self._test(held_out_cases(sources, X, groups), groups, precision)

    def still_holding(self, now: Sources, before: Ridge) -> SelfTest | None:
        """This judge's test, if little has changed. `before` is its regression, in the rows of `now`."""
        old, new = self.sources.targets, now.targets
        alike = (
            len(now.graph.rows) >= _SETTLED_SONGS
            and (old.mingle, old.parents) == (new.mingle, new.parents)
            and np.array_equal(old.of_column, new.of_column)
            and np.array_equal(old.broad, new.broad)
            and [clue.name for clue in self.sources.clues] == [clue.name for clue in now.clues]
        )
        if not alike:
            return None
        differing = new.given.differs(before.given) | new.rejected.differs(before.rejected)
        changed = self.test.changed + int(differing.sum())
        return replace(self.test, changed=changed) if changed <= _UNTESTED * len(now.graph.rows) else None

    def verdicts(self, batch: Batch, graph: "Subgraph | None" = None) -> Verdicts:
        size = min(_CHUNK_SONGS, 1 + _CHUNK_PAIRS // self.sources.targets.count)
        parts = [self._verdicts(part, graph) for part in batch.parts(size)]
        return Verdicts(*(np.concatenate(arrays) for arrays in zip(*parts, strict=True)))

    def _compare_with_library(self, X: Any, groups: Ints) -> None:
        sound, targets, states = self.sources.sound, self.sources.targets, self.sources.graph.rows
        others = np.flatnonzero(sound.ridge.gram.weights == 0)
        unlabelled = np.asarray(X["basis"][others[spread(len(others), _UNLABELLED_SONGS)]])
        self._familiarity = Familiarity.fit(X, states, groups[states], unlabelled)
        counts = np.bincount(targets.given.columns, minlength=targets.count)
        typical = sound.ridge.scores(unlabelled.sum(axis=0) / max(len(unlabelled), 1))
        shifts = self._familiarity.shifts(counts, len(states), typical, len(unlabelled))
        self.shifts = np.where(sound.lone, np.float32(0), shifts)

    def _test(self, cases: Cases, groups: Ints, precision: float) -> None:
        new, targets = IS_NEW[cases.situations], self.sources.targets
        varied = len(np.unique(groups[self.sources.graph.rows])) >= _ENOUGH_GROUPS and self.widespread.any()
        self.test.measured[IS_NEW] = varied and new.sum() >= _ENOUGH_TESTS
        self.test.measured[~IS_NEW] = (~new).sum() >= _ENOUGH_TESTS
        cases = replace(cases, tested=cases.tested & self.test.measured[cases.situations, None])
        if cases.tested.any():
            self.test.trust = Trust.fit(cases, sparse=targets.mingle)
            answers = self._answers(cases, groups)
            self.test.thresholds = confidence.thresholds(answers, self.test.measured, precision)
            # Where tags are sparse, the share that is right is itself an estimate, so the score must suffice.
            sparse = self.test.trust.ceilings[:, :1] < 1
            self.test.thresholds = np.maximum(self.test.thresholds, sparse * (precision - _SPARSE_SLACK))
            self.test.reliability = confidence.reliability(answers)

    def _answers(self, cases: Cases, groups: Ints) -> confidence.Answers:
        values = self._values(cases.terms, cases.situations, np.zeros(len(cases.has), bool))
        claims = self.sources.targets.answers(values)
        specific = self.sources.targets.most_specific(claims > 0)
        songs, _ = pairs = np.nonzero(specific & cases.tested)
        given = self.test.trust.ceilings[cases.situations[songs], 0]
        return confidence.Answers(
            scores=values[pairs],
            claims=claims[pairs],
            right=cases.has[pairs] / given,
            weights=cases.weights[songs] * given,
            situations=cases.situations[songs],
            first=confidence.is_first(claims * specific)[pairs],
            groups=groups[cases.rows[songs]],
        )

    def _verdicts(self, batch: Batch, graph: "Subgraph | None") -> Verdicts:
        """The stranger a new artist's song is among the labelled ones, the more its confidence takes."""
        findings, familiarity = self.sources.gather(batch, self.shifts, graph), self._familiarity
        situations, new = findings.situations, IS_NEW[findings.situations]
        remote = familiarity.remote(batch.X["remoteness"][batch.rows]) & new
        strangeness = familiarity.strangeness(findings.pooled, remote) * new
        unsure, needed = strangeness >= 1, self.test.thresholds[situations]
        values = self._values(findings.terms, situations, unsure if familiarity.gaps else remote)
        needed += np.maximum(1 - needed, 0) * strangeness[:, None] ** 2
        needed[unsure] = np.inf
        return Verdicts(values * findings.standing, self.test.trust.ceilings[situations, :1], needed, unsure)

    def _values(self, terms: Mapping[str, Floats], situations: Ints, beyond_measure: Bools) -> Floats:
        """Scores stay modest where odds were not measured, and for songs `beyond_measure`."""
        values = logistic(self.test.trust.log_odds(terms, situations).astype(np.float64)).clip(1e-9)
        measured = np.where(IS_NEW[situations, None], self.widespread, ~self.sources.sound.lone)
        measured &= (self.test.measured[situations] & ~beyond_measure)[:, None]
        np.copyto(values, confidence.modest(values), where=~measured)
        return values


def _widespread(targets: Targets, groups: Ints, states: Ints) -> Bools:
    """The targets that several groups have, and several lack."""
    span = int(groups.max()) + 1
    pairs, songs = np.unique(targets.given.columns * span + groups[targets.given.rows], return_counts=True)
    whole = songs == np.bincount(groups[states], minlength=span)[pairs % span]
    having = np.bincount(pairs // span, minlength=targets.count)
    lacking = len(np.unique(groups[states])) - np.bincount(pairs[whole] // span, minlength=targets.count)
    return np.asarray((having >= _GROUPS_A_TARGET) & (lacking >= _GROUPS_A_TARGET))
