"""Worker processes isolate hangs and crashes, and never outlive their parent."""

import itertools
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from graphtag.errors import GraphtagError
from graphtag.loaders.workers import AHEAD, Failure, map_isolated, raise_if_internal_error
from tests.audio.jobs import CountsLoads, eventually, is_running, obey

ENVIRONMENT = os.environ | {"PYTHONPATH": str(Path(__file__).parents[2])}
SCRIPT = """
import pathlib, sys
from graphtag.loaders.workers import map_isolated
from tests.audio.jobs import obey
print(list(map_isolated(obey, [1, *map(pathlib.Path, sys.argv[1:])], jobs=2, timeout=600)))
"""


def worker_in(note):
    return int(eventually(lambda: note.exists() and note.read_text()))


def test_each_kind_of_trouble_fails_alone_and_the_order_is_kept():
    orders = ["slow", "hang", 1, "crash", 2, "refuse", "bug", "unsendable", "chatter", 3]
    pairs = list(map_isolated(obey, orders, jobs=2, timeout=2))
    assert [order for order, _ in pairs] == orders
    failures = {order: result.reason for order, result in pairs if isinstance(result, Failure)}
    assert [result for order, result in pairs if order not in failures] == ["slow", 1, 2, "chatter", 3]
    assert "after 2 s" in failures["hang"]
    assert "crashed" in failures["crash"]
    assert failures["refuse"] == "The file holds only silence."
    assert failures["bug"] == "graphtag failed with an unexpected KeyError: 'key'."
    raise_if_internal_error([dict(pairs)["refuse"]] * 3)
    raise_if_internal_error([dict(pairs)["bug"], dict(pairs)["crash"]])
    with pytest.raises(GraphtagError, match=r"at fault, not your files.*KeyError"):
        raise_if_internal_error([dict(pairs)["bug"]] * 3)


def test_the_function_is_sent_once_a_worker_which_has_one_thread(monkeypatch):
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "8")
    assert {result for _, result in map_isolated(CountsLoads(), range(50), jobs=2, timeout=60)} == {(1, "1")}


def test_items_are_drawn_only_a_window_ahead():
    items = itertools.count()
    results = map_isolated(obey, items, jobs=2, timeout=60)
    assert next(results) == (0, 0)
    results.close()
    assert next(items) <= 2 * AHEAD


def test_closing_ends_a_busy_worker(tmp_path):
    results = map_isolated(obey, [1, tmp_path / "pid"], jobs=1, timeout=600)
    next(results)
    worker = worker_in(tmp_path / "pid")
    results.close()
    assert not is_running(worker)


def test_it_works_from_a_thread():
    with ThreadPoolExecutor() as threads:
        assert threads.submit(list, map_isolated(obey, [1], jobs=2, timeout=60)).result() == [(1, 1)]


def test_a_worker_that_cannot_start_is_not_blamed_on_the_items(monkeypatch):
    monkeypatch.setattr(sys, "path", [])
    with pytest.raises(GraphtagError, match="could not start"):
        list(map_isolated(obey, [1], jobs=1, timeout=60))


def test_it_works_from_a_script_with_no_main_guard(tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    done = subprocess.run(
        [sys.executable, tmp_path / "script.py"], env=ENVIRONMENT, capture_output=True, text=True
    )
    assert (done.stdout, done.stderr) == ("[(1, 1)]\n", "")


@pytest.mark.parametrize(
    "ending", [signal.SIGTERM] if sys.platform == "win32" else [signal.SIGINT, signal.SIGKILL]
)
def test_no_worker_outlives_its_parent(ending, tmp_path):
    script = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)" + SCRIPT
    command = [sys.executable, "-c", script, tmp_path / "pid"]
    with subprocess.Popen(command, env=ENVIRONMENT, stderr=subprocess.DEVNULL) as parent:
        worker = worker_in(tmp_path / "pid")
        parent.send_signal(ending)
        parent.wait(60)
    assert eventually(lambda: not is_running(worker))


def test_an_iterator_left_open_does_not_hold_up_the_exit():
    script = (
        SCRIPT.partition("print")[0]
        + "kept = map_isolated(obey, [1, 'hang'], jobs=1, timeout=600); next(kept)\n"
        + "import time; time.sleep(0.5)"  # so that a thread is waiting for the next reply
    )
    done = subprocess.run([sys.executable, "-c", script], env=ENVIRONMENT, capture_output=True, timeout=60)
    assert (done.returncode, done.stderr) == (0, b"")
