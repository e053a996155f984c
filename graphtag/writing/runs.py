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
from graphtag.store import inputs, journal
from graphtag.store.connection import Runner
from graphtag.workspace import Workspace
from graphtag.writing import changes
from graphtag.writing.changes import Prepared
from graphtag.writing.planning import Options, Planned, changed, holds, other_audio, plan, reread, style_of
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
    """Record the changes, then make them: a write that is cut off can still be undone."""
    done, ready = list[FileEdit](), list[tuple[journal.Entry, Prepared]]()
    code_page, outdated = ws.settings.tag_encoding, changed(one.file for one in batch)
    for edit, wish, _ in batch:
        try:
            if edit.path in outdated or not holds(edit.path, edit.id):
                raise WriteError(other_audio(edit.path))
            if one := changes.prepare(edit.path, wish, style, code_page):
                ready.append((journal.Entry(edit.id, edit.path, one.change.to_json(), one.way_back), one))
        except WriteError as error:
            done.append(replace(edit, problem=str(error)))
    if not ready:
        return done
    with ws.db.transaction() as tx:
        own = _own_labels(tx, batch, style) if style.own else {}
        journal.record(
            tx, run, [(entry, _guesses(one)._asdict() | own.get(entry.song, {})) for entry, one in ready]
        )
    refused = []
    for entry, one in ready:
        try:
            changes.apply(one)
            done.append(FileEdit(entry.song, entry.path, one.shown, run=run))
        except WriteError as error:
            done.append(FileEdit(entry.song, entry.path, one.shown, str(error)))
            refused.append(entry)
    if refused:
        with ws.db.transaction() as tx:
            journal.forget(tx, run, refused)
    reread(ws, [edit.path for edit in done if edit.run], news=False)
    return done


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
