import csv
import json

import networkx as nx
import pytest

from graphtag.atomic import atomic_write
from graphtag.errors import InputError
from graphtag.results import Selection
from tests.safety.libraries.make import ODD_NAME
from tests.support import posix, run

HOSTILE = "</data>&amp; \"'<![CDATA[ \r\n\t\x01\\x01 \uffff🎵"
TRUST_GUESSES = "MATCH ()-[g:INFERRED_TAG|INFERRED_GENRE]->() SET g.chosen = true, g.confident = true"
PEOPLE_SAID = """
    MATCH (s:Song)-[:HAS_TAG|IN_GENRE]->(label) WHERE NOT s.missing
    RETURN DISTINCT s.id, s.artist, s.title, labels(label), label.name ORDER BY s.id, label.name
"""


def table(library, file, **options):
    library.export(file, overwrite=True, **options)
    with file.open(encoding="utf-8-sig", newline="") as text:
        return {row["title"]: row for row in csv.DictReader(text)}


def test_a_table_reads_back_as_peoples_labels_and_no_guesses(made, full, tmp_path):
    full.add("Epic", tags=["=1+1", 'a, "b"', "--x", "'@q"])
    full.infer_all()
    full.query(TRUST_GUESSES)
    said, rows = full.query(PEOPLE_SAID), table(full, tmp_path / "labels.csv")
    assert rows["Shadows"]["guessed_genres"] and not rows["Shadows"]["genres"]
    assert not any(cell.startswith(tuple("=+-@")) for row in rows.values() for cell in row.values())
    full.query("MATCH (n) DETACH DELETE n")
    full.close()
    report = full.ingest(made.music, labels=tmp_path / "labels.csv", fields=[], jobs=1)
    assert [problem.path for problem in report.unmatched] == [str(made.music / "gone.opus")]
    assert full.query(PEOPLE_SAID) == said


def test_a_table_keeps_rejections_and_stale_guesses_apart(full, tmp_path):
    full.query(TRUST_GUESSES)
    (shadows,) = full.details("Shadows")
    answers = [g for g in shadows.guesses if g.kind == "genres"]
    row = table(full, tmp_path / "out.csv")["Shadows"]
    assert (row["rejected_tags"], row["rejected_genres"], row["stale_genres"]) == ("loud", "Metal", "")
    assert row["guessed_genres"].split(";") == [guess.name for guess in answers]
    scores = [float(score) for score in row["guessed_genres_scores"].split(";")]
    assert scores == pytest.approx([guess.score for guess in answers], abs=0.001)
    full.add("Nebula", genres="Drone")
    later = table(full, tmp_path / "out.csv")["Shadows"]
    assert (later["guessed_genres"], later["stale_genres"]) == ("", row["guessed_genres"])


def test_a_table_follows_the_separators_and_never_splits_a_label(full, tmp_path):
    full.query("MATCH (t:Tag {name: 'calm'}) SET t.name = 'calm; slow'")
    with pytest.raises(InputError, match="'calm; slow' holds the separator"):
        full.export(tmp_path / "out.csv")
    assert not list(tmp_path.glob("*.*"))
    (full.folder / "graphtag.toml").write_text('separators = ["|"]\n')
    rows = table(full, tmp_path / "out.csv")
    assert (rows["Nebula"]["tags"], rows["Freedom"]["tags"]) == ("calm; slow", "loud|épique")


def test_json_lines_hold_every_label_with_its_source(made, full, tmp_path):
    run("export", tmp_path / "out.txt", "--format", "jsonl", "--with-genre", "Classical")
    lines = [json.loads(line) for line in (tmp_path / "out.txt").read_text("utf-8").splitlines()]
    assert [line["path"] for line in lines] == [str(made.music / name) for name in (ODD_NAME, "epic.opus")]
    said = [(label["name"], label["source"]) for label in lines[1]["labels"]]
    assert said == [("epic", "file"), ("Orchestral", "file")]
    assert {(guess["kind"], guess["stale"]) for guess in lines[0]["guesses"]} == {("tags", False)}


def test_graphml_reads_back_as_the_graph_that_networkx_gets(full, tmp_path):
    full.export(tmp_path / "out.graphml")
    read, built = nx.read_graphml(tmp_path / "out.graphml", force_multigraph=True), full.to_networkx()
    assert dict(read.nodes(data=True)) == dict(built.nodes(data=True))

    def edges(graph):
        return sorted((start, end, sorted(values.items())) for start, end, values in graph.edges(data=True))

    assert edges(read) == edges(built)
    (count,) = full.query(
        "MATCH (:Song|Genre|Album)-[r]->(:Song|Tag|Genre|Artist|Album) RETURN count(r) AS edges"
    )
    assert read.number_of_edges() == count["edges"]
    assert read[full.song("Epic").id]["tag:epic"][0] == {"type": "HAS_TAG", "source": "file"}
    assert read["genre:Metal"]["genre:Rock"][0] == {"type": "SUBGENRE_OF"}
    assert {values["stale"] for *_, values in read.edges(data=True) if "score" in values} == {False}


def test_hostile_text_stays_text_in_graphml(full, tmp_path):
    epic = full.song("Epic").id
    edit = """MATCH (s:Song {id: $id}) SET s.title = $text
        FOREACH (name IN $names | CREATE (s)-[:HAS_TAG]->(:Tag {name: name}))"""
    full.query(edit, id=epic, text=HOSTILE, names=[HOSTILE, "\x01", "\\x01"])
    full.export(tmp_path / "out.graphml")
    read = nx.read_graphml(tmp_path / "out.graphml")
    shown = HOSTILE.replace("\x01", "\\x01").replace("\uffff", "\\uffff")
    assert read.nodes[epic]["title"] == shown
    tags = [read.nodes[end]["name"] for _, end, type in read.edges(epic, "type") if type == "HAS_TAG"]
    assert sorted(tags) == sorted([shown, "\\x01", "\\x01", "epic"])


def test_a_selection_keeps_only_the_edges_among_its_songs(full):
    graph = full.to_networkx(Selection(genre="Metal"))
    songs = {name for name, kind in graph.nodes(data="kind") if kind == "song"}
    assert songs == {full.song("God").id, full.song("Freedom").id}
    assert sum(type == "SIMILAR_TIMBRE" for *_, type in graph.edges(data="type")) == 2


def test_mistakes_write_nothing(full, tmp_path):
    out = tmp_path / "out"
    out.mkdir()
    (out / "mine.csv").write_text("mine")
    for file, options, message in [
        (out / "mine.csv", {}, "--overwrite"),
        (out / "labels.xlsx", {}, "--format"),
        (out / "absent" / "labels.csv", {}, "Cannot write"),
        (out, {"format": "csv", "overwrite": True}, "not an ordinary file"),
        (out / "part.graphtag", {"songs": "Epic"}, "whole library"),
    ]:
        with pytest.raises(InputError, match=message):
            full.export(file, **options)
    assert {file.name: file.read_text() for file in out.iterdir()} == {"mine.csv": "mine"}


def test_a_file_that_appears_meanwhile_is_not_replaced(tmp_path):
    with pytest.raises(InputError, match="exists"), atomic_write(tmp_path / "out", overwrite=False) as file:
        file.write(b"ours")
        (tmp_path / "out").write_text("theirs")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["theirs"]


@posix
def test_overwriting_follows_a_link_and_opens_the_file_to_nobody_new(tmp_path):
    (tmp_path / "real").touch(mode=0o600)
    (tmp_path / "link").symlink_to("real")
    with atomic_write(tmp_path / "link", overwrite=True) as file:
        file.write(b"new")
    assert (tmp_path / "real").read_text() == "new" and (tmp_path / "link").is_symlink()
    assert (tmp_path / "real").stat().st_mode & 0o777 == 0o600
    assert sorted(file.name for file in tmp_path.iterdir()) == ["link", "real"]
