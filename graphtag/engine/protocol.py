"""What every tagger and genre classifier takes and gives.

`X` maps a representation's name to an array with one row a song; an estimator reads only the names
that it needs. `Y` is songs by labels: 1 where a person gave the label, -1 where they rejected it and 0
where they said nothing. A row of zeros is an unlabelled song. Songs that share a number in `groups`
(an artist, an album, copies of a recording) stay together where an estimator measures its own odds.
For genres, `parents[j]` lists the columns directly above column `j`.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol, Self

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
Features = Mapping[str, Floats]
Parents = Sequence[Sequence[int]]

LIKELY = 0.5
MIN_SCORE = 0.8  # the default probability from which a guess is confident


@dataclass(frozen=True)
class Scores:
    """An estimator's view of some songs. Each array is songs by labels, but for `unsure`."""

    values: Floats  # in [0, 1], higher is likelier
    chosen: Bools  # the answer if one must be given; for genres, without the ancestors that it implies
    confident: Bools  # safe to act on
    unsure: Bools  # one a song: unlike anything labelled


class Path(NamedTuple):
    """A walk from a song, without the song itself."""

    songs: Sequence[int]
    edges: Sequence[str]  # the kind of edge that leads to each: timbre, rhythm, artist or album


@dataclass(frozen=True)
class Support:
    """Why one song got one label's score. Songs are rows of the `X` that was fitted."""

    witnesses: Sequence[tuple[int, float]]  # songs with the label and their share of the support, best first
    paths: Sequence[Path]
    weights: Mapping[str, float] = field(default_factory=dict)  # the log odds that each kind of evidence adds
    votes: Mapping[str, tuple[int, int]] = field(default_factory=dict)  # voters with the label, and in all
    familiarity: float = 1  # the probability that the song is of a kind that has labels
    pretrained: float = 0  # the part of the score that is the pretrained model's own answer


class Estimator(Protocol):
    def fit(self, X: Features, Y: Ints, *, groups: Ints | None = None) -> Self: ...

    def score(self, X: Any) -> Scores: ...


class Rows(Mapping[str, Floats]):
    """Some songs of `X`. A representation is only read when it is asked for."""

    def __init__(self, X: Features, rows: Ints | Sequence[int] | slice) -> None:
        self._X = X
        self._rows = rows

    def within(self, name: str) -> tuple[Features, Ints]:
        """The whole of `X`, and these songs' rows in it, going by the representation `name`."""
        whole, rows = self._X.within(name) if isinstance(self._X, Rows) else (self._X, None)
        return whole, (np.arange(len(whole[name])) if rows is None else rows)[self._rows]

    def __getitem__(self, name: str) -> Floats:
        return self._X[name][self._rows]

    def __contains__(self, name: object) -> bool:
        return name in self._X

    def __iter__(self) -> Any:
        return iter(self._X)

    def __len__(self) -> int:
        return len(self._X)
