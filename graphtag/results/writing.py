"""Changes to audio files."""

from dataclasses import dataclass

from graphtag.kinds import Kind


@dataclass(frozen=True)
class FieldEdit:
    field: str
    before: tuple[str, ...]
    after: tuple[str, ...]


@dataclass(frozen=True)
class FileEdit:
    """What `write` or `undo` does to one file. With a `problem`, some or all of it was not done."""

    id: str
    path: str
    edits: list[FieldEdit]
    problem: str | None = None
    run: int | None = None


@dataclass(frozen=True)
class Run:
    """One `write`: its number, its time, its files, and how many of them are not yet undone."""

    run: int
    time: str
    files: int
    standing: int


@dataclass(frozen=True)
class Filling:
    """What `write` does for the songs with no label of a kind, at one `min_score` (None: confident)."""

    kind: Kind
    min_score: float | None
    unlabelled: int
    filled: int
    by_starter: int  # of the filled, those that get only the starter's guesses
    right: float | None  # the share of the guesses that should be right, if there are any
    low: float | None = None  # the ends of its 95% range
    high: float | None = None
