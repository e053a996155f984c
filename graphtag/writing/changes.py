"""Make a change to one file's fields, and take it back."""

import json
import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import BinaryIO, NamedTuple

from graphtag.errors import WriteError
from graphtag.loaders.audio.completeness import incompleteness
from graphtag.loaders.audio.identity import full_digest
from graphtag.loaders.tags.fields import MARKER, StoredFields
from graphtag.loaders.tags.slots import FIELDS, SLOTS, Container, Slots, Values, held, keys, read_slots
from graphtag.names import printable
from graphtag.results import FieldEdit
from graphtag.writing import containers, labelling, restoring
from graphtag.writing.replacing import check_writable, clean_up, replacing
from graphtag.writing.splicing import Piece, Spliced
from graphtag.writing.wishes import Style, Wish


@dataclass(frozen=True)
class Change:
    """What was done to a file's slots, with their text as stored."""

    edits: tuple[FieldEdit, ...]
    separators: tuple[str, ...] = (";",)
    adds_tag: bool = False  # The file had no tag of the kind that is written.

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str) -> "Change":
        data = json.loads(text)
        edits = tuple(FieldEdit(e["field"], tuple(e["before"]), tuple(e["after"])) for e in data["edits"])
        if any(edit.field not in SLOTS for edit in edits):
            raise ValueError("its entry in the journal names a field that graphtag does not write")
        return cls(edits, tuple(data["separators"]), data["adds_tag"])


class Opened(NamedTuple):
    path: Path  # with links resolved
    file: BinaryIO
    status: os.stat_result
    fields: StoredFields
    slots: Slots


class Prepared(NamedTuple):
    """A change that is ready to be made, once the journal has it."""

    path: Path
    status: os.stat_result
    pieces: list[Piece]
    change: Change
    shown: list[FieldEdit]
    way_back: bytes


class Reverted(NamedTuple):
    restored: tuple[FieldEdit, ...]  # what this call put back
    left: tuple[str, ...]  # the slots that someone has changed since


def preview(slots: Slots, wish: Wish, style: Style) -> list[FieldEdit] | None:
    """The edits as a player would show them, or None if the file is right. A mark alone shows as none."""
    new, values = _wished(slots, wish, style)
    return _shown(slots, new) if values else None


def prepare(path: str, wish: Wish, style: Style, code_page: str | None = None) -> Prepared | None:
    """What it takes to make the file as wished, or None if it is. Only reads."""
    with opened(path, code_page) as old:
        new, values = _wished(old.slots, wish, style)
        if not values:
            return None
        check_writable(old.path, old.status)
        if unfinished := incompleteness(str(old.path), thorough=True):
            raise WriteError(unfinished)
        content = _edited(old, values, undoing=False, drop_tag=False)
        edits = tuple(FieldEdit(slot, old.slots.held(slot), texts) for slot, texts in values.items())
        change = Change(edits, tuple(style.separators), old.fields.tags is None)
        return Prepared(
            old.path, old.status, content.pieces, change, _shown(old.slots, new), restoring.way_back(content)
        )


def apply(prepared: Prepared) -> None:
    """Make the change. On WriteError the file is as it was."""
    with opened(str(prepared.path)) as old:
        values = {edit.field: edit.after for edit in prepared.change.edits}
        _write(old._replace(status=prepared.status), Spliced(old.file, prepared.pieces), values)


def revert(
    path: str, change: Change, way_back: bytes | None = None, code_page: str | None = None
) -> Reverted:
    """Give the file its old bytes or, if it has changed since, put back each field that has not.

    Safe to repeat, or if the change was never made.
    """
    with opened(path, code_page) as now:
        clean_up(now.path)
        style = Style(separators=change.separators)
        edits = [e for e in change.edits if e.field != MARKER and now.slots.held(e.field) != e.before]
        values = {
            e.field: e.before for e in edits if labelling.still_holds(now.slots, style, e.field, e.after)
        }
        left = tuple(edit.field for edit in edits if edit.field not in values)
        for edit in (edit for edit in change.edits if edit.field == MARKER):
            values |= labelling.reverted_marker(
                now.slots, style, values, edit.before, edit.after, all_restored=not left
            )
        if values:
            exact = restoring.restored(now.file, way_back) if way_back else None
            _write(now, exact or _edited(now, values, undoing=True, drop_tag=change.adds_tag), values)
        readable = {slot: tuple(map(now.fields.repair, texts)) for slot, texts in values.items()}
        return Reverted(tuple(_shown(now.slots, labelling.Written(values, readable))), left)


@contextmanager
def opened(path: str, code_page: str | None = None) -> Iterator[Opened]:
    with refusing(path), Path(real := os.path.realpath(path)).open("rb") as file:
        status, fields = os.fstat(file.fileno()), StoredFields(containers.without_pictures(file), code_page)
        yield Opened(Path(real), file, status, fields, read_slots(real, fields))


@contextmanager
def refusing(path: str) -> Iterator[None]:
    """Whatever goes wrong in the block becomes a WriteError: on a damaged file, anything may."""
    try:
        yield
    except Exception as error:
        raise WriteError(f"{printable(str(path))} was not changed: {_reason(error)}.") from error


def _reason(error: BaseException) -> str:
    for cause in (error, *error.args):  # mutagen wraps the errors of the system.
        if isinstance(cause, OSError) and cause.strerror:
            return cause.strerror
    if isinstance(error, UnicodeEncodeError):
        return "a field holds text that is not UTF-8; correct it in a tag editor"
    return str(error).rstrip(".") or "its structure is damaged"


def _wished(slots: Slots, wish: Wish, style: Style) -> tuple[labelling.Written, Values]:
    """Return the new labels, and the text of each slot that changes. Raises WriteError if none may."""
    _container(slots)
    new = labelling.written(slots, wish, style)
    values = {**new.stored, **labelling.written_marker(slots, wish, style, new)}
    if values and slots.refusal:
        raise WriteError(slots.refusal)
    return new, values


def _container(slots: Slots) -> Container:
    if slots.container is None:  # The scans of earlier releases stored no reason.
        raise WriteError(slots.refusal or "it is in a format that graphtag does not write")
    return slots.container


def _shown(slots: Slots, new: labelling.Written) -> list[FieldEdit]:
    """An edit to an older tag shows as one to its field."""
    edits: dict[str, FieldEdit] = {}
    for slot in sorted(new.stored.keys() - {MARKER}, key=SLOTS.index):
        field = slot if slot in FIELDS else slot.partition("_")[2]
        edits.setdefault(field, FieldEdit(field, slots.shown(field), new.shown[slot]))
    return list(edits.values())


def _edited(old: Opened, values: Values, *, undoing: bool, drop_tag: bool) -> Spliced:
    return containers.edited(
        old.file, _container(old.slots), old.fields, values, undoing=undoing, drop_tag=drop_tag
    )


def _write(old: Opened, content: Spliced, values: Values) -> None:
    def check(copy: Path) -> None:
        with copy.open("rb") as file:
            _compare(old, StoredFields(containers.without_pictures(file)), values)
        if full_digest(str(copy)) != full_digest(str(old.path)):
            raise WriteError("its audio would not survive the write")
        old.file.close()  # Windows cannot replace a file that is open.

    with replacing(old.path, old.status, check) as copy:
        for start, piece in content.placed():
            if piece != range(start, start + len(piece)):
                copy.seek(start)
                copy.writelines(Spliced(old.file, [piece]).blocks())
        copy.truncate(len(content))


def _compare(old: Opened, new: StoredFields, values: Values) -> None:
    """mutagen must find the new values, and all else as it was. That checks where graphtag cut the file."""
    if type(new.audio) is not type(old.fields.audio):
        raise WriteError("its structure is damaged")
    for slot, texts in values.items():
        if held(new, slot) != texts:
            raise WriteError(f"its {slot} field would not read back as written")
    before, after = _other_fields(old.fields, values), _other_fields(new, values)
    for name in before | after if old.fields.tags is not None and new.tags is not None else ():
        if before.get(name) != after.get(name):
            raise WriteError(f"its field {name!r} would not survive the write")


def _other_fields(fields: StoredFields, edited: Collection[str]) -> dict[str, str]:
    ours = {key for slot in edited for key in keys(fields, slot)}
    return {key: repr(value) for key, value in (fields.tags or {}).items() if key not in ours}
