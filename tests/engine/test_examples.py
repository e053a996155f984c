"""The examples in the docstrings run as they are printed."""

import doctest

import pytest

from graphtag.engine import brecheisen, explore, orio, protocol, space
from graphtag.engine.best import labeller
from graphtag.evaluation import evaluate


@pytest.mark.parametrize(
    "module", [brecheisen, evaluate, explore, labeller, orio, protocol, space], ids=lambda one: one.__name__
)
def test_the_examples_hold(module):
    names = dict(vars(module))
    runner = doctest.DocTestRunner()
    # The module's own docstring comes first, and may define names for the others.
    for example in doctest.DocTestFinder().find(module):
        example.globs = names
        runner.run(example, clear_globs=False)
    assert runner.tries > 0
    assert runner.failures == 0
