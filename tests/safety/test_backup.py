import random
import re
import stat
import sys
import threading

import pytest

from benchmarks.soak import graph
from graphtag import Library
from graphtag.errors import DatabaseError, FormatError, InputError
from graphtag.export import archive, backups
from graphtag.results import Selection
from graphtag.store.connection import CYPHER
from graphtag.store.library import NODE_LABELS
from tests.safety.archives import members, rewritten
from tests.safety.conftest import RENEWED
from tests.safety.libraries.make import ODD_NAME, SETTINGS
from tests.support import run

TOKENS = "MATCH (l:Graphtag) RETURN l.sound AS sound, l.names AS names"


class Cut(BaseException):
    pass


def at_step(wanted, action):
    """A `Progress` that acts once, when a step begins."""
    pending = [action]
    return lambda step, done, total: pending.pop()() if pending and step == wanted else None


def cut():
    raise Cut


def test_a_restore_gives_the_same_graph_and_settings(made, library):
    assert library.restore(made.backup) == 6
    assert graph(library, RENEWED) == made.graph
    assert (library.folder / "graphtag.toml").read_text() == SETTINGS
    assert library.song("Suspense").path == str(made.music / ODD_NAME)
    status = library.status()
    assert status.tags.guessed and status.genres.guessed
    assert (status.tags.stale, status.genres.stale) == (0, 0)


def test_a_restored_library_has_nothing_to_scan_again(made, full):
    report = full.ingest(jobs=1)
    assert (report.unchanged, report.usable) == (6, 6)
    assert graph(full, RENEWED) == made.graph


def test_the_commands_keep_a_backup_private_and_without_the_password(full, neo4j_server, tmp_path):
    file = tmp_path / "library.graphtag"
    run("export", file)
    assert stat.S_IMODE(file.stat().st_mode) == 0o600 or sys.platform == "win32"  # which has no modes
    assert not any(neo4j_server.password.encode() in data for data in members(file).values())
    assert "--replace" in run("import", file, status=1).stderr
    done = run("import", file, "--replace")
    assert done.stdout == "Restored 6 songs.\n"
    assert str(full.folder / "replaced") in done.stderr


def test_what_the_owner_added_by_hand_comes_back_with_its_types(full, tmp_path):
    full.query("""
        MATCH (s:Song {title: 'Epic'}), (other:Song {title: 'God'})
        SET s:`Odd``) DETACH DELETE n //`, s += {
          day: date('2020-02-29'), at: time('12:30:01.000000001+05:30'), alarm: localtime('07:00'),
          zoned: datetime('2021-10-31T02:30:00.123456789[Europe/Oslo]'), utc: datetime('2020-01-01T00:00Z'),
          offset: datetime('2020-01-01T00:00-03:00'), local: localdatetime('1969-07-20T20:17'),
          lasts: duration('P1Y2M-3DT4.000000005S'), here: point({latitude: 1.5, longitude: 2.5}),
          there: point({x: 1, y: 2, z: 3}), days: [date('2020-01-01')], none: [], big: 9223372036854775807,
          whole: 2.0, nan: 0.0 / 0.0, endless: 1.0 / 0.0, `odd key`: 'line\\nbreak \\u0001 🎵'}
        CREATE (s)-[:`COVER``]->() DELETE s //` {since: date('1999-01-01')}]->(other), (s)-[:LOOP]->(s),
          (s)-[:LIKE {near: true, weight: 1}]->(other), (s)-[:LIKE {near: false, weight: 0.5}]->(other),
          (s)-[:LIKE {near: true, weight: 0.5, note: 'mine'}]->(other), (s)-[:LIKE {weight: 0.5}]->(other)
    """)
    before = graph(full, RENEWED)
    full.export(tmp_path / "b.graphtag")
    full.restore(tmp_path / "b.graphtag", replace=True)
    assert graph(full, RENEWED) == before
    same = (
        "MATCH (s:Song) WHERE s.zoned = datetime('2021-10-31T02:30:00.123456789[Europe/Oslo]') RETURN s.title"
    )
    assert full.query(same) == [{"s.title": "Epic"}]


def test_someone_elses_nodes_are_neither_saved_nor_removed(full, tmp_path):
    full.query("CREATE (:Person {name: 'stranger-7'})-[:KNOWS]->(:Person {name: 'other'})")
    full.query("MATCH (p:Person {name: 'stranger-7'}), (s:Song) CREATE (s)-[:HEARD_BY]->(p)")
    full.export(tmp_path / "b.graphtag")
    saved = b"".join(members(tmp_path / "b.graphtag").values())
    assert b"stranger-7" not in saved and b"HEARD_BY" not in saved
    full.restore(tmp_path / "b.graphtag", replace=True)
    assert full.query("MATCH (p:Person)-[:KNOWS]->(:Person) RETURN p.name AS name") == [
        {"name": "stranger-7"}
    ]


def test_a_database_with_someone_elses_songs_is_not_replaced(made, library):
    library.query("CREATE (:Song {title: 'theirs'})")
    with pytest.raises(FormatError, match="did not make"):
        library.restore(made.backup, replace=True)
    assert library.query("MATCH (n) RETURN n.title AS title") == [{"title": "theirs"}]


@pytest.mark.parametrize("holding", ["a tree", "settings"])
def test_a_library_without_songs_is_not_overwritten_unasked_either(made, library, holding):
    library.open()
    if holding == "a tree":
        library.move_genre("Dub", "Reggae")
    else:
        (library.folder / "graphtag.toml").write_text('separators = [","]\n')
    before = graph(library)
    with pytest.raises(InputError, match="--replace"):
        library.restore(made.backup)
    assert graph(library) == before


def test_replacing_keeps_the_old_library_and_outdates_the_caches(made, full):
    full.add("Shadows", tags="mine")
    assert "mine" in [label.name for label in full.labels("tags")]
    before, (tokens,) = graph(full, RENEWED), full.query(TOKENS)
    full.restore(made.backup, replace=True)
    assert graph(full, RENEWED) == made.graph
    assert set(full.query(TOKENS)[0].values()).isdisjoint(tokens.values())
    assert "mine" not in [label.name for label in full.labels("tags")]
    (kept,) = (full.folder / "replaced").glob("*.graphtag")
    full.restore(kept, replace=True)
    assert graph(full, RENEWED) == before


def test_a_restore_that_is_cut_short_closes_the_library_until_a_rerun(full, tmp_path, monkeypatch):
    monkeypatch.setattr(backups, "_BATCH", 10)
    full.export(tmp_path / "b.graphtag")
    before = graph(full, RENEWED)
    with Library(progress=at_step("Restoring edges", cut)) as other, pytest.raises(Cut):
        other.restore(tmp_path / "b.graphtag", replace=True)
    with Library() as fresh:
        for library in (full, fresh):  # One was open all along, as the page would be.
            for use in (Library.status, lambda it: it.add("Epic", tags="late"), Library.infer_all):
                with pytest.raises(DatabaseError, match="import"):
                    use(library)
            with pytest.raises(DatabaseError, match="import"):
                library.export(tmp_path / "half.graphtag")
        assert fresh.restore(tmp_path / "b.graphtag") == 6
    assert graph(full, RENEWED) == before
    assert len(list((full.folder / "replaced").glob("*.graphtag"))) == 1
    assert not (tmp_path / "half.graphtag").exists()


def test_of_two_restores_into_one_database_the_later_wins_whole(made, full, tmp_path, monkeypatch):
    monkeypatch.setattr(backups, "_BATCH", 10)
    full.add("Shadows", tags="mine")
    full.export(tmp_path / "b.graphtag")
    with Library(tmp_path / "elsewhere") as later:
        overtaken = Library(progress=at_step("Restoring edges", lambda: later.restore(made.backup)))
        with overtaken, pytest.raises(DatabaseError, match="import"):
            overtaken.restore(tmp_path / "b.graphtag", replace=True)
    assert graph(full, RENEWED) == made.graph


def test_a_label_given_during_a_backup_waits_and_is_not_half_in_it(made, full, tmp_path, monkeypatch):
    monkeypatch.setattr(backups, "_BATCH", 10)
    labeller = threading.Thread(target=lambda: full.add(Selection(), tags="late"))

    def label():
        labeller.start()
        while not full.query("SHOW TRANSACTIONS YIELD status WHERE status STARTS WITH 'Blocked'"):
            assert labeller.is_alive()

    with Library(progress=at_step("Saving edges", label)) as saving:
        saving.export(tmp_path / "b.graphtag")
    labeller.join()
    assert len(full.query("MATCH (s)-[:HAS_TAG]->({name: 'late'}) RETURN s.id")) == 6
    full.restore(tmp_path / "b.graphtag", replace=True)
    assert graph(full, RENEWED) == made.graph


def test_a_hand_edit_during_a_backup_leaves_no_torn_file(full, tmp_path, monkeypatch):
    monkeypatch.setattr(backups, "_BATCH", 10)
    edit = "MATCH (s:Song {title: 'Epic'}) CREATE (s)-[:HAS_TAG]->(:Tag {name: 'by hand'})"
    (tmp_path / "out").mkdir()
    saving = Library(progress=at_step("Saving edges", lambda: full.query(edit)))
    with saving, pytest.raises(DatabaseError, match="edited by hand"):
        saving.export(tmp_path / "out" / "b.graphtag")
    assert not any((tmp_path / "out").iterdir())


def set_last(column, value):
    return lambda rows: rows[-1].__setitem__(column, value)


def set_last_edge(column, value):
    return lambda groups: groups[-1][column].__setitem__(-1, value)


def set_song_id(id):
    return lambda rows: next(row for row in rows if "Song" in row[1])[2].update(id=id)


@pytest.mark.parametrize(
    ("member", "change", "signed"),
    [
        ("edges", list.pop, False),
        ("edges", set_last_edge(2, 10**9), True),
        ("edges", set_last(0, ""), True),
        ("edges", set_last(2, []), True),
        ("edges", set_last_edge(3, "0.5"), True),
        ("edges", set_last_edge(3, {"mixed": [1, "a"]}), True),
        ("edges", set_last_edge(3, {"map": {"pickle": "x"}}), True),
        ("nodes", set_last(1, ["Person"]), True),
        ("nodes", lambda rows: rows.append(rows[0]), True),
        ("nodes", lambda rows: rows.extend([-n, ["ArtistName"], {"key": "twin"}] for n in (1, 2)), True),
        ("nodes", lambda rows: rows.append([10**9, ["Tag"], {"name": {"bytes": 5}}]), True),
        ("nodes", list.clear, True),
        ("nodes", set_song_id(""), True),
        ("nodes", set_song_id("../../x"), True),
        ("nodes", lambda rows: rows.append([10**9, ["Song"], {"id": "0" * 12}]), True),
        ("nodes", lambda rows: rows.extend([10**9 + n, ["Tag"], {"name": "twin"}] for n in (0, 1)), True),
        ("nodes", lambda rows: rows.append([10**9, ["LabelSource"], {"kind": "music", "path": 1}]), True),
        ("manifest", lambda manifest: manifest["sha256"].popitem(), True),
        ("manifest", dict.clear, True),
    ],
)
def test_a_wrong_backup_is_refused_before_there_is_a_library(made, tmp_path, member, change, signed):
    wrong = rewritten(made.backup, tmp_path / "wrong.graphtag", member, change, signed=signed)
    with Library(tmp_path / "new") as library, pytest.raises(FormatError, match="damaged"):
        library.restore(wrong)
    assert not (tmp_path / "new").exists()


def test_damage_anywhere_is_refused_or_harmless(made, full, tmp_path):
    def content(file):
        with archive.reading(file) as reader:
            nodes, edges = map(reader.nodes, reader.parts("nodes")), map(reader.edges, reader.parts("edges"))
            return reader.settings, [*nodes, *edges]

    whole, expected, rng = made.backup.read_bytes(), content(made.backup), random.Random(0)
    file, refused = tmp_path / "damaged.graphtag", 0
    for at in [
        *rng.sample(range(len(whole)), 30),
        *range(0, 120, 3),
        *range(len(whole) - 700, len(whole), 3),
    ]:
        file.write_bytes(whole[:at] + bytes([whole[at] ^ 1 << rng.randrange(8)]) + whole[at + 1 :])
        try:
            assert content(file) == expected
        except FormatError:
            refused += 1
    assert refused > 100
    for data in (b"", whole[: len(whole) // 2], whole[:-1], b"path,tags\n", whole[:9000] + whole[9001:]):
        file.write_bytes(data)
        with pytest.raises(FormatError, match="damaged"):
            full.restore(file, replace=True)
    with pytest.raises(InputError, match="Cannot read"):
        full.restore(tmp_path / "absent.graphtag", replace=True)
    assert graph(full, RENEWED) == made.graph


def test_a_member_past_the_limit_is_not_unpacked(made, tmp_path, monkeypatch):
    monkeypatch.setattr(archive, "MAX_MEMBER_BYTES", 2000)
    with Library(tmp_path / "new") as library, pytest.raises(FormatError, match="too large"):
        library.restore(made.backup)


def test_a_backup_knows_every_node_label_in_the_queries():
    text = "".join(file.read_text() for file in (CYPHER / "store").glob("*.cypher"))
    assert set(re.findall(r"\(\w*:([A-Z][a-z]\w+)", text)) - {"Artist", "Album"} <= set(NODE_LABELS)
