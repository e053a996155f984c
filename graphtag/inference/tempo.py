"""Lets the known tempi of a song's nearest songs settle whether its estimate is half or double."""

from collections.abc import Sequence

import numpy as np

from graphtag.labels.sync import describe
from graphtag.store import songs
from graphtag.workspace import Workspace

# Whether a tempo is half or twice what was estimated, by the known tempi of like-sounding songs.

_FACTORS = np.array([0.5, 1, 2])
_NEAR = 0.12  # in octaves: how far apart two tempi are that still count as alike
_MIN_CHANCE = 0.02  # so that a few neighbours can overrule the surest estimate


def settle(octaves: Sequence[float], neighbours: Sequence[Sequence[float]]) -> tuple[float, float]:
    """The likeliest of half, once and twice the estimate, and its chance.

    `octaves` is the estimate and the three chances from the sound alone. Each neighbour is its known tempo
    and its own estimate. It speaks for a tempo near its own, and more so if its estimate was the same as
    this song's, since it then shows how the owner counts this kind of rhythm.
    """
    estimate, *chances = octaves
    if not neighbours:
        return estimate, chances[1]
    known, estimated = np.array(neighbours, float).T
    agreeing = _alike(known, estimate * _FACTORS[:, None])
    corrected = agreeing * _alike(estimated, estimate)
    odds = np.maximum(chances, _MIN_CHANCE) * (1 + agreeing.sum(axis=1)) * (1 + corrected.sum(axis=1)) ** 2
    best = int(odds.argmax())
    return round(estimate * float(_FACTORS[best]), 1), round(float(sum(chances) * odds[best] / odds.sum()), 3)


def _alike(one: np.ndarray, other: np.ndarray | float) -> np.ndarray:
    weights: np.ndarray = np.exp(-np.square(np.log2(one / other) / _NEAR))
    return weights


_BATCH = 2000


def settle_octaves(ws: Workspace) -> None:
    """Settle the songs that are new, or near a song whose known tempo is. The edges must be up to date."""
    changed, near = songs.unsettled(ws.db)
    # The changed songs are marked last, so that a run that is cut off leaves their neighbours to the next.
    ids = [*sorted(set(near) - set(changed)), *changed]
    for batch in ws.batches("Settling tempi", ids, len(ids), _BATCH):
        settled = {
            id: found
            for id, stored, octaves, neighbours in songs.neighbourhoods(ws.db, batch)
            if (found := settle(octaves, neighbours)) != tuple(stored)
        }
        if settled:
            with ws.db.transaction() as tx:
                songs.save(tx, settled)
                describe(tx, settled)
    for batch in ws.batches("Settling tempi", ids, len(ids), 10 * _BATCH):
        with ws.db.transaction() as tx:
            songs.mark_settled(tx, batch)
