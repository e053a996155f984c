"""Compute the text that a file's fields get when labels are written or a write is undone.

Nothing here touches a file: it all works on `Slots`, which may be a snapshot from a scan. Labels are
compared by their identity in the vocabulary, so "hip hop" in a file counts as "Hip-Hop". A mark is an entry
in the file's marker, which lists the values that are guesses.
"""

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import ClassVar, NamedTuple

from graphtag.errors import WriteError
from graphtag.keys import parse_bpm, parse_key
from graphtag.labels.vocabulary import COMMENT, FILE, Vocabulary
from graphtag.loaders.labels import MY_TAG_SEPARATOR, MY_TAGS, comment_tags, field_values, unique_labels
from graphtag.loaders.tags import metadata
from graphtag.loaders.tags.codepages import as_latin1, is_legacy
from graphtag.loaders.tags.fields import MARKER, genre_names
from graphtag.loaders.tags.metadata import MAX_FIELD_LENGTH, Guesses
from graphtag.loaders.tags.slots import INFO_SLOTS, V1_GENRE, Slots, SlotValues, Texts
from graphtag.names import KINDS, Kind
from graphtag.results import Cause, FieldEdit
from graphtag.writing.targets import FieldStyle, TargetLabels, TargetNumber, TargetTags

_LABEL_FIELDS: Mapping[Kind, Sequence[str]] = {"genres": ("genre",), "tags": ("mood", "comment", "grouping")}
_NUMBER_PARSERS: Mapping[str, Callable[[str], object]] = {"bpm": parse_bpm, "key": parse_key}
_CACHE_SIZE = 1 << 14  # A library repeats a few labels very often.
_NON_ASCII_WORD = re.compile(r"[^ ;,/]*[^\0-\x7f][^ ;,/]*")
_read = lru_cache(_CACHE_SIZE)(Vocabulary.read)
_identity = lru_cache(_CACHE_SIZE)(Vocabulary.identity)


class NewText(NamedTuple):
    """The new text of the slots that change. `shown` leaves out the marker."""

    stored: SlotValues
    shown: SlotValues  # The two differ for legacy text.


def new_text(slots: Slots, target: TargetTags, style: FieldStyle) -> NewText:
    """Return the text that makes a file's slots hold the target, with its guesses marked."""
    old = _marks(slots)
    by_kind = {kind: LabelFields(slots, kind, style) for kind in KINDS}
    numbers = _writable_numbers(slots, target, old)
    shown: dict[str, Texts] = {}
    for kind, fields in by_kind.items():
        if labels := getattr(target, kind):
            shown |= fields.with_labels(labels, getattr(old, kind))
    shown |= {name: (number.text,) for name, number in numbers.items()}
    stored = {slot: _as_stored(slots, slot, texts) for slot, texts in shown.items()}
    stored = {slot: texts for slot, texts in stored.items() if texts != slots.stored(slot)}

    # That a marked guess is no longer in the file is by itself no reason to write the marker.
    must_write = bool(stored)
    marks = {name: _current_mark(name, getattr(old, name), slots.shown(name)) for name in _NUMBER_PARSERS}
    for name, number in numbers.items():
        must_write |= bool(marks[name]) and not number.guessed
        marks[name] = (number.text,) if number.guessed else ()
    for kind, fields in by_kind.items():
        labels, were_marked = getattr(target, kind), fields.identities(getattr(old, kind))
        marks[kind] = fields.spellings(fields.to_mark(labels, were_marked) if labels else were_marked, shown)
        must_write |= marks[kind] != fields.spellings(were_marked, shown)
    album = by_kind["genres"].among(marks["genres"], (*old.album, *target.album))
    if must_write:
        stored |= _marker_change(slots, metadata.format_marker(Guesses(**marks, album=album)))
    return NewText(stored, shown)


def cause(edit: FieldEdit, slots: Slots, target: TargetTags, style: FieldStyle) -> Cause:
    """Return why a write makes an edit."""
    if edit.field in _NUMBER_PARSERS:
        return "guess" if getattr(target, edit.field).guessed else "owner"
    kind: Kind = "genres" if edit.field == "genre" else "tags"
    fields = LabelFields(slots, kind, style)
    before, after = (fields.listed(edit.field, texts) for texts in (edit.before, edit.after))
    if before == after:
        return "respelling"
    return "guess" if (after - before) & fields.identities(getattr(target, kind).guesses) else "owner"


def still_holds(slots: Slots, style: FieldStyle, slot: str, texts: Texts) -> bool:
    """Return whether a slot has this text, or lists the same labels in another program's form."""
    if slots.stored(slot) == texts:
        return True
    if not texts or slot not in ("genre", "mood"):
        return False
    fields = LabelFields(slots, "genres" if slot == "genre" else "tags", style)
    return fields.listed(slot, as_latin1(slots.stored(slot))) == fields.listed(slot, as_latin1(texts))


def reverted_marker(
    slots: Slots, style: FieldStyle, values: SlotValues, before: Texts, after: Texts, *, all_restored: bool
) -> SlotValues:
    """Return the marker, if it changes, once an undo has restored `values`, which are given as shown.

    `before` and `after` are the marker before and after the write. A guess that stays in the file stays
    marked.
    """
    is_untouched = slots.stored(MARKER) == after
    if is_untouched and all_restored:
        return _marker_change(slots, before)
    now = _marks(slots)
    old, new = (metadata.parse_marker(texts) or Guesses() for texts in (before, after))
    marks: dict[str, Texts] = {}
    for kind in KINDS:
        fields = LabelFields(slots, kind, style)
        was, became, current = (fields.identities(getattr(marker, kind)) for marker in (old, new, now))
        # A mark that the write kept and the file now lacks was accepted since, unless the marker is gone.
        restored = was - became if slots.stored(MARKER) else was
        marks[kind] = fields.spellings(current | restored, values)
    for name in _NUMBER_PARSERS:
        texts = values.get(name, slots.shown(name))
        marks[name] = _current_mark(name, (*getattr(now, name), *getattr(old, name)), texts)
    result = Guesses(**marks, album=LabelFields(slots, "genres", style).among(marks["genres"], now.album))
    must_write = result != now and (is_untouched or values)
    return _marker_change(slots, metadata.format_marker(result)) if must_write else {}


def _marks(slots: Slots) -> Guesses:
    return metadata.marked_guesses(slots.stored(MARKER), slots.shown) if slots.stored(MARKER) else Guesses()


def _writable_numbers(slots: Slots, target: TargetTags, marks: Guesses) -> dict[str, TargetNumber]:
    """Return the target's BPM and key, each only if its field is empty or holds a guess."""

    def is_free(name: str) -> bool:
        is_empty = not "".join(slots.shown(name)).strip("0.,\0 ")  # Programs write 0 for no BPM.
        return is_empty or bool(_current_mark(name, getattr(marks, name), slots.shown(name)))

    return {name: number for name in _NUMBER_PARSERS if (number := getattr(target, name)) and is_free(name)}


def _current_mark(name: str, marks: Texts, texts: Texts) -> Texts:
    """Return the mark of a BPM or key, if the field's `texts` still hold that value in any notation."""
    parse = _NUMBER_PARSERS[name]
    values = {parse(text) for text in texts} - {None}
    return tuple(mark for mark in marks if parse(mark) in values)[:1]


def _marker_change(slots: Slots, texts: Texts) -> dict[str, Texts]:
    """Return the marker's slot with this text, or nothing if it has the text already."""
    return {} if texts == slots.stored(MARKER) else {MARKER: texts}


def _as_stored(slots: Slots, slot: str, texts: Texts) -> Texts:
    """Return a slot's new text as it is stored: words that were read as legacy text get their bytes back.

    A new word that is not ASCII needs Unicode, and then the whole field is stored as it is shown.
    """
    shown, stored = slots.shown(slot), slots.stored(slot)
    if not stored and slots.container == "mp3":  # What is shown may come from ID3v1.
        stored = slots.elsewhere.get(slot, ())
    if shown == stored:
        return texts
    decoded, raw = _non_ascii_words(shown), _non_ascii_words(stored)
    raw_words = dict(zip(decoded, raw, strict=True)) if len(decoded) == len(raw) else {}
    if all(is_legacy(raw_words.get(word, "")) for word in _non_ascii_words(texts)):
        return tuple(_NON_ASCII_WORD.sub(lambda word: raw_words[word[0]], text) for text in texts)
    if any(map(is_legacy, stored)) and "\ufffd" in "".join(texts):
        raise WriteError("a field is in an unknown code page; name that with the setting tag_encoding")
    return texts


def _non_ascii_words(texts: Texts) -> list[str]:
    return _NON_ASCII_WORD.findall(" ".join(texts))


def _any_of(names: Iterable[str]) -> re.Pattern[str]:
    """Return a pattern that matches any of the names, the longest first."""
    return re.compile("|".join(map(re.escape, sorted(names, key=len, reverse=True))))


class LabelFields:
    """The fields of one file that hold one kind of label."""

    def __init__(self, slots: Slots, kind: Kind, style: FieldStyle) -> None:
        self._slots, self._kind, self._style = slots, kind, style
        self._vocabulary = style.vocabularies[kind]
        self._identity = partial(_identity, self._vocabulary)
        has_info = slots.container == "wav" and slots.writes_info
        older = [slot for slot in INFO_SLOTS if has_info and INFO_SLOTS[slot] in _LABEL_FIELDS[kind]]
        self._formats = {slot: self._format(slot) for slot in (*_LABEL_FIELDS[kind], *older)}

    def identities(self, names: Iterable[str]) -> set[str]:
        """Return the identities of the names, and of the parts into which a scan would now split them."""
        unsplit = field_values(names, ())
        values = field_values(unsplit, self._style.separators)
        parts = [name for value in values for name in _read(self._vocabulary, value)]
        return set(map(self._identity, (*unsplit, *parts)))

    def listed(self, slot: str, texts: Texts) -> set[str]:
        """Return the identities of the labels in a slot's text."""
        return set(map(self._identity, self._names(slot, texts)))

    def among(self, names: Texts, others: Iterable[str]) -> Texts:
        """Return those of the names that are the same label as one of the others."""
        identities = self.identities(others)
        return tuple(name for name in names if self._identity(name) in identities)

    def spellings(self, identities: Collection[str], new: SlotValues) -> Texts:
        """Return the file's spelling of each of these labels that it holds anywhere once `new` is set."""
        names = []
        for slot in self._formats if identities else ():
            elsewhere = as_latin1(self._slots.elsewhere.get(slot, ()))
            texts = (*new.get(slot, self._slots.shown(slot)), *elsewhere)
            names += self._names(slot, texts)
        return tuple(unique_labels(name for name in names if self._identity(name) in identities))

    def to_mark(self, labels: TargetLabels, marked: set[str]) -> set[str]:
        """Return the identities to mark as guesses, given those that are `marked` now."""
        guessed = self.identities(labels.guesses) - self._unscanned_by_people(marked)
        given = self.identities(labels.given) if self._style.writes_given else set()
        return (marked | guessed) - given

    def with_labels(self, labels: TargetLabels, marks: Texts) -> dict[str, Texts]:
        """Return the new text, as shown, of the slots that change."""
        changed = {}
        marked = self.identities(marks) if marks else set()
        for slot, form in self._formats.items():
            field = INFO_SLOTS.get(slot, slot)
            # A new value hides that in an older tag, so it starts from what a player shows.
            texts = self._slots.shown(slot) or self._slots.shown(field)
            if not texts and field not in ("genre", self._style.tags_to):
                continue
            if field == "comment":  # Other comments that a player shows are not in the slot.
                texts = texts[: len(self._slots.stored(slot)) or 1]
            values, added = self._new_values(slot, texts, labels, marked)
            reformat = self._style.own and field in self._style.scanned
            if values != form.editable(texts) or (reformat and not form.is_formatted(texts)):
                changed[slot] = form.with_values(texts, values, reformat=reformat)
                self._check_reads_back(slot, added, changed[slot])
        # ID3v1's genre would show through once the main one is gone.
        if self._kind == "genres" and (number := self._slots.stored(V1_GENRE)):
            rejected = self.identities(self._names("genre", number)) & self.identities(labels.rejected)
            if changed.get("genre") == () or (self._style.own and rejected):
                changed[V1_GENRE] = ()
        return changed

    def _unscanned_by_people(self, marked: set[str]) -> set[str]:
        """Return the identities of the unmarked labels in the fields that scans do not read.

        A person put them there. A mark covers all fields, so a guess of one is neither marked nor written.
        """
        unscanned = [slot for slot in _LABEL_FIELDS[self._kind] if slot not in self._style.scanned]
        names = [name for slot in unscanned for name in self._names(slot, self._slots.shown(slot))]
        return self.identities(names) - marked

    def _new_values(
        self, slot: str, texts: Texts, labels: TargetLabels, marked: set[str]
    ) -> tuple[list[str], list[str]]:
        """Return the values that a slot is to list, and which of them are new."""
        style, field, identity = self._style, INFO_SLOTS.get(slot, slot), self._identity
        is_target, is_scanned = field in ("genre", style.tags_to), field in style.scanned
        present, given = self.listed(slot, texts), labels.given if style.writes_given else ()
        if not present.isdisjoint(map(identity, given)):  # Each of a song's files keeps its own labels.
            given = tuple(name for name in given if name not in labels.only_in_files)
        to_write = (*given, *labels.guesses) if is_target else ()
        replaces = style.replace and is_target and (style.own or bool(to_write))
        tidies = style.own and is_scanned
        approved = set(map(identity, labels.given + labels.guesses))
        rejected = set(map(identity, labels.rejected))

        def stays(label: str) -> bool:
            if label in approved or replaces:
                return label in approved
            if label in marked:
                may_stay = labels.may_stay is None or label in map(identity, labels.may_stay)
                return may_stay and label not in rejected
            return not tidies and not (style.own and label in rejected)

        # `fill` adds nothing to a field that has a label, except the owner's label to an earlier guess.
        if style.fill and any(map(stays, present - marked if given else present)):
            to_write = ()
        unwanted = present | (self._unscanned_by_people(marked) - set(map(identity, given)))
        added = [name for name in dict.fromkeys(to_write) if identity(name) not in unwanted]
        values = []
        for value in self._formats[slot].editable(texts):
            names = _read(self._vocabulary, value, self._formats[slot].source)
            kept = [name for name in names if stays(identity(name))]
            if style.own and (is_scanned or is_target):
                kept = [self._vocabulary.find(name) or name for name in kept]
            drops_junk = not names and (replaces or (added and is_scanned))  # such as "Unknown"
            if kept != names or tidies or drops_junk:
                values += kept
            else:
                values += self._respelled(value, names) if style.fill and field == "genre" else [value]
        return list(dict.fromkeys([*values, *added])), added

    def _respelled(self, value: str, names: Sequence[str]) -> list[str]:
        """Return a value with its names spelled as their labels are: `Pop/Rock` for `pop/rock`.

        If it would then repeat a label, as `Rap/Hip Hop` after a merge, each label becomes a value.
        """
        labels = {name: self._vocabulary.find(name) or name for name in names}
        if labels.keys() == set(labels.values()):
            return [value]
        new = _any_of(names).sub(lambda name: labels[name[0]], value)
        if len(_any_of(labels.values()).findall(new)) > len(set(labels.values())):
            return list(labels.values())
        return [new if self.identities([new]) >= set(map(self._identity, names)) else value]

    def _check_reads_back(self, slot: str, added: Sequence[str], texts: Texts) -> None:
        """Raise WriteError unless a scan would read each added label as itself, alone and among `texts`."""
        listed = self.listed(slot, texts)
        for name in added:
            reads_back_alone = _reads_back(self._vocabulary, self._formats[slot], name)
            if not reads_back_alone or self._identity(name) not in listed:
                raise WriteError(f"the label {name!r} would not read back as that one label; rename it")

    def _names(self, slot: str, texts: Texts) -> list[str]:
        return _names(self._vocabulary, self._formats[slot], texts)

    def _format(self, slot: str) -> "FieldFormat":
        if slot.endswith("comment"):
            return CommentField()
        one_value = slot in INFO_SLOTS or self._slots.id3 in (2, 3)
        numbered = self._kind == "genres" and bool(self._slots.id3)
        return ListField(tuple(self._style.separators), one_value or self._style.joins, numbered)


@dataclass(frozen=True)
class ListField:
    """The format of a genre, mood or grouping field: several values, or one with separators in it."""

    separators: Sequence[str]
    joins: bool | None  # whether several labels make one value; None follows the field's habit
    numbered: bool = False  # `17` means Rock.
    source: ClassVar = FILE

    def values(self, texts: Texts) -> list[str]:
        return field_values(genre_names(texts) if self.numbered else texts, self.separators) if texts else []

    editable = values

    def is_formatted(self, texts: Texts) -> bool:
        """Return whether the labels are joined, or kept apart, as `joins` asks."""
        count = len(self.values(texts))
        return self.joins is None or count < 2 or len(texts) == (1 if self.joins else count)

    def with_values(self, texts: Texts, values: Sequence[str], *, reformat: bool) -> Texts:
        """Return the field with these values. Unless `reformat`, appending leaves the old text as it is."""
        old, result = self.values(texts), tuple(values)
        if not reformat and list(values[: len(old)]) == old:
            result = (*(text for text in texts if self.values((text,))), *values[len(old) :])
        separator = next(iter(self.separators), "")
        was_joined = len(texts) == 1 and separator and separator in texts[0]
        if len(result) > 1 and (was_joined if self.joins is None else self.joins):
            if not separator:
                raise WriteError("its format holds several labels only with a separator, and none is set")
            joiner = f"{separator} " if separator in ";," else separator
            result = (joiner.join(result),)
        if len("\n".join(result)) > MAX_FIELD_LENGTH:
            raise WriteError(f"a field would be longer than the limit of {MAX_FIELD_LENGTH:,} characters")
        return result


@dataclass(frozen=True)
class CommentField:
    """The format of a comment, with tags as Rekordbox writes them: `great intro /* Dark / Peak */`."""

    source: ClassVar = COMMENT

    def values(self, texts: Texts) -> list[str]:
        return comment_tags(texts)

    def editable(self, texts: Texts) -> list[str]:
        """Return the tags between /* and */. Hashtags are the owner's prose, and are never edited."""
        return comment_tags(block[0] for text in texts[:1] for block in MY_TAGS.finditer(text))

    def is_formatted(self, texts: Texts) -> bool:
        return True

    def with_values(self, texts: Texts, values: Sequence[str], *, reformat: bool) -> Texts:
        """Return the comment with these values between /* and */."""
        first, *others = texts or ("",)
        old, blocks = self.editable(texts), list(MY_TAGS.finditer(first))
        if not blocks:
            first = f"{first} {_block(values)}" if first else _block(values)
        elif list(values[: len(old)]) == old:
            new = _block([blocks[-1][1].strip(), *values[len(old) :]])
            first = first[: blocks[-1].start()] + new + first[blocks[-1].end() :]
        else:
            before = MY_TAGS.sub("", first[: blocks[-1].start()])
            first = (before + _block(values) + first[blocks[-1].end() :]).strip()
        return tuple(filter(None, (first, *others)))


FieldFormat = ListField | CommentField


def _block(names: Sequence[str]) -> str:
    return f"/* {MY_TAG_SEPARATOR.join(filter(None, names))} */" if names else ""


@lru_cache(_CACHE_SIZE)
def _reads_back(vocabulary: Vocabulary, form: FieldFormat, name: str) -> bool:
    return _names(vocabulary, form, form.with_values((), [name], reformat=True)) == [name]


def _names(vocabulary: Vocabulary, form: FieldFormat, texts: Texts) -> list[str]:
    return [name for value in form.values(texts) for name in _read(vocabulary, value, form.source)]
