"""Labels that people keep outside the audio files: tables, playlists, folder names and collections."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from graphtag.cache import digest
from graphtag.errors import InputError, NotFoundError
from graphtag.history.recording import recording
from graphtag.kinds import KINDS, Kind
from graphtag.labels import provenance, source_history
from graphtag.labels.source_reading import Files, Reading
from graphtag.labels.sync import revise, sync_songs
from graphtag.labels.vocabulary import Spellings
from graphtag.names import printable
from graphtag.results import Ingested, Problem, Source, StrPath
from graphtag.settings import Settings
from graphtag.store import files, labels, sources
from graphtag.store.sources import SILENCE, Revision, Statement
from graphtag.workspace import Workspace, log

_BATCH = 500
Statements = Mapping[str, Statement]  # by song


def check(ws: Workspace, given: Iterable[Source], settings: Settings) -> list[Reading]:
    """Read the sources that the owner named, so that a mistake in one costs no time and changes nothing."""
    readings = [Reading(replace(one, path=os.path.abspath(one.path)), settings) for one in given]  # noqa: PTH100
    for reading in readings:
        if ws.cache.get(_cache_name(reading.source), reading.digest) is None:
            _ = reading.listing
    return readings


def remember(ws: Workspace, readings: Sequence[Reading]) -> None:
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
    named: Sequence[Reading],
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
            reading = readings.get(source.name) or Reading(source, ws.settings)
            unmatched = _unmatched_if_applied(ws, reading, library, wanted=source.name in readings)
            if unmatched is None:
                _ = reading.listing
        except InputError as error:
            failed.append((source, error))
            continue
        if unmatched is None:
            withdrawn, unmatched = apply(ws, reading, library)
            report.withdrawn += withdrawn
            _offer_crates(reading)
        report.unmatched = [*report.unmatched, *unmatched]
        present.append(source)
    for source, cause in failed:
        if Path(source.path).exists() or not _forget_if_moved(ws, source, present):
            report.skipped = [*report.skipped, Problem(source.path, f"{cause} Its labels stay.")]


def apply(ws: Workspace, reading: Reading, library: Files) -> tuple[int, list[Problem]]:
    """Make the graph say what the source says now. Returns how many labels went, and the unmatched paths."""
    source, matched = reading.source, reading.match(library)
    old = sources.statements(ws.db, source.name)
    new = old | matched.statements if reading.type.on_disk else matched.statements
    withdrawn = _store(ws, source, old, _with_removed_labels(ws, source, old, new))
    unmatched = [[problem.path, problem.reason] for problem in matched.unmatched]
    ws.cache.put(
        _cache_name(source), reading.digest, {"names": list(matched.file_names), "unmatched": unmatched}
    )
    with ws.db.transaction(labels_untouched=True) as tx:
        sources.mark_applied(tx, source, _fingerprint(reading, library, matched.file_names))
    return withdrawn, matched.unmatched


def forget(ws: Workspace, path: StrPath) -> list[Source]:
    """Stop reading labels from a path, and withdraw them. With none from there, stop scanning it."""
    wanted = os.path.realpath(path)
    with ws.lock("ingest"):
        found = [s for s in sources.remembered(ws.db) if os.path.realpath(s.path) == wanted]
        if not found:
            raise NotFoundError(f"{printable(wanted)} is not a source. `graphtag label sources` lists them.")
        found = [source for source in found if source.kind != "music"] or found
        with recording(ws, f"Forget {printable(Path(wanted).name)}") as recorder:
            for source in found:
                with source_history.changing(ws, recorder, source.name):
                    _forget(ws, source)
    return found


def _cache_name(source: Source) -> str:
    return f"source-{digest(source.name)}"


def _fingerprint(reading: Reading, library: Files, file_names: set[str]) -> str:
    """All that the source's statements follow from."""
    crates = reading.source.crates
    return digest(reading.digest, None if crates is None else sorted(crates), library.digest(file_names))


def _unmatched_if_applied(
    ws: Workspace, reading: Reading, library: Files, *, wanted: bool
) -> list[Problem] | None:
    """None if the source, or a file that it could mean, has changed since it was applied."""
    last = ws.cache.get(_cache_name(reading.source), reading.digest)
    if last is None:
        return None
    if not sources.is_applied(ws.db, reading.source, _fingerprint(reading, library, set(last["names"]))):
        return None
    return [Problem(*problem) for problem in last["unmatched"]] if wanted else []


def _offer_crates(reading: Reading) -> None:
    if reading.playlists and not any(map(reading.is_tag, reading.playlists)):
        log.warning(
            "None of the playlists in %s is a tag (it has %d). `graphtag crates` lists them, to choose from.",
            *(printable(Path(reading.source.path).name), len(reading.playlists)),
        )


def _forget_if_moved(ws: Workspace, absent: Source, present: Sequence[Source]) -> bool:
    """Forget a source that is gone if another gives the same labels, as after a move."""
    old = sources.statements(ws.db, absent.name)
    for successor in present if old else ():
        if successor.kind != absent.kind:
            continue
        new = _with_removed_labels(ws, absent, old, sources.statements(ws.db, successor.name))
        if _labels(new) == _labels(old):
            with ws.db.transaction() as tx:
                for kind in KINDS:
                    labels.keep_removed(tx, kind, absent.name, successor.name)
                    labels.sweep(tx, kind)
            _forget(ws, absent)
            return True
    return False


def _labels(statements: Statements) -> set[tuple[str, ...]]:
    """With the artists and titles, which are all that some tables give."""
    return {
        (song, field, name)
        for song, one in statements.items()
        for field, names in (("tags", one.tags), ("genres", one.genres), ("names", (one.artist, one.title)))
        for name in names
        if name
    }


def _forget(ws: Workspace, source: Source) -> None:
    _store(ws, source, sources.statements(ws.db, source.name), {})
    with ws.db.transaction() as tx:
        sources.forget(tx, source)


def _with_removed_labels(ws: Workspace, source: Source, old: Statements, new: Statements) -> Statements:
    """The new statements, still naming the labels that the owner has removed from the old ones.

    Only a label that is new to its statement is given. So these stay away even if the source drops them for
    a while, as a table does that is half saved during a scan.
    """
    kept = dict(new)
    for kind in KINDS:
        dropped = {
            song: names
            for song, statement in old.items()
            if statement != (now := new.get(song, SILENCE))
            and (names := [name for name in getattr(statement, kind) if name not in getattr(now, kind)])
        }
        for song, name in _without_edge(ws, source, kind, old, dropped) if dropped else ():
            statement = kept.get(song, SILENCE)
            kept[song] = statement._replace(**{kind: (*getattr(statement, kind), name)})  # type: ignore[arg-type]
    return kept


def _without_edge(
    ws: Workspace, source: Source, kind: Kind, old: Statements, values: Mapping[str, list[str]]
) -> Iterator[tuple[str, str]]:
    """The names in the songs' values for which this source has no label edge."""
    spellings = Spellings.stored(ws.db, kind)
    names_in = cache(lambda value: spellings.read(value, source.name))
    edges: dict[str, set[str | None]] = {song: set() for song in values}
    for edge in labels.of_songs(ws.db, kind, list(values)):
        if edge.source == source.name and not edge.rejected:
            edges[edge.song].add(edge.name)
    for song, given in edges.items():
        if given - {spellings.find(name) for value in getattr(old[song], kind) for name in names_in(value)}:
            given.add(None)  # A label that was renamed by hand answers to no spelling.
        names = [name for value in values[song] for name in names_in(value)]
        yield from ((song, name) for name in names if spellings.find(name) not in given)


def _store(ws: Workspace, source: Source, old: Statements, new: Statements) -> int:
    revisions = [
        Revision(id, source.name, old.get(id, SILENCE), new.get(id, SILENCE)) for id in {**new, **old}
    ]
    changed = [revision for revision in revisions if revision.old != revision.new]
    if not changed:
        return 0
    with ws.db.transaction() as tx:
        sources.mark_applied(tx, source, None)
        changed = provenance.of_source(tx, source, new, changed)
    withdrawn, settings = 0, ws.settings
    for batch in ws.batches(f"Reading {printable(Path(source.path).name)}", changed, len(changed), _BATCH):
        described = [r.song for r in batch if r.old.description != r.new.description]
        with ws.db.transaction() as tx:
            withdrawn += revise(tx, batch) + sync_songs(tx, described, settings)
    return withdrawn
