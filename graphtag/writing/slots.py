"""The places in a file that graphtag edits."""

from collections.abc import Mapping

from graphtag.loaders.tags.fields import StoredFields

Texts = tuple[str, ...]
Values = Mapping[str, Texts]  # slot -> its new text; none removes it

# Players read one or the other of a WAV file's two tags, so both are written.
INFO_SLOTS = {"info_genre": "genre", "info_comment": "comment"}


def keys(fields: StoredFields, slot: str) -> list[str]:
    """The keys under which the file's main tag now holds a slot."""
    entries = fields.entries(slot)
    if slot == "comment":  # Comments in other languages, and what players do not show, stay as they are.
        entries = [entry for entry in entries if not entry[0].startswith("TXXX")]
        entries = sorted(entries, key=lambda entry: not any(entry[1]))[:1]
    return [key for key, _ in entries]


def held(fields: StoredFields, slot: str) -> Texts:
    """The text in a slot, exactly as stored."""
    if slot in INFO_SLOTS:
        return fields.older(INFO_SLOTS[slot])
    mine = keys(fields, slot)
    return tuple(text for key, texts in fields.entries(slot) if key in mine for text in texts if text)
