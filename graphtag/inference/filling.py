"""How many guesses of given scores are right on this library."""

from collections.abc import Sequence

import numpy as np

from graphtag.inference.training import all_training_sets
from graphtag.kinds import Kind
from graphtag.workspace import Workspace


def expected_right(ws: Workspace, kind: Kind, scores: Sequence[float]) -> float | None:
    """How many of the answers with these scores should be right, or None if that cannot be measured."""
    (trainset,) = all_training_sets(ws, kind)
    model = trainset.best_model()
    return (
        float(model.share_right(np.array(scores)).sum())
        if model and model.calibrated_for_new_artists
        else None
    )
