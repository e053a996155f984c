"""Stop a server when it is idle or its folder is gone. This runs as a small process beside each server."""

import sys
import time
from pathlib import Path

import psutil

from graphtag.server import processes
from graphtag.server.home import Home


def start(home: Home, pid: int, idle_seconds: float) -> int:
    """Start a watchdog for the server `pid`, and return its process id."""
    return processes.detach_python(processes.WATCHDOG, [str(home.path), str(pid), str(idle_seconds)], home)


def watch(home: Home, server: psutil.Process, idle_seconds: float) -> None:
    """Watch the server until it has ended."""
    used, idle_since = home.last_used(), time.monotonic()
    while processes.is_alive(server):
        record = home.read()
        if record is None or record.pid != server.pid:
            # The folder was deleted or moved. An orderly shutdown would write files where it used to be.
            processes.kill(server)
        elif home.last_used() != used:
            used, idle_since = home.last_used(), time.monotonic()
        elif time.monotonic() - idle_since > idle_seconds:
            _stop_if_unused(home, used)
            idle_since = time.monotonic()
        time.sleep(min(1.0, idle_seconds / 4))


def _stop_if_unused(home: Home, used: int) -> None:
    from graphtag.server import startup  # Its driver would take memory for as long as the server runs.

    with home.lock():
        record = home.read()
        # A holder marks its use before it lets go, so the holders are looked at first.
        if record and not record.pinned and not home.is_held() and home.last_used() == used:
            startup.shut_down(home, record)


def main(path: str, pid: str, idle_seconds: str) -> None:
    # The working directory still leads to the folder if it was moved or deleted while Python started.
    if server := processes.find(int(pid), processes.NEO4J, Home(Path())):
        watch(Home(Path(path)), server, float(idle_seconds))


if __name__ == "__main__":
    main(*sys.argv[1:])
