"""What people said of songs."""

from dataclasses import dataclass

from graphtag.kinds import Kind


@dataclass(frozen=True, slots=True)
class Said:
    """One source's word that a song has a label, or the owner's that it has not."""

    song: str
    kind: Kind
    name: str
    source: str = "owner"
    rejected: bool = False


@dataclass(frozen=True)
class Decision:
    """The edges that one act of labelling added and removed. `Library.revert` takes it back."""

    added: list[Said]
    removed: list[Said]
    change: int | None = None  # its id in the history, unless it changed nothing


@dataclass(frozen=True)
class Label:
    """A tag or genre with its numbers of songs. A genre's include those of its subgenres."""

    kind: Kind
    name: str
    known: int
    guessed: int
    rejected: int
    parents: tuple[str, ...]
    merged: tuple[str, ...]  # old names that are read as this one


@dataclass(frozen=True)
class Members:
    """The ids of the songs that people gave a label, and of those for which it is a current answer."""

    name: str
    known: list[str]
    guessed: list[str]
