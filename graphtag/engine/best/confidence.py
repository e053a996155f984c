"""From what score on answers are right often enough in this library, in each situation."""

from dataclasses import dataclass

import numpy as np

from graphtag.engine.best.evidence import KNOWN_ALBUM, KNOWN_ARTIST, NEW_ARTIST, SITUATIONS
from graphtag.engine.protocol import Bools, Floats, Ints

MODEST = 0.7  # what a score stays below when nothing has measured it
_KNEE = 0.4  # where that ceiling starts to bend scores
_LEAST = 0.75  # no lower score is confident, however good the higher ones are
_LEAST_ANSWERS = 10
_MARGIN = 0.01  # the lowest score that passes on one sample is a little too low for the next
_CLAIMED = 20.0  # in answers: how much the scores' own claim counts beside what was seen
_BANDS = 10


@dataclass(frozen=True)
class Answers:
    """The answers that were given for songs whose labels were hidden."""

    claims: Floats
    right: Floats  # 1 or 0; more than 1 where it also stands for true tags that were not given
    weights: Floats
    situations: Ints


def thresholds(answers: Answers, measured: Bools, precision: float) -> Floats:
    """For each situation, the least claim that is confident, or infinity."""
    found = np.full(len(SITUATIONS), np.inf)
    for situation in np.flatnonzero(measured):
        own = answers.situations == situation
        if situation != NEW_ARTIST and (own & (answers.claims >= _LEAST)).sum() < 3 * _LEAST_ANSWERS:
            own = np.isin(answers.situations, (KNOWN_ARTIST, KNOWN_ALBUM))
        order = np.flatnonzero(own & (answers.claims >= _LEAST))
        order = order[np.argsort(-answers.claims[order], kind="stable")]
        claims, weights = answers.claims[order], answers.weights[order]
        total = weights.cumsum()
        claimed = (weights * claims).cumsum() / total
        seen = ((weights * answers.right[order]).cumsum() + _CLAIMED * claimed) / (total + _CLAIMED)
        passes = (seen >= precision + _MARGIN) & (claimed >= precision - _MARGIN)
        passes[: _LEAST_ANSWERS - 1] = False
        if passes.any():
            found[situation] = _LEAST if passes[-1] and claims[-1] < 0.85 else claims[passes][-1]
    return found


def reliability(scores: Floats, right: Floats, weights: Floats) -> Floats:
    """Points of the curve from a score to the share of such answers that is right, as two rows."""
    bands = np.minimum(scores * _BANDS, _BANDS - 1).astype(np.intp)
    total, claimed, seen = (np.bincount(bands, weights * part, _BANDS) for part in (1, scores, right))
    claimed, seen, total = claimed[total > 0] / total[total > 0], seen[total > 0], total[total > 0]
    return np.array([[0, *claimed], [0, *np.minimum((seen + _CLAIMED * claimed) / (total + _CLAIMED), 1)]])


def modest(odds: Floats) -> Floats:
    """The same order, and low scores as they are, but nothing reaches `MODEST`."""
    room = MODEST - _KNEE
    return np.where(odds > _KNEE, _KNEE + room * np.tanh((odds - _KNEE) / room), odds)
