"""Which songs are tested together. Folds are a number a song, and -1 for a song that is never tested."""

from collections.abc import Sequence

import numpy as np

from graphtag.engine.protocol import Bools, Ints
from graphtag.engine.splits import balanced_folds
from graphtag.errors import InputError, NotEnoughDataError


def grouped_folds(Y: Ints, groups: Ints, *, count: int = 5, seed: int = 0) -> Ints:
    """Up to `count` folds of the labelled songs that keep groups whole and spread each label evenly."""
    if count < 2:
        raise InputError(f"An evaluation needs at least 2 folds, not {count}.")
    labelled = np.flatnonzero((Y != 0).any(axis=1))
    found = np.unique(groups[labelled])
    if len(found) < 2:
        cause = "The labelled songs all share one artist or album" if len(found) else "No song has a label"
        raise NotEnoughDataError(
            f"{cause}, so none can be held back for a test. "
            "Label some songs by at least two different artists."
        )
    folds = np.full(len(Y), -1)
    folds[labelled] = balanced_folds(Y[labelled] > 0, groups[labelled], count, seed)
    return folds


def column_folds(values: Sequence[str | None]) -> Ints:
    """A fold for each value of a table's column, in sorted order. An empty cell is never tested."""
    cells = [(value or "").strip() for value in values]
    numbers = {name: number for number, name in enumerate(sorted(set(cells) - {""}))}
    return np.array([numbers.get(cell, -1) for cell in cells], np.int64)


def split_folds(test: Bools) -> Ints:
    """One fold of the `test` songs. The others only train."""
    return np.where(test, 0, -1)


def leave_one_out(Y: Ints) -> Ints:
    """A fold for each labelled song, as Orio and Piva test. Its artist's other songs stay in training."""
    labelled = (Y > 0).any(axis=1)
    return np.where(labelled, labelled.cumsum() - 1, -1)
