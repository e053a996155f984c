"""Takes new and changed files into the graph, in batches that a rerun need not repeat."""

import time
from collections import Counter
from collections.abc import Callable, Collection, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from datetime import UTC, datetime
from functools import partial
from typing import NamedTuple, TypeVar

from graphtag.labels.sync import sync_songs
from graphtag.loaders.examine import Examined, Listen, examine, whole_digest
from graphtag.loaders.scan import File
from graphtag.loaders.workers import Failure, map_isolated
from graphtag.scanning import successors
from graphtag.scanning.absence import Absence, is_unchanged
from graphtag.scanning.records import Outcome, context, file_record
from graphtag.store import features, files, library, songs
from graphtag.store.connection import Transaction
from graphtag.workspace import Workspace

TIMEOUT = 120  # seconds a file
_BATCH_FILES, _BATCH_SECONDS = 500, 3
_REPLANNED_AT = 200  # songs; with fewer, no plan is slow
Result = TypeVar("Result")
Batch = Sequence[tuple[File, Outcome]]


class Workers(NamedTuple):
    jobs: int
    scheduler: str | None  # the address of a Dask cluster, to use instead of local processes


class _Doubt(NamedTuple):
    """A file with the id of a song that it did not hold before. It may be a copy, or another edit."""

    file: File
    examined: Examined
    rival: str | None  # a file that holds the song now


class Intake:
    """`counts` says what became of the files and labels, under the names of `Ingested`."""

    def __init__(
        self,
        ws: Workspace,
        stamps: Mapping[str, files.Stamp],
        absence: Absence,
        workers: Workers,
        *,
        listen: Listen,
        outdated: Collection[str],
        digests: Mapping[str, str],
    ) -> None:
        self.counts = Counter[str]()
        self.whole_albums: list[str] = []
        self.code_pages: dict[str, list[str]] = {}  # the files for whose text each was guessed
        self.failures: list[Failure] = []
        self.blank_genres: list[str] = []
        self.superseded = False  # whether any song gave way to others
        self.found_lost: list[str] = []  # files outside the scan that turned out to be gone
        self._ws, self._settings = ws, ws.settings
        self._stamps, self._absence = stamps, absence
        self._workers = workers
        self._examine = partial(examine, listen=listen, code_page=self._settings.tag_encoding)
        self._digests = digests
        self._songs = set(songs.ids(ws.db))
        self._analysed = self._songs.difference(outdated)
        self._lost: dict[str, files.State] = {}
        self._added = datetime.now(UTC).isoformat(timespec="milliseconds")

    def take(self, todo: Sequence[File]) -> None:
        by_path = {file.path: file for file in todo}
        outcomes = self._each(
            "Listening", partial(self._examine, analysed=frozenset(self._analysed)), by_path
        )
        doubts: list[_Doubt] = []
        for batch in _batches((by_path[path], outcome) for path, outcome in outcomes):
            self._store(self._without_doubts(batch, doubts))
        for batch in _batches(self._tell_apart(doubts)):
            self._store(batch)

    def _without_doubts(self, batch: Batch, doubts: list[_Doubt]) -> Batch:
        known, sure = self._known(batch), []
        for file, outcome in batch:
            if isinstance(outcome, Examined) and not outcome.tracks:
                audio = known.setdefault(outcome.id, files.Audio({}, {}))
                rival = None if self._held(file, outcome) else self._rival(audio, file)
                if (rival and outcome.id in audio.spans) or outcome.id in self._digests:
                    doubts.append(_Doubt(file, outcome._replace(sound=None), rival))
                    continue
                audio.spans[outcome.id], audio.files[file.path] = None, (file.size, file.mtime_ns)
            sure.append((file, outcome))
        return sure

    def _known(self, batch: Batch) -> dict[str, files.Audio]:
        """What the library has of the audio that turns up in other files, or as other songs."""
        ids = {o.id for file, o in batch if isinstance(o, Examined) and not self._held(file, o)}
        return files.of_audio(self._ws.db, sorted(ids))

    def _held(self, file: File, examined: Examined) -> bool:
        """Whether the file held these songs at the last scan."""
        stamp = self._stamps.get(file.path)
        return stamp is not None and set(stamp.songs) == {song.id for song in examined.songs}

    def _rival(self, audio: files.Audio, file: File) -> str | None:
        """Another file that still holds the audio. Those that no longer exist are marked so."""
        for path in sorted(audio.files.keys() - {file.path}):
            if is_unchanged(File(path, *audio.files[path])):
                return path
            if state := self._absence.state(path):
                self._lost[path] = state
        return None

    def _tell_apart(self, doubts: Sequence[_Doubt]) -> Iterator[tuple[File, Outcome]]:
        """Compare files in full with the songs whose ids they have. One that differs goes by its digest."""
        rivals = [rival for _, examined, rival in doubts if rival and examined.id not in self._digests]
        paths = dict.fromkeys([*rivals, *(doubt.file.path for doubt in doubts)])
        digests = dict(self._each("Comparing copies", whole_digest, paths))
        unheard: dict[str, tuple[File, str]] = {}
        for file, examined, rival in doubts:
            own, theirs = digests[file.path], self._digests.get(examined.id) or digests[rival or file.path]
            if isinstance(own, Failure) or isinstance(theirs, Failure):
                yield (
                    file,
                    own if isinstance(own, Failure) else Failure(f"{rival} cannot be read to compare."),
                )
                continue
            id = examined.id if own == theirs else own[: len(examined.id)]
            if own != theirs:  # From now on, every file with this id is compared.
                with self._ws.db.transaction() as tx:
                    features.update(tx, {examined.id: {"digest": theirs}})
            if id in self._analysed:
                yield file, examined._replace(id=id)
            else:
                unheard[file.path] = file, id
        for path, outcome in self._each("Listening", self._examine, unheard):
            file, id = unheard[path]
            yield file, outcome._replace(id=id) if isinstance(outcome, Examined) else outcome

    def _each(
        self, step: str, function: Callable[[str], Result], paths: Collection[str]
    ) -> Iterator[tuple[str, Result | Failure]]:
        if not paths:
            return
        results: Generator[tuple[str, Result | Failure], None, None]
        if address := self._workers.scheduler:
            from graphtag.loaders.cluster import map_on_cluster

            results = map_on_cluster(function, list(paths), address=address, timeout=TIMEOUT)
        else:
            results = map_isolated(function, list(paths), jobs=self._workers.jobs, timeout=TIMEOUT)
        self._ws.progress(step, 0, len(paths))
        with closing(results):
            for done, result in enumerate(results, 1):
                yield result
                self._ws.progress(step, done, len(paths))

    def _store(self, batch: Batch) -> None:
        heard = [(file, outcome) for file, outcome in batch if isinstance(outcome, Examined)]
        sounds = {
            s.id: s.sound for _, one in heard for s in one.songs if s.sound and s.id not in self._analysed
        }
        known, before = self._known(batch), len(self._songs)
        events = {file.path: self._event(file, examined, known.get(examined.id)) for file, examined in heard}
        records = [
            file_record(file, outcome, context(file.sheets, self._settings)) for file, outcome in batch
        ]
        with self._ws.db.transaction() as tx:
            features.save_sounds(tx, sounds, self._added)
            touched = set(files.mark(tx, self._lost) if self._lost else ())
            saved = files.save(tx, records)
            events |= {path: "unchanged" for path in saved.unchanged if events.get(path) == "retagged"}
            files.mark_moved(tx, [file.path for file, examined in heard if examined.id in known])
            self._supersede(tx, heard, saved.dropped, known)
            touched.update(saved.songs, (song.id for _, examined in heard for song in examined.songs))
            sync_songs(tx, touched, self._settings)
        if before < _REPLANNED_AT <= len(self._songs):
            library.replan(self._ws.db)
        self.counts.update(events.values())
        self.failures += [outcome for _, outcome in batch if isinstance(outcome, Failure)]
        self.found_lost += self._lost
        self._lost = {}
        for file, examined in heard:
            if events[file.path] != "unchanged":
                self._note(file.path, examined)

    def _event(self, file: File, examined: Examined, audio: files.Audio | None) -> str:
        """What became of a file. From here on, its songs count as analysed."""
        ids = {song.id for song in examined.songs}
        rival = audio and self._rival(audio, file)
        if not ids <= self._analysed:
            event = "reanalysed" if ids <= self._songs else "added"
        elif self._held(file, examined):
            event = "returned" if self._stamps[file.path].is_lost else "retagged"
        elif audio and file.path in audio.files:
            event = "retagged"
        else:
            event = "duplicates" if rival or not audio else "moved"
        self._songs |= ids
        self._analysed |= ids
        return event

    def _supersede(
        self,
        tx: Transaction,
        heard: Sequence[tuple[File, Examined]],
        dropped: Mapping[str, list[files.Dropped]],
        known: Mapping[str, files.Audio],
    ) -> None:
        new_songs: dict[str, list[str]] = {}
        for file, examined in heard:
            new_songs |= successors.successors(examined, dropped[file.path], known.get(examined.id))
        if new_songs:
            self.superseded = True
            removed = successors.supersede(tx, new_songs)
            self._songs.difference_update(removed)
            self._analysed.difference_update(removed)

    def _note(self, path: str, examined: Examined) -> None:
        if examined.tracks:
            self.whole_albums.append(path)
        if examined.fields.code_page:
            self.code_pages.setdefault(examined.fields.code_page, []).append(path)
        if examined.fields.blank_genre:
            self.blank_genres.append(path)


def _batches(results: Iterable[tuple[File, Outcome]]) -> Iterator[Batch]:
    batch, since = [], time.monotonic()
    for result in results:
        batch.append(result)
        if len(batch) >= _BATCH_FILES or time.monotonic() - since > _BATCH_SECONDS:
            yield batch
            batch, since = [], time.monotonic()
    if batch:
        yield batch
