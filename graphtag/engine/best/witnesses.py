"""Which labelled songs a score rests on."""

from collections.abc import Mapping

import numpy as np

from graphtag.engine.best.evidence import Findings, Sources
from graphtag.engine.best.trust import TERMS
from graphtag.engine.protocol import Floats

_MOST = 20


def witnesses(
    sources: Sources, findings: Findings, target: int, parts: Mapping[str, float]
) -> list[tuple[int, float]]:
    """The songs whose label one song's score would most miss, and their shares of all such losses.

    `parts` has the log-odds that each kind of evidence adds. If nothing lifts the score, the song that
    does least against it stands alone.
    """
    graph = sources.graph
    given = sources.targets.given
    carriers = np.searchsorted(given.starts, np.flatnonzero(given.columns == target), side="right") - 1
    votes = np.zeros(len(graph.rows))
    for row, share in findings.walks.shares(0):
        votes[graph.states(np.array(row))] = share
    walk_share = 0 if sources.sound.lone[target] else sources.walk_share
    heard = (1 - walk_share) * sources.sound.influence(findings.pooled[0], target, graph.rows)
    heard = (heard + walk_share * votes)[graph.states(carriers)]
    if heard.max() <= 0 and not findings.counted:
        return [(int(carriers[heard.argmax()]), 1.0)]
    losses = _shares(heard) * max(parts["sound"], 1)
    for name, counted in findings.counted.items():
        weights = (carriers[:, None] == counted.rows[0]) @ counted.weights[0]
        losses += _shares(weights) * max(parts[TERMS[name][0]], 0) * (name != "era")
    order = np.lexsort((-heard, -losses))[: np.clip((losses > 0).sum(), 1, _MOST)]
    shares = _shares(losses)[order] if losses.any() else np.ones(1)
    return list(zip(carriers[order].tolist(), shares.tolist(), strict=True))


def _shares(amounts: Floats) -> Floats:
    return np.asarray(np.maximum(amounts, 0) / max(np.maximum(amounts, 0).sum(), 1e-12), np.float64)
