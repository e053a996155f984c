"""How many guesses of given scores are right on this library."""

from collections.abc import Sequence
from typing import cast

import numpy as np

from graphtag.engine.best import GraphLabeller
from graphtag.engine.hierarchy import implied
from graphtag.inference.training import available_training_sets
from graphtag.kinds import Kind
from graphtag.workspace import Workspace


def expected_right(ws: Workspace, kind: Kind, scores: Sequence[float]) -> float | None:
    """How many of the answers with these scores should be right, or None if that cannot be measured."""
    for trainset in available_training_sets(ws, kind):
        model = cast("GraphLabeller | None", trainset.model("best"))
        if model and model.calibrated:
            tested = model.held_out()
            right = implied(trainset.Y[model.states], trainset.labels.parents or [])[tested.chosen] > 0
            order = np.argsort(tested.values[tested.chosen])
            bands = np.array_split(order, min(10, len(order)))
            claimed = [tested.values[tested.chosen][band].mean() for band in bands]
            return float(np.interp(scores, claimed, [right[band].mean() for band in bands]).sum())
    return None
