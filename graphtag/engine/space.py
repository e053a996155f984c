"""An unsupervised embedding of songs: blockwise PCA with partial whitening, and Nyström kernel features.

`Space.transform` returns these points, each a float32 array with a row for each song:

- `timbre`, `rhythm`, `overall`: centred and of unit length, which keeps any song from being a hub.
  `neighbours.weight` of an inner product is the similarity of two songs.
- `kernel_features`: coordinates whose inner products approximate a Gaussian kernel, strongest first and
  with a mean of zero over the library. A linear model on them is a kernel model.
- `remoteness`: one number, the distance from the library's centre, where 1 is typical.
- `signature`: a fingerprint that tells recordings apart, and does not depend on the library.
"""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from graphtag.engine.protocol import Bools, Features, Floats
from graphtag.engine.sampling import batches, even_sample
from graphtag.errors import InputError, NotEnoughDataError

SAMPLE = 1500  # songs that a fit reads; they are also the kernel's landmarks
_ASPECTS = ("timbre_", "rhythm_", "tonal_")
_VIEWS = {  # the blocks that each reads, and its dimensions
    "timbre": (("timbre_", "encoder"), 64),
    "rhythm": (("rhythm_",), 32),
    "overall": (("",), 64),
    "kernel": (("",), 192),
}
_BLOCK_AXES = 192  # the most principal components of a block
_KERNEL_FEATURES = 768
_CLIP = 4.0  # standard deviations
_WHITENING = 0.3  # 0 leaves a block's variances as they are, 1 makes them equal
_VIEW_WHITENING = 0.15
_ENCODER_WEIGHT = 1.0  # against all descriptors together
_IMPUTATION_PENALTY = 0.3
_SHARPNESS = 1.5  # the kernel's exponent at the mean squared distance
_GRID = 2.0**11  # on this grid float32 products of unit vectors are exact, whatever the order of summing
_CHUNK = 4096  # songs transformed at once

# A signature is made of the descriptors that codecs disturb least. Each has the root mean square difference
# at which the closest different songs lie, which must be measured again if the descriptor changes.
_RADII = {"tonal_harmony": 0.05, "tonal_mode": 0.025, "rhythm_fluctuation": 0.42, "timbre_balance": 0.2}
_TOLERANCE = 0.6  # the share of those radii within which two songs are one recording
_FALLBACK_SCALE = 100  # Without those descriptors, only songs at the same point are one recording.


class Space:
    """A transformer from blocks of features to the points that the default method and `explore` use.

    The features are one array of songs by values, or a mapping of such blocks whose names start with
    `timbre_`, `rhythm_`, `tonal_` or `encoder`. The first three kinds, the descriptors, get equal weight,
    and the encoders together weigh as much as all of them. A song may lack an encoder's block, as a row of
    NaN, which is then imputed from its descriptors.

    Example:
        >>> rng = np.random.default_rng(0)
        >>> features = {"timbre_mine": rng.normal(size=(50, 12)), "rhythm_mine": rng.normal(size=(50, 6))}
        >>> Space().fit(features).transform(features)["timbre"].shape
        (50, 12)
    """

    def __init__(self) -> None:
        self._state: dict[str, NDArray[Any]] = {}

    def fit(self, features: Features | Floats) -> Self:
        """Fit the space on an even sample of the songs."""
        blocks = _blocks(features)
        count = len(next(iter(blocks.values())))
        if not count:
            raise NotEnoughDataError("There are no songs to learn from. Ingest some first.")
        blocks = {name: block[even_sample(count, SAMPLE)] for name, block in blocks.items()}
        blocks = {name: block for name, block in blocks.items() if not _missing(block).all()}
        self._state = {}
        encoders = [name for name in blocks if name.startswith("encoder")]
        for name, block in blocks.items():
            share = _ENCODER_WEIGHT / len(encoders) if name in encoders else 1 / (len(blocks) - len(encoders))
            self._fit_block(name, block[~_missing(block)], share)
        balanced = self._balanced(blocks, fill=False)
        if len(encoders) < len(blocks):
            for name in encoders:
                self._fit_imputer(name, balanced)
        balanced = self._balanced(blocks)
        for view, (_, size) in _VIEWS.items():
            whitening = 0 if view == "kernel" else _VIEW_WHITENING
            self._state[f"{view}.axes"] = _whitened_axes(_view_blocks(balanced, view), size, whitening)
        self._fit_kernel(self._kernel_input(balanced))
        return self

    def transform(self, features: Features | Floats) -> dict[str, Floats]:
        """Return the songs' points by name. The module's docstring lists them."""
        blocks = _blocks(features)
        count = len(next(iter(blocks.values())))
        points: dict[str, Floats] = {}
        for batch in batches(max(count, 1), _CHUNK):
            part = self._points({name: block[batch] for name, block in blocks.items()})
            points = points or {name: np.empty((count, p.shape[1]), np.float32) for name, p in part.items()}
            for name, values in part.items():
                points[name][batch] = values
        return points

    @property
    def blocks(self) -> list[str]:
        """The names of the blocks that the space reads."""
        return sorted(key.removesuffix(".scale") for key in self._state if key.endswith(".scale"))

    def state(self) -> dict[str, NDArray[Any]]:
        """Return the fitted parameters, as float32 arrays that `from_state` takes."""
        return dict(self._state)

    @classmethod
    def from_state(cls, state: Mapping[str, NDArray[Any]]) -> Self:
        space = cls()
        space._state = dict(state)
        return space

    def _fit_block(self, name: str, block: Floats, share: float) -> None:
        """Standardise a block, whiten it partly, and give it `share` of the total variance."""
        mean, deviation = block.mean(axis=0, dtype=np.float64), block.std(axis=0, dtype=np.float64)
        varies = deviation > 1e-6 * np.abs(mean)
        self._state[f"{name}.mean"] = mean.astype(np.float32)
        self._state[f"{name}.scale"] = (varies / np.where(varies, deviation, 1)).astype(np.float32)
        axes = _whitened_axes(self._standardised(name, block), _BLOCK_AXES, _WHITENING)
        self._state[f"{name}.axes"] = axes * np.float32(share**0.5)

    def _fit_imputer(self, name: str, balanced: Features) -> None:
        """Fit a kernel ridge regression of an encoder's block on the descriptors."""
        present = ~_missing(balanced[name])
        inputs, targets = _descriptors(balanced)[present], balanced[name][present]
        gram = inputs @ inputs.T
        gram[np.diag_indices_from(gram)] += _IMPUTATION_PENALTY
        self._state[f"{name}.stand_in"] = inputs.T @ np.linalg.solve(gram, targets)

    def _fit_kernel(self, landmarks: Floats) -> None:
        """Fit a kernel PCA on the landmarks."""
        self._state["kernel.landmarks"] = landmarks
        kernel = _gaussian(landmarks, landmarks)
        self._state["kernel.mean"] = mean = kernel.mean(axis=0)
        variances, axes = np.linalg.eigh(kernel - mean - mean[:, None] + mean.mean())
        kept = np.flatnonzero(variances > 1e-3)[::-1][:_KERNEL_FEATURES]
        axes = axes[:, kept] / np.sqrt(variances[kept] * variances.sum() / len(kernel))
        self._state["kernel.basis"] = _at_least_one_column(axes - axes.mean(axis=0))

    def _standardised(self, name: str, block: Floats) -> Floats:
        scores = (block - self._state[f"{name}.mean"]) * self._state[f"{name}.scale"]
        return np.asarray(np.clip(scores, -_CLIP, _CLIP))

    def _balanced(self, blocks: Features, *, fill: bool = True) -> Features:
        """Return each block's weighted principal components. With `fill`, impute the missing ones."""
        balanced = {}
        for name in self.blocks:
            width = len(self._state[f"{name}.scale"])
            if name not in blocks or blocks[name].shape[1] != width:
                raise InputError(
                    f"The space was fitted with {width} values of '{name}' for each song. Give as many."
                )
            balanced[name] = self._standardised(name, blocks[name]) @ self._state[f"{name}.axes"]
        for name, block in balanced.items():
            if fill and (lacking := _missing(block)).any():
                block[lacking] = _descriptors(balanced)[lacking] @ self._state[f"{name}.stand_in"]
        return balanced

    def _kernel_input(self, balanced: Features) -> Floats:
        """Return the kernel's view, scaled halfway to unit length: outliers come in but stay unusual."""
        projected = _view_blocks(balanced, "kernel") @ self._state["kernel.axes"]
        return np.asarray(projected / np.sqrt(_lengths(projected)))

    def _points(self, blocks: Features) -> dict[str, Floats]:
        balanced, points = self._balanced(blocks), {}
        for view in ("timbre", "rhythm", "overall"):
            projected = _view_blocks(balanced, view) @ self._state[f"{view}.axes"]
            points[view] = np.round(projected / _lengths(projected) * _GRID) / _GRID
        kernel = _gaussian(self._kernel_input(balanced), self._state["kernel.landmarks"])
        points["kernel_features"] = (kernel - self._state["kernel.mean"]) @ self._state["kernel.basis"]
        points["remoteness"] = _lengths(_view_blocks(balanced, "kernel"))
        points["signature"] = _signature(blocks, points["overall"])
        return points


def _blocks(features: Features | Floats) -> dict[str, Floats]:
    """Return the features as float32 blocks by name, after checking them."""
    if isinstance(features, Mapping):
        named = {name: features[name] for name in features if name.startswith((*_ASPECTS, "encoder"))}
    else:
        named = {"matrix": features}
    blocks = {name: np.asarray(block, np.float32) for name, block in named.items() if np.ndim(block) == 2}
    if len({len(block) for block in blocks.values()}) != 1:
        raise InputError(
            "Features must be one matrix with a row for each song, or such matrices of equal length "
            "named timbre_…, rhythm_…, tonal_… or encoder."
        )
    for name, block in blocks.items():
        may_lack = name.startswith("encoder") and any(other.startswith(_ASPECTS) for other in blocks)
        if not np.isfinite(block[~np.isnan(block).all(axis=1)] if may_lack else block).all():
            raise InputError(f"The features '{name}' hold NaN or infinity. Fill in or leave out those songs.")
    return blocks


def _signature(blocks: Features, overall: Floats) -> Floats:
    """Return points that lie within 1 of each other only for encodings of the same recording."""
    if not _RADII.keys() <= blocks.keys():
        return overall * _FALLBACK_SCALE
    parts = [blocks[name] / (radius * blocks[name].shape[1] ** 0.5) for name, radius in _RADII.items()]
    return np.asarray(np.hstack(parts) / (_TOLERANCE * len(parts) ** 0.5))


def _missing(block: Floats) -> Bools:
    return np.asarray(np.isnan(block[:, 0]))


def _descriptors(balanced: Features) -> Floats:
    return np.hstack([block for name, block in balanced.items() if not name.startswith("encoder")])


def _view_blocks(balanced: Features, view: str) -> Floats:
    """Return a view's blocks side by side, or all blocks if it has none of its own."""
    own = [block for name, block in balanced.items() if name.startswith(_VIEWS[view][0])]
    return np.hstack(own or list(balanced.values()))


def _whitened_axes(values: Floats, count: int, whitening: float) -> Floats:
    """Return principal axes, scaled to even out their variances and to give a mean squared length of 1."""
    variances, axes = _principal_axes(values)
    variances, axes = variances[:count] / len(values), axes[:, :count]
    scales = (variances + 0.01 * variances.sum()) ** (-whitening / 2)
    return _at_least_one_column(axes * scales / np.sqrt(variances @ scales**2))


def _principal_axes(values: Floats) -> tuple[Floats, Floats]:
    """Return the sums of squares along the uncentred principal axes, largest first, and the axes as columns.

    It decomposes the smaller of the two Gram matrices, and drops the axes that are only rounding error.
    """
    is_tall = len(values) >= values.shape[1]
    squares, vectors = np.linalg.eigh(values.T @ values if is_tall else values @ values.T)
    kept = np.flatnonzero(squares > np.maximum(1e-6 * squares.max(initial=0), 1e-9))[::-1]
    squares, vectors = squares[kept], vectors[:, kept]
    return squares, vectors if is_tall else values.T @ vectors / np.sqrt(squares)


def _at_least_one_column(axes: Floats) -> Floats:
    """Return the axes, or one column of zeros if the songs do not differ at all and so have none."""
    return np.ascontiguousarray(axes if axes.shape[1] else np.zeros((len(axes), 1)), np.float32)


def _lengths(vectors: Floats) -> Floats:
    return np.asarray(np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-6))


def _gaussian(vectors: Floats, landmarks: Floats) -> Floats:
    squares = (vectors**2).sum(axis=1)[:, None] + (landmarks**2).sum(axis=1) - 2 * vectors @ landmarks.T
    return np.asarray(np.exp(-_SHARPNESS / 2 * squares))
