"""Labels that the sound contradicts."""

from typing import NamedTuple

import numpy as np

from graphtag.engine import hierarchy
from graphtag.engine.best import GraphLabeller
from graphtag.engine.protocol import Ints

_DOUBTFUL = 0.15  # of the score that the label's songs typically get
_BETTER = 0.4


class Suspect(NamedTuple):
    row: int
    column: int
    score: float  # of the label, by the other artists' songs
    better: int | None  # a likely label that the song lacks


def suspects(model: GraphLabeller, Y: Ints) -> list[Suspect]:
    """Given labels that score far below what their songs usually do, most suspect first.

    `Y` is what the model was fitted on. A label that cannot be learned has no suspects, since all its
    songs score alike, and neither has a model with too few labels to measure itself.
    """
    if not model.calibrated:
        return []
    given, scores = np.asarray(Y)[model.states], model.held_out()
    states, columns = np.nonzero(given > 0)
    own = scores.values[states, columns]
    typical = np.zeros(given.shape[1])
    for column in np.unique(columns):
        typical[column] = np.median(own[columns == column])
    said = hierarchy.implied(given, model.parents) if model.parents else given
    rivals = np.where(scores.chosen & (said == 0), scores.values, 0)
    doubt = own / typical[columns]
    flagged = np.flatnonzero(doubt < _DOUBTFUL)
    found = []
    for i in flagged[np.argsort(doubt[flagged], kind="stable")]:
        rival = int(rivals[states[i]].argmax())
        better = rival if rivals[states[i], rival] >= _BETTER else None
        found.append(Suspect(int(model.states[states[i]]), int(columns[i]), float(own[i]), better))
    return found
