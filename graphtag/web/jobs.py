"""Run in the background what takes too long for a request: scanning, guessing and writing."""

import logging
import threading
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from graphtag.errors import GraphtagError, InputError
from graphtag.library import Library
from graphtag.names import printable

Work = Callable[[Library], tuple[str, list[str]]]  # It returns its outcome and its problems.
_MAX_PROBLEMS = 50


@dataclass
class Job:
    """A job's progress. Once it has ended, `outcome` is a message for the owner."""

    name: str
    step: str = "Starting"
    done: int = 0
    total: int = 0
    outcome: str | None = None
    problems: tuple[str, ...] = ()
    failed: bool = False


class Jobs:
    """A runner of one job at a time, each in a thread and with a `Library` of its own."""

    def __init__(self, folder: Path) -> None:
        self.latest: Job | None = None
        self._folder = folder
        self._start_lock, self._stop = threading.Lock(), threading.Event()
        self._thread: threading.Thread | None = None

    def start(self, name: str, work: Work) -> None:
        with self._start_lock:
            if self.latest and self.latest.outcome is None:
                raise InputError("graphtag is still at work. Try again when it has finished.")
            self.latest = Job(name)
            self._stop.clear()
            self._thread = threading.Thread(target=self._run, args=[self.latest, work], daemon=True)
            self._thread.start()

    def stop(self, wait: float = 0) -> None:
        """Interrupt the job when it next reports progress, and wait up to `wait` seconds for its end."""
        self._stop.set()
        if self._thread:
            self._thread.join(wait)

    def _run(self, job: Job, work: Work) -> None:
        def report(step: str, done: int, total: int) -> None:
            if self._stop.is_set():
                raise KeyboardInterrupt
            job.step, job.done, job.total = printable(step), done, total

        try:
            with Library(self._folder, progress=report) as library:
                outcome, problems = work(library)
            job.problems = tuple(map(printable, problems[:_MAX_PROBLEMS]))
        except KeyboardInterrupt:
            outcome = "Stopped. What was done so far is kept."
        except (GraphtagError, OSError) as error:
            outcome, job.failed = str(error), True
        except Exception:
            logging.getLogger("graphtag").exception("The page's job failed.")
            outcome, job.failed = "graphtag failed. The terminal that runs `graphtag serve` says why.", True
        job.outcome = printable(outcome)
