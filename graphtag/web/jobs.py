"""Work that takes too long for a request: a scan, guessing, writing. One job runs at a time."""

import logging
import threading
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from graphtag.errors import GraphtagError, InputError
from graphtag.library import Library
from graphtag.names import printable


@dataclass
class Job:
    """Once it has ended it has an `outcome`, in words, and the `problems` that it met."""

    name: str
    step: str = "Starting"
    done: int = 0
    total: int = 0
    outcome: str | None = None
    problems: tuple[str, ...] = ()
    failed: bool = False


Work = Callable[[Library], tuple[str, list[str]]]  # It returns its outcome and its problems.
_LISTED = 50


class Jobs:
    def __init__(self, folder: Path) -> None:
        self.latest: Job | None = None
        self._folder = folder
        self._starting, self._stop = threading.Lock(), threading.Event()
        self._thread: threading.Thread | None = None

    @property
    def busy(self) -> bool:
        return self.latest is not None and self.latest.outcome is None

    def start(self, name: str, work: Work) -> None:
        with self._starting:
            if self.busy:
                raise InputError("graphtag is still at work. Try again when it has finished.")
            self.latest = Job(name)
            self._stop.clear()
            self._thread = threading.Thread(target=self._run, args=[self.latest, work], daemon=True)
            self._thread.start()

    def stop(self, wait: float = 0) -> None:
        """The job ends when it next reports progress, as a command does at Ctrl-C."""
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
            job.problems = tuple(map(printable, problems[:_LISTED]))
        except KeyboardInterrupt:
            outcome = "Stopped. What was done so far is kept."
        except (GraphtagError, OSError) as error:
            outcome, job.failed = str(error), True
        except Exception:
            logging.getLogger("graphtag").exception("The page's job failed.")
            outcome, job.failed = "graphtag failed. The terminal that runs `graphtag serve` says why.", True
        job.outcome = printable(outcome)
