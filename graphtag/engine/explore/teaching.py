"""What to ask the owner about, so that few decisions teach much."""

import numpy as np

from graphtag.engine.best import GraphLabeller
from graphtag.engine.neighbours import nearest
from graphtag.engine.protocol import Bools, Features, Floats, Ints, Rows
from graphtag.engine.sampling import spread

_CLUSTERED = 5000
_SMALLEST_GROUP = 4  # songs, on average
_CANDIDATES = 500
_REMEMBERED = 500
_NOISE = 0.3


def groups(points: Features, count: int = 20) -> list[Ints]:
    """Up to `count` groups of like-sounding songs, the largest first, each with its most typical first."""
    from sklearn.cluster import KMeans

    sounds = np.asarray(points["overall"])
    if not len(sounds):
        return []
    sample = np.unique(sounds[spread(len(sounds), _CLUSTERED)], axis=0)
    count = max(1, min(count, len(sample) // _SMALLEST_GROUP))
    centres = KMeans(count, n_init=3, random_state=0).fit(sample).cluster_centers_
    closest = nearest(sounds, centres / np.maximum(np.linalg.norm(centres, axis=1, keepdims=True), 1e-6), 1)
    order = np.argsort(-closest.weights[:, 0], kind="stable")
    members = [order[closest.rows[order, 0] == group] for group in range(count)]
    return sorted((rows for rows in members if len(rows)), key=len, reverse=True)


def next_songs(
    points: Features, labelled: Bools, model: GraphLabeller | None, count: int, *, skip: Bools
) -> Ints:
    """Up to `count` unlabelled songs, best first: those that stand for many that are still in doubt.

    Each pick is the song whose label would most lower the regression's variance over the others,
    weighted by how unsure the model is of them. Later picks allow for the earlier ones.
    """
    free = np.flatnonzero(~labelled & ~skip)
    candidates = free[spread(len(free), max(_CANDIDATES, count))]
    if not len(candidates):
        return candidates
    known = np.flatnonzero(labelled)
    covariance = _posterior(
        points["basis"][candidates], points["basis"][known[spread(len(known), _REMEMBERED)]]
    )
    doubt = np.ones(len(candidates)) if model is None else _doubt(model, Rows(points, candidates))
    picks: list[int] = []
    for _ in range(min(count, len(candidates))):
        variances = covariance.diagonal() + _NOISE
        gains = doubt * (covariance**2 @ doubt) / variances
        gains[picks] = -1
        picks.append(pick := int(gains.argmax()))
        covariance = covariance - np.outer(covariance[pick], covariance[pick] / variances[pick])
    return candidates[picks]


def _posterior(songs: Floats, known: Floats) -> Floats:
    """The covariance of a Gaussian process among `songs`, once it has seen the `known` ones."""
    cross, noise = songs @ known.T, _NOISE * np.eye(len(known), dtype=np.float32)
    return np.asarray(songs @ songs.T - cross @ np.linalg.solve(known @ known.T + noise, cross.T))


def _doubt(model: GraphLabeller, songs: Features) -> Floats:
    values = model.score(songs).values
    return np.asarray((values * (1 - values)).sum(axis=1) + 1e-6, np.float32)
