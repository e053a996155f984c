"""Labels that the sound and the related songs contradict."""

from typing import Any, NamedTuple

import numpy as np

from graphtag.engine import hierarchy
from graphtag.engine.best import GraphLabeller
from graphtag.engine.protocol import Bools, Floats, Ints, Scores

_SHORTLIST = 2000, 0.05  # songs that get a full test: at least so many, or this share
_DOUBTFUL = 0.015
_ARTISTS = 3  # with a label, for a low score of it to mean anything
_BENEFIT = 0.05  # of the doubt, for a song none of whose labels scores at all
_BETTER = 0.4  # the least score of a label that is suggested instead
_STRONG, _FAR = 0.75, 2.5  # a rival genre with this score, and this many times the given one's


class SuspectLabel(NamedTuple):
    row: int
    column: int
    score: float  # of the label, without the song's own
    better: int | None  # a likely label that the song lacks


def suspects(
    model: GraphLabeller, X: Any, Y: Ints, *, without: str = "song", among: Ints | None = None
) -> list[SuspectLabel]:
    """Given labels that the other songs speak against, most suspect first. `X` and `Y` are the model's.

    Each song is scored `without` its own labels, or its album's. A label is suspect if it scores far below
    its frequency, the more so if the song's other labels do too and if a label that the song lacks scores
    high. That takes a label which enough artists have to measure it. A genre is also suspect beside a far
    stronger rival. `among` saves working out the `shortlist` again.
    """
    if not model.calibrated:
        return []
    parents, (given, implied) = model.parents or [], _labels(model, Y)
    states = shortlist(model, X, Y) if among is None else among
    scores = model.held_out(states, X, without=without)
    has = hierarchy.most_specific(given[states] > 0, parents)
    rivals = _rivals(scores, has, implied[states], parents)
    songs, columns = np.nonzero(has)
    values, rival = scores.values[songs, columns], rivals.max(axis=1)[songs]
    lift = values / (implied > 0).mean(axis=0)[columns]
    best_given = scores.values.max(axis=1, where=has, initial=0)[songs]
    credit = lift * (_BENEFIT + best_given) * (1 - rival)
    listed = (credit < _DOUBTFUL) & (lift < 1) & (model.examples[columns] >= _ARTISTS)
    if model.parents is not None:
        listed |= (rival >= _STRONG) & (rival >= _FAR * best_given)
    order = np.flatnonzero(listed)[np.argsort((values * (1 - rival))[listed], kind="stable")]
    better = np.where(rival >= _BETTER, rivals.argmax(axis=1)[songs], -1)
    parts = (part[order].tolist() for part in (model.states[states[songs]], columns, values, better))
    return [
        SuspectLabel(row, c, score, None if b < 0 else b) for row, c, score, b in zip(*parts, strict=True)
    ]


def _labels(model: GraphLabeller, Y: Ints) -> tuple[Ints, Ints]:
    """The states' labels as they were given, and with all that the tree implies."""
    given = np.asarray(Y)[model.states]
    return given, hierarchy.implied(given, model.parents) if model.parents and any(model.parents) else given


def shortlist(model: GraphLabeller, X: Any, Y: Ints) -> Ints:
    """The states whose weakest label does worst beside the best that they lack."""
    rough, (given, implied) = model.rough_scores(X["kernel_features"])[model.states], _labels(model, Y)
    margins = rough.min(axis=1, where=given > 0, initial=1) - rough.max(axis=1, where=implied == 0, initial=0)
    return np.sort(np.argsort(margins, kind="stable")[: max(_SHORTLIST[0], int(_SHORTLIST[1] * len(rough)))])


def _rivals(scores: Scores, has: Bools, implied: Ints, parents: Any) -> Floats:
    """The scores of the answers that the songs lack. A subgenre of a song's own genre is no rival."""
    below = ~hierarchy.cap_children(~has, parents)
    answers = hierarchy.raise_parents(scores.chosen, parents) & (implied == 0) & ~below
    strong = answers & (scores.values >= _STRONG)
    answers = np.where(strong.any(axis=1, keepdims=True), strong, answers)
    return np.where(hierarchy.most_specific(answers, parents), scores.values, 0)
