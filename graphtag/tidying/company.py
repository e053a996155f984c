"""Which genres a genre keeps company with: on its own songs, by its artists, and in sound. Arrays only."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from graphtag.engine.neighbours import nearest
from graphtag.engine.protocol import Floats, Ints
from graphtag.engine.sampling import spread

_SAMPLE = 200  # songs of a genre that are looked at
_CANDIDATES = 30_000  # songs that they are compared with
_NEIGHBOURS = 10
_SEARCHED = 60  # of which the song's own artist may take most
_MOST = 0.5
_LIFT = 1.5
_NEARLY_ALL = 0.8
_DOUBT = 0.3  # taken off a share that one artist alone speaks for
_FEWEST_ARTISTS = 3
_ALIKE = 0.4  # the mean likeness of two artists, in deviations of any two songs'. A real genre has about 1.


class Company(NamedTuple):
    shares: Floats  # of each other genre, among those that the songs or their artists have or sound like
    lifts: Floats  # the shares against those in the whole library
    parents: Ints  # the genres that most of the company has, and clearly more of it than of the library


class Companies:
    """All arrays have a row for each song that has a genre.

    `Y` is songs by the genres that may be parents, with their ancestors. `artists` are numbered from 0.
    """

    def __init__(self, points: Floats, artists: Ints, Y: sparse.csr_array) -> None:
        self._points, self._artists, self._Y = points, artists, Y
        self._labelled = np.diff(Y.indptr) > 0
        self._usual = Y.sum(axis=0) / max(1, self._labelled.sum())
        self._candidates = spread(len(points), _CANDIDATES)
        self._candidate_points = points[self._candidates]
        by_artist = sparse.csr_array((self._labelled.astype(float), (artists, np.arange(len(artists)))))
        self._of_artists = sparse.diags_array(1 / np.maximum(by_artist.sum(axis=1), 1)) @ by_artist @ Y

    def of(self, rows: Ints) -> Company:
        """The company of one genre's songs."""
        sample = rows[spread(len(rows), _SAMPLE)]
        near = self._by_other_artists(sample)
        shares = np.mean(
            [self._votes(row, songs, rows) for row, songs in zip(sample, near, strict=True)], axis=0
        )
        artists = len(np.unique(self._artists[rows]))
        sure = shares - _DOUBT / np.sqrt(artists)
        parents = np.flatnonzero((sure >= _MOST) & (sure >= np.minimum(_LIFT * self._usual, _NEARLY_ALL)))
        return Company(shares, shares / np.maximum(self._usual, 1e-9), parents)

    def is_stray(self, rows: Ints) -> bool:
        """Whether a label is no genre: its songs sound unalike, and its artists have other genres.

        The sound alone would also condemn one real genre in five.
        """
        artists, place, songs = np.unique(self._artists[rows], return_inverse=True, return_counts=True)
        others = np.bincount(self._artists[self._labelled], minlength=self._artists.max() + 1)[artists]
        against, faithful = (others >= songs).sum(), (songs > np.maximum(others, 1)).sum()
        if len(artists) < _FEWEST_ARTISTS or against < 1 + 4 * faithful or self._labelled[rows].mean() > 0.2:
            return False
        sample = self._candidate_points[spread(len(self._candidates), _SAMPLE)]
        centre = self._candidate_points.mean(axis=0)
        one_each = rows[np.unique(place, return_index=True)[1]]
        own = self._points[one_each[spread(len(one_each), _SAMPLE)]]
        return bool(_likeness(own - centre).mean() < _ALIKE * _likeness(sample - centre).std())

    def _by_other_artists(self, sample: Ints) -> list[Ints]:
        found = nearest(self._points[sample], self._candidate_points, _SEARCHED).rows
        near = [self._candidates[places[places >= 0]] for places in found]
        return [
            songs[self._artists[songs] != self._artists[row]] for row, songs in zip(sample, near, strict=True)
        ]

    def _votes(self, row: int, near: Ints, rows: Ints) -> Floats:
        """The mean of its neighbours' genres, and of its own other genres or else its artist's.

        Neighbours of the genre itself take a place and give no vote: one with a sound of its own stays apart.
        """
        near = near[self._labelled[near] | np.isin(near, rows)][:_NEIGHBOURS]
        by_sound = self._Y[near].sum(axis=0) / max(1, len(near))
        given = (self._Y[[row]] if self._labelled[row] else self._of_artists[[self._artists[row]]]).sum(
            axis=0
        )
        return np.asarray((by_sound + given) / 2 if given.any() else by_sound)


def _likeness(points: Floats) -> Floats:
    """The cosine of each pair."""
    units = points / np.linalg.norm(points, axis=1, keepdims=True).clip(1e-9)
    return np.asarray((units @ units.T)[np.triu_indices(len(points), 1)])
