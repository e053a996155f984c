"""Hierarchical genre classification: each inner node of the tree sends a song on to some of its children."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Literal, Self, get_args

import numpy as np

from graphtag.engine.brecheisen.node import MAX_COMBINATIONS, TwoLayers
from graphtag.engine.brecheisen.reduction import Support, SupportObjects, support_objects
from graphtag.engine.brecheisen.selection import best_attributes
from graphtag.engine.estimator import BaseLabeller, Songs, named
from graphtag.engine.hierarchy import cap_children, most_specific, raise_parents, top_down
from graphtag.engine.protocol import Bools, Features, Floats, Ints, Parents, Rows, Scores
from graphtag.engine.validation import check_at_least, check_choice, labelled_rows, representation, song_count
from graphtag.errors import InputError

Selection = Literal["gain", "random"]
REPRESENTATIONS = tuple(f"{name}_instances" for name in ("mfcc", "flux", "rolloff", "beat", "pitch"))
_ROOT = -1
_WORTH_VISITING = 0.1  # the score at which a song is also classified at a node that it was not sent to
_CELLS = 1 << 22  # decision values held at once


@dataclass(frozen=True)
class _Node:
    """Its single classes are its `children` that have songs and, last, staying at the node, if songs do."""

    genre: int
    children: Ints
    shares: Floats  # of its training songs in each class
    layers: TwoLayers | None  # None if they all have the same classes
    support: Sequence[SupportObjects]  # S_N for each representation


@dataclass(eq=False)
class TwoLayerClassifier(BaseLabeller):
    """The classifier of Brecheisen et al. A score multiplies the shares down the tree and is no probability.

    `representations` name arrays in `X` that are songs by instances by dimensions. Of each one's
    `candidates` support objects, a node keeps `selected`. A node with more than `max_songs` songs trains on
    a sample of that many, in which its rare classes are whole. It has no use for rejections or `groups`.
    """

    parents: Parents | None = None
    _: KW_ONLY
    flat: bool = False  # one node that chooses among all the genres that people gave
    representations: Sequence[str] = REPRESENTATIONS
    support: Support = "random"
    candidates: int = 600
    selection: Selection = "gain"
    selected: int = 300
    max_songs: int = 1000
    seed: int = 0

    def fit(self, X: Songs, Y: Ints, *, groups: Ints | None = None) -> Self:
        X = named(X)
        if not isinstance(X, Mapping):
            raise InputError(f"X must hold the representations {', '.join(self.representations)} by name.")
        Y = self._label_matrix(Y, self._count(X))
        rows = labelled_rows(Y)
        X, Y = Rows(X, rows), Y[rows]  # The other songs need no features.
        self.parents_ = self.parents if self.parents is not None else [[] for _ in range(Y.shape[1])]
        self._check_settings(Y.shape[1])
        rng = np.random.default_rng(self.seed)
        instances = [representation(X, name, 3) for name in self.representations]
        sample = rng.permutation(len(Y))[: self.max_songs]
        support = [
            support_objects(values[sample], self.candidates, self.support, rng) for values in instances
        ]

        def select(values: Floats, classes: Ints) -> Ints:
            if self.selection == "random" or values.shape[1] <= self.selected:
                return rng.permutation(values.shape[1])[: self.selected]
            return best_attributes(values, classes, self.selected)

        self.nodes_ = []
        for genre, children, songs, members in self._problems(Y > 0):
            shares, layers, chosen = members.mean(axis=0), None, []
            kept = balanced_sample(members, self.max_songs, rng)
            songs, members = songs[kept], members[kept]
            if (members != members[0]).any():
                reduced = [s.reduce(values[songs]) for s, values in zip(support, instances, strict=True)]
                layers = TwoLayers(reduced, members, select)
                chosen = [s.subset(which) for s, which in zip(support, layers.first.selected, strict=True)]
            self.nodes_.append(_Node(genre, children, shares, layers, chosen))
        return self

    def _score(self, X: Features) -> Scores:
        """The answers are the genres where each song's way down the tree ends."""
        instances = [representation(X, name, 3) for name in self.representations]
        values = np.zeros((len(instances[0]), len(self.parents_) + 1))  # the last column is the root
        reached = np.zeros(values.shape, bool)
        values[:, _ROOT] = reached[:, _ROOT] = True
        for node in self.nodes_:
            visiting = reached[:, node.genre] | (values[:, node.genre] >= _WORTH_VISITING)
            shares, picks = _decide(node, instances, visiting)
            passed = values[:, [node.genre]] * shares
            values[:, node.children] = np.maximum(values[:, node.children], passed)
            reached[:, node.children] |= picks & reached[:, [node.genre]]
        values = (raise_parents if self.flat else cap_children)(values[:, :_ROOT], self.parents_)
        chosen = most_specific(reached[:, :_ROOT], self.parents_)
        return Scores(values, chosen, np.zeros_like(chosen), np.zeros(len(values), bool))

    def _problems(self, given: Bools) -> list[tuple[int, Ints, Ints, Bools]]:
        """Each inner node from the top down: its genre, its children, its songs and their classes."""
        has = most_specific(given, self.parents_) if self.flat else raise_parents(given, self.parents_)
        below: dict[int, list[int]] = {genre: [] for genre in (_ROOT, *top_down(self.parents_))}
        for child in np.flatnonzero(has.any(axis=0)).tolist():
            for parent in self.parents_[child] if len(self.parents_[child]) and not self.flat else [_ROOT]:
                below[parent].append(child)
        problems: list[tuple[int, Ints, Ints, Bools]] = []
        for genre, children in below.items():
            if children:
                songs = np.flatnonzero(has.any(axis=1) if genre == _ROOT else has[:, genre])
                members = has[:, children][songs]
                stays = ~members.any(axis=1)
                classes = np.column_stack([members, stays]) if stays.any() else members
                problems.append((genre, np.array(children), songs, classes))
        return problems

    def _count(self, X: Features) -> int:
        check_at_least("The number of representations", len(self.representations), 1)
        return song_count(X, self.representations[0])

    def _check_settings(self, genres: int) -> None:
        if len(self.parents_) != genres:
            raise InputError(
                f"parents has {len(self.parents_)} entries, but needs one a column of Y: {genres}."
            )
        check_choice("support", self.support, get_args(Support))
        check_choice("selection", self.selection, get_args(Selection))
        check_at_least("candidates", self.candidates, 1)
        check_at_least("selected", self.selected, 1)
        check_at_least("max_songs", self.max_songs, 2)


def _decide(node: _Node, instances: Sequence[Floats], visiting: Bools) -> tuple[Floats, Bools]:
    """Songs by children: their shares, and which the node picks. Songs that do not visit get the usual."""
    shares = np.tile(node.shares, (len(visiting), 1))
    picks = shares > 0.5
    if node.layers:
        songs = np.flatnonzero(visiting)
        step = max(1, _CELLS // (len(node.shares) + MAX_COMBINATIONS) ** 2)
        for first in range(0, len(songs), step):
            some = songs[first : first + step]
            reduced = [s.reduce(values[some]) for s, values in zip(node.support, instances, strict=True)]
            shares[some], picks[some] = node.layers.decide(reduced)
    return shares[:, : len(node.children)], picks[:, : len(node.children)]


def balanced_sample(members: Bools, size: int, rng: np.random.Generator) -> Ints:
    """At most `size` songs, taken from the classes in turn, but never fewer than one a class."""
    shuffled = rng.permutation(len(members))
    turn = np.where(members[shuffled], members[shuffled].cumsum(axis=0, dtype=np.int32), len(members)).min(
        axis=1
    )
    return np.sort(shuffled[np.argsort(turn, kind="stable")[: max(size, (turn == 1).sum())]])
