"""Labels that the sound contradicts."""

from typing import NamedTuple

import numpy as np

from graphtag.engine import hierarchy
from graphtag.engine.best import GraphLabeller
from graphtag.engine.protocol import Floats, Ints, Scores

_DOUBTFUL = 0.015
_SHORTLISTED = 3 * _DOUBTFUL  # by the regression alone, so that few songs need a walk
_BENEFIT = 0.05  # of the doubt, for a song none of whose labels scores at all
_BETTER = 0.4  # the least score of a label that is suggested instead


class Suspect(NamedTuple):
    row: int
    column: int
    score: float  # of the label, by the other artists' songs
    better: int | None  # a likely label that the song lacks


def suspects(model: GraphLabeller, Y: Ints) -> list[Suspect]:
    """Given labels that the other artists' songs speak against, most suspect first.

    A label is suspect if it scores far below its frequency, the more so if the song's other labels do
    too and if a label that the song lacks scores high. `Y` is what the model was fitted on. A label
    that too few artists have to measure it is never suspect.
    """
    if not model.calibrated:
        return []
    given = np.asarray(Y)[model.states]
    said = hierarchy.implied(given, model.parents) if model.parents else given
    shares = (said > 0).mean(axis=0)
    rough = _doubted(given, said, shares, model.held_out(walk=False), _SHORTLISTED)[0]
    states = np.unique(rough)
    scores = model.held_out(states)
    songs, columns, rivals = _doubted(given[states], said[states], shares, scores, _DOUBTFUL)
    found = []
    for song, column, rival in zip(songs.tolist(), columns.tolist(), rivals.tolist(), strict=True):
        score = float(scores.values[song, column])
        found.append(Suspect(int(model.states[states[song]]), column, score, None if rival < 0 else rival))
    measured = model.measured()
    return [suspect for suspect in found if measured[suspect.column]]


def _doubted(
    given: Ints, said: Ints, shares: Floats, scores: Scores, limit: float
) -> tuple[Ints, Ints, Ints]:
    """The songs and columns whose credit is below `limit`, lowest first, and a better column or -1."""
    best_given = scores.values.max(axis=1, where=given > 0, initial=0)
    rivals = np.where(scores.chosen & (said == 0), scores.values, 0)
    best_rival = rivals.max(axis=1)
    songs, columns = np.nonzero(given > 0)
    lift = scores.values[songs, columns] / shares[columns]
    credit = lift * ((_BENEFIT + best_given) * (1 - best_rival))[songs]
    listed = np.flatnonzero((credit < limit) & (lift < 1))
    listed = listed[np.argsort(credit[listed], kind="stable")]
    better = np.where(best_rival >= _BETTER, rivals.argmax(axis=1), -1)
    return songs[listed], columns[listed], better[songs[listed]]
