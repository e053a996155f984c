"""The state of the library, and bringing its songs and guesses up to date."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from fastapi import APIRouter

from graphtag.errors import NotEnoughDataError
from graphtag.library import Library
from graphtag.live_view import LiveView
from graphtag.names import KINDS, printable
from graphtag.results import StrPath, as_json
from graphtag.web.common import Json, Lib, Worker
from graphtag.web.jobs import Jobs

routes = APIRouter(prefix="/api")

_LISTED = 50


@routes.get("/state")
def state(library: Lib, jobs: Worker) -> Json:
    """The page asks again and again, and reads what it shows anew whenever the version has moved."""
    job = as_json(jobs.latest)  # First, so that the version includes all that a finished job did.
    return {"version": LiveView(library).version(), "job": job}


@routes.get("/status")
def status(library: Lib) -> Json:
    """The stored guesses are `outdated` if guessing again could give others."""
    found = library.status()
    coverage = {kind: getattr(found, kind) for kind in KINDS}
    stale = any(one.stale for one in coverage.values())
    lacking = any(one.labelled + one.guessed < found.songs for one in coverage.values())
    return {kind: as_json(one) for kind, one in coverage.items()} | {
        "songs": found.songs,
        "missing": found.missing,
        "failures": len(found.failed),
        "failed": [printable(f"{one.path}: {one.reason}") for one in found.failed[:_LISTED]],
        "folders": [printable(source.path) for source in found.sources if source.kind == "music"],
        "outdated": stale or (lacking and not LiveView(library).guessed_all()),
    }


@routes.post("/jobs/update")
def update(jobs: Worker) -> Json:
    """Only the folders that the library knows can be scanned from the page."""
    jobs.start("scan", _update)
    return {}


@routes.post("/jobs/guess")
def guess(jobs: Worker) -> Json:
    jobs.start("guess", _guess)
    return {}


@routes.post("/jobs/stop")
def stop(jobs: Worker) -> Json:
    jobs.stop()
    return {}


def scan(jobs: Jobs, folders: Sequence[StrPath]) -> None:
    jobs.start("scan", partial(_scan, folders))


def _scan(folders: Sequence[StrPath], library: Library) -> tuple[str, list[str]]:
    report = library.ingest(*folders)
    _guess(library)
    with suppress(NotEnoughDataError):
        library.map()
    problems = [f"{one.path}: {one.reason}" for one in report.skipped]
    return f"New songs: {report.added:,}.", [*report.notices, *problems]


def _update(library: Library) -> tuple[str, list[str]]:
    done = library.update()
    problems = [f"{one.path}: {one.reason}" for one in (*done.scan.skipped, *done.problems)]
    away = [f"{folder} is not there, so its songs were left as they are." for folder in done.away]
    return f"New songs: {done.scan.added:,}.", [*away, *problems]


def _guess(library: Library) -> tuple[str, list[str]]:
    LiveView(library).guess_all()
    return "", []
