"""Novelty detection: whether the labelled songs say anything about a song at all.

Cross-validation only tests music like that which has labels, so a classifier would give a flamenco band one
of the owner's genres without a doubt. `Novelty` estimates the probability that the stacker's answer applies.
The rest goes to the pretrained model's answer, or to "none of these".
"""

from dataclasses import dataclass

import numpy as np

from graphtag.engine.best.base_models import Settings, pretrained
from graphtag.engine.best.graph import SongGraph
from graphtag.engine.best.stacking import logistic_regression
from graphtag.engine.protocol import Bools, Floats, Ints
from graphtag.engine.sampling import group_sizes, ranks_within, spread

_ARTISTS = 1500  # that are compared, of the labelled and of the others
_SLOPE = 2.0  # the log of the density ratio for each standard deviation of likeness, until the library says otherwise
_ALIKE = 1.5  # a likeness that counts as two more labelled artists, for when there are few
_FREE = 10.0  # A constant so large leaves the intercept all but free of its prior.
_MARGIN = 0.6  # in logs: how far under the labelled artists' mean the ratio may be at no cost


@dataclass(frozen=True)
class Novelty:
    """A song's likeness is its height along the direction from the unlabelled artists to the labelled."""

    direction: Floats
    slope: float
    usual: float  # the mean likeness of the labelled artists, each without its own part in the direction
    trials: (
        Floats  # for each label, the labelled artists who have it or in whom the pretrained model hears it
    )
    counterexamples: Floats  # for each label, the labelled artists who were given others

    @classmethod
    def fit(cls, graph: SongGraph, groups: Ints, settings: Settings) -> "Novelty":
        labels = graph.labels
        rows = np.flatnonzero(labels.labelled)
        votes = 1 / group_sizes(groups[rows])
        labelled = _one_of_each(rows, groups)
        others = _one_of_each(np.flatnonzero(~np.isin(groups, groups[rows])), groups)
        heard = np.nan_to_num(pretrained(graph, labelled, settings)) ** 2
        trials = np.maximum(votes @ labels.has[rows], heard.sum(axis=0))
        sounds = _sounds(graph, np.r_[labelled, others])
        is_labelled = np.arange(len(sounds)) < len(labelled)
        weights = np.where(is_labelled, 1 / max(len(labelled), 1), -1 / max(len(others), 1)) * bool(
            len(others)
        )
        direction = weights @ sounds
        likeness = sounds @ direction - weights * (sounds**2).sum(axis=1)
        scale = max(float(likeness.std()), 1e-6) if len(likeness) else 1
        direction, likeness = direction / scale, likeness / scale
        usual, slope = float(np.r_[likeness[is_labelled], _ALIKE, _ALIKE].mean()), _SLOPE * bool(len(others))
        if len(labelled) > 1 and len(others):
            design, prior = np.c_[likeness, np.full(len(likeness), _FREE)], np.array([_SLOPE, 0])
            slope = logistic_regression(design, is_labelled, np.ones(len(design)), prior, spread=_SLOPE / 3)[
                0
            ]
        return cls(direction, max(slope, 0), usual, trials, votes.sum() - votes @ labels.given[rows])

    def familiarity(self, graph: SongGraph, rows: Ints, known: Bools) -> Floats:
        """Return the probability that each song is of a kind that has labels. A `known` artist's is.

        It is the ratio of labelled to unlabelled artists at the song's likeness, against that ratio among
        the labelled. If labels were given at random it is 1 everywhere.
        """
        log_ratio = self.slope * (_sounds(graph, rows) @ self.direction - self.usual)
        return np.where(known, 1, np.exp(np.minimum(log_ratio + _MARGIN, 0)) * self.trials.any())

    def trust(self, familiarity: Floats, known: Bools, prior: Floats, *, exclusive: bool) -> Floats:
        """Return songs by labels: the stacker's share in the answer. The rest is the pretrained `prior`'s.

        The share is low for a label that has had few trials, and for one that every labelled song has. If
        labels are `exclusive`, as genres are, then a likely one that is untried lowers it for them all.
        """
        tried = np.where(known[:, None] & (exclusive | (self.trials > 0)), 1, 1 - np.exp(-self.trials))
        if exclusive:
            tried = tried * (1 - (prior * (1 - tried)).max(axis=1, keepdims=True))
        return np.asarray(familiarity[:, None] * tried * (1 - 0.5 ** (1 + self.counterexamples)))


def _one_of_each(rows: Ints, groups: Ints) -> Ints:
    firsts = rows[ranks_within(groups[rows]) == 0]
    return firsts[spread(len(firsts), _ARTISTS)]


def _sounds(graph: SongGraph, rows: Ints) -> Floats:
    """Return the mean kernel features of each song's artist."""
    return graph.mean("basis", "artist", rows, np.asarray(graph.X["basis"][rows]))
