"""Large libraries made from perturbed real features.

A song is a real clip's descriptors moved by half the difference between two other clips, and it has the
first clip's labels. Artists have one to twenty albums of 6 to 14 songs, most of them few, and four in five
of an artist's songs come from clips of one genre. A song's file is the start of its clip, so that
scans and the page meet real files. Everything after analysis is the product's own path into Neo4j.
"""

import csv
import hashlib
from pathlib import Path
from unittest import mock

import numpy as np

from benchmarks import data
from graphtag import Library
from graphtag.loaders.examine import ExaminedFile
from graphtag.loaders.features import layout
from graphtag.loaders.features.analyser import PackedAnalysis
from graphtag.loaders.tags.metadata import FileMetadata, read_metadata
from graphtag.store import features as stored_features

KEYS = ("C", "G", "D", "A", "E", "F", "Bb", "Am", "Em", "Bm", "F#m", "Dm", "Gm")


def mixed_features(real: dict[str, np.ndarray], clips: np.ndarray) -> dict:
    """Return the packed features of the first clip, moved by half the difference between two others."""
    return {"version": layout.VERSION, "has_yamnet": True} | _mixed(real, clips)


def _mixed(real: dict[str, np.ndarray], clips: np.ndarray) -> dict[str, bytes]:
    features = {}
    for name, values in real.items():
        own, plus, minus = values[clips]
        # The papers' features and the classes are blended, which keeps a covariance and a score positive.
        is_moved = name in (*layout.DESCRIPTORS, layout.EMBEDDING)
        features[name] = layout.pack(name, own + (plus - minus) / 2 if is_moved else 0.7 * own + 0.3 * plus)
    return features


class Synthetic:
    def __init__(self, data_folder: Path, folder: Path, songs: int) -> None:
        self.real = data.load(data_folder, "moods")
        self._clips = data_folder / "moods"
        self._slots = read_metadata(str(self._clips / self.real.rows[0]["path"])).slots
        self.music = folder / "music"
        chance = np.random.default_rng(0)
        self._albums = np.repeat(np.arange(songs), chance.integers(6, 15, songs))[:songs]
        self._artists = np.repeat(np.arange(songs), chance.zipf(2, songs).clip(max=20))[self._albums]
        self._parents = chance.integers(len(self.real.rows), size=(songs, 3))
        genres = np.array([row["genres"].split(";")[0] for row in self.real.rows])
        usual = chance.choice(genres, songs)[self._artists]
        typical = chance.random(songs) < 0.8
        for genre in np.unique(genres):
            rows = np.flatnonzero(typical & (usual == genre))
            self._parents[rows, 0] = chance.choice(np.flatnonzero(genres == genre), len(rows))
        self._turns = np.random.default_rng(1).random(songs)[self._albums]  # the lowest are labelled first
        self._turns[-1000 if songs > 2000 else -300 :] = 1  # These are kept for questions.
        self.paths = [self.music / f"{album:05}" / f"{n:06}.mp3" for n, album in enumerate(self._albums)]
        self.labelled = self.paths[self._turns.argmin()]

    def make_files(self) -> None:
        """Give each song a file with the first second or two of its clip, which a browser can play."""
        openings = [(self._clips / row["path"]).read_bytes()[:8000] for row in self.real.rows]
        for path, (clip, _, _) in zip(self.paths, self._parents, strict=True):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(openings[clip])

    def store(self, library: Library) -> None:
        """Ingest the songs with no analysis and no edges: what the single writer does."""

        def analysed(function, paths, **options):
            return ((path, self._examined(int(Path(path).stem))) for path in paths)

        with (
            mock.patch("graphtag.scanning.intake.map_isolated", analysed),
            mock.patch("graphtag.inference.linking.link_all"),
        ):
            library.ingest(self.music)

    def store_paper_features(self, library: Library) -> None:
        """Give every song the papers' features, with no analysis. Its file is not what its id says."""
        real, songs = data.paper_features(self._clips.parent, "moods"), len(self.paths)
        for batch in library._ws.batches("Storing the papers' features", range(songs), songs, 500):
            with library._ws.db.transaction() as tx:
                stored_features.update(tx, {_id(n): _mixed(real, self._parents[n]) for n in batch})

    def write_labels(self, table: Path, share: float, *, many: int = 0) -> None:
        """Label a share of the albums, all over the library. With `many`, there are so many of each kind."""
        chosen = self._turns < share
        with table.open("w", encoding="utf-8", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(["path", "tags", "genres"])
            for place, number in enumerate(np.flatnonzero(chosen)):
                row = self.real.rows[self._parents[number, 0]]
                made_up = [f"tag {place % many}", f"genre {place // 2 % many}"] if many else None
                writer.writerow([self.paths[number], *(made_up or [row["tags"], row["genres"]])])

    def write_artist_table(self, table: Path, artists: int) -> None:
        """List three styles for each of so many artists. The library's own come first."""
        with (self._clips.parent / "artist-genres" / "everynoise.csv").open(encoding="utf-8") as file:
            styles = [row["genre"] for row in csv.DictReader(file)]
        picks = np.random.default_rng(2).integers(len(styles), size=(artists, 3))
        with table.open("w", encoding="utf-8", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(["artist", "genre"])
            writer.writerows([f"Artist {n}", styles[pick]] for n, three in enumerate(picks) for pick in three)

    def _examined(self, number: int) -> ExaminedFile:
        features = mixed_features(self.real.features, self._parents[number])
        album = self._albums[number]
        fields = FileMetadata(
            title=f"Song {number}",
            artist=f"Artist {self._artists[number]}",
            album=f"Album {album}",
            attributes={"year": (str(1960 + album % 65),)},
            slots=self._slots,
        )
        estimates = {"bpm": 60.0 + number % 120, "key": KEYS[number % len(KEYS)], "energy": 1 + number % 10}
        return ExaminedFile(_id(number), fields, PackedAnalysis(30.0, estimates, features))


def _id(number: int) -> str:
    return hashlib.sha256(b"%d" % number).hexdigest()[:12]
