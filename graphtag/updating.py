"""Keep a library current, once (`update`) or whenever its files change (`watch`).

An update scans, guesses, writes to the files if the owner wants that, and refreshes the kept playlists.
"""

import os
import threading
import time
from collections.abc import Collection, Generator, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from datetime import date
from pathlib import Path

import psutil
import watchfiles
from watchfiles import Change

from graphtag import settings, trust
from graphtag.atomic import PARTIAL_SUFFIX
from graphtag.cache import digest
from graphtag.errors import GraphtagError, InputError
from graphtag.export import kept_playlists
from graphtag.labels import spare_copy
from graphtag.labels.snapshot import label_snapshot
from graphtag.loaders.scan import AUDIO_EXTENSIONS, prefixes
from graphtag.names import KINDS
from graphtag.results import FileEdit, Ingested, RadioQuestion, Updated
from graphtag.scanning.absence import is_away, music_folders, size_and_mtime
from graphtag.scanning.ingest import ingest
from graphtag.store import library, playlists, sources
from graphtag.workspace import Workspace, log
from graphtag.writing import replacing

Stat = tuple[int, int] | None  # as `size_and_mtime` gives it
SETTLE_SECONDS = 300  # after a file's last change, when a download or a tagger counts as done with it
REVISIT_SECONDS = SETTLE_SECONDS  # after an update that left busy files, when the watcher tries them again
QUIET_SECONDS = 4.0  # without a change, after which a copy counts as finished
_MAX_WAIT_SECONDS = 600  # after which an update no longer waits for a folder that never rests
_RETRY_SECONDS = 60
_COMMAND_SECONDS = 30  # after another command's last change, when the owner counts as done labelling
_TICK_MS = 500
_POLL_MS = 30_000  # where the system reports no changes, as with WATCHFILES_FORCE_POLLING
_READ_ENDINGS = (*AUDIO_EXTENSIONS, ".cue")


def update(ws: Workspace) -> Updated:
    """Update the library once. The steps after the scan are skipped if nothing that they read has changed."""
    _require_trust(ws)
    remembered = sources.remembered(ws.db)
    with ws.lock("update"):
        roots = music_folders(remembered)
        away = [root for root in roots if not Path(root).is_file() and is_away(root)]
        # Songs on an absent drive are not scanned for, so they stay in their playlists.
        present = [root for root in roots if root not in away]
        if present or not remembered:
            scan = ingest(ws, present)
        else:
            scan = Ingested(songs=library.state(ws.db)["songs"])
        last = ws.cache.get("update", "last")
        if not scan.songs or (last and last == _fingerprint(ws, away)):
            return Updated(scan, scan.newly_missing, 0, [], [], away, [])

        from graphtag.inference.infer import renew

        inputs = _songs_and_labels(ws)
        guessed = renew(ws)
        written, waiting = _write(ws)
        refreshed, problems = kept_playlists.refresh(ws, away)
        fingerprint = _fingerprint(ws, away)
        # Another command may have changed the inputs meanwhile.
        finished = not problems and not waiting and inputs == _songs_and_labels(ws)
        ws.cache.put("update", "last", fingerprint if finished else None)
    return Updated(scan, scan.newly_missing, guessed, written, refreshed, away, problems, waiting)


def watch(ws: Workspace, stop: threading.Event) -> Iterator[Updated]:
    """Update at once, and then whenever the music has changed and come to rest, until `stop` is set."""
    _require_trust(ws)
    watcher = _Watcher(ws)
    while not stop.is_set():
        yield from watcher.until_folders_change(stop)


def _require_trust(ws: Workspace) -> None:
    """Refuse an untrusted library, since an update does only what the library itself says."""
    trust.require(ws.folder, "scan the folders or write the files that it names")


def _songs_and_labels(ws: Workspace) -> list[str]:
    """Return keys that change with the library's songs, its labels and its artists' styles."""
    state = library.state(ws.db)
    return [
        digest(library.songs_version(state), state.get("styles")),
        *(label_snapshot(ws, kind).key for kind in KINDS),
    ]


def _fingerprint(ws: Workspace, away: Sequence[str]) -> str:
    """Hash all that the steps after the scan depend on."""
    kept = playlists.kept(ws.db)
    files = [
        size_and_mtime(file)
        for playlist in kept
        for file in (*kept_playlists.files_of(playlist), *kept_playlists.inputs_of(playlist))
    ]
    day = any(isinstance(playlist.question, RadioQuestion) for playlist in kept) and date.today()
    state, stamp = library.stamped_state(ws.db)
    return digest(stamp, state["writes"], ws.settings, away, files, day)


def _write(ws: Workspace) -> tuple[list[FileEdit], list[str]]:
    """Write new guesses if the owner wants that. Returns the edits, and the files that are left for later."""
    if not ws.settings.update_writes:
        return [], []
    from graphtag.writing.runs import write_new

    busy = _BusyFiles()
    return write_new(ws, busy), sorted(busy.skipped)


class _BusyFiles:
    """The files that another program may still be writing: those open for writing, or changed lately.

    An unattended write leaves them for later. `skipped` collects those that it asked about.
    """

    def __init__(self) -> None:
        self.skipped: set[str] = set()
        self._open = _open_for_writing()

    def __contains__(self, path: object) -> bool:
        name = str(path)
        seen = size_and_mtime(name)
        # A file server's clock may be ahead, and a wrong date may be years ahead.
        if name in self._open or (seen and abs(time.time() - seen[1] / 1e9) < SETTLE_SECONDS):
            self.skipped.add(name)
        return name in self.skipped


class _Watcher:
    """A collector of changes to a library's files, which runs an update when one is due."""

    def __init__(self, ws: Workspace) -> None:
        self._ws = ws
        self._folders: list[str] = []  # watched with all that is under them
        self._label_folders: tuple[str, ...] = ()  # in which any file may hold labels
        self._files: list[str] = []  # polled, since programs replace them rather than change them
        self._read_watch_list()
        ws.close()
        self._pending: dict[str, Stat] = {}  # changed files, as last seen
        self._written: dict[str, Stat] = {}  # by the last update
        self._first_change = self._last_change = time.monotonic()
        self._due: float | None = 0  # when to update even if nothing changes
        self._day = date.today()
        self._seen = {file: size_and_mtime(file) for file in self._files}
        self._library_stats = _library_stats(ws)

    def until_folders_change(self, stop: threading.Event) -> Iterator[Updated]:
        """Yield updates until the watching must be set up again.

        That is when a drive comes or goes, or the library gets a new folder.
        """
        identities = self._folder_identities()
        present = [folder for folder, identity in identities.items() if identity]
        with closing(_changes(present, stop)) as ticks:
            for changes in ticks:
                self._note_changes(path for change, path in changes if self._matters(change, path))
                is_deleted = any((Change.deleted, folder) in changes for folder in identities)
                if is_deleted or self._folder_identities() != identities:
                    break
                if self._is_due():
                    yield from self._update()
        if not stop.wait(_TICK_MS / 1000):
            self._note_changes(self._folders)

    def _folder_identities(self) -> dict[str, tuple[int, int] | None]:
        return {folder: _folder_identity(folder) for folder in self._folders}

    def _read_watch_list(self) -> None:
        """Read from the library which folders and files to watch."""
        ws = self._ws
        remembered = sources.remembered(ws.db)
        paths = [source.path for source in remembered]
        self._label_folders = prefixes(source.path for source in remembered if source.kind != "music")
        self._folders = sorted({path for path in paths if not Path(path).is_file()})
        inputs = [str(file) for kept in playlists.kept(ws.db) for file in kept_playlists.inputs_of(kept)]
        self._files = [*set(paths).difference(self._folders), *inputs, str(ws.folder / settings.FILE)]

    def _matters(self, change: Change, path: str) -> bool:
        """Tell whether a change can affect the library. graphtag's own writes do not."""
        if path.startswith(prefixes([os.path.realpath(self._ws.folder)])) or _is_temporary(path):
            return False
        if self._written.get(os.path.realpath(path), ()) == size_and_mtime(path):
            return False
        if Path(path).is_dir():
            return change == Change.added
        is_read = path.lower().endswith(_READ_ENDINGS) or path.startswith(self._label_folders)
        return is_read or change == Change.deleted  # It may have been a folder.

    def _note_changes(self, paths: Iterable[str]) -> None:
        """Add the paths, and any polled file that was edited, to the pending changes."""
        seen, self._seen = self._seen, {file: size_and_mtime(file) for file in self._files}
        edited = [file for file, now in self._seen.items() if seen.get(file, now) != now]
        if changed := {path: size_and_mtime(path) for path in (*paths, *edited)}:
            if not self._pending:
                self._first_change = time.monotonic()
                threading.Thread(target=self._start_database, daemon=True).start()
            self._pending |= changed
            self._last_change = time.monotonic()

    def _start_database(self) -> None:
        """Start Neo4j while the copy goes on."""
        with suppress(GraphtagError):  # The update will meet it too.
            _ = self._ws.db

    def _is_due(self) -> bool:
        """Tell whether to update now: the changes have come to rest, or a timer has run out."""
        now, stats = time.monotonic(), _library_stats(self._ws)
        if stats != self._library_stats:
            self._library_stats, self._due = stats, now + _COMMAND_SECONDS
        if not self._pending:
            return date.today() != self._day or (self._due is not None and now >= self._due)
        if now - self._first_change > _MAX_WAIT_SECONDS:
            return True
        if now - self._last_change < QUIET_SECONDS:
            return False
        growing = [path for path, seen in self._pending.items() if size_and_mtime(path) != seen]
        unfinished = growing or _stalled(self._pending)
        self._note_changes(unfinished)
        return not unfinished

    def _update(self) -> Iterator[Updated]:
        self._pending, self._due, self._day = {}, None, date.today()
        try:
            updated = update(self._ws)
            self._read_watch_list()
        except (GraphtagError, OSError) as error:
            log.warning("%s Trying again in %d seconds.", error, _RETRY_SECONDS)
            self._due = time.monotonic() + _RETRY_SECONDS
            return
        finally:
            self._ws.close()
            self._library_stats = _library_stats(self._ws)
        written = [edit.path for edit in updated.written] + [file.path for file in updated.playlists]
        self._written = {path: size_and_mtime(path) for path in written}
        if updated.waiting:
            self._due = time.monotonic() + REVISIT_SECONDS
        yield updated


def _open_for_writing() -> set[str]:
    """Return the files that this user's programs are writing, as in a stalled copy. Only Linux tells."""
    processes = psutil.process_iter(["open_files"]) if psutil.LINUX else ()
    files = (file for process in processes for file in process.info["open_files"] or ())
    return {file.path for file in files if file.mode != "r"}


def _changes(folders: list[str], stop: threading.Event) -> Generator[set[tuple[Change, str]], None, None]:
    """Yield what has changed under the folders, about twice a second."""
    if not folders:
        while not stop.wait(_TICK_MS / 1000):
            yield set()
        return
    try:
        yield from watchfiles.watch(
            *folders,
            watch_filter=None,
            debounce=_TICK_MS,
            rust_timeout=_TICK_MS,
            yield_on_timeout=True,
            stop_event=stop,
            poll_delay_ms=_POLL_MS,
            ignore_permission_denied=True,
        )
    except (FileNotFoundError, RuntimeError):
        return  # A folder went just now, or a changed file's name is not Unicode.
    except (OSError, UnicodeError) as error:
        raise InputError(
            f"The music cannot be watched: {error}. If Linux is out of watches, raise "
            "fs.inotify.max_user_watches. Or run `graphtag update` from cron."
        ) from error


def _library_stats(ws: Workspace) -> list[Stat]:
    """Return the sizes and times of files that change when any command labels or scans. It needs no Neo4j."""
    return [size_and_mtime(spare_copy.path(ws)), size_and_mtime(ws.cache.folder)]


def _stalled(paths: Collection[str]) -> list[str]:
    """Return the audio files among or under the paths that are still open for writing."""
    held = (file for file in _open_for_writing() if file.lower().endswith(AUDIO_EXTENSIONS))
    return [file for file in held if file in paths or file.startswith(prefixes(paths))]


def _folder_identity(folder: str) -> tuple[int, int] | None:
    """Return a folder's device and inode, which change when a drive is mounted there."""
    try:
        status = Path(folder).stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino


def _is_temporary(path: str) -> bool:
    """Tell whether a path is one of graphtag's own temporary files."""
    name = Path(path).name
    return replacing.is_temporary(name) or (name.startswith("graphtag-") and name.endswith(PARTIAL_SUFFIX))
