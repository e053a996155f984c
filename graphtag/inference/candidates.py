"""The whole library, ranked for one label."""

import numpy as np

from graphtag.engine.hierarchy import lineages, raise_parents
from graphtag.engine.protocol import Ints, Parents, Rows
from graphtag.errors import InputError
from graphtag.inference.catalogue import songs_at
from graphtag.inference.guesser import guessers
from graphtag.inference.training import TrainingSet
from graphtag.kinds import Kind
from graphtag.results import Candidate
from graphtag.workspace import Workspace

_SHORTLIST = 1500  # songs, and ten for each that is asked for


def rank(ws: Workspace, kind: Kind, name: str, limit: int | None) -> list[Candidate]:
    if limit is not None and limit < 1:
        raise InputError(f"The limit must be 1 or more, not {limit}.")
    (guesser,) = guessers(ws, kind, "best")
    trainset, offer = guesser.trainset, guesser.offer
    labels, name = trainset.labels, guesser.spelled(name) or trainset.labels.spelled(name)
    if guesser.model and name in labels.columns:
        column = labels.columns.index(name)
        rows = _candidates(trainset, column, limit)
        scores = guesser.model.score(Rows(trainset.X, rows))
        parents: Parents | None = labels.parents
    elif offer and name in offer.names:
        column, parents = offer.names.index(name), offer.parents
        rows = np.flatnonzero(~offer.denied(np.arange(len(trainset.speech)))[:, column])
        scores = offer.scores(rows)
    else:
        return []
    best = np.argsort(-scores.values[:, column], kind="stable")[:limit]
    chosen = raise_parents(scores.chosen[best], parents or [])[:, column]
    parts = scores.values[best, column].round(4), scores.confident[best, column], chosen
    songs = songs_at(ws, trainset.songs, rows[best])
    return [Candidate(*found) for found in zip(songs, *(part.tolist() for part in parts), strict=True)]


def _candidates(trainset: TrainingSet, column: int, limit: int | None) -> Ints:
    """The songs that are open to the label. Of very many, those that a quick score puts first."""
    labels, songs, model = trainset.labels, trainset.songs, trainset.best_model()
    assert model is not None
    above = lineages(labels.parents)[column] if labels.parents else np.arange(len(labels.columns)) == column
    carriers = songs.rows(labels.songs_with(labels.family(labels.columns[column])))
    denied = songs.rows(labels.songs_with((labels.columns[j] for j in np.flatnonzero(above)), rejected=True))
    rows = np.setdiff1d(np.flatnonzero(~trainset.speech), np.r_[carriers, denied])
    if limit is None or len(rows) <= _SHORTLIST + 10 * limit:
        return rows
    quick = model.rough_scores(songs.points["basis"], np.array([column]))[:, 0]
    for numbers in (trainset.groups.artists, trainset.groups.albums):
        having, labelled = (
            np.bincount(numbers[r] + 1, minlength=numbers.max() + 2) for r in (carriers, model.states)
        )
        quick += (having / (labelled + 1))[numbers + 1] * (numbers >= 0)
    return np.sort(rows[np.argsort(-quick[rows], kind="stable")[: _SHORTLIST + 10 * limit]])
