"""Change the fields of one file, and revert such a change.

`prepare` only reads. `apply` edits a copy, which replaces the file only if it reads back with the new text,
the same other fields and the same audio. `revert` passes the same checks.

A main tag that gets its first text also inherits the text of the file's other tags. TagLib shows players
only the first tag that is not empty, and FFmpeg reads ID3v1 only if ID3v2 has no text. So a tag with just a
genre would hide the title and artist in RIFF INFO, APEv2 or ID3v1.
"""

import json
import os
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import asdict, dataclass, replace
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
    SlotValues,
    Texts,
    read_slots,
    slot_keys,
    slot_text,
)
from graphtag.names import printable
from graphtag.results import FieldEdit
from graphtag.writing import field_values, tags, undo_patch
from graphtag.writing.field_values import NewText
from graphtag.writing.replacing import check_writable, clean_up, replacing
from graphtag.writing.targets import FieldStyle, TargetTags

_VORBIS_NAME = re.compile("[ -<>-}]+")  # what a Vorbis comment may be called
_PROPERTY_NAMES = {slot: PLAIN_NAMES[slot][0] for slot in FIELDS if slot != MARKER}


@dataclass(frozen=True)
class FileChange:
    """The edits made to a file's slots, with their text as stored. The journal keeps it as JSON."""

    edits: tuple[FieldEdit, ...]
    separators: tuple[str, ...] = (";",)
    adds_tag: bool = False  # The file had no text in the kind of tag that is written.
    marks_legacy: bool = True  # Earlier releases stored legacy text as Latin-1, like any other text.

    @property
    def shown(self) -> tuple[FieldEdit, ...]:
        """The edits to the fields that players show. Legacy text is given as Latin-1."""
        edits = (edit for edit in self.edits if edit.field in FIELDS and edit.field != MARKER)
        return tuple(FieldEdit(edit.field, as_latin1(edit.before), as_latin1(edit.after)) for edit in edits)

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str) -> "FileChange":
        data = json.loads(text)
        edits = tuple(FieldEdit(e["field"], tuple(e["before"]), tuple(e["after"])) for e in data["edits"])
        if any(edit.field not in SLOTS for edit in edits):
            raise ValueError("its entry in the journal names a field that graphtag does not write")
        return cls(edits, tuple(data["separators"]), data["adds_tag"], data.get("marks_legacy", False))


class OpenedFile(NamedTuple):
    """An audio file that is open for reading, with its tags."""

    path: Path  # with links resolved
    file: BinaryIO
    status: os.stat_result
    fields: StoredFields
    slots: Slots


class PreparedChange(NamedTuple):
    """A change that was computed from a file, and can be applied as long as the file stays as it is."""

    path: Path
    status: os.stat_result
    change: FileChange
    shown: list[FieldEdit]
    inherited: Properties


class Reverted(NamedTuple):
    """The outcome of reverting a change."""

    restored: tuple[FieldEdit, ...]  # what this call put back
    left: tuple[str, ...]  # the slots that someone has changed since


def preview(slots: Slots, target: TargetTags, style: FieldStyle) -> list[FieldEdit] | None:
    """Return the edits as a player would show them, or None if the file already holds the target.

    The list is empty if only the marker changes.
    """
    new = _new_text(slots, target, style)
    return _edits_with_causes(slots, new, target, style) if new.stored else None


def prepare(
    path: str, target: TargetTags, style: FieldStyle, code_page: str | None = None
) -> PreparedChange | None:
    """Return the change that makes the file hold the target, or None if it already does."""
    with opened(path, code_page) as old:
        new = _new_text(old.slots, target, style)
        if not new.stored:
            return None
        _check_access(old.path, old.status)
        if unfinished := incompleteness(Untagged(old.file), thorough=True):
            raise WriteError(unfinished)
        inherited = _inherited_fields(old.fields, new.stored, new.shown)
        edits = tuple(FieldEdit(slot, old.slots.stored(slot), texts) for slot, texts in new.stored.items())
        adds_tag = old.fields.tags is None or old.fields.is_blank
        change = FileChange(edits, tuple(style.separators), adds_tag)
        shown = _edits_with_causes(old.slots, new, target, style)
        return PreparedChange(old.path, old.status, change, shown, inherited)


def apply(prepared: PreparedChange, record: Callable[[bytes], object]) -> None:
    """Make a prepared change. If this raises WriteError, the file is as it was.

    `record` is called with the undo patch, after the checks and before the file is replaced.
    """
    values = {edit.field: edit.after for edit in prepared.change.edits}
    with opened(str(prepared.path)) as old:
        old = old._replace(status=prepared.status)  # Any change since `prepare` is then refused.
        with _verified_copy(old, values, prepared.inherited, record) as copy:
            tags.edit(copy, old.file, _container(old.slots), old.fields, values, prepared.inherited)


def revert(
    path: str, change: FileChange, patch: bytes | None = None, code_page: str | None = None
) -> Reverted:
    """Restore the file's old bytes from the undo patch or, if it has changed since, each field that has not.

    It is safe to repeat, and safe if the change was never made.
    """
    with opened(path, code_page) as now:
        clean_up(now.path)
        slots, style = now.slots, FieldStyle(separators=change.separators)
        values: dict[str, Texts] = {}
        left = []
        for recorded in change.edits:
            edit = recorded if change.marks_legacy else _mark_legacy_text(recorded, slots)
            if edit.field == MARKER or slots.stored(edit.field) == edit.before:
                continue
            if field_values.still_holds(slots, style, edit.field, edit.after):
                values[edit.field] = edit.before
            else:
                left.append(edit.field)
        shown = {slot: tuple(map(now.fields.decode, texts)) for slot, texts in values.items()}
        for edit in change.edits:
            if edit.field == MARKER:
                values |= field_values.reverted_marker(
                    slots, style, shown, edit.before, edit.after, all_restored=not left
                )
        restored = _shown_edits(slots, NewText(values, shown))
        if values:
            _restore(now, values, patch, added_tag=change.adds_tag)
        return Reverted(tuple(restored), tuple(left))


def is_as_written(path: str, patch: bytes | None) -> bool:
    """Return whether a file has the very bytes that the write with this undo patch gave it."""
    with as_write_error(path), Path(path).open("rb") as file:
        return bool(patch and undo_patch.old_content(file, patch))


def check_access(path: str) -> None:
    """Raise WriteError if the file's permissions or links rule out a write. Does not open the file."""
    with as_write_error(path):
        file = Path(path)
        _check_access(file, file.stat())


def read_error(path: str) -> str | None:
    """Return a message if the file exists and the system cannot read it."""
    try:
        with as_write_error(path), suppress(FileNotFoundError), Path(path).open("rb") as file:
            file.read(1)
    except WriteError as error:
        return str(error)
    return None


@contextmanager
def opened(path: str, code_page: str | None = None) -> Iterator[OpenedFile]:
    """Open a file and read its tags. Any error in the block becomes a WriteError."""
    with as_write_error(path):
        resolved = Path(os.path.realpath(path))
        with resolved.open("rb") as file:
            status, fields = os.fstat(file.fileno()), StoredFields(file, code_page)
            yield OpenedFile(resolved, file, status, fields, read_slots(file, fields))


@contextmanager
def as_write_error(path: str) -> Iterator[None]:
    """Turn any error in the block into a WriteError, since a damaged file may cause any kind."""
    try:
        yield
    except DatabaseError:  # The journal cannot be written, so the whole run ends.
        raise
    except Exception as error:
        raise WriteError(f"{printable(str(path))} was not changed: {_reason(error)}.") from error


def _reason(error: BaseException) -> str:
    """Return the cause of an error, worded for a message."""
    for cause in (error, *error.args):  # mutagen wraps the errors of the system.
        if isinstance(cause, OSError) and cause.strerror:
            return cause.strerror
    if isinstance(error, UnicodeEncodeError):
        return "a field holds text that is not UTF-8; correct it in a tag editor"
    return str(error).rstrip(".") or "its structure is damaged"


def _check_access(path: Path, status: os.stat_result) -> None:
    check_writable(path, status)
    if not os.access(path.parent, os.W_OK):
        raise WriteError("its folder is read-only, and the file is replaced by an edited copy")


def _new_text(slots: Slots, target: TargetTags, style: FieldStyle) -> NewText:
    """Return the text to write. Raises WriteError if there is any and the file must not be written."""
    _container(slots)  # It refuses a format that is not written.
    new = field_values.new_text(slots, target, style)
    if new.stored and slots.refusal:
        raise WriteError(slots.refusal)
    return new


def _container(slots: Slots) -> Container:
    if slots.container is None:  # The scans of earlier releases stored no reason.
        raise WriteError(slots.refusal or "it is in a format that graphtag does not write")
    return slots.container


def _shown_edits(slots: Slots, new: NewText) -> list[FieldEdit]:
    """Return one edit for each field that changes. An edit to an older tag counts as one to its field."""
    edits: dict[str, FieldEdit] = {}
    for slot in sorted(new.stored.keys() - {MARKER}, key=SLOTS.index):
        field = slot if slot in FIELDS else slot.partition("_")[2]
        edits.setdefault(field, FieldEdit(field, slots.shown(field), new.shown[slot]))
    return list(edits.values())


def _edits_with_causes(slots: Slots, new: NewText, target: TargetTags, style: FieldStyle) -> list[FieldEdit]:
    edits = _shown_edits(slots, new)
    return [replace(edit, cause=field_values.cause(edit, slots, target, style)) for edit in edits]


def _mark_legacy_text(edit: FieldEdit, slots: Slots) -> FieldEdit:
    """Return an earlier release's edit with its legacy text marked.

    In ID3, any text that Latin-1 can hold may be legacy text.
    """

    def marked(texts: Sequence[str]) -> Texts:
        if as_latin1(slots.stored(edit.field)) == texts:
            return slots.stored(edit.field)
        return from_latin1(texts) if slots.id3 and edit.field in FIELDS else tuple(texts)

    return FieldEdit(edit.field, marked(edit.before), marked(edit.after))


def _restore(now: OpenedFile, values: SlotValues, patch: bytes | None, *, added_tag: bool) -> None:
    """Give the slots their old `values`: by the undo patch if it still fits, or else by editing them."""
    if patch and (content := undo_patch.old_content(now.file, patch)):
        with _verified_copy(now, values, {}) as copy:
            copy.writelines(content)
            copy.truncate()
        return
    others = _inheritable(now.fields, values) if added_tag else None
    values = _filled_from(values, others or {})
    with _verified_copy(now, values, {}) as copy:
        tags.edit(copy, now.file, _container(now.slots), now.fields, values, {}, others)


def _verified_copy(
    old: OpenedFile,
    values: SlotValues,
    inherited: Properties,
    record: Callable[[bytes], object] | None = None,
) -> AbstractContextManager[BinaryIO]:
    """Return a copy to edit, which replaces the file if it has the `values` and all else is as it was."""

    def check(copy: Path) -> None:
        with copy.open("rb") as file:
            new = StoredFields(file)
            _check_fields(old, new, values)
            _check_inherited(new, inherited)
            if full_digest(str(copy)) != full_digest(str(old.path)):
                raise WriteError("its audio would not survive the write")
            if record:
                record(undo_patch.make(file, old.file))
        old.file.close()  # Windows cannot replace a file that is open.

    return replacing(old.path, old.status, check)


def _check_fields(old: OpenedFile, new: StoredFields, values: SlotValues) -> None:
    """Raise WriteError unless the copy reads back with the new values, and all else as it was."""
    if type(new.audio) is not type(old.fields.audio):
        raise WriteError("its structure is damaged")
    stored: SlotValues = {slot: slot_text(new, slot) for slot in values}
    shown = stored
    # After an undo, a slot's text may be in a tag that is not written: an older one, or one behind junk.
    if new.tag_offset:
        stored = dict.fromkeys(values, ())
    elif new.is_blank:
        shown = _filled_from(stored, _inheritable(new, {}))
    for slot, texts in values.items():
        if as_latin1(texts) not in (as_latin1(stored[slot]), as_latin1(shown[slot])):
            raise WriteError(f"its {slot} field would not read back as written")
    if old.fields.tags is None or new.tags is None:
        return
    # A blank tag inherits text, and loses it again in an undo. The other tags still have it.
    with_text = not any(fields.is_blank or fields.tag_offset for fields in (old.fields, new))
    before, after = (_other_fields(fields, values, with_text=with_text) for fields in (old.fields, new))
    for name in before | after:
        if before.get(name) != after.get(name):
            raise WriteError(f"its field {name!r} would not survive the write")


def _other_fields(fields: StoredFields, edited: Collection[str], *, with_text: bool) -> dict[str, object]:
    """Return the main tag's entries that are not edited, in a form that can be compared.

    Of a picture only the data counts, since its type is renamed when ID3v2.2 becomes ID3v2.3.
    """
    edited_keys = {key for slot in edited for key in slot_keys(fields, slot)}
    return {
        key: value.data if key.startswith("APIC") else repr(value)
        for key, value in (fields.tags or {}).items()
        if key not in edited_keys and (with_text or not (hasattr(value, "text") or isinstance(value, list)))
    }


# Inheriting the text of other tags


def _inherited_fields(fields: StoredFields, values: SlotValues, edited: Collection[str]) -> Properties:
    """Return the properties that the main tag inherits when `values` are set, less the `edited` fields."""
    if not (fields.is_blank or fields.tag_offset) or not any(values.get(slot) for slot in FIELDS):
        return {}
    skipped = {name for field in (*edited, MARKER) for name in PLAIN_NAMES.get(field, ())}
    skipped |= properties.of_tag(fields.tags).keys()
    return {name: texts for name, texts in _inheritable(fields, {}).items() if name not in skipped}


def _inheritable(fields: StoredFields, values: SlotValues) -> Properties:
    """Return the text of the other tags once `values` are set, as the main tag would store it."""
    info = {field.upper(): values[slot] for slot, field in INFO_SLOTS.items() if slot in values}
    return {
        name: texts if fields.uses_id3 else tuple(map(fields.decode, texts))
        for name, texts in {**fields.secondary(), **info}.items()
        if texts and _VORBIS_NAME.fullmatch(name)
    }


def _filled_from(values: SlotValues, others: Properties) -> SlotValues:
    """Return the values, with each empty slot filled from the other tags, which the main tag may hide."""
    return {slot: texts or others.get(_PROPERTY_NAMES.get(slot, ""), ()) for slot, texts in values.items()}


def _check_inherited(new: StoredFields, expected: Properties) -> None:
    """Raise WriteError unless the main tag has these properties."""
    actual = properties.of_tag(new.tags) if expected else {}
    for name, texts in expected.items():
        # Of a date, ID3v2.3's frame has only the year.
        if name not in actual or (name != "DATE" and actual[name] != texts):
            raise WriteError(f"a new tag would hide the {name.lower()} in its old one")
