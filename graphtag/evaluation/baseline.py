"""The guess that needs no audio. A measure means little until it stands beside this one's."""

import numpy as np

from graphtag.engine.hierarchy import raise_parents
from graphtag.engine.protocol import Ints, Parents, Scores


def label_frequency(Y: Ints, parents: Parents, songs: int) -> Scores:
    """The same answer for `songs` songs: each label's share of the labelled songs, choosing the commonest.

    The shares are the whole library's, the best that a fixed answer can do. Shares without a fold would
    flatter every method: among genres of equal size, the commonest in training is the rarest in the test.
    """
    given = Y[(Y > 0).any(axis=1)] > 0
    commonest = np.argsort(-given.sum(axis=0), kind="stable")[: round(given.sum() / len(given))]
    chosen = np.tile(np.isin(np.arange(Y.shape[1]), commonest), (songs, 1))
    values = np.tile(raise_parents(given, parents).mean(axis=0), (songs, 1))
    return Scores(values, chosen, np.zeros_like(chosen), np.zeros(songs, bool))
