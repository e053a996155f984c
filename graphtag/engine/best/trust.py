"""How far to believe each kind of evidence in this library, learned from songs whose labels were hidden.

One logistic regression over (song, target) pairs weighs the terms. It starts from weights that suit most
libraries, and each target then gets its own factors on the sound and on what related songs say.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from graphtag.engine.best.evidence import IS_NEW, SITUATIONS
from graphtag.engine.best.logistic import fit_logistic, logistic
from graphtag.engine.protocol import Bools, Floats, Ints
from graphtag.engine.sampling import scramble

# For each term: the evidence that it belongs to, and its weight until the library says otherwise.
TERMS = {
    "constant": ("sound", 0.0),
    "sound": ("sound", 1.3),
    "frequency": ("sound", -0.1),
    "sound_rival": ("sound", -0.45),
    "unshared_sound": ("sound", -0.3),
    "subgenre": ("sound", 0.0),
    "subgenre_sound": ("sound", -0.2),
    "parent_sound": ("sound", 0.3),
    "pooled_sound": ("sound", 0.1),
    "own_sound": ("sound", -0.3),
    "album_sound": ("sound", 0.5),
    "compilation_sound": ("sound", 0.3),
    "artist": ("artist", 1.0),
    "artist_rival": ("artist", -0.15),
    "era": ("artist", 0.2),
    "album": ("album", 0.9),
    "compilation": ("album", 0.6),
    "guests": ("guests", 0.3),
    "folder": ("folder", 0.0),
    "year": ("year", 0.2),
    "sound_beside_year": ("sound", 0.0),
    "other_labels": ("other_labels", 0.3),
    "sound_beside_other_labels": ("sound", 0.0),
    "prior": ("prior", 0.5),
    "early_prior": ("prior", 2.0),
}
_TIES = ("artist", "album", "guests", "folder")
_SCALES = ("constant", "sound", "pooled_sound", "subgenre", "subgenre_sound")
_STIFFNESS = 5.0, 40.0  # how strongly those weights, and the others, hold to the ones above
_OWN_STIFFNESS = np.array([10.0, 50.0, 20.0])  # and each target's to those of all
_OWN_LEAST = np.array([-np.inf, -0.9, -1])
_PAIRS = 30_000
_CEILINGS = 0.9 ** np.arange(20)
_PLATEAU = 6.0  # the log-likelihood by which a ceiling must beat none
_LEVELLED = 0.15  # the share of the given tags that must lie where the curve has levelled off
_PLAUSIBLE = 1.0  # the log-likelihood by which the ceiling that is taken may fall short of the best


@dataclass(frozen=True)
class Cases:
    """Labelled songs that were scored without their labels, as songs by targets."""

    rows: Ints
    terms: Mapping[str, Floats]
    situations: Ints
    weights: Floats
    has: Bools
    tested: Bools  # the pairs that can be learned from


@dataclass(frozen=True)
class Trust:
    weights: Mapping[str, Floats]  # for each term, one a situation
    own: Floats  # for each target: an offset, and further multiples of the sound and of the ties
    # For each situation, the share of its true tags that the owner gives a song, and the slope and offset
    # that turn the log-odds of having been given a tag into those of deserving it.
    ceilings: Floats

    @classmethod
    def usual(cls, targets: int) -> "Trust":
        weights = {name: np.full(len(SITUATIONS), weight, np.float32) for name, (_, weight) in TERMS.items()}
        return cls(
            weights, np.zeros((targets, 3), np.float32), np.tile([1.0, 1.0, 0.0], (len(SITUATIONS), 1))
        )

    @classmethod
    def fit(cls, cases: Cases, *, sparse: bool) -> "Trust":
        """With `sparse`, a missing label may be one that the owner did not bother to give."""
        start, names = cls.usual(cases.has.shape[1]), list(cases.terms)
        songs, targets, weights = _sample(cases, start.log_odds(cases.terms, cases.situations))
        terms = np.stack([cases.terms[name][songs, targets] for name in names], axis=1).astype(np.float64)
        truth, situations = cases.has[songs, targets], cases.situations[songs]
        fitted = _fit_weights(names, terms, truth, weights, situations)
        kinds, weighed = np.array([TERMS[name][0] for name in names]), terms * fitted[situations]
        parts = np.c_[np.ones(len(terms)), weighed @ (kinds == "sound"), weighed @ np.isin(kinds, _TIES)]
        own = _own_weights(weighed.sum(axis=1), parts, truth, weights, targets, cases.has.shape[1])
        scores, ceilings = weighed.sum(axis=1) + (own[targets] * parts).sum(axis=1), start.ceilings
        for alike in (IS_NEW, ~IS_NEW) if sparse else ():
            some = alike[situations]
            ceilings[alike] = _ceiling(scores[some], truth[some], weights[some])
        return cls(
            {**start.weights, **dict(zip(names, fitted.T.astype(np.float32), strict=True))}, own, ceilings
        )

    def parts(self, terms: Mapping[str, Floats], situations: Ints) -> dict[str, Floats]:
        """The log-odds that each kind of evidence adds."""
        parts: dict[str, Floats] = {}
        for name, term in terms.items():
            kind = TERMS[name][0]
            parts[kind] = parts.get(kind, np.float32(0)) + term * self.weights[name][situations, None]
        offsets, sound, ties = self.own.T
        parts["sound"] = parts["sound"] * (1 + sound) + offsets
        parts |= {kind: parts[kind] * (1 + ties) for kind in _TIES if kind in parts}
        return parts

    def log_odds(self, terms: Mapping[str, Floats], situations: Ints) -> Floats:
        _, slopes, offsets = self.ceilings[situations].T.astype(np.float32)
        return np.asarray(sum(self.parts(terms, situations).values()) * slopes[:, None] + offsets[:, None])


def _sample(cases: Cases, scores: Floats) -> tuple[Ints, Ints, Floats]:
    """The pairs to learn from, with their weights. Most are plainly false, and a sample stands for those."""
    pairs = np.flatnonzero(cases.tested)
    odds = logistic(scores.ravel()[pairs])
    chances = np.clip(
        _PAIRS / 2 * (odds / max(float(odds.sum()), 1) + 1 / max(len(pairs), 1)), cases.has.ravel()[pairs], 1
    )
    kept = scramble(pairs) < chances * 2.0**31
    songs, targets = np.divmod(pairs[kept], scores.shape[1])
    return songs, targets, cases.weights[songs] / chances[kept]


def _fit_weights(names: list[str], terms: Floats, truth: Bools, weights: Floats, situations: Ints) -> Floats:
    """Situations by terms. Each situation's weights hold to those that fit them all."""
    stiffness = np.where(np.isin(names, _SCALES), *_STIFFNESS)
    shared, _ = fit_logistic(terms, truth, weights, np.array([TERMS[name][1] for name in names]), stiffness)
    own = (situations == situation for situation in SITUATIONS)
    return np.array(
        [fit_logistic(terms[some], truth[some], weights[some], shared, stiffness)[0] for some in own]
    )


def _own_weights(
    scores: Floats, terms: Floats, truth: Bools, weights: Floats, targets: Ints, count: int
) -> Floats:
    """Targets by terms: the further multiples that fit each target best, by Newton's method."""
    own, size = np.zeros((count, terms.shape[1])), terms.shape[1]

    def sums(values: Floats) -> Floats:
        return np.stack([np.bincount(targets, column, count) for column in values.T], axis=1)

    products = (terms[:, :, None] * terms[:, None]).reshape(len(terms), -1)
    for _ in range(5):
        odds = logistic(scores + (own[targets] * terms).sum(axis=1))
        slope = sums(terms * (weights * (odds - truth))[:, None]) + _OWN_STIFFNESS * own
        curve = sums(products * (weights * odds * (1 - odds))[:, None]).reshape(count, size, size)
        step = np.linalg.solve(curve + np.diag(_OWN_STIFFNESS), slope[..., None])[..., 0]
        own = np.maximum(own - step / np.maximum(1, 2 * np.abs(step).max(axis=1, keepdims=True)), _OWN_LEAST)
    return own.astype(np.float32)


def _ceiling(scores: Floats, truth: Bools, weights: Floats) -> tuple[float, float, float]:
    """The share of true tags that are given, with the curve below it, if the data show such a ceiling.

    Where tags are given sparsely, the share that is given rises with the score and then levels off short
    of 1 (Elkan and Noto, 2008). Where they are merely hard to hear, it is still rising at the best scores.
    """
    order = np.argsort(-scores, kind="stable")
    order = order[weights[order].cumsum() <= 8 * weights @ truth]
    terms, fits = np.c_[scores[order], np.ones(len(order))], []
    curve: Any = np.array([1.0, 0.0])
    for ceiling in _CEILINGS if truth[order].any() else ():
        curve, fit = fit_logistic(
            terms, truth[order], weights[order], np.array([1.0, 0]), 0.01, ceiling, curve
        )
        fits.append((fit, ceiling, *curve))
        if fit < max(fits)[0] - _PLATEAU:
            break
    if not fits or max(fits)[0] < fits[0][0] + _PLATEAU:
        return 1.0, 1.0, 0.0
    ceiling, *curve = next(found[1:] for found in fits if found[0] > max(fits)[0] - _PLAUSIBLE)
    levelled = logistic(curve[0] * scores[truth] + curve[1]) > 0.9
    return (ceiling, curve[0], curve[1]) if levelled.mean() > _LEVELLED else (1.0, 1.0, 0.0)
