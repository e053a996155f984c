"""Operations on the genre tree, whose nodes are the columns of a label matrix.

`parents[j]` lists the columns directly above column `j`. A genre may have several parents.
"""

from collections.abc import Iterable, Mapping, Sequence
from graphlib import TopologicalSorter
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from graphtag.engine.protocol import Bools, Ints, Parents

Values = TypeVar("Values", bound=NDArray[Any])


def top_down(parents: Parents) -> list[int]:
    """Return the columns in topological order, each after all its ancestors."""
    return list(TopologicalSorter(dict(enumerate(parents))).static_order())


def raise_parents(values: Values, parents: Parents) -> Values:
    """Return a copy in which every parent is at least as high as its children."""
    values = values.copy()  # type: ignore[assignment,unused-ignore]
    for child in reversed(top_down(parents)):
        for parent in parents[child]:
            np.maximum(values[:, parent], values[:, child], out=values[:, parent])
    return values


def cap_children(values: Values, parents: Parents) -> Values:
    """Return a copy in which no child is higher than any of its parents."""
    values = values.copy()  # type: ignore[assignment,unused-ignore]
    for child in top_down(parents):
        for parent in parents[child]:
            np.minimum(values[:, child], values[:, parent], out=values[:, child])
    return values


def lineages(parents: Parents) -> Bools:
    """Return a square matrix in which row `j` marks column `j` and its ancestors."""
    above = np.eye(len(parents), dtype=bool)
    for child in top_down(parents) if any(parents) else ():
        for parent in parents[child]:
            above[child] |= above[parent]
    return above


def siblings(parents: Parents) -> Bools:
    """Return a square matrix that marks the genres that share a parent, or that both have none."""
    family = np.zeros((len(parents), len(parents) + 1), np.float32)
    for child, above in enumerate(parents):
        family[child, list(above) or -1] = 1
    family = family[:, family.any(axis=0)]
    return np.asarray((family @ family.T > 0) & ~np.eye(len(parents), dtype=bool))


def implied(Y: Ints, parents: Parents) -> Ints:
    """Return `Y` with what it implies: a genre gives its ancestors, and a rejection its descendants."""
    given = raise_parents(Y > 0, parents)
    allowed = cap_children(Y >= 0, parents)
    return np.where(given, 1, np.where(allowed, 0, -1)).astype(np.int8)


def most_specific(genres: Bools, parents: Parents) -> Bools:
    """Return each song's genres without those that are an ancestor of another of them."""
    with_ancestors, specific = raise_parents(genres, parents), genres.copy()
    for child, above in enumerate(parents):
        for parent in above:
            specific[:, parent] &= ~with_ancestors[:, child]
    return specific


def most_specific_names(names: Iterable[str], tree: Mapping[str, Sequence[str]]) -> list[str]:
    """Apply `most_specific` to one song's genre names, in order. `tree` has each name's parents."""
    names = list(dict.fromkeys(names))
    above: set[str] = set()
    pending = [parent for name in names for parent in tree.get(name, ())]
    while pending:
        if (parent := pending.pop()) not in above:
            above.add(parent)
            pending += tree.get(parent, ())
    return [name for name in names if name not in above]
