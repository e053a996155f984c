"""Carry out a run of `write`, and undo one.

Each change goes into the journal just before its file is replaced, so a run that is cut off can be undone.
"""

import json
from collections.abc import Container, Sequence
from dataclasses import replace
from time import time_ns
from typing import Any

from graphtag import selection
from graphtag.errors import BlockedError, InputError, NotFoundError, WriteError
from graphtag.labels import provenance
from graphtag.labels.undo import undo as undo_labels
from graphtag.loaders.tags.fields import MARKER
from graphtag.loaders.tags.metadata import Guesses, parse_marker
from graphtag.names import KINDS, printable
from graphtag.results import FileEdit, Songs
from graphtag.scanning.records import reread
from graphtag.store import history, inputs, journal, writing
from graphtag.store.journal import JournalEntry, State
from graphtag.workspace import Workspace, log
from graphtag.writing import changes, planning
from graphtag.writing.changes import FileChange, PreparedChange
from graphtag.writing.planning import PlannedEdit, WriteOptions, changed_paths, holds_song
from graphtag.writing.targets import FieldStyle

_BATCH_SIZE = 100


def write(ws: Workspace, which: Songs | None, options: WriteOptions, *, apply: bool) -> list[FileEdit]:
    """Plan a write and, with `apply`, carry it out. Return the edits and refusals, sorted by path."""
    with ws.lock("ingest"):
        planned = planning.plan(ws, None if which is None else selection.select(ws, which), options)
        return carry_out(ws, planned, options) if apply else [entry.edit for entry in planned]


def carry_out(
    ws: Workspace, planned: Sequence[PlannedEdit], options: WriteOptions, run: int | None = None
) -> list[FileEdit]:
    """Make planned edits, as a new run or as more of an earlier one. The caller holds the lock "ingest"."""
    todo = [entry for entry in planned if not entry.edit.problem]
    results = [entry.edit for entry in planned if entry.edit.problem]
    if todo:
        with ws.db.transaction() as tx:
            run = run or journal.next_run(tx)
        style = planning.field_style(ws, options)
        for batch in ws.batches("Writing", todo, len(todo), _BATCH_SIZE):
            results += _write_batch(ws, run, batch, style)
    return sorted(results, key=lambda edit: edit.path)


def write_new(ws: Workspace, busy: Container[str] = ()) -> list[FileEdit]:
    """Write the confident guesses that were not written before, except into the `busy` files."""
    return write(ws, None, WriteOptions(unattended=True, busy=busy), apply=True)


def undo(ws: Workspace, which: int | str | None) -> list[FileEdit]:
    """Undo a run, given as 3 or "w3", or else the last. Return the edits and refusals, sorted by path."""
    with ws.lock("ingest"):
        undoable = [earlier.run for earlier in journal.runs(ws.db) if earlier.standing]
        run = next((n for n in reversed(undoable) if which is None or str(which) in (f"{n}", f"w{n}")), None)
        if run is None:
            named = "write" if which is None else f"run {which}"
            raise NotFoundError(f"There is no {named} left to undo. `graphtag undo --list` shows the runs.")
        if later := journal.last_rewrite(ws.db, run):
            raise BlockedError(
                f"Run w{run} cannot be undone: run w{later} has written to its files since. "
                f"Undo that first, with `graphtag undo w{later}`.",
                f"w{later}",
            )
        entries = journal.not_undone(ws.db, run)
        batches = ws.batches("Undoing", entries, len(entries), _BATCH_SIZE)
        results = [edit for batch in batches for edit in _undo_batch(ws, run, batch)]
        _undo_decisions(ws, run)
    return sorted(results, key=lambda edit: edit.path)


def _undo_decisions(ws: Workspace, run: int) -> None:
    """Undo the decisions that the owner made during a run of `fill`, unless a later change needs them."""
    if id := history.of_runs(ws.db).get(run):
        try:
            undo_labels(ws, id)
        except (InputError, NotFoundError) as error:
            log.warning("The genres that you gave in this run stay in the library. %s", error)


def _write_batch(ws: Workspace, run: int, batch: Sequence[PlannedEdit], style: FieldStyle) -> list[FileEdit]:
    results, code_page = [], ws.settings.tag_encoding
    outdated = changed_paths(entry.file for entry in batch)
    own = _own_labels(ws, batch, style) if style.writes_given else {}
    summary = {"summary": "Fill genres"} if style.fill else {}
    for edit, target, _ in batch:
        try:
            if edit.path in outdated or not holds_song(edit.path, edit.id):
                raise WriteError(planning.lost_song_message(edit.path))
            if prepared := changes.prepare(edit.path, target, style, code_page):
                _write_file(ws, run, edit, prepared, own.get(edit.path, {}) | summary)
                results.append(FileEdit(edit.id, edit.path, prepared.shown, run=run))
        except WriteError as error:
            results.append(replace(edit, problem=str(error)))
    reread(ws, [edit.path for edit in results if edit.run], news=False)
    return results


def _write_file(
    ws: Workspace, run: int, edit: FileEdit, prepared: PreparedChange, properties: dict[str, Any]
) -> None:
    """Apply a change and record it in the journal. If it is refused after all, delete the record."""
    recorded = []

    def record(patch: bytes) -> None:
        entry = JournalEntry(edit.id, edit.path, prepared.change.to_json(), patch)
        markers = (parse_marker(slot.after) for slot in prepared.change.edits if slot.field == MARKER)
        guesses = next(markers, None) or Guesses()
        with ws.db.transaction() as tx:
            journal.record(tx, run, [(entry, guesses._asdict() | properties)])
        recorded.append(entry)

    try:
        changes.apply(prepared, record)
    except WriteError:
        with ws.db.transaction() as tx:
            journal.forget(tx, run, recorded)
        raise


def _own_labels(ws: Workspace, batch: Sequence[PlannedEdit], style: FieldStyle) -> dict[str, dict[str, Any]]:
    """Return, for each file, what the journal keeps of the owner's labels that go into it."""
    batch = [entry for entry in batch if style.own or entry.target.has_given]
    songs, genres_in = inputs.of_songs(ws.db, {entry.edit.id for entry in batch}), planning.genre_reader(ws)
    properties = {}
    for edit, target, _ in batch:
        given = {kind: list(of_kind.given) for kind in KINDS if (of_kind := getattr(target, kind))}
        for one in edit.edits:
            if style.fill and (one.field, one.cause) == ("genre", "respelling"):  # It gets no other genre.
                listed = set(map(style.vocabularies["genres"].label, genres_in(one.after)))
                given["genres"] = [name for name in given["genres"] if name in listed]
        labels = {
            kind: provenance.labels_to_write(songs[edit.id], names, style.vocabularies[kind])
            for kind, names in given.items()
        }
        properties[edit.path] = {"own": True, "labels": json.dumps(labels)}
    return properties


def _undo_batch(ws: Workspace, run: int, batch: Sequence[JournalEntry]) -> list[FileEdit]:
    """Undo each write in the file where it was made, or wherever a scan has found that file since."""
    ids, started = sorted({entry.song for entry in batch}), time_ns()
    files = writing.files(ws.db, ids)
    planning.reread_retagged(ws, files)
    files = [file for file in files if holds_song(file.path, file.song)]
    had_no_tag, code_page = journal.untagged_before(ws.db, ids), ws.settings.tag_encoding
    edits, states = [], []
    for entry in batch:
        present = [file.path for file in files if file.song == entry.song]
        edit, state = _revert(entry, present, code_page, had_no_tag=entry.path in had_no_tag)
        edits.append(replace(edit, run=run))
        states.append((entry, state))
    with ws.db.transaction() as tx:
        journal.set_states(tx, run, states, started)
    reread(ws, changed_paths(files), news=False)
    return edits


def _current_paths(entry: JournalEntry, present: Sequence[str]) -> list[str]:
    """Return where a written file is now, given its song's `present` files.

    Only a file that the song did not have at the write can be that file, moved. If one of the song's other
    files has gone too, a new file may as well be that one, so it must have the bytes that were written.
    """
    if holds_song(entry.path, entry.song):
        return [entry.path]
    new = [path for path in present if printable(path) not in entry.copies]
    if set(entry.copies) <= set(map(printable, present)):
        return new
    return [path for path in new if changes.is_as_written(path, entry.undo_patch)][:1]


def _revert(
    entry: JournalEntry, present: Sequence[str], code_page: str, *, had_no_tag: bool
) -> tuple[FileEdit, State]:
    """Revert a write, given its song's `present` files. Return what was done, and the write's new state."""
    try:
        if not (paths := _current_paths(entry, present)):
            raise WriteError(
                changes.read_error(entry.path)
                or f"{printable(entry.path)} is gone. If it moved, ingest its folder and undo again."
            )
        with changes.as_write_error(entry.path):
            change = replace(FileChange.from_json(entry.change), adds_tag=had_no_tag)
        outcomes = [changes.revert(path, change, entry.undo_patch, code_page) for path in paths]
    except WriteError as error:
        return FileEdit(entry.song, entry.path, [], str(error)), "written"
    edits = list({edit.field: edit for outcome in outcomes for edit in outcome.restored}.values())
    if left := sorted({slot.rpartition("_")[2] for outcome in outcomes for slot in outcome.left}):
        problem = (
            f"The {' and '.join(left)} of {printable(paths[0])} changed after the write, so it was not "
            "restored."
        )
        return FileEdit(entry.song, paths[0], edits, problem), "kept"
    return FileEdit(entry.song, paths[0], edits), "undone"
