"""Routes of the start view: the library's state, and the jobs that scan, look artists up and guess."""

import secrets
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from fastapi import APIRouter

from graphtag.errors import NotEnoughDataError
from graphtag.library import Library
from graphtag.live_view import Guesses, LiveView
from graphtag.names import count, printable
from graphtag.results import Coverage, Problem, StrPath, as_json
from graphtag.store.journal import as_change
from graphtag.web.common import AppJobs, ChangeRequest, Json, Lib
from graphtag.web.jobs import Jobs
from graphtag.web.outcomes import Entry, Outcome

routes = APIRouter(prefix="/api")


@routes.get("/state")
def state(library: Lib, jobs: AppJobs) -> Json:
    """Return the library's version and the latest job. The page polls this, and reloads on a new version."""
    job = as_json(jobs.latest)  # First, so that the version includes all that a finished job did.
    version, id, songs = LiveView(library).state()
    return {"version": version, "id": id, "songs": songs, "job": job}


@routes.get("/outcomes/{ticket}")
def outcome(jobs: AppJobs, ticket: str) -> Any:
    """Return what became of a change or a job, or null if that is not known yet."""
    return as_json(jobs.outcomes.get(ticket))


@routes.get("/status")
def status(library: Lib) -> Json:
    """Return the library's counts. `outdated` says which guesses could change if they were made again."""
    counts = library.status()

    def is_outdated(which: Guesses, *coverages: Coverage) -> bool:
        stale = any(coverage.stale for coverage in coverages)
        lacking = any(coverage.labelled + coverage.guessed < counts.songs for coverage in coverages)
        return stale or (lacking and not LiveView(library).has_guessed(which))

    return {
        "labelled": counts.tags.labelled + counts.genres.labelled,
        "songs": counts.songs,
        "missing": counts.missing,
        "failed": [printable(line) for line in _lines(counts.failed)],
        "folders": [printable(source.path) for source in counts.sources if source.kind == "music"],
        "outdated": {
            "fill": is_outdated("fill", counts.genres),
            "all": is_outdated("all", counts.genres, counts.tags),
        },
    }


@routes.get("/lookup")
def lookup_status(library: Lib) -> Any:
    return as_json(library.lookup_status())


@routes.post("/lookup/accept")
def look_up(jobs: AppJobs, request: ChangeRequest) -> None:
    jobs.start("lookup", _look_up, request.ticket)


@routes.post("/lookup/decline")
def decline_lookup(library: Lib) -> Any:
    library.decline_lookup()
    return as_json(Outcome("The look-up is off."))


@routes.post("/jobs/update")
def update(jobs: AppJobs, request: ChangeRequest) -> None:
    """Start an update. It takes no path, so the page can scan only the folders that the library knows."""
    jobs.start("scan", _update, request.ticket)


@routes.post("/jobs/guess")
def guess(jobs: AppJobs, which: Guesses) -> None:
    jobs.start("guess", partial(_guess, which))


@routes.post("/jobs/stop")
def stop(jobs: AppJobs) -> None:
    jobs.stop()


def scan(jobs: Jobs, folders: Sequence[StrPath]) -> None:
    """Start a job that ingests the folders, guesses labels and lays out the map."""
    ticket = f"launch-{secrets.token_hex(8)}"  # No tab has asked for this job, so each tells its outcome.
    jobs.start("scan", partial(_scan, folders), ticket)


def _scan(folders: Sequence[StrPath], library: Library) -> Outcome:
    report = library.ingest(*folders)
    LiveView(library).guess("all")
    with suppress(NotEnoughDataError):
        library.map()
    problems = [*report.notices, *_lines(report.skipped)]
    return Outcome(f"The scan found {count(report.added, 'new song')}.", problems=problems)


def _update(library: Library) -> Outcome:
    """Update the library. If the setting `update_writes` has that write to files, say so, and offer Undo."""
    updated = library.update()
    away = [f"{folder} is not there, so its songs were left as they are." for folder in updated.away]
    problems = [*away, *_lines(updated.scan.skipped), *_lines(updated.problems)]
    problems += [edit.problem for edit in updated.written if edit.problem]
    text = f"The scan found {count(updated.scan.added, 'new song')}."
    numbers = {edit.run for edit in updated.written}
    if run := next((run for run in library.runs() if run.run in numbers), None):
        text += f" Wrote guesses to {count(run.files, 'file')}, since update_writes is set."
    return Outcome(text, Entry.of(as_change(run)) if run else None, problems=problems)


def _look_up(library: Library) -> Outcome:
    asked, counts = library.look_up(), library.status()
    known = f"{counts.artists_known:,} of {count(counts.artists, 'artist')}"
    return Outcome(f"Looked up {count(asked, 'artist')}. graphtag knows the kind of music of {known}.")


def _guess(which: Guesses, library: Library) -> Outcome:
    LiveView(library).guess(which)
    return Outcome()


def _lines(problems: Sequence[Problem]) -> list[str]:
    return [f"{problem.path}: {problem.reason}" for problem in problems]
