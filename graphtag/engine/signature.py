"""A short code of a recording that other encodings of it share."""

import numpy as np

from graphtag.engine.protocol import Features, Floats
from graphtag.engine.sampling import scramble

_LENGTH = 64


def signature(blocks: Features) -> Floats:
    """Unit vectors, songs by 64, whose inner products fall with the distance between raw descriptors."""
    raw = np.hstack([blocks[name] for name in sorted(blocks) if name != "encoder"] or [blocks["encoder"]])
    signs = scramble(np.arange(raw.shape[1] * _LENGTH // 2)).reshape(-1, _LENGTH // 2) % 2 * 2 - 1
    phases = raw @ (signs / raw.shape[1] ** 0.5).astype(np.float32) * 2
    return np.hstack([np.cos(phases), np.sin(phases)]) * np.float32((2 / _LENGTH) ** 0.5)
