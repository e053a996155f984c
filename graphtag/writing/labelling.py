"""Which slots of a file change when labels are written or taken back, and which labels are marked."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from graphtag.errors import WriteError
from graphtag.keys import parse_bpm, parse_key
from graphtag.kinds import KINDS, Kind
from graphtag.loaders.labels import field_values, unique_labels
from graphtag.loaders.tags.fields import MARKER
from graphtag.loaders.tags.marker import Guesses, format_marker, marked, parse_marker
from graphtag.loaders.tags.slots import INFO_SLOTS, V1_GENRE, Slots, Texts, Values
from graphtag.writing.wishes import Labels, Style, Wish
from graphtag.writing.wording import CommentField, ListField, as_stored

FIELDS: Mapping[Kind, Sequence[str]] = {"genres": ("genre",), "tags": ("mood", "comment", "grouping")}
_NUMBERS: Mapping[str, Callable[[str], object]] = {"bpm": parse_bpm, "key": parse_key}


class Written(NamedTuple):
    """The new text of each slot that changes."""

    stored: Values
    shown: Values  # The two differ for text in an old code page.


def written(slots: Slots, wish: Wish, style: Style) -> Written:
    if slots.container is None:
        raise WriteError("it is damaged, or not an MP3, FLAC, Ogg, Opus, M4A, AIFF or WAV file")
    old = marked(slots.held(MARKER), slots.shown)
    shown: dict[str, Texts] = {}
    marks, remarked = dict[str, Texts](), False
    for kind in KINDS:
        labels, fields = getattr(wish, kind), _Fields(slots, kind, style)
        were = fields.identities(getattr(old, kind))
        if labels:
            shown |= fields.with_labels(labels, were)
        guesses = fields.guesses(labels, were) if labels else were
        marks[kind] = fields.spelled(guesses, shown)
        remarked |= fields.identities(marks[kind]) != fields.identities(fields.spelled(were, shown))
    for name in _NUMBERS:
        number, marks[name] = getattr(wish, name), _still_there(name, getattr(old, name), slots.shown(name))
        if number and (marks[name] or not "".join(slots.shown(name)).strip("0.,\0 ")):
            remarked |= bool(marks[name]) and not number.guessed
            shown[name], marks[name] = (number.text,), (number.text,) * number.guessed
    stored = {
        slot: as_stored(texts, slots.shown(slot), _source(slots, slot)) for slot, texts in shown.items()
    }
    stored = {slot: texts for slot, texts in stored.items() if texts != slots.held(slot)}
    if stored or remarked:
        album = _Fields(slots, "genres", style).among(marks["genres"], (*old.album, *wish.album))
        stored |= _marker(slots, format_marker(Guesses(**marks, album=album)))
    return Written(stored, shown)


def still_holds(slots: Slots, style: Style, slot: str, texts: Texts) -> bool:
    """Whether a slot has this text, or lists the same labels in another program's form."""
    if slots.held(slot) == texts or slot not in ("genre", "mood"):
        return slots.held(slot) == texts
    fields = _Fields(slots, "genres" if slot == "genre" else "tags", style)
    return bool(texts) and fields.listed(slot, slots.held(slot)) == fields.listed(slot, texts)


def reverted_marker(
    slots: Slots, style: Style, values: Values, before: Texts, after: Texts, *, all_restored: bool
) -> Values:
    """The marker, if it changes, once `values` are put back. A guess that stays stays marked."""
    is_ours = slots.held(MARKER) == after
    if is_ours and all_restored:
        return _marker(slots, before)
    now = marked(slots.held(MARKER), slots.shown)
    old, new = (parse_marker(texts) or Guesses() for texts in (before, after))
    marks: dict[str, Texts] = {}
    for kind in KINDS:
        fields = _Fields(slots, kind, style)
        was, became, held = (fields.identities(getattr(one, kind)) for one in (old, new, now))
        # A mark that the change kept and the file now lacks was accepted since, unless all are gone.
        marks[kind] = fields.spelled(held | (was - became if slots.held(MARKER) else was), values)
    for name in _NUMBERS:
        texts = values.get(name, slots.shown(name))
        marks[name] = _still_there(name, (*getattr(now, name), *getattr(old, name)), texts)
    result = Guesses(**marks, album=_Fields(slots, "genres", style).among(marks["genres"], now.album))
    return _marker(slots, format_marker(result)) if result != now and (is_ours or values) else {}


class _Fields:
    """The fields of one file that hold one kind of label."""

    def __init__(self, slots: Slots, kind: Kind, style: Style) -> None:
        self._slots, self._kind, self._style = slots, kind, style
        self._spellings = style.spellings[kind]
        older = [slot for slot in INFO_SLOTS if slots.container == "wav" and INFO_SLOTS[slot] in FIELDS[kind]]
        self._wordings = {slot: self._wording(slot) for slot in (*FIELDS[kind], *older)}

    def identities(self, names: Iterable[str]) -> set[str]:
        """Of the names, and of the parts into which a scan would now cut them."""
        whole = field_values(names, ())
        parts = [name for value in field_values(whole, self._style.separators) for name in self._read(value)]
        return set(map(self._spellings.identity, (*whole, *parts)))

    def listed(self, slot: str, texts: Texts) -> set[str]:
        return set(map(self._spellings.identity, self._names(slot, texts)))

    def among(self, names: Texts, others: Iterable[str]) -> Texts:
        wanted = self.identities(others)
        return tuple(name for name in names if self._spellings.identity(name) in wanted)

    def spelled(self, identities: Collection[str], new: Values) -> Texts:
        """Those of the labels that stand anywhere in the file once `new` is set, as they stand there."""
        names = []
        for slot in self._wordings if identities else ():
            texts = (*new.get(slot, self._slots.shown(slot)), *self._slots.elsewhere.get(slot, ()))
            names += self._names(slot, texts)
        return tuple(unique_labels(name for name in names if self._spellings.identity(name) in identities))

    def guesses(self, labels: Labels, marked: set[str]) -> set[str]:
        """The labels to mark. What stands unmarked in a field that scans pass over is a person's."""
        unread = [slot for slot in FIELDS[self._kind] if slot not in self._style.scanned]
        theirs = self.identities(
            name for slot in unread for name in self._names(slot, self._slots.shown(slot))
        )
        given = self.identities(labels.given) if self._style.own else set()
        return (marked | (self.identities(labels.guesses) - theirs)) - given

    def with_labels(self, labels: Labels, marked: set[str]) -> dict[str, Texts]:
        """The new text, as shown, of the slots that change."""
        changed = {}
        for slot, wording in self._wordings.items():
            field = INFO_SLOTS.get(slot, slot)
            # A new value hides that in an older tag, so it starts from what a player shows.
            texts = self._slots.shown(slot) or self._slots.shown(field)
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
        self, slot: str, texts: Texts, labels: Labels, marked: set[str]
    ) -> tuple[list[str], list[str]]:
        """What a field is to list, and which of that is new."""
        style, field, identity = self._style, INFO_SLOTS.get(slot, slot), self._spellings.identity
        is_target, is_scanned = field in ("genre", style.tags_to), field in style.scanned
        wanted = (*(labels.given if style.own else ()), *labels.guesses) if is_target else ()
        present = self.listed(slot, texts)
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
                return label not in wrong and (labels.standing is None or label in labels.standing)
            return not tidies and not (style.own and label in wrong)

        values = []
        for value in self._wordings[slot].editable(texts):
            names = self._read(value, field)
            kept = [name for name in names if stays(identity(name))]
            if style.own and (is_scanned or is_target):
                kept = [self._spellings.find(name) or name for name in kept]
            junk_goes = not names and (replaces or (added and is_scanned))
            values += kept if kept != names or tidies or junk_goes else [value]
        return list(dict.fromkeys([*values, *added])), added

    def _check(self, slot: str, added: Sequence[str], texts: Texts) -> None:
        together = self.listed(slot, texts)
        for name in added:
            alone = self._names(slot, self._wordings[slot].listing((), [name], anew=True))
            if alone != [name] or self._spellings.identity(name) not in together:
                raise WriteError(f"the label {name!r} would not read back as that one label; rename it")

    def _names(self, slot: str, texts: Texts) -> list[str]:
        field = INFO_SLOTS.get(slot, slot)
        return [name for value in self._wordings[slot].values(texts) for name in self._read(value, field)]

    def _read(self, value: str, field: str = "") -> list[str]:
        return self._spellings.read(value, "comment") if field == "comment" else self._spellings.read(value)

    def _wording(self, slot: str) -> ListField | CommentField:
        if slot.endswith("comment"):
            return CommentField()
        one_value = slot in INFO_SLOTS or self._slots.id3 in (2, 3)
        numbered = self._kind == "genres" and bool(self._slots.id3)
        return ListField(self._style.separators, one_value or self._style.joins, numbered)


def _still_there(name: str, marks: Texts, texts: Texts) -> Texts:
    """The mark of a number, if the field still holds that number."""
    held = {_NUMBERS[name](text) for text in texts} - {None}
    return tuple(text for text in marks if _NUMBERS[name](text) in held)[:1]


def _source(slots: Slots, slot: str) -> Texts:
    """The stored text from which a slot's shown one was read. ID3v1 stands in for an MP3's."""
    return slots.held(slot) or (slots.elsewhere.get(slot, ()) if slots.container == "mp3" else ())


def _marker(slots: Slots, texts: Texts) -> dict[str, Texts]:
    return {} if texts == slots.held(MARKER) else {MARKER: texts}
