"""From what score on answers are right often enough in this library, in each situation."""

from dataclasses import dataclass

import numpy as np

from graphtag.engine.best.evidence import ALONE, KNOWN_ALBUM, KNOWN_ARTIST, NEW_ARTIST, SITUATIONS
from graphtag.engine.protocol import Bools, Floats, Ints

MODEST = 0.7  # what a score stays below when nothing has measured it
_KNEE = 0.4  # where that ceiling starts to bend scores
_LEAST = 0.75  # no lower score is confident, however good the higher ones are
_LEAST_ANSWERS = 10
# A situation with fewer likely answers than this is measured together with others. What is right of songs
# on labelled albums says nothing for an artist's other albums.
_STAND_INS = {
    ALONE: (120, [NEW_ARTIST]),
    NEW_ARTIST: (120, [ALONE]),
    KNOWN_ARTIST: (20, [ALONE, NEW_ARTIST]),
    KNOWN_ALBUM: (120, [KNOWN_ARTIST]),
}
# The lowest score that passes on one sample is a little too low for the next, the more so with few artists.
_MARGIN, _MOST_MARGIN = 0.2, 0.025
_SLACK = 0.035  # how far the scores' own claim may fall short
_CLAIMED = 20.0  # in answers: how much the scores' own claim counts beside what was seen
_BANDS = 10


@dataclass(frozen=True)
class Answers:
    """The answers that were given for songs whose labels were hidden."""

    scores: Floats
    claims: Floats
    right: Floats  # 1 or 0; more than 1 where it also stands for true tags that were not given
    weights: Floats
    situations: Ints
    first: Bools  # the best of its song's answers
    groups: Ints


def thresholds(answers: Answers, measured: Bools, precision: float) -> Floats:
    """Situations by a song's best answer and its others: the least claim that is confident, or infinity."""
    found = np.full((len(SITUATIONS), 2), np.inf)
    likely = answers.claims >= _LEAST
    for situation in np.flatnonzero(measured).tolist():
        own = likely & (answers.situations == situation)
        least, stand_ins = _STAND_INS[situation]
        if own.sum() < least:
            own |= likely & np.isin(answers.situations, stand_ins)
        first, others = (_least(answers, own & which, precision) for which in (answers.first, ~answers.first))
        found[situation] = first, max(first, others)
    return found


def _least(answers: Answers, which: Bools, precision: float) -> float:
    order = np.flatnonzero(which)
    order = order[np.argsort(-answers.claims[order], kind="stable")]
    claims, weights = answers.claims[order], answers.weights[order]
    total = weights.cumsum()
    claimed = (weights * claims).cumsum() / total
    seen = ((weights * answers.right[order]).cumsum() + _CLAIMED * claimed) / (total + _CLAIMED)
    groups = np.isin(np.arange(len(order)), np.unique(answers.groups[order], return_index=True)[1]).cumsum()
    margins = np.minimum(_MARGIN / groups, _MOST_MARGIN)
    passes = (seen >= precision + margins) & (claimed >= precision - _SLACK + 2 * margins)
    passes[: _LEAST_ANSWERS - 1] = False
    return float(claims[passes][-1]) if passes.any() else np.inf


def are_confident(claims: Floats, needed: Floats) -> Bools:
    """From songs by targets, and for each song what its best answer and its others need."""
    return np.asarray(claims >= np.where(is_first(claims), needed[:, :1], needed[:, 1:]))


def is_first(claims: Floats) -> Bools:
    return np.asarray(claims >= claims.max(axis=1, keepdims=True, initial=0))


def reliability(answers: Answers) -> Floats:
    """Points of the curve from a score to the share of such answers that is right, as two rows."""
    scores, right, weights = answers.scores, answers.right, answers.weights
    bands = np.minimum(scores * _BANDS, _BANDS - 1).astype(np.intp)
    total, claimed, seen = (np.bincount(bands, weights * part, _BANDS) for part in (1, scores, right))
    claimed, seen, total = claimed[total > 0] / total[total > 0], seen[total > 0], total[total > 0]
    return np.array([[0, *claimed], [0, *np.minimum((seen + _CLAIMED * claimed) / (total + _CLAIMED), 1)]])


def modest(odds: Floats) -> Floats:
    """The same order, and low scores as they are, but nothing reaches `MODEST`."""
    room = MODEST - _KNEE
    return np.where(odds > _KNEE, _KNEE + room * np.tanh((odds - _KNEE) / room), odds)
