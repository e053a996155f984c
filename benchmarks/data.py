"""The evaluation sets as arrays. Features are cached on disk until the code that makes them changes."""

import csv
import hashlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import mutagen
import numpy as np
from filelock import FileLock
from platformdirs import user_cache_path

from graphtag import loaders
from graphtag.errors import AudioError
from graphtag.loaders.audio.decode import excerpts
from graphtag.loaders.features import layout
from graphtag.loaders.features.analyser import Analyser
from graphtag.progress import quiet
from graphtag.scanning.encoders import load_yamnet

SOURCE = Path(loaders.__file__).parent
_CODE = [SOURCE / "audio/decode.py", *sorted(SOURCE.glob("features/*.py"))]  # what the features follow from


@dataclass(frozen=True)
class Dataset:
    """`features` by representation, with one song for each of the `rows` of labels.csv."""

    features: dict[str, np.ndarray]
    rows: list[dict[str, str]]


def load(folder: str | Path, name: str, *, encoder: str | None = None) -> Dataset:
    """The set `moods`, `genres` or `collection` in `folder`. `encoder` is as for `graphtag ingest`.

    The collection has no table. Its rows hold the `artist`, `album` and `genres` of its files' own fields.
    """
    rows = rows_of(folder, name)
    paths = [str(Path(folder) / name / row["path"]) for row in rows]
    songs = "\n".join(row["path"] for row in rows)
    yamnet = encoder != "none"
    path = cache_path(name, _CODE, f"{songs}{yamnet}")
    features = _cached(path, lambda: _analysed(paths, yamnet))
    if encoder not in (None, "yamnet", "none"):
        path = cache_path(name, [SOURCE / "audio/encoder.py"], songs + encoder)
        features |= _cached(path, lambda: _embedded(paths, encoder))
    return Dataset(features, rows)


def paper_features(folder: str | Path, name: str) -> dict[str, np.ndarray]:
    """Return the features that the papers' methods read, for the rows that `load` gives."""
    from graphtag.loaders.features import papers

    rows = rows_of(folder, name)

    def analysed() -> dict[str, np.ndarray]:
        songs = [papers.analyse(str(Path(folder) / name / row["path"])) for row in rows]
        return {
            key: layout.unpack(key, [layout.pack(key, song[key]) for song in songs])
            for key in layout.PAPER_SHAPES
        }

    return _cached(cache_path(name, _CODE, "\n".join(["papers", *(row["path"] for row in rows)])), analysed)


def label_matrix(rows: list[dict[str, str]], column: str) -> tuple[list[str], np.ndarray]:
    """A column's sorted label names, and which song has which: booleans of shape (songs, labels)."""
    labels = [{value.strip() for value in row[column].split(";")} - {""} for row in rows]
    names = sorted(set().union(*labels))
    return names, np.array([[name in song for name in names] for song in labels])


def cache_path(name: str, inputs: list[Path], setting: str = "") -> Path:
    """Where the arrays that follow from these files are kept."""
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in inputs) + setting.encode())
    return user_cache_path("graphtag") / "benchmarks" / f"{name}-{digest.hexdigest()[:16]}.npz"


def rows_of(data: str | Path, name: str) -> list[dict[str, str]]:
    """Return a set's labels.csv, or for the collection its files' own fields."""
    folder = Path(data) / name
    if (folder / "labels.csv").exists():
        with (folder / "labels.csv").open(encoding="utf-8", newline="") as file:
            return list(csv.DictReader(file))
    rows = []
    for path in sorted(folder.iterdir()):
        with suppress(AudioError):
            if path.stat().st_size < 20_000:  # A few excerpts hold no sound.
                excerpts(str(path))
            tags = mutagen.File(path, easy=True) or {}
            artist, album, genres = ("; ".join(tags.get(key, [])) for key in ("artist", "album", "genre"))
            rows.append({"path": path.name, "artist": artist, "album": album, "genres": genres})
    return rows


def _cached(path: Path, compute: Callable[[], dict[str, np.ndarray]]) -> dict[str, np.ndarray]:
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_suffix(".lock")):
        if not path.exists():
            partial = path.with_suffix(".partial.npz")
            np.savez(partial, **compute())
            partial.replace(path)
    with np.load(path) as arrays:
        return dict(arrays)


def _analysed(paths: list[str], yamnet: bool) -> dict[str, np.ndarray]:
    """The features as a library would give them back, after packing."""
    listen = Analyser(load_yamnet(quiet) if yamnet else None)
    songs = [listen(path).features for path in paths]
    names = [*layout.SHAPES, *(layout.YAMNET_SHAPES if yamnet else ())]
    return {name: layout.unpack(name, [song[name] for song in songs]) for name in names}


def _embedded(paths: list[str], encoder: str) -> dict[str, np.ndarray]:
    from graphtag.loaders.audio.encoder import Encoder

    return {"encoder": np.stack(list(map(Encoder(encoder).embed, paths)))}
