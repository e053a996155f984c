"""Active learning: choose what to ask the owner about, so that few decisions teach the model much.

A unit is what one decision covers: an artist, an album or a song.
"""

from collections.abc import Callable
from typing import Literal

import numpy as np

from graphtag.engine.neighbours import nearest
from graphtag.engine.protocol import Bools, Features, Floats, Ints
from graphtag.engine.sampling import even_sample, members_of, pseudo_random

_CLUSTERED = 5000  # the most songs that k-means is fitted on
_SMALLEST_GROUP = 4  # songs, on average
_KINDS: tuple[Literal["artist", "album", "song"], ...] = "artist", "album", "song"
_CANDIDATES = 400  # units that are considered, the largest
_SCORED, _SCORED_PER_UNIT = 800, 4  # the most songs that are scored, in all and of one unit
_OBSERVED = 500  # the most labelled songs that the Gaussian process is conditioned on
_NOISE = 0.3  # its noise variance


def groups(points: Features, count: int = 20) -> list[Ints]:
    """Cluster the songs by k-means into up to `count` groups.

    The largest group comes first, and in each group the most typical song.
    """
    from sklearn.cluster import KMeans

    sounds = np.asarray(points["overall"])
    if not len(sounds):
        return []
    sample = np.unique(sounds[even_sample(len(sounds), _CLUSTERED)], axis=0)
    count = max(1, min(count, len(sample) // _SMALLEST_GROUP))
    centres = KMeans(count, n_init=3, random_state=0).fit(sample).cluster_centers_
    closest = nearest(sounds, centres / np.maximum(np.linalg.norm(centres, axis=1, keepdims=True), 1e-6), 1)
    order = np.argsort(-closest.weights[:, 0], kind="stable")
    members = [order[closest.rows[order, 0] == group] for group in range(count)]
    return sorted((rows for rows in members if len(rows)), key=len, reverse=True)


def units(artists: Ints, albums: Ints, labelled: Bools) -> Ints:
    """Return each song's unit: its artist if that has no labels yet, else its album, else the song itself.

    A unit's number, modulo the number of kinds, tells its kind.
    """
    artists, albums, kinds = artists.astype(np.int64), albums.astype(np.int64), len(_KINDS)
    is_new = (artists >= 0) & ~np.isin(artists, artists[labelled])
    # On a compilation, each artist's songs are a unit of their own.
    _, parts = np.unique(albums * (artists.max(initial=0) + 2) + artists, return_inverse=True)
    songs = np.arange(len(artists))
    return np.select([is_new, albums >= 0], [kinds * artists, kinds * parts + 1], kinds * songs + 2)


def unit_kind(units: Ints, row: int) -> Literal["artist", "album", "song"]:
    return _KINDS[int(units[row]) % len(_KINDS)]


def next_units(
    points: Features, labelled: Bools, units: Ints, doubt: Callable[[Ints], Floats], count: int
) -> list[tuple[Ints, float]]:
    """Return up to `count` units to ask about, best first: each one's rows, and the errors it should correct.

    `units` has a number for each song, or -1 for songs not to ask about. `doubt` returns the probability that
    some rows' best guesses are wrong.
    """
    askable = np.flatnonzero(units >= 0)
    candidates, sizes = np.unique(units[askable], return_counts=True)
    if not len(candidates):
        return []
    largest = np.lexsort((pseudo_random(candidates), -sizes))[: max(_CANDIDATES, count)]
    candidates, sizes = candidates[largest], sizes[largest]

    per_unit = int(np.clip(_SCORED // len(candidates), 1, _SCORED_PER_UNIT))
    table = members_of(units, askable, candidates, per_unit)
    sampled, doubts = table >= 0, np.zeros(table.shape)
    doubts[sampled] = doubt(table[sampled])
    errors = (sizes * doubts.sum(axis=1) / sampled.sum(axis=1)).astype(np.float32)

    features, known = points["kernel_features"], np.flatnonzero(labelled)
    sums = (features[table] * sampled[..., None]).sum(axis=1)
    means = sums / sampled.sum(axis=1, dtype=np.float32)[:, None]
    covariance = _posterior(means, features[known[even_sample(len(known), _OBSERVED)]])
    picks = _pick_greedily(errors, covariance, count)
    return [(askable[units[askable] == candidates[pick]], gain) for pick, gain in picks.items()]


def _pick_greedily(errors: Floats, covariance: Floats, count: int) -> dict[int, float]:
    """Return the units that reduce the expected `errors` most, in order, each with its reduction.

    A decision corrects its own unit's errors, and those of similar units in so far as it lowers their
    variance. Each pick is conditioned on the earlier ones.
    """
    picks: dict[int, float] = {}
    for _ in range(min(count, len(errors))):
        variances = covariance.diagonal() + _NOISE
        on_others = covariance**2 @ (errors / variances) - covariance.diagonal() ** 2 * errors / variances
        gains = errors + on_others / variances
        gains[list(picks)] = -1
        pick = int(gains.argmax())
        picks[pick] = float(gains[pick])
        covariance = covariance - np.outer(covariance[pick], covariance[pick] / variances[pick])
        errors[pick] = 0
    return picks


def _posterior(songs: Floats, known: Floats) -> Floats:
    """Return the posterior covariance of a Gaussian process at `songs`, given the `known` ones."""
    cross, noise = songs @ known.T, _NOISE * np.eye(len(known), dtype=np.float32)
    return np.asarray(songs @ songs.T - cross @ np.linalg.solve(known @ known.T + noise, cross.T))
