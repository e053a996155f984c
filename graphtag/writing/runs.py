"""Put labels into the audio files, with a journal from which a run can be undone."""

import json
from collections.abc import Container, Sequence
from dataclasses import replace
from typing import Any

from graphtag.errors import WriteError
from graphtag.kinds import KINDS
from graphtag.labels import provenance
from graphtag.labels.recording import notice_hand_edits
from graphtag.loaders.tags.fields import MARKER
from graphtag.loaders.tags.marker import Guesses, parse_marker
from graphtag.results import FileEdit, Songs
from graphtag.scanning.records import reread
from graphtag.store import inputs, journal
from graphtag.store.connection import Runner
from graphtag.workspace import Workspace
from graphtag.writing import changes
from graphtag.writing.changes import Prepared
from graphtag.writing.planning import Options, Planned, changed, holds, other_audio, plan, style_of
from graphtag.writing.wishes import Style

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


def _write_batch(ws: Workspace, run: int, batch: Sequence[Planned], style: Style) -> list[FileEdit]:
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
        entry = journal.Entry(edit.id, edit.path, prepared.change.to_json(), patch)
        with ws.db.transaction() as tx:
            journal.record(tx, run, [(entry, _guesses(prepared)._asdict() | own)])
        recorded.append(entry)

    try:
        changes.apply(prepared, record)
    except WriteError:
        with ws.db.transaction() as tx:
            journal.forget(tx, run, recorded)
        raise


def _own_labels(db: Runner, batch: Sequence[Planned], style: Style) -> dict[str, dict[str, Any]]:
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
