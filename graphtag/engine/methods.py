"""The methods by name. Nothing else knows which there are."""

from collections.abc import Callable
from functools import partial
from typing import Any, Protocol, runtime_checkable

from graphtag.engine.best import GraphLabeller
from graphtag.engine.protocol import Estimator, Parents, Support
from graphtag.errors import InputError

DEFAULT = "best"


@runtime_checkable
class Explains(Protocol):
    def explain(self, X: Any, column: int) -> Support: ...


def _papers(parents: Parents | None, *, printed: bool = False) -> Estimator:
    if parents is None:
        from graphtag.engine.orio import AS_PRINTED, WalkTagger

        return WalkTagger(**AS_PRINTED if printed else {})
    from graphtag.engine.brecheisen import TwoLayerClassifier

    return TwoLayerClassifier(parents=parents)


# Each takes the genre tree, or None for tags.
METHODS: dict[str, Callable[[Parents | None], Estimator]] = {
    DEFAULT: GraphLabeller,
    "papers": _papers,
    "printed": partial(_papers, printed=True),
}


def estimator(method: str, parents: Parents | None) -> Estimator:
    if method not in METHODS:
        raise InputError(f"There is no method {method!r}. Choose from {', '.join(METHODS)}.")
    return METHODS[method](parents)
