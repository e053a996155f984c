"""Where songs lie relative to each other, learned from a library's sound alone.

`Space.transform` gives these points, each a float32 array with a row a song:

- `timbre`, `rhythm`, `overall`: centred and of unit length, which leaves no song close to everything.
  `neighbours.weight` of an inner product is the similarity of two songs.
- `kernel_features`: coordinates whose inner products approximate a Gaussian kernel (Nyström's method),
  strongest first and with a mean of zero over the library. A linear model on them is a kernel model.
- `remoteness`: one number, the distance from the library's centre, where 1 is typical.
- `signature`: tells recordings apart, and does not depend on the library.
"""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from graphtag.engine.protocol import Bools, Features, Floats
from graphtag.engine.sampling import spread
from graphtag.errors import InputError, NotEnoughDataError

# Principal axes of a matrix, by way of the smaller of its two Gram matrices.


def principal_axes(values: Floats) -> tuple[Floats, Floats]:
    """The sums of squares along the axes, largest first, and the axes as columns. Nothing is centred."""
    if len(values) >= values.shape[1]:
        return eigen(values.T @ values)
    squares, left = eigen(values @ values.T)
    return squares, values.T @ left / np.sqrt(squares)


def eigen(gram: Floats) -> tuple[Floats, Floats]:
    """The eigenvalues that stand out from rounding, largest first, and their vectors as columns."""
    values, vectors = np.linalg.eigh(gram)
    kept = np.flatnonzero(values > np.maximum(1e-6 * values.max(initial=0), 1e-9))[::-1]
    return values[kept], vectors[:, kept]


# A code of a recording that other encodings of it share, whatever else is in the library.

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


SAMPLE = 1500  # songs that a fit reads; they are also the kernel's landmarks
_ASPECTS = ("timbre_", "rhythm_", "tonal_")
_VIEWS = {  # the blocks that each reads, and its dimensions
    "timbre": (("timbre_", "encoder"), 64),
    "rhythm": (("rhythm_",), 32),
    "overall": (("",), 64),
    "kernel": (("",), 192),
}
_BLOCK_AXES = 192
_BASIS = 768
_CLIP = 4.0  # standard deviations
_WHITENING = 0.3  # 0 leaves a block's variances as they are, 1 makes them equal
_VIEW_WHITENING = 0.15
_ENCODER_WEIGHT = 1.0  # against all descriptors together
_STAND_IN_PENALTY = 0.3
_SHARPNESS = 1.5  # the kernel's exponent at the mean squared distance
_GRID = 2.0**11  # on this grid float32 products of unit vectors are exact, whatever the order of summing
_CHUNK = 4096


class Space:
    """`features` maps block names to arrays of songs by values, or is one such array of any features.

    A song may lack a block whose name starts with `encoder`, as a row of NaN. Its other blocks stand in.
    """

    def __init__(self) -> None:
        self._state: dict[str, NDArray[Any]] = {}

    def fit(self, features: Features | Floats) -> Self:
        blocks = _blocks(features)
        count = len(next(iter(blocks.values())))
        if not count:
            raise NotEnoughDataError("There are no songs to learn from. Ingest some first.")
        blocks = {name: block[spread(count, SAMPLE)] for name, block in blocks.items()}
        blocks = {name: block for name, block in blocks.items() if not _lacks(block).all()}
        self._state = {}
        encoders = [name for name in blocks if name.startswith("encoder")]
        for name, block in blocks.items():
            share = _ENCODER_WEIGHT / len(encoders) if name in encoders else 1 / (len(blocks) - len(encoders))
            self._fit_block(name, block[~_lacks(block)], share)
        balanced = self._balanced(blocks, fill=False)
        for name in encoders if len(encoders) < len(blocks) else []:
            self._fit_stand_in(name, balanced)
        balanced = self._balanced(blocks)
        for view, (_, size) in _VIEWS.items():
            whitening = 0 if view == "kernel" else _VIEW_WHITENING
            self._state[f"{view}.axes"] = _whitened_axes(_joined(balanced, view), size, whitening)
        self._fit_kernel(self._kernel_input(balanced))
        return self

    def transform(self, features: Features | Floats) -> dict[str, Floats]:
        blocks = _blocks(features)
        count = len(next(iter(blocks.values())))
        points: dict[str, Floats] = {}
        for start in range(0, max(count, 1), _CHUNK):
            part = self._points({name: block[start : start + _CHUNK] for name, block in blocks.items()})
            points = points or {name: np.empty((count, p.shape[1]), np.float32) for name, p in part.items()}
            for name, values in part.items():
                points[name][start : start + _CHUNK] = values
        return points

    @property
    def blocks(self) -> list[str]:
        """The names of the features that it reads."""
        return sorted(key.removesuffix(".scale") for key in self._state if key.endswith(".scale"))

    def state(self) -> dict[str, NDArray[Any]]:
        """All that was fitted, as float32 arrays."""
        return dict(self._state)

    @classmethod
    def from_state(cls, state: Mapping[str, NDArray[Any]]) -> Self:
        space = cls()
        space._state = dict(state)
        return space

    def _fit_block(self, name: str, block: Floats, share: float) -> None:
        """Standardise a block, even out its variances somewhat, and give it `share` of the total."""
        mean, deviation = block.mean(axis=0, dtype=np.float64), block.std(axis=0, dtype=np.float64)
        varies = deviation > 1e-6 * np.abs(mean)
        self._state[f"{name}.mean"] = mean.astype(np.float32)
        self._state[f"{name}.scale"] = (varies / np.where(varies, deviation, 1)).astype(np.float32)
        axes = _whitened_axes(self._standardised(name, block), _BLOCK_AXES, _WHITENING)
        self._state[f"{name}.axes"] = axes * np.float32(share**0.5)

    def _fit_stand_in(self, name: str, balanced: Features) -> None:
        """A ridge regression of an encoder's block on the descriptors."""
        heard = ~_lacks(balanced[name])
        inputs, targets = _descriptors(balanced)[heard], balanced[name][heard]
        gram = inputs @ inputs.T
        gram[np.diag_indices_from(gram)] += _STAND_IN_PENALTY
        self._state[f"{name}.stand_in"] = inputs.T @ np.linalg.solve(gram, targets)

    def _fit_kernel(self, landmarks: Floats) -> None:
        self._state["kernel.landmarks"] = landmarks
        kernel = _gaussian(landmarks, landmarks)
        self._state["kernel.mean"] = mean = kernel.mean(axis=0)
        variances, axes = np.linalg.eigh(kernel - mean - mean[:, None] + mean.mean())
        kept = np.flatnonzero(variances > 1e-3)[::-1][:_BASIS]
        axes = axes[:, kept] / np.sqrt(variances[kept] * variances.sum() / len(kernel))
        self._state["kernel.basis"] = _at_least_one_column(axes - axes.mean(axis=0))

    def _standardised(self, name: str, block: Floats) -> Floats:
        scores = (block - self._state[f"{name}.mean"]) * self._state[f"{name}.scale"]
        return np.asarray(np.clip(scores, -_CLIP, _CLIP))

    def _balanced(self, blocks: Features, *, fill: bool = True) -> Features:
        balanced = {}
        for name in self.blocks:
            width = len(self._state[f"{name}.scale"])
            if name not in blocks or blocks[name].shape[1] != width:
                raise InputError(
                    f"The space was fitted with {width} values of '{name}' a song. Give the same."
                )
            balanced[name] = self._standardised(name, blocks[name]) @ self._state[f"{name}.axes"]
        for name, block in balanced.items() if fill else ():
            if (lacking := _lacks(block)).any():
                block[lacking] = _descriptors(balanced)[lacking] @ self._state[f"{name}.stand_in"]
        return balanced

    def _kernel_input(self, balanced: Features) -> Floats:
        """Halfway to unit length: outliers come in, and still count as unusual."""
        places = _joined(balanced, "kernel") @ self._state["kernel.axes"]
        return np.asarray(places / np.sqrt(_lengths(places)))

    def _points(self, blocks: Features) -> dict[str, Floats]:
        balanced, points = self._balanced(blocks), {}
        for view in ("timbre", "rhythm", "overall"):
            places = _joined(balanced, view) @ self._state[f"{view}.axes"]
            points[view] = np.round(places / _lengths(places) * _GRID) / _GRID
        kernel = _gaussian(self._kernel_input(balanced), self._state["kernel.landmarks"])
        points["kernel_features"] = (kernel - self._state["kernel.mean"]) @ self._state["kernel.basis"]
        points["remoteness"] = _lengths(_joined(balanced, "kernel"))
        points["signature"] = signature(blocks, points["overall"])
        return points


def _blocks(features: Features | Floats) -> dict[str, Floats]:
    if isinstance(features, Mapping):
        named = {name: features[name] for name in features if name.startswith((*_ASPECTS, "encoder"))}
    else:
        named = {"matrix": features}
    blocks = {name: np.asarray(block, np.float32) for name, block in named.items() if np.ndim(block) == 2}
    if len({len(block) for block in blocks.values()}) != 1:
        raise InputError(
            "Features must be one matrix with a row a song, or such matrices of equal length "
            "named timbre_…, rhythm_…, tonal_… or encoder."
        )
    for name, block in blocks.items():
        may_lack = name.startswith("encoder") and any(other.startswith(_ASPECTS) for other in blocks)
        if not np.isfinite(block[~np.isnan(block).all(axis=1)] if may_lack else block).all():
            raise InputError(f"The features '{name}' hold NaN or infinity. Fill in or leave out those songs.")
    return blocks


def _lacks(block: Floats) -> Bools:
    return np.asarray(np.isnan(block[:, 0]))


def _descriptors(balanced: Features) -> Floats:
    return np.hstack([block for name, block in balanced.items() if not name.startswith("encoder")])


def _joined(balanced: Features, view: str) -> Floats:
    """A view's blocks side by side, or all blocks if it has none of its own."""
    own = [block for name, block in balanced.items() if name.startswith(_VIEWS[view][0])]
    return np.hstack(own or list(balanced.values()))


def _whitened_axes(values: Floats, count: int, whitening: float) -> Floats:
    """Principal axes, scaled to even out their variances and to give a mean squared length of 1."""
    variances, axes = principal_axes(values)
    variances, axes = variances[:count] / len(values), axes[:, :count]
    scales = (variances + 0.01 * variances.sum()) ** (-whitening / 2)
    return _at_least_one_column(axes * scales / np.sqrt(variances @ scales**2))


def _at_least_one_column(axes: Floats) -> Floats:
    """Songs that do not differ at all have no axes."""
    return np.ascontiguousarray(axes if axes.shape[1] else np.zeros((len(axes), 1)), np.float32)


def _lengths(places: Floats) -> Floats:
    return np.asarray(np.maximum(np.linalg.norm(places, axis=1, keepdims=True), 1e-6))


def _gaussian(places: Floats, landmarks: Floats) -> Floats:
    squares = (places**2).sum(axis=1)[:, None] + (landmarks**2).sum(axis=1) - 2 * places @ landmarks.T
    return np.asarray(np.exp(-_SHARPNESS / 2 * squares))
