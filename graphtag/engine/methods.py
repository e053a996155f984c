"""The methods by name. Nothing else knows which there are."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Protocol, runtime_checkable

from graphtag.engine.best import GraphLabeller
from graphtag.engine.neighbours import Neighbours
from graphtag.engine.protocol import Estimator, Evidence, Features, Ints, Parents, Scores
from graphtag.errors import InputError

if TYPE_CHECKING:
    import networkx as nx


@runtime_checkable
class Explains(Protocol):
    def explain(self, X: Features, column: int) -> Evidence: ...


@runtime_checkable
class WalksStoredEdges(Protocol):
    """An estimator whose walk follows the edges that a library stores."""

    states: Ints

    def entries(self, X: Features) -> Neighbours: ...

    def score(self, X: Features, graph: "nx.DiGraph[Any] | None" = None) -> Scores: ...


@runtime_checkable
class Renumbers(Protocol):
    """An estimator that still saves work after songs have come and gone."""

    def renumbered(self, rows: Ints) -> Estimator: ...


def _papers(parents: Parents | None, previous: object) -> Estimator:
    if parents is None:
        from graphtag.engine.orio import WalkTagger

        return WalkTagger()
    from graphtag.engine.brecheisen import TwoLayerClassifier

    return TwoLayerClassifier(parents=parents)


# Each takes the genre tree (None for tags), and an earlier model of the same songs that may save work.
METHODS: dict[str, Callable[[Parents | None, Any], Estimator]] = {"best": GraphLabeller, "papers": _papers}


def estimator(method: str, parents: Parents | None, previous: Estimator | None = None) -> Estimator:
    if method not in METHODS:
        raise InputError(f"There is no method {method!r}. Choose from {', '.join(METHODS)}.")
    return METHODS[method](parents, previous)
