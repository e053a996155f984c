"""An MP3, WAV, AIFF, FLAC, Ogg or M4A file with some of its slots set."""

from contextlib import suppress
from typing import BinaryIO

from graphtag.loaders.tags.fields import StoredFields
from graphtag.loaders.tags.properties import Properties
from graphtag.loaders.tags.slots import INFO_SLOTS, V1_GENRE, Container, Values
from graphtag.writing import id3, iff, mp4, ogg, vorbis
from graphtag.writing.splicing import LARGE, Part, Spliced

_NO_V1_GENRE = 255


def edited(
    file: BinaryIO,
    container: Container,
    fields: StoredFields,
    values: Values,
    inherited: Properties,
    redundant: Properties | None,
) -> Spliced:
    """The main tag also gets the `inherited` fields. An ID3v2 tag goes if it has only `redundant` ones."""
    whole = Spliced.whole(file)
    if container == "mp4":
        return mp4.edited(whole, fields, values)
    if container in ("flac", "ogg"):
        wrap = vorbis.in_flac if container == "flac" else ogg.with_comments
        return wrap(whole, lambda block: vorbis.edited(block, fields, values, inherited))
    if info := {slot: texts for slot, texts in values.items() if slot in INFO_SLOTS}:
        whole = iff.with_info(whole, info)
    if V1_GENRE in values:
        whole = whole[:-1] + bytes([int(*values[V1_GENRE] or [_NO_V1_GENRE])])
    main = {slot: texts for slot, texts in values.items() if slot not in (*INFO_SLOTS, V1_GENRE)}

    def change(tag: Spliced) -> Part:
        new = id3.edited(tag, fields, main, inherited)
        if redundant is None or whole.at(len(tag), 3) == b"ID3":  # A second tag is not to become the first.
            return new
        return b"" if id3.holds_only(new, redundant) else new

    if not main:
        return whole
    if container != "mp3":
        return iff.with_id3(whole, change)
    tag = whole[fields.tag_offset :][: id3.tag_size(whole.at(fields.tag_offset, 10))]
    # A tag behind junk counts towards the song's id, so it stays, and an edited copy goes in front.
    return bytes(change(tag)) + whole if fields.tag_offset else whole.of([change(tag), whole[len(tag) :]])


def without_pictures(file: BinaryIO) -> BinaryIO:
    """The file for reading its fields in little memory. mutagen would hold a cover several times over."""
    whole = Spliced.whole(file)
    with suppress(Exception):  # What is damaged is for mutagen to judge.
        if len(whole) > LARGE and len(lean := _without_pictures(whole)) < len(whole) - LARGE // 2:
            return lean.open()
    return file


def _without_pictures(file: Spliced) -> Spliced:
    start = file.at(0, 10)
    size = id3.tag_size(start)
    if file.at(size, 4) == b"fLaC":
        file = vorbis.flac_without_pictures(file)
    if size:
        return id3.without_pictures(file[:size]) + file[size:]
    if start.startswith((b"RIFF", b"FORM")):
        return iff.with_id3(file, id3.without_pictures)
    if start.startswith(b"OggS"):
        return ogg.with_comments(file, vorbis.without_pictures, renumber=False)
    return mp4.without_pictures(file) if start[4:8] == b"ftyp" else file
