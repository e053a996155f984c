"""Hierarchical genre classification by two layers of SVMs, on multi-instance features.

S. Brecheisen, H.-P. Kriegel, P. Kunath and A. Pryakhin, "Hierarchical genre classification for large music
collections", 2006. The symbols are those of its section 3. Each inner node of the genre tree sends a song on
to some of its children, in three steps:

1. Instance reduction turns a song's many feature vectors into its distances to the node's support objects.
2. In the first layer, one-versus-one SVMs vote on single classes, for each representation.
3. In the second layer, an SVM turns the weighted votes into a combination of classes.

docs/methods.md lists the departures from the paper.
"""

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
from graphtag.engine.sampling import balanced_folds, batches
from graphtag.errors import InputError

SupportChoice = Literal["random", "kmeans"]
SelectionChoice = Literal["gain", "random"]
Kernel = Literal["linear", "rbf"]
Select = Callable[[Floats, Ints], Ints]
"""Picks a node's support objects, given examples' distances to all of them and the examples' classes."""

REPRESENTATIONS = tuple(f"{name}_instances" for name in ("mfcc", "flux", "rolloff", "beat", "pitch"))
COST = 10.0  # the SVMs' C
FIRST_KERNEL: Kernel = "rbf"
SECOND_KERNEL: Kernel = "linear"
FOLDS = 4  # of the cross-validation that gives the second layer its input
MAX_COMBINATIONS = 64  # Only the commonest are kept, as the second layer's cost is quadratic in its classes.
_ROOT = -1
_WORTH_VISITING = 0.1  # the score at which a song is also classified at a node that it was not sent to
_SAMPLE = 10  # instances drawn for each k-means centroid
_DISTANCE_CELLS = 1 << 20  # distances held at once
_DECISION_CELLS = 1 << 22  # decision values held at once


@dataclass(eq=False)
class TwoLayerClassifier(BaseLabeller):
    """The genre classifier of Brecheisen et al.: a local classifier at each parent node of the tree.

    A score multiplies the classes' shares down the tree, and is no probability. Rejections and `groups` are
    ignored.

    Args:
        parents: The columns directly above each column of `Y`. None if there is no tree.
        flat: Whether to use a single node that chooses among all the given genres.
        representations: The names of the arrays in `X`, each songs by instances by dimensions.
        support: Whether support objects are "random" instances or "kmeans" centroids.
        candidates: The number of support objects for each representation, |S|.
        selection: Whether a node selects among those by information "gain" or at "random".
        selected: The number that a node keeps, |S_N|.
        max_songs: The most songs that a node trains on. A sample keeps its rare classes whole.
        seed: The seed of the random choices.

    Example:
        >>> y = np.tile(["jazz", "punk"], 30)
        >>> frames = np.random.default_rng(0).normal(size=(60, 5, 8)) + 3 * (y == "punk")[:, None, None]
        >>> model = TwoLayerClassifier(representations=["mine"]).fit({"mine": frames[:56]}, y[:56])
        >>> model.predict({"mine": frames[56:]}).tolist()
        ['jazz', 'punk', 'jazz', 'punk']
    """

    parents: Parents | None = None
    _: KW_ONLY
    flat: bool = False
    representations: Sequence[str] = REPRESENTATIONS
    support: SupportChoice = "random"
    candidates: int = 600
    selection: SelectionChoice = "gain"
    selected: int = 300
    max_songs: int = 1000
    seed: int = 0

    def fit(self, X: Songs, Y: Ints, *, groups: Ints | None = None) -> Self:
        """Draw the support objects, and train the two layers of each inner node."""
        X = named(X)
        if not isinstance(X, Mapping):
            raise InputError(f"X must hold the representations {', '.join(self.representations)} by name.")
        check_at_least("The number of representations", len(self.representations), 1)
        Y = self._label_matrix(Y, song_count(X, self.representations[0]))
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
        """Send each song down the tree, and choose the genres at which it ends."""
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
        make_consistent = raise_parents if self.flat else cap_children
        values = make_consistent(values[:, :_ROOT], self.parents_)
        chosen = most_specific(reached[:, :_ROOT], self.parents_)
        return Scores(values, chosen, np.zeros_like(chosen), np.zeros(len(values), bool))

    def _problems(self, given: Bools) -> list[tuple[int, Ints, Ints, Bools]]:
        """Return each inner node, from the top down: its genre, children, songs and the songs' classes."""
        has = most_specific(given, self.parents_) if self.flat else raise_parents(given, self.parents_)
        below: dict[int, list[int]] = {genre: [] for genre in (_ROOT, *top_down(self.parents_))}
        for child in np.flatnonzero(has.any(axis=0)).tolist():
            is_top = self.flat or not len(self.parents_[child])
            for parent in [_ROOT] if is_top else self.parents_[child]:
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

    def _check_settings(self, genres: int) -> None:
        if len(self.parents_) != genres:
            raise InputError(
                f"parents has {len(self.parents_)} entries, but needs one for each of Y's {genres} columns."
            )
        check_choice("support", self.support, get_args(SupportChoice))
        check_choice("selection", self.selection, get_args(SelectionChoice))
        check_at_least("candidates", self.candidates, 1)
        check_at_least("selected", self.selected, 1)
        check_at_least("max_songs", self.max_songs, 2)


@dataclass(frozen=True)
class _Node:
    """An inner node. Its single classes are its `children` and, last, staying at the node, if songs do."""

    genre: int
    children: Ints
    shares: Floats  # of its training songs in each class
    layers: "TwoLayers | None"  # None if they all have the same classes
    support: "Sequence[SupportObjects]"  # S_N for each representation


def _decide(node: _Node, instances: Sequence[Floats], visiting: Bools) -> tuple[Floats, Bools]:
    """Return songs by children: their shares, and which the node picks.

    Songs that are not `visiting` get the shares of the training songs.
    """
    shares = np.tile(node.shares, (len(visiting), 1))
    picks = shares > 0.5
    if node.layers:
        songs = np.flatnonzero(visiting)
        step = max(1, _DECISION_CELLS // (len(node.shares) + MAX_COMBINATIONS) ** 2)
        for batch in batches(len(songs), step):
            rows = songs[batch]
            reduced = [s.reduce(values[rows]) for s, values in zip(node.support, instances, strict=True)]
            shares[rows], picks[rows] = node.layers.decide(reduced)
    return shares[:, : len(node.children)], picks[:, : len(node.children)]


def balanced_sample(members: Bools, size: int, rng: np.random.Generator) -> Ints:
    """Return at most `size` songs, taken from the classes in turn, but at least one of each class."""
    shuffled = rng.permutation(len(members))
    ranks = members[shuffled].cumsum(axis=0, dtype=np.int32)
    turn = np.where(members[shuffled], ranks, len(members)).min(axis=1)
    return np.sort(shuffled[np.argsort(turn, kind="stable")[: max(size, (turn == 1).sum())]])


# Instance reduction


@dataclass(frozen=True)
class SupportObjects:
    """Reference points among one representation's instances, standardised by `centre` and `spread`."""

    centre: Floats
    spread: Floats
    points: Floats

    def subset(self, which: Ints) -> "SupportObjects":
        return SupportObjects(self.centre, self.spread, self.points[which])

    def reduce(self, instances: Floats) -> Floats:
        return minimum_distances((instances - self.centre) / self.spread, self.points)


def support_objects(
    instances: Floats, count: int, how: SupportChoice, rng: np.random.Generator
) -> SupportObjects:
    """Return S: at most `count` random instances, or k-means centroids (section 3).

    `instances` is songs by instances by dimensions.
    """
    pool = instances.reshape(-1, instances.shape[2])
    centre, spread = pool.mean(axis=0), np.where(np.ptp(pool, axis=0) > 0, pool.std(axis=0), 1)
    sample = (rng.permutation(np.unique(pool, axis=0))[: count * _SAMPLE] - centre) / spread
    if how == "random" or len(sample) <= count:
        return SupportObjects(centre, spread, sample[:count])
    from sklearn.cluster import KMeans

    clusters = KMeans(count, init=sample[:count], n_init=1, max_iter=10).fit(sample)
    return SupportObjects(centre, spread, clusters.cluster_centers_)


def minimum_distances(instances: Floats, points: Floats) -> Floats:
    """Return X_reduced: the distance from each song's nearest instance to each point (section 3)."""
    squares = np.empty((len(instances), len(points)), np.float32)
    factors = np.vstack([-2 * points.T, np.ones(len(points), np.float32)])
    step = max(1, _DISTANCE_CELLS // (instances.shape[1] * len(points)))
    for batch in batches(len(instances), step):
        flat = instances[batch].reshape(-1, instances.shape[2])
        partial = np.column_stack([flat, (flat * flat).sum(axis=1)]) @ factors
        squares[batch] = partial.reshape(-1, instances.shape[1], len(points)).min(axis=1)
    squares += (points * points).sum(axis=1)
    return np.sqrt(np.maximum(squares, 0))


# Selection of support objects, by information gain after Fayyad-Irani discretisation


def best_attributes(values: Floats, classes: Ints, count: int) -> Ints:
    """Return S_N: the `count` columns with the highest information gain (section 3).

    Among columns that were left uncut, the best single cut decides.
    """
    gain, first_cut = information_gain(values, classes)
    return np.lexsort((-first_cut, -gain))[:count]


def information_gain(values: Floats, classes: Ints) -> tuple[Floats, Floats]:
    """Return each column's InfoGain (section 3), and the gain of its best single cut.

    `values` is examples by attributes. An interval is cut where the entropy falls most, and its halves
    likewise, while `worth_cutting`. The gains of the cuts add up to H(T) less the weighted entropies of the
    last intervals. All attributes are cut at once: their examples, sorted by value, lie end to end in one
    flat array, and an interval is a run of it.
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
    """Return for each interval the size left of its best cut, the bits that this saves, and whether to cut.

    Entropies are kept multiplied by the number of examples.
    """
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
    """Apply Fayyad and Irani's MDL criterion: a cut must save more bits than it takes to describe.

    The rows of `kinds` (numbers of classes) and `entropies` are the interval, its left and its right.
    """
    codes = kinds[0] * np.log2(3) + np.log2(1 - 2 * 3.0 ** -kinds[0])  # log(3^k - 2), which would overflow
    whole, left, right = kinds * entropies
    return np.asarray(bits > np.log2(np.maximum(sizes - 1, 1)) + codes - (whole - left - right))


def _same_class_before_and_after(classes: Ints, interval: Ints) -> tuple[Ints, Ints]:
    """Return how many examples of its own class precede and follow each example in its interval."""
    order = np.argsort(classes.astype(np.uint16), kind="stable")  # a radix sort
    starts = np.flatnonzero(np.r_[True, (np.diff(classes[order]) != 0) | (np.diff(interval[order]) != 0)])
    lengths = np.diff(starts, append=len(order))
    earlier, later = np.empty((2, len(order)), np.intp)
    earlier[order] = rank = np.arange(len(order)) - np.repeat(starts, lengths)
    later[order] = np.repeat(lengths, lengths) - 1 - rank
    return earlier, later


# One-versus-one SVMs


class OneVersusOne:
    """An SVM for each pair of `classes`, which are the examples' sorted labels, two or more.

    scikit-learn trains them, and they are kept as arrays so that scoring needs only numpy. Examples are
    centred and scaled to a mean squared length of 1, so that one cost and kernel width suit any input.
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
        """Return songs by classes by classes: the decision value for the first class against the second."""
        kernel = self._kernel(x)
        sums = np.stack([kernel[:, own] @ self.alphas[own] for own in self.members], axis=1) + self.offsets
        return np.asarray(sums - sums.transpose(0, 2, 1))

    def _norms(self, gram: Floats) -> Floats:
        """Return each pair's ‖w‖, which turns a decision value into a distance from the hyperplane."""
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
    """Return Φ: how many of its pairwise comparisons each class wins (section 3)."""
    return np.asarray((margins > 0).sum(axis=2))


def object_adjusted_weight(margins: Floats, norms: Floats) -> Floats:
    """Return ω: a song's least distance to a hyperplane between the winning class and another (section 3)."""
    songs, winner = np.arange(len(margins)), voting_vector(margins).argmax(axis=1)
    distances = np.abs(margins[songs, winner]) / norms[winner]
    distances[songs, winner] = np.inf
    return np.asarray(distances.min(axis=1))


def class_shares(margins: Floats) -> Floats:
    """Couple the pairwise decisions into shares that sum to 1, reading twice a decision value as log odds."""
    shares = 1 / np.exp(np.minimum(-2 * margins, 50)).sum(axis=2)
    return np.asarray(shares / shares.sum(axis=1, keepdims=True))


# The two-layer classification process (2LCP) at one node.
# `reduced` lists each representation's X_reduced, and `members` is songs by the node's single classes.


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
        """Return V = Σ ω Φ as songs by classes (section 3).

        `reduced` has the distances to the `selected` support objects only. Votes are shares of a class's
        comparisons, so that layers which know fewer classes stay comparable.
        """
        votes = np.zeros((len(reduced[0]), self.count))
        for svm, values in zip(self.svms, reduced, strict=True):
            margins = svm.margins(values)
            weights = object_adjusted_weight(margins, svm.norms)
            votes[:, svm.classes] += weights[:, None] * voting_vector(margins) / (len(svm.classes) - 1)
        return votes


def balancing_weights(members: Bools) -> Floats:
    """Return sample weights, averaging 1, that let a small class count as much as a large one.

    A song with two classes weighs the same in both, which keeps it between them in their SVM.
    """
    weights = members @ (1 / np.maximum(members.sum(axis=0), 1)) / members.sum(axis=1)
    return np.asarray(weights / weights.mean())


def held_out_votes(reduced: Sequence[Floats], members: Bools, select: Select) -> Floats:
    """Return out-of-fold votes: V for each song, from a first layer that neither selected nor trained on it.

    Songs are held out, not artists: without one of a genre's few artists, a first layer votes so much worse
    than the real one that the second learns to ignore it. A class whose only example is held out is taken
    to win its comparisons, or the second layer would learn that its songs are those that vote for others.
    """
    folds = balanced_folds(members, np.arange(len(members)), FOLDS)
    votes, unseen = np.zeros(members.shape), np.zeros(members.shape, bool)
    for fold in np.unique(folds):
        test, train = folds == fold, folds != fold
        known = members[train].any(axis=0)
        unseen[test] = members[test] & ~known
        if known.sum() > 1:
            layer = FirstLayer([values[train] for values in reduced], members[train], select)
            held = [
                values[np.ix_(test, chosen)] for values, chosen in zip(reduced, layer.selected, strict=True)
            ]
            votes[test] = layer.aggregate(held)
        else:
            unseen[test] = members[test]
    top = votes.max(axis=1, keepdims=True)
    mean_top = top[top > 0].mean() if top.any() else 1.0
    beaten = np.where(unseen.any(axis=1, keepdims=True), 1 - 1 / (members.shape[1] - 1), 1)
    return np.where(unseen, np.maximum(top, mean_top), votes * beaten)


def seen_combinations(members: Bools) -> tuple[Bools, Ints]:
    """Return C_N as combinations by single classes (section 3), and each song's index in it.

    The index is -1 if the song's combination is too rare.
    """
    combinations, inverse, counts = np.unique(members, axis=0, return_inverse=True, return_counts=True)
    several = np.flatnonzero(combinations.sum(axis=1) > 1)
    kept = np.ones(len(combinations), bool)
    kept[several[np.argsort(-counts[several], kind="stable")[MAX_COMBINATIONS:]]] = False
    return combinations[kept], np.where(kept, kept.cumsum() - 1, -1)[inverse.ravel()]


class TwoLayers:
    """Both layers of one node. The songs must have at least two different combinations of classes."""

    def __init__(self, reduced: Sequence[Floats], members: Bools, select: Select) -> None:
        self.first = FirstLayer(reduced, members, select)
        self.combinations, combination = seen_combinations(members)
        votes = held_out_votes(reduced, members, select)
        kept = combination >= 0
        # Half balanced: fully, it would slight the commonest genre; not at all, it would drop the rare ones.
        weights = np.sqrt(balancing_weights(members[kept]))
        self.second = OneVersusOne(votes[kept], combination[kept], SECOND_KERNEL, weights / weights.mean())

    def decide(self, reduced: Sequence[Floats]) -> tuple[Floats, Bools]:
        """Return each single class's share, summed over its combinations, and the best combination."""
        shares = class_shares(self.second.margins(self.first.aggregate(reduced)))
        return np.minimum(shares @ self.combinations, 1), self.combinations[shares.argmax(axis=1)]
