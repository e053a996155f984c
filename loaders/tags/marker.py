"""The field in which a file says which of its labels graphtag guessed."""

import json
from collections.abc import Iterable
from typing import NamedTuple

from graphtag.loaders.labels import unique_labels


class Guesses(NamedTuple):
    genres: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()


def format_marker(guesses: Guesses) -> tuple[str, ...]:
    """The values of the field: one JSON object in ASCII, or none if nothing is guessed."""
    return (json.dumps(guesses._asdict()),) if any(guesses) else ()


def parse_marker(values: Iterable[str]) -> Guesses | None:
    """What the field says, or None if it is damaged."""
    try:
        # A tag editor may have split the text at a semicolon in a label.
        marker = json.loads(";".join(values) or "{}")
        return Guesses(*(tuple(unique_labels(marker.get(kind, ()))) for kind in Guesses._fields))
    except (ValueError, TypeError, AttributeError, RecursionError):
        return None
