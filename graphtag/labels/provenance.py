"""Whether a label or number came from graphtag itself, by way of a file, a player or a playlist.

There is one rule. A value that a source starts to give a song is a *copy* if graphtag wrote it as a guess
for that song or for another of its album, or if it names a playlist that graphtag made. A copy is noted in
the source's statement and gives no label, so it stays a copy for as long as the source repeats it.
"""

import os
import re
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path, PurePath
from typing import Any, NamedTuple

from graphtag.errors import LimitError
from graphtag.keys import parse_bpm, parse_key
from graphtag.kinds import KINDS, Kind
from graphtag.labels.vocabulary import Spellings
from graphtag.loaders.labels import unique_labels
from graphtag.names import label_key, printable
from graphtag.results import Said, Source
from graphtag.store import files, journal, labels
from graphtag.store.connection import Runner, Transaction
from graphtag.store.journal import Record
from graphtag.store.sources import Revision, Statement
from graphtag.workspace import log

_SOURCES_WITHOUT_MEMORY = ("table", "playlists", "genre-folders", "tag-folders")
_JOINERS = re.compile("[/,;|]")  # what programs put between the values of a field
_PLAYLIST_VERSIONS, _PRINTED_PLAYLISTS = 5, 100
_PLAYLIST_DAYS = 365
_MIN_SHARED_SONGS, _MIN_SHARED_PART = 3, 0.75
_BATCH = 5000
Node = Mapping[str, Any]


class Saved(NamedTuple):
    """Between which times, in nanoseconds, a source may have taken its values from somewhere."""

    first: int
    last: int
    in_files: bool = False  # The source is the song's own fields.


def of_files(tx: Transaction, songs: Sequence[Node], revisions: Iterable[Revision]) -> list[Revision]:
    """Revisions of what the songs' files say, with their copies marked. `songs` are `files.of_songs`."""
    revised = _with_copies(tx, list(revisions), _saved_files(songs), {})
    copies = {(r.song, kind, label_key(name)) for r in revised for kind, name in r.copies}
    marked = {
        (song["id"], kind, label_key(name))
        for song in (songs if copies else ())
        for file in song["files"]
        for kind in KINDS
        for name in file.get(f"guessed_{kind}", ())
    }
    _say("audio files", len(copies - marked))
    return revised


def of_source(
    tx: Transaction, source: Source, statements: Mapping[str, Statement], revisions: Sequence[Revision]
) -> list[Revision]:
    """Revisions of a table, playlist, folder or collection, with their copies marked.

    `statements` are all that the source says now, by which a renamed playlist is known.
    """
    path, now = Path(source.path), time.time_ns()
    last = path.stat().st_mtime_ns if path.is_file() else now
    saved = Saved(last if source.kind in _SOURCES_WITHOUT_MEMORY else 0, last)
    playlists = _playlists(tx, statements) if any(r.added("tags") for r in revisions) else {}
    revised = [
        revision
        for start in range(0, len(revisions), _BATCH)
        for revision in _with_copies(tx, revisions[start : start + _BATCH], lambda _: saved, playlists)
    ]
    _say(printable(path.name), sum(len(revision.copies) for revision in revised))
    return revised


def withdraw_copies(tx: Transaction, ids: Sequence[str], sources: Collection[str]) -> None:
    """Apply the rule again to new songs, whose albums and other encodings are known only after a scan."""
    records = journal.records(tx, ids)
    saved = _saved_files(files.of_songs(tx, list(records)))
    for kind in KINDS if records else ():
        found = labels.of_songs(tx, kind, list(records))
        theirs = [label for label in found if label.source in sources]
        judge = _Judge(tx, kind, [label for label in found if label.source not in sources])
        copies = [
            label
            for label in theirs
            if judge.copies(
                label.song, label.name, label.source, _guesses(records[label.song], kind, saved(label.song))
            )
        ]
        if copies:
            labels.withdraw(tx, kind, copies)
            labels.sweep(tx, kind)
            _say("audio files", len(copies))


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
    tags = [tag for tag in labels.names(tx, "tags") if label_key(tag) in keys]
    versions = _PLAYLIST_VERSIONS if path else _PRINTED_PLAYLISTS
    journal.note_playlist(tx, place, name, ids, tags=tags, versions=versions)
    before = time.time_ns() - _PLAYLIST_DAYS * 86_400 * 10**9
    gone = [old for old in journal.old_playlists(tx, before) if not os.path.exists(old)]  # noqa: PTH110
    if gone:
        journal.forget_playlists(tx, gone, before)


def _with_copies(
    tx: Transaction,
    revisions: Sequence[Revision],
    saved: Callable[[str], Saved],
    playlists: Mapping[str, Collection[str]],
) -> list[Revision]:
    growing = sorted({r.song for r in revisions if r.old != r.new and (r.new.tags or r.new.genres)})
    records = journal.records(tx, growing)
    suspects = [id for id in growing if id in records or playlists]
    if not suspects:
        return list(revisions)
    judges = [_Judge(tx, kind, labels.of_songs(tx, kind, suspects)) for kind in KINDS]

    def copies(revision: Revision) -> Iterator[tuple[Kind, str]]:
        song = revision.song
        for judge in judges:
            guesses = _guesses(records[song], judge.kind, saved(song)) if song in records else set()
            for value in revision.added(judge.kind):
                listed = judge.kind == "tags" and song in playlists.get(value, ())
                for name in judge.copies(song, value, revision.source, {value} if listed else guesses):
                    yield judge.kind, name

    return [r._replace(copies=tuple(copies(r))) if r.old != r.new else r for r in revisions]


def _saved_files(songs: Sequence[Node]) -> Callable[[str], Saved]:
    by_song = {song["id"]: song["files"] for song in songs}

    def saved(song: str) -> Saved:
        current = [file for file in by_song[song] if file["state"] != "moved"]
        first = min((0 if file.get("managed") else file["mtime_ns"] for file in current), default=0)
        last = max((max(file["mtime_ns"], file.get("ctime_ns") or 0) for file in current), default=0)
        return Saved(first, last, in_files=True)

    return saved


def _guesses(records: Iterable[Record], kind: Kind, saved: Saved) -> set[str]:
    """The guesses that a source can have copied for a song."""
    found: set[str] = set()
    for record in records:
        if record.until is not None and saved.first >= record.until:
            continue
        if record.own:
            # A player's playlist can be named after a genre, and then gives it as a tag.
            found.update(getattr(record, kind), () if saved.in_files else record.genres)
        elif record.since <= saved.last:  # Else the rest of the album has had the label all along.
            # Tag editors spread any field over an album. Other sources learn of that only for a new genre.
            found.update(
                getattr(record, kind) if saved.in_files else record.album if kind == "genres" else ()
            )
    return found


class _Judge:
    """Compares names with guesses, in whatever spelling and however a program has joined or split them."""

    def __init__(self, db: Runner, kind: Kind, given: Iterable[Said]) -> None:
        self.kind = kind
        spellings = Spellings.stored(db, kind)
        self._read, self._identity = cache(spellings.read), cache(spellings.identity)
        self._given: dict[str, set[str]] = {}
        for label in given:
            if not label.rejected:
                self._given.setdefault(label.song, set()).add(label.name)

    def copies(self, song: str, value: str, source: str, guesses: Collection[str]) -> list[str]:
        """The names in a source's value that repeat a guess. A label that the song has is no copy."""
        if not guesses:
            return []
        given = self._given.get(song, set())
        parts = {part for guess in guesses for part in (guess, *_JOINERS.split(guess)) if part.strip()}
        guessed = set(map(self._identity, parts))
        return [
            name
            for name in self._read(value, source)
            if self._identity(name) not in given
            and (self._identity(name) in guessed or any(_is_glued(t, parts, given) for t in (name, value)))
        ]


def _is_glued(text: str, guesses: Collection[str], given: Collection[str]) -> bool:
    """Whether the text is only guesses and the song's labels in a row, as in `Deep House Tech House`."""
    rest = key = label_key(text)
    for part in sorted(map(label_key, (*guesses, *given)), key=len, reverse=True):
        rest = rest.replace(part, "")
    return not _JOINERS.sub("", rest) and any(label_key(guess) in key for guess in guesses)


def _playlists(db: Runner, statements: Mapping[str, Statement]) -> dict[str, set[str]]:
    """The tags that stand for playlists of graphtag's, by name or by content, with the songs put in those."""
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


def _say(where: str, copies: int) -> None:
    if copies:
        log.warning(
            "Labels in %s that repeat graphtag's own guesses or playlists were not taken as yours "
            "(%d in all). `graphtag label accept` or `graphtag label add` makes them so.",
            *(where, copies),
        )
