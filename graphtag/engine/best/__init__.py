"""The default method: base models on the song graph, stacked and calibrated by grouped cross-validation."""

from graphtag.engine.best.labeller import GraphLabeller

__all__ = ["GraphLabeller"]
