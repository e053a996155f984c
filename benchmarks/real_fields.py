"""Libraries with real people's fields and meaningless sound.

Each song has the artist, album, year and genre of a row in `DATA/libraries`, and the features of an unrelated
clip. Everything after the analysis of the audio is the product's own code.
"""

import csv
import hashlib
from pathlib import Path
from unittest import mock

import numpy as np

from benchmarks import data
from benchmarks.synthetic import mixed_features
from graphtag.loaders.examine import ExaminedFile
from graphtag.loaders.features.analyser import PackedAnalysis
from graphtag.loaders.tags.metadata import FileMetadata

NAMES = "rock-electronic", "dj-house", "indie-itunes", "metal", "ambient-psych"
SONGS = 2500


def rows_of(folder, name, seed):
    """Return about `SONGS` rows of a library, with all the songs of each artist that is drawn."""
    with (folder / "libraries" / f"{name}.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    _, artists, sizes = np.unique(
        [row["albumartist"] or row["artist"] for row in rows], return_inverse=True, return_counts=True
    )
    order = np.random.default_rng(seed).permutation(len(sizes))
    drawn = np.isin(artists, order[sizes[order].cumsum() - sizes[order] < SONGS])
    return [row for row, kept in zip(rows, drawn, strict=True) if kept]


def ingest(library, folder, rows, music, seed):
    """Make a file in `music` for each row, with a folder for each album, and scan them."""
    clips = data.load(folder, "moods")
    parents = np.random.default_rng(seed).integers(len(clips.rows), size=(len(rows), 3))
    for number, row in enumerate(rows):
        path = music / _id(row["albumartist"] or row["artist"], row["album"]) / f"{number}.mp3"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(str(number))

    def examined(number):
        row = rows[number]
        fields = FileMetadata(
            **{name: row[name] or None for name in ("title", "artist", "album")},
            album_artist=row["albumartist"] or None,
            genres=(row["genre"],) if row["genre"] else (),
            attributes={"year": (row["year"],)},
        )
        return ExaminedFile(
            _id(number), fields, PackedAnalysis(30.0, {}, mixed_features(clips.features, parents[number]))
        )

    def analysed(function, paths, **options):
        return ((path, examined(int(Path(path).stem))) for path in paths)

    with mock.patch("graphtag.scanning.intake.map_isolated", analysed):
        library.ingest(music)


def _id(*parts):
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:12]
