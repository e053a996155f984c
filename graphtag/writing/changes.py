"""Make a change to one file's fields, and take it back."""

import json
import os
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import BinaryIO, NamedTuple

from graphtag.errors import DatabaseError, WriteError
from graphtag.loaders.audio.completeness import incompleteness
from graphtag.loaders.audio.identity import full_digest
from graphtag.loaders.audio.payload import Untagged
from graphtag.loaders.tags import properties
from graphtag.loaders.tags.codepages import as_latin1, from_latin1
from graphtag.loaders.tags.fields import MARKER, PLAIN_NAMES, StoredFields
from graphtag.loaders.tags.properties import Properties
from graphtag.loaders.tags.slots import (
    FIELDS,
    INFO_SLOTS,
    SLOTS,
    Container,
    Slots,
    Texts,
    Values,
    held,
    keys,
    read_slots,
)
from graphtag.names import printable
from graphtag.results import FieldEdit
from graphtag.writing import field_values, tags, undo_patch
from graphtag.writing.replacing import check_writable, clean_up, replacing
from graphtag.writing.targets import FieldStyle, TargetTags

# Carry the text of a file's other tags into its main tag, when that gets its first text.
#
# TagLib shows players only the first tag that is not empty, and FFmpeg reads ID3v1 only if ID3v2 has no
# text. So a tag with just a genre would hide the title and artist in RIFF INFO, APEv2 or ID3v1.

_VALID_NAME = re.compile("[ -<>-}]+")  # in Vorbis comments
_NAMES = {slot: PLAIN_NAMES[slot][0] for slot in FIELDS if slot != MARKER}


def inherited_fields(fields: StoredFields, values: Values, edited: Collection[str]) -> Properties:
    """Return the fields to add when `values` are set. Those that are `edited` have their new text."""
    if not (fields.is_blank or fields.tag_offset) or not any(values.get(slot) for slot in FIELDS):
        return {}
    skipped = {name for field in (*edited, MARKER) for name in PLAIN_NAMES.get(field, ())}
    skipped |= properties.of_tag(fields.tags).keys()
    return {name: texts for name, texts in inheritable(fields, {}).items() if name not in skipped}


def inheritable(fields: StoredFields, values: Values) -> Properties:
    """Return what the other tags say once `values` are set, as the main tag would store it."""
    info = {field.upper(): values[slot] for slot, field in INFO_SLOTS.items() if slot in values}
    return {
        name: texts if fields.uses_id3 else tuple(map(fields.repair, texts))
        for name, texts in {**fields.secondary(), **info}.items()
        if texts and _VALID_NAME.fullmatch(name)
    }


def uncovered(values: Values, others: Properties) -> Values:
    """Return the values, with the other tags' text in each slot that is empty. The main tag may hide it."""
    return {slot: texts or others.get(_NAMES.get(slot, ""), ()) for slot, texts in values.items()}


def check_inherited(new: StoredFields, expected: Properties) -> None:
    """Raise WriteError unless the main tag has the fields. Of a date, ID3v2.3's frame has only the year."""
    found = properties.of_tag(new.tags) if expected else {}
    for name, texts in expected.items():
        if name not in found or (name != "DATE" and found[name] != texts):
            raise WriteError(f"a new tag would hide the {name.lower()} in its old one")


@dataclass(frozen=True)
class FileChange:
    """What was done to a file's slots, with their text as stored."""

    edits: tuple[FieldEdit, ...]
    separators: tuple[str, ...] = (";",)
    adds_tag: bool = False  # The file had no text in the kind of tag that is written.
    marks_legacy: bool = True  # Earlier releases stored legacy text as Latin-1, like any other text.

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str) -> "FileChange":
        data = json.loads(text)
        edits = tuple(FieldEdit(e["field"], tuple(e["before"]), tuple(e["after"])) for e in data["edits"])
        if any(edit.field not in SLOTS for edit in edits):
            raise ValueError("its entry in the journal names a field that graphtag does not write")
        return cls(edits, tuple(data["separators"]), data["adds_tag"], data.get("marks_legacy", False))


class Opened(NamedTuple):
    path: Path  # with links resolved
    file: BinaryIO
    status: os.stat_result
    fields: StoredFields
    slots: Slots


class Prepared(NamedTuple):
    """A change that has been worked out from a file, and can be made while the file stays as it is."""

    path: Path
    status: os.stat_result
    change: FileChange
    shown: list[FieldEdit]
    inherited: Properties


class Reverted(NamedTuple):
    restored: tuple[FieldEdit, ...]  # what this call put back
    left: tuple[str, ...]  # the slots that someone has changed since


def preview(slots: Slots, wish: TargetTags, style: FieldStyle) -> list[FieldEdit] | None:
    """The edits as a player would show them, or None if the file is right. A mark alone shows as none."""
    new, values = _wished(slots, wish, style)
    return _shown(slots, new) if values else None


def check_access(path: str) -> None:
    """Raise WriteError if the file's permissions or links rule out a write. Does not open the file."""
    with refusing(path):
        _check_access(Path(path), Path(path).stat())


def unreadable(path: str) -> str | None:
    """Return a message if the file is there and the system cannot read it."""
    try:
        with refusing(path), suppress(FileNotFoundError), Path(path).open("rb") as file:
            file.read(1)
    except WriteError as error:
        return str(error)
    return None


def prepare(path: str, wish: TargetTags, style: FieldStyle, code_page: str | None = None) -> Prepared | None:
    """What it takes to make the file as wished, or None if it is. Only reads."""
    with opened(path, code_page) as old:
        new, values = _wished(old.slots, wish, style)
        if not values:
            return None
        _check_access(old.path, old.status)
        if unfinished := incompleteness(Untagged(old.file), thorough=True):
            raise WriteError(unfinished)
        inherited = inherited_fields(old.fields, values, new.shown)
        edits = tuple(FieldEdit(slot, old.slots.held(slot), texts) for slot, texts in values.items())
        change = FileChange(edits, tuple(style.separators), old.fields.tags is None or old.fields.is_blank)
        return Prepared(old.path, old.status, change, _shown(old.slots, new), inherited)


def apply(prepared: Prepared, record: Callable[[bytes], object]) -> None:
    """Make the change. On WriteError the file is as it was.

    `record` is given the patch that undoes the change, after the checks and before the file is replaced.
    """
    values = {edit.field: edit.after for edit in prepared.change.edits}
    with (
        opened(str(prepared.path)) as old,
        _replaced(old._replace(status=prepared.status), values, prepared.inherited, record) as copy,
    ):
        tags.edit(copy, old.file, _container(old.slots), old.fields, values, prepared.inherited)


def revert(
    path: str, change: FileChange, patch: bytes | None = None, code_page: str | None = None
) -> Reverted:
    """Give the file its old bytes or, if it has changed since, put back each field that has not.

    Safe to repeat, or if the change was never made.
    """
    with opened(path, code_page) as now:
        clean_up(now.path)
        style = FieldStyle(separators=change.separators)
        edits = [e if change.marks_legacy else _upgraded(e, now.slots) for e in change.edits]
        edits = [e for e in edits if e.field != MARKER and now.slots.held(e.field) != e.before]
        values = {
            e.field: e.before for e in edits if field_values.still_holds(now.slots, style, e.field, e.after)
        }
        left = tuple(edit.field for edit in edits if edit.field not in values)
        readable = {slot: tuple(map(now.fields.repair, texts)) for slot, texts in values.items()}
        for edit in (edit for edit in change.edits if edit.field == MARKER):
            values |= field_values.reverted_marker(
                now.slots, style, readable, edit.before, edit.after, all_restored=not left
            )
        shown = tuple(_shown(now.slots, field_values.Written(values, readable)))
        if values and (content := patch and undo_patch.old_content(now.file, patch)):
            with _replaced(now, values, {}) as copy:
                copy.writelines(content)
                copy.truncate()
        elif values:
            others = inheritable(now.fields, values) if change.adds_tag else None
            kept = uncovered(values, others or {})
            with _replaced(now, kept, {}) as copy:
                tags.edit(copy, now.file, _container(now.slots), now.fields, kept, {}, others)
        return Reverted(shown, left)


def _upgraded(edit: FieldEdit, slots: Slots) -> FieldEdit:
    """Mark the legacy text in an earlier release's edit. In ID3, that is all that Latin-1 can hold."""

    def marked(texts: Sequence[str]) -> Texts:
        if as_latin1(slots.held(edit.field)) == texts:
            return slots.held(edit.field)
        return from_latin1(texts) if slots.id3 and edit.field in FIELDS else tuple(texts)

    return FieldEdit(edit.field, marked(edit.before), marked(edit.after))


@contextmanager
def opened(path: str, code_page: str | None = None) -> Iterator[Opened]:
    with refusing(path), Path(real := os.path.realpath(path)).open("rb") as file:
        status, fields = os.fstat(file.fileno()), StoredFields(file, code_page)
        yield Opened(Path(real), file, status, fields, read_slots(file, fields))


@contextmanager
def refusing(path: str) -> Iterator[None]:
    """Whatever goes wrong in the block becomes a WriteError: on a damaged file, anything may."""
    try:
        yield
    except DatabaseError:  # The journal cannot be written, so the whole run ends.
        raise
    except Exception as error:
        raise WriteError(f"{printable(str(path))} was not changed: {_reason(error)}.") from error


def _reason(error: BaseException) -> str:
    for cause in (error, *error.args):  # mutagen wraps the errors of the system.
        if isinstance(cause, OSError) and cause.strerror:
            return cause.strerror
    if isinstance(error, UnicodeEncodeError):
        return "a field holds text that is not UTF-8; correct it in a tag editor"
    return str(error).rstrip(".") or "its structure is damaged"


def _check_access(path: Path, seen: os.stat_result) -> None:
    check_writable(path, seen)
    if not os.access(path.parent, os.W_OK):
        raise WriteError("its folder is read-only, and the file is replaced by an edited copy")


def _wished(slots: Slots, wish: TargetTags, style: FieldStyle) -> tuple[field_values.Written, Values]:
    """Return the new labels, and the text of each slot that changes. Raises WriteError if none may."""
    _container(slots)
    new = field_values.written(slots, wish, style)
    values = {**new.stored, **field_values.written_marker(slots, wish, style, new)}
    if values and slots.refusal:
        raise WriteError(slots.refusal)
    return new, values


def _container(slots: Slots) -> Container:
    if slots.container is None:  # The scans of earlier releases stored no reason.
        raise WriteError(slots.refusal or "it is in a format that graphtag does not write")
    return slots.container


def _shown(slots: Slots, new: field_values.Written) -> list[FieldEdit]:
    """An edit to an older tag shows as one to its field."""
    edits: dict[str, FieldEdit] = {}
    for slot in sorted(new.stored.keys() - {MARKER}, key=SLOTS.index):
        field = slot if slot in FIELDS else slot.partition("_")[2]
        edits.setdefault(field, FieldEdit(field, slots.shown(field), new.shown[slot]))
    return list(edits.values())


def _replaced(
    old: Opened, values: Values, inherited: Properties, record: Callable[[bytes], object] | None = None
) -> AbstractContextManager[BinaryIO]:
    """Return a copy to edit. It takes the file's place if it has the `values`, and all else as it was."""

    def check(copy: Path) -> None:
        with copy.open("rb") as file:
            new = StoredFields(file)
            _compare(old, new, values)
            check_inherited(new, inherited)
            if full_digest(str(copy)) != full_digest(str(old.path)):
                raise WriteError("its audio would not survive the write")
            if record:
                record(undo_patch.make(file, old.file))
        old.file.close()  # Windows cannot replace a file that is open.

    return replacing(old.path, old.status, check)


def _compare(old: Opened, new: StoredFields, values: Values) -> None:
    """Raise WriteError unless the copy reads back with the new values, and all else as it was."""
    if type(new.audio) is not type(old.fields.audio):
        raise WriteError("its structure is damaged")
    found: Values = {slot: held(new, slot) for slot in values}
    showing = found
    # After an undo, a slot's text may be in a tag that is not written: an older one, or one behind junk.
    if new.tag_offset:
        found = dict.fromkeys(values, ())
    elif new.is_blank:
        showing = uncovered(found, inheritable(new, {}))
    for slot, texts in values.items():
        if as_latin1(texts) not in (as_latin1(found[slot]), as_latin1(showing[slot])):
            raise WriteError(f"its {slot} field would not read back as written")
    # Text may be inherited, or cease to be. An older tag has it then.
    with_text = not any(one.is_blank or one.tag_offset for one in (old.fields, new))
    before, after = (_other_fields(one, values, with_text=with_text) for one in (old.fields, new))
    for name in before | after if old.fields.tags is not None and new.tags is not None else ():
        if before.get(name) != after.get(name):
            raise WriteError(f"its field {name!r} would not survive the write")


def _other_fields(fields: StoredFields, edited: Collection[str], *, with_text: bool) -> dict[str, object]:
    """Return the fields that are not edited. Of a picture it is the data: ID3v2.3 names its type anew."""
    ours = {key for slot in edited for key in keys(fields, slot)}
    return {
        key: value.data if key.startswith("APIC") else repr(value)
        for key, value in (fields.tags or {}).items()
        if key not in ours and (with_text or not (hasattr(value, "text") or isinstance(value, list)))
    }
