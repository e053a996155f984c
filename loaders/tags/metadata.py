"""What an audio file says about itself."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from graphtag.loaders.labels import MAX_LABELS_A_SONG, comment_tags
from graphtag.loaders.tags.cuesheets import is_whole_album
from graphtag.loaders.tags.fields import MARKER, StoredFields
from graphtag.loaders.tags.marker import Guesses, parse_marker
from graphtag.loaders.text import one_line
from graphtag.names import PLACEHOLDERS, label_key

MAX_FIELD_LENGTH = 20_000
_ATTRIBUTES = ("year", "bpm", "key", "energy")


@dataclass(frozen=True)
class Fields:
    """`genres` and `moods` include what graphtag guessed. Pass them, and the guesses, to `split_labels`."""

    title: str | None = None
    artist: str | None = None
    album: str | None = None
    album_artist: str | None = None
    genres: tuple[str, ...] = ()
    moods: tuple[str, ...] = ()
    comment_tags: tuple[str, ...] = ()
    guessed_genres: tuple[str, ...] = ()
    guessed_tags: tuple[str, ...] = ()
    whole_album: bool = False
    disc: int | None = None
    track: int | None = None
    compilation: bool = False
    attributes: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # year, bpm and so on, as text


def read_fields(path: str) -> Fields:
    """The fields of a file, whatever its extension. One with no tags, or broken ones, has empty fields.

    Raises OSError if the file cannot be opened, since that is no evidence that its labels are gone.
    """
    with Path(path).open("rb") as file:
        stored = StoredFields(file)
    guesses = marked_guesses(stored)
    return Fields(
        title=_text(stored, "title"),
        artist=_text(stored, "artist"),
        album=_text(stored, "album"),
        album_artist=_text(stored, "album_artist"),
        genres=_values(stored, "genre"),
        moods=_values(stored, "mood"),
        comment_tags=tuple(comment_tags(stored.shown("comment"))),
        guessed_genres=guesses.genres,
        guessed_tags=guesses.tags,
        whole_album=is_whole_album(path, stored),
        disc=_number(stored, "disc"),
        track=_number(stored, "track"),
        compilation=(_text(stored, "compilation") or "").lower() in ("1", "true", "yes"),
        attributes={name: texts for name in _ATTRIBUTES if (texts := stored.shown(name))},
    )


def marked_guesses(stored: StoredFields) -> Guesses:
    """What the marker says. A damaged one does not say which labels are guesses, so then all are."""
    return parse_marker(stored.stored(MARKER)) or Guesses(
        _values(stored, "genre"), (*_values(stored, "mood"), *comment_tags(stored.shown("comment")))
    )


def _text(stored: StoredFields, field: str) -> str | None:
    values = (one_line(value[:MAX_FIELD_LENGTH]) for value in stored.shown(field))
    return "; ".join(dict.fromkeys(filter(None, values)))[:MAX_FIELD_LENGTH] or None


def _number(stored: StoredFields, field: str) -> int | None:
    """From `3`, `03/12`, or MP4's pair `(3, 12)`."""
    digits = re.match(r"[\s(]*(\d{1,4})", _text(stored, field) or "")
    return int(digits[1]) or None if digits else None


def _values(stored: StoredFields, field: str) -> tuple[str, ...]:
    """A field's values, cleaned like labels. One may hold many labels, so it may be longer than a label."""
    lines = "\n".join(stored.shown(field))[:MAX_FIELD_LENGTH].replace("\0", "\n").splitlines()
    values: dict[str, str] = {}
    for value in map(one_line, lines):
        values.setdefault(label_key(value), value)
    return tuple(value for key, value in values.items() if key not in PLACEHOLDERS)[:MAX_LABELS_A_SONG]
