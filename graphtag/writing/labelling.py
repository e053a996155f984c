"""Which slots of a file change when labels are written or taken back, and which labels are marked."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from graphtag.keys import parse_bpm, parse_key
from graphtag.kinds import KINDS
from graphtag.loaders.tags.codepages import as_latin1
from graphtag.loaders.tags.fields import MARKER
from graphtag.loaders.tags.marker import Guesses, format_marker, marked, parse_marker
from graphtag.loaders.tags.slots import Slots, Texts, Values
from graphtag.writing.listing import LabelFields
from graphtag.writing.wishes import Number, Style, Wish
from graphtag.writing.wording import as_stored

_NUMBERS: Mapping[str, Callable[[str], object]] = {"bpm": parse_bpm, "key": parse_key}


class Written(NamedTuple):
    """The new text of each slot that changes, apart from the marker."""

    stored: Values
    shown: Values  # The two differ for text in an old code page.


def written(slots: Slots, wish: Wish, style: Style) -> Written:
    old, shown = _marks(slots), dict[str, Texts]()
    for kind in KINDS:
        if labels := getattr(wish, kind):
            shown |= LabelFields(slots, kind, style).with_labels(labels, getattr(old, kind))
    shown |= {name: (number.text,) for name, number in _numbers(slots, wish, old).items()}
    stored = {slot: as_stored(new, slots.shown(slot), _source(slots, slot)) for slot, new in shown.items()}
    return Written({slot: texts for slot, texts in stored.items() if texts != slots.held(slot)}, shown)


def written_marker(slots: Slots, wish: Wish, style: Style, new: Written) -> Values:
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


def still_holds(slots: Slots, style: Style, slot: str, texts: Texts) -> bool:
    """Whether a slot has this text, or lists the same labels in another program's form."""
    if slots.held(slot) == texts or slot not in ("genre", "mood"):
        return slots.held(slot) == texts
    fields = LabelFields(slots, "genres" if slot == "genre" else "tags", style)
    listed = fields.listed(slot, as_latin1(slots.held(slot)))
    return bool(texts) and listed == fields.listed(slot, as_latin1(texts))


def reverted_marker(
    slots: Slots, style: Style, values: Values, before: Texts, after: Texts, *, all_restored: bool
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


def _numbers(slots: Slots, wish: Wish, marks: Guesses) -> dict[str, Number]:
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
