"""Correct octave errors in estimated tempi, by the known tempi of songs that sound alike.

An octave error is an estimate of half or twice the true tempo, such as 87 BPM for 174.
"""

from collections.abc import Sequence

import numpy as np

from graphtag.labels.sync import describe
from graphtag.store import songs
from graphtag.workspace import Workspace

_FACTORS = np.array([0.5, 1, 2])
_MIN_BPM, _MAX_BPM = 40, 260  # the range of the estimates, which a correction must not leave
_BANDWIDTH = 0.12  # in octaves: how far apart two tempi can be and still count as alike
_MIN_PROBABILITY = 0.02  # so that a few neighbours can overrule the surest estimate
_BATCH = 2000


def correct_octaves(ws: Workspace) -> None:
    """Store the likeliest octave for each song whose tempo or neighbours have changed.

    The similarity edges must be up to date.
    """
    changed, near = songs.unsettled_tempi(ws.db)
    # The changed songs are marked last, so that a run that is cut off leaves their neighbours to the next.
    ids = [*sorted(set(near) - set(changed)), *changed]
    for batch in ws.batches("Checking tempos", ids, len(ids), _BATCH):
        corrected = {
            id: tempo
            for id, stored, octaves, neighbours in songs.tempo_neighbours(ws.db, batch)
            if (tempo := choose_octave(octaves, neighbours)) != tuple(stored)
        }
        if corrected:
            with ws.db.transaction() as tx:
                songs.save_tempi(tx, corrected)
                describe(tx, corrected)
    for batch in ws.batches("Checking tempos", ids, len(ids), 10 * _BATCH):
        with ws.db.transaction() as tx:
            songs.mark_tempi_settled(tx, batch)


def choose_octave(octaves: Sequence[float], neighbours: Sequence[Sequence[float]]) -> tuple[float, float]:
    """Return the likeliest of half, once and twice an estimated tempo, and its probability.

    `octaves` holds the estimate, then the three probabilities from the sound alone. Each neighbour is a pair
    of its known tempo and its estimate. It votes for a tempo near its own, and more strongly if its estimate
    was the same as this song's, since it then shows how the owner counts this kind of rhythm.
    """
    estimate, *priors = octaves
    if not neighbours:
        return estimate, priors[1]
    known, estimated = np.array(neighbours, float).T
    tempi = estimate * _FACTORS
    votes = _closeness(known, tempi[:, None])
    strong_votes = votes * _closeness(estimated, estimate)
    weights = np.maximum(priors, _MIN_PROBABILITY) * (1 + votes.sum(axis=1))
    weights *= (1 + strong_votes.sum(axis=1)) ** 2
    weights *= (_FACTORS == 1) | ((tempi >= _MIN_BPM) & (tempi <= _MAX_BPM))
    best = int(weights.argmax())
    probability = float(sum(priors) * weights[best] / weights.sum())
    return round(float(tempi[best]), 1), round(probability, 3)


def _closeness(tempi: np.ndarray, others: np.ndarray | float) -> np.ndarray:
    """Return a Gaussian kernel of the distance in octaves: 1 for equal tempi."""
    return np.asarray(np.exp(-np.square(np.log2(tempi / others) / _BANDWIDTH)))
