"""The evaluation sets as arrays. Features are cached on disk until the code that makes them changes."""

import csv
import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from filelock import FileLock
from platformdirs import user_cache_path

from graphtag import loaders
from graphtag.loaders.features import layout

SOURCE = Path(loaders.__file__).parent


@dataclass(frozen=True)
class Dataset:
    """`features` by representation, with one song for each of the `rows` of labels.csv."""

    features: dict[str, np.ndarray]
    rows: list[dict[str, str]]


def load(folder: str | Path, name: str, *, encoder: str | None = None) -> Dataset:
    """The set `moods` or `genres` in `folder`. Naming an encoder adds the representation `encoder`."""
    table = Path(folder) / name / "labels.csv"
    with table.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    paths = [str(table.parent / row["path"]) for row in rows]
    sources = [SOURCE / "decode.py", *sorted((SOURCE / "features").glob("*.py"))]
    features = _cached(cache_path(name, [table, *sources]), lambda: _analysed(paths))
    if encoder:
        path = cache_path(name, [table, SOURCE / "encoder.py"], encoder)
        features |= _cached(path, lambda: _embedded(paths, encoder))
    return Dataset(features, rows)


def label_matrix(rows: list[dict[str, str]], column: str) -> tuple[list[str], np.ndarray]:
    """A column's sorted label names, and which song has which: booleans of shape (songs, labels)."""
    labels = [{value.strip() for value in row[column].split(";")} - {""} for row in rows]
    names = sorted(set().union(*labels))
    return names, np.array([[name in song for name in names] for song in labels])


def cache_path(name: str, inputs: list[Path], setting: str = "") -> Path:
    """Where the arrays that follow from these files are kept."""
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in inputs) + setting.encode())
    return user_cache_path("graphtag") / "benchmarks" / f"{name}-{digest.hexdigest()[:16]}.npz"


def _cached(path: Path, compute: Callable[[], dict[str, np.ndarray]]) -> dict[str, np.ndarray]:
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_suffix(".lock")):
        if not path.exists():
            partial = path.with_suffix(".partial.npz")
            np.savez(partial, **compute())
            partial.replace(path)
    with np.load(path) as arrays:
        return dict(arrays)


def _analysed(paths: list[str]) -> dict[str, np.ndarray]:
    """The features as a library would give them back, after packing."""
    from graphtag.loaders.features.analysis import analyse

    songs = [analyse(path).features for path in paths]
    return {
        name: layout.unpack(name, [layout.pack(name, song[name]) for song in songs]) for name in layout.SHAPES
    }


def _embedded(paths: list[str], encoder: str) -> dict[str, np.ndarray]:
    from graphtag.loaders.audio.encoder import Encoder

    return {"encoder": np.stack(Encoder(encoder).embed(paths))}
