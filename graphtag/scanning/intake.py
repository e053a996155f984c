"""Examine new and changed files in workers, and store them in batches that a rerun need not repeat.

A song's id hashes only parts of its audio, so a new file with a known id may be a copy or another edit.
Such a collision is set aside, and then settled by the digests of the whole audio.
"""

import time
from collections import Counter
from collections.abc import Callable, Collection, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from datetime import UTC, datetime
from functools import partial
from typing import NamedTuple, TypeVar

from graphtag.labels.sync import sync_songs
from graphtag.loaders.examine import Analyse, ExaminedFile, examine
from graphtag.loaders.scan import File
from graphtag.loaders.workers import Failure, map_isolated
from graphtag.scanning import successors
from graphtag.scanning.absence import Absence, size_and_mtime
from graphtag.scanning.records import Outcome, context, file_record
from graphtag.store import features, files, library, songs
from graphtag.store.connection import Transaction
from graphtag.workspace import Workspace

TIMEOUT = 120  # seconds a file
_BATCH_FILES, _BATCH_SECONDS = 500, 3
Result = TypeVar("Result")
Batch = Sequence[tuple[File, Outcome]]


class Workers(NamedTuple):
    """Where files are examined."""

    jobs: int
    scheduler: str | None  # the address of a Dask cluster, to use instead of local processes


class _Collision(NamedTuple):
    """A file with the id of a song that it did not hold before. It may be a copy, or another edit."""

    file: File
    examined: ExaminedFile
    holder: str | None  # a file that holds the song now


class Intake:
    """The step of a scan that stores new and changed files. Its public attributes go into the report."""

    def __init__(
        self,
        ws: Workspace,
        stamps: Mapping[str, files.Stamp],
        absence: Absence,
        workers: Workers,
        analyse: Analyse,
        outdated: Collection[str],
    ) -> None:
        self.counts = Counter[str]()  # of files, under the field names of `Ingested`
        self.whole_albums: list[str] = []
        self.used_sheets: set[str | None] = set()
        self.code_pages: dict[str, list[str]] = {}  # the files for whose text each was guessed
        self.failures: list[Failure] = []
        self.blank_genres: list[str] = []
        self.superseded = False  # whether any song was replaced by others
        self.found_lost: list[str] = []  # files outside the scan that turned out to be gone
        self._ws, self._settings = ws, ws.settings
        self._stamps, self._absence = stamps, absence
        self._workers = workers
        self._examine = partial(examine, analyse=analyse, code_page=self._settings.tag_encoding)
        self._digests = features.digests(ws.db)  # of the songs whose ids have collided before
        self._songs = set(songs.ids(ws.db))
        self._analysed = self._songs.difference(outdated)
        self._lost: dict[str, files.State] = {}  # to be marked with the next batch
        self._added = datetime.now(UTC).isoformat(timespec="milliseconds")

    def take(self, todo: Sequence[File]) -> None:
        """Examine the files and store them."""
        by_path = {file.path: file for file in todo}
        examine_file = partial(self._examine, analysed=frozenset(self._analysed))
        outcomes = self._map("Analysing audio", examine_file, by_path)
        collisions: list[_Collision] = []
        for batch in _batches((by_path[path], outcome) for path, outcome in outcomes):
            self._store(self._set_aside_collisions(batch, collisions))
        for batch in _batches(self._resolve_collisions(collisions)):
            self._store(batch)

    def _set_aside_collisions(self, batch: Batch, collisions: list[_Collision]) -> Batch:
        """Add a batch's id collisions to `collisions`, and return the rest of it."""
        known, rest = self._known_audio(batch), []
        for file, outcome in batch:
            if isinstance(outcome, ExaminedFile) and not outcome.tracks:
                audio = known.setdefault(outcome.id, files.Audio({}, {}))
                holder = None if self._held_before(file, outcome) else self._other_holder(audio, file)
                if (holder and outcome.id in audio.spans) or outcome.id in self._digests:
                    collisions.append(_Collision(file, outcome._replace(sound=None), holder))
                    continue
                audio.spans[outcome.id], audio.files[file.path] = None, (file.size, file.mtime_ns)
            rest.append((file, outcome))
        return rest

    def _known_audio(self, batch: Batch) -> dict[str, files.Audio]:
        """Look up, by id, the audio that these files did not hold as the same songs at the last scan."""
        ids = {
            outcome.id
            for file, outcome in batch
            if isinstance(outcome, ExaminedFile) and not self._held_before(file, outcome)
        }
        return files.of_audio(self._ws.db, sorted(ids))

    def _held_before(self, file: File, examined: ExaminedFile) -> bool:
        """Tell whether the file held these songs at the last scan."""
        stamp = self._stamps.get(file.path)
        return stamp is not None and set(stamp.songs) == {song.id for song in examined.songs}

    def _other_holder(self, audio: files.Audio, file: File) -> str | None:
        """Return another file that still holds the audio, and note those that turn out to be gone."""
        for path in sorted(audio.files.keys() - {file.path}):
            if size_and_mtime(path) == audio.files[path]:
                return path
            if state := self._absence.state(path):
                self._lost[path] = state
        return None

    def _resolve_collisions(self, collisions: Sequence[_Collision]) -> Iterator[tuple[File, Outcome]]:
        """Compare files in full with the songs whose ids they have, and yield their outcomes.

        A file that differs is a new song, whose id is the start of its digest.
        """
        from graphtag.loaders.audio.identity import full_digest

        holders = [
            holder for _, examined, holder in collisions if holder and examined.id not in self._digests
        ]
        paths = dict.fromkeys([*holders, *(collision.file.path for collision in collisions)])
        digests = dict(self._map("Comparing copies", full_digest, paths))
        to_analyse: dict[str, tuple[File, str]] = {}
        for file, examined, holder in collisions:
            own = digests[file.path]
            theirs = self._digests.get(examined.id) or digests[holder or file.path]
            if isinstance(own, Failure):
                yield file, own
                continue
            if isinstance(theirs, Failure):
                yield file, Failure(f"{holder} cannot be read to compare.")
                continue
            id = examined.id if own == theirs else own[: len(examined.id)]
            if own != theirs:  # From now on, every file with this id is compared.
                with self._ws.db.transaction() as tx:
                    features.update(tx, {examined.id: {"digest": theirs}})
            if id in self._analysed:
                yield file, examined._replace(id=id)
            else:
                to_analyse[file.path] = file, id
        for path, outcome in self._map("Analysing audio", self._examine, to_analyse):
            file, id = to_analyse[path]
            yield file, outcome._replace(id=id) if isinstance(outcome, ExaminedFile) else outcome

    def _map(
        self, step: str, function: Callable[[str], Result], paths: Collection[str]
    ) -> Iterator[tuple[str, Result | Failure]]:
        """Run a function on each path in the workers, and show progress under the name `step`."""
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
        """Store a batch's songs, files and labels in one transaction, and count them."""
        usable = [(file, outcome) for file, outcome in batch if isinstance(outcome, ExaminedFile)]
        in_batch = [song for _, examined in usable for song in examined.songs]
        sounds = {song.id: song.sound for song in in_batch if song.sound and song.id not in self._analysed}
        known, was_empty = self._known_audio(batch), not self._songs
        events = {file.path: self._event(file, examined, known.get(examined.id)) for file, examined in usable}
        records = [
            file_record(file, outcome, context(file.sheets, self._settings)) for file, outcome in batch
        ]
        with self._ws.db.transaction() as tx:
            features.save_analyses(tx, sounds, self._added)
            touched = set(files.mark(tx, self._lost) if self._lost else ())
            saved = files.save(tx, records)
            events |= {path: "unchanged" for path in saved.unchanged if events.get(path) == "retagged"}
            files.mark_moved(tx, [file.path for file, examined in usable if examined.id in known])
            self._supersede(tx, usable, saved.dropped, known)
            touched.update(saved.songs, (song.id for song in in_batch))
            sync_songs(tx, touched, self._settings)
        if was_empty:
            library.sample_indexes(self._ws.db)
        self.counts.update(events.values())
        self.failures += [outcome for _, outcome in batch if isinstance(outcome, Failure)]
        self.used_sheets.update(examined.fields.cue_sheet for _, examined in usable)
        self.found_lost += self._lost
        self._lost = {}
        for file, examined in usable:
            if events[file.path] != "unchanged":
                self._note_for_report(file.path, examined)

    def _event(self, file: File, examined: ExaminedFile, audio: files.Audio | None) -> str:
        """Name what became of a file, as a field of `Ingested`. From here on, its songs count as analysed."""
        ids = {song.id for song in examined.songs}
        holder = audio and self._other_holder(audio, file)
        if not ids <= self._analysed:
            event = "reanalysed" if ids <= self._songs else "added"
        elif self._held_before(file, examined):
            event = "returned" if self._stamps[file.path].is_lost else "retagged"
        elif audio and file.path in audio.files:
            event = "retagged"
        else:
            event = "duplicates" if holder or not audio else "moved"
        self._songs |= ids
        self._analysed |= ids
        return event

    def _supersede(
        self,
        tx: Transaction,
        usable: Sequence[tuple[File, ExaminedFile]],
        dropped: Mapping[str, list[files.Dropped]],
        known: Mapping[str, files.Audio],
    ) -> None:
        """Pass labels on from the songs that these files' present songs replace."""
        new_songs: dict[str, list[str]] = {}
        for file, examined in usable:
            new_songs |= successors.successors(examined, dropped[file.path], known.get(examined.id))
        if new_songs:
            self.superseded = True
            removed = successors.supersede(tx, new_songs)
            self._songs.difference_update(removed)
            self._analysed.difference_update(removed)

    def _note_for_report(self, path: str, examined: ExaminedFile) -> None:
        if examined.tracks:
            self.whole_albums.append(path)
        if examined.fields.code_page:
            self.code_pages.setdefault(examined.fields.code_page, []).append(path)
        if examined.fields.blank_genre:
            self.blank_genres.append(path)


def _batches(results: Iterable[tuple[File, Outcome]]) -> Iterator[Batch]:
    """Group the results into batches, each closed by its size or by its age."""
    batch, since = [], time.monotonic()
    for result in results:
        batch.append(result)
        if len(batch) >= _BATCH_FILES or time.monotonic() - since > _BATCH_SECONDS:
            yield batch
            batch, since = [], time.monotonic()
    if batch:
        yield batch
