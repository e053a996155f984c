import shutil
import time

import numpy as np
import pytest

from graphtag.cache import Cache

DAMAGES = {
    "zeroed": lambda data: data[:400_000] + bytes(64) + data[400_064:],
    "cut short": lambda data: data[:-8],
    "empty": lambda data: b"",
}


@pytest.mark.parametrize("damage", DAMAGES)
def test_a_damaged_entry_is_made_again(tmp_path, damage):
    Cache(tmp_path).put("points", "../key", np.arange(1, 100_000))
    (entry,) = Cache(tmp_path).folder.glob("points.*")
    assert Cache(tmp_path).get("points", "../key")[-1] == Cache(tmp_path).latest("points")[-1] == 99_999
    entry.write_bytes(DAMAGES[damage](entry.read_bytes()))
    assert Cache(tmp_path).latest("points") is None
    assert Cache(tmp_path).fetch("points", "../key", lambda: "made again") == "made again"


class Touches:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.touch, ()


def test_an_entry_that_came_with_a_library_is_never_loaded(tmp_path):
    cache, mark = Cache(tmp_path / "library"), tmp_path / "ran"
    cache.put("points", "key", Touches(mark))
    shutil.move(cache.folder, tmp_path / "library/cache")
    received = Cache(tmp_path / "library")
    assert received.get("points", "key") is received.latest("points") is None
    assert not mark.exists()


def test_a_copy_that_is_put_in_a_librarys_place_gets_none_of_its_entries(tmp_path):
    library = tmp_path / "library"
    Cache(library).put("points", "key", "later")
    time.sleep(0.05)  # longer than a tick of the file system's clock
    shutil.copytree(library, tmp_path / "copy")
    shutil.rmtree(library)
    shutil.copytree(tmp_path / "copy", library)
    assert Cache(library).get("points", "key") is Cache(library).latest("points") is None


def test_a_deleted_librarys_cache_is_removed(tmp_path):
    for name in ("kept", "deleted"):
        Cache(tmp_path / name).put("points", "key", name)
    shutil.rmtree(tmp_path / "deleted")
    Cache(tmp_path / "third").put("points", "key", "third")
    assert not Cache(tmp_path / "deleted").folder.exists()
    assert Cache(tmp_path / "kept").get("points", "key") == "kept"
