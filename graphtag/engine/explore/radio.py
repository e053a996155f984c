"""A day's listening: each song is like the last, and no artist comes back soon."""

from collections.abc import Iterator

import numpy as np

from graphtag.engine.explore.twins import twins
from graphtag.engine.neighbours import Neighbours
from graphtag.engine.protocol import Bools, Features, Floats, Ints

_POOL = 4000  # songs considered
_GAP = 4  # songs between two by one artist, while other artists are left
_LUCK = 0.8  # what the best luck is worth. Two songs' likeness runs from about 0 to 1.
_REPEAT = 0.1  # the price of each earlier song by the same artist


def radio(points: Features, luck: Floats, *, seeds: Ints, artists: Ints, allowed: Bools) -> Iterator[int]:
    """The `allowed` rows in playing order, near the `seeds` if there are any, with no recording twice.

    `luck` gives each row a number from 0 to 1, and other numbers give another order. Songs that share a
    number in `artists` are kept apart; a negative number is an unknown artist.
    """
    places = points["overall"]
    appeal = _LUCK * luck + (places @ places[seeds].mean(axis=0) if len(seeds) else 0)
    rows = np.flatnonzero(allowed)
    pool = rows[np.argsort(-appeal[rows], kind="stable")[:_POOL]]
    places, appeal, artists = np.asarray(places[pool]), appeal[pool], artists[pool]
    everyone = Neighbours(pool[None], np.ones((1, len(pool)), np.float32))
    left, since, flow = np.ones(len(pool), bool), np.full(len(pool), _GAP), np.zeros(len(pool))
    while left.any():
        rested = left & (since >= min(_GAP, since[left].max()))
        song = int(np.where(rested, appeal + flow, -np.inf).argmax())
        yield int(pool[song])
        same_artist = (artists == artists[song]) & (artists >= 0)
        left &= ~twins(points, pool[[song]], everyone)[0]
        since = np.where(same_artist, 0, since + 1)
        appeal, flow = appeal - _REPEAT * same_artist, places @ places[song]
