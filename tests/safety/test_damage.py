"""A damaged store, in a server of its own."""

import pytest

from benchmarks.soak import graph
from graphtag import Library
from graphtag.server.damage import DamagedStoreError
from tests.safety.conftest import RENEWED
from tests.support import run


def overwrite(library, name, at, content):
    library.close()
    library.server.stop()
    with (library.folder / "neo4j/data/databases" / name).open("r+b") as file:
        file.seek(at)
        file.write(content)


def test_a_good_backup_outlives_damage_and_restores_in_place(made, tmp_path):
    good = tmp_path / "good.graphtag"
    with Library(tmp_path / "library") as library:
        try:
            library.restore(made.backup)
            library.export(good)
            content = good.read_bytes()
            # Neo4j takes zeroed nodes for deleted ones. Its own database, of users, is made again.
            overwrite(library, "neo4j/neostore.nodestore.db", 15 * 10, bytes(15 * 20))
            overwrite(library, "system/neostore", 0, b"\xa5" * 8192)
            refused = run("--library", library.folder, "export", good, "--overwrite", status=1)
            assert "damaged" in refused.stderr and "safe" not in refused.stderr
            assert good.read_bytes() == content

            assert "is kept in" in run("--library", library.folder, "import", good, "--replace").stderr
            assert graph(library, RENEWED) == made.graph
            assert library.reset_database() is None

            overwrite(library, "neo4j/neostore", 0, b"\xa5" * 8192)
            with pytest.raises(DamagedStoreError, match="db reset"):
                library.status()
            assert (library.reset_database() / "databases/neo4j/neostore").exists()
            assert len(list(library.folder.glob("neo4j/data-damaged-*"))) == 2
        finally:
            library.server.stop()
