"""Takes new and changed files into the graph, in batches that a rerun need not repeat."""

import time
from collections import Counter
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import asdict
from datetime import UTC, datetime
from functools import partial
from typing import TypeVar

from graphtag.labels.sync import sync_songs
from graphtag.loaders.examine import Examined, Unusable, examine, whole_digest
from graphtag.loaders.features import layout
from graphtag.loaders.scan import File
from graphtag.loaders.workers import Failure, map_isolated
from graphtag.names import printable
from graphtag.scanning.absence import Absence, is_unchanged
from graphtag.songs.attributes import parse_attributes
from graphtag.store import features, files, songs
from graphtag.workspace import Workspace

TIMEOUT = 120  # seconds a file
_BATCH_FILES, _BATCH_SECONDS = 500, 3
Result = TypeVar("Result")
Outcome = Examined | Unusable | Failure


class Intake:
    """`counts` says what became of the files and labels, under the names of `Ingested`."""

    def __init__(
        self,
        ws: Workspace,
        stamps: Mapping[str, files.Stamp],
        absence: Absence,
        *,
        outdated: Mapping[str, int],
        digests: Mapping[str, str],
        jobs: int,
        scheduler: str | None,
    ) -> None:
        self.counts = Counter[str]()
        self.whole_albums: list[str] = []
        self.found_lost: list[str] = []  # files outside the scan that turned out to be gone
        self._ws, self._settings = ws, ws.settings
        self._stamps, self._absence = stamps, absence
        self._jobs, self._scheduler = jobs, scheduler
        self._digests = dict(digests)
        self._songs = set(songs.ids(ws.db))
        self._analysed = self._songs - set(outdated)
        self._holders: dict[str, list[File]] = {}  # where each song's audio was last seen
        self._batch: list[tuple[File, Outcome]] = []
        self._arrivals: list[str] = []  # new paths of songs that were known
        self._lost: dict[str, files.State] = {}
        self._stored_at = time.monotonic()
        self._added = datetime.now(UTC).isoformat(timespec="milliseconds")

    def take(self, todo: Sequence[File]) -> None:
        by_path = {file.path: file for file in todo}
        for path, stamp in self._stamps.items():
            if stamp.song and stamp.state == "present" and path not in by_path:
                self._holders.setdefault(stamp.song, []).append(File(path, stamp.size, stamp.mtime_ns))
        doubtful: list[tuple[File, Examined, str | None]] = []
        analyse = partial(examine, analysed=frozenset(self._analysed))
        for path, outcome in self._each("Listening", analyse, list(by_path)):
            if isinstance(outcome, Examined):
                rival = None if self._held(path, outcome.id) else self._rival(outcome.id)
                if rival or outcome.id in self._digests:
                    doubtful.append((by_path[path], outcome._replace(sound=None), rival))
                    continue
            self._keep(by_path[path], outcome)
        self._store()
        if doubtful:
            self._tell_apart(doubtful)

    def _held(self, path: str, song: str) -> bool:
        """Whether the file held this song at the last scan."""
        return path in self._stamps and self._stamps[path].song == song

    def _rival(self, song: str) -> str | None:
        """A file that holds this song now. Those that no longer exist are marked so."""
        for file in self._holders.get(song, ()):
            if is_unchanged(file):
                return file.path
            if state := self._absence.state(file.path):
                self._lost[file.path] = state
                self.found_lost.append(file.path)
        return None

    def _tell_apart(self, doubtful: Sequence[tuple[File, Examined, str | None]]) -> None:
        """Compare files in full with the songs whose ids they have. One that differs goes by its digest."""
        rivals = [rival for _, examined, rival in doubtful if rival and examined.id not in self._digests]
        paths = list(dict.fromkeys([*rivals, *(file.path for file, _, _ in doubtful)]))
        digests = dict(self._each("Comparing copies", whole_digest, paths))
        unheard: dict[str, tuple[File, str]] = {}
        for file, examined, rival in doubtful:
            own, theirs = digests[file.path], self._digests.get(examined.id) or digests[rival or file.path]
            if isinstance(own, Failure) or isinstance(theirs, Failure):
                reason = own.reason if isinstance(own, Failure) else f"{rival} cannot be read to compare."
                self._keep(file, Failure(reason))
                continue
            id = examined.id if own == theirs else own[: len(examined.id)]
            if own != theirs:  # From now on, every file with this id is compared.
                with self._ws.db.transaction() as tx:
                    features.update(tx, {examined.id: {"digest": theirs}})
            if id in self._analysed:
                self._keep(file, examined._replace(id=id))
            else:
                unheard[file.path] = file, id
        for path, outcome in self._each("Listening", examine, list(unheard)):
            file, id = unheard[path]
            self._keep(file, outcome._replace(id=id) if isinstance(outcome, Examined) else outcome)
        self._store()

    def _each(
        self, step: str, function: Callable[[str], Result], paths: Sequence[str]
    ) -> Iterator[tuple[str, Result | Failure]]:
        if not paths:
            return
        results: Generator[tuple[str, Result | Failure], None, None]
        if self._scheduler:
            from graphtag.loaders.cluster import map_on_cluster

            results = map_on_cluster(function, paths, address=self._scheduler, timeout=TIMEOUT)
        else:
            results = map_isolated(function, paths, jobs=self._jobs, timeout=TIMEOUT)
        self._ws.progress(step, 0, len(paths))
        with closing(results):
            for done, result in enumerate(results, 1):
                yield result
                self._ws.progress(step, done, len(paths))

    def _keep(self, file: File, outcome: Outcome) -> None:
        if isinstance(outcome, Examined):
            self.counts[self._what_happened(file.path, outcome.id)] += 1
            if outcome.id in self._songs and not self._held(file.path, outcome.id):
                self._arrivals.append(file.path)
            if outcome.fields.whole_album:
                self.whole_albums.append(file.path)
            if outcome.id in self._analysed:
                outcome = outcome._replace(sound=None)
            self._songs.add(outcome.id)
            self._analysed.add(outcome.id)
            self._holders.setdefault(outcome.id, []).append(file)
        self._batch.append((file, outcome))
        if len(self._batch) >= _BATCH_FILES or time.monotonic() - self._stored_at > _BATCH_SECONDS:
            self._store()

    def _what_happened(self, path: str, song: str) -> str:
        if song not in self._analysed:
            return "reanalysed" if song in self._songs else "added"
        if self._held(path, song):
            return "retagged"
        return "duplicates" if self._rival(song) else "moved"

    def _store(self) -> None:
        if not self._batch:
            return
        heard = [(file, outcome) for file, outcome in self._batch if isinstance(outcome, Examined)]
        sounds = [
            {"id": id, **sound._asdict(), "features": {"version": layout.VERSION, **sound.features}}
            for _, (id, _, sound) in heard
            if sound
        ]
        with self._ws.db.transaction() as tx:
            features.save(tx, sounds, self._added)
            touched = files.mark(tx, self._lost) if self._lost else []
            touched += files.save(tx, [_node(file, outcome) for file, outcome in self._batch])
            files.mark_moved(tx, self._arrivals)
            touched += [examined.id for _, examined in heard]
            self.counts["withdrawn"] += sync_songs(tx, set(touched), self._settings)
        self._batch, self._arrivals, self._lost, self._stored_at = [], [], {}, time.monotonic()


def _node(file: File, outcome: Outcome) -> tuple[str, str | None, dict[str, object]]:
    stamp: dict[str, object] = {"size": file.size, "mtime_ns": file.mtime_ns}
    if isinstance(outcome, Examined):
        fields = asdict(outcome.fields)
        fields |= parse_attributes(fields.pop("attributes"))
        return file.path, outcome.id, {**stamp, **fields, "state": "present", "failure": None}
    state = "failed" if isinstance(outcome, Unusable) else "unreadable"
    return file.path, None, {**stamp, "state": state, "failure": printable(outcome.reason)}
