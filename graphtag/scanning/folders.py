"""The part of a scan that deals with audio files: find them, take in what changed, and report it."""

from collections.abc import Iterator, Sequence

from graphtag.errors import GraphtagError
from graphtag.loaders.scan import File, scan
from graphtag.loaders.workers import refuse_own_fault
from graphtag.names import printable
from graphtag.results import Ingested, Problem
from graphtag.scanning import comparing, embeddings
from graphtag.scanning.absence import Absence, remember_mounts
from graphtag.scanning.comparing import Stamps
from graphtag.scanning.intake import Intake, Workers
from graphtag.songs.stamps import all_stamps, keep_stamps
from graphtag.store import files
from graphtag.workspace import Workspace


def scan_folders(
    ws: Workspace, roots: Sequence[str], encoders: embeddings.Encoders, workers: Workers
) -> tuple[Ingested, Stamps]:
    """Returns the report so far, and all the library's files as they now are."""
    ws.progress("Scanning", 0, 0)
    found, stamps = scan(roots, exclude=ws.settings.exclude), all_stamps(ws)
    met = {file.path for file in found.files}
    remember_mounts(ws, found)
    absence = Absence(ws, found)
    lost = comparing.mark_lost(ws, roots, {path: stamps[path] for path in stamps.keys() - met}, absence)
    lost_before = {path for path in lost if stamps[path].is_lost}
    stamps |= {path: stamps[path]._replace(state=state) for path, state in lost.items()}
    outdated, digests = embeddings.outdated(ws, encoders)
    report, todo = Ingested(), comparing.to_read(found, stamps, outdated, ws.settings)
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
    vacated = comparing.forget_vacated(ws, stamps)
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
