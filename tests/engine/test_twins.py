"""Real music through real codecs: these fail if a descriptor changes under the signature."""

import numpy as np
import pytest

from graphtag.engine.explore import duplicate_matrix, duplicate_neighbours
from graphtag.engine.neighbours import relink
from graphtag.loaders.audio.decode import excerpts
from graphtag.loaders.features.analysis import analyse
from graphtag.loaders.features.layout import DESCRIPTORS
from tests.audio.sounds import RATE, write
from tests.engine.libraries import placed
from tests.support import EXAMPLES

FORMATS = "flac", "mp3", "m4a"


@pytest.fixture(scope="module")
def analysed(tmp_path_factory):
    """Twelve songs of one album, and the first three of them in three encodings each."""
    folder, album = tmp_path_factory.mktemp("twins"), sorted((EXAMPLES / "audio").glob("lupus*"))[:12]
    copies = []
    for song in album[:3]:
        sound = excerpts(str(song), rate=RATE).samples[:2].ravel()
        for suffix in FORMATS:
            copies.append(folder / f"{song.stem}.{suffix}")
            write(copies[-1], sound)
    return [analyse(str(path)).features for path in [*copies, *album[3:]]]


def points_of(songs):
    return placed({name: np.stack([song[name] for song in songs]) for name in DESCRIPTORS})


def test_encodings_are_twins_and_an_albums_songs_are_not(analysed):
    points, rows = points_of(analysed), np.arange(len(analysed))
    recordings = np.where(rows < 9, rows // 3, rows)
    near = relink(points["timbre"], rows, 20)
    assert np.array_equal(
        duplicate_neighbours(points, rows, near),
        (recordings[near.rows] == recordings[:, None]) & (near.rows >= 0),
    )
    assert np.array_equal(duplicate_matrix(points, rows), recordings[:, None] == recordings)


@pytest.mark.parametrize(
    ("rows", "same"), [([0, 1], True), ([0, 1, 2], True), ([0, 3], False), ([0, 3, 9], False)]
)
def test_the_rest_of_the_library_does_not_matter(analysed, rows, same):
    assert duplicate_matrix(points_of([analysed[row] for row in rows]), np.arange(2))[0, 1] == same
