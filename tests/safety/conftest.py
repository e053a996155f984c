from typing import NamedTuple

import pytest

from benchmarks.soak import graph
from tests.conftest import empty_library
from tests.safety.libraries.make import build


class Made(NamedTuple):
    music: object
    backup: object
    graph: object  # with its times, and without the tokens that a restore renews


RENEWED = {
    "sound",
    "names",
    "grown",
    "restored",
    "writes",
    "labels",
    "model_version",
    "timbre_writes",
    "rhythm_writes",
}


@pytest.fixture(scope="session")
def made(neo4j_server, tmp_path_factory):
    """The backup of a library that has every kind of node and edge."""
    folder = tmp_path_factory.mktemp("made")
    (folder / "music").mkdir()
    with empty_library(neo4j_server, folder / "library") as library:
        build(library, folder / "music")
        library.export(folder / "made.graphtag")
        return Made(folder / "music", folder / "made.graphtag", graph(library, RENEWED))


@pytest.fixture
def full(made, library):
    """That library, restored."""
    library.restore(made.backup)
    return library
