"""Plan, apply and revert a change to one file's labels."""

import json
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from graphtag.errors import WriteError
from graphtag.loaders.audio.identity import full_digest
from graphtag.loaders.tags.cuesheets import is_whole_album
from graphtag.loaders.tags.fields import MARKER, StoredFields
from graphtag.names import printable
from graphtag.writing import containers
from graphtag.writing.inventory import inventory
from graphtag.writing.labelling import Labelling, Value
from graphtag.writing.replacing import clean_up, replacing
from graphtag.writing.slots import Values, held

__all__ = ["MARKER", "Change", "Edit", "Reverted", "Value", "apply", "plan", "revert"]


@dataclass(frozen=True)
class Edit:
    """One field's values as stored; none if it is absent.

    `field` is genre, mood, comment or MARKER, or in a WAV file also info_genre or info_comment.
    """

    field: str
    before: tuple[str, ...]
    after: tuple[str, ...]


@dataclass(frozen=True)
class Change:
    """What to do to a file, and all that is needed to undo it."""

    edits: tuple[Edit, ...]
    separators: tuple[str, ...] = (";",)
    adds_tag: bool = False  # The file had no tag of the kind that is written.

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str) -> "Change":
        data = json.loads(text)
        edits = tuple(Edit(e["field"], tuple(e["before"]), tuple(e["after"])) for e in data["edits"])
        return cls(edits, tuple(data["separators"]), data["adds_tag"])


class Reverted(NamedTuple):
    restored: tuple[str, ...]  # the fields that this call put back
    left: tuple[str, ...]  # those that someone has changed since


def plan(
    path: str,
    *,
    genres: Sequence[Value],
    tags: Sequence[Value],
    tags_to: Literal["mood", "comment"] = "mood",
    replace: bool = False,
    separators: Sequence[str] = (";",),
) -> Change | None:
    """What it takes to put the labels in the file, or None if they are there. Only reads.

    Labels are added to those in the file, unless `replace`. A field with no labels to write is untouched.
    """
    with _opened(path) as (file, _, fields):
        if is_whole_album(str(file), fields):
            raise WriteError("it is a whole album with a cue sheet, not one song")
        values = Labelling(fields, separators).written(genres, tags, tags_to, replace)
        edits = tuple(Edit(slot, held(fields, slot), texts) for slot, texts in values.items())
        return Change(edits, tuple(separators), fields.tags is None) if edits else None


def apply(path: str, change: Change) -> None:
    """Make the change. On WriteError the file is as it was."""
    with _opened(path) as (file, seen, fields):
        clean_up(file)
        for edit in change.edits:
            if held(fields, edit.field) != edit.before:
                raise WriteError(f"its {edit.field} field has changed since the write was planned")
        _write(file, seen, fields, {edit.field: edit.after for edit in change.edits}, drop_tag=False)


def revert(path: str, change: Change) -> Reverted:
    """Put back each field that still is as the change made it. Safe to repeat, or if it was never made."""
    with _opened(path) as (file, seen, fields):
        clean_up(file)
        edits = [edit for edit in change.edits if edit.field != MARKER]
        values = {edit.field: edit.before for edit in edits if held(fields, edit.field) == edit.after}
        left = [edit.field for edit in edits if held(fields, edit.field) not in (edit.before, edit.after)]
        for edit in change.edits:
            if edit.field == MARKER:
                values |= Labelling(fields, change.separators).reverted(values, edit.before, edit.after, left)
        if values:
            _write(file, seen, fields, values, drop_tag=change.adds_tag)
        return Reverted(tuple(values), tuple(left))


@contextmanager
def _opened(path: str) -> Iterator[tuple[Path, os.stat_result, StoredFields]]:
    """The real file, its status and its fields. Whatever goes wrong in the block becomes a WriteError."""
    try:
        file = Path(os.path.realpath(path))
        with file.open("rb") as stream:
            seen, fields = os.fstat(stream.fileno()), StoredFields(stream)
        containers.check_format(fields)
        yield file, seen, fields
    except Exception as error:  # On a damaged file mutagen may raise anything.
        raise WriteError(f"{printable(str(path))} was not changed: {_reason(error)}.") from error


def _reason(error: BaseException) -> str:
    for cause in (error, *error.args):  # mutagen wraps the errors of the system.
        if isinstance(cause, OSError) and cause.strerror:
            return cause.strerror
    if isinstance(error, UnicodeEncodeError):
        return "a field holds text that is not UTF-8; correct it in a tag editor"
    return str(error).rstrip(".") or "its structure is damaged"


def _write(file: Path, seen: os.stat_result, fields: StoredFields, values: Values, drop_tag: bool) -> None:
    with replacing(file, seen) as copy:
        with file.open("rb") as old, copy.open("r+b") as new:
            containers.set_fields(old, new, values, drop_tag)
            new.flush()
            written = StoredFields(new)
            containers.check_format(written)
            for slot, texts in values.items():
                if held(written, slot) != texts:
                    raise WriteError(f"its {slot} field would not read back as written")
            before, after = inventory(old, fields, values), inventory(new, written, values)
        gains_or_drops_tag = fields.tags is None or (drop_tag and written.tags is None)
        for part in before | after:
            if before.get(part) != after.get(part) and not (gains_or_drops_tag and part.startswith("ID3")):
                raise WriteError(f"its {part} would not survive the write")
        if full_digest(str(copy)) != full_digest(str(file)):
            raise WriteError("its audio would not survive the write")
