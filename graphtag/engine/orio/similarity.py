"""The similarities of section 2.3. Each is in [0, 1], and 1 for identical songs.

The vector similarities take non-negative vectors and compare row with row.
"""

from collections.abc import Callable

import numpy as np

from graphtag.engine.protocol import Floats

_TINY = 1e-12


def kl_terms(means: Floats, covariances: Floats) -> Floats:
    """Gaussians as vectors whose inner products give equation 1. See `kl_queries`.

    2 KL(p || q) + d - log(det q / det p) is p's expected squared Mahalanobis distance under q, which is
    linear in p's moments. The first half of a vector holds those moments, the second their coefficients.
    """
    precisions = np.linalg.inv(covariances)
    pulls = np.einsum("nij,nj->ni", precisions, means)
    i, j = np.triu_indices(means.shape[1])
    moments = [covariances[:, i, j] + means[:, i] * means[:, j], means, np.ones((len(means), 1))]
    offsets = (pulls * means).sum(axis=1, keepdims=True) - means.shape[1]
    coefficients = [precisions[:, i, j] * np.where(i == j, 1, 2), -2 * pulls, offsets]
    return np.hstack([*moments, *coefficients]).astype(np.float32)


def kl_queries(terms: Floats) -> Floats:
    """Equation 1, taken both ways: `kl_queries(p) @ q.T` is -(KL(p || q) + KL(q || p))."""
    return np.roll(terms, terms.shape[1] // 2, axis=1) / -2


def one_way_terms(means: Floats, covariances: Floats) -> Floats:
    """`kl_terms` with the log determinants, which cancel only when the divergence is taken both ways."""
    determinants = np.linalg.slogdet(covariances)[1]
    return np.asarray(np.c_[kl_terms(means, covariances), determinants, np.ones(len(means))], np.float32)


def one_way_queries(terms: Floats) -> Floats:
    """Equation 1 as printed: `one_way_queries(p) @ q.T` is -KL(p || q), for `one_way_terms`."""
    moments = terms[:, : terms.shape[1] // 2 - 1]
    return np.asarray(np.c_[np.zeros_like(moments), moments, terms[:, -1], -terms[:, -2]] / -2)


def kl_similarity(divergence: Floats, gamma: float) -> Floats:
    """Equation 2. It stops short of 0, so that a song unlike any other still has somewhere to go."""
    return np.asarray(np.exp(-np.clip(gamma * divergence, 0, 80)))


def cosine(p: Floats, q: Floats) -> Floats:
    return _share(_dot(p, q), np.sqrt(_dot(p, p) * _dot(q, q)))


def modified_chord(p: Floats, q: Floats) -> Floats:
    """1 less the chord between the two unit vectors, as a share of the longest chord, √2."""
    return 1 - np.sqrt(1 - cosine(p, q))


def euclidean(p: Floats, q: Floats) -> Floats:
    difference: Floats = p - q
    return np.asarray(1 / (1 + np.sqrt(_dot(difference, difference))))


def bray_curtis(p: Floats, q: Floats) -> Floats:
    return _share(2 * _overlap(p, q), (p + q).sum(axis=1))


def ruzicka(p: Floats, q: Floats) -> Floats:
    return _share(_overlap(p, q), np.maximum(p, q).sum(axis=1))


def similarity_ratio(p: Floats, q: Floats) -> Floats:
    return _share(_dot(p, q), _dot(p, p) + _dot(q, q) - _dot(p, q))


def kulczynski(p: Floats, q: Floats) -> Floats:
    """The mean of the overlap's shares of each vector."""
    return (_share(_overlap(p, q), p.sum(axis=1)) + _share(_overlap(p, q), q.sum(axis=1))) / 2


def discrete_kl(p: Floats, q: Floats) -> Floats:
    """Equation 2 with a gamma of 1, on the divergence both ways between the vectors as distributions."""
    p, q = ((v + 1e-6) / (v + 1e-6).sum(axis=1, keepdims=True) for v in (p, q))
    return kl_similarity(_dot(p - q, np.log(p / q)), 1)


VECTOR_SIMILARITIES: dict[str, Callable[[Floats, Floats], Floats]] = {
    similarity.__name__: similarity
    for similarity in (
        cosine,
        modified_chord,
        euclidean,
        bray_curtis,
        ruzicka,
        similarity_ratio,
        kulczynski,
        discrete_kl,
    )
}


def _dot(p: Floats, q: Floats) -> Floats:
    return np.asarray(np.einsum("ij,ij->i", p, q))


def _overlap(p: Floats, q: Floats) -> Floats:
    return np.asarray(np.minimum(p, q).sum(axis=1))


def _share(part: Floats, whole: Floats) -> Floats:
    return np.minimum((part + _TINY) / (whole + _TINY), 1)
