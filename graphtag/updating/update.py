"""One update: scan, guess, write to files if the owner wants that, and refresh the kept playlists."""

from collections.abc import Sequence
from datetime import date
from pathlib import Path

from graphtag import trust
from graphtag.cache import digest
from graphtag.kinds import KINDS
from graphtag.labels.snapshot import label_snapshot
from graphtag.playlists import refreshing
from graphtag.results import FileEdit, Ingested, RadioQuestion, Updated
from graphtag.scanning.absence import is_away
from graphtag.scanning.ingest import ingest
from graphtag.store import library, playlists, sources
from graphtag.updating.files import Busy, stat
from graphtag.workspace import Workspace


def update(ws: Workspace) -> Updated:
    require_trust(ws)
    remembered = sources.remembered(ws.db)
    with ws.lock("update"):
        roots = [source.path for source in remembered if source.kind == "music"]
        away = [root for root in roots if not Path(root).is_file() and is_away(root)]
        # Songs on an absent drive are not scanned for, so they stay in their playlists.
        present = [root for root in roots if root not in away]
        scan = (
            _scan(ws, present) if present or not remembered else Ingested(songs=library.state(ws.db)["songs"])
        )
        state = ws.cache.get("update", "last")
        if not scan.songs or (state and state == _state(ws, away)):
            return Updated(scan, scan.newly_missing, 0, [], [], away, [])
        inputs = _songs_and_labels(ws)
        guessed, (written, waiting) = _guess(ws), _write(ws)
        refreshed, problems = refreshing.refresh(ws, away)
        state = _state(ws, away)
        # Another command may have changed the inputs.
        finished = not problems and not waiting and inputs == _songs_and_labels(ws)
        ws.cache.put("update", "last", state if finished else None)
    return Updated(scan, scan.newly_missing, guessed, written, refreshed, away, problems, waiting)


def require_trust(ws: Workspace) -> None:
    """Refuse an untrusted library, since an update does only what the library itself says."""
    trust.require(ws.folder, "scan the folders or write the files that it remembers")


def _scan(ws: Workspace, paths: Sequence[str]) -> Ingested:
    return ingest(ws, paths, [], tree_file=None, fields=None, encoder=None, jobs=None, scheduler=None)


def _songs_and_labels(ws: Workspace) -> list[str]:
    return [
        digest(library.songs_version(library.state(ws.db))),
        *(label_snapshot(ws, kind).key for kind in KINDS),
    ]


def _state(ws: Workspace, away: Sequence[str]) -> str | None:
    """Changes with all that the steps after the scan depend on. None while another command is writing."""
    kept = playlists.kept(ws.db)
    files = [stat(file) for one in kept for file in (*refreshing.files_of(one), *refreshing.inputs_of(one))]
    day = any(isinstance(one.question, RadioQuestion) for one in kept) and date.today()
    state, stamp = library.stamped_state(ws.db)
    if stamp is None:
        return None
    return digest(stamp, state["writes"], ws.settings, away, files, day)


def _guess(ws: Workspace) -> int:
    from graphtag.inference.infer import renew

    return renew(ws)


def _write(ws: Workspace) -> tuple[list[FileEdit], list[str]]:
    """Write new guesses if the owner wants that. Returns the edits, and the files that are left for later."""
    if not ws.settings.update_writes:
        return [], []
    from graphtag.writing.runs import write_new

    busy = Busy()
    return write_new(ws, busy), sorted(busy.met)
