"""Manage the folder of one library's Neo4j, its home, and the record of the server that runs from it."""

import json
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from urllib.parse import quote, urlencode, urlsplit

from filelock import FileLock, Timeout

from graphtag.atomic import atomic_write, replace
from graphtag.errors import DatabaseError

USERNAME = "neo4j"
CLASS_LIST = "classes.txt"  # see `class_archive`


@dataclass(frozen=True)
class Address:
    """A server's Bolt URI and credentials, and the root of its web pages if that is known."""

    uri: str
    username: str
    password: str = field(repr=False)
    http_url: str | None = None


def browser_url(address: Address, query: str) -> str:
    """Return the link that opens Neo4j Browser with `query` ready to run. It holds no password."""
    if address.http_url is None:
        raise DatabaseError("graphtag does not run this server, so open Neo4j Browser at its own address.")
    bolt = urlsplit(address.uri)
    host = bolt.netloc.rpartition("@")[2]
    fields = {"dbms": f"{bolt.scheme}://{address.username}@{host}", "cmd": "edit", "arg": query}
    return f"{address.http_url}/browser/?{urlencode(fields, quote_via=quote)}"


@dataclass
class ServerRecord:
    """The last server that was started from a home.

    It may have ended since. In a copied library, it is the server of the original.
    """

    home: str
    pid: int
    bolt_port: int
    http_port: int
    watchdog_pid: int | None = None
    ready: bool = False  # It has answered a query.
    pinned: bool = False  # It is not stopped when idle.

    @property
    def uri(self) -> str:
        return f"bolt://127.0.0.1:{self.bolt_port}"

    @property
    def http_url(self) -> str:
        return f"http://127.0.0.1:{self.http_port}"


class Home:
    """The files in a Neo4j home. Hold `lock()` to start, stop or record a server."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.data = path / "data"
        self.conf = path / "conf"
        self.logs = path / "logs"
        self.console = self.logs / "console.log"
        self.password = path / "password"
        self.unfinished = path / "unfinished"  # exists until the first start has succeeded
        self._record = path / "server.json"
        self._used = path / "used"  # Its mtime is the time of the last use.
        self._holders = path / "holders"  # a lock file for each process inside `hold()`

    def create(self) -> None:
        """Make the folder and keep it private, since a copy or an archive may have opened it up."""
        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.path.chmod(0o700)

    def set_data_aside(self, reason: str) -> Path:
        """Rename the data folder to `data-REASON-TIME`, and return its new path."""
        return replace(self.data, self.path / f"data-{reason}-{time.time_ns()}")

    def clear(self) -> None:
        """Leave nothing for Java to load but the data: no settings, plugins, libraries or web pages.

        What graphtag did not put here is moved to a folder `unused-*`, where Java does not look.
        """
        shutil.rmtree(self.conf, ignore_errors=True)
        own = {self.data, self.logs, self.password, self.unfinished, self._record, self._used, self._holders}
        own |= {self.path / CLASS_LIST, self.path / "run", Path(self.lock().lock_file)}
        for path in set(self.path.iterdir()) - own:
            if not path.name.startswith(("data-", "unused-", ".DS_Store")):
                unused = self.path / f"unused-{time.time_ns()}"
                unused.mkdir()
                path.rename(unused / path.name)
        self.conf.mkdir()
        self.logs.mkdir(exist_ok=True)
        self.console.write_bytes(b"")

    def lock(self) -> FileLock:
        return FileLock(self.path / "server.lock", mode=0o600)

    def is_at(self, path: str) -> bool:
        """Return whether `path` leads to this folder, however it is spelled."""
        try:
            return self.path.samefile(path)
        except OSError:
            return False

    def read(self) -> ServerRecord | None:
        """Return the server's record, or None if there is none or it is damaged."""
        try:
            record = ServerRecord(**json.loads(self._record.read_bytes()))
        except (FileNotFoundError, TypeError, ValueError):
            return None
        pids, ports = (record.pid, record.watchdog_pid or 0), (record.bolt_port, record.http_port)
        is_valid = (
            isinstance(record.home, str)
            and all(isinstance(pid, int) and 0 <= pid < 2**31 for pid in pids)
            and all(isinstance(port, int) and 0 <= port < 2**16 for port in ports)
        )
        return record if is_valid else None

    def write(self, record: ServerRecord) -> None:
        write_private(self._record, json.dumps(asdict(record)))

    def address(self, record: ServerRecord) -> Address:
        """Return the recorded server's address, with the password from its file."""
        try:
            password = self.password.read_text(encoding="utf-8").strip()
        except FileNotFoundError:
            raise DatabaseError(
                f"{self.password} is missing. Run `graphtag db stop`, and the next command sets a new one."
            ) from None
        return Address(record.uri, USERNAME, password, record.http_url)

    def mark_used(self) -> None:
        self._used.touch(mode=0o600)

    def last_used(self) -> int:
        """Return the time of the last use in nanoseconds, or 0."""
        try:
            return self._used.stat().st_mtime_ns
        except FileNotFoundError:
            return 0

    @contextmanager
    def hold(self) -> Iterator[None]:
        """Count as a user of the server, by a file lock that the system releases if the process dies."""
        path = self._holders / f"{os.getpid()}-{os.urandom(4).hex()}"
        held = FileLock(path, mode=0o600, thread_local=False)
        with self.lock():
            held.acquire()
        try:
            yield
        finally:
            with suppress(FileNotFoundError):
                self.mark_used()
            held.release()
            with suppress(OSError):
                path.unlink()

    def is_held(self) -> bool:
        """Return whether any process is inside `hold()`, and delete dead holders' files. Needs `lock()`."""
        for path in self._holders.glob("*"):
            try:
                with FileLock(path, timeout=0):
                    pass
            except Timeout:
                return True
            path.unlink(missing_ok=True)
        return False


def write_private(path: Path, text: str) -> None:
    """Write a file atomically, readable by its owner alone."""
    with atomic_write(path, overwrite=True, private=True) as file:
        file.write(text.encode())
