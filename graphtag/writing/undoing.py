"""Take a run of writes back."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from time import time_ns

from graphtag.errors import InputError, NotFoundError, WriteError
from graphtag.names import printable
from graphtag.results import FileEdit
from graphtag.scanning.records import reread
from graphtag.store import journal, writing
from graphtag.store.journal import Entry, State
from graphtag.workspace import Workspace
from graphtag.writing import changes
from graphtag.writing.changes import Change
from graphtag.writing.planning import catch_up, changed, holds

_BATCH = 100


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
    ws: Workspace, run: int, batch: Sequence[Entry], written: Collection[tuple[str, str]]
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
    entry: Entry, paths: Sequence[str], code_page: str, *, had_no_tag: bool
) -> tuple[FileEdit, State]:
    try:
        if not paths:
            raise WriteError(
                changes.unreadable(entry.path)
                or f"{printable(entry.path)} is gone. If it moved, ingest its folder and undo again."
            )
        with changes.refusing(entry.path):
            change = replace(Change.from_json(entry.change), adds_tag=had_no_tag)
        outcomes = [changes.revert(path, change, entry.undo_patch, code_page) for path in paths]
    except WriteError as error:
        return FileEdit(entry.song, entry.path, [], str(error)), "written"
    edits = list({edit.field: edit for outcome in outcomes for edit in outcome.restored}.values())
    if left := sorted({slot.rpartition("_")[2] for outcome in outcomes for slot in outcome.left}):
        problem = f"The {' and '.join(left)} of {printable(paths[0])} changed after the write, and was left."
        return FileEdit(entry.song, paths[0], edits, problem), "kept"
    return FileEdit(entry.song, paths[0], edits), "undone"
