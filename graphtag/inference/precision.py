"""The share of some guesses that should be right, as `infer`, `write`, `evaluate` and the page give it."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from graphtag.engine.hierarchy import most_specific_names
from graphtag.engine.protocol import Rows
from graphtag.evaluation.report import Estimate
from graphtag.inference.training import TrainingSet, all_training_sets
from graphtag.kinds import Kind
from graphtag.results import Guess, Scored
from graphtag.workspace import Workspace

Answers = Mapping[str, Mapping[str, float]]  # by song's id, the score of each label that it is to get


def confident_answers(
    songs: Iterable[tuple[str, Sequence[Scored]]], tree: Mapping[str, Sequence[str]]
) -> Answers:
    """Return the most specific confident guesses of each song that has any."""
    confident = ((id, {one.name: one.score for one in guesses if one.confident}) for id, guesses in songs)
    return {
        id: {name: some[name] for name in most_specific_names(some, tree)} for id, some in confident if some
    }


def expected_right(trainset: TrainingSet, answers: Answers) -> Estimate | None:
    """Return the share of the answers that should be right, or None if there are none to judge."""
    column = {name: number for number, name in enumerate(trainset.columns.names)}
    found = [
        (row, column[name], score)
        for row, scores in zip(trainset.songs.rows_or_none(list(answers)), answers.values(), strict=True)
        for name, score in scores.items()
        if row is not None and name in column
    ]
    if not found or (model := trainset.default_model()) is None:
        return None
    rows, columns, scores = map(np.array, zip(*found, strict=True))
    return Estimate(*model.expected_precision(Rows(trainset.X, rows), columns, scores))


def of_guesses(ws: Workspace, guesses: Sequence[Guess]) -> dict[Kind, Estimate]:
    """Return `expected_right` for the confident guesses of each kind, but for further labels."""
    found = {}
    for trainset in all_training_sets(ws) if guesses else ():
        kind = trainset.labels.kind
        songs = (
            (id, getattr(guess, kind))
            for guess in guesses
            if kind not in guess.further
            for id in guess.songs or [guess.song.id]
        )
        if right := expected_right(trainset, confident_answers(songs, trainset.columns.tree)):
            found[kind] = right
    return found
