"""Large libraries made from perturbed real features.

A song is a real clip's descriptors moved by half the difference between two other clips, and it has the
first clip's labels. Its file is a hard link to that clip, so that scans and the page meet real files.
Everything after analysis is the product's own path into Neo4j.
"""

import csv
import hashlib
import os
import shutil
from pathlib import Path
from unittest import mock

import numpy as np

from benchmarks import data
from graphtag import Library
from graphtag.loaders.examine import Examined, Sound
from graphtag.loaders.features import layout
from graphtag.loaders.tags.metadata import Fields

SONGS_AN_ALBUM = 10


class Synthetic:
    def __init__(self, data_folder: Path, folder: Path, songs: int) -> None:
        self.real = data.load(data_folder, "moods")
        self._clips = data_folder / "moods"
        self.music = folder / "music"
        self._parents = np.random.default_rng(0).integers(len(self.real.rows), size=(songs, 3))
        self.paths = [self.music / f"{n // SONGS_AN_ALBUM:05}" / f"{n:06}.mp3" for n in range(songs)]

    def make_files(self) -> None:
        originals = self.music.with_name("clips")
        originals.mkdir(parents=True)
        for number, row in enumerate(self.real.rows):
            shutil.copyfile(self._clips / row["path"], originals / str(number))
        for path, (clip, _, _) in zip(self.paths, self._parents, strict=True):
            path.parent.mkdir(parents=True, exist_ok=True)
            os.link(originals / str(clip), path)

    def store(self, library: Library) -> None:
        """Ingest the songs with no analysis and no edges: what the single writer does."""

        def analysed(function, paths, **options):
            return ((path, self._examined(int(Path(path).stem))) for path in paths)

        with (
            mock.patch("graphtag.scanning.intake.map_isolated", analysed),
            mock.patch("graphtag.inference.training.link_all"),
        ):
            library.ingest(self.music)

    def write_labels(self, table: Path, share: float) -> None:
        with table.open("w", encoding="utf-8", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(["path", "tags", "genres"])
            for path, (clip, _, _) in zip(
                self.paths[: round(share * len(self.paths))], self._parents, strict=False
            ):
                writer.writerow([path, self.real.rows[clip]["tags"], self.real.rows[clip]["genres"]])

    def _examined(self, number: int) -> Examined:
        features = {}
        for name, values in self.real.features.items():
            own, plus, minus = values[self._parents[number]]
            # The papers' features are blended instead, which keeps a covariance positive.
            moved = own + (plus - minus) / 2 if name in layout.DESCRIPTORS else 0.7 * own + 0.3 * plus
            features[name] = layout.pack(name, moved)
        album = number // SONGS_AN_ALBUM
        fields = Fields(title=f"Song {number}", artist=f"Artist {album // 2}", album=f"Album {album}")
        id = hashlib.sha256(b"%d" % number).hexdigest()[:12]
        return Examined(id, fields, Sound(30.0, 60.0 + number % 120, features))
