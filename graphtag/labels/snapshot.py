"""What people said, read from the graph so that edits in Neo4j Browser count, and kept while it stands."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from graphlib import CycleError, TopologicalSorter

import numpy as np

from graphtag.cache import digest
from graphtag.engine.links import Ids, id_array, rows_of
from graphtag.engine.protocol import Bools, Ints
from graphtag.errors import InputError, one_of
from graphtag.labels import derive, rules
from graphtag.labels.vocabulary import Vocabulary
from graphtag.names import KINDS, Kind, closure
from graphtag.store import labels, library
from graphtag.workspace import Workspace


@dataclass(frozen=True)
class LabelSongs:
    given: Ids
    rejected: Ids
    checksum: list[int]
    digest: str


@dataclass(frozen=True)
class LabelSnapshot:
    """The labels of one kind. `tree` has every label with its parents; a tag has none."""

    kind: Kind
    songs: str  # the checksums only hold while songs keep their numbers
    members: Mapping[str, LabelSongs]
    tree: Mapping[str, Sequence[str]]
    aliases: Mapping[str, str]  # what renamed and merged labels are called now
    key: str  # changes with what a model can learn

    @cached_property
    def columns(self) -> list[str]:
        """The labels that can be guessed: those in use, and their ancestors short of a sole root."""
        used = {name for name, members in self.members.items() if len(members.given)}
        names = closure(used, self.tree)
        roots = {name for name, parents in self.tree.items() if not parents}
        return sorted(names - (roots - used) if len(roots) == 1 else names)

    @cached_property
    def parents(self) -> list[list[int]] | None:
        """The tree as the estimators take it. None for tags."""
        if self.kind == "tags":
            return None
        column = {name: index for index, name in enumerate(self.columns)}
        return [[column[p] for p in self.tree[name] if p in column] for name in self.columns]

    def matrix(self, ids: Ids, names: Sequence[str]) -> Ints:
        """Return `Y` for these songs and labels."""
        Y = np.zeros((len(ids) + 1, len(names)), np.int8)  # the spare row takes other songs
        for column, name in enumerate(names):
            if members := self.members.get(name):
                Y[rows_of(members.given, ids), column] = 1
                Y[rows_of(members.rejected, ids), column] = -1
        return Y[:-1]

    def rejections(self, ids: Ids, names: Sequence[str]) -> Bools:
        """Return songs by labels: which were rejected. The `ids` may be in any order."""
        rejected = np.zeros((len(ids), len(names)), bool)
        for column, name in enumerate(names):
            if (members := self.members.get(name)) and len(members.rejected):
                rejected[:, column] = rows_of(ids, members.rejected) >= 0
        return rejected

    def of(self, id: bytes) -> tuple[set[str], set[str]]:
        """The labels that one song has, and those that it was denied."""

        def has(ids: Ids) -> bool:
            return id in ids[ids.searchsorted(id) :][:1].tolist()

        given = {name for name, members in self.members.items() if has(members.given)}
        return given, {name for name, members in self.members.items() if has(members.rejected)}

    def spelled(self, name: str) -> str:
        """The label that goes by this name, in any spelling, or did before a merge."""
        if name in self.tree:
            return name
        return rules.existing(Vocabulary.of_labels(self.kind, self.tree, self.aliases), self.tree, name)

    def family(self, name: str) -> list[str]:
        """The label and all that are under it."""
        return sorted(closure([name], self._children))

    def songs_with(self, names: Iterable[str], *, rejected: bool = False) -> Ids:
        """The songs that have any of the labels, or with `rejected` that were denied any."""
        found = [self.members[name] for name in names if name in self.members]
        return np.unique(
            np.concatenate([id_array([]), *(m.rejected if rejected else m.given for m in found)])
        )

    @cached_property
    def _children(self) -> dict[str, list[str]]:
        children: dict[str, list[str]] = {}
        for name, parents in self.tree.items():
            for parent in parents:
                children.setdefault(parent, []).append(name)
        return children


def label_snapshot(ws: Workspace, kind: Kind) -> LabelSnapshot:
    one_of("kind", kind, KINDS)
    state, stamp = library.stamped_state(ws.db)
    songs = digest(library.numbering(state))
    key = digest(songs, stamp, state.get("labels"))
    return ws.cache.fetch(kind, key, lambda: _read(ws, kind, songs))


def _read(ws: Workspace, kind: Kind, songs: str) -> LabelSnapshot:
    """Read only the labels whose checksums have changed."""
    old: LabelSnapshot | None = ws.cache.latest(kind)
    before = old.members if old and old.songs == songs else {}
    checksums = labels.checksums(ws.db, kind)
    members = {name: m for name, m in before.items() if checksums.get(name) == m.checksum}
    for name, given, denied in labels.members(ws.db, kind, [n for n in checksums if n not in members]):
        rejected = np.unique(id_array(denied))
        kept = np.setdiff1d(id_array(given), rejected)
        members[name] = LabelSongs(
            kept, rejected, checksums[name], digest(kept.tobytes(), rejected.tobytes())
        )
    parents = dict.fromkeys(members, ()) | labels.tree(ws.db, kind)
    _refuse_cycle(parents)
    shape = [(name, parents[name]) for name in sorted(closure(members, parents))]
    vocabulary = derive.vocabularies(ws.db)[kind]
    names = json.dumps(asdict(vocabulary.rules), sort_keys=True)  # These also name the starter's labels.
    key = digest(sorted((name, m.digest) for name, m in members.items()), shape, names)
    return LabelSnapshot(kind, songs, members, parents, vocabulary.aliases, key)


def _refuse_cycle(parents: Mapping[str, Sequence[str]]) -> None:
    try:
        TopologicalSorter(parents).prepare()
    except CycleError as error:
        raise InputError(
            f"The SUBGENRE_OF edges form a cycle: {' > '.join(error.args[1])}. "
            "The next command drops one of them."
        ) from error
