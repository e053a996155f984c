"""A code of a recording that other encodings of it share, whatever else is in the library."""

import numpy as np

from graphtag.engine.protocol import Features, Floats

# The descriptors that codecs disturb least, each with the root mean square difference at which the
# closest different songs lie. A change to one of these descriptors needs its number measured again.
_RADII = {"tonal_harmony": 0.05, "tonal_mode": 0.025, "rhythm_fluctuation": 0.42, "timbre_balance": 0.2}
_TOLERANCE = 0.6  # of those radii
_EXACTING = 100


def signature(blocks: Features, overall: Floats) -> Floats:
    """Points that lie within 1 of each other only for encodings of one recording.

    With features other than graphtag's own, only songs at one place `overall` are the same.
    """
    if not _RADII.keys() <= blocks.keys():
        return overall * _EXACTING
    parts = [blocks[name] / (radius * blocks[name].shape[1] ** 0.5) for name, radius in _RADII.items()]
    return np.asarray(np.hstack(parts) / (_TOLERANCE * len(parts) ** 0.5))
