"""Carry the text of a file's other tags into its main tag, when that gets its first text.

TagLib shows players only the first tag that is not empty, and FFmpeg reads ID3v1 only if ID3v2 has no
text. So a tag with just a genre would hide the title and artist in RIFF INFO, APEv2 or ID3v1.
"""

import re
from collections.abc import Collection

from graphtag.errors import WriteError
from graphtag.loaders.tags import properties
from graphtag.loaders.tags.fields import MARKER, PLAIN_NAMES, StoredFields
from graphtag.loaders.tags.properties import Properties
from graphtag.loaders.tags.slots import FIELDS, INFO_SLOTS, Values

_VALID_NAME = re.compile("[ -<>-}]+")  # in Vorbis comments
_NAMES = {slot: PLAIN_NAMES[slot][0] for slot in FIELDS if slot != MARKER}


def inherited(fields: StoredFields, values: Values, edited: Collection[str]) -> Properties:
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


def check(new: StoredFields, expected: Properties) -> None:
    """Raise WriteError unless the main tag has the fields. Of a date, ID3v2.3's frame has only the year."""
    found = properties.of_tag(new.tags) if expected else {}
    for name, texts in expected.items():
        if name not in found or (name != "DATE" and found[name] != texts):
            raise WriteError(f"a new tag would hide the {name.lower()} in its old one")
