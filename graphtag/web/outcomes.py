"""Say what became of a request. The page shows these words as they are, and makes up none of its own."""

import logging
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from graphtag.errors import BlockedError, UnreachableError
from graphtag.labels.decisions import OverrulingError
from graphtag.library import Library
from graphtag.names import printable
from graphtag.results import Annotation, Change

_NOTICES: ContextVar[list[str] | None] = ContextVar("notices", default=None)
_ADVICE_ON_OPTIONS = re.compile(
    r"(?<=\.) [^./]*(?<= )--[a-z][^./]*\."
)  # as in "A larger --tempo-step allows more."


@dataclass(frozen=True)
class Entry:
    """An entry of the history. Both fields must match, since importing a backup may reuse an id."""

    id: int | str
    summary: str

    @classmethod
    def of(cls, change: Change) -> "Entry":
        return cls(change.id, change.summary)


@dataclass(frozen=True)
class Failure:
    """Why something was not done, with what the page needs to offer a way on."""

    detail: str
    lost: Sequence[Annotation] | None = None  # what a decision would overrule
    blocker: Entry | None = None  # what must be undone first


@dataclass(frozen=True)
class Outcome:
    """What a change or a job did.

    Attributes:
        text: What happened, in a sentence or two.
        entry, undone: The entry of the history that it made, or that it undid.
        problems: A line for each file that was left as it was, and for each notice.
    """

    text: str = ""
    entry: Entry | None = None
    undone: Entry | None = None
    problems: Sequence[str] = ()
    failure: Failure | None = None


def failure(library: Library, error: Exception) -> Failure:
    """Word an error for the page, where a button does what the message for a terminal asks to be typed."""
    match error:
        case OverrulingError():
            return Failure(str(error), lost=error.lost)
        case BlockedError():
            for change in library.history():
                if change.id == error.blocker:
                    detail = f"A later change, “{change.summary}”, has to be undone first."
                    return Failure(detail, blocker=Entry.of(change))
        case UnreachableError():
            return Failure("The library's database does not answer. All that was saved is kept.")
    return Failure(_for_page(str(error)))


@contextmanager
def notices() -> Iterator[list[str]]:
    """Collect the notices that this thread logs during the block, which only the terminal would show."""
    collected: list[str] = []
    token = _NOTICES.set(collected)
    try:
        yield collected
    finally:
        _NOTICES.reset(token)


def _for_page(message: str) -> str:
    """Drop the sentences after the first that are about a command's options, which the page has not."""
    return _ADVICE_ON_OPTIONS.sub("", printable(message))


def _collect(record: logging.LogRecord) -> bool:
    if (collected := _NOTICES.get()) is not None and record.levelno == logging.WARNING:
        collected.append(_for_page(record.getMessage()))
    return True


logging.getLogger("graphtag").addFilter(_collect)
