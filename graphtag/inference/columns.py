"""The labels that can be guessed: the owner's, and those of the starter's that the owner lacks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from graphtag.engine.hierarchy import raise_parents
from graphtag.engine.protocol import Floats, Parents
from graphtag.engine.starter.labels import LABELS
from graphtag.kinds import Kind
from graphtag.labels.vocabulary import Vocabulary
from graphtag.trees import closure


@dataclass(frozen=True)
class Columns:
    """The columns of a label matrix. `tree` has the parents of each name; a tag has none."""

    kind: Kind
    names: list[str]
    tree: Mapping[str, Sequence[str]]
    from_starter: Mapping[str, str]  # the name that each of the starter's labels counts for

    @cached_property
    def parents(self) -> Parents | None:
        """The tree as the estimators take it. None for tags."""
        if self.kind == "tags":
            return None
        column = {name: index for index, name in enumerate(self.names)}
        return [[column[parent] for parent in self.tree[name] if parent in column] for name in self.names]

    def starter_matrix(self) -> Floats:
        """Return the starter's labels by `names`, with 1 where a label counts for the column."""
        labels = LABELS[self.kind]
        matrix = np.array(
            [[self.from_starter.get(one.name) == name for name in self.names] for one in labels]
        )
        matrix = raise_parents(matrix, self.parents or [])
        row_of = {label.name: row for row, label in enumerate(labels)}
        for row, label in enumerate(labels):
            if label.parent:  # Its parent's probability includes it already.
                matrix[row] &= ~matrix[row_of[label.parent]]
        return matrix.astype(np.float32)


def with_starter(
    own: Sequence[str], tree: Mapping[str, Sequence[str]], vocabulary: Vocabulary, *, own_tree: bool
) -> Columns:
    """Return the owner's columns, `own`, followed by those that only the starter can guess.

    The starter's labels take the owner's spellings from `vocabulary`. With `own_tree`, a genre that the tree
    lacks is not added: Metal then counts for Rock, if the tree has that.
    """
    kind, whole, meant = vocabulary.kind, dict(tree), {}
    labels = [label for label in LABELS[kind] if vocabulary.read(label.name, "owner")]  # not called junk
    for label in labels:
        if (match := vocabulary.nearest(label.name)) in tree and match:
            meant[label.name] = match
        elif not own_tree and (kind == "tags" or not label.parent or label.parent in meant):
            meant[label.name] = name = vocabulary.label(label.name)
            whole[name] = [meant[label.parent]] if label.parent and kind == "genres" else []
    by_name = {label.name: label for label in LABELS[kind]}
    for label in labels:
        other = label
        while other.name not in meant and other.otherwise:
            other = by_name[other.otherwise]
        if other.name in meant:
            meant[label.name] = meant[other.name]
    roots = {name for name, above in whole.items() if not above}
    sole_root = roots - {*meant.values()} if len(roots) == 1 else set()
    return Columns(kind, [*own, *sorted(closure(meant.values(), whole) - {*own} - sole_root)], whole, meant)
