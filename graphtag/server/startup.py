"""Launch Neo4j, wait for its first answer, and shut it down. The caller holds the home's lock."""

import re
import secrets
import shutil
import socket
import subprocess
import time
from contextlib import ExitStack
from pathlib import Path

import neo4j

from graphtag.errors import DatabaseError
from graphtag.progress import Progress, quiet
from graphtag.server import class_archive, damage, jars, java, processes
from graphtag.server.home import Home, ServerRecord, write_private

ADMIN = "org.neo4j.cli.AdminTool"
STEP = "Starting Neo4j"
START_SECONDS = 600
LARGE_SONGS = 20_000  # from which Java is set up for a large library
_BYTES_PER_SONG = 16_000  # in the store
MIN_FREE_MB = 16  # With no free space, Neo4j neither starts nor fails.


def launch(home: Home, progress: Progress, *, trusted: bool, coming: int = 0) -> ServerRecord:
    """Start Neo4j in the background, on the ports that it had last time if they are free.

    It is set up for the songs in its store, and the `coming` songs that are about to be added.
    """
    if shutil.disk_usage(home.path).free < MIN_FREE_MB * java.MEGABYTE:
        raise DatabaseError(
            f"Neo4j cannot start: the disk that holds {home.path} is full. Free {MIN_FREE_MB} MB or more."
        )
    jar_folder = jars.fetch(progress)
    progress(STEP, 0, 0)
    previous, ports = home.read(), (0, 0)
    if previous and previous.home == str(home.path):
        ports = previous.bolt_port, previous.http_port
    elif not trusted:
        home.password.unlink(missing_ok=True)  # Whoever sent the library knows it.
    bolt_port, http_port = free_ports(*ports)
    home.clear()
    store_bytes = sum(file.stat().st_size for file in home.data.glob("databases/neo4j/*.db*"))
    write_private(home.conf / "neo4j.conf", java.configuration(bolt_port, http_port))
    _initialise(home, jar_folder)
    command = [
        *java.command(jar_folder, large=store_bytes / _BYTES_PER_SONG + coming >= LARGE_SONGS),
        *class_archive.options(jar_folder),
        processes.NEO4J,
        "--console-mode",
        f"--home-dir={java.visible(home.path)}",
        f"--config-dir={java.visible(home.conf)}",
    ]
    pid = processes.detach(command, home, java.environment(), cwd=java.visible(home.path))
    record = ServerRecord(str(home.path), pid, bolt_port, http_port)
    home.write(record)
    return record


def finish(home: Home, record: ServerRecord, progress: Progress) -> bool:
    """Wait for a launched server's first answer. Return False if it ended because a port was taken."""
    deadline = time.monotonic() + START_SECONDS
    # Neo4j logs this once it holds both ports. Until then another program may, and must not get the password.
    while not re.search(r"INFO +Started\.", _read(home.console)):
        progress(STEP, 0, 0)
        time.sleep(0.05)
        if not processes.find(record.pid, processes.NEO4J, home):
            if "already in use" in _read(home.console):
                return False
            cause = _cause(home.console) or "it ended without a message"
            failure = _abort(home, cause)
            if "SystemGraphInitializer" in _read(home.console) and not damage.is_environmental(cause):
                raise damage.DamagedUsersError(failure)
            raise failure
        if time.monotonic() > deadline:
            raise _abort(home, f"it did not answer within {START_SECONDS // 60} minutes")
    _check_database(home, record)
    home.unfinished.unlink(missing_ok=True)
    record.ready = True
    home.write(record)
    class_archive.build_later(home, jars.location())
    progress(STEP, 1, 1)
    return True


def shut_down(home: Home, record: ServerRecord) -> None:
    """End a server and wait for it.

    One that a critical error such as a full disk has stopped is killed. If it were shut down in order, it
    could write a log that it cannot read again.
    """
    has_failed = re.search("critical error|space", str(_query_error(home, record, seconds=2)))
    end = processes.kill if has_failed else processes.terminate
    for process in processes.find_all(processes.NEO4J, home):
        end(process)


def free_ports(*preferred: int) -> list[int]:
    """Return distinct free loopback ports, the preferred ones if possible.

    Neo4j Browser keeps its saved queries only while its port stays the same.
    """
    with ExitStack() as stack:
        listeners = []
        for port in preferred:
            try:
                listener = socket.create_server(("127.0.0.1", port))
            except OSError:
                listener = socket.create_server(("127.0.0.1", 0))
            listeners.append(stack.enter_context(listener))
        return [listener.getsockname()[1] for listener in listeners]


def finds_damage(home: Home) -> bool:
    """Return whether Neo4j's consistency check fails on a store that is shut down."""
    home.clear()
    write_private(home.conf / "neo4j.conf", java.configuration(*free_ports(0, 0)))
    options = ["--report-path=logs", f"--max-off-heap-memory={java.memory_megabytes()}m"]
    if _run_admin(home, jars.fetch(quiet), ADMIN, "database", "check", *options, "neo4j"):
        return False
    return not damage.is_environmental(_cause(home.console) or "")


def _initialise(home: Home, jar_folder: Path) -> None:
    """Set a password for a new database, or for one whose password file was lost."""
    if not home.data.exists():
        write_private(
            home.unfinished, "The first start has not finished, so the database holds nothing yet.\n"
        )
    elif home.unfinished.exists():
        # A half-made store may never open. It is kept all the same, in case someone put a backup there.
        home.set_data_aside("unfinished")
    elif not home.password.exists():
        # Users live in the system database, which Neo4j makes again. The library is in the other one.
        for name in ("databases/system", "transactions/system", "dbms"):
            if (home.data / name).exists():
                shutil.rmtree(home.data / name)
    else:
        home.password.chmod(0o600)
        return
    password = secrets.token_hex(16)
    _set_initial_password(home, jar_folder, password)
    write_private(home.password, password + "\n")


def _set_initial_password(home: Home, jar_folder: Path, password: str) -> None:
    # Java reads these arguments from a file, which keeps the password out of process lists.
    arguments = home.path / "arguments"
    write_private(arguments, f"{ADMIN} dbms set-initial-password {password}\n")
    try:
        succeeded = _run_admin(home, jar_folder, f"@{arguments.name}")
    finally:
        arguments.unlink(missing_ok=True)
    if not succeeded:
        raise _abort(home, _cause(home.console) or "its password could not be set")


def _run_admin(home: Home, jar_folder: Path, *arguments: str) -> bool:
    """Run Neo4j's admin tool with its output in the console log, and return whether it succeeded."""
    places = {"NEO4J_HOME": java.visible(home.path), "NEO4J_CONF": java.visible(home.conf)}
    with home.console.open("ab") as console:
        tool = subprocess.run(
            [*java.command(jar_folder), *class_archive.options(jar_folder), *arguments],
            cwd=places["NEO4J_HOME"],
            env=java.environment() | places,
            stdin=subprocess.DEVNULL,
            stdout=console,
            stderr=console,
        )
    return tool.returncode == 0


def _check_database(home: Home, record: ServerRecord) -> None:
    """Raise an error unless the database answers. Neo4j reports a start even if that failed to open."""
    error = _query_error(home, record)
    if isinstance(error, neo4j.exceptions.AuthError):
        cause = f"it refuses the password in {home.password}; delete that file to have a new password set"
        raise _abort(home, cause) from error
    if error:
        cause = _cause(home.logs / "debug.log") or str(error)
        failure = _abort(home, cause)
        refused = isinstance(error, neo4j.exceptions.Neo4jError) and not home.unfinished.exists()
        if refused and not damage.is_environmental(cause):
            raise damage.DamagedStoreError(cause) from error
        raise failure from error


def _query_error(home: Home, record: ServerRecord, *, seconds: float = 60) -> Exception | None:
    """Run one query, and return its error if it fails. `seconds` is how long to wait for a connection."""
    try:
        address = home.address(record)
        auth = (address.username, address.password)
        driver = neo4j.GraphDatabase.driver(address.uri, auth=auth, connection_acquisition_timeout=seconds)
        with driver, driver.session(database="neo4j") as session:
            session.run("RETURN 1").consume()
    except (DatabaseError, neo4j.exceptions.Neo4jError, neo4j.exceptions.DriverError) as error:
        return error
    return None


def _abort(home: Home, cause: str) -> DatabaseError:
    """Kill the server that failed to start, and return the error that says why."""
    processes.kill_all(processes.NEO4J, home)
    return DatabaseError(f"Neo4j could not start: {cause.rstrip('.')}. Its logs are in {home.logs}.")


def _cause(log: Path) -> str | None:
    """Return the innermost cause of the last error in a Java log."""
    text = re.sub(r"\x1b\[\d+m", "", _read(log))  # Neo4j's tools may colour it, even in a file.
    causes = re.findall(
        r"^(?:Caused by:|Exception in thread \S+|Error:?|\S+ \S+ ERROR|\S+Exception:) +(.+)", text, re.M
    )
    return causes[-1].strip() if causes else None


def _read(log: Path) -> str:
    return log.read_text(encoding="utf-8", errors="replace")
