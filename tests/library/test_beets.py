"""Guesses stay guesses through real beets, with graphtag's plugin and without."""

import os
import subprocess
import sys
import time

import mutagen
import pytest

from graphtag.loaders.labels import split_labels
from graphtag.loaders.tags.metadata import read_metadata
from tests.library.looking import labels_of
from tests.support import ROOT, clip, converted

pytest.importorskip("beets")

# One process runs several commands, since each start of beets costs a second.
RUN = """import shlex, sys
from beets import ui
for line in sys.argv[1:]:
    ui.main(shlex.split(line))
"""


@pytest.fixture
def beet(tmp_path):
    def beet(*commands, plugins="", more=""):
        (tmp_path / "config.yaml").write_text(
            f"directory: {tmp_path / 'music'}\npluginpath: {ROOT / 'beetsplug'}\nplugins: [{plugins}]\n"
            f"import: {{copy: no, autotag: no}}\n{more}\n",
            "utf-8",
        )
        environment = {**os.environ, "BEETSDIR": str(tmp_path)}
        done = subprocess.run(
            [sys.executable, "-c", RUN, *commands], env=environment, capture_output=True, text=True
        )
        assert done.returncode == 0 and "graphtag: " not in done.stderr, done.stderr
        return done.stdout

    return beet


def album(library, tmp_path, **fields):
    """Make three unlabelled songs with confident guesses, beside two labelled ones."""
    for number, genre in enumerate(["House", "Jazz"]):
        clip(tmp_path / "music/labelled" / f"{number}.opus", number, genre=genre, mood="warm")
    folder = tmp_path / "music/album"
    paths = [
        clip(folder / f"{n}.opus", n, title=f"Song {n}", tracknumber=str(n), **fields) for n in (2, 3, 4)
    ]
    paths[1] = converted(paths[1], ".mp3")
    paths[1].with_suffix(".opus").unlink()
    audio = mutagen.File(paths[1], easy=True)
    audio.update(title="Song 3", tracknumber="3", **fields)
    audio.save()
    for path in paths:
        os.utime(path, (1e9, 1e9))  # beets tells a changed file by its time in seconds.
    library.ingest(tmp_path / "music", encoder="none")
    guess_confidently(library)
    return paths


def guess_confidently(library):
    """Two examples are too few for a guess to be chosen, so the confident ones are set here."""
    library.infer_all(top=100)
    library.query(
        "MATCH ()-[r:INFERRED_TAG|INFERRED_GENRE]->(x) SET r.confident = x.name IN ['House', 'warm']"
    )


def labels(library, paths):
    return [name for path in paths for kind in ("genres", "tags") for name in labels_of(library, path, kind)]


def is_marked(fields):
    values = split_labels((*fields.genres, *fields.moods), ";/")
    return sorted(values) == sorted((*fields.guessed_genres, *fields.guessed_tags))


@pytest.mark.parametrize("fields", [{"album": "One", "artist": "Band"}, {}], ids=["album", "folder"])
def test_a_guess_that_beets_spreads_or_brings_back_stays_a_guess(library, beet, tmp_path, fields):
    paths = album(library, tmp_path, **fields)
    beet(f"import {paths[0].parent.as_posix()}")
    library.write(paths[0], apply=True, kind="genres")
    beet("update -M", "write")
    assert [read_metadata(str(path)).genres for path in paths] == [("House",)] * 3
    if not fields:
        library.undo()
        beet("write")
    library.ingest()
    assert labels(library, paths) == []
    if fields:  # The one mark tells a new library about the whole album.
        library.query("MATCH (n) DETACH DELETE n")
        library.close()
        library.ingest(paths[0].parent)
        assert labels(library, paths) == []
    beet("modify -y -M -a genres=Soul")
    library.ingest()
    assert labels(library, paths) == ["Soul"] * 3


def test_ten_rounds_with_the_plugin_turn_no_guess_into_a_label(library, beet, tmp_path):
    paths = album(library, tmp_path, album="One", artist="Band")
    options = {"plugins": "graphtag, scrub", "more": "graphtag: {write_options: --min-score 0}"}
    beet(f"import {paths[0].parent.as_posix()}", **options)
    written = [read_metadata(str(path)) for path in paths]
    assert all(one.genres and "warm" in one.moods and is_marked(one) for one in written)
    assert len(beet(f"ls mood:warm genres:{written[0].genres[0]!r}", **options).splitlines()) == 3

    for number in range(10):
        options["more"] = f"id3v23: {'yes' if number % 2 else 'no'}"
        if number == 3:  # beets learns of neither, and puts back nothing.
            library.undo()
            assert "found" not in beet("write", "ls -f found mood:warm", **options)
            assert not any(read_metadata(str(path)).genres for path in paths)
            time.sleep(1)  # Only a file of a later second makes `update` spread its genre over the album.
            guess_confidently(library)
            library.write(paths[0], apply=True, min_score=0)
        beet("scrub", "update -M", f"modify -y -M year={2000 + number}", "write -f", **options)
        library.ingest()
        assert labels(library, paths) == []
    last = [read_metadata(str(path)) for path in paths]
    assert all(one.genres and is_marked(one) for one in last)
    assert "warm" in last[0].moods


def test_where_beets_may_not_write_the_guesses_go_into_its_database(library, beet, tmp_path):
    paths = album(library, tmp_path, album="One", artist="Band")
    before = [path.read_bytes() for path in paths]
    options = {"plugins": "graphtag", "more": "graphtag: {write_options: --min-score 0}"}
    beet(f"import --nowrite {paths[0].parent.as_posix()}", **options)
    assert beet("ls -f found mood:warm genres::. graphtag_guesses:warm", **options).split() == ["found"] * 3
    assert [path.read_bytes() for path in paths] == before
