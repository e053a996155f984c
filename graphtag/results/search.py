"""Questions about songs, and their answers."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Literal

from graphtag.errors import InputError, LimitError, one_of
from graphtag.kinds import KINDS, Kind
from graphtag.results.songs import Song, SongRef, Songs

Aspect = Literal["overall", "timbre", "rhythm"]
MAX_PATH, MAX_SIMILAR = 200, 2000


@dataclass(frozen=True, kw_only=True)
class Filter:
    """Conditions that songs must all meet. A genre includes its subgenres, and ranges their ends.

    A song answers to a label that it was given or that is graphtag's answer for it; with `min_score`,
    to any stored guess that reaches it.
    """

    tags: Sequence[str] = ()
    genres: Sequence[str] = ()
    any_tags: Sequence[str] = ()  # at least one of these
    any_genres: Sequence[str] = ()
    not_tags: Sequence[str] = ()
    not_genres: Sequence[str] = ()
    words: str = ""
    not_words: str = ""
    bpm: tuple[float, float] | None = None
    duration: tuple[float, float] | None = None  # seconds
    year: tuple[float, float] | None = None
    energy: tuple[float, float] | None = None  # from 1 to 10
    keys: Sequence[str] = ()  # one of these, in any usual notation
    min_score: float | None = None
    only: Literal["known", "guessed"] | None = None
    among: Songs | None = None
    speech: bool = False  # Let speech into playlists, and into lists by sound.

    def __post_init__(self) -> None:
        one_of("only", self.only, (None, "known", "guessed"))
        for name in ("bpm", "duration", "year", "energy"):
            ends = getattr(self, name)
            if ends is not None and (len(ends) != 2 or None in ends):
                raise InputError(f"{name} must be two numbers, not {ends!r}. An open end is 0 or math.inf.")


@dataclass(frozen=True, kw_only=True)
class Question:
    """Asks for the songs that pass a filter, best first. Its subclasses order them in other ways.

    The answer ends after `count` songs, or with the song that brings it nearest to `minutes`.
    """

    where: Filter = Filter()
    count: int | None = None
    minutes: float | None = None

    def __post_init__(self) -> None:
        if self.count is not None and self.count < 1:
            raise InputError(f"The number of songs must be 1 or more, not {self.count}.")
        if self.minutes is not None and not 0 < self.minutes < math.inf:
            raise InputError(f"The number of minutes must be more than 0, not {self.minutes}.")

    def _limit(self, most: int, what: str) -> None:
        if (self.count or 0) > most:
            raise LimitError(f"The limit of {what} is {most:,} songs, not {self.count:,}.")


@dataclass(frozen=True, kw_only=True)
class SimilarQuestion(Question):
    """The songs that sound most like the `seeds` together, by default 10."""

    seeds: Songs
    by: Aspect = "overall"
    per_artist: int | None = 2  # 0 or None is no cap.

    def __post_init__(self) -> None:
        super().__post_init__()
        self._limit(MAX_SIMILAR, "`similar`")
        one_of("by", self.by, ("overall", "timbre", "rhythm"))
        if (self.per_artist or 0) < 0:
            raise InputError(f"The cap for one artist must be 0 (none) or more, not {self.per_artist}.")


@dataclass(frozen=True, kw_only=True)
class RadioQuestion(Question):
    """Songs that flow from one to the next and space out artists, by default 30. Each day has its own."""

    seeds: Songs | None = None  # what it stays near
    day: date | None = None  # By default, the day on which it is asked.

    def __post_init__(self) -> None:
        super().__post_init__()
        self._limit(MAX_SIMILAR, "a radio")


@dataclass(frozen=True, kw_only=True)
class PathQuestion(Question):
    """Songs that lead smoothly from `start`, to `end` if there is one. By default 10, ends included."""

    start: SongRef
    end: SongRef | None = None
    mix: bool = False  # Each song has a neighbouring key, and a tempo within `tempo_step` of the last.
    tempo_step: float = 4  # per cent
    trend: Literal["rising", "falling"] | None = None  # of energy

    def __post_init__(self) -> None:
        super().__post_init__()
        self._limit(MAX_PATH, "a path")
        one_of("trend", self.trend, (None, "rising", "falling"))
        if self.count == 1:
            raise InputError("A path has at least its two ends, so its length cannot be 1.")
        if not 0 < self.tempo_step <= 100:
            raise InputError(f"A tempo step is above 0 and at most 100 per cent, not {self.tempo_step}.")


@dataclass(frozen=True, kw_only=True)
class SuggestQuestion(Question):
    """What else belongs under a tag or genre, by default 20 songs. `kind` is needed if it names both."""

    label: str
    kind: Kind | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        one_of("kind", self.kind, (None, *KINDS))


@dataclass(frozen=True)
class Match:
    """A song with its similarity to the seeds, or to the song before it on a path or a radio."""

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
