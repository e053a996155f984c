"""The whole library, ranked for one label."""

import numpy as np

from graphtag.engine.hierarchy import implied
from graphtag.engine.protocol import Rows
from graphtag.errors import InputError
from graphtag.inference.catalogue import songs_at
from graphtag.inference.training import training_sets
from graphtag.kinds import Kind
from graphtag.results import Candidate
from graphtag.workspace import Workspace


def rank(ws: Workspace, kind: Kind, name: str, limit: int | None) -> list[Candidate]:
    if limit is not None and limit < 1:
        raise InputError(f"The limit must be 1 or more, not {limit}.")
    (trainset,) = training_sets(ws, kind)
    labels, model = trainset.labels, trainset.model("best")
    name = labels.spelled(name)
    if model is None or name not in labels.columns:
        return []
    column = labels.columns.index(name)
    rows = np.flatnonzero(implied(trainset.Y, labels.parents or [])[:, column] == 0)
    scores = model.score(Rows(trainset.X, rows))
    best = np.argsort(-scores.values[:, column], kind="stable")[:limit]
    parts = scores.values[best, column].round(4), scores.confident[best, column], scores.chosen[best, column]
    songs = songs_at(ws, trainset.songs, rows[best])
    return [Candidate(*found) for found in zip(songs, *(part.tolist() for part in parts), strict=True)]
