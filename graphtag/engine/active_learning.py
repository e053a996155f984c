"""What to ask the owner about, so that few decisions teach much."""

from collections.abc import Callable
from typing import Literal

import numpy as np

from graphtag.engine.neighbours import nearest
from graphtag.engine.protocol import Bools, Features, Floats, Ints
from graphtag.engine.sampling import members_of, scramble, spread

_CLUSTERED = 5000
_SMALLEST_GROUP = 4  # songs, on average
_KINDS: tuple[Literal["artist", "album", "song"], ...] = "artist", "album", "song"
_UNITS = len(_KINDS)
_CANDIDATES = 400
_DOUBTED, _HEARD = 800, 4  # songs that are scored, in all and of one candidate
_REACH = 1.0  # how much of the doubt about like-sounding songs a decision is expected to settle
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


def units(artists: Ints, albums: Ints, labelled: Bools) -> Ints:
    """What one decision would cover: an artist with no labels yet, else an album of theirs, else a song."""
    rows = np.arange(len(artists))
    new = (artists >= 0) & ~np.isin(artists, artists[labelled])
    pairs = np.unique(albums.astype(np.int64) * (artists.max(initial=0) + 2) + artists, return_inverse=True)[
        1
    ]
    return np.select(
        [new, albums >= 0], [_UNITS * artists.astype(np.int64), _UNITS * pairs + 1], _UNITS * rows + 2
    )


def unit_kind(units: Ints, row: int) -> Literal["artist", "album", "song"]:
    return _KINDS[int(units[row]) % _UNITS]


def next_units(
    points: Features, labelled: Bools, units: Ints, doubt: Callable[[Ints], Floats], count: int
) -> list[tuple[Ints, float]]:
    """Up to `count` units to decide, best first: each one's rows, and how many songs it should put right.

    `units` has a number a song, or -1 for songs not to ask about. `doubt` gives the chance that some rows'
    best guesses are wrong. A decision settles its own songs, and lowers the regression's variance over
    those that sound alike. Later picks allow for the earlier ones.
    """
    free = np.flatnonzero(units >= 0)
    found, sizes = np.unique(units[free], return_counts=True)
    if not len(found):
        return []
    largest = np.lexsort((scramble(found), -sizes))[: max(_CANDIDATES, count)]
    found, sizes = found[largest], sizes[largest]
    table = members_of(units, free, found, int(np.clip(_DOUBTED // len(found), 1, _HEARD)))
    heard = table >= 0
    doubts = np.zeros(table.shape)
    doubts[heard] = doubt(table[heard])
    wrong = (sizes * doubts.sum(axis=1) / heard.sum(axis=1)).astype(np.float32)
    sounds = (points["kernel_features"][table] * heard[..., None]).sum(axis=1) / heard.sum(
        axis=1, dtype=np.float32
    )[:, None]
    known = np.flatnonzero(labelled)
    covariance = _posterior(sounds, points["kernel_features"][known[spread(len(known), _REMEMBERED)]])
    picks: list[tuple[int, float]] = []
    for _ in range(min(count, len(found))):
        variances = covariance.diagonal() + _NOISE
        gains = (
            wrong
            + _REACH
            * (covariance**2 @ (wrong / variances) - covariance.diagonal() ** 2 * wrong / variances)
            / variances
        )
        gains[[pick for pick, _ in picks]] = -1
        picks.append((pick := int(gains.argmax()), float(gains[pick])))
        covariance = covariance - np.outer(covariance[pick], covariance[pick] / variances[pick])
        wrong[pick] = 0
    return [(free[units[free] == found[pick]], gain) for pick, gain in picks]


def _posterior(songs: Floats, known: Floats) -> Floats:
    """The covariance of a Gaussian process among `songs`, once it has seen the `known` ones."""
    cross, noise = songs @ known.T, _NOISE * np.eye(len(known), dtype=np.float32)
    return np.asarray(songs @ songs.T - cross @ np.linalg.solve(known @ known.T + noise, cross.T))
