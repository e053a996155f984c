"""Labels that people keep outside the audio files: tables, playlists, folder names and collections."""

import hashlib
import os
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, reduce
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from graphtag.cache import digest
from graphtag.errors import InputError, LimitError, NotFoundError, one_of
from graphtag.labels import derive, provenance, sync
from graphtag.labels.recording import recording
from graphtag.labels.sync import SILENCE, Revision
from graphtag.labels.vocabulary import Vocabulary, is_field
from graphtag.loaders.labels import unique_labels
from graphtag.loaders.paths import as_listed, real_path
from graphtag.loaders.sources.kinds import SOURCE_TYPES
from graphtag.loaders.sources.listing import MAX_COLLECTION_BYTES, Listing, Playlist, Statement, Track
from graphtag.loaders.sources.matching import PathMatcher, file_name
from graphtag.names import KINDS, MAX_LABEL_LENGTH, label_key, printable
from graphtag.results import Ingested, Problem, Source, StrPath
from graphtag.settings import Settings
from graphtag.store import files, inputs, sources
from graphtag.store.files import Stamp
from graphtag.store.inputs import Input
from graphtag.workspace import Workspace, log

# Reading a label source, and matching its paths to the library's songs.

_VERSION = 1  # Raised when a reader or the matcher gives other results, so that sources are read again.
_NO_SONG = "no song has this path, and its ending points to no single one"


class MatchedSource(NamedTuple):
    statements: dict[str, Statement]  # by song
    unmatched: list[Problem]
    file_names: set[str]  # Only a file with one of these names can change the result.


class Files:
    """The library's files, as sources look them up."""

    def __init__(self, stamps: Mapping[str, Stamp]) -> None:
        self._stamps = stamps

    @cached_property
    def matcher(self) -> PathMatcher:
        return PathMatcher({path: stamp.songs for path, stamp in self._stamps.items()})

    def songs(self, path: str | None) -> tuple[str, ...]:
        """A former path has its songs too, so that a song keeps its row when its file moves."""
        return self._stamps[path].songs if path else ()

    def digest(self, names: set[str]) -> str:
        """Changes when a file with one of these names comes, goes or holds other songs."""
        named = [
            f"{path}\0{' '.join(stamp.songs)}"
            for (path, stamp), name in zip(self._stamps.items(), self._names, strict=True)
            if name in names
        ]
        return digest(os.fsencode("\0".join(sorted(named))))

    @cached_property
    def _names(self) -> list[str]:
        return list(map(file_name, self._stamps))


class SourceContents:
    """One source in one command. It is parsed when that is first needed, if at all."""

    def __init__(self, source: Source, settings: Settings) -> None:
        one_of("A source's kind", source.kind, tuple(SOURCE_TYPES))
        if not os.path.exists(source.path):  # noqa: PTH110 - never raises
            raise InputError(f"{printable(source.path)} is not there.")
        self.source, self.type = source, SOURCE_TYPES[source.kind]
        self._separators = list(settings.separators)
        self._reader = import_module(f"graphtag.loaders.sources.{self.type.module}")
        # Taken before parsing, so that a file that is saved in between is read again at the next scan.
        self.digest = digest(
            _VERSION, source.path_column, source.tag_columns, self._separators, self._content()
        )

    @cached_property
    def listing(self) -> Listing:
        listing: Listing = self._reader.read(self.source, self._separators)
        return listing

    @cached_property
    def playlists(self) -> list[Playlist]:
        """Those that hold a file and whose name can be a tag, under that name."""
        named = ((one, unique_labels([one.name[:MAX_LABEL_LENGTH]])) for one in self.listing.playlists)
        return [one._replace(name=names[0]) for one, names in named if names and one.paths]

    def is_tag(self, playlist: Playlist) -> bool:
        crates = self.source.crates
        return crates is None or label_key(playlist.name) in map(label_key, crates)

    def paths(self, files: Files) -> dict[str, str]:
        """The library's path for each of the source's that has one."""
        listed = [track.path for track in self.listing.tracks]
        if self.type.on_disk:
            return {path: match for path in listed if (match := files.matcher.find(path))}
        return files.matcher.find_all([*listed, *(path for one in self.playlists for path in one.paths)])

    def match(self, files: Files) -> MatchedSource:
        paths, name = self.paths(files), printable(Path(self.source.path).name)
        said: dict[str, list[Statement]] = {}
        unmatched: dict[tuple[str, int | None], Problem] = {}
        names = set(map(file_name, paths.values()))
        for track, playlist in self.tracks():
            for song in files.songs(paths.get(track.path)):
                said.setdefault(song, []).append(track.statement)
            names.add(file_name(track.path))
            if track.path not in paths and os.path.islink(track.path):  # noqa: PTH114 - never raises
                names.add(file_name(os.path.realpath(track.path)))
            if not (files.songs(paths.get(track.path)) or self.type.on_disk):
                where = f"{name}, line {track.line}" if track.line else playlist or name
                cause = "its file could not be analysed" if track.path in paths else _NO_SONG
                unmatched.setdefault((track.path, track.line), Problem(track.path, f"{where}: {cause}"))
        statements = {song: reduce(_combined, its) for song, its in said.items()}
        return MatchedSource(statements, list(unmatched.values()), names)

    def tracks(self) -> Iterator[tuple[Track, str | None]]:
        """Each track, and each place in a playlist that is a tag, with the playlist's name."""
        yield from ((track, None) for track in self.listing.tracks)
        for playlist in filter(self.is_tag, self.playlists):
            tagged = Statement(tags=(playlist.name,))
            yield from ((Track(path, tagged), playlist.name) for path in playlist.paths)

    def _content(self) -> object:
        path = self.source.path
        files = self._reader.files(path) if hasattr(self._reader, "files") else [Path(path)]
        hashes = [(str(file), _hash(file)) for file in files or ()]
        return hashes if hashes and all(hash for _, hash in hashes) else self.listing


def _hash(path: Path) -> str | None:
    """None for what the reader should be the one to open, or to refuse."""
    try:
        if not path.is_file() or path.stat().st_size > MAX_COLLECTION_BYTES:
            return None
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return None


def _combined(first: Statement, other: Statement) -> Statement:
    """Of several entries for one song, all the labels count, and the first value of any other field."""
    return Statement._make(
        tuple(dict.fromkeys(value + more)) if isinstance(value, tuple) else value or more  # type: ignore[operator]
        for value, more in zip(first, other, strict=True)
    )


_BATCH = 2000
Statements = Mapping[str, Statement]  # by song


def check(ws: Workspace, given: Iterable[Source], settings: Settings) -> list[SourceContents]:
    """Read the sources that the owner named, so that a mistake in one costs no time and changes nothing."""
    readings = [SourceContents(replace(one, path=as_listed(one.path)), settings) for one in given]
    for reading in readings:
        if ws.cache.get(_cache_name(reading.source), reading.digest) is None:
            _check_size(ws, reading.source, [track.statement for track, _ in reading.tracks()])
    return readings


def _check_size(ws: Workspace, source: Source, statements: Collection[Statement]) -> None:
    """Refuse a source that would give the library more labels than it can hold."""
    present = derive.vocabularies(ws.db) if ws.exists else {kind: Vocabulary(kind) for kind in KINDS}
    for kind, vocabulary in present.items():
        names = {name for one in statements for name in getattr(one, kind)}
        if len(names) + len(vocabulary.tree) > derive.MAX_LABELS:
            typed, values = {*vocabulary.typed}, {*vocabulary.values}
            (values if is_field(kind, source.name) else typed).update(names)
            try:
                derive.check_size(Vocabulary(kind, vocabulary.rules, typed, values))
            except LimitError as error:
                raise LimitError(f"{printable(source.path)} has too many {kind}. {error}") from error


def remember(ws: Workspace, readings: Sequence[SourceContents]) -> None:
    """Have every scan read these sources. Each keeps the playlists that were chosen for it."""
    stored = {source.name: source for source in sources.remembered(ws.db)} if readings else {}
    for reading in readings:
        source, before = reading.source, stored.get(reading.source.name)
        if source.crates is None and (before or reading.type.collection):
            moved = (s for s in stored.values() if s.kind == source.kind and not os.path.exists(s.path))  # noqa: PTH110
            former = before or next(moved, None)
            source = reading.source = replace(source, crates=former.crates if former else ())
        if before is None or (source, source.crates) != (before, before.crates):
            with ws.db.transaction() as tx:
                sources.remember(tx, source)


def apply_all(
    ws: Workspace,
    remembered: Sequence[Source],
    named: Sequence[SourceContents],
    stamps: Mapping[str, files.Stamp],
    report: Ingested,
) -> None:
    """Apply the remembered sources. One that cannot be read keeps its labels.

    The unmatched paths of a source that has not changed are reported only if it is named again.
    """
    readings, library = {reading.source.name: reading for reading in named}, Files(stamps)
    present: list[Source] = []
    failed: list[tuple[Source, InputError]] = []
    for source in remembered:
        if source.kind == "music":
            continue
        try:
            reading = readings.get(source.name) or SourceContents(source, ws.settings)
            unmatched = _unmatched_if_applied(ws, reading, library, wanted=source.name in readings)
            if unmatched is None:
                unmatched = apply(ws, reading, library)
                _offer_crates(reading)
        except InputError as error:
            failed.append((source, error))
            continue
        report.unmatched = [*report.unmatched, *unmatched]
        present.append(source)
    for source, cause in failed:
        if Path(source.path).exists() or not _forget_if_moved(ws, source, present):
            report.skipped = [*report.skipped, Problem(source.path, f"{cause} Its labels stay.")]


def apply(ws: Workspace, reading: SourceContents, library: Files) -> list[Problem]:
    """Store what a source says now, and return the paths in it that match no song."""
    source, matched = reading.source, reading.match(library)
    _check_size(ws, source, matched.statements.values())
    old = _statements(ws, source)
    _store(ws, source, old, {**old, **matched.statements} if reading.type.on_disk else matched.statements)
    unmatched = [[problem.path, problem.reason] for problem in matched.unmatched]
    ws.cache.put(
        _cache_name(source), reading.digest, {"names": list(matched.file_names), "unmatched": unmatched}
    )
    with ws.db.transaction() as tx:
        sources.mark_applied(tx, source, _fingerprint(reading, library, matched.file_names))
    return matched.unmatched


def forget(ws: Workspace, path: StrPath) -> list[Source]:
    """Stop reading labels from a path, and withdraw them. With none from there, stop scanning it."""
    wanted = real_path(path)
    with ws.lock("ingest"):
        found = [s for s in sources.remembered(ws.db) if real_path(s.path) == wanted]
        if not found:
            raise NotFoundError(f"{printable(wanted)} is not a source. `graphtag label sources` lists them.")
        found = [source for source in found if source.kind != "music"] or found
        with recording(ws, f"Forget {printable(Path(wanted).name)}"):
            for source in found:
                _forget(ws, source)
    return found


def _cache_name(source: Source) -> str:
    return f"source-{digest(source.name)}"


def _fingerprint(reading: SourceContents, library: Files, file_names: set[str]) -> str:
    """All that the source's statements follow from."""
    crates = reading.source.crates
    return digest(reading.digest, None if crates is None else sorted(crates), library.digest(file_names))


def _unmatched_if_applied(
    ws: Workspace, reading: SourceContents, library: Files, *, wanted: bool
) -> list[Problem] | None:
    """None if the source, or a file that it could mean, has changed since it was applied."""
    last = ws.cache.get(_cache_name(reading.source), reading.digest)
    if last is None:
        return None
    if not sources.is_applied(ws.db, reading.source, _fingerprint(reading, library, set(last["names"]))):
        return None
    return [Problem(*problem) for problem in last["unmatched"]] if wanted else []


def _offer_crates(reading: SourceContents) -> None:
    if reading.playlists and not any(map(reading.is_tag, reading.playlists)):
        log.warning(
            "None of the playlists in %s is a tag (it has %d). `graphtag crates` lists them, to choose from.",
            *(printable(Path(reading.source.path).name), len(reading.playlists)),
        )


def _forget_if_moved(ws: Workspace, absent: Source, present: Sequence[Source]) -> bool:
    """Forget a source that is gone if another gives the same labels, as after a move."""
    said = _labels(_statements(ws, absent))
    alike = (source for source in present if source.kind == absent.kind)
    has_moved = bool(said) and any(_labels(_statements(ws, source)) == said for source in alike)
    if has_moved:
        _forget(ws, absent)
    return has_moved


def _labels(statements: Statements) -> set[tuple[str, ...]]:
    """With the artists and titles, which are all that some tables give."""
    return {
        (song, field, name)
        for song, one in statements.items()
        for field, names in (("tags", one.tags), ("genres", one.genres), ("names", (one.artist, one.title)))
        for name in names
        if name
    }


def _statements(ws: Workspace, source: Source) -> Statements:
    return {id: sync.shown(one) for id, one in inputs.statements_by(ws.db, source.name).items()}


def _forget(ws: Workspace, source: Source) -> None:
    old = _statements(ws, source)
    for batch in ws.batches(f"Forgetting {printable(Path(source.path).name)}", old, len(old), _BATCH):
        with ws.db.transaction() as tx:
            derive.change(tx, {Input("statement", name=source.name, song=id): None for id in batch})
            sync.describe(tx, [id for id in batch if old[id].description != SILENCE.description])
    with ws.db.transaction() as tx:
        derive.change(tx, {Input("source", name=source.name): None})


def _store(ws: Workspace, source: Source, old: Statements, new: Statements) -> None:
    changed = [id for id in {**new, **old} if old.get(id, SILENCE) != new.get(id, SILENCE)]
    if not changed:
        return
    with ws.db.transaction() as tx:
        sources.mark_applied(tx, source, None)
    name, saved = printable(Path(source.path).name), provenance.saved_source(source)
    playlists, echoes = provenance.own_playlists(ws.db, new), 0
    for batch in ws.batches(f"Reading {name}", changed, len(changed), _BATCH):
        shown = {id: new.get(id, SILENCE) for id in batch}
        revisions = [
            Revision(id, source.name, one, saved, [tag for tag in one.tags if id in playlists.get(tag, ())])
            for id, one in shown.items()
        ]
        with ws.db.transaction() as tx:
            echoes += len(sync.revise(tx, revisions))
            sync.describe(
                tx, [id for id in batch if old.get(id, SILENCE).description != shown[id].description]
            )
    sync.report_echoes(name, echoes)
