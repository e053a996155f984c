"""Which labelled songs a score rests on."""

import numpy as np

from graphtag.engine.protocol import Bools, Floats, Ints

_MOST = 20
_LEAST_SURPRISE = 0.05


def witnesses(
    truth: Bools, label: int, expected: Floats, influence: Floats, votes: Floats, walk_share: float
) -> tuple[Ints, Floats]:
    """The states that the score would most miss the label of, and their shares of all such losses.

    `expected`, `influence` and `votes` have a value a state: its held-out score for the label, its
    weight in the regression's score, and its share of the walk. If nothing lifts the score, the song
    that does least against it stands alone.
    """
    carriers = np.flatnonzero(truth[:, label])
    # A song with no other label drops out when it loses this one. The regression then misses only what
    # it did not expect of that song, and the walk goes elsewhere.
    theirs = truth[carriers]
    drops_out = ~(theirs & ~theirs.all(axis=0)).any(axis=1)
    surprise = np.where(drops_out, np.maximum(1 - expected[carriers], _LEAST_SURPRISE), 1)
    irreplaceable = np.where(drops_out, max(1 - float(votes[carriers].sum()), _LEAST_SURPRISE), 1)
    losses = (1 - walk_share) * influence[carriers] * surprise + walk_share * votes[carriers] * irreplaceable
    order = np.argsort(-losses, kind="stable")
    lifts = losses[order][losses[order] > 0] if losses.max() > 0 else np.ones(1)
    return carriers[order[: min(len(lifts), _MOST)]], lifts[:_MOST] / lifts.sum()
