"""Incremental updates of the cache give the same results as a rebuild.

They only happen in large libraries, so a small one is treated as large.
"""

import shutil

import pytest

from graphtag import Library
from graphtag.inference import catalogue
from graphtag.store import artists
from tests.support import clip, retag


@pytest.fixture
def music(library, tmp_path, monkeypatch):
    monkeypatch.setattr(catalogue, "SMALL", 0)
    add(tmp_path / "music", range(30))
    library.ingest(tmp_path / "music")
    library.infer_all()
    return tmp_path / "music"


def add(music, numbers):
    for n in numbers:
        labels = {"mood": "ab"[n % 2], "genre": ["Jazz", "Rock", "Folk"][n % 3]} if n % 4 else {}
        clip(music / f"{n}.opus", n, artist=f"Artist {n % 7}", album=f"Album {n % 7}", **labels)


def scores(guesses):
    return {(one.song.id, g.name): g.score for one in guesses for g in (*one.tags, *one.genres)}


def results(library, song):
    return scores(library.infer_all(top=0, dry_run=True)), [match.song for match in library.similar(song)]


def assert_same_without_the_cache(library, song):
    kept = results(library, song)
    shutil.rmtree(library._ws.cache.folder)
    with Library() as fresh:
        anew = results(fresh, song)
    assert kept == (pytest.approx(anew[0], abs=1e-3), anew[1])


def test_songs_that_come_and_go_give_what_a_fresh_start_does(library, music):
    for numbers in (range(30, 32), range(32, 36)):
        add(music, numbers)
        library.ingest()
        library.infer_all()
    (music / "4.opus").unlink()
    library.ingest()
    library.prune(apply=True)
    assert_same_without_the_cache(library, music / "32.opus")


def test_only_the_new_songs_credits_are_read(library, music, monkeypatch):
    asked, credits = [], artists.credits
    monkeypatch.setattr(
        artists, "credits", lambda db, ids=None, **by: asked.append(ids) or credits(db, ids, **by)
    )
    add(music, [32])
    clip(music / "33.opus", 33, artist="ARTIST 1")
    library.ingest()
    library.infer_all()
    assert [len(ids) for ids in asked] == [2]
    assert_same_without_the_cache(library, music / "32.opus")


@pytest.mark.parametrize("by_hand", [False, True])
def test_an_old_songs_artist_counts_though_songs_were_added(library, music, by_hand):
    if by_hand:
        library.query("MATCH (:Song {title: '8'})-[by:PERFORMED_BY]->() DELETE by")
    else:
        retag(music / "8.opus", artist="Artist 3")
    add(music, [32])
    library.ingest()
    assert_same_without_the_cache(library, music / "32.opus")
