"""Brecheisen et al., "Hierarchical genre classification for large music collections" (2006)."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Literal, Self, get_args

import numpy as np

from graphtag.engine.estimator import (
    BaseLabeller,
    Songs,
    check_at_least,
    check_choice,
    labelled_rows,
    named,
    representation,
    song_count,
)
from graphtag.engine.hierarchy import cap_children, most_specific, raise_parents, top_down
from graphtag.engine.protocol import Bools, Features, Floats, Ints, Parents, Rows, Scores
from graphtag.engine.sampling import balanced_folds
from graphtag.errors import InputError

# Instance reduction: a song's many feature vectors become its least distances to some support objects.

Support = Literal["random", "kmeans"]
_SAMPLE = 10  # instances drawn for each k-means centroid
_DISTANCE_CELLS = 1 << 20  # distances held at once


@dataclass(frozen=True)
class SupportObjects:
    """Points among one representation's instances, in units of each dimension's spread."""

    centre: Floats
    spread: Floats
    points: Floats

    def subset(self, which: Ints) -> "SupportObjects":
        return SupportObjects(self.centre, self.spread, self.points[which])

    def reduce(self, instances: Floats) -> Floats:
        return minimum_distances((instances - self.centre) / self.spread, self.points)


def support_objects(instances: Floats, count: int, how: Support, rng: np.random.Generator) -> SupportObjects:
    """S: at most `count` random instances, or the centroids of a sample. `instances` is songs by n by d."""
    pool = instances.reshape(-1, instances.shape[2])
    centre, spread = pool.mean(axis=0), np.where(np.ptp(pool, axis=0) > 0, pool.std(axis=0), 1)
    sample = (rng.permutation(np.unique(pool, axis=0))[: count * _SAMPLE] - centre) / spread
    if how == "random" or len(sample) <= count:
        return SupportObjects(centre, spread, sample[:count])
    from sklearn.cluster import KMeans

    clusters = KMeans(count, init=sample[:count], n_init=1, max_iter=10).fit(sample)
    return SupportObjects(centre, spread, clusters.cluster_centers_)


def minimum_distances(instances: Floats, points: Floats) -> Floats:
    """X_reduced: songs by points, the Euclidean distance from each point to the song's nearest instance."""
    squares = np.empty((len(instances), len(points)), np.float32)
    factors = np.vstack([-2 * points.T, np.ones(len(points), np.float32)])
    step = max(1, _DISTANCE_CELLS // (instances.shape[1] * len(points)))
    for first in range(0, len(instances), step):
        some = instances[first : first + step]
        flat = some.reshape(-1, some.shape[2])
        partial = np.column_stack([flat, (flat * flat).sum(axis=1)]) @ factors
        squares[first : first + step] = partial.reshape(len(some), -1, len(points)).min(axis=1)
    squares += (points * points).sum(axis=1)
    return np.sqrt(np.maximum(squares, 0))


# Which support objects tell a node's classes apart: information gain after Fayyad-Irani discretisation.
#
# All attributes are cut at once. Their examples, sorted by value, lie end to end in one flat array, and an
# interval is a run of it. Entropies are in bits, and are kept multiplied by the number of examples.


def best_attributes(values: Floats, classes: Ints, count: int) -> Ints:
    """S_N: the `count` columns with the highest gain. Among those left uncut, the best single cut decides."""
    gain, first_cut = information_gain(values, classes)
    return np.lexsort((-first_cut, -gain))[:count]


def information_gain(values: Floats, classes: Ints) -> tuple[Floats, Floats]:
    """InfoGain of each column of `values` (examples by attributes), and the gain of its best single cut.

    An interval is cut where the entropy falls most, and its halves likewise, while `worth_cutting`.
    The gains of the cuts add up to H(T) less the weighted entropies of the last intervals.
    """
    examples, attributes = values.shape
    order = np.argsort(values.T, axis=1)
    ranked, labels = np.take_along_axis(values.T, order, axis=1).ravel(), classes[order].ravel()
    owners, sizes = np.arange(attributes), np.full(attributes, examples)
    total, gains = np.zeros(attributes), []
    while len(sizes):
        left, gain, accepted = best_cuts(ranked, labels, sizes)
        gains.append(gain)
        np.add.at(total, owners[accepted], gain[accepted])
        kept = np.repeat(accepted, sizes)
        ranked, labels, owners = ranked[kept], labels[kept], np.repeat(owners[accepted], 2)
        sizes = np.column_stack([left, sizes - left])[accepted].ravel()
    return total / examples, gains[0] / examples


def best_cuts(values: Floats, classes: Ints, sizes: Ints) -> tuple[Ints, Floats, Bools]:
    """For each interval: the examples left of its best cut, the bits that saves, and whether to cut."""
    starts, interval = sizes.cumsum() - sizes, np.repeat(np.arange(len(sizes)), sizes)
    ends = starts + sizes - 1
    earlier, later = _same_class_before_and_after(classes, interval)
    n = np.arange(sizes.max() + 2)
    n_log_n = n * np.log2(np.maximum(n, 1))
    growth = np.diff(n_log_n)

    def so_far(amounts: Floats | Bools) -> Floats:
        running = amounts.cumsum()
        return np.asarray(running - (running - amounts)[starts][interval])

    # n H = n log n - Σ c log c over the class counts c, and an example changes only one of those counts.
    count = np.arange(len(values)) - starts[interval] + 1
    left = n_log_n[count] - so_far(growth[earlier])
    gone = so_far(growth[later])
    right = n_log_n[sizes[interval] - count] - (gone[ends][interval] - gone)
    between = np.append(values[1:] > values[:-1], False)
    between[ends] = False
    saved = np.where(between, left[ends][interval] - left - right, 0).round(6)
    gain = np.maximum.reduceat(saved, starts)
    places = np.flatnonzero(saved == gain[interval])
    cut = places[np.searchsorted(places, starts)]
    seen = so_far(earlier == 0)
    kinds = np.stack([seen[ends], seen[cut], seen[ends] - so_far(later == 0)[cut]])
    counts = np.stack([sizes, count[cut], sizes - count[cut]])
    entropies = np.stack([left[ends], left[cut], right[cut]]) / np.maximum(counts, 1)
    return count[cut], gain, (gain > 0) & worth_cutting(gain, sizes, kinds, entropies)


def worth_cutting(bits: Floats, sizes: Ints, kinds: Floats, entropies: Floats) -> Bools:
    """Fayyad and Irani's rule: a cut must save more bits than it takes to describe.

    The rows of `kinds` (numbers of classes) and `entropies` are the interval, its left and its right.
    """
    codes = kinds[0] * np.log2(3) + np.log2(1 - 2 * 3.0 ** -kinds[0])  # log(3^k - 2), which would overflow
    whole, left, right = kinds * entropies
    return np.asarray(bits > np.log2(np.maximum(sizes - 1, 1)) + codes - (whole - left - right))


def _same_class_before_and_after(classes: Ints, interval: Ints) -> tuple[Ints, Ints]:
    """How many examples of its own class precede and follow each example in its interval."""
    order = np.argsort(classes.astype(np.uint16), kind="stable")  # a radix sort
    starts = np.flatnonzero(np.r_[True, (np.diff(classes[order]) != 0) | (np.diff(interval[order]) != 0)])
    lengths = np.diff(starts, append=len(order))
    earlier, later = np.empty((2, len(order)), np.intp)
    earlier[order] = rank = np.arange(len(order)) - np.repeat(starts, lengths)
    later[order] = np.repeat(lengths, lengths) - 1 - rank
    return earlier, later


# One-versus-one SVMs. scikit-learn trains them; they are kept as arrays, so scoring needs only numpy.

Kernel = Literal["linear", "rbf"]
COST = 10.0


class OneVersusOne:
    """An SVM for each pair of `classes`, the sorted labels of the examples. It needs two or more.

    Examples are centred and scaled to a mean squared length of 1, so one cost and width suit any input.
    """

    def __init__(self, x: Floats, labels: Ints, kernel: Kernel, weights: Floats | None = None) -> None:
        from sklearn.svm import SVC

        self.kernel, self.centre = kernel, x.mean(axis=0)
        self.unit = max(float(np.sqrt(x.var(axis=0).sum())), 1e-3)
        self.vectors = (x - self.centre) / self.unit
        gram = self._kernel(x).astype(np.float64)
        svm = SVC(C=COST, kernel="precomputed")
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The number of unique classes")  # few examples are normal here
            svm.fit(gram, labels, sample_weight=weights)
        self.classes: Ints = svm.classes_
        self.vectors = self.vectors[svm.support_]
        count, ends = len(self.classes), svm.n_support_.cumsum()
        self.members = [slice(end - size, end) for end, size in zip(ends, svm.n_support_, strict=True)]
        # Each support vector's weight for its own class against every class. libsvm leaves out the column
        # of its own class and signs a pair for the lower one; scikit-learn negates a two-class problem.
        self.alphas = np.vstack(
            [np.insert(np.abs(svm.dual_coef_[:, own]).T, c, 0, axis=1) for c, own in enumerate(self.members)]
        ).astype(np.float32)
        self.offsets = np.zeros((count, count), np.float32)
        self.offsets[np.triu_indices(count, 1)] = svm.intercept_ * (-1 if count == 2 else 1)
        self.norms = self._norms(gram[np.ix_(svm.support_, svm.support_)])

    def margins(self, x: Floats) -> Floats:
        """Songs by classes by classes: the decision value for the first class against the second."""
        kernel = self._kernel(x)
        pulls = np.stack([kernel[:, own] @ self.alphas[own] for own in self.members], axis=1) + self.offsets
        return np.asarray(pulls - pulls.transpose(0, 2, 1))

    def _norms(self, gram: Floats) -> Floats:
        """Each pair's ‖w‖, which turns a decision value into a distance from the hyperplane."""
        starts, halves = [own.start for own in self.members], []
        for c, own in enumerate(self.members):
            against = np.add.reduceat(gram[own] * self.alphas[:, c], starts, axis=1)
            halves.append((self.alphas[own] * (gram[own, own] @ self.alphas[own] - against)).sum(axis=0))
        return np.asarray(np.sqrt(np.maximum(halves + np.transpose(halves), 1e-6)))

    def _kernel(self, x: Floats) -> Floats:
        x = (x - self.centre) / self.unit
        products: Floats = x @ self.vectors.T
        if self.kernel == "linear":
            return products
        squares: Floats = (x * x).sum(axis=1)[:, None] + (self.vectors**2).sum(axis=1)
        return np.exp(2 * products - squares)


def voting_vector(margins: Floats) -> Ints:
    """Φ: how many of its duels each class wins."""
    return np.asarray((margins > 0).sum(axis=2))


def object_adjusted_weight(margins: Floats, norms: Floats) -> Floats:
    """ω: a song's least distance to a hyperplane between the class with most votes and another."""
    songs, winner = np.arange(len(margins)), voting_vector(margins).argmax(axis=1)
    distances = np.abs(margins[songs, winner]) / norms[winner]
    distances[songs, winner] = np.inf
    return np.asarray(distances.min(axis=1))


def class_shares(margins: Floats) -> Floats:
    """The duels as shares that sum to 1, with twice a decision value read as the log odds of a pair."""
    shares = 1 / np.exp(np.minimum(-2 * margins, 50)).sum(axis=2)
    return np.asarray(shares / shares.sum(axis=1, keepdims=True))


# The two-layer classification process (2LCP) at one inner node of the genre tree.
#
# `reduced` lists each representation's X_reduced, and `members` is songs by the node's single classes.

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


# Hierarchical genre classification: each inner node of the tree sends a song on to some of its children.

Selection = Literal["gain", "random"]
REPRESENTATIONS = tuple(f"{name}_instances" for name in ("mfcc", "flux", "rolloff", "beat", "pitch"))
_ROOT = -1
_WORTH_VISITING = 0.1  # the score at which a song is also classified at a node that it was not sent to
_DECISION_CELLS = 1 << 22  # decision values held at once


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
        step = max(1, _DECISION_CELLS // (len(node.shares) + MAX_COMBINATIONS) ** 2)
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


__all__ = ["TwoLayerClassifier"]
