"""A damaged store, in a server of its own."""

import random

import pytest

from benchmarks.soak import graph
from benchmarks.soak_damage import label_and_damage_log
from graphtag import Library
from graphtag.server.damage import DamagedStoreError
from tests.safety.conftest import RENEWED
from tests.support import run


def overwrite(library, name, at, content):
    library.close()
    library.server.stop()
    with (library.folder / "neo4j/data/databases" / name).open("r+b") as file:
        file.seek(at)
        file.write(content)


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    with Library(tmp_path_factory.mktemp("damage") / "library") as library:
        yield library.folder
        library.server.stop()


@pytest.fixture
def own(made, home):
    with Library(home) as library:
        library.restore(made.backup, replace=True)
        yield library


def tags(library):
    return {label.name for label in library.details("Shadows")[0].labels}


def test_a_good_backup_outlives_damage_and_restores_in_place(made, own, tmp_path):
    good = tmp_path / "good.graphtag"
    own.export(good)
    content = good.read_bytes()
    # Neo4j takes zeroed nodes for deleted ones. Its own database, of users, is made again.
    first = own.query("MATCH (s:Song) RETURN min(id(s)) AS id")[0]["id"]
    overwrite(own, "neo4j/neostore.nodestore.db", 15 * first, bytes(15))
    overwrite(own, "system/neostore", 0, b"\xa5" * 8192)
    refused = run("--library", own.folder, "export", good, "--overwrite", status=1)
    assert "damaged" in refused.stderr and "safe" not in refused.stderr
    assert good.read_bytes() == content
    assert "is kept in" in run("--library", own.folder, "import", good, "--replace").stderr
    assert graph(own, RENEWED) == made.graph


def test_labels_outlive_a_damaged_log_and_a_sound_store_is_not_reset(own, caplog):
    names = [f"heard {number}" for number in range(5)]
    label_and_damage_log(own.folder, "Shadows", names, random.Random(0))
    own.close()
    assert tags(own) >= set(names)
    assert "has lost its latest changes" in caplog.text
    assert own.reset_database() is None


def test_decisions_come_back_with_their_songs_after_a_reset(made, own):
    own.add("Shadows", tags="hours of listening")
    overwrite(own, "neo4j/neostore", 0, b"\xa5" * 8192)
    with pytest.raises(DamagedStoreError, match="db reset"):
        own.status()
    assert (own.reset_database() / "databases/neo4j/neostore").exists()
    own.ingest(made.music, jobs=1)
    assert "hours of listening" in tags(own)


def test_decisions_made_since_a_backup_return_when_it_mends_the_damage(made, own):
    own.add("Shadows", tags="since the backup")
    overwrite(own, "neo4j/neostore", 0, b"\xa5" * 8192)
    own.restore(made.backup, replace=True)
    assert "since the backup" in tags(own)
