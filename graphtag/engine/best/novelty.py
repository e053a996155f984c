"""Novelty detection: whether the labelled songs say anything about a song at all.

Cross-validation only tests music like that which has labels, so a classifier would give a flamenco band one
of the owner's genres without a doubt. This estimates the probability that the stacker's answer applies. The
rest goes to the pretrained model's answer, or to "none of these".
"""

from dataclasses import dataclass

import numpy as np

from graphtag.engine.best.base_models import Hyperparameters, pretrained
from graphtag.engine.best.graph import SongGraph
from graphtag.engine.best.stacking import logistic_regression
from graphtag.engine.protocol import Bools, Floats, Ints
from graphtag.engine.sampling import group_sizes, ranks_within, spread

_ARTISTS = 1500  # that are compared, of the labelled and of the others
_SLOPE = 4.0  # of the log density ratio, for each standard deviation of likeness, if few artists are labelled
_ALIKE = 1.5  # a likeness that counts as two more labelled artists, for when there are few
_MARGIN = 0.5  # standard deviations under the labelled artists' mean likeness, where the ratio starts to fall
_FREE = 10.0  # A constant so large leaves an intercept all but free of its prior.


@dataclass(frozen=True)
class DensityRatio:
    """The ratio of labelled to unlabelled artists around a sound, against that ratio around the labelled.

    It is a logistic regression on one number, the likeness: the height along the direction from the mean
    unlabelled artist to the mean labelled one, without an artist's own part in that direction. If labels
    were given at random, the ratio is 1 everywhere.
    """

    direction: Floats
    own_part: float  # an unlabelled artist's weight in the direction
    slope: float
    usual: float  # the likeness from which the ratio is 1

    @classmethod
    def fit(cls, labelled: Floats, others: Floats) -> "DensityRatio":
        """Fit to a unit vector for each labelled artist, and for each of the others."""
        if not len(labelled) or not len(others):
            return cls(np.zeros(labelled.shape[1]), 0, 0, 0)
        sounds, is_labelled = np.r_[labelled, others], np.repeat([True, False], [len(labelled), len(others)])
        weights = np.where(is_labelled, 1 / len(labelled), -1 / len(others))
        likeness = sounds @ (weights @ sounds) - weights
        scale = max(float(likeness.std()), 1e-6)
        weights, likeness, slope = weights / scale, likeness / scale, _SLOPE * len(others) / len(sounds)
        usual = float(np.r_[likeness[is_labelled], _ALIKE, _ALIKE].mean()) - _MARGIN
        if len(labelled) > 1:
            design, prior = (
                np.c_[np.minimum(likeness - usual, 0), np.full(len(sounds), _FREE)],
                np.array([slope, 0]),
            )
            slope = logistic_regression(design, is_labelled, np.ones(len(sounds)), prior, slope / 2)[0]
        return cls(weights @ sounds, weights[-1], max(slope, 0), usual)

    def ratio(self, sounds: Floats) -> Floats:
        likeness = sounds @ self.direction - self.own_part
        return np.asarray(np.exp(self.slope * np.minimum(likeness - self.usual, 0)))


@dataclass(frozen=True)
class Novelty:
    density: DensityRatio
    trials: (
        Floats  # for each label, the labelled artists who have it or in whom the pretrained model hears it
    )
    used: Bools  # the labels that some song has
    counterexamples: Floats  # for each label, the labelled artists who were given others

    @classmethod
    def fit(cls, graph: SongGraph, groups: Ints, settings: Hyperparameters) -> "Novelty":
        labels, rows = graph.labels, np.flatnonzero(graph.labels.labelled)
        votes = 1 / group_sizes(groups[rows])
        labelled = _one_of_each(rows, groups)
        others = _one_of_each(np.flatnonzero(~np.isin(groups, groups[rows])), groups)
        heard = np.nan_to_num(pretrained(graph, labelled, settings)) ** 2
        return cls(
            DensityRatio.fit(_sounds(graph, labelled), _sounds(graph, others)),
            trials=np.maximum(votes @ labels.has[rows], heard.sum(axis=0)),
            used=votes @ labels.has[rows] > 0,
            counterexamples=votes.sum() - votes @ labels.given[rows],
        )

    def familiarity(self, graph: SongGraph, rows: Ints, known: Bools) -> Floats:
        """Return the probability that each song is of a kind that has labels. A `known` artist's is."""
        found = np.ones(len(rows)) * self.trials.any()
        found[~known] *= self.density.ratio(_sounds(graph, rows[~known]))
        return np.asarray(found)

    def trust(self, familiarity: Floats, known: Bools, prior: Floats, *, exclusive: bool) -> Floats:
        """Return songs by labels: the stacker's share in the answer. The rest is the pretrained `prior`'s.

        The share is low for a label that has had few trials, and for one that every labelled song has. If
        labels are `exclusive`, as genres are, then a likely one that is untried lowers it for them all.
        """
        tried = np.where(known[:, None] & (exclusive | self.used), 1, 1 - np.exp(-self.trials))
        if exclusive:
            tried = tried * (1 - (prior * (1 - tried)).max(axis=1, keepdims=True))
        return np.asarray(familiarity[:, None] * tried * (1 - 0.5 ** (1 + self.counterexamples)))


def _one_of_each(rows: Ints, groups: Ints) -> Ints:
    firsts = rows[ranks_within(groups[rows]) == 0]
    return np.asarray(firsts[spread(len(firsts), _ARTISTS)])


def _sounds(graph: SongGraph, rows: Ints) -> Floats:
    """Return the mean kernel features of each song's artist, at unit length whatever its number of songs."""
    means = graph.mean("kernel_features", "artist", rows, np.asarray(graph.X["kernel_features"][rows]))
    return np.asarray(means / np.maximum(np.linalg.norm(means, axis=1, keepdims=True), 1e-6))
