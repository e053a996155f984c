"""Keeps a library current, once or whenever its files change."""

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

from graphtag import atomic, settings, trust
from graphtag.cache import digest
from graphtag.errors import GraphtagError, InputError
from graphtag.export import kept_playlists
from graphtag.labels import spare_copy
from graphtag.labels.snapshot import label_snapshot
from graphtag.loaders.scan import AUDIO_EXTENSIONS, prefixes
from graphtag.names import KINDS
from graphtag.results import FileEdit, Ingested, RadioQuestion, Updated
from graphtag.scanning.absence import is_away
from graphtag.scanning.ingest import ingest
from graphtag.store import library, playlists, sources
from graphtag.workspace import Workspace, log

# Whether a file has changed, and whether it may yet.

Stat = tuple[int, int] | None
SETTLE_SECONDS = 300  # after a file's last change, when a download or a tagger counts as done with it


class Busy:
    """The files that another program may still be writing: those that are open for it, or changed lately.

    A write that nobody watches leaves them for later. `met` lists those that it asked about.
    """

    def __init__(self) -> None:
        self.met: set[str] = set()
        self._open = open_for_writing()

    def __contains__(self, path: object) -> bool:
        seen = stat(name := str(path))
        # A file server's clock may be ahead, and a wrong date may be years ahead.
        if name in self._open or (seen and abs(time.time() - seen[1] / 1e9) < SETTLE_SECONDS):
            self.met.add(name)
        return name in self.met


def stat(path: str | Path) -> Stat:
    """What changes when a file does."""
    try:
        status = Path(path).stat()
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns


def open_for_writing() -> set[str]:
    """The files that this user's programs are writing, as in a stalled copy. Only Linux tells."""
    processes = psutil.process_iter(["open_files"]) if psutil.LINUX else ()
    return {file.path for one in processes for file in one.info["open_files"] or () if file.mode != "r"}


# One update: scan, guess, write to files if the owner wants that, and refresh the kept playlists.


def update(ws: Workspace) -> Updated:
    require_trust(ws)
    remembered = sources.remembered(ws.db)
    with ws.lock("update"):
        roots = [source.path for source in remembered if source.kind == "music"]
        away = [root for root in roots if not Path(root).is_file() and is_away(root)]
        # Songs on an absent drive are not scanned for, so they stay in their playlists.
        present = [root for root in roots if root not in away]
        scan = (
            _scan(ws, present) if present or not remembered else Ingested(songs=library.state(ws.db)["songs"])
        )
        state = ws.cache.get("update", "last")
        if not scan.songs or (state and state == _state(ws, away)):
            return Updated(scan, scan.newly_missing, 0, [], [], away, [])
        inputs = _songs_and_labels(ws)
        guessed, (written, waiting) = _guess(ws), _write(ws)
        refreshed, problems = kept_playlists.refresh(ws, away)
        state = _state(ws, away)
        # Another command may have changed the inputs.
        finished = not problems and not waiting and inputs == _songs_and_labels(ws)
        ws.cache.put("update", "last", state if finished else None)
    return Updated(scan, scan.newly_missing, guessed, written, refreshed, away, problems, waiting)


def require_trust(ws: Workspace) -> None:
    """Refuse an untrusted library, since an update does only what the library itself says."""
    trust.require(ws.folder, "scan the folders or write the files that it remembers")


def _scan(ws: Workspace, paths: Sequence[str]) -> Ingested:
    return ingest(ws, paths, [], tree_file=None, fields=None, encoder=None, jobs=None, scheduler=None)


def _songs_and_labels(ws: Workspace) -> list[str]:
    return [
        digest(library.songs_version(library.state(ws.db))),
        *(label_snapshot(ws, kind).key for kind in KINDS),
    ]


def _state(ws: Workspace, away: Sequence[str]) -> str | None:
    """Changes with all that the steps after the scan depend on. None while another command is writing."""
    kept = playlists.kept(ws.db)
    files = [
        stat(file) for one in kept for file in (*kept_playlists.files_of(one), *kept_playlists.inputs_of(one))
    ]
    day = any(isinstance(one.question, RadioQuestion) for one in kept) and date.today()
    state, stamp = library.stamped_state(ws.db)
    if stamp is None:
        return None
    return digest(stamp, state["writes"], ws.settings, away, files, day)


def _guess(ws: Workspace) -> int:
    from graphtag.inference.infer import renew

    return renew(ws)


def _write(ws: Workspace) -> tuple[list[FileEdit], list[str]]:
    """Write new guesses if the owner wants that. Returns the edits, and the files that are left for later."""
    if not ws.settings.update_writes:
        return [], []
    from graphtag.writing.runs import write_new

    busy = Busy()
    return write_new(ws, busy), sorted(busy.met)


# Update whenever the music has changed and come to rest.

QUIET_SECONDS = 4.0  # without a change, after which a copy counts as finished
_PATIENCE_SECONDS = 600  # after which an update no longer waits for a folder that never rests
_RETRY_SECONDS = 60
_COMMAND_SECONDS = 30  # after another command's last change, when the owner counts as done labelling
_TICK_MS = 500
_POLL_MS = 30_000  # where the system reports no changes, as with WATCHFILES_FORCE_POLLING
_READ_ENDINGS = (*AUDIO_EXTENSIONS, ".cue")


def watch(ws: Workspace, stop: threading.Event) -> Iterator[Updated]:
    require_trust(ws)
    watcher = _Watcher(ws)
    while not stop.is_set():
        yield from watcher.until_places_change(stop)


class _Watcher:
    def __init__(self, ws: Workspace) -> None:
        self._ws = ws
        self._folders: list[str] = []  # watched with all that is under them
        self._label_folders: tuple[str, ...] = ()  # in which any file may hold labels
        self._files: list[str] = []  # looked at, since programs replace them rather than change them
        self._read_places()
        ws.close()
        self._pending: dict[str, Stat] = {}  # changed files, as last seen
        self._written: dict[str, Stat] = {}  # by the last update
        self._first_change = self._last_change = time.monotonic()
        self._due: float | None = 0  # when to update even if nothing changes
        self._day = date.today()
        self._seen = {file: stat(file) for file in self._files}
        self._traces = _traces(ws)

    def until_places_change(self, stop: threading.Event) -> Iterator[Updated]:
        """A drive that comes or goes, or a new folder in the library, needs the watching set up again."""
        places = self._places()
        with closing(_changes([folder for folder, identity in places.items() if identity], stop)) as ticks:
            for changes in ticks:
                self._note(path for change, path in changes if self._matters(change, path))
                if self._places() != places or any((Change.deleted, f) in changes for f in places):
                    break
                if self._is_time():
                    yield from self._update()
        if not stop.wait(_TICK_MS / 1000):
            self._note(self._folders)

    def _places(self) -> dict[str, tuple[int, int] | None]:
        return {folder: _identity(folder) for folder in self._folders}

    def _read_places(self) -> None:
        ws = self._ws
        remembered = sources.remembered(ws.db)
        paths = [source.path for source in remembered]
        self._label_folders = prefixes(source.path for source in remembered if source.kind != "music")
        self._folders = sorted({path for path in paths if not Path(path).is_file()})
        inputs = [str(file) for kept in playlists.kept(ws.db) for file in kept_playlists.inputs_of(kept)]
        self._files = [*set(paths).difference(self._folders), *inputs, str(ws.folder / settings.FILE)]

    def _matters(self, change: Change, path: str) -> bool:
        if path.startswith(prefixes([os.path.realpath(self._ws.folder)])) or _is_draft(path):
            return False
        if self._written.get(os.path.realpath(path), ()) == stat(path):
            return False
        if Path(path).is_dir():
            return change == Change.added
        is_read = path.lower().endswith(_READ_ENDINGS) or path.startswith(self._label_folders)
        return is_read or change == Change.deleted  # It may have been a folder.

    def _note(self, paths: Iterable[str]) -> None:
        seen, self._seen = self._seen, {file: stat(file) for file in self._files}
        edited = [file for file, now in self._seen.items() if seen.get(file, now) != now]
        if changed := {path: stat(path) for path in (*paths, *edited)}:
            if not self._pending:
                self._first_change = time.monotonic()
                threading.Thread(target=self._wake, daemon=True).start()
            self._pending |= changed
            self._last_change = time.monotonic()

    def _wake(self) -> None:
        """Start Neo4j while the copy goes on."""
        with suppress(GraphtagError):  # The update will meet it too.
            _ = self._ws.db

    def _is_time(self) -> bool:
        now, traces = time.monotonic(), _traces(self._ws)
        if traces != self._traces:
            self._traces, self._due = traces, now + _COMMAND_SECONDS
        if not self._pending:
            return date.today() != self._day or (self._due is not None and now >= self._due)
        if now - self._first_change > _PATIENCE_SECONDS:
            return True
        if now - self._last_change < QUIET_SECONDS:
            return False
        growing = [path for path, seen in self._pending.items() if stat(path) != seen]
        self._note(unfinished := growing or _stalled(self._pending))
        return not unfinished

    def _update(self) -> Iterator[Updated]:
        self._pending, self._due, self._day = {}, None, date.today()
        try:
            updated = update(self._ws)
            self._read_places()
        except (GraphtagError, OSError) as error:
            log.warning("%s Trying again in %d seconds.", error, _RETRY_SECONDS)
            self._due = time.monotonic() + _RETRY_SECONDS
            return
        finally:
            self._ws.close()
            self._traces = _traces(self._ws)
        written = [edit.path for edit in updated.written] + [file.path for file in updated.playlists]
        self._written = {path: stat(path) for path in written}
        if updated.waiting:
            self._due = time.monotonic() + SETTLE_SECONDS
        yield updated


def _changes(folders: list[str], stop: threading.Event) -> Generator[set[tuple[Change, str]], None, None]:
    """What has changed since the last time, about twice a second."""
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


def _traces(ws: Workspace) -> list[Stat]:
    """What labelling and scanning by other commands change, to be seen without waking Neo4j."""
    return [stat(spare_copy.path(ws)), stat(ws.cache.folder)]


def _stalled(paths: Collection[str]) -> list[str]:
    """The audio files among or under the paths that are still open for writing."""
    held = (file for file in open_for_writing() if file.lower().endswith(AUDIO_EXTENSIONS))
    return [file for file in held if file in paths or file.startswith(prefixes(paths))]


def _identity(folder: str) -> tuple[int, int] | None:
    """Changes when a drive is mounted there."""
    try:
        status = Path(folder).stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino


def _is_draft(path: str) -> bool:
    name = Path(path).name
    return name.lstrip(".").startswith("graphtag-") and name.endswith((atomic.ENDING, ".tmp"))
