"""The two-layer classification process (2LCP) at one inner node of the genre tree.

`reduced` lists each representation's X_reduced, and `members` is songs by the node's single classes.
"""

from collections.abc import Callable, Sequence

import numpy as np

from graphtag.engine.brecheisen.svm import (
    Kernel,
    OneVersusOne,
    class_shares,
    object_adjusted_weight,
    voting_vector,
)
from graphtag.engine.protocol import Bools, Floats, Ints
from graphtag.engine.splits import balanced_folds

Select = Callable[[Floats, Ints], Ints]
"""Picks a node's support objects, given examples' distances to all of them and the examples' classes."""

FOLDS = 4
MAX_COMBINATIONS = 64  # the commonest; the second layer's cost is quadratic in its classes
FIRST_KERNEL: Kernel = "rbf"
SECOND_KERNEL: Kernel = "linear"


class FirstLayer:
    """One-versus-one SVMs for each representation. A song is an example of each class that it has."""

    def __init__(self, reduced: Sequence[Floats], members: Bools, select: Select) -> None:
        songs, classes = np.nonzero(members)
        weights = balancing_weights(members)[songs]
        self.selected = [select(values[songs], classes) for values in reduced]
        self.svms = [
            OneVersusOne(values[np.ix_(songs, chosen)], classes, FIRST_KERNEL, weights)
            for values, chosen in zip(reduced, self.selected, strict=True)
        ]
        self.count = members.shape[1]

    def aggregate(self, reduced: Sequence[Floats]) -> Floats:
        """V = Σ ω Φ, songs by classes, from the distances to the `selected` support objects.

        Votes are shares of a class's duels, so that layers which know fewer classes stay comparable.
        """
        votes = np.zeros((len(reduced[0]), self.count))
        for svm, values in zip(self.svms, reduced, strict=True):
            margins = svm.margins(values)
            weights = object_adjusted_weight(margins, svm.norms)
            votes[:, svm.classes] += weights[:, None] * voting_vector(margins) / (len(svm.classes) - 1)
        return votes


def balancing_weights(members: Bools) -> Floats:
    """A weight a song, averaging 1, that lets a small class count as much as a large one.

    A song with two classes weighs the same in both, which keeps it between them in their duel.
    """
    weights = members @ (1 / np.maximum(members.sum(axis=0), 1)) / members.sum(axis=1)
    return np.asarray(weights / weights.mean())


def held_out_votes(reduced: Sequence[Floats], members: Bools, select: Select) -> Floats:
    """V for each song, from a first layer that neither selected nor trained on it.

    Songs are held out, not artists: without one of a genre's few artists, a first layer votes so much worse
    than the real one that the second learns to distrust it. A class whose only example is held out is
    taken to win its duels, or the second layer would learn that its songs are those that vote for others.
    """
    folds = balanced_folds(members, np.arange(len(members)), FOLDS)
    votes, unheard = np.zeros(members.shape), np.zeros(members.shape, bool)
    for fold in np.unique(folds):
        test, train = folds == fold, folds != fold
        known = members[train].any(axis=0)
        unheard[test] = members[test] & ~known
        if known.sum() > 1:
            layer = FirstLayer([values[train] for values in reduced], members[train], select)
            held = [
                values[np.ix_(test, chosen)] for values, chosen in zip(reduced, layer.selected, strict=True)
            ]
            votes[test] = layer.aggregate(held)
        else:
            unheard[test] = members[test]
    top = votes.max(axis=1, keepdims=True)
    usual = top[top > 0].mean() if top.any() else 1.0
    beaten = np.where(unheard.any(axis=1, keepdims=True), 1 - 1 / (members.shape[1] - 1), 1)
    return np.where(unheard, np.maximum(top, usual), votes * beaten)


def seen_combinations(members: Bools) -> tuple[Bools, Ints]:
    """C_N, as combinations by single classes, and each song's place in it (-1 if its own is too rare)."""
    found, place, counts = np.unique(members, axis=0, return_inverse=True, return_counts=True)
    several = np.flatnonzero(found.sum(axis=1) > 1)
    kept = np.ones(len(found), bool)
    kept[several[np.argsort(-counts[several], kind="stable")[MAX_COMBINATIONS:]]] = False
    return found[kept], np.where(kept, kept.cumsum() - 1, -1)[place.ravel()]


class TwoLayers:
    """Both layers. The songs must have at least two different combinations of classes."""

    def __init__(self, reduced: Sequence[Floats], members: Bools, select: Select) -> None:
        self.first = FirstLayer(reduced, members, select)
        self.combinations, place = seen_combinations(members)
        votes = held_out_votes(reduced, members, select)
        kept = place >= 0
        # Half balanced: fully, it would slight the commonest genre; not at all, it would drop the rare ones.
        weights = np.sqrt(balancing_weights(members[kept]))
        self.second = OneVersusOne(votes[kept], place[kept], SECOND_KERNEL, weights / weights.mean())

    def decide(self, reduced: Sequence[Floats]) -> tuple[Floats, Bools]:
        """Each single class's share (that of the combinations it is in), and the best combination."""
        shares = class_shares(self.second.margins(self.first.aggregate(reduced)))
        return np.minimum(shares @ self.combinations, 1), self.combinations[shares.argmax(axis=1)]
