"""What graphtag wrote into files and playlists, and which of it a source can have copied for a song."""

import os
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path, PurePath
from typing import Any, NamedTuple

from graphtag.errors import LimitError
from graphtag.keys import parse_bpm, parse_key
from graphtag.labels.resolve import holds_genre_field
from graphtag.labels.statements import Written, own_names
from graphtag.labels.vocabulary import COMMENT, FILE, Vocabulary
from graphtag.loaders.labels import unique_labels
from graphtag.loaders.sources.listing import Statement
from graphtag.names import Kind, label_key, printable
from graphtag.results import Source
from graphtag.store import journal, labels
from graphtag.store.connection import Runner, Transaction
from graphtag.store.inputs import SongInputs
from graphtag.store.journal import WriteRecord

_PLAYLIST_VERSIONS, _PRINTED_PLAYLISTS = 5, 100
_PLAYLIST_DAYS = 365
_MIN_SHARED_SONGS, _MIN_SHARED_PART = 3, 0.75


class Saved(NamedTuple):
    """Between which times, in nanoseconds, a source may have taken its values from somewhere."""

    first: int
    last: int


def saved_files(files: Sequence[Mapping[str, Any]]) -> Saved:
    """A library manager keeps its own copy of a file's fields, which may be of any age."""
    first = min(0 if file.get("managed") else file["mtime_ns"] for file in files)
    return Saved(first, max(max(file["mtime_ns"], file.get("ctime_ns") or 0) for file in files))


def saved_source(source: Source) -> Saved:
    path = Path(source.path)
    last = path.stat().st_mtime_ns if path.is_file() else time.time_ns()
    return Saved(0 if holds_genre_field(source.name) else last, last)


def written(records: Iterable[WriteRecord], kind: Kind, source: str, saved: Saved) -> Written:
    """Return what a source can have copied from the writes to a song and to the rest of its album.

    Any source can repeat a guess. A label can only come back in a copy of the file's fields: a table or a
    folder that has it is a person's word.
    """
    in_files, source_kind = source in (FILE, COMMENT), source.partition(":")[0]
    guesses, given = set[str](), dict[str, list[str]]()
    for record in sorted(records, key=lambda record: record.since):
        if record.until is not None and saved.first >= record.until:
            continue
        if record.own:
            # A player's playlist can be named after a genre, and then gives it as a tag.
            guesses.update(getattr(record, kind), () if in_files else record.genres)
            for name, by_source in record.labels.get(kind, {}).items():
                given[name] = by_source.get(source_kind, [])
                if given[name]:  # It now stands for the source's own word, though it was a guess before.
                    guesses -= {guess for guess in guesses if label_key(guess) == label_key(name)}
        elif record.since <= saved.last:  # Else the rest of the album has had the label all along.
            # Tag editors spread any field over an album. Other sources learn of that only for a new genre.
            guesses.update(getattr(record, kind) if in_files else record.album if kind == "genres" else ())
    return Written(guesses, given if in_files or holds_genre_field(source) else {})


def labels_to_write(
    song: SongInputs, names: Iterable[str], vocabulary: Vocabulary
) -> dict[str, dict[str, list[str]]]:
    """Return the labels that are new to a song's files, each with every source's own names for it."""
    said = song.words(vocabulary.kind)
    present = {
        label_key(name)
        for words in said
        if words.source in (FILE, COMMENT)
        for name in own_names(words, vocabulary)
    }
    found: dict[str, dict[str, list[str]]] = {name: {} for name in names if label_key(name) not in present}
    for words in said:
        for name in own_names(words, vocabulary):
            if (label := vocabulary.label(name)) in found:
                found[label].setdefault(words.source.partition(":")[0], []).append(name)
    return found


def guessed_numbers(db: Runner, ids: Sequence[str]) -> dict[str, set[tuple[str, float | str | None]]]:
    """For the songs that have any, each `("bpm", 128.0)` and `("key", "Am")` that graphtag wrote.

    They never expire: taking a person's number for graphtag's equal one changes no value.
    """
    return {
        id: {
            *(("bpm", parse_bpm(text)) for record in records for text in record.bpm),
            *(("key", parse_key(text)) for record in records for text in record.key),
        }
        for id, records in journal.own_records(db, ids).items()
    }


def note_playlist(tx: Transaction, path: Path | None, ids: Sequence[str], *, name: str | None = None) -> None:
    """Remember a playlist that graphtag made: in a file, or with no `path` on standard output.

    Its last few versions are kept, until its file is gone and a year has passed.
    """
    place = os.fsencode(path.absolute()) if path else b""
    name = printable(name or (path.name if path else ""))
    keys = set(_playlist_keys(name))
    tags = [tag for tag in labels.nodes(tx, "tags") if label_key(tag) in keys]
    versions = _PLAYLIST_VERSIONS if path else _PRINTED_PLAYLISTS
    journal.note_playlist(tx, place, name, ids, tags=tags, versions=versions)
    before = time.time_ns() - _PLAYLIST_DAYS * 86_400 * 10**9
    gone = [old for old in journal.old_playlists(tx, before) if not os.path.exists(old)]  # noqa: PTH110
    if gone:
        journal.forget_playlists(tx, gone, before)


def own_playlists(db: Runner, statements: Mapping[str, Statement]) -> dict[str, set[str]]:
    """Return the tags that stand for playlists of graphtag's, by name or content, with the songs in those."""
    made = list(journal.playlists(db))
    members: dict[str, set[str]] = {}
    for song, statement in statements.items() if made else ():
        for tag in statement.tags:
            members.setdefault(tag, set()).add(song)
    found: dict[str, set[str]] = {}
    for name, ids, given in made:
        keys = set(_playlist_keys(name))
        for tag, songs in members.items():
            if label_key(tag) in keys or _is_nearly(songs, ids):
                found.setdefault(tag, set()).update(ids.difference(given.get(label_key(tag), ())))
    return found


def _is_nearly(one: set[str], other: set[str]) -> bool:
    shared = len(one & other)
    return shared >= max(_MIN_SHARED_SONGS, _MIN_SHARED_PART * (len(one) + len(other) - shared))


def _playlist_keys(file_name: str) -> Iterator[str]:
    """A playlist's name, with or without its ending, is one tag, unless it is too long to be any."""
    for spelling in (file_name, PurePath(file_name).stem):
        with suppress(LimitError):
            yield from map(label_key, unique_labels([spelling]))
