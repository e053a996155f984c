"""Shows progress and notices on standard error: a bar on a terminal, and a line now and then elsewhere."""

import logging
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from graphtag.cli.output import plain, say
from graphtag.progress import Progress

if TYPE_CHECKING:
    import rich.progress

_LINE_SECONDS = 10


class _Lines:
    def __init__(self) -> None:
        self._said = ("", time.monotonic())

    def __call__(self, step: str, done: int, total: int) -> None:
        last_step, then = self._said
        if step == last_step and total <= 1:
            return
        if time.monotonic() - then > (_LINE_SECONDS if step == last_step else 2):
            say(f"{step}: {done:,} of {total:,}" if total > 1 else f"{step}...")
            self._said = step, time.monotonic()

    def stop(self) -> None:
        pass


class _Bar:
    def __init__(self) -> None:
        self._bar: rich.progress.Progress | None = None
        self._step: tuple[str, int] | None = None

    def __call__(self, step: str, done: int, total: int) -> None:
        bar = self._bar = self._bar or _start_bar()
        if (step, total) != self._step:
            for task in bar.task_ids:
                bar.remove_task(task)
            bar.add_task(plain(step), total=total or None, count="")
            self._step = step, total
        bar.update(bar.task_ids[0], completed=done, count=f"{done:,}/{total:,}" if total > 1 else "")

    def stop(self) -> None:
        if self._bar:
            self._bar.stop()
        self._bar = self._step = None


def _start_bar() -> "rich.progress.Progress":
    from rich import console, progress

    bar = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TextColumn("{task.fields[count]}"),
        progress.TimeRemainingColumn(),
        console=console.Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
    )
    bar.start()
    return bar


class _Notices(logging.Handler):
    def __init__(self, shown: _Bar | _Lines) -> None:
        super().__init__()
        self._shown = shown

    def emit(self, record: logging.LogRecord) -> None:
        self._shown.stop()
        say(record.getMessage())


@contextmanager
def reporting() -> Iterator[Progress]:
    shown = _Bar() if sys.stderr.isatty() else _Lines()
    notices, log = _Notices(shown), logging.getLogger("graphtag")
    log.addHandler(notices)
    logging.getLogger("neo4j").addHandler(logging.NullHandler())  # Its failures arrive as errors.
    try:
        yield shown
    finally:
        shown.stop()
        log.removeHandler(notices)
