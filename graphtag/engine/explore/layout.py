"""A map of the library on which like songs lie together."""

import numpy as np

from graphtag.engine.neighbours import nearest
from graphtag.engine.protocol import Features, Floats
from graphtag.engine.sampling import spread

_ANCHORS = 1500  # songs that t-SNE lays out; the others settle among them
_MARGIN = 0.02


def map_2d(points: Features) -> Floats:
    """Each song's place in the unit square, songs by 2."""
    sounds = np.asarray(points["overall"])
    if len(sounds) < 2:
        return np.full((len(sounds), 2), 0.5, np.float32)
    anchors = spread(len(sounds), _ANCHORS)
    laid_out = _fill_square(_embed(sounds[anchors]))
    places = _settle(sounds, sounds[anchors], laid_out) if len(anchors) < len(sounds) else laid_out
    return _fill_square(places)


def _embed(sounds: Floats) -> Floats:
    from sklearn.manifold import TSNE

    centred = sounds - sounds.mean(axis=0)
    left, sizes, _ = np.linalg.svd(np.pad(centred, ((0, 0), (0, 1))), full_matrices=False)
    principal = left[:, :2] * sizes[:2]
    if len(sounds) < 10:
        return np.asarray(principal)
    perplexity = min(30, len(sounds) / 4)
    tsne = TSNE(perplexity=perplexity, init=1e-4 * left[:, :2], max_iter=400, angle=0.8, random_state=0)
    return np.asarray(tsne.fit_transform(sounds))


def _settle(sounds: Floats, anchors: Floats, places: Floats) -> Floats:
    """Put each song amid its nearest anchors. Those far off on the map count less, so gaps stay clear."""
    near = nearest(sounds, anchors, 10)
    pull = (near.weights / near.weights[:, :1]) ** 12
    around = places[near.rows]
    at = around[:, 0]
    for _ in range(2):
        weights = pull / (1 + ((around - at[:, None]) ** 2).sum(axis=2) / 0.06**2)
        at = np.einsum("ij,ijk->ik", weights / weights.sum(axis=1, keepdims=True), around)
    return at


def _fill_square(places: Floats) -> Floats:
    low, high = places.min(axis=0), places.max(axis=0)
    scale = (1 - 2 * _MARGIN) / max(float((high - low).max()), 1e-12)
    return np.asarray(0.5 + (places - (low + high) / 2) * scale, np.float32)
