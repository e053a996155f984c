"""Puts labels into the audio files, with a journal, and takes such a run back."""

import json
from collections.abc import Collection, Container, Sequence
from dataclasses import replace
from time import time_ns
from typing import Any

from graphtag.errors import InputError, NotFoundError, WriteError
from graphtag.labels import provenance
from graphtag.labels.recording import notice_hand_edits
from graphtag.loaders.tags.fields import MARKER
from graphtag.loaders.tags.metadata import Guesses, parse_marker
from graphtag.names import KINDS, printable
from graphtag.results import FileEdit, Songs
from graphtag.scanning.records import reread
from graphtag.store import inputs, journal, writing
from graphtag.store.connection import Runner
from graphtag.store.journal import JournalEntry, State
from graphtag.workspace import Workspace
from graphtag.writing import changes
from graphtag.writing.changes import FileChange, Prepared
from graphtag.writing.planning import Options, Planned, catch_up, changed, holds, other_audio, plan, style_of
from graphtag.writing.targets import FieldStyle

# Put labels into the audio files, with a journal from which a run can be undone.

_BATCH = 100


def write(ws: Workspace, which: Songs | None, options: Options, *, apply: bool) -> list[FileEdit]:
    with ws.lock("ingest"):
        notice_hand_edits(ws)
        planned = plan(ws, which, options)
        todo = [one for one in planned if apply and not one.edit.problem]
        if not todo:
            return [one.edit for one in planned]
        done = [one.edit for one in planned if one.edit.problem]
        with ws.db.transaction() as tx:
            run = journal.next_run(tx)
        style = style_of(ws, options)
        for batch in ws.batches("Writing", todo, len(todo), _BATCH):
            done += _write_batch(ws, run, batch, style)
    return sorted(done, key=lambda edit: edit.path)


def write_new(ws: Workspace, busy: Container[str] = ()) -> list[FileEdit]:
    """Write the confident guesses that were not written before, as the owner's player wants them."""
    return write(ws, None, Options(unattended=True, busy=busy), apply=True)


def _write_batch(ws: Workspace, run: int, batch: Sequence[Planned], style: FieldStyle) -> list[FileEdit]:
    done, code_page, outdated = [], ws.settings.tag_encoding, changed(one.file for one in batch)
    own = _own_labels(ws.db, batch, style) if style.own else {}
    for edit, wish, _ in batch:
        try:
            if edit.path in outdated or not holds(edit.path, edit.id):
                raise WriteError(other_audio(edit.path))
            if prepared := changes.prepare(edit.path, wish, style, code_page):
                _write_file(ws, run, edit, prepared, own.get(edit.id, {}))
                done.append(FileEdit(edit.id, edit.path, prepared.shown, run=run))
        except WriteError as error:
            done.append(replace(edit, problem=str(error)))
    reread(ws, [edit.path for edit in done if edit.run], news=False)
    return done


def _write_file(ws: Workspace, run: int, edit: FileEdit, prepared: Prepared, own: dict[str, Any]) -> None:
    """Record a change just before it is made, so that a run that is cut off can still be undone."""
    recorded = []

    def record(patch: bytes) -> None:
        entry = journal.JournalEntry(edit.id, edit.path, prepared.change.to_json(), patch)
        with ws.db.transaction() as tx:
            journal.record(tx, run, [(entry, _guesses(prepared)._asdict() | own)])
        recorded.append(entry)

    try:
        changes.apply(prepared, record)
    except WriteError:
        with ws.db.transaction() as tx:
            journal.forget(tx, run, recorded)
        raise


def _own_labels(db: Runner, batch: Sequence[Planned], style: FieldStyle) -> dict[str, dict[str, Any]]:
    """Return, for each song, what the journal keeps of the owner's labels that go into its files."""
    songs, found = inputs.of_songs(db, {one.edit.id for one in batch}), {}
    for edit, wish, _ in batch:
        labels = {
            kind: provenance.labels_to_write(songs[edit.id], wanted.given, style.vocabularies[kind])
            for kind in KINDS
            if (wanted := getattr(wish, kind))
        }
        found[edit.id] = {"own": True, "labels": json.dumps(labels)}
    return found


def _guesses(prepared: Prepared) -> Guesses:
    marks = (parse_marker(edit.after) for edit in prepared.change.edits if edit.field == MARKER)
    return next(marks, None) or Guesses()


# Take a run of writes back.


def undo(ws: Workspace, run: int | None) -> list[FileEdit]:
    with ws.lock("ingest"):
        standing = [earlier.run for earlier in journal.runs(ws.db) if earlier.standing]
        if not standing or run not in (None, *standing):
            which = "write" if run is None else f"run {run}"
            raise NotFoundError(f"There is no {which} left to undo. `graphtag undo --list` shows the runs.")
        run = standing[-1] if run is None else run
        if later := journal.last_rewrite(ws.db, run):
            raise InputError(
                f"Run {run} cannot be undone: run {later} has written to its files since. "
                f"Undo that first, with `graphtag undo {later}`."
            )
        entries = journal.standing(ws.db, run)
        written = {(entry.song, entry.path) for entry in entries}
        batches = ws.batches("Undoing", entries, len(entries), _BATCH)
        done = [edit for batch in batches for edit in _undo_batch(ws, run, batch, written)]
    return sorted(done, key=lambda edit: edit.path)


def _undo_batch(
    ws: Workspace, run: int, batch: Sequence[JournalEntry], written: Collection[tuple[str, str]]
) -> list[FileEdit]:
    """Each write is undone in the file where it was made, or wherever a scan has found its song since."""
    ids, started = sorted({entry.song for entry in batch}), time_ns()
    files = writing.files(ws.db, ids)
    catch_up(ws, files)
    files = [file for file in files if holds(file.path, file.song)]
    untagged, code_page = journal.tagged_first(ws.db, ids), ws.settings.tag_encoding
    outcomes = []
    for entry in batch:
        elsewhere = [f.path for f in files if f.song == entry.song and (f.song, f.path) not in written]
        paths = [entry.path] if holds(entry.path, entry.song) else elsewhere
        outcomes.append(_revert(entry, paths, code_page, had_no_tag=entry.path in untagged))
    with ws.db.transaction() as tx:
        journal.set_states(
            tx, run, [(e, state) for e, (_, state) in zip(batch, outcomes, strict=True)], started
        )
    reread(ws, changed(files), news=False)
    return [replace(edit, run=run) for edit, _ in outcomes]


def _revert(
    entry: JournalEntry, paths: Sequence[str], code_page: str, *, had_no_tag: bool
) -> tuple[FileEdit, State]:
    try:
        if not paths:
            raise WriteError(
                changes.unreadable(entry.path)
                or f"{printable(entry.path)} is gone. If it moved, ingest its folder and undo again."
            )
        with changes.refusing(entry.path):
            change = replace(FileChange.from_json(entry.change), adds_tag=had_no_tag)
        outcomes = [changes.revert(path, change, entry.undo_patch, code_page) for path in paths]
    except WriteError as error:
        return FileEdit(entry.song, entry.path, [], str(error)), "written"
    edits = list({edit.field: edit for outcome in outcomes for edit in outcome.restored}.values())
    if left := sorted({slot.rpartition("_")[2] for outcome in outcomes for slot in outcome.left}):
        problem = f"The {' and '.join(left)} of {printable(paths[0])} changed after the write, and was left."
        return FileEdit(entry.song, paths[0], edits, problem), "kept"
    return FileEdit(entry.song, paths[0], edits), "undone"
