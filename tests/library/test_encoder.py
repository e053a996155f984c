"""A library gains YAMNet at a later scan, and loses nothing without it."""

import logging

from tests.audio.models import YAMNET, needs_yamnet
from tests.library.looking import edges
from tests.support import clip


@needs_yamnet
def test_a_later_scan_adds_yamnet_and_songs_without_it_stay_usable(library, tmp_path, monkeypatch, caplog):
    songs = [
        clip(tmp_path / "music" / f"{n}.opus", 5 * n, genre=["Mine", "Yours", "", ""][n % 4])
        for n in range(8)
    ]
    monkeypatch.setenv("GRAPHTAG_MODELS", str(tmp_path))
    with caplog.at_level(logging.WARNING, "graphtag"):
        library.ingest(tmp_path / "music", jobs=1)
        assert library.ingest(jobs=1).unchanged == 8
    assert caplog.text.count("YAMNet is not available") == 1
    plain = edges(library, "SIMILAR_TIMBRE")
    assert library.status().encoder is None

    monkeypatch.setenv("GRAPHTAG_MODELS", str(YAMNET.parent))
    away = library.song(songs[2]).id
    songs[2].rename(tmp_path / "away.opus")
    assert library.ingest(jobs=1).reanalysed == 7
    partly = edges(library, "SIMILAR_TIMBRE")
    assert library.status().encoder == "yamnet"
    assert partly != plain
    assert {genre.name for genre in library.infer(away, top=0, dry_run=True).genres} >= {"Mine", "Yours"}
    assert library.infer(songs[3], dry_run=True).tags

    (tmp_path / "away.opus").rename(songs[2])
    assert library.ingest(jobs=1).reanalysed == 1
    assert edges(library, "SIMILAR_TIMBRE") != partly

    assert library.ingest(encoder="none").unchanged == 8
    assert (library.status().encoder, edges(library, "SIMILAR_TIMBRE")) == (None, plain)
