"""A small made-up library, and an estimator simple enough to know its guesses."""

import numpy as np

from graphtag.engine.protocol import Scores
from graphtag.evaluation.evaluate import evaluate, grouped_folds


class Oracle:
    """An estimator that reads its scores straight from the representation `scores`."""

    def fit(self, X, Y, *, groups=None):
        return self

    def score(self, X):
        values = X["scores"]
        chosen = values == values.max(axis=1, keepdims=True)
        return Scores(values, chosen, values > 0.9, np.zeros(len(values), bool))


def run(scores, Y, names=None, *, estimator=Oracle, groups=None, folds=None, **options):
    groups = np.arange(len(Y)) if groups is None else groups
    folds = grouped_folds(Y, groups) if folds is None else folds
    names = names or [f"label {j}" for j in range(Y.shape[1])]
    return evaluate(estimator, {"scores": scores}, Y, names, folds=folds, groups=groups, **options)


def three_genres():
    """Return scores and labels for 40 songs a genre. Ten of the first are taken for the second."""
    Y = np.eye(3, dtype=np.int8)[np.repeat([0, 1, 2], 40)]
    scores = 0.95 * Y
    scores[:10] = [0.1, 0.85, 0]
    return scores, Y
