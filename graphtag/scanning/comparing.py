"""How the files that a scan found differ from those that the graph knows."""

import os
from collections.abc import Collection, Mapping, Sequence

from graphtag.labels.sync import sync_songs
from graphtag.loaders.scan import File, Scan, prefixes
from graphtag.results import Source
from graphtag.scanning.absence import Absence, is_away
from graphtag.scanning.records import context
from graphtag.settings import Settings
from graphtag.store import files, sources
from graphtag.workspace import Workspace

Stamps = Mapping[str, files.Stamp]
_BATCH = 2000


def to_read(found: Scan, stamps: Stamps, outdated: Collection[str], settings: Settings) -> list[File]:
    """The files that are new or changed, were lost or unreadable, or hold a song to analyse again."""
    contexts = {sheets: context(sheets, settings) for sheets in {file.sheets for file in found.files}}

    def is_current(file: File, stamp: files.Stamp) -> bool:
        recorded = stamp.size, stamp.mtime_ns, stamp.ctime_ns, stamp.context
        if recorded != (file.size, file.mtime_ns, file.ctime_ns, contexts[file.sheets]):
            return False
        if stamp.state != "present":
            return stamp.state in ("failed", "video")
        return bool(stamp.songs) and not (outdated and any(id in outdated for id in stamp.songs))

    return [
        file for file in found.files if file.path not in stamps or not is_current(file, stamps[file.path])
    ]


def mark_lost(ws: Workspace, roots: Sequence[str], unmet: Stamps, absence: Absence) -> dict[str, files.State]:
    """Mark those of the known files that the scan should have met and did not. Nothing is removed."""
    inside = prefixes(roots)
    everywhere = all(is_under(folder, roots) for folder in music_folders(ws))
    lost: dict[str, files.State] = {}
    for path, stamp in unmet.items():
        if stamp.state == "moved":
            continue
        if path.startswith(inside) or path in roots:
            lost[path] = absence.state(path) or "missing"  # There but not met: it is excluded.
        # A file that a link led to, or a failure that would stay in `status` after its drive has moved.
        elif (everywhere or stamp.state in ("failed", "unreadable")) and (state := absence.state(path)):
            lost[path] = state
    changes = [(path, state) for path, state in sorted(lost.items()) if unmet[path].state != state]
    for batch in ws.batches("Marking missing files", changes, len(changes), _BATCH):
        with ws.db.transaction() as tx:
            sync_songs(tx, files.mark(tx, dict(batch)), ws.settings)
    return lost


def forget_vacated(ws: Workspace, stamps: Stamps) -> list[str]:
    """Stop scanning the folders that are gone, once all their songs have turned up elsewhere or were pruned.

    An empty folder is kept unless its songs have moved, since music may be yet to come.
    """
    vacated = []
    for folder in music_folders(ws):
        if os.path.isfile(folder) or not is_away(folder):  # noqa: PTH113
            continue
        inside = prefixes([folder])
        held = [
            s.state for path, s in stamps.items() if s.songs and (path == folder or path.startswith(inside))
        ]
        if set(held) == {"moved"} or not (held or os.path.lexists(folder)):
            vacated.append(folder)
            with ws.db.transaction() as tx:
                sources.forget(tx, Source("music", folder).name)
    return vacated


def music_folders(ws: Workspace) -> list[str]:
    return [source.path for source in sources.remembered(ws.db) if source.kind == "music"]


def is_under(path: str, roots: Sequence[str]) -> bool:
    return path in roots or path.startswith(prefixes(roots))
