"""The stored libraries stay as they were written. Every release must pass these tests with them."""

import logging
import shutil
from itertools import count
from unittest import mock

import neo4j
import pytest

from benchmarks.soak import graph
from graphtag import Library, migration
from graphtag.errors import FormatError
from graphtag.loaders.features import layout
from graphtag.results import Selection
from graphtag.store.connection import Database
from graphtag.store.library import FORMAT
from tests.safety.archives import rewritten
from tests.safety.conftest import RENEWED
from tests.safety.libraries.make import HERE
from tests.support import clip

TABLE = "table:/music/labels.csv"
LABELS = {
    "Epic": {("tags", "epic", "file"), ("genres", "Orchestral", "file")},
    "Suspense": {("genres", "Orchestral", "file")},
    "God": {("tags", "loud", TABLE), ("genres", "Metal", "file")},
    "Freedom": {
        *(("tags", name, source) for name in ("loud", "épique") for source in (TABLE, "file")),
        *(("genres", "Metal", source) for source in (TABLE, "file")),
    },
    "Nebula": {("tags", "calm", "owner"), ("genres", "Ambient", "file")},
    "Shadows": {("tags", "loud", "rejected"), ("genres", "Metal", "rejected")},
}
NODES = """AudioFile FileWrite Genre Graphtag LabelAlias LabelSource LabelStatement Song SongFeatures
    SoundSpace Tag"""
EDGES = """FILE_OF HAS_FEATURES HAS_STATEMENT HAS_TAG INFERRED_GENRE INFERRED_TAG IN_GENRE REJECTED_GENRE
    REJECTED_TAG SIMILAR_RHYTHM SIMILAR_TIMBRE SUBGENRE_OF WRITTEN_TO"""


def labels(library):
    return {
        one.song.title: {(s.kind, s.name, "rejected" if s.rejected else s.source) for s in one.labels}
        for one in library.details(Selection())
    }


@pytest.fixture
def first(library):
    assert library.restore(HERE / "format-1.graphtag") == 6
    return library


def test_this_format_has_a_stored_library():
    assert (HERE / f"format-{FORMAT}.graphtag").stat().st_size < 400_000


def test_format_1_opens_whole(first):
    assert labels(first) == LABELS
    assert {row["l"] for row in first.query("MATCH (n) RETURN labels(n)[0] AS l")} >= set(NODES.split())
    assert {row["t"] for row in first.query("MATCH ()-[r]->() RETURN type(r) AS t")} >= set(EDGES.split())
    assert first.taxonomy()["Metal"] == ("Rock",)
    assert first.song("Suspense").path == "/music/caf\udce9.opus"
    assert first.song("God").paths == ("/music/chaos.opus", "/music/copy.opus")
    assert first.song("Nebula").missing
    assert first.query("MATCH (s:Song {rating: 5}) RETURN s.title AS title") == [{"title": "Epic"}]
    assert [(run.run, run.standing) for run in first.runs()] == [(1, 1)]
    assert [problem.path for problem in first.status().failed] == ["/music/broken.mp3"]
    assert [source.name for source in first.sources()] == ["music:/music", TABLE]


def test_format_1_gains_artists_takes_a_label_and_guesses_without_its_audio(first):
    assert first.status().format == FORMAT
    assert first.query("MATCH (:Song)-[:PERFORMED_BY]->(a:Artist) RETURN count(a) AS n") == [{"n": 6}]
    assert [said.name for said in first.add("Suspense", genres="heavy").added] == ["Metal"]
    guess = first.infer("Shadows")
    assert guess.genres and "Metal" not in [genre.name for genre in guess.genres]


def test_a_migration_that_is_cut_off_at_any_transaction_ends_the_same(library, monkeypatch):
    varying = {*RENEWED, "id", "restored", "copies_checked"}
    library.restore(HERE / "format-1.graphtag")
    whole = graph(library, varying)
    migrate, transaction = migration.migrate, Database.transaction
    monkeypatch.setattr(migration, "_BATCH", 2)
    for allowed in count():

        def cut_off(ws, left=iter(range(allowed))):  # noqa: B008
            def counted(db, **options):
                if next(left, None) is None:
                    raise KeyboardInterrupt
                return transaction(db, **options)

            with mock.patch.object(Database, "transaction", counted):
                migrate(ws)

        try:
            with mock.patch.object(migration, "migrate", cut_off):
                library.restore(HERE / "format-1.graphtag", replace=True)
            break
        except KeyboardInterrupt:
            assert labels(library) == LABELS
            assert graph(library, varying) == whole
    assert allowed >= 4


def test_format_2_opens_whole(library):
    assert library.restore(HERE / "format-2.graphtag") == 6
    assert labels(library)["Shadows"] == LABELS["Shadows"]
    library.revert(next(change for change in library.history() if change.summary.startswith("Reject")))
    assert labels(library)["Shadows"] == set()


def test_a_newer_backup_is_refused_unharmed(first, tmp_path):
    before = graph(first, ())
    newer = tmp_path / "newer.graphtag"
    rewritten(
        HERE / "format-1.graphtag", newer, "manifest", lambda m: m.update(graphtag=FORMAT + 1, sha256=0)
    )
    with pytest.raises(FormatError, match="newer graphtag"):
        first.restore(newer, replace=True)
    assert graph(first, ()) == before


def test_a_newer_library_is_refused_unharmed(first, neo4j_server, tmp_path):
    def everything():
        auth = (neo4j_server.username, neo4j_server.password)
        with neo4j.GraphDatabase.driver(neo4j_server.uri, auth=auth) as driver:
            query = "MATCH (n) RETURN n, [(n)-[r]->() | [elementId(r), properties(r)]] ORDER BY elementId(n)"
            return [row.data() for row in driver.execute_query(query).records]

    first.query("MATCH (l:Graphtag) SET l.format = $format", format=FORMAT + 1)
    before = everything()
    for use in (
        Library.status,
        Library.infer_all,
        lambda it: it.ingest(clip(tmp_path / "new.opus", 0)),
        lambda it: it.add("Epic", tags="new"),
        lambda it: it.query("MATCH (n) DETACH DELETE n"),
        lambda it: it.export(tmp_path / "out.graphtag"),
        lambda it: it.restore(HERE / "format-1.graphtag", replace=True),
    ):
        with Library() as library, pytest.raises(FormatError, match="newer graphtag"):
            use(library)
    assert everything() == before


def test_when_features_change_version_labels_stay_and_ingest_says_why(made, full, caplog):
    before = labels(full)
    full.query("MATCH (f:SongFeatures) SET f.version = f.version - 1, f.retired = 1")
    shutil.rmtree(full.folder / "cache", ignore_errors=True)
    assert full.status().outdated == 6
    with caplog.at_level(logging.WARNING, "graphtag"):
        report = full.ingest(jobs=1)
    assert f"6 songs have features of version {layout.VERSION - 1}" in caplog.text
    assert "analysed again" in caplog.text
    assert (report.reanalysed, report.added, full.status().outdated) == (5, 0, 1)  # One song's file is gone.
    assert labels(full) == before
    assert full.infer("Shadows").genres
