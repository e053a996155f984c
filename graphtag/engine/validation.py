"""Checks on the arrays and settings that a caller gives an estimator."""

from collections.abc import Collection

import numpy as np

from graphtag.engine.protocol import Features, Floats, Ints
from graphtag.errors import InputError, NotEnoughDataError


def representation(X: Features, name: str, axes: int) -> Floats:
    """`X[name]`, which must be finite and have so many axes, songs first."""
    if name not in X:
        raise InputError(f"X has no representation {name!r}, only {list(X)}. Add it, or name one of those.")
    values = np.asarray(X[name], np.float32)
    if values.ndim != axes:
        raise InputError(f"X[{name!r}] has the shape {values.shape}. It needs {axes} axes, songs first.")
    if not np.isfinite(values).all():
        raise InputError(f"X[{name!r}] holds NaN or infinity. Fill in or leave out those songs.")
    return values


def song_count(X: Features, name: str) -> int:
    """How many songs `X` holds, going by the representation `name`, or else by any."""
    if not X:
        raise InputError("X is empty. It must map a representation's name to an array with a row a song.")
    return len(X[name if name in X else next(iter(X))])


def labelled_rows(Y: Ints) -> Ints:
    """The rows of `Y` that have a label."""
    rows = np.flatnonzero((Y > 0).any(axis=1))
    if not len(rows):
        raise NotEnoughDataError("No song has a label to learn from. Label a few songs first.")
    return rows


def check_choice(setting: str, value: object, allowed: Collection[str]) -> None:
    if value not in allowed:
        raise InputError(f"{setting} is {value!r}. It must be one of {', '.join(allowed)}.")


def check_at_least(setting: str, value: float, least: float) -> None:
    if not value >= least:
        raise InputError(f"{setting} is {value!r}. It must be at least {least}.")
