"""The papers' features are computed when they are first needed, and then kept."""

import shutil
import sys

import numpy as np
import pytest

from graphtag import Library, trust
from graphtag.errors import GraphtagError, NotEnoughDataError
from graphtag.inference import papers
from graphtag.inference.version import model_version
from graphtag.loaders.features import layout
from tests.audio.models import needs_yamnet
from tests.audio.optional import needs_librosa
from tests.safety.libraries.make import CLIPS as STORED_CLIPS
from tests.safety.libraries.make import HERE
from tests.support import CLIPS, EXAMPLES, clip

pytestmark = needs_librosa
NAMES = list(layout.PAPER_SHAPES)
FIELDS = {
    "a": {"genre": "Jazz", "mood": "warm"},
    "b": {"genre": "Metal", "mood": "cold"},
    "c": {},
    "d": {},
}


@pytest.fixture
def music(library, tmp_path):
    """A scanned folder of two labelled songs and two unlabelled ones."""
    for number, (title, fields) in enumerate(FIELDS.items()):
        clip(tmp_path / "music" / f"{title}.opus", number * 12, title=title, **fields)
    library.ingest(tmp_path / "music", encoder="none", jobs=1)
    return tmp_path / "music"


def having(library, name="mfcc_cov"):
    """Return the titles of the songs that have a stored feature, as one string."""
    query = "MATCH (s:Song)-[:HAS_FEATURES]->(f) WHERE $name IN keys(f) RETURN s.title AS t ORDER BY t"
    return "".join(row["t"] for row in library.query(query, name=name))


def computed_by(action):
    """Run an action on the test's library, and return for how many songs it reported progress."""
    reports = []
    with Library(progress=lambda step, done, total: reports.append((step, done))) as watched:
        action(watched)
    return sum(step == papers._STEP and done > 0 for step, done in reports)


def guess_all(library):
    return library.infer_all(method="papers", dry_run=True)


def test_only_what_is_needed_is_computed_and_only_once(library, music):
    library.infer_all()
    assert [having(library, name) for name in NAMES] == [""] * 8
    assert computed_by(lambda it: it.features(music / "c.opus", names=["beat_instances"])) == 1
    assert having(library) == "c"
    assert computed_by(guess_all) == 3
    assert [having(library, name) for name in NAMES] == ["abcd"] * 8
    assert computed_by(guess_all) == 0
    clip(music / "e.opus", 5, title="e")
    library.ingest()
    assert computed_by(guess_all) == 1
    assert computed_by(lambda it: it.infer_all(method="printed", dry_run=True)) == 5
    assert computed_by(lambda it: it.infer_all(method="printed", dry_run=True)) == 0


def test_a_song_that_was_pruned_and_came_back_gets_them_again(library, music, tmp_path):
    guess_all(library)
    (music / "d.opus").rename(tmp_path / "d.opus")
    library.ingest()
    library.prune(apply=True)
    (tmp_path / "d.opus").rename(music / "d.opus")
    library.ingest()
    assert computed_by(guess_all) == 1


def test_the_default_methods_model_caches_and_guesses_stay_current(library, music):
    def state():
        (row,) = library.query("MATCH (l:Graphtag) RETURN l.model_version AS stored")
        cached = {path.name for path in library._ws.cache.folder.iterdir()}
        return row["stored"], model_version(library._ws), cached

    library.infer_all()
    before = state()
    library.features(names=NAMES)
    assert having(library) == "abcd"
    assert state() == before
    library.infer_all()
    assert state() == before
    assert library.ingest().reanalysed == 0


def test_ctrl_c_loses_nothing(library, music, monkeypatch):
    def interrupt(step, done, total):
        if step == papers._STEP and done == 3:
            assert len(having(library)) == 2  # the first batch
            raise KeyboardInterrupt

    monkeypatch.setattr(papers, "_BATCH", 2)
    with Library(progress=interrupt) as interrupted, pytest.raises(KeyboardInterrupt):
        guess_all(interrupted)
    assert computed_by(guess_all) == 1


@needs_yamnet
def test_features_outlast_a_new_encoder_a_backup_and_the_files(library, music, tmp_path):
    before = library.features(names=NAMES).X
    assert library.ingest(encoder="yamnet").reanalysed == 4
    library.export(tmp_path / "backup.graphtag")
    shutil.rmtree(music)
    library.restore(tmp_path / "backup.graphtag", replace=True)
    assert library.features(names=NAMES).X.tobytes() == before.tobytes()
    assert [guess.song.title for guess in guess_all(library)] == ["c", "d"]


def test_a_song_with_neither_file_nor_features_is_left_out_until_it_is_back(library, music, tmp_path, caplog):
    for title in "bd":
        (music / f"{title}.opus").rename(tmp_path / f"{title}.opus")
    (guess,) = guess_all(library)
    assert (guess.song.title, [one.name for one in (*guess.genres, *guess.tags)]) == ("c", ["Jazz", "warm"])
    assert caplog.text.count("Left out songs that lack the papers' features (2 in all)") == 1
    assert len(library.features(names=NAMES).ids) == 2
    (away,) = (found.song for found in library.find() if found.song.title == "d")
    for ask in (library.infer, library.explain):
        with pytest.raises(NotEnoughDataError, match="- d: Its file is not there"):
            ask(away, method="papers")
    with pytest.raises(NotEnoughDataError, match="- d: Its file is not there"):
        library.features(away, names=NAMES)
    for title in "bd":
        (tmp_path / f"{title}.opus").rename(music / f"{title}.opus")
    assert len(guess_all(library)) == 2
    scores = {one.name: one.score for one in library.infer(away, method="papers", top=0).tags}
    assert scores["cold"] > 0


def test_with_every_labelled_song_away_the_refusal_says_so(library, music):
    for title in "ab":
        (music / f"{title}.opus").unlink()
    with pytest.raises(NotEnoughDataError, match="No labelled song has the papers' features"):
        guess_all(library)


def test_a_file_that_now_holds_other_audio_gives_the_song_nothing(library, music, caplog):
    shutil.copy(CLIPS[7], music / "d.opus")
    assert len(library.features(names=NAMES).ids) == 3
    assert having(library) == "abc"
    assert "holds other audio" in caplog.text


def test_each_track_of_a_cue_album_gets_its_own(library, tmp_path):
    album = clip(tmp_path / "music" / "album.opus", 0)
    tracks = "TRACK 01 AUDIO\nINDEX 01 00:00:00\nTRACK 02 AUDIO\nINDEX 01 00:11:37\n"
    album.with_suffix(".cue").write_text(f'FILE "album.opus" WAVE\n{tracks}')
    library.ingest(album.parent, encoder="none", jobs=1)
    first, second = library.features(names=["mfcc_mean"]).X["mfcc_mean"]
    assert np.abs(first - second).max() > 0.1


def test_a_library_from_elsewhere_opens_no_file(library, music):
    trust.revoke(library.folder)
    with pytest.raises(GraphtagError, match="graphtag trust"):
        library.features(names=NAMES)
    assert having(library) == ""
    library.trust()
    library.features(names=NAMES)
    assert having(library) == "abcd"


def test_without_librosa_only_computing_is_refused(library, music, monkeypatch):
    library.features(music / "a.opus", names=NAMES)
    monkeypatch.setitem(sys.modules, "librosa", None)
    monkeypatch.delitem(sys.modules, "graphtag.loaders.features.papers")
    assert len(library.features(music / "a.opus", names=NAMES).ids) == 1
    with pytest.raises(GraphtagError, match="need librosa, which is not installed"):
        guess_all(library)


def test_an_older_releases_features_are_used_and_new_ones_agree_with_them(library):
    from graphtag.loaders.features.papers import analyse

    library.restore(HERE / "format-2.graphtag")
    assert library.infer("Shadows", method="papers").genres  # None of its files is here.
    stored = library.features("Epic", names=NAMES).X[0]
    new = analyse(str(EXAMPLES / "audio" / f"{STORED_CLIPS['epic.opus'][0]}.opus"))
    for name in NAMES:
        tolerance = 0.05 if name == "rolloff_instances" else 0.01  # The stored rolloff is in coarser steps.
        assert np.linalg.norm(new[name] - stored[name]) < tolerance * np.linalg.norm(stored[name]), name
