"""One-versus-one SVMs. scikit-learn trains them; they are kept as arrays, so scoring needs only numpy."""

import warnings
from typing import Literal

import numpy as np

from graphtag.engine.protocol import Floats, Ints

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
