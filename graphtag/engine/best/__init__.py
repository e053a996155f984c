"""The default method: base models on the song graph, stacked and calibrated by grouped cross-validation.

Read it in this order: `labeller` (the estimator), `model` (one prediction from end to end), `evidence` (the
table of base models), then `base_models`, `walk`, `stacking` and `novelty`. `graph` holds their input.
"""

from graphtag.engine.best.labeller import GraphLabeller

__all__ = ["GraphLabeller"]
