"""Which slots of a file change when labels are written or taken back, and which labels are marked."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from mutagen.wave import WAVE

from graphtag.errors import WriteError
from graphtag.loaders.labels import split_labels, unique_labels
from graphtag.loaders.tags.fields import MARKER, StoredFields
from graphtag.loaders.tags.marker import Guesses, format_marker, parse_marker
from graphtag.loaders.tags.metadata import marked_guesses
from graphtag.names import clean_label, label_key
from graphtag.writing import id3
from graphtag.writing.slots import INFO_SLOTS, Texts, Values, held
from graphtag.writing.wording import CommentField, ListField, key_set

_KINDS = (("genre",), ("mood", "comment"))  # the fields that hold each half of Guesses


class Value(NamedTuple):
    name: str
    guessed: bool


class Labelling:
    def __init__(self, fields: StoredFields, separators: Sequence[str]) -> None:
        self._fields, self._separators = fields, separators
        one_value = fields.uses_id3 and id3.version(fields) < 4
        self._slots: dict[str, ListField | CommentField] = {
            "genre": ListField(separators, one_value, numbered=fields.uses_id3),
            "mood": ListField(separators, one_value),
            "comment": CommentField(),
        }
        if isinstance(fields.audio, WAVE):
            self._slots |= {"info_genre": ListField(separators, True, True), "info_comment": CommentField()}
        self._marked = self._split(marked_guesses(fields))

    def written(
        self, genres: Sequence[Value], tags: Sequence[Value], tags_to: str, replace: bool
    ) -> dict[str, Texts]:
        """The new text of each slot that changes."""
        genres, tags = _cleaned(genres), _cleaned(tags)
        values = self._with_labels("genre", genres, replace) | self._with_labels(tags_to, tags, replace)
        marks, changed = [], bool(values)
        for kind, marked, given in zip(_KINDS, self._marked[:2], (genres, tags), strict=True):
            shown = key_set(
                [name for field in kind for name in self._labels(field, self._fields.shown(field))]
            )
            owned = (shown - key_set(marked)) | key_set([value.name for value in given if not value.guessed])
            guessed = self._present(kind, values) - owned
            marks.append(_among([*marked, *(value.name for value in given)], guessed))
            changed |= bool(owned & key_set(marked))
        return values | self._marker(format_marker(Guesses(*marks))) if changed else {}

    def reverted(self, values: Values, before: Texts, after: Texts, left: Sequence[str]) -> dict[str, Texts]:
        """The marker, if it changes, once `values` are put back. A guess that stays stays marked."""
        is_ours = held(self._fields, MARKER) == after
        if is_ours and not left:
            return self._marker(before)
        old, new = (self._split(parse_marker(texts) or Guesses()) for texts in (before, after))
        marks = []
        for kind, now, was, became in zip(_KINDS, self._marked[:2], old[:2], new[:2], strict=True):
            # A mark that the change kept and the file now lacks was accepted since, unless all are gone.
            lifted = key_set(was) - (key_set(became) if held(self._fields, MARKER) else set())
            marks.append(_among([*now, *_among(was, lifted)], self._present(kind, values)))
        unchanged = all(key_set(mine) == key_set(now) for mine, now in zip(marks, self._marked, strict=False))
        return {} if unchanged or not (is_ours or values) else self._marker(format_marker(Guesses(*marks)))

    def _with_labels(self, field: str, given: Sequence[Value], replace: bool) -> dict[str, Texts]:
        if not given:
            return {}
        names = unique_labels(value.name for value in given)
        # A new value hides that in ID3v1 or RIFF INFO, so it starts from what a player shows.
        shown = self._fields.shown(field)
        start = held(self._fields, field) or shown[:1] if field == "comment" else shown
        texts = {field: self._slots[field].with_labels(start, names, replace)}
        if (info := f"info_{field}") in self._slots:
            if field == "genre" and not held(self._fields, info):
                names = self._labels(field, texts[field] or shown)
            texts[info] = self._slots[info].with_labels(held(self._fields, info) or start[:1], names, replace)
        return {
            slot: new for slot, new in texts.items() if new is not None and new != held(self._fields, slot)
        }

    def _present(self, kind: Sequence[str], values: Values) -> set[str]:
        """The keys of the labels anywhere in the file's fields of a kind, once `values` are set."""
        names = []
        for field in kind:
            mine = held(self._fields, field)
            texts = [*values.get(field, mine), *(t for t in self._fields.stored(field) if t not in mine)]
            older = [slot for slot in values if INFO_SLOTS.get(slot) == field]
            names += self._labels(
                field, (*texts, *(values[older[0]] if older else self._fields.older(field)))
            )
        return key_set(names)

    def _labels(self, field: str, texts: Texts) -> list[str]:
        return self._slots[field].labels(texts)

    def _split(self, guesses: Guesses) -> Guesses:
        """A separator set since a guess was written may cut it in two, and both halves are guesses."""
        return Guesses(*((*names, *split_labels(names, self._separators)) for names in guesses))

    def _marker(self, texts: Texts) -> dict[str, Texts]:
        return {} if texts == held(self._fields, MARKER) else {MARKER: texts}


def _cleaned(values: Iterable[Value]) -> list[Value]:
    cleaned = []
    for value in values:
        if (name := clean_label(value.name)) is None:
            raise WriteError(f"{value.name!r} would read back as no label")
        cleaned.append(Value(name, value.guessed))
    return cleaned


def _among(names: Iterable[str], keys: set[str]) -> tuple[str, ...]:
    return tuple(unique_labels(name for name in names if label_key(name) in keys))
