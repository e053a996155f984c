"""The examples in the docstrings of `graphtag.results` are true."""

import doctest
import shutil

from graphtag import results
from tests.support import EXAMPLES


def test_the_examples_in_the_docstrings(library, tmp_path, monkeypatch):
    shutil.copytree(EXAMPLES, tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    library.ingest("examples/audio", labels="examples/labels.csv")
    failed, tried = doctest.testmod(results, extraglobs={"library": library}, verbose=False)
    assert (failed, tried) == (0, 9)
