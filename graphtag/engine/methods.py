"""The table of methods that `--method` chooses from."""

from collections.abc import Callable
from functools import partial
from typing import Any, Protocol, runtime_checkable

from graphtag.engine.best import GraphLabeller
from graphtag.engine.protocol import Estimator, Parents, Support
from graphtag.errors import InputError

DEFAULT = "best"


@runtime_checkable
class Explains(Protocol):
    """An estimator that can explain a score."""

    def explain(self, X: Any, column: int) -> Support: ...


def _papers(parents: Parents | None, *, printed: bool = False) -> Estimator:
    if parents is None:
        from graphtag.engine.orio import AS_PRINTED, WalkTagger

        return WalkTagger(**AS_PRINTED) if printed else WalkTagger()
    from graphtag.engine.brecheisen import TwoLayerClassifier

    return TwoLayerClassifier(parents=parents)


# Each takes the genre tree, or None for tags.
METHODS: dict[str, Callable[[Parents | None], Estimator]] = {
    DEFAULT: GraphLabeller,
    "papers": _papers,
    "printed": partial(_papers, printed=True),
}


def estimator(method: str, parents: Parents | None) -> Estimator:
    """Return a new estimator of a method: for genres given their tree, or for tags given None."""
    if method not in METHODS:
        raise InputError(f"There is no method {method!r}. Choose from {', '.join(METHODS)}.")
    return METHODS[method](parents)
