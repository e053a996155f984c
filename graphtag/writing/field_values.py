"""The text that a file's fields get when labels are written or taken back. Nothing here touches a file."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import ClassVar, NamedTuple

from graphtag.errors import WriteError
from graphtag.keys import parse_bpm, parse_key
from graphtag.labels.vocabulary import COMMENT, FILE, Vocabulary
from graphtag.loaders.labels import MY_TAG_SEPARATOR, MY_TAGS, comment_tags, field_values, unique_labels
from graphtag.loaders.tags.codepages import as_latin1, is_legacy
from graphtag.loaders.tags.fields import MARKER, genre_names
from graphtag.loaders.tags.metadata import MAX_FIELD_LENGTH, Guesses, format_marker, marked, parse_marker
from graphtag.loaders.tags.slots import INFO_SLOTS, V1_GENRE, Slots, Texts, Values
from graphtag.names import KINDS, Kind
from graphtag.writing.targets import FieldStyle, Number, TargetLabels, TargetTags

# The text of a field that lists certain labels. Nothing here touches a file.

_WORD = re.compile(r"[^ ;,/]*[^\0-\x7f][^ ;,/]*")  # with a letter that code pages differ on


@dataclass(frozen=True)
class ListField:
    """A genre, mood or grouping field."""

    separators: Sequence[str]
    joins: bool | None  # whether several labels make one value; None follows the field's habit
    numbered: bool = False  # `17` means Rock.
    source: ClassVar = FILE

    def values(self, texts: Texts) -> list[str]:
        return field_values(genre_names(texts) if self.numbered else texts, self.separators) if texts else []

    editable = values

    def is_in_form(self, texts: Texts) -> bool:
        count = len(self.values(texts))
        return self.joins is None or count < 2 or len(texts) == (1 if self.joins else count)

    def listing(self, texts: Texts, values: Sequence[str], *, anew: bool) -> Texts:
        """The field with these values. Unless `anew`, what it has keeps its wording if it all stays."""
        old, result = self.values(texts), tuple(values)
        if not anew and list(values[: len(old)]) == old:
            result = (*(text for text in texts if self.values((text,))), *values[len(old) :])
        separator = next(iter(self.separators), "")
        is_habit = len(texts) == 1 and separator and separator in texts[0]
        if len(result) > 1 and (is_habit if self.joins is None else self.joins):
            if not separator:
                raise WriteError("its format holds several labels only with a separator, and none is set")
            result = ((f"{separator} " if separator in ";," else separator).join(result),)
        if len("\n".join(result)) > MAX_FIELD_LENGTH:
            raise WriteError(f"a field would be longer than the limit of {MAX_FIELD_LENGTH:,} characters")
        return result


@dataclass(frozen=True)
class CommentField:
    """A comment, which holds tags as Rekordbox writes them: `great intro /* Dark / Peak */`."""

    source: ClassVar = COMMENT

    def values(self, texts: Texts) -> list[str]:
        return comment_tags(texts)

    def editable(self, texts: Texts) -> list[str]:
        """Hashtags are part of the owner's prose."""
        return comment_tags(block[0] for text in texts[:1] for block in MY_TAGS.finditer(text))

    def is_in_form(self, texts: Texts) -> bool:
        return True

    def listing(self, texts: Texts, values: Sequence[str], *, anew: bool) -> Texts:
        """The comment with these values between /* and */."""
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


def as_stored(texts: Texts, shown: Texts, stored: Texts) -> Texts:
    """The texts, in which words that were read from an old code page get their stored bytes back.

    A word that is new and not ASCII needs Unicode, and then all the field is stored as it is shown.
    """
    if shown == stored:
        return texts
    read, raw = (_WORD.findall(" ".join(one)) for one in (shown, stored))
    words = dict(zip(read, raw, strict=True)) if len(read) == len(raw) else {}
    if all(is_legacy(words.get(word, "")) for word in _WORD.findall(" ".join(texts))):
        return tuple(_WORD.sub(lambda word: words[word[0]], text) for text in texts)
    if any(map(is_legacy, stored)) and "\ufffd" in "".join(texts):
        raise WriteError("a field is in an unknown code page; name that with the setting tag_encoding")
    return texts


def _block(names: Sequence[str]) -> str:
    return f"/* {MY_TAG_SEPARATOR.join(filter(None, names))} */" if names else ""


# The labels that a file's fields list, and are to list.

FIELDS: Mapping[Kind, Sequence[str]] = {"genres": ("genre",), "tags": ("mood", "comment", "grouping")}
Wording = ListField | CommentField
_CACHED = 1 << 14  # A library repeats a few labels very often.
_read = lru_cache(_CACHED)(Vocabulary.read)
_identity = lru_cache(_CACHED)(Vocabulary.identity)


class LabelFields:
    """The fields of one file that hold one kind of label."""

    def __init__(self, slots: Slots, kind: Kind, style: FieldStyle) -> None:
        self._slots, self._kind, self._style = slots, kind, style
        self._vocabulary = style.vocabularies[kind]
        self._identity = partial(_identity, self._vocabulary)
        has_info = slots.container == "wav" and slots.writes_info
        older = [slot for slot in INFO_SLOTS if has_info and INFO_SLOTS[slot] in FIELDS[kind]]
        self._wordings = {slot: self._wording(slot) for slot in (*FIELDS[kind], *older)}

    def identities(self, names: Iterable[str]) -> set[str]:
        """Of the names, and of the parts into which a scan would now cut them."""
        whole = field_values(names, ())
        parts = [
            name
            for value in field_values(whole, self._style.separators)
            for name in _read(self._vocabulary, value)
        ]
        return set(map(self._identity, (*whole, *parts)))

    def listed(self, slot: str, texts: Texts) -> set[str]:
        return set(map(self._identity, self._names(slot, texts)))

    def among(self, names: Texts, others: Iterable[str]) -> Texts:
        wanted = self.identities(others)
        return tuple(name for name in names if self._identity(name) in wanted)

    def spelled(self, identities: Collection[str], new: Values) -> Texts:
        """Those of the labels that stand anywhere in the file once `new` is set, as they stand there."""
        names = []
        for slot in self._wordings if identities else ():
            elsewhere = as_latin1(self._slots.elsewhere.get(slot, ()))
            texts = (*new.get(slot, self._slots.shown(slot)), *elsewhere)
            names += self._names(slot, texts)
        return tuple(unique_labels(name for name in names if self._identity(name) in identities))

    def guesses(self, labels: TargetLabels, marked: set[str]) -> set[str]:
        """The labels to mark. What stands unmarked in a field that scans pass over is a person's."""
        unread = [slot for slot in FIELDS[self._kind] if slot not in self._style.scanned]
        theirs = self.identities(
            name for slot in unread for name in self._names(slot, self._slots.shown(slot))
        )
        given = self.identities(labels.given) if self._style.own else set()
        return (marked | (self.identities(labels.guesses) - theirs)) - given

    def with_labels(self, labels: TargetLabels, marks: Texts) -> dict[str, Texts]:
        """The new text, as shown, of the slots that change."""
        changed, marked = {}, self.identities(marks) if marks else set()
        for slot, wording in self._wordings.items():
            field = INFO_SLOTS.get(slot, slot)
            # A new value hides that in an older tag, so it starts from what a player shows.
            texts = self._slots.shown(slot) or self._slots.shown(field)
            if not texts and field not in ("genre", self._style.tags_to):
                continue
            if field == "comment":
                texts = texts[: len(self._slots.held(slot)) or 1]
            values, added = self._values(slot, texts, labels, marked)
            anew = self._style.own and field in self._style.scanned
            if values != wording.editable(texts) or (anew and not wording.is_in_form(texts)):
                changed[slot] = wording.listing(texts, values, anew=anew)
                self._check(slot, added, changed[slot])
        if self._kind == "genres" and (number := self._slots.held(V1_GENRE)):
            rejected = self.identities(self._names("genre", number)) & self.identities(labels.rejected)
            if changed.get("genre") == () or (self._style.own and rejected):
                changed[V1_GENRE] = ()
        return changed

    def _values(
        self, slot: str, texts: Texts, labels: TargetLabels, marked: set[str]
    ) -> tuple[list[str], list[str]]:
        """What a field is to list, and which of that is new."""
        style, field, identity = self._style, INFO_SLOTS.get(slot, slot), self._identity
        is_target, is_scanned = field in ("genre", style.tags_to), field in style.scanned
        present, given = self.listed(slot, texts), labels.given if style.own else ()
        if not present.isdisjoint(map(identity, given)):  # Each of a song's files keeps its own labels.
            given = tuple(name for name in given if name not in labels.of_copies)
        wanted = (*given, *labels.guesses) if is_target else ()
        added = [name for name in dict.fromkeys(wanted) if identity(name) not in present]
        replaces = style.replace and is_target and (style.own or bool(wanted))
        tidies = style.own and is_scanned
        right, wrong = (
            set(map(identity, names)) for names in (labels.given + labels.guesses, labels.rejected)
        )

        def stays(label: str) -> bool:
            if label in right or replaces:
                return label in right
            if label in marked:
                return label not in wrong and (
                    labels.standing is None or label in map(identity, labels.standing)
                )
            return not tidies and not (style.own and label in wrong)

        values = []
        for value in self._wordings[slot].editable(texts):
            names = _read(self._vocabulary, value, self._wordings[slot].source)
            kept = [name for name in names if stays(identity(name))]
            if style.own and (is_scanned or is_target):
                kept = [self._vocabulary.find(name) or name for name in kept]
            junk_goes = not names and (replaces or (added and is_scanned))
            values += kept if kept != names or tidies or junk_goes else [value]
        return list(dict.fromkeys([*values, *added])), added

    def _check(self, slot: str, added: Sequence[str], texts: Texts) -> None:
        together = self.listed(slot, texts)
        for name in added:
            if (
                not _reads_back(self._vocabulary, self._wordings[slot], name)
                or self._identity(name) not in together
            ):
                raise WriteError(f"the label {name!r} would not read back as that one label; rename it")

    def _names(self, slot: str, texts: Texts) -> list[str]:
        return _names(self._vocabulary, self._wordings[slot], texts)

    def _wording(self, slot: str) -> Wording:
        if slot.endswith("comment"):
            return CommentField()
        one_value = slot in INFO_SLOTS or self._slots.id3 in (2, 3)
        numbered = self._kind == "genres" and bool(self._slots.id3)
        return ListField(tuple(self._style.separators), one_value or self._style.joins, numbered)


@lru_cache(_CACHED)
def _reads_back(vocabulary: Vocabulary, wording: Wording, name: str) -> bool:
    return _names(vocabulary, wording, wording.listing((), [name], anew=True)) == [name]


def _names(vocabulary: Vocabulary, wording: Wording, texts: Texts) -> list[str]:
    return [name for value in wording.values(texts) for name in _read(vocabulary, value, wording.source)]


# Which slots of a file change when labels are written or taken back, and which labels are marked.

_NUMBERS: Mapping[str, Callable[[str], object]] = {"bpm": parse_bpm, "key": parse_key}


class Written(NamedTuple):
    """The new text of each slot that changes, apart from the marker."""

    stored: Values
    shown: Values  # The two differ for text in an old code page.


def written(slots: Slots, wish: TargetTags, style: FieldStyle) -> Written:
    old, shown = _marks(slots), dict[str, Texts]()
    for kind in KINDS:
        if labels := getattr(wish, kind):
            shown |= LabelFields(slots, kind, style).with_labels(labels, getattr(old, kind))
    shown |= {name: (number.text,) for name, number in _numbers(slots, wish, old).items()}
    stored = {slot: as_stored(new, slots.shown(slot), _source(slots, slot)) for slot, new in shown.items()}
    return Written({slot: texts for slot, texts in stored.items() if texts != slots.held(slot)}, shown)


def written_marker(slots: Slots, wish: TargetTags, style: FieldStyle, new: Written) -> Values:
    """The marker, if it changes. That some guess has left the file is no reason to write to it."""
    old, marks = _marks(slots), dict[str, Texts]()
    is_due = bool(new.stored)
    for kind in KINDS:
        labels, fields = getattr(wish, kind), LabelFields(slots, kind, style)
        were = fields.identities(getattr(old, kind))
        marks[kind] = fields.spelled(fields.guesses(labels, were) if labels else were, new.shown)
        is_due |= marks[kind] != fields.spelled(were, new.shown)
    marks |= {name: _still_there(name, getattr(old, name), slots.shown(name)) for name in _NUMBERS}
    for name, number in _numbers(slots, wish, old).items():
        is_due |= bool(marks[name]) and not number.guessed
        marks[name] = (number.text,) if number.guessed else ()
    album = LabelFields(slots, "genres", style).among(marks["genres"], (*old.album, *wish.album))
    return _marker(slots, format_marker(Guesses(**marks, album=album))) if is_due else {}


def still_holds(slots: Slots, style: FieldStyle, slot: str, texts: Texts) -> bool:
    """Whether a slot has this text, or lists the same labels in another program's form."""
    if slots.held(slot) == texts or slot not in ("genre", "mood"):
        return slots.held(slot) == texts
    fields = LabelFields(slots, "genres" if slot == "genre" else "tags", style)
    listed = fields.listed(slot, as_latin1(slots.held(slot)))
    return bool(texts) and listed == fields.listed(slot, as_latin1(texts))


def reverted_marker(
    slots: Slots, style: FieldStyle, values: Values, before: Texts, after: Texts, *, all_restored: bool
) -> Values:
    """The marker, if it changes, once `values` (as shown) are back. A guess that stays stays marked."""
    is_ours = slots.held(MARKER) == after
    if is_ours and all_restored:
        return _marker(slots, before)
    now = _marks(slots)
    old, new = (parse_marker(texts) or Guesses() for texts in (before, after))
    marks: dict[str, Texts] = {}
    for kind in KINDS:
        fields = LabelFields(slots, kind, style)
        was, became, held = (fields.identities(getattr(one, kind)) for one in (old, new, now))
        # A mark that the change kept and the file now lacks was accepted since, unless all are gone.
        marks[kind] = fields.spelled(held | (was - became if slots.held(MARKER) else was), values)
    for name in _NUMBERS:
        texts = values.get(name, slots.shown(name))
        marks[name] = _still_there(name, (*getattr(now, name), *getattr(old, name)), texts)
    result = Guesses(**marks, album=LabelFields(slots, "genres", style).among(marks["genres"], now.album))
    return _marker(slots, format_marker(result)) if result != now and (is_ours or values) else {}


def _marks(slots: Slots) -> Guesses:
    return marked(slots.held(MARKER), slots.shown) if slots.held(MARKER) else Guesses()


def _numbers(slots: Slots, wish: TargetTags, marks: Guesses) -> dict[str, Number]:
    """Those that may be written: the field is empty, or holds a guess. Programs write 0 for no BPM."""
    return {
        name: number
        for name in _NUMBERS
        if (number := getattr(wish, name))
        and (
            _still_there(name, getattr(marks, name), slots.shown(name))
            or not "".join(slots.shown(name)).strip("0.,\0 ")
        )
    }


def _still_there(name: str, marks: Texts, texts: Texts) -> Texts:
    """The mark of a number, if the field still holds that number."""
    held = {_NUMBERS[name](text) for text in texts} - {None}
    return tuple(text for text in marks if _NUMBERS[name](text) in held)[:1]


def _source(slots: Slots, slot: str) -> Texts:
    """The stored text from which a slot's shown one was read. ID3v1 stands in for an MP3's."""
    return slots.held(slot) or (slots.elsewhere.get(slot, ()) if slots.container == "mp3" else ())


def _marker(slots: Slots, texts: Texts) -> dict[str, Texts]:
    return {} if texts == slots.held(MARKER) else {MARKER: texts}
