"""Put labels into the audio files, with a journal from which a run can be undone."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any, Literal

from graphtag import selection
from graphtag.errors import GraphtagError, NotFoundError, WriteError, one_of
from graphtag.kinds import KINDS, Kind
from graphtag.labels.snapshot import closure, label_snapshot
from graphtag.loaders.audio.identity import audio_id, full_digest
from graphtag.loaders.scan import File
from graphtag.loaders.tags.marker import Guesses, parse_marker
from graphtag.names import printable
from graphtag.results import Details, FieldEdit, FileEdit, Songs
from graphtag.scanning.absence import is_unchanged
from graphtag.search import overview
from graphtag.store import files, guesses, journal, songs
from graphtag.workspace import Workspace, log
from graphtag.writing import changes
from graphtag.writing.changes import Change, Value

_SHOWN = ("genre", "mood", "comment")
_BATCH = 200
Planned = tuple[FileEdit, Change | None]


@dataclass(frozen=True)
class Wishes:
    kinds: Sequence[Kind]
    own: bool
    tags_to: Literal["mood", "comment"]
    replace: bool

    def __post_init__(self) -> None:
        one_of("tags_to", self.tags_to, ("mood", "comment"))
        for kind in self.kinds:
            one_of("kind", kind, KINDS)


def write(ws: Workspace, which: Songs | None, wishes: Wishes, *, apply: bool) -> list[FileEdit]:
    ids = songs.ids(ws.db) if which is None else selection.select(ws, which)
    if not wishes.own:
        ids = sorted({id for kind in wishes.kinds for id in guesses.confident(ws.db, kind)}.intersection(ids))
    done: list[FileEdit] = []
    stale = 0
    with ws.lock("ingest"):
        run = max((earlier.run for earlier in journal.runs(ws.db)), default=0) + 1
        for batch in ws.batches("Writing" if apply else "Planning", ids, len(ids), _BATCH):
            found = overview.details(ws, batch)
            stale += sum(any(g.stale and g.confident for g in one.guesses) for one in found)
            planned = list(_plan(ws, found, wishes))
            done += _apply(ws, run, planned) if apply else [edit for edit, _ in planned]
    if stale:
        log.warning("The stale guesses of %d songs were left out. Renew them: graphtag infer --all", stale)
    return sorted(done, key=lambda edit: edit.path)


def undo(ws: Workspace, run: int | None) -> list[FileEdit]:
    with ws.lock("ingest"):
        standing = [earlier.run for earlier in journal.runs(ws.db) if earlier.standing]
        if not standing or run not in (None, *standing):
            raise NotFoundError("There is no such write left to undo. `graphtag undo --list` shows the runs.")
        run = run or standing[-1]
        entries, done = journal.standing(ws.db, run), []
        written = {(entry.song, entry.path) for entry in entries}
        for batch in ws.batches("Undoing", entries, len(entries), _BATCH):
            held = {song["id"]: song["files"] for song in files.of_songs(ws.db, [e.song for e in batch])}
            outcomes = [_revert(entry, held[entry.song], written) for entry in batch]
            states = [(entry, state) for entry, (_, state) in zip(batch, outcomes, strict=True)]
            with ws.db.transaction(labels_untouched=True) as tx:
                journal.set_states(tx, run, states)
            done += [replace(edit, run=run) for edit, _ in outcomes]
    return sorted(done, key=lambda edit: edit.path)


def _plan(ws: Workspace, found: Sequence[Details], wishes: Wishes) -> Iterator[Planned]:
    tree, separators = label_snapshot(ws, "genres").tree, ws.settings.separators
    wanted = {one.song.id: {kind: _values(one, kind, wishes, tree) for kind in KINDS} for one in found}
    for song in files.of_songs(ws.db, [id for id, values in wanted.items() if any(values.values())]):
        id, values = song["id"], wanted[song["id"]]
        for file in (file for file in song["files"] if file["state"] == "present"):
            path = file["path"]
            try:
                if not is_unchanged(File(path, file["size"], file["mtime_ns"])) and not _holds(path, id):
                    raise WriteError(
                        f"{printable(path)} is gone or holds other audio now. Run `graphtag ingest`."
                    )
                change = changes.plan(
                    path,
                    genres=values["genres"],
                    tags=values["tags"],
                    tags_to=wishes.tags_to,
                    replace=wishes.replace,
                    separators=separators,
                )
            except WriteError as error:
                yield FileEdit(id, path, [], str(error)), None
            else:
                if change:
                    edits = [FieldEdit(e.field, e.before, e.after) for e in change.edits if e.field in _SHOWN]
                    yield FileEdit(id, path, edits), change


def _values(song: Details, kind: Kind, wishes: Wishes, tree: Mapping[str, Sequence[str]]) -> list[Value]:
    """The owner's labels if asked for, and for a song with none the most specific confident guesses."""
    if kind not in wishes.kinds:
        return []
    denied = {said.name for said in song.labels if said.kind == kind and said.rejected}
    if given := [said.name for said in song.labels if said.kind == kind and said.name not in denied]:
        return [Value(name, guessed=False) for name in dict.fromkeys(given) if wishes.own]
    guessed = [g.name for g in song.guesses if g.kind == kind and g.confident and not g.stale]
    above = closure([p for name in guessed for p in tree.get(name, ())], tree) if kind == "genres" else set()
    return [Value(name, guessed=True) for name in guessed if name not in above | denied]


def _apply(ws: Workspace, run: int, planned: Sequence[Planned]) -> list[FileEdit]:
    """Record the changes, then make them: a write that is cut off can still be undone."""
    entries = {edit.path: _entry(edit, change) for edit, change in planned if change}
    if entries:
        with ws.db.transaction(labels_untouched=True) as tx:
            journal.record(
                tx, run, datetime.now(UTC).isoformat(timespec="milliseconds"), list(entries.values())
            )
    done, refused = [], list[tuple[journal.Entry, journal.State]]()
    for edit, change in planned:
        try:
            if change:
                changes.apply(edit.path, change)
            done.append(replace(edit, run=run) if change else edit)
        except WriteError as error:
            done.append(replace(edit, problem=str(error)))
            refused.append((entries[edit.path], "undone"))
    if refused:
        with ws.db.transaction(labels_untouched=True) as tx:
            journal.set_states(tx, run, refused)
    return done


def _entry(edit: FileEdit, change: Change) -> journal.Entry:
    marks = (parse_marker(one.after) for one in change.edits if one.field == changes.MARKER)
    guessed = next(marks, None) or Guesses()
    return journal.Entry(edit.id, edit.path, change.to_json(), guessed.tags, guessed.genres)


def _revert(
    entry: journal.Entry, held: Sequence[Mapping[str, Any]], written: set[tuple[str, str]]
) -> tuple[FileEdit, journal.State]:
    """Undo one write, in the file where it was made or wherever a scan has found its song since."""
    change = Change.from_json(entry.change)
    elsewhere = [
        f["path"] for f in held if f["state"] == "present" and (entry.song, f["path"]) not in written
    ]
    paths = (
        [entry.path] if _holds(entry.path, entry.song) else [p for p in elsewhere if _holds(p, entry.song)]
    )
    try:
        if not paths:
            raise WriteError(
                f"{printable(entry.path)} is gone. If it moved, ingest its folder and undo again."
            )
        outcomes = [changes.revert(path, change) for path in paths]
    except WriteError as error:
        return FileEdit(entry.song, entry.path, [], str(error)), "written"
    restored = {field for outcome in outcomes for field in outcome.restored}
    edits = [FieldEdit(e.field, e.after, e.before) for e in change.edits if e.field in restored & set(_SHOWN)]
    if left := sorted({field.removeprefix("info_") for outcome in outcomes for field in outcome.left}):
        problem = f"The {' and '.join(left)} of {printable(paths[0])} changed after the write, and was left."
        return FileEdit(entry.song, paths[0], edits, problem), "kept"
    return FileEdit(entry.song, paths[0], edits), "undone"


def _holds(path: str, song: str) -> bool:
    try:
        return audio_id(path) == song or full_digest(path).startswith(song)
    except GraphtagError:
        return False
