"""One update: scan, guess, write to files if the owner wants that, and refresh the kept playlists."""

from collections.abc import Sequence
from datetime import date
from pathlib import Path

from graphtag.cache import digest
from graphtag.playlists import keeping
from graphtag.results import FileEdit, Ingested, RadioQuestion
from graphtag.results.updating import Updated
from graphtag.scanning.absence import is_away
from graphtag.scanning.ingest import ingest
from graphtag.store import library, playlists, sources
from graphtag.trust import permits
from graphtag.trust.sources import permitted
from graphtag.updating.files import stat
from graphtag.workspace import Workspace


def update(ws: Workspace) -> Updated:
    remembered = sources.remembered(ws.db)
    with ws.lock("update"):
        roots = [source.path for source in permitted(ws, remembered) if source.kind == "music"]
        away = [root for root in roots if not Path(root).is_file() and is_away(root)]
        # Songs on an absent drive are not scanned for, so they stay in their playlists.
        present = [root for root in roots if root not in away]
        scan = (
            _scan(ws, present) if present or not remembered else Ingested(songs=library.state(ws.db)["songs"])
        )
        labels = _label_stamp(ws)
        state, missing = ws.cache.get("update", "last") or (None, 0)
        if not scan.songs or (labels is not None and state == _state(ws, labels, away)):
            return Updated(scan, 0, 0, [], [], away, [])
        guessed = _guess(ws)
        written = _write(ws)
        if changed := [edit.path for edit in written if not edit.problem]:
            undisturbed = _label_stamp(ws) == labels
            _scan(ws, changed)  # Or the next update would report them as retagged.
            labels = _label_stamp(ws) if undisturbed else None
        refreshed, problems = keeping.refresh(ws, away)
        ws.cache.put("update", "last", (None if problems else _state(ws, labels, away), scan.missing))
    return Updated(scan, max(scan.missing - missing, 0), guessed, written, refreshed, away, problems)


def _scan(ws: Workspace, paths: Sequence[str]) -> Ingested:
    return ingest(ws, paths, [], tree_file=None, fields=None, encoder=None, jobs=None, scheduler=None)


def _label_stamp(ws: Workspace) -> int | None:
    return library.stamped_state(ws.db)[1]


def _state(ws: Workspace, labels: int | None, away: Sequence[str]) -> str:
    """Everything that the steps after the scan depend on.

    `labels` is read before those steps, so a label given meanwhile is not missed. They change no label.
    """
    kept = playlists.kept(ws.db)
    files = [stat(file) for one in kept for file in (*keeping.files_of(one), *keeping.inputs_of(one))]
    day = any(isinstance(one.question, RadioQuestion) for one in kept) and date.today()
    other_writes = library.state(ws.db)["unlabelling_writes"]
    return digest(labels, other_writes, ws.settings, stat(ws.folder / permits.FILE), away, files, day)


def _guess(ws: Workspace) -> int:
    from graphtag.inference.infer import renew

    return renew(ws)


def _write(ws: Workspace) -> list[FileEdit]:
    if not (ws.settings.update_writes and permits.check(ws.folder, "setting:update_writes")):
        return []
    from graphtag.writing.runs import write_new

    return write_new(ws)
