"""A disk that is really full: a small tmpfs, which takes Linux and the right to mount."""

import errno
import os
import shutil
import subprocess
from contextlib import contextmanager

import psutil
import pytest

from graphtag import Library
from graphtag.errors import DatabaseError, InputError
from graphtag.results import Selection
from graphtag.server import processes, watchdog
from graphtag.server.home import Home
from tests.support import run


@pytest.fixture
def disk(tmp_path):
    folder = tmp_path / "disk"
    folder.mkdir()
    if not shutil.which("mount"):
        pytest.skip("there is no mount command to make a small disk with")
    done = subprocess.run(["mount", "-t", "tmpfs", "-o", "size=64m", "tmpfs", folder], capture_output=True)
    if done.returncode:
        pytest.skip(f"a small tmpfs cannot be mounted: {done.stderr.decode().strip()}")
    yield folder
    subprocess.run(["umount", "--lazy", folder], check=True)


@contextmanager
def filled(disk, spare=0):
    ballast = disk / "ballast"
    with (
        ballast.open("wb", buffering=0) as file,
        pytest.raises(OSError, check=lambda e: e.errno == errno.ENOSPC),
    ):
        while True:
            file.write(bytes(2**20))
    os.truncate(ballast, ballast.stat().st_size - spare)
    try:
        yield
    finally:
        ballast.unlink()


@pytest.mark.parametrize("ending", ["csv", "jsonl", "graphml", "graphtag"])
def test_an_export_to_a_full_disk_leaves_the_old_file(full, disk, ending):
    file = disk / f"out.{ending}"
    file.write_text("the last good one")
    with filled(disk, spare=0 if ending == "csv" else 4096), pytest.raises(InputError, match="No space left"):
        full.export(file, overwrite=True)
    assert [file.read_text() for file in disk.iterdir()] == ["the last good one"]


def test_nothing_is_replaced_without_room_to_keep_it(made, full, disk):
    full.add("Epic", tags="mine")
    with Library(disk / "library") as library:
        library.open()
        with filled(disk, spare=8192), pytest.raises(InputError, match="No space left"):
            library.restore(made.backup, replace=True)
    assert "mine" in [label.name for label in full.labels()]


def test_neo4j_is_not_started_on_a_disk_that_is_nearly_full(disk):
    with filled(disk, spare=2**20):
        assert "is full" in run("--library", disk / "library", "db", "start", status=1, timeout=60).stderr


def stop_by_command(folder):
    run("--library", folder, "db", "stop")


def stop_when_idle(folder):
    home = Home(folder / "neo4j")
    processes.kill_all(processes.WATCHDOG, home)
    watchdog.watch(home, psutil.Process(home.read().pid), idle_seconds=0.2)


@pytest.mark.parametrize("stop", [stop_by_command, stop_when_idle])
def test_neo4j_keeps_every_acknowledged_label_through_a_full_disk_and_a_kill(made, disk, stop):
    acknowledged = set()
    with Library(disk / "library") as library:
        try:
            assert library.restore(made.backup) == 6
            with filled(disk):
                with pytest.raises(DatabaseError, match=r"disk|space"):
                    for number in range(200):  # Its files may have some room left in their last pages.
                        library.add(Selection(), tags=f"tag {number}")
                        acknowledged.add(f"tag {number}")
                refused = run("--library", library.folder, "label", "add", "Epic", "--tag", "x", status=1)
                assert "disk" in refused.stderr or "space" in refused.stderr
            library.close()
            stop(library.folder)
            run("--library", library.folder, "label", "add", "--new", "--tag", "after")
            processes.kill(psutil.Process(library.server.status().pid))
            library.close()
            counts = {label.name: label.known for label in library.labels("tags")}
            assert {counts[name] for name in {*acknowledged, "after"}} == {6}
            assert counts.get(f"tag {len(acknowledged)}", 6) == 6  # The one that failed is whole or absent.
            assert (counts["epic"], counts["loud"]) == (1, 2)
            assert library.infer("Shadows").genres
        finally:
            library.server.stop()
