"""The workspace, which gives every task its library's folder, database, cache and locks."""

import logging
import os
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from typing import TypeVar

from filelock import FileLock, Timeout

from graphtag import settings, trust
from graphtag.cache import Cache
from graphtag.errors import InputError, NotEnoughDataError
from graphtag.names import printable
from graphtag.progress import Progress
from graphtag.server.managed import ManagedServer
from graphtag.store import library
from graphtag.store.connection import Database

log = logging.getLogger("graphtag")
Item = TypeVar("Item")


class Workspace:
    """One library's resources. The database is connected on first use, and threads may share it.

    `prepare` is called each time that the database has been opened, before anything else uses it.
    """

    def __init__(self, folder: Path, progress: Progress, prepare: Callable[["Workspace"], None]) -> None:
        _refuse_root(folder)
        self._prepare = prepare
        self.folder = folder
        self.progress = progress
        self.cache = Cache(folder)
        self.server = ManagedServer(folder)
        self._connection: Database | None = None
        self._checked = False
        self._resources = ExitStack()
        self._connecting = threading.RLock()
        self._locks: dict[str, FileLock] = {}

    @property
    def settings(self) -> settings.Settings:
        """The settings, read from their file each time."""
        return settings.load(self.folder)

    @property
    def exists(self) -> bool:
        """Whether there is a database to connect to, so that a mistyped folder starts no server."""
        return bool(self._connection or os.environ.get("NEO4J_URI") or (self.folder / "neo4j").exists())

    def create(self) -> Database:
        """Return the database, and create the library if it is new."""
        _ = self.connection
        return self.db

    @property
    def db(self) -> Database:
        """The database, checked to hold a graphtag library, and prepared."""
        if not self.exists:
            raise NotEnoughDataError(
                f"There is no library in {printable(str(self.folder))} yet. Start one with `graphtag fill "
                "FOLDER` or `graphtag ingest FOLDER`, or name another with --library."
            )
        with self._connecting:
            db = self.connection
            if not self._checked:
                is_library, foreign_songs = library.inspect(db)
                if foreign_songs:
                    raise library.foreign_nodes(db, "Song")
                if not is_library:
                    with self.lock("create"):
                        library.create(db)
                self._checked = True
                try:
                    self._prepare(self)
                except BaseException:
                    self._checked = False
                    raise
            return db

    @property
    def connection(self) -> Database:
        """The database, whatever it holds. A lost connection is made again, which restarts the server."""
        with self._connecting:
            if self._connection is None or self._connection.lost:
                self.close()
                self._connection = self._connect()
                self._resources.callback(self._connection.close)
            return self._connection

    def close(self) -> None:
        """Disconnect, and let the library's own server stop once it is idle."""
        self._connection, self._checked = None, False
        self._resources.close()

    @contextmanager
    def lock(self, name: str) -> Iterator[None]:
        """Hold a named lock, for which other threads and commands wait. A thread may take it again."""
        self.folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        lock = self._locks.setdefault(name, FileLock(self.folder / f"{name}.lock"))
        try:
            lock.acquire(timeout=1)
        except Timeout:
            self.progress("Waiting for another graphtag command", 0, 0)
            lock.acquire()
        try:
            yield
        finally:
            lock.release()

    def path_for_replaced(self, ending: str) -> Path:
        """Return a new, dated path in the folder `replaced`, for keeping something that is overwritten."""
        folder = self.folder / "replaced"
        folder.mkdir(mode=0o700, exist_ok=True)
        return folder / f"{datetime.now(UTC):%Y-%m-%d-%H%M%S-%f}{ending}"

    def batches(self, step: str, items: Iterable[Item], total: int, size: int) -> Iterator[list[Item]]:
        """Yield the items in lists of `size`, and report progress if there is more than one list."""
        rest, done = iter(items), 0
        while batch := list(islice(rest, size)):
            if total > size:
                self.progress(step, done, total)
            yield batch
            done += len(batch)
        if total > size:
            self.progress(step, total, total)

    def _connect(self) -> Database:
        """Connect to `NEO4J_URI` if that is set, and otherwise to the library's own server."""
        trust.refuse_links(self.folder)
        if uri := os.environ.get("NEO4J_URI"):
            username, name = os.environ.get("NEO4J_USERNAME"), os.environ.get("NEO4J_DATABASE")
            return Database(uri, username or "neo4j", os.environ.get("NEO4J_PASSWORD"), name or None)
        self._resources.enter_context(self.server.in_use())
        address = self.server.ensure(progress=self.progress)
        return Database(address.uri, address.username, address.password, "neo4j")


def _refuse_root(library: Path) -> None:
    """Raise InputError if root is about to write among another user's files.

    Under sudo that includes a library yet to be made, and the home folder, which sudo may keep: the cache
    and the downloads go there. A root that logged in, as in a container, may make a library anywhere.
    """
    if sys.platform == "win32" or os.geteuid() != 0:
        return
    places = [library]
    if "SUDO_UID" in os.environ:
        places = [next(path for path in (library, *library.parents) if path.exists()), Path.home()]
    for place in places:
        if place.exists() and (owner := place.stat().st_uid) != 0:
            raise InputError(
                f"{printable(str(place))} belongs to user {owner}, who could not use the files that root "
                "would leave there. Run graphtag as that user, without sudo."
            )
