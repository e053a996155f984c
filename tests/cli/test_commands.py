"""The real command, on the example music."""

import json
import os
import shutil
import subprocess

import pytest

from tests.support import COMMAND, posix, run, run_json

pytestmark = pytest.mark.usefixtures("examples")


def test_infer_prints_names_and_scores_or_json():
    shown = run("infer", "--all")
    assert "Maxstack - Nebula" in shown.stdout
    assert "graphtag explain" in shown.stderr
    confident = run_json("status")[0]["genres"]["confident"]
    assert (
        f"genres for 12 songs that had none; {confident} got a confident guess"
        in shown.stderr.split("* confident")[0]
    )
    (guess,) = run_json("infer", "--song", "nebula", "--top", 2)
    assert {"id", "path", "tags", "genres"} <= guess.keys()
    assert [list(scored)[:2] for scored in guess["tags"]] == [["name", "score"]] * 2
    assert guess["tags"][0]["score"] >= guess["tags"][1]["score"]
    stored = "MATCH (:Song {id: $id})-[r:INFERRED_TAG]->(t) RETURN t.name AS name ORDER BY r.score DESC"
    rows = run_json("query", stored, "--param", f'id="{guess["id"]}"')
    assert rows == [{"name": scored["name"]} for scored in guess["tags"]]


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("status", "48 songs"),
        ("ingest", "48 unchanged"),
        ("explain nebula", "Maxstack - Nebula\n\nGenre: Ambient"),
        ("infer --by album --dry-run", "songs)"),
        ("similar nebula --by rhythm", "Similarity"),
        ("path nebula aftershocks --length 4", "Aftershocks"),
        ("find elvish --tag calm --duration 0:10-1:00", "calm (known)"),
        ("label list", "Synth score"),
        ("label show elvish", "table:"),
        ("label sources", "labels.csv"),
        ("taxonomy", "Rock:"),
        ("write --own --artist Maxstack", "Maxstack - "),
    ],
)
def test_a_command_prints_for_people_and_for_programs(command, expected):
    assert expected in run(*command.split()).stdout
    assert all(isinstance(row, dict) for row in run_json(*command.split()) or [None])


def test_labelling_from_the_command_line():
    assert run("label", "add", "--artist", "Sectoid", "--tag", "\x1b[31m[bold]").stdout.startswith(
        "Added [31m[bold]"
    )
    run("label", "rename", "tag", "[31m[bold]", "loud")
    run("label", "reject", "feelings", "--tag", "loud")
    (loud,) = [row for row in run_json("label", "list") if row["name"] == "loud"]
    assert (loud["known"] > 0, loud["rejected"]) == (True, 1)
    run("label", "remove", "--artist", "Sectoid", "--tag", "loud")
    assert "may be wrong" in run("label", "--suspect").stderr


def test_evaluate_speaks_plainly_first_and_draws_a_report(tmp_path):
    shown = run("evaluate", "--report", tmp_path / "report.html").stdout
    assert shown.index("Genres") < shown.index("Commonest labels only")
    assert "<svg" in (tmp_path / "report.html").read_text()
    assert [row["kind"] for row in run_json("evaluate")] == ["tags", "genres"]


def test_a_player_opens_a_relative_playlist(tmp_path):
    playlist = tmp_path / "next.m3u8"
    found = run_json("similar", "nebula", "--top", 3, "--m3u", playlist, "--relative")
    lines = [line for line in playlist.read_text().splitlines() if not line.startswith("#")]
    assert [str((tmp_path / line).resolve()) for line in lines] == [row["path"] for row in found]
    assert lines[0].startswith("../")
    if not shutil.which("mpv"):
        pytest.skip("mpv is not on the PATH")
    player = [
        "mpv",
        "--no-config",
        "--ao=null",
        "--end=0.05",
        "--term-playing-msg=heard ${filename}",
        playlist,
    ]
    assert subprocess.run(player, capture_output=True, text=True, check=True).stdout.count("heard ") == 3


def test_a_closed_pipe_is_quiet():
    query = [*COMMAND, "query", "UNWIND range(1, 30000) AS n RETURN n", "--json"]
    with subprocess.Popen(query, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert json.loads(process.stdout.readline()) == {"n": 1}
        process.stdout.close()
        assert process.stderr.read() == b""


@posix
def test_a_terminal_gets_a_progress_bar_and_no_colour_if_asked():
    ours, theirs = os.openpty()
    environment = os.environ | {"NO_COLOR": "1", "TERM": "xterm"}
    with subprocess.Popen([*COMMAND, "ingest"], stdout=theirs, stderr=theirs, env=environment):
        os.close(theirs)
        shown = b""
        while b"Next:" not in shown:
            shown += os.read(ours, 4096)
    os.close(ours)
    assert b"Scanning" in shown
    assert b"\x1b[3" not in shown


@pytest.mark.parametrize(
    ("arguments", "environment", "advice"),
    [
        (["infer", "--song", "no such song"], {}, "graphtag find"),
        (["infer", "--song", "the"], {}, "Name one by its id"),
        (["infer"], {}, "--song SONG"),
        (["query", "MATCH ("], {}, "refused the query"),
        (["find", "--bpm", "fast"], {}, "120-128"),
        (["find", "--m3u", "/no/such/folder/a.m3u8"], {}, "No such file"),
        (["label", "add", "--tag", "x"], {}, "Name the songs"),
        (["status"], {"NEO4J_PASSWORD": "wrong"}, "NEO4J_PASSWORD"),
        (["status"], {"NEO4J_DATABASE": "absent"}, "NEO4J_DATABASE"),
        (["status"], {"NEO4J_URI": "http://127.0.0.1"}, "bolt://"),
        (["db", "browser"], {}, "NEO4J_URI is set"),
    ],
)
def test_a_mistake_gets_a_message_that_says_what_to_do(arguments, environment, advice):
    done = run(*arguments, status=1, env=os.environ | environment)
    assert advice in done.stderr
    assert done.stdout == ""


def test_a_folder_in_which_nothing_can_be_read_is_an_error(tmp_path):
    (tmp_path / "song.mp3").write_text("<html>")
    done = run("ingest", tmp_path, status=1)
    assert "song.mp3" in done.stderr
    assert "1 file failed" in done.stderr
