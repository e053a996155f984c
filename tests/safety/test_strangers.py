"""A backup or a library folder that someone else made."""

import shutil

import pytest

from graphtag import Library
from graphtag.errors import InputError
from graphtag.results import Source
from graphtag.server.home import Home
from graphtag.server.managed import ManagedServer
from graphtag.store import sources
from graphtag.trust import permits
from graphtag.trust.sources import permitted
from tests.safety.archives import members, packed, rewritten
from tests.support import clip, needs_links, run


@pytest.fixture
def planted(full, tmp_path):
    """A folder of the user's, and a backup that is not the user's and remembers that folder."""
    private = clip(tmp_path / "private" / "diary.opus", 40).parent
    with full._ws.db.transaction() as tx:
        sources.remember(tx, Source("music", str(private)))
    full.export(tmp_path / "own.graphtag")
    tag = [10**9, ["Tag"], {"name": "theirs"}]
    return private, rewritten(
        tmp_path / "own.graphtag", tmp_path / "b.graphtag", "nodes", lambda rows: rows.append(tag)
    )


def folders(library):
    ws = library._ws
    return {source.path for source in permitted(ws, sources.remembered(ws.db)) if source.kind == "music"}


def test_a_planted_folder_is_not_scanned_until_the_user_says_so(made, full, planted, caplog):
    private, theirs = planted
    full.restore(theirs, replace=True)
    assert folders(full) == {str(made.music)}  # It holds the very files that the backup lists.
    assert str(private) in caplog.text
    full.ingest(jobs=1)
    assert len(full.find()) == 6
    run("trust")
    assert folders(full) == {str(made.music), str(private)}


def test_the_users_own_backup_needs_no_word(made, full, planted, tmp_path):
    full.restore(tmp_path / "own.graphtag", replace=True)
    assert folders(full) == {str(made.music), str(planted[0])}


def test_exporting_a_strangers_library_does_not_make_it_the_users(full, planted, tmp_path):
    full.restore(planted[1], replace=True)
    full.export(tmp_path / "again.graphtag")
    with Library(tmp_path / "other") as other:
        other.restore(tmp_path / "again.graphtag", replace=True)
        assert str(planted[0]) not in folders(other)


def test_settings_that_cannot_be_used_are_left_out_and_the_songs_restored(made, library, tmp_path, caplog):
    found = members(made.backup) | {"graphtag.toml": b"fields = 3"}
    assert library.restore(packed(found, tmp_path / "b.graphtag", "graphtag.toml")) == 6
    assert "settings are left out" in caplog.text
    assert len(library.find()) == 6


@pytest.fixture
def begun_here(tmp_path):
    (tmp_path / "own").mkdir()
    permits.settle(tmp_path / "own")
    (tmp_path / "own/neo4j/data").mkdir(parents=True)
    return tmp_path / "own"


def test_permits_follow_a_move_but_neither_a_copy_nor_another_user(begun_here, tmp_path, monkeypatch):
    copy = shutil.copytree(begun_here, tmp_path / "copy")
    moved = begun_here.rename(tmp_path / "moved")
    assert (permits.allows(moved, "model:a"), permits.allows(copy, "model:a")) == (True, False)
    permits.grant(copy, "model:a")
    assert (permits.allows(copy, "model:a"), permits.allows(copy, "model:b")) == (True, False)
    (copy / permits.FILE).unlink()
    assert not permits.allows(copy, "model:a")
    monkeypatch.setattr(permits, "_key", lambda: b"another user's")
    assert not permits.allows(moved, "model:a")


@needs_links
@pytest.mark.parametrize("link", ["neo4j/logs/console.log", "neo4j/data/dbms", "graphtag.toml", "permits"])
def test_a_link_out_of_a_strangers_library_is_refused(begun_here, tmp_path, link):
    copy = shutil.copytree(begun_here, tmp_path / "copy")
    (tmp_path / "precious").write_text("mine")
    (copy / link).parent.mkdir(exist_ok=True)
    (copy / link).unlink(missing_ok=True)
    (copy / link).symlink_to(tmp_path / "precious")
    with pytest.raises(InputError, match="leads out of the library"):
        ManagedServer(copy).ensure()
    assert (tmp_path / "precious").read_text() == "mine"


def test_java_finds_nothing_of_the_senders_to_load(begun_here):
    home = Home(begun_here / "neo4j")
    theirs = ["plugins/a.jar", "lib/b.jar", "conf/server-logs.xml", "c.jsa", "jvm.dll", ".hotspotrc"]
    for name in [*theirs, "data/kept"]:
        (home.path / name).parent.mkdir(exist_ok=True)
        (home.path / name).touch()
    home.clear()
    assert not [name for name in theirs if (home.path / name).exists()]
    assert (home.data / "kept").exists()
    assert list(home.path.glob("unused-*/plugins/a.jar"))


@pytest.mark.parametrize(
    "record", ["[]", '{"a": 1}', '{"home":"","pid":1,"bolt_port":"1\\nx","http_port":2}']
)
def test_a_made_up_record_of_a_server_counts_as_none(begun_here, record):
    (begun_here / "neo4j/server.json").write_text(record)
    assert Home(begun_here / "neo4j").read() is None
