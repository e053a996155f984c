"""The three kinds of base model: a vote of related songs, a ridge regression and a pretrained model.

Each has two methods:

- `columns` returns its input to the stacker, as arrays of songs by labels. A column is a log odds ratio: how
  much likelier the evidence makes a label than its frequency does. Where the evidence is absent it is 0.
- `support` returns a sparse matrix of the given rows by all songs: how much each song's labels counted.
"""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy.sparse import csr_array

from graphtag.engine.best.graph import SongGraph
from graphtag.engine.best.stacking import logistic
from graphtag.engine.hierarchy import top_down
from graphtag.engine.protocol import Floats, Ints, Parents, StyleMeanings
from graphtag.engine.sampling import even_sample, group_sizes, pseudo_random

_TRAINING_SONGS = 12_000  # the most that a regression is fitted on
_CROWDING = 0.02  # see `_song_weights`
_REJECTED = -0.5  # a regression's target for a rejected label, where a missing one is 0
_LABEL_COMPONENTS = 24  # of the labels' PCA
_SOFTNESS = 0.05  # how near to 0 and 1 `_soft_logit` departs from the logit
_STYLE_SLOPE, _NEUTRAL_ROOT = 5.0, 0.3  # turn the root of a share of styles into log odds for the stacker
# `zero_shot` weights the pretrained model's log odds and the logarithm of the share of styles by these.
_EAR_WEIGHT, _SHARE_WEIGHT, _OFFSET = 0.4, 0.86, 2.3
_SHARE_FLOOR = 0.03  # is added to a share, since no source lists all that an artist plays
_UNHEARD = 0.1  # stands in for the pretrained model's probability where it has none
_SUBGENRE = 0.95  # the probability of a subgenre, given its parent, if it has all the parent's styles
_SAMPLE = 1000  # songs from which a mean over the library is estimated


class Hyperparameters(Protocol):
    """The settings of a `GraphLabeller`."""

    parents: Parents | None
    min_score: float
    penalty: float
    sharing: float
    edges: Collection[str]
    evidence: Collection[str]
    prior_columns: Floats | None
    style_meanings: StyleMeanings | None


FeatureFunction = Callable[[SongGraph, Ints, Hyperparameters], Floats]


class BaseModels:
    """The fitted parameters of all base models. None belongs to a song, so they suit any subgraph."""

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
        sample = _training_sample(has)
        weights = _song_weights(sizes[sample], _CROWDING)
        targets = (has[sample] + _REJECTED * graph.labels.rejected[rows[sample]]).toarray()
        self.means = ((weights @ targets + 0.2) / (weights.sum() + 1)).astype(np.float32)
        for model in models:
            if isinstance(model, Regression) and model.features.__name__ not in self.coefficients:
                features = model.features(graph, rows[sample], settings)
                penalty = model.penalty * settings.penalty
                song_weights = _song_weights(sizes[sample], model.crowding)
                coefficients = _ridge(features, targets - self.means, song_weights, penalty)
                self.coefficients[model.features.__name__] = coefficients
        self.axes, self.loadings = _label_axes(targets, self.means)
        priors = pretrained(graph, even_sample(len(graph), _SAMPLE), settings)
        meanings = settings.style_meanings
        self.named_by_styles = meanings is not None and meanings.under.any(axis=0)  # for each label
        self.mean_prior = np.nansum(priors, axis=0) / np.maximum((~np.isnan(priors)).sum(axis=0), 1)


@dataclass(frozen=True)
class Vote:
    """A weighted vote of related songs, smoothed by a beta prior at the label's frequency.

    `voters` returns songs by songs, the weight of each vote. The prior counts as `pseudocount` votes.
    """

    voters: Callable[[SongGraph, Ints, Hyperparameters], csr_array]
    pseudocount: float = 0.5

    def columns(self, fitted: BaseModels, graph: SongGraph, rows: Ints) -> list[Floats]:
        votes, labels = self.support(fitted, graph, rows), graph.labels
        # A labelled song votes against each label that it lacks, and any song against a rejected one.
        total = (votes @ labels.labelled.astype(np.float32))[:, None] + (votes @ labels.rejected).toarray()
        prior = self.pseudocount * fitted.frequencies
        posterior = ((votes @ labels.has).toarray() + prior) / (total + self.pseudocount)
        return [logit(posterior, 1e-4) - logit(fitted.frequencies, 1e-4)]

    def support(self, fitted: BaseModels, graph: SongGraph, rows: Ints) -> csr_array:
        return self.voters(graph, rows, fitted.settings)


@dataclass(frozen=True)
class Regression:
    """A ridge regression of all labels on some `features`. A song that lacks the features has only zeros.

    The second column is what smoothing by a PCA of the labels adds to the first. That helps where many labels
    go together, as moods do. With `pooled`, the columns hold the gain from predicting from those features
    instead, and a third lets the stacker weight such a prediction higher than one from a song alone.
    """

    features: FeatureFunction
    penalty: float = 1.0
    pooled: FeatureFunction | None = None
    crowding: float = _CROWDING

    def columns(self, fitted: BaseModels, graph: SongGraph, rows: Ints) -> list[Floats]:
        own = self._predict(fitted, self.features(graph, rows, fitted.settings))
        if self.pooled is None:
            return own
        together = self._predict(fitted, self.pooled(graph, rows, fitted.settings))
        gains = [pooled - alone for pooled, alone in zip(together, own, strict=True)]
        return [*gains, together[0] * gains[0].any(axis=1, keepdims=True)]

    def support(self, fitted: BaseModels, graph: SongGraph, rows: Ints) -> csr_array:
        """Weight the labelled songs by the similarity of their features to those of the `rows`."""
        labelled = np.flatnonzero(graph.labels.labelled)
        labelled = labelled[even_sample(len(labelled), _TRAINING_SONGS)]
        features = (self.pooled or self.features)(graph, rows, fitted.settings)
        similarity = np.zeros((len(rows), len(graph)), np.float32)
        others = self.features(graph, labelled, fitted.settings)
        similarity[:, labelled] = np.maximum(features @ others.T, 0) ** 4
        return csr_array(similarity)

    def _predict(self, fitted: BaseModels, features: Floats) -> list[Floats]:
        shift = features @ fitted.coefficients[self.features.__name__]
        smooth = shift + np.float32(fitted.settings.sharing) * (shift @ fitted.axes @ fitted.loadings - shift)
        baseline = _soft_logit(fitted.means)
        plain = _soft_logit(fitted.means + shift) - baseline
        return [plain, _soft_logit(fitted.means + smooth) - baseline - plain]


@dataclass(frozen=True)
class Pretrained:
    """Another model's probabilities, relative to their mean over the library.

    The second column fades as the label gets examples, so that the stacker can rely on it until then.
    """

    def columns(self, fitted: BaseModels, graph: SongGraph, rows: Ints) -> list[Floats]:
        probabilities = pretrained(graph, rows, fitted.settings)
        ratio = np.nan_to_num(logit(probabilities, 0.005) - logit(fitted.mean_prior, 0.005))
        return [ratio, ratio * (5 / (5 + fitted.examples))]

    def support(self, fitted: BaseModels, graph: SongGraph, rows: Ints) -> csr_array:
        return csr_array((len(rows), len(graph)), dtype=np.float32)


@dataclass(frozen=True)
class Styles(Regression):
    """A regression on the artist's styles, and a column that needs no labels: their share under a label."""

    def columns(self, fitted: BaseModels, graph: SongGraph, rows: Ints) -> list[Floats]:
        shares = style_shares(graph, rows, fitted.settings)
        ratio = np.nan_to_num(_STYLE_SLOPE * (np.sqrt(shares) - _NEUTRAL_ROOT))
        return [*super().columns(fitted, graph, rows), ratio * fitted.named_by_styles]


def zero_shot(graph: SongGraph, rows: Ints, settings: Hyperparameters) -> Floats:
    """Return the probabilities that need no labels, or NaN where nothing is known.

    They are the pretrained model's, combined with the artist's styles by a fixed logistic regression. A
    subgenre that the pretrained model lacks takes a part of its parent's probability, by its share of the
    parent's styles. So Death Metal is confident only if the artist plays little other metal.
    """
    heard, shares = pretrained(graph, rows, settings), style_shares(graph, rows, settings)
    if np.isnan(shares).all():
        return heard
    by_ear = _EAR_WEIGHT * logit(np.nan_to_num(heard, nan=_UNHEARD), 0.002)
    values = logistic(by_ear + _SHARE_WEIGHT * np.log(shares + _SHARE_FLOOR) + _OFFSET)
    values = np.where(shares > 0, values, np.minimum(values, np.nan_to_num(heard)))
    tree = settings.parents or []
    for column in top_down(tree):
        if above := list(tree[column]):
            part = _SUBGENRE * np.sqrt(shares[:, [column]] / shares[:, above].clip(1e-6))
            from_parent = (values[:, above] * part).min(axis=1)
            values[:, column] = np.where(np.isnan(heard[:, column]), from_parent, values[:, column])
    return np.asarray(np.where(np.isnan(shares), heard, values), np.float32)


def has_styles(graph: SongGraph, settings: Hyperparameters) -> bool:
    """Return whether the songs have styles, and the model is to use them."""
    return "styles" in graph.X and "styles" in settings.evidence


def style_shares(graph: SongGraph, rows: Ints, settings: Hyperparameters) -> Floats:
    """Return songs by labels: the share of the artist's genres that lie under it, or NaN if none is known."""
    meanings = settings.style_meanings
    if meanings is None or not has_styles(graph, settings):
        return np.full((len(rows), graph.labels.has.shape[1]), np.nan, np.float32)
    weights = graph.styles(rows, len(meanings.is_genre))
    total = (weights @ meanings.is_genre)[:, None]
    return np.asarray((weights @ meanings.under) / np.where(total > 0, total, np.nan), np.float32)


def style_log_odds(graph: SongGraph, song: Ints, column: int, settings: Hyperparameters) -> float:
    """Return what the artist's styles add to the log odds of one song's `zero_shot` probability."""
    heard, both = (model(graph, song, settings)[0, column] for model in (pretrained, zero_shot))
    before, after = logit(np.nan_to_num([heard, both], nan=_UNHEARD), 0.002)
    return float(after - before)


def pretrained(graph: SongGraph, rows: Ints, settings: Hyperparameters) -> Floats:
    """Return `X["prior"]` as songs by labels, with NaN where the model lacks the label or the song."""
    if "prior" not in graph.X or "prior" not in settings.evidence:
        return np.full((len(rows), graph.labels.has.shape[1]), np.nan, np.float32)
    prior, columns = np.asarray(graph.X["prior"][rows], np.float32), settings.prior_columns
    return prior if columns is None else np.where(columns.any(axis=0), np.minimum(prior @ columns, 1), np.nan)


def logit(probabilities: Floats, margin: float) -> Floats:
    """Return the log odds of probabilities, clipped to `margin` away from 0 and 1."""
    clipped = np.clip(probabilities, margin, 1 - margin)
    return np.asarray(np.log(clipped / (1 - clipped)))


def _soft_logit(scores: Floats) -> Floats:
    """Return the logit well inside 0 to 1, continued smoothly outside, where a regression may stray."""
    return np.asarray(np.arcsinh(scores / _SOFTNESS) - np.arcsinh((1 - scores) / _SOFTNESS))


def _song_weights(sizes: Ints, crowding: float) -> Floats:
    """Return weights of songs whose artists have `sizes` songs. At a `crowding` of 1, artists count once."""
    return np.asarray(1 / (1 + crowding * (sizes - 1)))


def _training_sample(has: csr_array) -> Ints:
    """Return the rows to fit the regressions on, preferring songs with rare labels."""
    rarity = (has * (1 / has.sum(axis=0).clip(1))).max(axis=1).toarray().ravel()
    return np.sort(np.argsort(pseudo_random(np.arange(len(rarity))) / rarity)[:_TRAINING_SONGS])


def _ridge(features: Floats, targets: Floats, weights: Floats, penalty: float) -> Floats:
    """Return the coefficients, features by labels."""
    if not features.any():
        return np.zeros((features.shape[1], targets.shape[1]), np.float32)
    from sklearn.linear_model import Ridge

    model = Ridge(penalty, fit_intercept=False, copy_X=False).fit(features, targets, weights)
    return np.asarray(model.coef_, np.float32).reshape(targets.shape[1], -1).T


def _label_axes(targets: Floats, means: Floats) -> tuple[Floats, Floats]:
    """Return the labels' principal axes, and the inverse transform, which shrinks the weak components."""
    if not len(targets):
        return np.zeros((len(means), 0), np.float32), np.zeros((0, len(means)), np.float32)
    from sklearn.utils.extmath import randomized_svd

    scales = (np.abs(means * (1 - means)) + 0.005) ** 0.25  # so that rare labels count too
    sample = (targets[even_sample(len(targets), 2 * _SAMPLE)] - means) / scales
    _, singular_values, axes = randomized_svd(sample, _LABEL_COMPONENTS, n_iter=2, random_state=0)
    shrinkage = (singular_values[:, None] / max(singular_values[0], 1e-9)) ** 2
    return (axes / scales).T, axes * scales * shrinkage
