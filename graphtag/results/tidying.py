"""How genre fields were read, and what is left to the owner's judgement."""

from dataclasses import dataclass
from typing import Literal

from graphtag.kinds import Kind

Action = Literal["merge", "parent", "junk"]


@dataclass(frozen=True)
class Reading:
    """A value of a genre or mood field that a scan did not simply take as it stands, or had doubts about."""

    kind: Kind
    value: str
    outcome: Literal["split", "respelled", "passed over", "left whole"]
    labels: tuple[str, ...]
    songs: int
    reason: str | None = None


@dataclass(frozen=True)
class Proposal:
    """A change to the genres that `Library.tidy` can make. Its `id` stays the same for as long as it stands.

    `merge` makes `name` a spelling of `to`. `parent` puts `name` under `to`. `junk` makes `name` no label.
    """

    id: str
    action: Action
    name: str
    to: str | None
    songs: int
    reason: str


@dataclass(frozen=True)
class Tidied:
    """The proposals that were applied. `change` is their entry in the history, for `Library.revert`."""

    applied: list[Proposal]
    change: int | None
