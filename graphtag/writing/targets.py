"""What a song's files should say, and in what form. All of it can be a cache's key."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from graphtag.labels.vocabulary import Vocabulary
from graphtag.names import KINDS, Kind
from graphtag.players import TagField


class TargetLabels(NamedTuple):
    """One song's labels of one kind."""

    guesses: tuple[str, ...] = ()  # to be written
    given: tuple[str, ...] = ()  # the owner's
    rejected: frozenset[str] = frozenset()
    standing: frozenset[str] | None = None  # the earlier guesses that may stay in the file; None for all
    of_copies: tuple[str, ...] = ()  # those of the given that only some file of the song has


class Number(NamedTuple):
    text: str
    guessed: bool


class TargetTags(NamedTuple):
    """What is None is left alone."""

    genres: TargetLabels | None = None
    tags: TargetLabels | None = None
    bpm: Number | None = None
    key: Number | None = None
    album: tuple[str, ...] = ()  # see `marker.Guesses`


def _no_labels() -> dict[Kind, Vocabulary]:
    return {kind: Vocabulary(kind) for kind in KINDS}


@dataclass(frozen=True, kw_only=True, eq=False)
class FieldStyle:
    own: bool = False  # The file is to say what the owner says, no more and no less.
    replace: bool = False
    tags_to: TagField = "mood"
    joins: bool | None = None  # whether several labels make one value; None follows the file's habit
    separators: Sequence[str] = (";",)
    scanned: Collection[str] = ("genre", "mood")  # the fields that scans read as labels
    vocabularies: Mapping[Kind, Vocabulary] = field(default_factory=_no_labels)
