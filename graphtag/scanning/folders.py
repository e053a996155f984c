"""The part of a scan that deals with audio files: find them, take in what changed, and report it."""

import os
from collections.abc import Collection, Iterator, Mapping, Sequence

from graphtag.errors import GraphtagError
from graphtag.labels.sync import sync_songs
from graphtag.loaders.scan import File, Scan, prefixes, scan
from graphtag.loaders.workers import refuse_own_fault
from graphtag.names import printable
from graphtag.results import Ingested, Problem, Source
from graphtag.scanning.absence import Absence, is_away, remember_mounts
from graphtag.scanning.encoders import Encoders, outdated_songs
from graphtag.scanning.intake import Intake, Workers
from graphtag.scanning.records import context
from graphtag.settings import Settings
from graphtag.songs.stamps import all_stamps, keep_stamps
from graphtag.store import files, sources
from graphtag.workspace import Workspace

# How the files that a scan found differ from those that the graph knows.

Stamps = Mapping[str, files.Stamp]
_BATCH = 2000


def to_read(found: Scan, stamps: Stamps, outdated: Collection[str], settings: Settings) -> list[File]:
    """The files that are new or changed, were lost or unreadable, or hold a song to analyse again."""
    contexts = {sheets: context(sheets, settings) for sheets in {file.sheets for file in found.files}}

    def is_current(file: File, stamp: files.Stamp) -> bool:
        recorded = stamp.size, stamp.mtime_ns, stamp.ctime_ns, stamp.context
        if recorded != (file.size, file.mtime_ns, file.ctime_ns, contexts[file.sheets]):
            return False
        if stamp.state != "present":
            return stamp.state in ("failed", "video")
        return bool(stamp.songs) and not (outdated and any(id in outdated for id in stamp.songs))

    return [
        file for file in found.files if file.path not in stamps or not is_current(file, stamps[file.path])
    ]


def mark_lost(ws: Workspace, roots: Sequence[str], unmet: Stamps, absence: Absence) -> dict[str, files.State]:
    """Mark those of the known files that the scan should have met and did not. Nothing is removed."""
    inside = prefixes(roots)
    everywhere = all(is_under(folder, roots) for folder in music_folders(ws))
    lost: dict[str, files.State] = {}
    for path, stamp in unmet.items():
        if stamp.state == "moved":
            continue
        if path.startswith(inside) or path in roots:
            lost[path] = absence.state(path) or "missing"  # There but not met: it is excluded.
        # A file that a link led to, or a failure that would stay in `status` after its drive has moved.
        elif (everywhere or stamp.state in ("failed", "unreadable")) and (state := absence.state(path)):
            lost[path] = state
    changes = [(path, state) for path, state in sorted(lost.items()) if unmet[path].state != state]
    for batch in ws.batches("Marking missing files", changes, len(changes), _BATCH):
        with ws.db.transaction() as tx:
            sync_songs(tx, files.mark(tx, dict(batch)), ws.settings)
    return lost


def forget_vacated(ws: Workspace, stamps: Stamps) -> list[str]:
    """Stop scanning the folders that are gone, once all their songs have turned up elsewhere or were pruned.

    An empty folder is kept unless its songs have moved, since music may be yet to come.
    """
    vacated = []
    for folder in music_folders(ws):
        if os.path.isfile(folder) or not is_away(folder):  # noqa: PTH113
            continue
        inside = prefixes([folder])
        held = [
            s.state for path, s in stamps.items() if s.songs and (path == folder or path.startswith(inside))
        ]
        if set(held) == {"moved"} or not (held or os.path.lexists(folder)):
            vacated.append(folder)
            with ws.db.transaction() as tx:
                sources.forget(tx, Source("music", folder).name)
    return vacated


def music_folders(ws: Workspace) -> list[str]:
    return [source.path for source in sources.remembered(ws.db) if source.kind == "music"]


def is_under(path: str, roots: Sequence[str]) -> bool:
    return path in roots or path.startswith(prefixes(roots))


def scan_folders(
    ws: Workspace, roots: Sequence[str], encoders: Encoders, workers: Workers
) -> tuple[Ingested, Stamps]:
    """Returns the report so far, and all the library's files as they now are."""
    ws.progress("Scanning", 0, 0)
    found, stamps = scan(roots, exclude=ws.settings.exclude), all_stamps(ws)
    met = {file.path for file in found.files}
    remember_mounts(ws, found)
    absence = Absence(ws, found)
    lost = mark_lost(ws, roots, {path: stamps[path] for path in stamps.keys() - met}, absence)
    lost_before = {path for path in lost if stamps[path].is_lost}
    stamps |= {path: stamps[path]._replace(state=state) for path, state in lost.items()}
    outdated, digests = outdated_songs(ws, encoders)
    report, todo = Ingested(), to_read(found, stamps, outdated, ws.settings)
    if todo:
        intake = Intake(
            ws, stamps, absence, workers, listen=encoders.listen, outdated=outdated, digests=digests
        )
        intake.take(todo)
        report = _report(intake, read_all=len(todo) == len(met))
        stamps = _stamps_after(ws, stamps, intake, todo)
    unusable = {path for path in met if stamps[path].state != "present"}
    report.unchanged += len(met) - len(unusable) - report.usable
    if unusable:
        _list_failures(ws, report, unusable, read_now={file.path for file in todo})
    missing = {path for path in lost.keys() & stamps if stamps[path].songs and stamps[path].state != "moved"}
    report.missing, report.newly_missing = len(missing), len(missing - lost_before)
    vacated = forget_vacated(ws, stamps)
    report.skipped = [Problem(path, why) for path, why in found.unreadable if path not in vacated]
    return report, stamps


def _report(intake: Intake, *, read_all: bool) -> Ingested:
    """A fault of graphtag's own ends a scan only if no file is usable: one album must not block it."""
    notices = list(_notices(intake))
    try:
        refuse_own_fault(() if intake.counts.total() else intake.failures)
    except GraphtagError as fault:
        if read_all:
            raise
        notices.append(str(fault))
    return Ingested(whole_albums=intake.whole_albums, notices=notices, **intake.counts)  # type: ignore[arg-type]


def _stamps_after(
    ws: Workspace, stamps: dict[str, files.Stamp], intake: Intake, todo: Sequence[File]
) -> dict[str, files.Stamp]:
    """Read again only those that the intake may have changed."""
    if intake.superseded:
        return all_stamps(ws)
    away = [path for path, stamp in stamps.items() if stamp.is_lost]
    stamps |= files.stamps(ws.db, {*(file.path for file in todo), *intake.found_lost, *away})
    keep_stamps(ws, stamps)
    return stamps


def _list_failures(ws: Workspace, report: Ingested, paths: set[str], *, read_now: set[str]) -> None:
    failed = [Problem(path, reason) for path, reason in files.failures(ws.db) if path in paths]
    report.failed = sorted(failed, key=lambda problem: problem.path not in read_now)
    report.failed_before = sum(problem.path not in read_now for problem in failed)
    report.videos = len(paths) - len(failed)


def _notices(intake: Intake) -> Iterator[str]:
    for code_page, paths in sorted(intake.code_pages.items()):
        yield (
            f"Tags that are marked as Western text were read as {code_page} in {_some(paths)}. If they look "
            'garbled, name their code page in graphtag.toml, as in tag_encoding = "cp1251".'
        )
    if intake.blank_genres:
        yield (
            f"The genre 0 (Blues) of a blank ID3v1 tag was passed over in {_some(intake.blank_genres)}. "
            "If it was meant, run `graphtag label add SONG --genre Blues`."
        )


def _some(paths: Sequence[str]) -> str:
    first = printable(min(paths))
    return first if len(paths) == 1 else f"{len(paths):,} files, such as {first}"
