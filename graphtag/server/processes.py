"""Start processes that outlive their caller, and recognise them again.

A process id proves nothing after a reboot or in a copied library. A process is a library's own only if it
runs the expected program and has that library's Neo4j home as its working directory.
"""

import os
import subprocess
import sys
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import psutil

from graphtag.server.home import Home

NEO4J = "org.neo4j.server.CommunityEntryPoint"
WATCHDOG = "graphtag.server.watchdog"
SHUTDOWN_SECONDS = 60
_OWN_CONSOLE: int = getattr(subprocess, "CREATE_NO_WINDOW", 0)  # a hidden one, on Windows
# Windows has no SIGTERM. A helper joins the server's console and presses Ctrl-C there.
_CTRL_C = """
import ctypes, sys
kernel = ctypes.windll.kernel32
kernel.FreeConsole()
joined = kernel.AttachConsole(int(sys.argv[1])) and kernel.SetConsoleCtrlHandler(None, True)
sys.exit(not (joined and kernel.GenerateConsoleCtrlEvent(0, 0)))
"""


def detach(
    command: Sequence[str], home: Home, environment: Mapping[str, str], *, cwd: str | None = None
) -> int:
    """Start `command` out of reach of the caller's terminal and pipes, and return its process id."""
    with home.console.open("ab") as console:
        process = subprocess.Popen(
            command,
            cwd=cwd or home.path,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=console,
            stderr=console,
            start_new_session=True,
            creationflags=_OWN_CONSOLE,
        )
    threading.Thread(target=process.wait, daemon=True).start()  # A long-lived caller collects no zombies.
    return process.pid


def detach_python(module: str, arguments: Sequence[str], home: Home) -> int:
    """Run one of graphtag's modules in a detached process, with the caller's import path."""
    imports = os.pathsep.join(str(Path(entry).absolute()) for entry in sys.path)
    command = [sys.executable, "-P", "-m", module, *arguments]
    return detach(command, home, os.environ | {"PYTHONPATH": imports})


def find(pid: int | None, program: str, home: Home) -> psutil.Process | None:
    """Return the live process `pid` if it is `program` running for `home`."""
    if pid is None:
        return None
    with suppress(psutil.Error, OSError, SystemError):  # macOS raises the last two for others' processes.
        process = psutil.Process(pid)
        if program in process.cmdline() and home.is_at(process.cwd()):
            return process
    return None


def find_all(program: str, home: Home) -> list[psutil.Process]:
    """Return every process that is `program` running for `home`, recorded or not."""
    return [process for pid in psutil.pids() if (process := find(pid, program, home))]


def is_alive(process: psutil.Process) -> bool:
    """Return whether any of a process's threads still runs."""
    # Linux calls a process a zombie once its first thread ends, while the others still hold its ports.
    try:
        ended = process.status() == psutil.STATUS_ZOMBIE and process.num_threads() <= 1
        return not ended and process.is_running()
    except psutil.NoSuchProcess:
        return False


def terminate(process: psutil.Process) -> None:
    """Ask a process to end and wait for it. Kill it if it will not."""
    if not _ask_to_end(process) or not _wait_for_end(process):
        kill(process)


def kill(process: psutil.Process) -> None:
    """End a process at once. Neo4j recovers every committed write at its next start."""
    with suppress(psutil.NoSuchProcess):
        process.kill()
    _wait_for_end(process)


def kill_all(program: str, home: Home) -> None:
    for process in find_all(program, home):
        kill(process)


def _ask_to_end(process: psutil.Process) -> bool:
    """Send SIGTERM, or Ctrl-C on Windows, and return whether that worked."""
    if sys.platform == "win32":
        helper = [sys.executable, "-P", "-c", _CTRL_C, str(process.pid)]
        return subprocess.run(helper, capture_output=True, creationflags=_OWN_CONSOLE).returncode == 0
    with suppress(psutil.NoSuchProcess):
        process.terminate()
    return True


def _wait_for_end(process: psutil.Process) -> bool:
    """Wait up to `SHUTDOWN_SECONDS` for a process to end, and return whether it did."""
    # psutil's own wait never returns for another process's zombie.
    deadline = time.monotonic() + SHUTDOWN_SECONDS
    while is_alive(process) and time.monotonic() < deadline:
        time.sleep(0.02)
    return not is_alive(process)
