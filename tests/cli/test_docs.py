"""The manual's examples run as they are printed."""

import doctest
import inspect
import re
import shlex
import shutil

import pytest

from graphtag import Library
from tests.support import EXAMPLES, ROOT, run

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


@pytest.fixture
def checkout(library, tmp_path, monkeypatch):
    shutil.copytree(EXAMPLES, tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.name
)
def test_python_examples(page, checkout, capsys):
    exec("\n".join(blocks(page, "python")), {})
    assert capsys.readouterr().out


def test_the_examples_in_the_docstrings_of_library(checkout):
    members = [Library, *vars(Library).values()]
    text = "\n\n".join(inspect.getdoc(one) or "" for one in members if callable(one))
    examples = doctest.DocTestParser().get_doctest(text, {}, "Library", None, None)
    failed, tried = doctest.DocTestRunner().run(examples, clear_globs=False)
    examples.globs["library"].close()
    assert (failed, tried > 50) == (0, True)


def test_the_manual_names_every_public_method_of_library():
    named = set(re.findall(r"`(\w+)`", (ROOT / "docs" / "commands.md").read_text("utf-8")))
    assert {name for name in vars(Library) if not name.startswith("_")} <= named


def test_everyday_tasks(library, checkout):
    for line in "".join(blocks(ROOT / "docs" / "tasks.md", "sh")).splitlines():
        run(*shlex.split(line)[1:])
    assert library.taxonomy()["Synths"] == ("Electronic",)
    assert (checkout / "journey.m3u8").read_text().count("#EXTINF") == 8
    assert [(one.files > 0, one.standing) for one in library.runs()] == [(True, 0)]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
