"""Routes that list the history, show what an entry changed, and undo one."""

from collections import Counter
from functools import partial
from typing import Any

from fastapi import APIRouter

from graphtag.errors import NotFoundError
from graphtag.history import count_restored
from graphtag.library import Library
from graphtag.live_view import LiveView
from graphtag.names import count
from graphtag.results import Change, as_json
from graphtag.web.common import AppJobs, ChangeRequest, Json, Lib, Page, card, file_name, paged
from graphtag.web.outcomes import Entry, Outcome

routes = APIRouter(prefix="/api")


class UndoRequest(ChangeRequest):
    entry: Entry


@routes.get("/history")
def history(library: Lib) -> Any:
    """List the changes, newest first."""
    return as_json(library.history()[::-1])


@routes.get("/history/{id}")
def contents(library: Lib, id: str, page: Page = 0) -> Json:
    """Return what an entry changed: its rules, how often it made each edit, and a page of its songs."""
    view = LiveView(library)
    change = next((change for change in library.history() if str(change.id) == id), None)
    if change is None:
        raise NotFoundError("The history no longer has that change.")
    rules, edited = view.contents(change.id)
    shown, place = paged(edited, page)
    songs = view.songs_by_id([one.song for one in shown])
    totals = Counter(edit for one in edited for edit in one.edits)
    rows = [
        {
            "song": card(songs[one.song]) if one.song in songs else None,
            "file": one.path and file_name(one.path),
            "edits": as_json(one.edits),
            "restored": one.restored,
        }
        for one in shown
    ]
    edits = [as_json(edit) | {"count": number} for edit, number in totals.most_common()]
    return {"rules": rules, "totals": edits, "rows": rows} | place


@routes.post("/undo")
def undo(library: Lib, jobs: AppJobs, request: UndoRequest) -> Any:
    """Undo an entry. For a write that takes a job, so the reply is null and the outcome comes later."""
    change = _find(library, request.entry)
    if isinstance(change.id, str):
        return jobs.start("undo", partial(_undo_write, change), request.ticket)
    library.revert(change)
    return as_json(jobs.keep(request.ticket, Outcome(f"Undone: {change.summary}.", undone=request.entry)))


def _find(library: Library, entry: Entry) -> Change:
    for change in library.history():
        if Entry.of(change) == entry:
            return change
    raise NotFoundError(f"The history no longer has that change ({entry.summary}).")


def _undo_write(change: Change, library: Library) -> Outcome:
    """Undo a run, and say how many of its files were restored, also if it was stopped."""
    entry = Entry.of(change)
    try:
        edits = library.undo(change.id)
    except KeyboardInterrupt:
        left = f"The undo was stopped with {count(_find(library, entry).standing, 'file')} left."
        return Outcome(f"Partly undone: {change.summary}.", undone=entry, problems=[left])
    problems = {edit.path: edit.problem for edit in edits if edit.problem}
    restored = count_restored(edits)
    if not problems:
        return Outcome(f"Undone: {change.summary}. Restored {count(restored, 'file')}.", undone=entry)
    text = f"{'Partly undone' if restored else 'Not undone'}: {change.summary}."
    text += f" Restored {restored:,} of {count(restored + len(problems), 'file')}."
    return Outcome(text, undone=entry, problems=list(problems.values()))
