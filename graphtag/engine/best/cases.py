"""The model's tests on itself: labelled songs scored without their artist, their album or only themselves."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from graphtag.engine.best.evidence import Sources
from graphtag.engine.best.ties import LARGEST, Batch, group_sizes, holdouts
from graphtag.engine.best.trust import Cases
from graphtag.engine.protocol import Ints
from graphtag.engine.sampling import scramble

_SONGS = 150, 600  # of each kind of test: between these, as many as give `_PAIRS`
_PAIRS = 120_000
_HIDDEN = 6  # songs that may be hidden for each that is tested
_HEARD = ("basis", "timbre", "rhythm_near", "rhythm_weights", "prior")


def held_out_cases(sources: Sources, X: Any, groups: Ints) -> Cases:
    targets, batches = sources.targets, list(_batches(sources, X, groups))
    findings = [sources.gather(batch) for batch in batches]
    rows = np.concatenate([batch.rows for batch in batches])
    terms = {
        name: np.vstack([one.terms.get(name, np.zeros_like(one.terms["sound"])) for one in findings])
        for name in sorted({name for one in findings for name in one.terms})
    }
    # Songs that lack one kind of label often lack the other too, so half of the tests go without it.
    for name in terms.keys() & {"other_labels", "sound_beside_other_labels"}:
        terms[name][scramble(np.arange(len(rows))) % 2 == 0] = 0
    has, decided = targets.outcomes(rows)
    situations = np.concatenate([one.situations for one in findings])
    weights = sources.sound.ridge.gram.weights[rows]
    # A target that went with the hidden songs would teach that rare targets are likely on no evidence.
    taught = np.vstack([one.taught for one in findings])
    return Cases(rows, terms, situations, weights, has, decided & taught & ~sources.sound.lone)


def _batches(sources: Sources, X: Any, groups: Ints) -> Iterator[Batch]:
    states, count = sources.graph.rows, int(np.clip(_PAIRS // sources.targets.count, *_SONGS))
    wider: Ints = np.zeros(len(states), np.int64)
    for name, keys in holdouts(X, groups, states).items():
        sizes = group_sizes(keys[states])
        rows = _sample(states[(sizes != wider) & (sizes <= LARGEST)], keys, count)
        yield Batch.without(X, rows, keys)
        if name == "artist" and "artist" in X:  # as songs with no fields
            tied = rows[group_sizes(keys)[rows] > 1][::2]
            yield Batch.without({name: X[name] for name in _HEARD if name in X}, tied, keys)
        wider = sizes


def _sample(rows: Ints, keys: Ints, count: int) -> Ints:
    """About `count` of the rows, from as many groups as can be hidden quickly."""
    rows = rows[np.lexsort((keys[rows], scramble(keys[rows])))]
    rows = rows[: _HIDDEN * count]
    return np.sort(rows[np.argsort(scramble(rows), kind="stable")[:count]])
