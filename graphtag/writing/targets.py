"""Describe what a song's files should hold, and in what form. All of it can be a cache's key."""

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
    may_stay: frozenset[str] | None = None  # the earlier guesses that may stay in the file; None for all
    only_in_files: tuple[str, ...] = ()  # of the given, those whose only source is a file of the song


class TargetNumber(NamedTuple):
    """A BPM or a musical key, as it is to be written."""

    text: str
    guessed: bool


class TargetTags(NamedTuple):
    """What one song's files should hold. A part that is None is left alone."""

    genres: TargetLabels | None = None
    tags: TargetLabels | None = None
    bpm: TargetNumber | None = None
    key: TargetNumber | None = None
    album: tuple[str, ...] = ()  # those of the guessed genres that no person gave to a song of the album

    @property
    def has_given(self) -> bool:
        """Whether the owner has given the song any of the labels."""
        return any(labels and labels.given for labels in (self.genres, self.tags))


def _empty_vocabularies() -> dict[Kind, Vocabulary]:
    return {kind: Vocabulary(kind) for kind in KINDS}


@dataclass(frozen=True, kw_only=True, eq=False)
class FieldStyle:
    """How labels are put into fields. It is the same for all files of a run."""

    own: bool = False  # Also write the owner's labels, and remove those that the song no longer has.
    fill: bool = False  # Add labels, the owner's too, only to a field that has none. Respell the others.
    replace: bool = False  # Replace what a field holds, and do not add to it.
    tags_to: TagField = "mood"
    joins: bool | None = None  # whether several labels make one value; None follows the file's habit
    separators: Sequence[str] = (";",)
    scanned: Collection[str] = ("genre", "mood")  # the fields that scans read as labels
    vocabularies: Mapping[Kind, Vocabulary] = field(default_factory=_empty_vocabularies)

    @property
    def writes_given(self) -> bool:
        """Whether the owner's labels are written, and not only guesses."""
        return self.own or self.fill
