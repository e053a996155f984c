"""Takes a server from nothing to its first answer. The caller holds the home's lock."""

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
LARGE_STORE_BYTES = 600_000_000  # about 20,000 songs
LEAST_ROOM_MB = 16  # With none, Neo4j neither starts nor fails.


def launch(home: Home, progress: Progress, *, trusted: bool) -> ServerRecord:
    """Start Neo4j in the background."""
    if shutil.disk_usage(home.path).free < LEAST_ROOM_MB * java.MEGABYTE:
        raise DatabaseError(
            f"Neo4j cannot start: the disk that holds {home.path} is full. Free {LEAST_ROOM_MB} MB or more."
        )
    folder = jars.fetch(progress)
    progress(STEP, 0, 0)
    previous, ports = home.read(), (0, 0)
    if previous and previous.home == str(home.path):
        ports = previous.bolt_port, previous.http_port
    elif not trusted:
        home.password.unlink(missing_ok=True)  # Whoever sent the library knows it.
    bolt_port, http_port = free_ports(*ports)
    home.clear()
    stored = sum(file.stat().st_size for file in home.data.glob("databases/neo4j/*.db*"))
    write_private(home.conf / "neo4j.conf", java.configuration(bolt_port, http_port))
    _initialise(home, folder)
    command = [
        *java.command(folder, large=stored >= LARGE_STORE_BYTES),
        *class_archive.options(folder),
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
    """Wait for a launched server's first answer. False if it ended because a port was taken meanwhile."""
    # Neo4j logs this once it holds both ports. Until then a stranger may, who must not be sent the password.
    deadline = time.monotonic() + START_SECONDS
    while not re.search(r"INFO +Started\.", _read(home.console)):
        progress(STEP, 0, 0)
        time.sleep(0.05)
        if not processes.find(record.pid, processes.NEO4J, home):
            if "already in use" in _read(home.console):
                return False
            cause = _cause(home.console) or "it ended without a message"
            failure = _failure(home, cause)
            if "SystemGraphInitializer" in _read(home.console) and not damage.is_of_surroundings(cause):
                raise damage.DamagedUsersError(failure)
            raise failure
        if time.monotonic() > deadline:
            raise _failure(home, f"it did not answer within {START_SECONDS // 60} minutes")
    _ask(home, record)
    home.unfinished.unlink(missing_ok=True)
    record.ready = True
    home.write(record)
    class_archive.build_later(home, jars.location())
    progress(STEP, 1, 1)
    return True


def free_ports(*preferred: int) -> list[int]:
    """Distinct free loopback ports, the preferred where possible so that Browser's saved queries are kept."""
    with ExitStack() as stack:
        listeners = []
        for port in preferred:
            try:
                listener = socket.create_server(("127.0.0.1", port))
            except OSError:
                listener = socket.create_server(("127.0.0.1", 0))
            listeners.append(stack.enter_context(listener))
        return [listener.getsockname()[1] for listener in listeners]


def _initialise(home: Home, folder: Path) -> None:
    """Give a new database its password, and likewise one whose password file was lost."""
    if not home.data.exists():
        write_private(
            home.unfinished, "The first start has not finished, so the database holds nothing yet.\n"
        )
    elif home.unfinished.exists():
        # A half-made store may never open. It is kept all the same, in case someone put a backup there.
        home.set_data_aside("unfinished")
    elif not home.password.exists():
        # Users live in the system database, which Neo4j makes again. The library is in the other one.
        _remove(home.data / "databases" / "system", home.data / "transactions" / "system", home.data / "dbms")
    else:
        home.password.chmod(0o600)
        return
    password = secrets.token_hex(16)
    _set_initial_password(home, folder, password)
    write_private(home.password, password + "\n")


def _set_initial_password(home: Home, folder: Path, password: str) -> None:
    # Java reads these arguments from a file, which keeps the password out of process lists.
    arguments = home.path / "arguments"
    write_private(arguments, f"{ADMIN} dbms set-initial-password {password}\n")
    try:
        succeeded = _admin(home, folder, f"@{arguments.name}")
    finally:
        arguments.unlink(missing_ok=True)
    if not succeeded:
        raise _failure(home, _cause(home.console) or "its password could not be set")


def finds_damage(home: Home) -> bool:
    """Whether Neo4j's consistency check fails on a store that is shut down."""
    home.clear()
    write_private(home.conf / "neo4j.conf", java.configuration(*free_ports(0, 0)))
    options = ["--report-path=logs", f"--max-off-heap-memory={java.memory_megabytes()}m"]
    if _admin(home, jars.fetch(quiet), ADMIN, "database", "check", *options, "neo4j"):
        return False
    return not damage.is_of_surroundings(_cause(home.console) or "")


def _admin(home: Home, folder: Path, *arguments: str) -> bool:
    places = {"NEO4J_HOME": java.visible(home.path), "NEO4J_CONF": java.visible(home.conf)}
    with home.console.open("ab") as console:
        tool = subprocess.run(
            [*java.command(folder), *class_archive.options(folder), *arguments],
            cwd=places["NEO4J_HOME"],
            env=java.environment() | places,
            stdin=subprocess.DEVNULL,
            stdout=console,
            stderr=console,
        )
    return tool.returncode == 0


def _ask(home: Home, record: ServerRecord) -> None:
    """Run one query, since Neo4j also reports a start when the database itself failed to open."""
    address = home.address(record)
    auth = (address.username, address.password)
    try:
        with neo4j.GraphDatabase.driver(address.uri, auth=auth) as driver, driver.session() as session:
            session.run("RETURN 1").consume()
    except neo4j.exceptions.AuthError as error:
        cause = f"it refuses the password in {home.password}; delete that file to have a new password set"
        raise _failure(home, cause) from error
    except (neo4j.exceptions.Neo4jError, neo4j.exceptions.DriverError) as error:
        cause = _cause(home.logs / "debug.log") or str(error)
        failure = _failure(home, cause)
        refused = isinstance(error, neo4j.exceptions.Neo4jError) and not home.unfinished.exists()
        if refused and not damage.is_of_surroundings(cause):
            raise damage.DamagedStoreError(cause) from error
        raise failure from error


def _failure(home: Home, cause: str) -> DatabaseError:
    """End the server that failed, and say why it did."""
    for process in processes.find_all(processes.NEO4J, home):
        processes.kill(process)
    return DatabaseError(f"Neo4j could not start: {cause.rstrip('.')}. Its logs are in {home.logs}.")


def _cause(log: Path) -> str | None:
    """The innermost cause of the last error in a Java log."""
    text = re.sub(r"\x1b\[\d+m", "", _read(log))  # Neo4j's tools may colour it, even in a file.
    causes = re.findall(
        r"^(?:Caused by:|Exception in thread \S+|Error:?|\S+ \S+ ERROR|\S+Exception:) +(.+)", text, re.M
    )
    return causes[-1].strip() if causes else None


def _read(log: Path) -> str:
    return log.read_text(encoding="utf-8", errors="replace")


def _remove(*folders: Path) -> None:
    for folder in folders:
        if folder.exists():
            shutil.rmtree(folder)
