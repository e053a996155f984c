"""The main job as it reaches people: from a wheel, and on a Neo4j in Docker."""

import json
import os
import shutil
import site
import subprocess
import sys
from zipfile import ZipFile

import pytest

from tests.conftest import empty_library
from tests.support import ROOT, clip, container

PIP = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
SOURCES = ("graphtag", "loaders", "cypher")
LINKS = ("graphtag/loaders", "graphtag/cypher")


def pip(*arguments):
    subprocess.run([*PIP, *arguments, "--no-deps", "--no-build-isolation"], check=True)


def build(checkout, folder):
    pip("wheel", "--wheel-dir", folder, checkout)
    (wheel,) = folder.glob("*.whl")
    return wheel


def names(wheel):
    with ZipFile(wheel) as archive:
        return sorted(archive.namelist())


def music(folder):
    for number, genre in enumerate(["Dub", "Dub", "Trance", "Trance"]):
        clip(folder / f"{number}.opus", number * 8, genre=genre, mood=genre[0])
    clip(folder / "unlabelled.opus", 1)
    return folder


def check_main_job(installed, folder):
    """Run it where only the dependencies and `installed` can be imported: `-S` skips the checkout's link."""
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(installed), *site.getsitepackages()])}

    def python(*arguments):
        command = [sys.executable, "-S", *arguments]
        return subprocess.run(command, cwd=folder, env=environment, stdout=subprocess.PIPE, check=True).stdout

    assert python("-c", "import graphtag; print(graphtag.__file__)").startswith(os.fsencode(installed))
    assert list((installed / "bin").glob("graphtag*"))
    python("-m", "graphtag", "ingest", music(folder / "music"), "--jobs", "1")
    guesses = map(json.loads, python("-m", "graphtag", "infer", "--all", "--json", "--top", "0").splitlines())
    (guess,) = (one for one in guesses if one["path"].endswith("unlabelled.opus"))
    assert {tag["name"] for tag in guess["tags"] if tag["method"] == "best"} == {"D", "T"}
    assert {genre["name"] for genre in guess["genres"]} > {"Dub", "Trance"}  # and their built-in parents


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    return build(ROOT, tmp_path_factory.mktemp("wheel"))


def test_the_wheel_has_one_name_with_every_source_and_data_file(wheel):
    expected = {
        f"graphtag/{file.relative_to(ROOT).as_posix().removeprefix('graphtag/')}"
        for folder in SOURCES
        for file in (ROOT / folder).rglob("*")
        if file.is_file()
        and "__pycache__" not in file.parts
        and file.relative_to(ROOT).as_posix() not in LINKS
    }
    found = [name for name in names(wheel) if ".dist-info/" not in name]
    assert found == sorted({*expected, "beetsplug/graphtag.py"})
    assert {
        "graphtag/loaders/genres/genres.txt",
        "graphtag/cypher/schema.cypher",
        "graphtag/py.typed",
    } < expected


@pytest.mark.parametrize("as_text", [False, True], ids=["absent", "as git leaves them on Windows"])
def test_a_checkout_without_links_builds_the_same_wheel(wheel, tmp_path, as_text):
    checkout = tmp_path / "checkout"
    for folder in (*SOURCES, "beetsplug"):
        shutil.copytree(ROOT / folder, checkout / folder, symlinks=True)
    for file in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / file, checkout)
    for link in LINKS:
        (checkout / link).unlink()
        if as_text:
            (checkout / link).write_text(link.replace("graphtag", ".."))
    assert names(build(checkout, tmp_path / "wheel")) == names(wheel)


def test_the_wheel_runs_the_main_job(wheel, library, tmp_path):
    pip("install", "--no-compile", "--target", tmp_path / "installed", wheel)
    check_main_job(tmp_path / "installed", tmp_path)


def test_the_main_job_and_a_restore_run_on_neo4j_in_docker(tmp_path):
    with container() as address, empty_library(address, tmp_path / "library") as library:
        assert library.ingest(music(tmp_path / "music")).added == 5
        (guess,) = library.infer_all()
        assert {tag.name for tag in guess.tags} == {"D", "T"}
        library.export(tmp_path / "library.graphtag")
        assert library.restore(tmp_path / "library.graphtag", replace=True) == 5
        assert library.status().tags.guessed == 1
