"""Store the journal: what graphtag wrote into audio files and playlists.

It serves to undo a write, and to recognise graphtag's own guesses when a source later shows them. A run is
all the writes of one command.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from time import time_ns
from typing import Any, Literal, NamedTuple, cast

from graphtag.names import decode_path, encode_path, label_key
from graphtag.results import Change, Run
from graphtag.store.connection import Runner, Transaction, cypher

# written: the change may be in the file.
# undone: it is not.
# kept: its undo had to leave a field as it was, so its guesses may remain.
State = Literal["written", "undone", "kept"]


class JournalEntry(NamedTuple):
    """One write to one file, with what is needed to undo it."""

    song: str
    path: str
    change: str
    undo_patch: bytes | None  # stored as `way_back`; format 1 has none
    copies: Sequence[str] = ()  # the song's other files at the time, as printable paths; `record` finds them


class WriteRecord(NamedTuple):
    """The guesses and labels that a file held from `since` to `until`, in nanoseconds."""

    tags: Sequence[str]
    genres: Sequence[str]
    bpm: Sequence[str]
    key: Sequence[str]
    album: Sequence[str]  # those of the genres that no song of the album had from a person
    since: int
    until: int | None
    own: bool  # The file is this song's, not that of another on its album.
    labels: Mapping[str, Mapping[str, Mapping[str, list[str]]]]  # by kind; see `provenance.labels_to_write`


class WrittenPlaylist(NamedTuple):
    """A playlist that graphtag wrote."""

    name: str
    songs: set[str]
    given: Mapping[str, set[str]]  # by a tag's key, the songs that had it from the owner at the time


def record(tx: Transaction, run: int, entries: Sequence[tuple[JournalEntry, Mapping[str, Any]]]) -> None:
    """Record writes, each with the guesses and labels that its file will hold."""
    time = datetime.now(UTC).isoformat(timespec="milliseconds")
    shared = {"run": run, "time": time, "since": time_ns(), "state": "written"}
    rows = [
        {**shared, **contents, **_key(entry), "way_back": entry.undo_patch} for entry, contents in entries
    ]
    tx.run(cypher("journal.record"), rows=rows)


def forget(tx: Transaction, run: int, entries: Sequence[JournalEntry]) -> None:
    """Delete writes that were recorded and then refused."""
    tx.run(cypher("journal.forget"), run=run, rows=list(map(_key, entries)))


def set_states(tx: Transaction, run: int, states: Sequence[tuple[JournalEntry, State]], time: int) -> None:
    """Set the states of a run's writes. `time` becomes the `until` of those that are undone."""
    rows = [_key(entry) | {"state": state} for entry, state in states]
    tx.run(cypher("journal.set_state"), run=run, rows=rows, time=time)


def added_after(db: Runner, after: str) -> tuple[list[str], str | None]:
    """Return the songs that were added after a time, and when the last of them was added."""
    (row,) = db.run(cypher("journal.added_after"), after=after)
    return row["ids"], row["last"]


def pass_on(tx: Transaction, recordings: Sequence[Sequence[str]], after: str) -> None:
    """Record written guesses for the later encodings of each recording that were added after a time."""
    if recordings:
        tx.run(cypher("journal.pass_on"), recordings=recordings, after=after)


def own_records(db: Runner, ids: Sequence[str]) -> dict[str, list[WriteRecord]]:
    """Return the records of writes to the songs' own files, for those songs that have any."""
    songs = db.collect(cypher("journal.own_records"), ids=ids)
    return {id: [_write_record(row, own=True) for row in rows] for id, rows in songs}


def records(db: Runner, ids: Sequence[str]) -> dict[str, list[WriteRecord]]:
    """Return the records of writes to the songs' own files, and to the other files of their albums."""
    if not ids:
        return {}
    by_song = own_records(db, ids)
    for query in ("journal.album_records", "journal.folder_records"):
        for songs, rows in db.collect(cypher(query), ids=ids):
            shared = [_write_record(row, own=False) for row in rows]
            for id in songs:
                by_song.setdefault(id, []).extend(shared)
    return by_song


def note_playlist(
    tx: Transaction, place: bytes, name: str, ids: Sequence[str], *, tags: Sequence[str], versions: int
) -> None:
    """Record a playlist that was written to `place`. Its records before the last `versions` become one.

    `tags` are those that have the playlist's name.
    """
    query = cypher("journal.note_playlist")
    tx.run(query, place=place, name=name, ids=ids, tags=tags, time=time_ns(), versions=versions)


def playlists(db: Runner) -> Iterator[WrittenPlaylist]:
    """Yield each recorded version of each playlist that graphtag wrote."""
    for name, ids, pairs in db.run(cypher("journal.playlists")):
        given: dict[str, set[str]] = {}
        for song, _, tag in (pair.partition(" ") for pair in pairs):
            given.setdefault(label_key(tag), set()).add(song)
        yield WrittenPlaylist(name, set(ids), given)


def runs(db: Runner) -> list[Run]:
    """Return the runs that wrote to any song that is still in the library, oldest first."""
    return [Run(*row) for row in db.run(cypher("journal.runs"), summary=Run.summary)]


def as_change(run: Run) -> Change:
    """Return a run as the history lists it."""
    return Change(f"w{run.run}", run.time, run.summary, run.files, not run.standing, run.standing)


def next_run(tx: Transaction) -> int:
    """Reserve the number of a new run."""
    return tx.number(cypher("journal.next_run"))


def last_rewrite(db: Runner, run: int) -> int | None:
    """Return the latest run, not undone, that has since written to any file of this one."""
    return cast(int | None, db.run(cypher("journal.last_rewrite"), run=run)[0]["run"])


def last_write_of_labels(db: Runner, ids: Sequence[str], since: int) -> int | None:
    """Return the latest run since a time, not undone, that wrote the owner's labels for any of the songs."""
    return cast(int | None, db.run(cypher("journal.last_write_of_labels"), ids=ids, since=since)[0]["run"])


def not_undone(db: Runner, run: int) -> list[JournalEntry]:
    """Return the writes of a run that have not been undone."""
    rows = db.run(cypher("journal.of_run"), run=run)
    return [JournalEntry(song, decode_path(path), *rest) for song, path, *rest in rows]


def writes(db: Runner, run: int) -> list[tuple[str, State, list[tuple[str, str]]]]:
    """Return each change that a run made, with its state, and the song and path of each file that got it."""
    rows = db.run(cypher("journal.writes"), run=run)
    return [(change, state, [(id, decode_path(path)) for id, path in files]) for change, state, files in rows]


def untagged_before(db: Runner, ids: Sequence[str]) -> set[str]:
    """Return the paths of the songs' files that had no tag until graphtag wrote one."""
    return {decode_path(row["path"]) for row in db.run(cypher("journal.untagged_before"), ids=ids)}


def _key(entry: JournalEntry) -> dict[str, object]:
    return {"song": entry.song, "path_bytes": encode_path(entry.path), "change": entry.change}


def _write_record(row: Sequence[Any], *, own: bool) -> WriteRecord:
    tags, genres, bpm, key, album, since, until, *rest = row  # Only a journalled write of its own has labels.
    labels = json.loads(rest[0]) if any(rest) else {}
    return WriteRecord(
        tags or (), genres or (), bpm or (), key or (), album or (), since or 0, until, own, labels
    )
