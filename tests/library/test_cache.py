import pickle

import numpy as np

from graphtag import cache
from graphtag.cache import Cache


def test_zeroed_bytes_are_noticed(tmp_path):
    Cache(tmp_path).put("points", "../key", np.arange(1, 100_000))
    (entry,) = tmp_path.iterdir()
    assert Cache(tmp_path).get("points", "../key")[-1] == 99_999
    with entry.open("r+b") as file:
        file.seek(400_000)
        file.write(bytes(64))
    assert Cache(tmp_path).fetch("points", "../key", lambda: "made again") == "made again"


class Touches:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.touch, ()


def test_someone_elses_entry_is_never_loaded(tmp_path, monkeypatch):
    folder, mark = tmp_path / "cache", tmp_path / "ran"
    with monkeypatch.context() as stranger:
        stranger.setattr(cache, "sign", lambda message: "0" * 64)
        Cache(folder).put("points", "key", Touches(mark))
    assert Cache(folder).get("points", "key") is Cache(folder).latest("points") is None
    next(folder.iterdir()).write_bytes(pickle.dumps(Touches(mark)))
    assert Cache(folder).get("points", "key") is None
    assert not mark.exists()
