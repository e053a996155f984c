"""Decisions from a view that may be out of date. Each names the versions of the songs that it was made on."""

from collections.abc import Iterable, Mapping, Sequence

from graphtag.cache import digest
from graphtag.errors import GraphtagError
from graphtag.kinds import Kind
from graphtag.labels.editing import meant_labels, store_pairs
from graphtag.results import Said
from graphtag.store import labels, songs
from graphtag.store.connection import Transaction
from graphtag.store.inputs import Action
from graphtag.workspace import Workspace

Step = tuple[Action, Sequence[str]]  # what to do, and with which labels


class OutdatedError(GraphtagError):
    """What a decision was about has changed since it was shown."""


class OverrulingError(GraphtagError):
    """A decision on several songs would take these labels or rejections from some of them."""

    def __init__(self, lost: Sequence[Said]) -> None:
        super().__init__("That would overrule what was said of some of these songs.")
        self.lost = lost


def song_version(said: Iterable[Said]) -> str:
    """Changes with a song's labels and rejections."""
    return digest(sorted({(one.kind, one.name, one.rejected) for one in said}))[:12]


def decide_as_seen(
    ws: Workspace, kind: Kind, steps: Sequence[Step], versions: Mapping[str, str], *, overrule: bool
) -> dict[str, set[Said]]:
    """Returns all that is then said of each song. Those that have left the library are passed over."""
    with ws.db.transaction() as tx:
        said, lost = _unchanged(tx, versions), list[Said]()
        for action, names in steps:
            # The starter's guesses need not be labels yet.
            meant = meant_labels(ws, tx, kind, names, must_exist=action == "remove")
            effect = store_pairs(tx, kind, action, {(id, label) for id in said for label in meant})
            for one in (edge for edge in effect.added | effect.removed if edge.song in said):
                said[one.song] ^= {one}
            lost += sorted((edge for edge in effect.removed if edge.song in said), key=repr)
        if lost and len(said) > 1 and not overrule:
            raise OverrulingError(lost)
    return said


def _unchanged(tx: Transaction, versions: Mapping[str, str]) -> dict[str, set[Said]]:
    present = songs.by_id(tx, list(versions))
    if not present:
        raise OutdatedError("That is no longer in the library.")
    said = {id: set[Said]() for id in present}
    for one in labels.of_all_kinds(tx, list(present)):
        said[one.song].add(one)
    if changed := [song for id, song in present.items() if song_version(said[id]) != versions[id]]:
        others = f" and {len(changed) - 1:,} more" * (len(changed) > 1)
        raise OutdatedError(f"The labels of {changed[0].title}{others} have just changed. Look again.")
    return said
