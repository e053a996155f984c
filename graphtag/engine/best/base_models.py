"""The three kinds of base model: a vote of related songs, a ridge regression and a pretrained model.

Each gives one or two columns for the stacker, as arrays of songs by labels. A column is a log odds ratio:
how much likelier the evidence makes a label than its frequency does. Where the evidence is absent it is 0.
"""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy.sparse import csr_array

from graphtag.engine.best.graph import SongGraph
from graphtag.engine.protocol import Floats, Ints, Parents
from graphtag.engine.sampling import group_sizes, scramble, spread

_TRAINING_SONGS = 12_000  # A regression takes no more. Those with rare labels come first.
_CROWDING = 0.02  # In a regression, each of an artist's n songs counts 1 / (1 + this * (n - 1)).
_REJECTED = -0.5  # a regression's target for a rejected label, where a missing one is 0
_LABEL_AXES = 24
_SOFTNESS = 0.05
_SAMPLE = 1000


class Hyperparameters(Protocol):
    """The settings of a `GraphLabeller`."""

    parents: Parents | None
    min_score: float
    penalty: float
    sharing: float
    edges: Collection[str]
    evidence: Collection[str]
    prior_columns: Floats | None


class BaseModels:
    """What the base models learn from the labelled songs. It holds no row of any song."""

    def __init__(
        self, graph: SongGraph, groups: Ints, models: Iterable[object], settings: Hyperparameters
    ) -> None:
        self.settings = settings
        rows = np.flatnonzero(graph.labels.labelled)
        has, sizes = graph.labels.has[rows], group_sizes(groups[rows])
        votes = sizes**-0.7  # A prolific artist counts for more than another, but far from once a song.
        self.frequencies = ((votes @ has + 0.2) / (votes.sum() + 1)).astype(np.float32)
        self.examples = (1 / sizes) @ has  # for each label, the number of artists who have it
        self.coefficients: dict[str, Floats] = {}
        weights = 1 / (1 + _CROWDING * (sizes - 1))
        some = _training_sample(has)
        targets = (has[some] + _REJECTED * graph.labels.rejected[rows[some]]).toarray()
        self.means = ((weights[some] @ targets + 0.2) / (weights[some].sum() + 1)).astype(np.float32)
        for model in models:
            if isinstance(model, Regression) and model.features.__name__ not in self.coefficients:
                features = model.features(graph, rows[some])
                found = _ridge(
                    features, targets - self.means, weights[some], model.penalty * settings.penalty
                )
                self.coefficients[model.features.__name__] = found
        self.axes, self.loadings = _label_axes(targets, self.means)
        sample = pretrained(graph, spread(len(graph), _SAMPLE), settings)
        self.usual_prior = np.nansum(sample, axis=0) / np.maximum((~np.isnan(sample)).sum(axis=0), 1)


@dataclass(frozen=True)
class Vote:
    """Related songs vote with their labels. The votes update the label's frequency, as a beta prior.

    `voters` gives songs by songs, the weight of each vote. The frequency counts as `pseudocount` votes.
    """

    voters: Callable[[SongGraph, Ints, Hyperparameters], csr_array]
    pseudocount: float = 0.5

    def columns(self, fitted: BaseModels, graph: SongGraph, rows: Ints) -> list[Floats]:
        votes, labels = self.support(fitted, graph, rows), graph.labels
        # A labelled song votes against each label that it lacks, and any song against one it was denied.
        total = (votes @ labels.labelled.astype(np.float32))[:, None] + (votes @ labels.rejected).toarray()
        prior = self.pseudocount * fitted.frequencies
        posterior = ((votes @ labels.has).toarray() + prior) / (total + self.pseudocount)
        return [logit(posterior, 1e-4) - logit(fitted.frequencies, 1e-4)]

    def support(self, fitted: BaseModels, graph: SongGraph, rows: Ints) -> csr_array:
        """Return `rows` by songs: how much each song's labels count."""
        return self.voters(graph, rows, fitted.settings)


@dataclass(frozen=True)
class Regression:
    """Ridge regression of all labels on some `features`. A song that lacks the features has only zeros.

    The second column is the first smoothed by a PCA of the labels, which helps where many go together, as
    moods do. With `pooled`, the columns say what is gained by predicting from those features instead, and a
    third lets the stacker trust such a prediction more than one from a song alone.
    """

    features: Callable[[SongGraph, Ints], Floats]
    penalty: float = 1.0
    pooled: Callable[[SongGraph, Ints], Floats] | None = None

    def columns(self, fitted: BaseModels, graph: SongGraph, rows: Ints) -> list[Floats]:
        own = self._predict(fitted, self.features(graph, rows))
        if self.pooled is None:
            return own
        together = self._predict(fitted, self.pooled(graph, rows))
        gains = [pooled - alone for pooled, alone in zip(together, own, strict=True)]
        return [*gains, together[0] * gains[0].any(axis=1, keepdims=True)]

    def support(self, fitted: BaseModels, graph: SongGraph, rows: Ints) -> csr_array:
        """Return `rows` by songs: the labelled songs whose features are most like theirs count most."""
        labelled = np.flatnonzero(graph.labels.labelled)
        labelled = labelled[spread(len(labelled), _TRAINING_SONGS)]
        features = (self.pooled or self.features)(graph, rows)
        likeness = np.zeros((len(rows), len(graph)), np.float32)
        likeness[:, labelled] = np.maximum(features @ self.features(graph, labelled).T, 0) ** 4
        return csr_array(likeness)

    def _predict(self, fitted: BaseModels, features: Floats) -> list[Floats]:
        shift = features @ fitted.coefficients[self.features.__name__]
        smooth = shift + np.float32(fitted.settings.sharing) * (shift @ fitted.axes @ fitted.loadings - shift)
        plain, smooth = (
            _soft_logit(fitted.means + one) - _soft_logit(fitted.means) for one in (shift, smooth)
        )
        return [plain, smooth - plain]


@dataclass(frozen=True)
class Pretrained:
    """Another model's probabilities, against their mean over the library. It learns from no label.

    The second column fades as the label gets examples, so that the stacker can lean on it until then.
    """

    def columns(self, fitted: BaseModels, graph: SongGraph, rows: Ints) -> list[Floats]:
        probabilities = pretrained(graph, rows, fitted.settings)
        ratio = np.nan_to_num(logit(probabilities, 0.005) - logit(fitted.usual_prior, 0.005))
        return [ratio, ratio * (5 / (5 + fitted.examples))]

    def support(self, fitted: BaseModels, graph: SongGraph, rows: Ints) -> csr_array:
        return csr_array((len(rows), len(graph)), dtype=np.float32)


def pretrained(graph: SongGraph, rows: Ints, settings: Hyperparameters) -> Floats:
    """Return `X["prior"]` as songs by labels, with NaN where the model lacks the label or the song."""
    if "prior" not in graph.X or "prior" not in settings.evidence:
        return np.full((len(rows), graph.labels.has.shape[1]), np.nan, np.float32)
    prior, columns = np.asarray(graph.X["prior"][rows], np.float32), settings.prior_columns
    return prior if columns is None else np.where(columns.any(axis=0), np.minimum(prior @ columns, 1), np.nan)


def logit(probabilities: Floats, margin: float) -> Floats:
    """Return the log odds of probabilities that are first kept `margin` away from 0 and 1."""
    kept = np.clip(probabilities, margin, 1 - margin)
    return np.asarray(np.log(kept / (1 - kept)))


def _soft_logit(scores: Floats) -> Floats:
    """Return the logit well inside 0 to 1, continued smoothly outside, where a regression may stray."""
    return np.asarray(np.arcsinh(scores / _SOFTNESS) - np.arcsinh((1 - scores) / _SOFTNESS))


def _training_sample(has: csr_array) -> Ints:
    rarity = (has * (1 / has.sum(axis=0).clip(1))).max(axis=1).toarray().ravel()
    return np.sort(np.argsort(scramble(np.arange(len(rarity))) / rarity)[:_TRAINING_SONGS])


def _ridge(features: Floats, targets: Floats, weights: Floats, penalty: float) -> Floats:
    """Return the coefficients, features by labels."""
    if not features.any():
        return np.zeros((features.shape[1], targets.shape[1]), np.float32)
    from sklearn.linear_model import Ridge

    model = Ridge(penalty, fit_intercept=False, copy_X=False).fit(features, targets, weights)
    return np.asarray(model.coef_, np.float32).reshape(targets.shape[1], -1).T


def _label_axes(targets: Floats, means: Floats) -> tuple[Floats, Floats]:
    """Return the labels' principal axes, and the way back from them in which the weak ones are shrunk."""
    if not len(targets):
        return np.zeros((len(means), 0), np.float32), np.zeros((0, len(means)), np.float32)
    from sklearn.utils.extmath import randomized_svd

    scales = (np.abs(means * (1 - means)) + 0.005) ** 0.25  # so that rare labels count too
    sample = (targets[spread(len(targets), 2 * _SAMPLE)] - means) / scales
    _, strengths, axes = randomized_svd(sample, _LABEL_AXES, n_iter=2, random_state=0)
    return (axes / scales).T, axes * scales * (strengths[:, None] / max(strengths[0], 1e-9)) ** 2
