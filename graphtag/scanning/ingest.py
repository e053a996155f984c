"""A scan: find what changed in the folders and label sources, and bring the graph up to date."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import psutil

from graphtag import settings
from graphtag.errors import GraphtagError, InputError, NotEnoughDataError
from graphtag.inference import training
from graphtag.labels import label_sources, taxonomy
from graphtag.labels.label_sources import Entry
from graphtag.labels.sync import sync_songs
from graphtag.loaders.features import layout
from graphtag.loaders.genres.taxonomy import read_taxonomy
from graphtag.loaders.scan import File, Scan, prefixes, scan
from graphtag.names import printable
from graphtag.results import Ingested, Problem, Source, StrPath
from graphtag.scanning import conversions, embeddings
from graphtag.scanning.absence import Absence
from graphtag.scanning.intake import Intake
from graphtag.store import features, files, library, songs, sources
from graphtag.workspace import Workspace, log

Stamps = Mapping[str, files.Stamp]
_BATCH = 2000


def ingest(
    ws: Workspace,
    paths: Sequence[StrPath],
    given: Sequence[Source],
    *,
    tree_file: StrPath | None,
    fields: Sequence[str] | None,
    encoder: str | None,
    jobs: int | None,
    scheduler: str | None,
) -> Ingested:
    # Whatever the owner named is read first, so that a mistake in it costs no time and changes nothing.
    if jobs is not None and jobs < 1:
        raise InputError(f"jobs must be 1 or more, not {jobs}.")
    chosen = ws.settings if fields is None else replace(ws.settings, fields=fields)
    given = [replace(source, path=os.path.abspath(source.path)) for source in given]  # noqa: PTH100
    entries = {source: label_sources.read(source, chosen) for source in given}
    tree = None if tree_file is None else read_taxonomy(os.fspath(tree_file))
    with ws.lock("ingest"):
        known = sources.remembered(ws.db) if ws.exists else []
        roots = _roots(paths, [source.path for source in known if source.kind == "music"])
        ws.create()
        model = embeddings.choose(ws, encoder)
        if fields is not None:
            settings.save_fields(ws.folder, fields)
        _remember(ws, known, [*(Source("music", root) for root in roots), *given])
        if tree is not None:
            taxonomy.replace(ws, tree)
        withdrawn = _follow_settings(ws)
        state = library.state(ws.db)
        if state["songs"] < state.get("linked_songs", 0):  # Deleted by hand, edges and all; they may be back.
            training.link_all(ws)
        ws.progress("Scanning", 0, 0)
        found = scan(roots, exclude=chosen.exclude)
        report, stamps = _take_files(ws, roots, found, jobs or _cores(), scheduler)
        report.withdrawn += withdrawn
        _forget_vacated(ws, roots, stamps, report)
        report.failed = [*report.failed, *embeddings.encode(ws, model)]
        report.songs = library.state(ws.db)["songs"]
        conversions.mark_guesses(ws)
        _read_sources(ws, entries, stamps, report)
        training.link_all(ws)
    return report


def _roots(paths: Sequence[StrPath], known: Sequence[str]) -> list[str]:
    roots = [os.path.realpath(path) for path in paths]
    for root in roots:
        if not Path(root).exists() and not _is_under(root, known):
            raise InputError(
                f"{printable(root)} does not exist. Check the path, and that its drive is mounted."
            )
    if not roots and not known:
        raise NotEnoughDataError("This library knows no folders yet. Name one: `graphtag ingest FOLDER`.")
    return list(dict.fromkeys(roots or known))


def _is_under(path: str, roots: Sequence[str]) -> bool:
    return path in roots or path.startswith(prefixes(roots))


def _cores() -> int:
    process = psutil.Process()
    return len(process.cpu_affinity()) if hasattr(process, "cpu_affinity") else os.cpu_count() or 1


def _remember(ws: Workspace, known: Sequence[Source], used: Sequence[Source]) -> None:
    folders = [source.path for source in known if source.kind == "music"]
    new = [s for s in used if s not in known and not (s.kind == "music" and _is_under(s.path, folders))]
    if new:
        with ws.db.transaction() as tx:
            for source in new:
                sources.remember(tx, source)


def _follow_settings(ws: Workspace) -> int:
    """Read every song's stored fields again if the settings now make other labels of them."""
    chosen, state = ws.settings, library.state(ws.db)
    reading = repr((list(chosen.separators), sorted(chosen.fields)))
    if (state.get("reading"), state.get("feature_version")) == (reading, layout.VERSION):
        return 0
    withdrawn = 0
    ids = songs.ids(ws.db) if state.get("reading") != reading else []
    for batch in ws.batches("Applying the settings", ids, len(ids), _BATCH):
        with ws.db.transaction() as tx:
            library.update(tx, reading=None)
            withdrawn += sync_songs(tx, batch, chosen)
    with ws.db.transaction() as tx:
        files.retry_failures(tx)
        library.update(tx, reading=reading, feature_version=layout.VERSION)
    return withdrawn


def _take_files(
    ws: Workspace, roots: Sequence[str], found: Scan, jobs: int, scheduler: str | None
) -> tuple[Ingested, Stamps]:
    stamps = files.stamps(ws.db)
    outdated, digests = features.notable(ws.db, layout.VERSION)
    if outdated:
        log.warning(
            "%d songs have features of version %d, and this graphtag uses version %d. Those whose audio "
            "is scanned will be analysed again; their labels stay.",
            *(len(outdated), min(outdated.values()), layout.VERSION),
        )
    absence = Absence(source.path for source in sources.remembered(ws.db) if source.kind == "music")
    lost = _mark_lost(ws, roots, found, stamps, absence)
    todo = [file for file in found.files if _needs_a_look(file, stamps.get(file.path), outdated)]
    report = Ingested()
    stamps |= {path: stamps[path]._replace(state=state) for path, state in lost.items()}
    if todo:
        intake = Intake(
            ws, stamps, absence, outdated=outdated, digests=digests, jobs=jobs, scheduler=scheduler
        )
        intake.take(todo)
        report = Ingested(whole_albums=intake.whole_albums, **intake.counts)  # type: ignore[arg-type]
        away = [path for path, stamp in stamps.items() if stamp.state in ("missing", "offline")]
        stamps |= files.stamps(ws.db, [*(file.path for file in todo), *intake.found_lost, *away])
    scanned = {file.path for file in found.files}
    if any(stamps[path].state != "present" for path in scanned):
        report.failed = [Problem(path, reason) for path, reason in files.failures(ws.db) if path in scanned]
    report.unchanged = len(scanned) - len(report.failed) - report.usable
    report.missing = sum(stamps[path].state != "moved" for path in lost if stamps[path].song)
    report.skipped = [Problem(*unreadable) for unreadable in found.unreadable]
    return report, stamps


def _needs_a_look(file: File, stamp: files.Stamp | None, outdated: Mapping[str, int]) -> bool:
    if stamp is None or (stamp.size, stamp.mtime_ns) != (file.size, file.mtime_ns):
        return True
    return stamp.state != "failed" and (stamp.state != "present" or not stamp.song or stamp.song in outdated)


def _mark_lost(
    ws: Workspace, roots: Sequence[str], found: Scan, stamps: Stamps, absence: Absence
) -> dict[str, files.State]:
    """Mark the files under the roots that the scan did not meet. Nothing is removed."""
    scanned, inside = {file.path for file in found.files}, prefixes(roots)
    everywhere = all(_is_under(s.path, roots) for s in sources.remembered(ws.db) if s.kind == "music")
    lost: dict[str, files.State] = {}
    for path in stamps.keys() - scanned:
        if stamps[path].state == "moved":
            continue
        if path.startswith(inside) or path in roots:
            lost[path] = absence.state(path) or "missing"  # There but not met: it is excluded.
        elif everywhere and (state := absence.state(path)):  # It was reached through a link.
            lost[path] = state
    changes = [(path, state) for path, state in sorted(lost.items()) if stamps[path].state != state]
    for batch in ws.batches("Marking missing files", changes, len(changes), _BATCH):
        with ws.db.transaction() as tx:
            sync_songs(tx, files.mark(tx, dict(batch)), ws.settings)
    return lost


def _forget_vacated(ws: Workspace, roots: Sequence[str], stamps: Stamps, report: Ingested) -> None:
    """Stop scanning a folder that is gone, once all its songs have turned up elsewhere or were pruned."""
    absent = [p.path for p in report.skipped if p.path in roots and not os.path.lexists(p.path)]
    for root in absent:
        inside = prefixes([root])
        held = (s for path, s in stamps.items() if path == root or path.startswith(inside))
        if not any(stamp.song and stamp.state != "moved" for stamp in held):
            with ws.db.transaction() as tx:
                sources.forget(tx, Source("music", root))


def _read_sources(
    ws: Workspace, entries: Mapping[Source, Sequence[Entry]], stamps: Stamps, report: Ingested
) -> None:
    """Apply every remembered source. One that cannot be read keeps its labels."""
    present: list[Source] = []
    absent: list[tuple[Source, GraphtagError]] = []
    for source in sources.remembered(ws.db):
        if source.kind == "music":
            continue
        try:
            said = entries[source] if source in entries else label_sources.read(source, ws.settings)
        except InputError as error:
            absent.append((source, error))
        else:
            label_sources.apply(ws, source, said, stamps, report)
            present.append(source)
    for source, cause in absent:
        if Path(source.path).exists() or not label_sources.forget_if_moved(ws, source, present):
            report.skipped = [*report.skipped, Problem(source.path, f"{cause} Its labels stay.")]
