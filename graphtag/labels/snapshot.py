"""Read the labels of one kind into arrays, and cache those until the graph changes.

They are read from the edges and not from the inputs, so that edits in Neo4j Browser count at once.
"""

import json
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from functools import cached_property

import numpy as np

from graphtag.cache import digest
from graphtag.engine.links import Ids, id_array, rows_of
from graphtag.engine.protocol import Bools, Ints
from graphtag.engine.zero_shot import LABELS
from graphtag.errors import InputError, NotFoundError, one_of
from graphtag.labels import derive, rules
from graphtag.labels.vocabulary import NO_LABEL, Vocabulary, cycle_in
from graphtag.names import KINDS, SINGULAR, Kind, closure, printable
from graphtag.store import features, labels, library
from graphtag.workspace import Workspace


@dataclass(frozen=True)
class LabelSongs:
    """The sorted ids of the songs that have one label, and of those for which it was rejected."""

    given: Ids
    rejected: Ids
    checksum: list[int]  # as Neo4j computes it, to tell whether the ids must be read again
    digest: str


@dataclass(frozen=True)
class LabelSnapshot:
    """The labels of one kind. `tree` has every label with its parents; a tag has none."""

    kind: Kind
    songs: str  # a digest of the songs' numbering, without which the checksums do not hold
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

    def matrix(self, ids: Ids, names: Sequence[str]) -> Ints:
        """Return the label matrix `Y`, songs by labels: 1 if given, -1 if rejected, and otherwise 0."""
        Y = np.zeros((len(ids) + 1, len(names)), np.int8)  # The last row takes songs that are not in `ids`.
        for column, name in enumerate(names):
            if members := self.members.get(name):
                Y[rows_of(members.given, ids), column] = 1
                Y[rows_of(members.rejected, ids), column] = -1
        return Y[:-1]

    def rejections(self, ids: Ids, names: Sequence[str]) -> Bools:
        """Return a mask of the rejections, songs by labels. The `ids` may be in any order."""
        rejected = np.zeros((len(ids), len(names)), bool)
        for column, name in enumerate(names):
            if (members := self.members.get(name)) and len(members.rejected):
                rejected[:, column] = rows_of(ids, members.rejected) >= 0
        return rejected

    def of(self, id: bytes) -> tuple[set[str], set[str]]:
        """Return the labels that one song has, and those that were rejected for it."""

        def has(ids: Ids) -> bool:
            row = ids.searchsorted(id)
            return id in ids[row : row + 1].tolist()

        given = {name for name, members in self.members.items() if has(members.given)}
        return given, {name for name, members in self.members.items() if has(members.rejected)}

    def spelled(self, name: str) -> str:
        """Return the label that has this name in any spelling, or had it before a merge."""
        if name in self.tree:
            return name
        return rules.existing(Vocabulary.of_labels(self.kind, self.tree, self.aliases), self.tree, name)

    def family(self, name: str) -> list[str]:
        """Return the label and its descendants."""
        return sorted(closure([name], self._children))

    def songs_with(self, names: Iterable[str], *, rejected: bool = False) -> Ids:
        """Return the songs that have any of the labels, or with `rejected` a rejection of any."""
        members = [self.members[name] for name in names if name in self.members]
        arrays = [label.rejected if rejected else label.given for label in members]
        return np.unique(np.concatenate([id_array([]), *arrays]))

    @cached_property
    def _children(self) -> dict[str, list[str]]:
        children: dict[str, list[str]] = {}
        for name, parents in self.tree.items():
            for parent in parents:
                children.setdefault(parent, []).append(name)
        return children


def label_snapshot(ws: Workspace, kind: Kind) -> LabelSnapshot:
    """Return the library's present labels of one kind, from the cache if they have not changed."""
    one_of("kind", kind, KINDS)
    state, stamp = library.stamped_state(ws.db)
    songs = digest(library.numbering(state))
    key = digest(songs, stamp, state.get("labels"))
    return ws.cache.fetch(kind, key, lambda: _read(ws, kind, songs))


def labels_named(ws: Workspace, snapshot: LabelSnapshot, text: str) -> list[str]:
    """Return the labels that a song must all have to match a text: R&B and Soul for `R&B/Soul`."""
    with suppress(NotFoundError):
        return [snapshot.spelled(text)]
    vocabulary = derive.vocabularies(ws.db)[snapshot.kind]
    if vocabulary.label(text) not in snapshot.tree and _needs_no_examples(ws, vocabulary, text):
        raise NotFoundError(
            f"There is no {SINGULAR[snapshot.kind]} {printable(text)!r} yet, but the pretrained model knows "
            "it. `graphtag infer --all` guesses which songs have it, if any."
        )
    return rules.named(vocabulary, snapshot.tree, text)


def _needs_no_examples(ws: Workspace, vocabulary: Vocabulary, name: str) -> bool:
    """Return whether the zero-shot model can guess a label that the library does not have."""
    known = {vocabulary.identity(label.name) for label in LABELS[vocabulary.kind]}
    is_allowed = vocabulary.label(name) != NO_LABEL and not vocabulary.rules.own_tree
    return (
        is_allowed
        and vocabulary.identity(name) in known
        and features.uses_yamnet(ws.db, library.state(ws.db))
    )


def _read(ws: Workspace, kind: Kind, songs: str) -> LabelSnapshot:
    """Read the labels whose checksums have changed, and take the others from the last snapshot."""
    old: LabelSnapshot | None = ws.cache.latest(kind)
    before = old.members if old and old.songs == songs else {}
    checksums = labels.checksums(ws.db, kind)
    members = {name: m for name, m in before.items() if checksums.get(name) == m.checksum}
    changed = [name for name in checksums if name not in members]
    for name, given_ids, rejected_ids in labels.members(ws.db, kind, changed):
        rejected = np.unique(id_array(rejected_ids))
        given = np.setdiff1d(id_array(given_ids), rejected)
        ids_digest = digest(given.tobytes(), rejected.tobytes())
        members[name] = LabelSongs(given, rejected, checksums[name], ids_digest)
    parents = dict.fromkeys(members, ()) | labels.tree(ws.db, kind)
    if cycle := cycle_in(parents):
        raise InputError(f"The SUBGENRE_OF edges form a cycle: {cycle}. The next command drops one of them.")
    shape = [(name, parents[name]) for name in sorted(closure(members, parents))]
    vocabulary = derive.vocabularies(ws.db)[kind]
    names = json.dumps(asdict(vocabulary.rules), sort_keys=True)  # They also name the zero-shot labels.
    key = digest(sorted((name, m.digest) for name, m in members.items()), shape, names)
    return LabelSnapshot(kind, songs, members, parents, vocabulary.aliases, key)
