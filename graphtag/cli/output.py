"""What commands print: tables or JSON on standard output, messages and progress on standard error."""

import base64
import json
import logging
import os
import re
import shutil
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any

from graphtag.names import printable
from graphtag.progress import Progress

if TYPE_CHECKING:
    import rich.progress

    from graphtag.results import Problem, Scored


# Results on standard output, as tables or JSON, and messages on standard error.

_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")
_LISTED = 20


def plain(text: str) -> str:
    """Someone's text on one line, with nothing in it that a terminal would obey."""
    if text.isprintable():
        return text
    return _CONTROLS.sub(lambda control: ascii(control[0])[1:-1], printable(text))


def say(message: str) -> None:
    with suppress(OSError):  # A note comes after the results that it is about.
        sys.stdout.flush()
    print("\n".join(map(plain, message.split("\n"))), file=sys.stderr, flush=True)


def print_json(results: Iterable[object]) -> None:
    from graphtag.results import as_json

    for result in results:
        print(json.dumps(as_json(result), default=_other_value))


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Columns that line up. Only on a terminal are long cells wrapped to fit."""
    cells = [["" if cell is None else plain(str(cell)) for cell in row] for row in rows]
    if not cells:
        return
    header = list(map(plain, header))
    widths = [max(map(_width, column)) for column in zip(header, *cells, strict=True)]
    limited = sys.stdout.isatty() or "COLUMNS" in os.environ
    if limited and sum(widths) + 2 * len(widths) > shutil.get_terminal_size().columns:
        _print_wrapped(header, cells, widths)
    else:
        for row in (header, *cells):
            print("  ".join(map(_padded, row, widths)).rstrip())


def score(guess: "Scored") -> str:
    """Return a score with its star. It is rounded down, so that 0.799 does not read as confident."""
    return f"{int(guess.score * 100 + 1e-6) / 100:.2f}{'*' * guess.confident}"


def scores(guesses: Iterable["Scored"]) -> str:
    return ", ".join(f"{guess.name} {score(guess)}" for guess in guesses)


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def say_problems(heading: str, problems: Sequence["Problem"]) -> None:
    if problems:
        say(heading)
        for problem in problems[:_LISTED]:
            say(f"  {plain(problem.path)}: {plain(problem.reason)}")
        if len(problems) > _LISTED:
            say(f"  and {len(problems) - _LISTED:,} more; --json lists them all.")


def _padded(text: str, width: int) -> str:
    return text + " " * (width - _width(text))


def _width(text: str) -> int:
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


def _other_value(value: Any) -> str:
    """What a query can return and JSON cannot hold: bytes, dates and durations."""
    return base64.b64encode(value).decode() if isinstance(value, bytes | bytearray) else str(value)


# Shows progress and notices on standard error: a bar on a terminal, and a line now and then elsewhere.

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
