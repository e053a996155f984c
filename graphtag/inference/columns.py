"""Choose the labels that can be guessed, and translate the world's words into them.

They are the owner's labels, and some that need no examples: those of the zero-shot model, which the manual
calls the pretrained model, and the built-in genres that the library's artists are known for.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from graphtag.engine.hierarchy import raise_parents
from graphtag.engine.protocol import Floats, StyleMeanings
from graphtag.engine.zero_shot import LABELS
from graphtag.inference.styles import StyleIndex, genres_of
from graphtag.labels.snapshot import LabelSnapshot
from graphtag.labels.vocabulary import Vocabulary
from graphtag.loaders.genres.builtin import parents_of, standard_name, usual_name
from graphtag.names import Kind, closure

_MAX_STYLE_GENRES = 100  # that are added for styles, since each column costs time


@dataclass(frozen=True)
class Columns:
    """The labels that can be guessed, which are the columns of `Y`."""

    kind: Kind
    names: list[str]
    tree: Mapping[str, Sequence[str]]  # the parents of each name; a tag has none
    from_zero_shot: Mapping[str, str]  # for each of the zero-shot model's labels, the name that it counts for

    @classmethod
    def of(cls, labels: LabelSnapshot) -> "Columns":
        """Return the owner's labels alone."""
        return cls(labels.kind, labels.columns, labels.tree, {})

    @cached_property
    def parents(self) -> list[list[int]] | None:
        """The columns directly above each column, or None for tags."""
        if self.kind == "tags":
            return None
        column = {name: index for index, name in enumerate(self.names)}
        return [[column[parent] for parent in self.tree[name] if parent in column] for name in self.names]

    def zero_shot_matrix(self) -> Floats:
        """Return a matrix of the zero-shot model's labels by `names`, with 1 where a label counts for one."""
        labels = LABELS[self.kind]
        targets = [self.from_zero_shot.get(label.name) for label in labels]
        matrix = np.array([[target == name for name in self.names] for target in targets])
        matrix = raise_parents(matrix, self.parents or [])
        row_of = {label.name: row for row, label in enumerate(labels)}
        for row, label in enumerate(labels):
            if label.parent:  # Its parent's probability includes it already.
                matrix[row] &= ~matrix[row_of[label.parent]]
        return matrix.astype(np.float32)


def columns_with_zero_shot(
    own: Sequence[str], tree: Mapping[str, Sequence[str]], vocabulary: Vocabulary, *, own_tree: bool
) -> Columns:
    """Return the owner's columns, `own`, followed by those that only the zero-shot model can guess.

    Its labels take the owner's spellings from `vocabulary`. With `own_tree`, a genre that the tree lacks is
    not added: Metal then counts for Rock, if the tree has that.
    """
    kind, full_tree = vocabulary.kind, dict(tree)
    labels = [label for label in LABELS[kind] if vocabulary.read(label.name, "owner")]  # not marked as junk
    counts_for: dict[str, str] = {}
    for label in labels:
        match = vocabulary.nearest(label.name)
        if match and match in tree:
            counts_for[label.name] = match
        elif not own_tree and (kind == "tags" or not label.parent or label.parent in counts_for):
            name = counts_for[label.name] = vocabulary.label(label.name)
            full_tree[name] = [counts_for[label.parent]] if label.parent and kind == "genres" else []
    by_name = {label.name: label for label in LABELS[kind]}
    for label in labels:
        fallback = label
        while fallback.name not in counts_for and fallback.otherwise:
            fallback = by_name[fallback.otherwise]
        if fallback.name in counts_for:
            counts_for[label.name] = counts_for[fallback.name]
    targets = set(counts_for.values())
    roots = {name for name, parents in full_tree.items() if not parents}
    sole_root = roots - targets if len(roots) == 1 else set()  # Every song has it, so it is no guess.
    added = closure(targets, full_tree) - set(own) - sole_root
    return Columns(kind, [*own, *sorted(added)], full_tree, counts_for)


def columns_with_styles(
    columns: Columns, own: Sequence[str], index: StyleIndex, vocabulary: Vocabulary
) -> Columns:
    """Add the built-in genres that artists mostly play, except under the owner's own genres, `own`.

    So an owner who calls it all Rock gets Rock, and one who has labelled no rock may get Grunge.
    """
    names, tree, column_of = list(columns.names), dict(columns.tree), _translator(columns, vocabulary)
    commonest = [genre for genre in index.main_genres if not usual_name(genre)][:_MAX_STYLE_GENRES]
    for genre in sorted(commonest, key=lambda genre: len(genres_of(genre))):  # parents first
        parents = list(filter(None, map(column_of, parents_of(genre))))
        is_junk = not vocabulary.read(genre, "owner")
        if not (column_of(genre) or is_junk or closure(parents, tree) & {*own}):
            name = vocabulary.label(genre)
            names.append(name)
            tree.setdefault(name, parents)
            column_of = _translator(replace(columns, names=names), vocabulary)
    return replace(columns, names=names, tree=tree)


def style_meanings(columns: Columns, index: StyleIndex, vocabulary: Vocabulary) -> StyleMeanings:
    """Return what each style says of the columns before anything is learned. Of tags it says nothing."""
    under = np.zeros((len(index.numbers), len(columns.names)), bool)
    is_genre = np.zeros(len(index.numbers), bool)
    if columns.kind == "genres":
        column_of = _translator(columns, vocabulary)
        number = {name: column for column, name in enumerate(columns.names)}
        for style, row in index.numbers.items():
            labels = list(filter(None, map(column_of, (style, *genres_of(style)))))
            under[row, [number[label] for label in labels]] = True
            is_genre[row] = bool(labels or genres_of(style))
    return StyleMeanings(index.terms, raise_parents(under, columns.parents or []), is_genre)


def _translator(columns: Columns, vocabulary: Vocabulary) -> Callable[[str], str | None]:
    """Return a function from a genre's name to the column that stands for it, if any.

    That is the owner's spelling or near-synonym, or a name that lists it, as `Pop/Rock` lists Pop.
    """
    names = set(columns.names)
    listed_in = {
        standard_name(part): name for name in columns.names if "/" in name for part in name.split("/")
    }

    def column_of(genre: str) -> str | None:
        candidates = (
            vocabulary.nearest(genre),
            listed_in.get(genre),
            vocabulary.label(genre),
            usual_name(genre),
        )
        return next(
            (name for name in (*candidates, columns.from_zero_shot.get(genre)) if name in names), None
        )

    return column_of
