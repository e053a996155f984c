"""The field in which a file says which of its values graphtag guessed."""

import json
from collections.abc import Callable, Iterable
from typing import NamedTuple

from graphtag.loaders.labels import comment_tags, unique_labels
from graphtag.loaders.tags.fields import StoredFields

_COMPILATION_FLAGS = ("tcmp", "compilation", "cpil")
_LONGEST_VALUE = 20_000


class Guesses(NamedTuple):
    genres: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    bpm: tuple[str, ...] = ()
    key: tuple[str, ...] = ()
    album: tuple[str, ...] = ()  # those of the genres that no song of the album had from a person


def format_marker(guesses: Guesses) -> tuple[str, ...]:
    """The values of the field: one JSON object in ASCII, or none if nothing is guessed."""
    listed = {
        name: values for name, values in guesses._asdict().items() if values or name in ("genres", "tags")
    }
    return (json.dumps(listed),) if any(guesses) else ()


def parse_marker(values: Iterable[str]) -> Guesses | None:
    """What the field says, or None if it is damaged."""
    try:
        # A tag editor may have split the text at a semicolon in a label.
        marker = json.loads(";".join(values) or "{}")
        return Guesses(*(tuple(unique_labels(marker.get(kind, ()))) for kind in Guesses._fields))
    except (ValueError, TypeError, AttributeError, RecursionError):
        return None


def marked(marker: Iterable[str], shown: Callable[[str], Iterable[str]]) -> Guesses:
    """A file's guesses. A damaged marker does not say which labels are guesses, so then all are."""

    def values(*fields: str) -> tuple[str, ...]:
        return tuple(text[:_LONGEST_VALUE] for field in fields for text in shown(field))

    return parse_marker(marker) or Guesses(
        values("genre"), (*values("mood", "grouping"), *comment_tags(shown("comment")))
    )


def is_managed(stored: StoredFields) -> bool:
    """Whether a library manager has written the file, and so may write its own copy of the fields again.

    beets and iTunes store the compilation flag in every file, also where it is off.
    """
    return any(key.lower() in _COMPILATION_FLAGS for key in (stored.tags or {}).keys())  # noqa: SIM118
