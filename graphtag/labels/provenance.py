"""Work out which of graphtag's writes to files and playlists a source can have copied for a song.

Other programs copy fields and playlists about, and drop graphtag's marks as they do. So the journal of writes
is compared with the time at which the source was saved. `statements` then sets the copies apart as echoes.
"""

import os
import time
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path, PurePath
from typing import Any, NamedTuple

from graphtag.errors import LimitError
from graphtag.keys import parse_bpm, parse_key
from graphtag.labels.resolve import holds_genre_field
from graphtag.labels.statements import WrittenNames, own_names
from graphtag.labels.vocabulary import COMMENT, FILE, Vocabulary, source_kind
from graphtag.loaders.labels import unique_labels
from graphtag.loaders.sources.listing import Statement
from graphtag.names import Kind, label_key, printable
from graphtag.results import Source
from graphtag.store import journal, labels
from graphtag.store.connection import Runner, Transaction
from graphtag.store.inputs import SongInputs
from graphtag.store.journal import WriteRecord

_PLAYLIST_VERSIONS, _PRINTED_PLAYLISTS = 5, 100  # how many are kept apart, of a file and of standard output
_MIN_SHARED_SONGS, _MIN_JACCARD = 3, 0.75  # for a playlist to count as a copy of another


class CopyPeriod(NamedTuple):
    """The times, in nanoseconds, between which a source may have copied its values from somewhere."""

    first: int
    last: int


def period_of_files(files: Sequence[Mapping[str, Any]]) -> CopyPeriod:
    """Return when a song's files got their fields. A library manager's copy of those may be of any age."""
    first = min(0 if file.get("managed") else file["mtime_ns"] for file in files)
    return CopyPeriod(first, max(max(file["mtime_ns"], file.get("ctime_ns") or 0) for file in files))


def period_of_source(source: Source) -> CopyPeriod:
    """Return when a label source got its values. A collection's copy of a field may be of any age."""
    path = Path(source.path)
    last = path.stat().st_mtime_ns if path.is_file() else time.time_ns()
    return CopyPeriod(0 if holds_genre_field(source.name) else last, last)


def written(records: Iterable[WriteRecord], kind: Kind, source: str, period: CopyPeriod) -> WrittenNames:
    """Return what a source can have copied from the writes to a song and to the rest of its album.

    Any source can repeat a guess. A label can only come back in a copy of the file's fields: in a table or
    a folder's name, a person has put it.
    """
    in_files = source in (FILE, COMMENT)
    guesses, originals = set[str](), dict[str, list[str]]()
    for record in sorted(records, key=lambda record: record.since):
        if record.until is not None and period.first >= record.until:
            continue
        if record.own:
            # A player's playlist can be named after a genre, and then gives it as a tag.
            guesses.update(getattr(record, kind), () if in_files else record.genres)
            for name, by_source in record.labels.get(kind, {}).items():
                originals[name] = by_source.get(source_kind(source), [])
                if originals[name]:  # It was a guess before, but the source has since given it itself.
                    guesses -= {guess for guess in guesses if label_key(guess) == label_key(name)}
        elif record.since <= period.last:  # Else the rest of the album has had the label all along.
            # Tag editors spread any field over an album. Other sources learn of that only for a new genre.
            if in_files:
                guesses.update(getattr(record, kind))
            elif kind == "genres":
                guesses.update(record.album)
    return WrittenNames(guesses, originals if in_files or holds_genre_field(source) else {})


def labels_to_write(
    song: SongInputs, names: Iterable[str], vocabulary: Vocabulary
) -> dict[str, dict[str, list[str]]]:
    """Return the labels that are new to a song's files, each with every source's own names for it.

    If the file has `Rap`, which is merged into Hip-Hop, that is `{"Hip-Hop": {"file": ["Rap"]}}`.
    """
    stated = [
        (source_kind(statement.source), name)
        for statement in song.words(vocabulary.kind)
        for name in own_names(statement, vocabulary)
    ]
    in_files = {label_key(name) for source, name in stated if source in (FILE, COMMENT)}
    new: dict[str, dict[str, list[str]]] = {name: {} for name in names if label_key(name) not in in_files}
    for source, name in stated:
        if (label := vocabulary.label(name)) in new:
            new[label].setdefault(source, []).append(name)
    return new


def guessed_numbers(db: Runner, ids: Sequence[str]) -> dict[str, set[tuple[str, float | str | None]]]:
    """Return, for the songs that have any, each `("bpm", 128.0)` and `("key", "Am")` that graphtag wrote.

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

    No song that it ever held is forgotten, since another program may show its copy at any later time. The
    last few versions are also kept apart, so that a copy under another name is recognised by its songs.
    """
    place = os.fsencode(path.absolute()) if path else b""
    name = printable(name or (path.name if path else ""))
    keys = _tag_keys(name)
    tags = [tag for tag in labels.nodes(tx, "tags") if label_key(tag) in keys]
    versions = _PLAYLIST_VERSIONS if path else _PRINTED_PLAYLISTS
    journal.note_playlist(tx, place, name, ids, tags=tags, versions=versions)


def own_playlists(db: Runner, statements: Mapping[str, Statement]) -> dict[str, set[str]]:
    """Return the tags that are playlists of graphtag's, each with the songs that graphtag put into it.

    A playlist is recognised by its name or by its songs. Songs that had the tag already are left out.
    """
    playlists = list(journal.playlists(db))
    if not playlists:
        return {}
    members, echoed = defaultdict[str, set[str]](set), dict[str, set[str]]()
    for song, statement in statements.items():
        for tag in statement.tags:
            members[tag].add(song)
    for name, ids, tagged_before in playlists:
        keys = _tag_keys(name)
        for tag, songs in members.items():
            if label_key(tag) in keys or _are_nearly_equal(songs, ids):
                echoed.setdefault(tag, set()).update(ids.difference(tagged_before.get(label_key(tag), ())))
    return echoed


def _are_nearly_equal(first: set[str], second: set[str]) -> bool:
    shared = len(first & second)
    return shared >= max(_MIN_SHARED_SONGS, _MIN_JACCARD * (len(first) + len(second) - shared))


def _tag_keys(file_name: str) -> set[str]:
    """Return the keys of the tags that a playlist's file name can become, with and without its ending."""
    keys = set[str]()
    for spelling in (file_name, PurePath(file_name).stem):
        with suppress(LimitError):  # It is too long to be a tag.
            keys.update(map(label_key, unique_labels([spelling])))
    return keys
