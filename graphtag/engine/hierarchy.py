"""The genre tree as columns of a label matrix. A genre may have several parents."""

from collections.abc import Iterable, Mapping, Sequence
from graphlib import TopologicalSorter
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from graphtag.engine.protocol import Bools, Ints, Parents

Values = TypeVar("Values", bound=NDArray[Any])


def top_down(parents: Parents) -> list[int]:
    """The columns, each after all its ancestors."""
    return list(TopologicalSorter(dict(enumerate(parents))).static_order())


def raise_parents(values: Values, parents: Parents) -> Values:
    """A copy in which every parent is at least as high as its children."""
    values = values.copy()  # type: ignore[assignment,unused-ignore]
    for child in reversed(top_down(parents)):
        for parent in parents[child]:
            np.maximum(values[:, parent], values[:, child], out=values[:, parent])
    return values


def cap_children(values: Values, parents: Parents) -> Values:
    """A copy in which no child is higher than a parent."""
    values = values.copy()  # type: ignore[assignment,unused-ignore]
    for child in top_down(parents):
        for parent in parents[child]:
            np.minimum(values[:, child], values[:, parent], out=values[:, child])
    return values


def lineages(parents: Parents) -> Bools:
    """Columns by columns: each one's ancestors, and itself."""
    above = np.eye(len(parents), dtype=bool)
    for child in top_down(parents) if any(parents) else ():
        for parent in parents[child]:
            above[child] |= above[parent]
    return above


def siblings(parents: Parents) -> Bools:
    """Columns by columns: which others share a parent with each, or like it have none."""
    family = np.zeros((len(parents), len(parents) + 1), np.float32)
    for child, above in enumerate(parents):
        family[child, list(above) or -1] = 1
    family = family[:, family.any(axis=0)]
    return np.asarray((family @ family.T > 0) & ~np.eye(len(parents), dtype=bool))


def implied(Y: Ints, parents: Parents) -> Ints:
    """What the labels imply: a genre gives its ancestors, and a rejection denies its descendants."""
    given = raise_parents(Y > 0, parents)
    allowed = cap_children(Y >= 0, parents)
    return np.where(given, 1, np.where(allowed, 0, -1)).astype(np.int8)


def most_specific(genres: Bools, parents: Parents) -> Bools:
    """The genres without those that another of the song's genres implies."""
    whole, specific = raise_parents(genres, parents), genres.copy()
    for child, above in enumerate(parents):
        for parent in above:
            specific[:, parent] &= ~whole[:, child]
    return specific


def most_specific_names(names: Iterable[str], tree: Mapping[str, Sequence[str]]) -> list[str]:
    """`most_specific` for one song's names, in their order. `tree` has the parents of each name."""
    names = list(dict.fromkeys(names))
    above: set[str] = set()
    pending = [parent for name in names for parent in tree.get(name, ())]
    while pending:
        if (parent := pending.pop()) not in above:
            above.add(parent)
            pending += tree.get(parent, ())
    return [name for name in names if name not in above]
