"""The default method: kernel ridge regression that guides a walk over the labelled songs."""

from graphtag.engine.best.labeller import GraphLabeller
from graphtag.engine.best.walk import EDGES, QUERY

__all__ = ["EDGES", "QUERY", "GraphLabeller"]
