"""Runs the installed graphtag on a copy of the example music, in the new folder that the argument names."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

EXAMPLES = Path(__file__).parent.parent / "examples"


def graphtag(*arguments):
    command = [Path(sys.executable).with_name("graphtag"), "--library", "library", *arguments]
    return subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE, text=True).stdout


def rows(*arguments):
    return [json.loads(line) for line in graphtag(*arguments, "--json").splitlines()]


folder = Path(shutil.copytree(EXAMPLES, sys.argv[1]))
clips = {path: path.read_bytes() for path in folder.glob("audio/*.opus")}
unlabelled = len(clips) - len((folder / "labels.csv").read_text("utf-8").splitlines()[1:])
try:
    assert "ingest" in graphtag("--help")
    graphtag("ingest", "audio", "--labels", "labels.csv", "--taxonomy", "genres.yaml")
    guesses = rows("infer", "--all")
    assert sum(bool(guess["tags"] and guess["genres"]) for guess in guesses) >= unlabelled > 0
    assert rows("similar", guesses[0]["path"])
    graphtag("write", "--own", "--apply")
    assert any(path.read_bytes() != content for path, content in clips.items())
    graphtag("undo")
    assert all(path.read_bytes() == content for path, content in clips.items())
    graphtag("export", "backup.graphtag")
    assert f"{len(clips)} songs" in graphtag("import", "backup.graphtag", "--replace")
finally:
    graphtag("db", "stop")
