"""Run a library's own Neo4j: start it on demand, share it between commands, and stop it when idle."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from graphtag import trust
from graphtag.errors import DatabaseError
from graphtag.progress import Progress, quiet
from graphtag.server import processes, watchdog
from graphtag.server.damage import DamagedStoreError, DamagedUsersError
from graphtag.server.home import Address, Home, ServerRecord

IDLE_SECONDS = 30 * 60
PORT_ATTEMPTS = 3


@dataclass(frozen=True)
class ServerStatus:
    """Whether a library's own Neo4j runs, and where.

    Attributes:
        running: Whether it runs. If not, the other attributes have their defaults.
        pid: Its process id.
        uri: Its Bolt address.
        http_url: The root of its web pages.
        pinned: Whether it keeps running when idle.
    """

    running: bool
    pid: int | None = None
    uri: str | None = None
    http_url: str | None = None
    pinned: bool = False


class ManagedServer:
    """The Neo4j of the library in `folder`. Any number of processes may use it at once."""

    def __init__(self, folder: Path, *, idle_seconds: float = IDLE_SECONDS) -> None:
        self._folder = folder.resolve()
        self._idle_seconds = idle_seconds

    @property
    def _home(self) -> Home:
        # Resolved each time, because Python from the Microsoft Store may create the folder elsewhere.
        return Home((self._folder / "neo4j").resolve())

    @property
    def password_file(self) -> Path:
        return self._home.password

    def ensure(self, *, pin: bool = False, coming: int = 0, progress: Progress = quiet) -> Address:
        """Download and start Neo4j as needed, and return its address once it answers.

        With `pin` it keeps running until `stop`, even when idle. `coming` is the number of songs that are
        about to be added, which Java's options depend on. It has no effect on a server that is running.
        """
        with self._translated_errors():
            home = self._create()
            with home.lock():
                record = self._running()
                if record is None or not record.ready:
                    try:
                        record = self._start(record, coming, progress)
                    except DamagedUsersError:
                        home.password.unlink()  # The next start then makes the users anew.
                        record = self._start(None, coming, progress)
                self._watch(record)
                if pin and not record.pinned:
                    record.pinned = True
                    home.write(record)
                home.mark_used()
                return home.address(record)

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Keep the server from being stopped for idleness. This does not start it."""
        with ExitStack() as stack:
            with self._translated_errors():
                stack.enter_context(self._create().hold())
            yield

    def stop(self) -> bool:
        """Shut the server down and wait for it. Return whether it was running."""
        if not self._home.path.is_dir():
            return False
        trust.refuse_links(self._folder)
        with self._translated_errors(), self._home.lock():
            if record := self._running():
                from graphtag.server import startup

                startup.shut_down(self._home, record)
            self._clear_strays()
            return record is not None

    def is_damaged(self, progress: Progress = quiet) -> bool:
        """Stop the server and run Neo4j's consistency check, which takes minutes in a large library."""
        from graphtag.server import startup

        try:
            self.ensure(progress=progress)  # The check cannot read a store that has yet to recover.
        except DamagedStoreError:
            return True
        self.stop()
        progress("Checking the database", 0, 0)
        with self._translated_errors(), self._create().lock():
            return startup.finds_damage(self._home)

    def set_aside(self) -> Path:
        """Kill the server, move its store aside and return where that is. The next start is empty."""
        with self._translated_errors(), self._create().lock():
            self._clear_strays()
            return self._home.set_data_aside("damaged")

    def status(self) -> ServerStatus:
        """Return whether and where the server runs. This starts nothing and does not count as use."""
        with self._translated_errors():
            record = self._running()
        if record is None:
            return ServerStatus(running=False)
        return ServerStatus(True, record.pid, record.uri, record.http_url, record.pinned)

    def _create(self) -> Home:
        trust.refuse_links(self._folder)
        trust.grant_if_new(self._folder)
        self._home.create()
        return self._home

    def _running(self) -> ServerRecord | None:
        """Return the record if its server is running for this folder, and not for a copy's original."""
        home = self._home
        record = home.read()
        if record and home.is_at(record.home) and processes.find(record.pid, processes.NEO4J, home):
            return record
        return None

    def _start(self, record: ServerRecord | None, coming: int, progress: Progress) -> ServerRecord:
        """Start a server, or finish the start in `record`, which an interrupted command began."""
        from graphtag.server import startup

        for _ in range(PORT_ATTEMPTS):
            if record is None:
                self._clear_strays()
                trusted = trust.is_trusted(self._folder)
                record = startup.launch(self._home, progress, trusted=trusted, coming=coming)
            self._watch(record)
            if startup.finish(self._home, record, progress):
                return record
            record = None
        raise DatabaseError("Neo4j could not start: other programs kept taking its ports. Try again.")

    def _watch(self, record: ServerRecord) -> None:
        """Start the server's watchdog unless it is running."""
        if not processes.find(record.watchdog_pid, processes.WATCHDOG, self._home):
            record.watchdog_pid = watchdog.start(self._home, record.pid, self._idle_seconds)
            self._home.write(record)

    def _clear_strays(self) -> None:
        """Kill any process left from before the folder was moved, or from a start that was not recorded."""
        processes.kill_all(processes.NEO4J, self._home)
        processes.kill_all(processes.WATCHDOG, self._home)

    @contextmanager
    def _translated_errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise DatabaseError(
                f"Neo4j cannot be run from {self._home.path}: {error}. "
                "Check the folder's permissions and free space, or choose another with --library."
            ) from error
