"""Routes of the start view: the library's state, and the jobs that scan and guess."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from fastapi import APIRouter

from graphtag.errors import NotEnoughDataError
from graphtag.library import Library
from graphtag.live_view import LiveView
from graphtag.names import printable
from graphtag.results import Problem, StrPath, as_json
from graphtag.web.common import AppJobs, Json, Lib
from graphtag.web.jobs import Jobs

routes = APIRouter(prefix="/api")

_MAX_FAILURES = 50


@routes.get("/state")
def state(library: Lib, jobs: AppJobs) -> Json:
    """Return the library's version and the latest job. The page polls this, and reloads on a new version."""
    job = as_json(jobs.latest)  # First, so that the version includes all that a finished job did.
    return {"version": LiveView(library).version(), "job": job}


@routes.get("/status")
def status(library: Lib) -> Json:
    """Return the library's counts. `outdated` says whether guessing again could give other guesses."""
    counts = library.status()
    coverages = (counts.tags, counts.genres)
    stale = any(coverage.stale for coverage in coverages)
    lacking = any(coverage.labelled + coverage.guessed < counts.songs for coverage in coverages)
    return {
        "tags": as_json(counts.tags),
        "genres": as_json(counts.genres),
        "songs": counts.songs,
        "missing": counts.missing,
        "failures": len(counts.failed),
        "failed": [printable(line) for line in _lines(counts.failed[:_MAX_FAILURES])],
        "folders": [printable(source.path) for source in counts.sources if source.kind == "music"],
        "outdated": stale or (lacking and not LiveView(library).guessed_all()),
    }


@routes.post("/jobs/update")
def update(jobs: AppJobs) -> Json:
    """Start an update. It takes no path, so the page can scan only the folders that the library knows."""
    jobs.start("scan", _update)
    return {}


@routes.post("/jobs/guess")
def guess(jobs: AppJobs) -> Json:
    jobs.start("guess", _guess)
    return {}


@routes.post("/jobs/stop")
def stop(jobs: AppJobs) -> Json:
    jobs.stop()
    return {}


def scan(jobs: Jobs, folders: Sequence[StrPath]) -> None:
    """Start a job that ingests the folders, guesses labels and lays out the map."""
    jobs.start("scan", partial(_scan, folders))


def _scan(folders: Sequence[StrPath], library: Library) -> tuple[str, list[str]]:
    report = library.ingest(*folders)
    _guess(library)
    with suppress(NotEnoughDataError):
        library.map()
    return f"New songs: {report.added:,}.", [*report.notices, *_lines(report.skipped)]


def _update(library: Library) -> tuple[str, list[str]]:
    updated = library.update()
    away = [f"{folder} is not there, so its songs were left as they are." for folder in updated.away]
    return f"New songs: {updated.scan.added:,}.", [
        *away,
        *_lines(updated.scan.skipped),
        *_lines(updated.problems),
    ]


def _guess(library: Library) -> tuple[str, list[str]]:
    LiveView(library).guess_all()
    return "", []


def _lines(problems: Sequence[Problem]) -> list[str]:
    return [f"{problem.path}: {problem.reason}" for problem in problems]
