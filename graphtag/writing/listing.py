"""The labels that a file's fields list, and are to list."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import lru_cache, partial

from graphtag.errors import WriteError
from graphtag.kinds import Kind
from graphtag.labels.vocabulary import Vocabulary
from graphtag.loaders.labels import field_values, unique_labels
from graphtag.loaders.tags.codepages import as_latin1
from graphtag.loaders.tags.slots import INFO_SLOTS, V1_GENRE, Slots, Texts, Values
from graphtag.writing.wishes import Labels, Style
from graphtag.writing.wording import CommentField, ListField

FIELDS: Mapping[Kind, Sequence[str]] = {"genres": ("genre",), "tags": ("mood", "comment", "grouping")}
Wording = ListField | CommentField
_CACHED = 1 << 14  # A library repeats a few labels very often.
_read = lru_cache(_CACHED)(Vocabulary.read)
_identity = lru_cache(_CACHED)(Vocabulary.identity)


class LabelFields:
    """The fields of one file that hold one kind of label."""

    def __init__(self, slots: Slots, kind: Kind, style: Style) -> None:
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

    def guesses(self, labels: Labels, marked: set[str]) -> set[str]:
        """The labels to mark. What stands unmarked in a field that scans pass over is a person's."""
        unread = [slot for slot in FIELDS[self._kind] if slot not in self._style.scanned]
        theirs = self.identities(
            name for slot in unread for name in self._names(slot, self._slots.shown(slot))
        )
        given = self.identities(labels.given) if self._style.own else set()
        return (marked | (self.identities(labels.guesses) - theirs)) - given

    def with_labels(self, labels: Labels, marks: Texts) -> dict[str, Texts]:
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
        self, slot: str, texts: Texts, labels: Labels, marked: set[str]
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
