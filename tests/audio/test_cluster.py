"""A real scheduler and worker processes, on loopback."""

import os
import socket
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from graphtag.errors import GraphtagError, InputError
from graphtag.loaders import cluster
from graphtag.loaders.cluster import map_on_cluster
from tests.audio.jobs import after_a_pause, eventually, is_running, obey
from tests.support import posix

distributed = pytest.importorskip("distributed", reason="The extra `cluster` is not installed.")


@pytest.fixture
def scheduler(tmp_path):
    settings = {
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
        "scheduler_kwargs": {"dashboard": False},
    }
    with distributed.LocalCluster(n_workers=0, local_directory=str(tmp_path), **settings) as local:
        yield local


@pytest.fixture
def workers(scheduler, tmp_path):
    command = [sys.executable, "-m", "distributed.cli.dask_worker", scheduler.scheduler_address]
    command += ["--host=127.0.0.1", "--nthreads=1", "--no-nanny", "--no-dashboard"]
    command += ["--dashboard-address=127.0.0.1:0", f"--local-directory={tmp_path}"]
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[2])}
    processes = [subprocess.Popen(command, env=environment, stderr=subprocess.DEVNULL) for _ in range(2)]
    try:
        scheduler.wait_for_workers(2, timeout=120)
        yield processes
    finally:
        for process in processes:
            process.kill()
            process.wait()


@posix
def test_bad_items_fail_alone_and_a_killed_worker_loses_nothing(scheduler, workers):
    address = scheduler.scheduler_address
    results = dict(
        map_on_cluster(obey, [1, "crash", "hang", "refuse", (len, "ab")], address=address, timeout=2)
    )
    assert (results[1], results[len, "ab"]) == (1, (len, "ab"))
    assert "crashed" in results["crash"].reason
    assert "after 2 s" in results["hang"].reason
    assert "silence" in results["refuse"].reason
    assert eventually(lambda: not any(psutil.Process(worker.pid).children() for worker in workers))

    running = map_on_cluster(after_a_pause, range(150), address=address, timeout=60)
    pairs = [next(running) for _ in range(5)]
    victim = next(worker for worker in workers if psutil.Process(worker.pid).children())
    orphan = psutil.Process(victim.pid).children()[0].pid
    victim.kill()
    assert [*pairs, *running] == [(number, number**2) for number in range(150)]
    assert eventually(lambda: not is_running(orphan))

    running = map_on_cluster(obey, [1, *["slow"] * 100], address=address, timeout=60)
    next(running)
    scheduler.close()
    with pytest.raises(GraphtagError, match="was lost"):
        list(running)


def test_a_cluster_without_workers_is_named(scheduler, monkeypatch):
    monkeypatch.setattr(cluster, "WORKER_WAIT_SECONDS", 0.2)
    with pytest.raises(GraphtagError, match="no workers"):
        list(map_on_cluster(obey, [1], address=scheduler.scheduler_address, timeout=1))


def test_an_unreachable_scheduler_is_named(monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.3)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match="No Dask scheduler answers"):
            list(map_on_cluster(obey, [1], address=f"127.0.0.1:{unused.getsockname()[1]}", timeout=1))


def test_the_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(InputError, match=r"install .*cluster"):
        list(map_on_cluster(obey, [1], address="unused", timeout=1))
