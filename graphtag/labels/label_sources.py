"""Read the labels that people keep outside the audio files: in tables, playlists, folders and collections.

A scan calls `check` on the sources that the owner names, then `remember`, and at its end `apply_all`. A
source is parsed and matched again only if it has changed, or a file that one of its paths could mean has.
"""

import hashlib
import os
from collections import defaultdict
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
from graphtag.labels.sync import EMPTY, Revision
from graphtag.labels.vocabulary import Vocabulary, is_field
from graphtag.loaders.labels import unique_labels
from graphtag.loaders.paths import as_listed, real_path
from graphtag.loaders.sources.kinds import SOURCE_TYPES
from graphtag.loaders.sources.listing import MAX_COLLECTION_BYTES, ListedTrack, Listing, Playlist, Statement
from graphtag.loaders.sources.matching import PathMatcher, file_name_key
from graphtag.names import KINDS, MAX_LABEL_LENGTH, label_key, printable
from graphtag.results import Ingested, Problem, Source, StrPath
from graphtag.settings import Settings
from graphtag.store import inputs, sources
from graphtag.store.files import Stamp
from graphtag.store.inputs import Input
from graphtag.workspace import Workspace, log

_VERSION = 2  # Raised when a reader or the matcher gives other results, so that sources are read again.
_BATCH = 2000
_NO_SONG = "no song has this path, and the end of the path does not match exactly one song"

Statements = Mapping[str, Statement]  # by song


class LibraryFiles:
    """The library's files, indexed so that a source's paths can be looked up."""

    def __init__(self, stamps: Mapping[str, Stamp]) -> None:
        self._stamps = stamps

    @cached_property
    def matcher(self) -> PathMatcher:
        return PathMatcher({path: stamp.songs for path, stamp in self._stamps.items()})

    def songs(self, path: str | None) -> tuple[str, ...]:
        """Return the songs at a path. A former path counts, so a song keeps its row when its file moves."""
        return self._stamps[path].songs if path else ()

    def digest(self, names: set[str]) -> str:
        """Return a digest that changes when a file with one of these names comes, goes or has other songs."""
        entries = [
            f"{path}\0{' '.join(stamp.songs)}"
            for (path, stamp), name in zip(self._stamps.items(), self._names, strict=True)
            if name in names
        ]
        return digest(os.fsencode("\0".join(sorted(entries))))

    @cached_property
    def _names(self) -> list[str]:
        return list(map(file_name_key, self._stamps))


class MatchedSource(NamedTuple):
    """The result of matching a source's paths to the library's songs."""

    statements: Statements
    unmatched: list[Problem]
    file_names: set[str]  # Only a file with one of these names can change the result.


class SourceContents:
    """The tracks and playlists in one source, which is parsed only when they are first needed."""

    def __init__(self, source: Source, settings: Settings) -> None:
        one_of("A source's kind", source.kind, tuple(SOURCE_TYPES))
        if not os.path.exists(source.path):  # noqa: PTH110 - never raises
            raise InputError(f"{printable(source.path)} is not there.")
        self.source, self.type = source, SOURCE_TYPES[source.kind]
        self._separators = list(settings.separators)
        self._reader = import_module(f"graphtag.loaders.sources.{self.type.module}")
        # Taken before parsing, so that a file that is saved in between is read again at the next scan.
        self.digest = digest(
            _VERSION, source.path_column, source.tag_columns, self._separators, self._hashes_or_listing()
        )

    @cached_property
    def listing(self) -> Listing:
        listing: Listing = self._reader.read(self.source, self._separators)
        return listing

    @cached_property
    def playlists(self) -> list[Playlist]:
        """The playlists that hold a file and whose name can be a tag, each named as that tag."""
        return [p._replace(name=tag) for p in self.listing.playlists if p.paths and (tag := as_tag(p.name))]

    def is_tag(self, playlist: Playlist) -> bool:
        """Return whether a playlist gives its name to its songs as a tag."""
        crates = self.source.crates
        return crates is None or label_key(playlist.name) in map(label_key, crates)

    def tracks(self) -> Iterator[tuple[ListedTrack, str | None]]:
        """Yield each track with None, and each entry of a playlist that is a tag with the playlist's name."""
        yield from ((track, None) for track in self.listing.tracks)
        for playlist in filter(self.is_tag, self.playlists):
            tagged = Statement(tags=(playlist.name,))
            yield from ((ListedTrack(path, tagged), playlist.name) for path in playlist.paths)

    def paths(self, files: LibraryFiles) -> dict[str, str]:
        """Return the library's path for each of the source's paths that has one."""
        listed = [track.path for track in self.listing.tracks]
        if self.type.on_disk:
            return {path: match for path in listed if (match := files.matcher.find(path))}
        return files.matcher.find_all([*listed, *(path for p in self.playlists for path in p.paths)])

    def match(self, files: LibraryFiles) -> MatchedSource:
        """Return the source's statement on each song, and its paths that match none."""
        paths, name = self.paths(files), _short_name(self.source)
        entries = defaultdict[str, list[Statement]](list)
        unmatched: dict[tuple[str, int | None], Problem] = {}
        file_names = set(map(file_name_key, paths.values()))
        for track, playlist in self.tracks():
            songs = files.songs(paths.get(track.path))
            for song in songs:
                entries[song].append(track.statement)
            file_names.add(file_name_key(track.path))
            if track.path not in paths and os.path.islink(track.path):  # noqa: PTH114 - never raises
                file_names.add(file_name_key(os.path.realpath(track.path)))
            if not songs and not self.type.on_disk:
                where = f"{name}, line {track.line}" if track.line else playlist or name
                cause = "its file could not be analysed" if track.path in paths else _NO_SONG
                unmatched.setdefault((track.path, track.line), Problem(track.path, f"{where}: {cause}"))
        statements = {song: reduce(_combined, entries[song]) for song in entries}
        return MatchedSource(statements, list(unmatched.values()), file_names)

    def _hashes_or_listing(self) -> object:
        """Return the hashes of the source's files or, if they cannot all be hashed, its parsed contents."""
        path = self.source.path
        files = self._reader.files(path) if hasattr(self._reader, "files") else [Path(path)]
        hashes = [(str(file), _hash(file)) for file in files or ()]
        return hashes if hashes and all(hash for _, hash in hashes) else self.listing


def as_tag(playlist_name: str) -> str | None:
    """Return a playlist's name as a tag, or None if it cannot be one."""
    return next(iter(unique_labels([playlist_name[:MAX_LABEL_LENGTH]])), None)


def check(ws: Workspace, given: Iterable[Source], settings: Settings) -> list[SourceContents]:
    """Read the sources that the owner named, so that a mistake in one costs no time and changes nothing."""
    checked = [SourceContents(replace(source, path=as_listed(source.path)), settings) for source in given]
    for contents in checked:
        if ws.cache.get(_cache_name(contents.source), contents.digest) is None:
            _check_size(ws, contents.source, [track.statement for track, _ in contents.tracks()])
    return checked


def remember(ws: Workspace, checked: Sequence[SourceContents]) -> None:
    """Have every scan read these sources. Each keeps the playlists that were chosen for it, even if moved."""
    stored = {source.name: source for source in sources.remembered(ws.db)} if checked else {}
    for contents in checked:
        source, before = contents.source, stored.get(contents.source.name)
        if source.crates is None and (before or contents.type.collection):
            moved = (s for s in stored.values() if s.kind == source.kind and not os.path.exists(s.path))  # noqa: PTH110
            former = before or next(moved, None)
            source = contents.source = replace(source, crates=former.crates if former else ())
        if before is None or (source, source.crates) != (before, before.crates):
            with ws.db.transaction() as tx:
                sources.remember(tx, source)


def apply_all(
    ws: Workspace,
    remembered: Sequence[Source],
    checked: Sequence[SourceContents],
    stamps: Mapping[str, Stamp],
    report: Ingested,
) -> None:
    """Apply the remembered sources. One that cannot be read keeps its labels.

    The unmatched paths of a source that has not changed are reported only if it is named again in `checked`.
    """
    named, files = {contents.source.name: contents for contents in checked}, LibraryFiles(stamps)
    present: list[Source] = []
    failed: list[tuple[Source, InputError]] = []
    for source in remembered:
        if source.kind not in SOURCE_TYPES:
            continue
        try:
            contents = named.get(source.name) or SourceContents(source, ws.settings)
            last = ws.cache.get(_cache_name(source), contents.digest)
            if not last or not sources.is_applied(ws.db, source, _digest(contents, files, last["names"])):
                unmatched = apply(ws, contents, files)
                _suggest_crates(contents)
            else:
                unmatched = [Problem(*row) for row in last["unmatched"]] if source.name in named else []
            report.unmatched = [*report.unmatched, *unmatched]
            present.append(source)
        except InputError as error:
            failed.append((source, error))
    for source, cause in failed:
        if not Path(source.path).exists() and _has_moved(ws, source, present):
            _forget(ws, source)
        else:
            report.skipped = [*report.skipped, Problem(source.path, f"{cause} Its labels stay.")]


def apply(ws: Workspace, contents: SourceContents, files: LibraryFiles) -> list[Problem]:
    """Store a source's present statements, and return the paths in it that match no song."""
    source, (new, unmatched, file_names) = contents.source, contents.match(files)
    _check_size(ws, source, new.values())
    old = _statements(ws, source)
    # A song that is moved out of a source of folder names keeps its labels from there.
    _store(ws, source, old, {**old, **new} if contents.type.on_disk else new)
    rows = [[problem.path, problem.reason] for problem in unmatched]
    ws.cache.put(_cache_name(source), contents.digest, {"names": list(file_names), "unmatched": rows})
    with ws.db.transaction() as tx:
        sources.mark_applied(tx, source, _digest(contents, files, file_names))
    return unmatched


def forget(ws: Workspace, path: StrPath) -> list[Source]:
    """Stop reading labels from a path, and withdraw them. If it is only a music folder, stop scanning it."""
    path = real_path(path)
    with ws.lock("ingest"):
        at_path = [source for source in sources.remembered(ws.db) if real_path(source.path) == path]
        if not at_path:
            raise NotFoundError(f"{printable(path)} is not a source. `graphtag label sources` lists them.")
        forgotten = [source for source in at_path if source.kind != "music"] or at_path
        with recording(ws, f"Forget {printable(Path(path).name)}"):
            for source in forgotten:
                _forget(ws, source)
    return forgotten


def _hash(path: Path) -> str | None:
    """Return a file's SHA-256, or None for one that is left to the reader to open or to refuse."""
    try:
        if not path.is_file() or path.stat().st_size > MAX_COLLECTION_BYTES:
            return None
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return None


def _combined(first: Statement, second: Statement) -> Statement:
    """Combine two entries for one song: the labels of both, and the first value of any other field."""
    return Statement._make(
        tuple(dict.fromkeys(value + more)) if isinstance(value, tuple) else value or more  # type: ignore[operator]
        for value, more in zip(first, second, strict=True)
    )


def _check_size(ws: Workspace, source: Source, statements: Collection[Statement]) -> None:
    """Refuse a source that would give the library more labels than it can hold."""
    vocabularies = derive.vocabularies(ws.db) if ws.exists else {kind: Vocabulary(kind) for kind in KINDS}
    for kind, vocabulary in vocabularies.items():
        names = {name for statement in statements for name in getattr(statement, kind)}
        if len(names) + len(vocabulary.tree) > derive.MAX_LABELS:
            typed, values = set(vocabulary.typed), set(vocabulary.values)
            (values if is_field(kind, source.name) else typed).update(names)
            try:
                derive.check_size(Vocabulary(kind, vocabulary.rules, typed, values))
            except LimitError as error:
                raise LimitError(f"{printable(source.path)} has too many {kind}. {error}") from error


def _short_name(source: Source) -> str:
    return printable(Path(source.path).name)


def _cache_name(source: Source) -> str:
    return f"source-{digest(source.name)}"


def _digest(contents: SourceContents, files: LibraryFiles, file_names: Iterable[str]) -> str:
    """Return a digest of all that the source's statements follow from."""
    crates = contents.source.crates
    return digest(contents.digest, None if crates is None else sorted(crates), files.digest(set(file_names)))


def _suggest_crates(contents: SourceContents) -> None:
    if contents.playlists and not any(map(contents.is_tag, contents.playlists)):
        log.warning(
            "None of the playlists in %s is used as a tag yet (it has %d). `graphtag crates` lists them, "
            "and `graphtag crates --use NAME` makes one a tag.",
            *(_short_name(contents.source), len(contents.playlists)),
        )


def _has_moved(ws: Workspace, absent: Source, present: Sequence[Source]) -> bool:
    """Return whether another source of its kind gives the same labels and names as an absent one did."""
    given = _labels_and_names(ws, absent)
    alike = (source for source in present if source.kind == absent.kind)
    return bool(given) and any(_labels_and_names(ws, source) == given for source in alike)


def _labels_and_names(ws: Workspace, source: Source) -> set[tuple[str, str, str]]:
    """Return a source's labels, and its artists and titles, which are all that some tables give."""
    return {
        (song, field, name)
        for song, s in _statements(ws, source).items()
        for field, names in (("tags", s.tags), ("genres", s.genres), ("names", (s.artist, s.title)))
        for name in names
        if name
    }


def _statements(ws: Workspace, source: Source) -> Statements:
    return {id: sync.as_shown(stored) for id, stored in inputs.statements_by(ws.db, source.name).items()}


def _forget(ws: Workspace, source: Source) -> None:
    old = _statements(ws, source)
    for batch in ws.batches(f"Forgetting {_short_name(source)}", old, len(old), _BATCH):
        with ws.db.transaction() as tx:
            derive.change(tx, {Input("statement", name=source.name, song=id): None for id in batch})
            sync.describe(tx, [id for id in batch if old[id].description != EMPTY.description])
    with ws.db.transaction() as tx:
        derive.change(tx, {Input("source", name=source.name): None})


def _store(ws: Workspace, source: Source, old: Statements, new: Statements) -> None:
    """Store the statements that differ, in batches. Until all are stored the source counts as not applied."""
    changed = {id: new.get(id, EMPTY) for id in {**new, **old} if old.get(id, EMPTY) != new.get(id, EMPTY)}
    if not changed:
        return
    with ws.db.transaction() as tx:
        sources.mark_applied(tx, source, None)
    period, playlists, echoes = provenance.period_of_source(source), provenance.own_playlists(ws.db, new), 0
    for batch in ws.batches(f"Reading {_short_name(source)}", changed.items(), len(changed), _BATCH):
        revisions = [
            Revision(id, source.name, shown, period, [t for t in shown.tags if id in playlists.get(t, ())])
            for id, shown in batch
        ]
        with ws.db.transaction() as tx:
            echoes += len(sync.revise(tx, revisions))
            sync.describe(tx, [id for id, s in batch if old.get(id, EMPTY).description != s.description])
    sync.report_echoes(_short_name(source), echoes)
