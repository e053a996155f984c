"""The entries of a library's history."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Change:
    """A change to what people said, or a run of `write`. Run 3 has the id "w3"."""

    id: int | str
    time: str
    summary: str
    songs: int
    undone: bool
