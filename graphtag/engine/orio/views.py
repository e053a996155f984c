"""A feature in the two forms that the model needs: a Gaussian for transitions, a vector for observations.

A feature is "timbre", "rhythm", or the name in `X` of one plain vector a song. Both forms are scaled
by the tagged songs that they are built on.
"""

import numpy as np

from graphtag.engine.orio.similarity import kl_queries, kl_terms, one_way_queries, one_way_terms
from graphtag.engine.protocol import Features, Floats
from graphtag.engine.validation import representation

PAPER_FEATURES = {"timbre": "mfcc_mean", "rhythm": "rhythm_pattern"}
_RIDGE = 1e-3  # of the average variance; silence and pure tones have covariances that do not invert
_CHUNK = 2048


def gaussians(X: Features, feature: str) -> tuple[Floats, Floats]:
    """Timbre over frames, or the Rhythm Pattern's bands over modulation frequencies: means, covariances."""
    if feature == "timbre":
        return representation(X, "mfcc_mean", 2), representation(X, "mfcc_cov", 3)
    # Neighbouring bands are so alike that in single precision the covariance would not stay positive.
    pattern = rhythm_pattern(X).astype(np.float64)
    centred = pattern - pattern.mean(axis=2, keepdims=True)
    return pattern.mean(axis=2), centred @ centred.transpose(0, 2, 1) / pattern.shape[2]


def rhythm_pattern(X: Features) -> Floats:
    """Songs by bands by modulation frequencies: the paper's 118, taken to be all but the two slowest."""
    return representation(X, "rhythm_pattern", 3)[:, :, 2:]


def vectors(X: Features, feature: str) -> Floats:
    """The absolute mean MFCC, or the Rhythm Histogram: the Rhythm Pattern summed over its bands."""
    if feature == "timbre":
        return np.abs(representation(X, "mfcc_mean", 2))
    if feature == "rhythm":
        return np.asarray(rhythm_pattern(X).sum(axis=1))
    return representation(X, feature, 2)


class GaussianView:
    """Songs as vectors such that `queries(terms(p)) @ terms(q).T` is minus their divergence.

    Whitening leaves a divergence as it is, and lets single precision hold it. A plain vector is the
    mean of a Gaussian with the features' own variances, which makes the divergence a squared distance.
    """

    def __init__(self, X: Features, feature: str, symmetric: bool = True) -> None:
        self.feature, self.symmetric = feature, symmetric
        if feature in PAPER_FEATURES:
            means, covariances = gaussians(X, feature)
            variances, axes = np.linalg.eigh(covariances.mean(axis=0, dtype=np.float64))
            self.scale = axes / np.sqrt(np.maximum(variances, 1e-9 * variances.max() + 1e-30))
        else:
            means = vectors(X, feature)
            self.scale = 1 / np.where(np.ptp(means, axis=0) > 0, means.std(axis=0), np.inf)
        self.centre = means.mean(axis=0, dtype=np.float64)

    def queries(self, terms: Floats) -> Floats:
        if self.feature not in PAPER_FEATURES:
            return kl_queries(terms) / (1 if self.symmetric else 2)
        return kl_queries(terms) if self.symmetric else one_way_queries(terms)

    def terms(self, X: Features) -> Floats:
        if self.feature not in PAPER_FEATURES:
            z = (vectors(X, self.feature) - self.centre) * self.scale
            square = (z * z).sum(axis=1, keepdims=True)
            return np.hstack([z, square, -2 * z, np.full_like(square, 2)]).astype(np.float32)
        means, covariances = gaussians(X, self.feature)
        terms = kl_terms if self.symmetric else one_way_terms
        ridge = _RIDGE * np.eye(means.shape[1])
        chunks = (slice(first, first + _CHUNK) for first in range(0, len(means), _CHUNK))
        return np.vstack(
            [
                terms(
                    (means[c] - self.centre) @ self.scale, self.scale.T @ covariances[c] @ self.scale + ridge
                )
                for c in chunks
            ]
        )


class VectorView:
    """Songs as non-negative vectors, in units of their typical distance from the average song.

    A researcher's features may be negative and in any units, so each is first put on its own range.
    """

    def __init__(self, X: Features, feature: str) -> None:
        self.feature = feature
        values = vectors(X, feature)
        plain = feature not in PAPER_FEATURES
        self.floor = values.min(axis=0) if plain else np.zeros(values.shape[1], np.float32)
        ranges = np.where(np.ptp(values, axis=0) > 0, np.ptp(values, axis=0), np.inf) if plain else 1
        self.unit = ranges * (np.sqrt((values / ranges).var(axis=0).sum()) or 1)

    def vectors(self, X: Features) -> Floats:
        return np.maximum((vectors(X, self.feature) - self.floor) / self.unit, 0).astype(np.float32)
