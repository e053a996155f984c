"""Print results to standard output, as tables or JSON, and messages and progress to standard error."""

import base64
import json as jsonlib
import logging
import os
import re
import shutil
import sys
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any

from graphtag.names import count as count
from graphtag.names import printable
from graphtag.progress import Progress

if TYPE_CHECKING:
    import rich.progress

    from graphtag.results import Problem


_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")
_MAX_PROBLEMS = 20
_PROGRESS: ContextVar["_ProgressBar | _ProgressLines"] = ContextVar("progress")
_FIRST_LINE_SECONDS, _NEXT_LINE_SECONDS = 2, 10  # between lines of progress: of a new step, and of the same


def escape(text: str) -> str:
    """Return the text on one line, with the characters that a terminal would obey escaped."""
    if text.isprintable():
        return text
    return _CONTROLS.sub(lambda control: ascii(control[0])[1:-1], printable(text))


def say(message: str) -> None:
    """Print a message to standard error."""
    with suppress(OSError):  # Flush, so that a message follows the results that it is about.
        sys.stdout.flush()
    print("\n".join(map(escape, message.split("\n"))), file=sys.stderr, flush=True)


def print_results(
    results: Iterable[object], header: Sequence[str], rows: Iterable[Sequence[object]], *, json: bool
) -> None:
    """Print the results as JSON, or else the table that was made of them."""
    if json:
        print_json(results)
    else:
        print_table(header, rows)


def print_json(results: Iterable[object]) -> None:
    from graphtag.results import as_json

    for result in results:
        print(jsonlib.dumps(as_json(result), default=_json_fallback))


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print rows in aligned columns, or nothing if there are none. On a terminal, long cells are wrapped."""
    cells = [["" if cell is None else escape(str(cell)) for cell in row] for row in rows]
    if not cells:
        return
    header = list(map(escape, header))
    widths = [max(map(_width, column)) for column in zip(header, *cells, strict=True)]
    if sum(widths) + 2 * len(widths) > output_width():
        _print_wrapped(header, cells, widths)
    else:  # rich would be slow for thousands of rows.
        for row in (header, *cells):
            print("  ".join(map(_padded, row, widths)).rstrip())


def output_width() -> int:
    """Return how many characters fit on a line of standard output. A pipe or file has no limit."""
    is_limited = sys.stdout.isatty() or "COLUMNS" in os.environ
    return shutil.get_terminal_size().columns if is_limited else sys.maxsize


def nonzero_counts(counts: Mapping[str, int]) -> list[str]:
    """Return the counts that are not zero as phrases, such as `3 added`."""
    return [f"{number:,} {what}" for what, number in counts.items() if number]


def say_list(heading: str, lines: Sequence[str], limit: int) -> None:
    """Print the first `limit` lines under a heading, or nothing if there are none."""
    if lines:
        say(heading)
        for line in lines[:limit]:
            say(f"  {escape(line)}")
        if len(lines) > limit:
            say(f"  and {len(lines) - limit:,} more; --json lists them all.")


def say_problems(heading: str, problems: Sequence["Problem"]) -> None:
    say_list(heading, [f"{problem.path}: {problem.reason}" for problem in problems], _MAX_PROBLEMS)


@contextmanager
def reporting() -> Iterator[Progress]:
    """Print the `graphtag` logger's notices during the block, and yield a callback that shows progress."""
    progress = _ProgressBar() if sys.stderr.isatty() else _ProgressLines()
    notices, log = _NoticeHandler(progress), logging.getLogger("graphtag")
    log.addHandler(notices)
    _PROGRESS.set(progress)
    logging.getLogger("neo4j").addHandler(logging.NullHandler())  # Its failures arrive as errors.
    try:
        yield progress
    finally:
        progress.stop()
        log.removeHandler(notices)


def stop_progress() -> None:
    """Take the progress bar away, before a question is asked. The next step draws a new one."""
    _PROGRESS.get().stop()


def _padded(text: str, width: int) -> str:
    return text + " " * (width - _width(text))


def _width(text: str) -> int:
    """Return the text's width on a terminal, where a Chinese character takes two columns."""
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def _print_wrapped(header: Sequence[str], cells: Sequence[Sequence[str]], widths: Sequence[int]) -> None:
    from rich.console import Console
    from rich.table import Column, Table

    columns = (Column(name, overflow="fold", no_wrap=w <= 12) for name, w in zip(header, widths, strict=True))
    table = Table(*columns, box=None, pad_edge=False)
    for row in cells:
        table.add_row(*row)
    Console(markup=False, highlight=False, emoji=False).print(table)


def _json_fallback(value: Any) -> str:
    """Return text for a value that a query can give and JSON cannot hold: bytes, a date or a duration."""
    return base64.b64encode(value).decode() if isinstance(value, bytes | bytearray) else str(value)


class _ProgressLines:
    """Progress as a line now and then, for a log or a pipe."""

    def __init__(self) -> None:
        self._step, self._printed_at = "", time.monotonic()

    def __call__(self, step: str, done: int, total: int) -> None:
        if step == self._step and total <= 1:
            return
        interval = _NEXT_LINE_SECONDS if step == self._step else _FIRST_LINE_SECONDS
        if time.monotonic() - self._printed_at > interval:
            say(f"{step}: {done:,} of {total:,}" if total > 1 else f"{step}...")
            self._step, self._printed_at = step, time.monotonic()

    def stop(self) -> None:
        pass


class _ProgressBar:
    """Progress as a bar, for a terminal. After `stop`, the next call draws a new one."""

    def __init__(self) -> None:
        self._bar: rich.progress.Progress | None = None
        self._step: tuple[str, int] | None = None

    def __call__(self, step: str, done: int, total: int) -> None:
        bar = self._bar = self._bar or _start_bar()
        if (step, total) != self._step:
            for task in bar.task_ids:
                bar.remove_task(task)
            bar.add_task(escape(step), total=total or None, count="")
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


class _NoticeHandler(logging.Handler):
    """A log handler that takes the progress bar away before it prints a message."""

    def __init__(self, progress: _ProgressBar | _ProgressLines) -> None:
        super().__init__()
        self._progress = progress

    def emit(self, record: logging.LogRecord) -> None:
        self._progress.stop()
        say(record.getMessage())
