"""Read a file's slots: the places in its tags that graphtag may write.

A slot is a field of the main tag, or one of the few places in an older tag that must agree with it. A scan
stores a snapshot of each file's slots, so that a write can be planned without opening the files.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, BinaryIO, Literal

from mutagen.aiff import AIFF
from mutagen.flac import FLAC
from mutagen.id3 import ID3FileType
from mutagen.mp3 import MP3
from mutagen.mp4 import MP4
from mutagen.oggflac import OggFLAC
from mutagen.oggopus import OggOpus
from mutagen.oggvorbis import OggVorbis
from mutagen.wave import WAVE

from graphtag.loaders.audio.completeness import incompleteness
from graphtag.loaders.audio.payload import Untagged, format_name
from graphtag.loaders.tags.fields import MARKER, StoredFields

Texts = tuple[str, ...]
SlotValues = Mapping[str, Texts]  # by slot; empty if the file lacks it
Container = Literal["mp3", "wav", "aiff", "flac", "ogg", "mp4"]

FIELDS = ("genre", "mood", "comment", "grouping", "bpm", "key", MARKER)
# Players read one or the other of a WAV file's two tags, so both are written.
INFO_SLOTS = {"info_genre": "genre", "info_comment": "comment"}
V1_GENRE = "v1_genre"  # The number in an MP3's ID3v1 tag, which shows where ID3v2 has no genre.
SLOTS = (*FIELDS, *INFO_SLOTS, V1_GENRE)
_NEW_ID3_VERSION = 3  # DJ gear and Windows read ID3v2.3.
_CONTAINERS: dict[type, Container] = {
    MP3: "mp3",
    WAVE: "wav",
    AIFF: "aiff",
    FLAC: "flac",
    MP4: "mp4",
    **dict.fromkeys((OggVorbis, OggOpus, OggFLAC), "ogg"),
}
_WRITTEN_FORMATS = {"MP3": "mp3", "WAV": "wav", "AIFF": "aiff", "FLAC": "flac", "M4A": "mp4", "Ogg": "ogg"}
_MAX_SNAPSHOT_LENGTH = 4000


@dataclass(frozen=True)
class Slots:
    """The text in a file's slots. A snapshot lists these attributes in order, so the order must stay."""

    container: Container | None  # None if graphtag does not write this kind of file
    id3: int  # the 2, 3 or 4 of ID3v2.x, as the file has it or will get it; 0 for other tags
    texts: SlotValues  # by slot, exactly as stored
    displayed: SlotValues  # what a player shows, where that is not the slot's text
    elsewhere: SlotValues  # by field, text in places that graphtag leaves alone, such as ID3v1
    refusal: str | None = None  # why the file must not be written; an undo is still allowed
    writes_info: bool = True  # whether a WAV file has the `INFO_SLOTS`

    def stored(self, slot: str) -> Texts:
        """Return the text in a slot, exactly as stored."""
        return self.texts.get(slot, ())

    def shown(self, field: str) -> Texts:
        """Return the text that a player shows for a slot, which may come from another tag."""
        return self.displayed.get(field, self.stored(field))

    @classmethod
    def from_json(cls, text: str) -> "Slots":
        parts: list[Any] = [
            {name: tuple(texts) for name, texts in part.items()} if isinstance(part, dict) else part
            for part in json.loads(text)
        ]
        return cls(*parts)


def read_slots(file: BinaryIO, fields: StoredFields) -> Slots:
    """Return the slots of an open file whose `fields` have been read."""
    container = _CONTAINERS.get(type(fields.audio))
    refusal = _refusal(Untagged(file), fields, container)
    if container is None:
        return Slots(None, 0, {}, {}, {}, refusal)
    older_slots = {"wav": tuple(INFO_SLOTS), "mp3": (V1_GENRE,)}.get(container, ())
    texts = {slot: text for slot in (*FIELDS, *older_slots) if (text := slot_text(fields, slot))}
    shown = {name: fields.shown(name) for name in FIELDS}
    shown |= {slot: tuple(map(fields.decode, texts[slot])) for slot in INFO_SLOTS if slot in texts}
    displayed = {slot: text for slot, text in shown.items() if text != texts.get(slot, ())}
    elsewhere = {}
    for name in FIELDS:
        in_main_tag = [text for text in fields.stored(name) if text and text not in texts.get(name, ())]
        in_older_tag = () if container == "wav" else fields.older(name)
        if others := (*in_main_tag, *fields.stray(name), *in_older_tag):
            elsewhere[name] = others
    id3 = id3_version(fields) if container in ("mp3", "wav", "aiff") else 0
    # FFmpeg ignores the ID3 tag of a WAV file that has RIFF INFO, so a first INFO list would hide it.
    writes_info = fields.has_info or fields.is_blank
    return Slots(container, id3, texts, displayed, elsewhere, refusal, writes_info)


def snapshot(file: BinaryIO, fields: StoredFields) -> str | None:
    """Return the file's slots as JSON, or None if that is too long to be worth storing."""
    text = json.dumps(list(vars(read_slots(file, fields)).values()), separators=(",", ":"))
    return text if len(text) <= _MAX_SNAPSHOT_LENGTH else None


def id3_version(fields: StoredFields) -> int:
    """Return the 2, 3 or 4 of the ID3v2 tag that the file has or would get."""
    return _NEW_ID3_VERSION if fields.tags is None else int(fields.tags.version[1])


def slot_keys(fields: StoredFields, slot: str) -> list[str]:
    """Return the keys under which the file's main tag holds a slot."""
    entries = fields.entries(slot)
    if slot == "grouping":  # iTunes keeps another one in GRP1, which few others read.
        entries = [entry for entry in entries if entry[0] != "GRP1"]
    if slot == "comment":  # Comments in other languages, and what players do not show, stay as they are.
        entries = [entry for entry in entries if not entry[0].startswith("TXXX")]
        entries.sort(key=lambda entry: not any(entry[1]))  # Empty ones go last.
        same_text = [entry for entry in entries if entry[1] == entries[0][1]]
        entries = entries[:1] if fields.uses_id3 else same_text
    return [key for key, _ in entries]


def slot_text(fields: StoredFields, slot: str) -> Texts:
    """Return the text in a slot, exactly as stored. Text that is stored under two names counts once."""
    if slot in INFO_SLOTS or slot == V1_GENRE:
        return fields.older(INFO_SLOTS.get(slot, "genre"))
    keys = slot_keys(fields, slot)
    distinct = dict.fromkeys(texts for key, texts in fields.entries(slot) if key in keys)
    return tuple(text for texts in distinct for text in texts if text)


def _refusal(file: Untagged, fields: StoredFields, container: Container | None) -> str | None:
    """Return the reason why the file must not be written, if there is one.

    The format is taken from the signature, since mutagen finds a few apparent MP3 frames in almost any data.
    """
    if not file.size:
        return "it holds no audio"
    if (name := format_name(file)) not in _WRITTEN_FORMATS:
        return f"graphtag reads {name} files but does not write them"
    if container == _WRITTEN_FORMATS[name] and not getattr(fields.audio.info, "sketchy", False):
        return incompleteness(file)
    if name == "MP3":
        return "it is damaged, or not an MP3, FLAC, Ogg, Opus, M4A, AIFF or WAV file"
    if name != "FLAC" and isinstance(fields.audio, ID3FileType) and fields.tags is not None:
        return f"an ID3 tag stands before its {name} header, where none belongs"
    return incompleteness(file) or f"its {name} headers are damaged"
