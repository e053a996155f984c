"""Labels that the sound contradicts."""

from typing import NamedTuple

import numpy as np

from graphtag.engine import hierarchy
from graphtag.engine.best import GraphLabeller
from graphtag.engine.protocol import Ints

_DOUBTFUL = 0.015
_BENEFIT = 0.05  # of the doubt, for a song none of whose labels scores at all
_BETTER = 0.4


class Suspect(NamedTuple):
    row: int
    column: int
    score: float  # of the label, by the other artists' songs
    better: int | None  # a likely label that the song lacks


def suspects(model: GraphLabeller, Y: Ints) -> list[Suspect]:
    """Given labels that the other artists' songs speak against, most suspect first.

    A label is suspect if it scores far below its frequency, the more so if the song's other labels do
    too and if a label that the song lacks scores high. `Y` is what the model was fitted on. A model
    with too few labels to measure itself suspects nothing.
    """
    if not model.calibrated:
        return []
    given, scores = np.asarray(Y)[model.states], model.held_out()
    said = hierarchy.implied(given, model.parents) if model.parents else given
    best_given = scores.values.max(axis=1, where=given > 0, initial=0)
    rivals = np.where(scores.chosen & (said == 0), scores.values, 0)
    rival, rival_score = rivals.argmax(axis=1), rivals.max(axis=1)

    states, columns = np.nonzero(given > 0)
    own = scores.values[states, columns]
    lift = own / (said > 0).mean(axis=0)[columns]
    credit = lift * ((_BENEFIT + best_given) * (1 - rival_score))[states]
    listed = np.flatnonzero((credit < _DOUBTFUL) & (lift < 1))
    listed = listed[np.argsort(credit[listed], kind="stable")]
    return [
        Suspect(
            int(model.states[s]), int(c), float(score), int(rival[s]) if rival_score[s] >= _BETTER else None
        )
        for s, c, score in zip(states[listed], columns[listed], own[listed], strict=True)
    ]
