"""The whole library, ranked for one label."""

import numpy as np

from graphtag.engine.hierarchy import raise_parents
from graphtag.engine.protocol import Ints, Rows
from graphtag.errors import InputError
from graphtag.inference.catalogue import songs_at
from graphtag.inference.guesser import guessers
from graphtag.inference.training import TrainingSet
from graphtag.kinds import Kind
from graphtag.results import Candidate
from graphtag.trees import closure
from graphtag.workspace import Workspace

_SHORTLIST = 1500  # songs, and ten for each that is asked for


def rank(ws: Workspace, kind: Kind, name: str, limit: int | None) -> list[Candidate]:
    if limit is not None and limit < 1:
        raise InputError(f"The limit must be 1 or more, not {limit}.")
    (guesser,) = guessers(ws, kind, "best")
    trainset, name = guesser.trainset, guesser.spelled(name) or guesser.trainset.labels.spelled(name)
    if name not in trainset.columns.names:
        return []
    column = trainset.columns.names.index(name)
    rows = _candidates(trainset, column, limit)
    scores = guesser.model.score(Rows(trainset.X, rows))
    best = np.argsort(-scores.values[:, column], kind="stable")[:limit]
    chosen = raise_parents(scores.chosen[best], trainset.columns.parents or [])[:, column]
    parts = scores.values[best, column].round(4), scores.confident[best, column], chosen
    songs = songs_at(ws, trainset.songs, rows[best])
    return [Candidate(*found) for found in zip(songs, *(part.tolist() for part in parts), strict=True)]


def _candidates(trainset: TrainingSet, column: int, limit: int | None) -> Ints:
    """The songs that are open to the label. Of very many, those that a quick score puts first."""
    labels, songs, model = trainset.labels, trainset.songs, trainset.default_model()
    assert model is not None
    name = trainset.columns.names[column]
    carriers = songs.rows(labels.songs_with(labels.family(name)))
    denied = songs.rows(labels.songs_with(closure([name], trainset.columns.tree), rejected=True))
    rows = np.setdiff1d(np.arange(len(songs.ids)), np.r_[carriers, denied])
    if limit is None or len(rows) <= _SHORTLIST + 10 * limit or not len(carriers):
        return rows
    quick = model.rough_scores(songs.points["basis"], np.array([column]))[:, 0]
    for numbers in (trainset.groups.artists, trainset.groups.albums):
        having, labelled = (
            np.bincount(numbers[r] + 1, minlength=numbers.max() + 2) for r in (carriers, model.states)
        )
        quick += (having / (labelled + 1))[numbers + 1] * (numbers >= 0)
    return np.sort(rows[np.argsort(-quick[rows], kind="stable")[: _SHORTLIST + 10 * limit]])
