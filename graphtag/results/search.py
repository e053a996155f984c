"""Questions about songs, and their answers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from graphtag.errors import InputError, one_of
from graphtag.kinds import Kind
from graphtag.results.songs import Song, Songs


@dataclass(frozen=True, kw_only=True)
class Filter:
    """Conditions that songs must all meet. A genre includes its subgenres, and ranges their ends.

    A song answers to a label that it was given or that is graphtag's answer for it; with `min_score`,
    to any stored guess that reaches it.
    """

    tags: Sequence[str] = ()
    genres: Sequence[str] = ()
    not_tags: Sequence[str] = ()
    not_genres: Sequence[str] = ()
    words: str = ""
    not_words: str = ""
    bpm: tuple[float, float] | None = None
    duration: tuple[float, float] | None = None  # seconds
    min_score: float | None = None
    only: Literal["known", "guessed"] | None = None
    among: Songs | None = None

    def __post_init__(self) -> None:
        one_of("only", self.only, (None, "known", "guessed"))
        for name, ends in (("bpm", self.bpm), ("duration", self.duration)):
            if ends is not None and (len(ends) != 2 or None in ends):
                raise InputError(f"{name} must be two numbers, not {ends!r}. An open end is 0 or math.inf.")


@dataclass(frozen=True)
class Match:
    """A song with its similarity to the seeds, or to the song before it on a path."""

    song: Song
    similarity: float


@dataclass(frozen=True, slots=True)
class Matched:
    """Why a song answers to a label."""

    kind: Kind
    name: str
    score: float
    status: Literal["known", "guessed", "stale"]


@dataclass(frozen=True)
class Found:
    """A song that `find` selected. Its score is the product of its labels', each 1 if known."""

    song: Song
    score: float
    labels: list[Matched]
