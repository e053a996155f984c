"""The estimators' base class, which follows scikit-learn's API without importing it, and input checks."""

from abc import ABC, abstractmethod
from collections.abc import Collection
from dataclasses import dataclass, fields
from typing import Any, Self, overload

import numpy as np
from numpy.typing import NDArray

from graphtag.engine.protocol import Features, Floats, Ints, Scores
from graphtag.errors import InputError, NotEnoughDataError

Songs = Features | NDArray[Any]


@dataclass(eq=False)
class BaseLabeller(ABC):
    """The base class of the estimators. A subclass is a dataclass whose fields are its hyperparameters.

    `X` may also be a structured array, which scikit-learn can split by rows where it cannot split a
    mapping. `Y` may also be one class for each song, and `predict` then returns classes.
    """

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def set_params(self, **settings: Any) -> Self:
        if unknown := settings.keys() - self.get_params().keys():
            raise InputError(f"{type(self).__name__} has no setting {min(unknown)!r}.")
        vars(self).update(settings)
        return self

    @overload
    def score(self, X: Songs) -> Scores: ...

    @overload
    def score(self, X: Songs, y: NDArray[Any]) -> float: ...

    def score(self, X: Songs, y: NDArray[Any] | None = None) -> Scores | float:
        """Return the songs' `Scores` or, given their true labels `y`, the accuracy of their best guesses."""
        scores = self._score(named(X))
        if y is None:
            return scores
        truth = np.asarray(y)[:, None] == self.classes_ if np.ndim(y) == 1 else np.asarray(y) > 0
        return float(truth[np.arange(len(truth)), best_guesses(scores)].mean())

    def predict(self, X: Songs) -> NDArray[Any]:
        """Return `score(X).chosen`, or each song's best class if `Y` was one class for each song."""
        scores = self.score(X)
        return self.classes_[best_guesses(scores)] if self._one_class_each else scores.chosen

    def predict_proba(self, X: Songs) -> Floats:
        """Return `score(X).values`. If `Y` was one class for each song, each row is scaled to sum to 1."""
        values = self.score(X).values
        if not self._one_class_each:
            return values
        return np.asarray((values + 1e-9) / (values + 1e-9).sum(axis=1, keepdims=True, dtype=np.float64))

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, Tags, TargetTags

        targets = TargetTags(required=True, multi_output=True)
        return Tags("classifier", targets, classifier_tags=ClassifierTags(multi_label=True))

    @abstractmethod
    def _score(self, X: Any) -> Scores: ...

    def _label_matrix(self, Y: NDArray[Any], songs: int) -> Ints:
        """Return `Y` as songs by labels, of 1, 0 and -1, and set `classes_`."""
        Y = np.asarray(Y)
        self._one_class_each = Y.ndim == 1
        self.classes_: NDArray[Any] = np.unique(Y) if Y.ndim == 1 else np.arange(Y.shape[-1])
        Y = Y[:, None] == self.classes_ if Y.ndim == 1 else Y
        integral = Y.dtype.kind in "biu" or np.isin(Y, (-1, 0, 1)).all()
        if Y.ndim != 2 or len(Y) != songs or not integral or Y.min(initial=0) < -1 or Y.max(initial=0) > 1:
            raise InputError(
                f"Y must have a row for each of the {songs} songs and a column for each label, "
                "and hold only 1, 0 and -1."
            )
        return Y.astype(np.int8, copy=False)


def named(X: Songs) -> Songs:
    """Return a structured array as a mapping of its fields, and anything else as it is."""
    if isinstance(X, np.ndarray) and X.dtype.names:
        return {name: X[name] for name in X.dtype.names}
    return X


def best_guesses(scores: Scores) -> Ints:
    """Return the column of each song's best chosen guess.

    The highest score would not do, because a parent outscores its children.
    """
    return np.asarray((scores.values + scores.chosen).argmax(axis=1))


def representation(X: Features, name: str, axes: int) -> Floats:
    """Return `X[name]`, after checking that it is finite and has `axes` axes."""
    if name not in X:
        raise InputError(f"X has no representation {name!r}, only {list(X)}. Add it, or name one of those.")
    values = np.asarray(X[name], np.float32)
    if values.ndim != axes:
        raise InputError(f"X[{name!r}] has the shape {values.shape}. It needs {axes} axes, songs first.")
    if not np.isfinite(values).all():
        raise InputError(f"X[{name!r}] holds NaN or infinity. Fill in or leave out those songs.")
    return values


def song_count(X: Features, name: str) -> int:
    """Return the number of songs in `X`, going by the representation `name` or else by the first."""
    if not X:
        raise InputError(
            "X is empty. It must map a representation's name to an array with a row for each song."
        )
    return len(X[name if name in X else next(iter(X))])


def labelled_rows(Y: Ints) -> Ints:
    """Return the rows of `Y` that have a label. It is an error if there are none."""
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
