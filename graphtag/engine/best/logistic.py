"""Logistic regression that holds to given weights, which scikit-learn's cannot, and may level off below 1."""

import numpy as np

from graphtag.engine.protocol import Bools, Floats


def logistic(values: Floats) -> Floats:
    return np.asarray(0.5 + 0.5 * np.tanh(values / 2))


def logit(odds: Floats) -> Floats:
    return np.asarray(np.log(odds / (1 - odds)))


def fit_logistic(
    terms: Floats,
    truth: Bools,
    weights: Floats,
    usual: Floats,
    stiffness: Floats | float,
    ceiling: float = 1.0,
    start: Floats | None = None,
) -> tuple[Floats, float]:
    """The coefficients of `ceiling * logistic(terms @ them)` by Fisher scoring, and the log-likelihood."""
    coefficients = np.array(usual if start is None else start, np.float64)
    for _ in range(30):
        curve = logistic(terms @ coefficients).clip(1e-7, 1 - 1e-7)
        odds = ceiling * curve
        scale = weights * (1 - curve) / (1 - odds)
        gradient = (scale * (odds - truth)) @ terms + stiffness * (coefficients - usual)
        information = terms.T * (scale * odds * (1 - curve)) @ terms + stiffness * np.eye(len(usual))
        step = np.linalg.solve(information, gradient)
        coefficients -= step / max(1, np.abs(step).max())
        if np.abs(step).max() < 1e-3:
            break
    return coefficients, float(weights @ np.log(np.where(truth, odds, 1 - odds)))
