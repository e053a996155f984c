"""Removes the songs whose files are truly gone, and says why it keeps the other missing ones."""

# ruff: noqa: PTH110, PTH119

import os
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from enum import Enum
from functools import cache, partial
from pathlib import Path
from typing import Any

from graphtag import selection
from graphtag.inference.linking import link_all
from graphtag.labels import derive
from graphtag.labels.recording import recording
from graphtag.loaders.scan import scan
from graphtag.names import decode_path, printable
from graphtag.results import Pruned, Songs
from graphtag.scanning import successors
from graphtag.scanning.absence import Absence, folders_above, is_away
from graphtag.songs.descriptions import regroup_albums, title_keys
from graphtag.songs.stamps import all_stamps
from graphtag.store import artists, files, labels, songs, sources
from graphtag.workspace import Workspace, log

_BATCH = 500
_HOLE = bytes(16384)  # the smallest piece of a torrent
# What sync tools and downloaders call a file that has not arrived yet.
_UNFINISHED = re.compile(
    r"(?:\.syncthing\.|~syncthing~)(.+)\.tmp|\.(.+)\.(?:icloud|~?\w{6,8})"
    r"|(.+?)(?:\.[0-9a-f]{8})?\.(?:part|partial|filepart|crdownload|download|tmp|nextcloud|cloud|rsls|!\w+)",
    re.IGNORECASE,
)


class _Kept(Enum):
    BACK = "the file is there, though it was away or unreadable at the last scan. Run `graphtag ingest`."
    MOVED = "a file of the same name or size has appeared since the last scan. Run `graphtag ingest`."
    EXCLUDED = "the file is still there, but excluded or outside the scanned folders."
    AWAY = "the folder is away or empty, as when a drive is not mounted."
    UNFINISHED = "the file seems to be in the middle of being copied or synced."
    NO_SHEET = "the album's file is there, but not the cue sheet."


def prune(ws: Workspace, which: Songs | None, *, offline: bool, apply: bool) -> list[Pruned]:
    with ws.lock("ingest"):
        missing = songs.matching(ws.db, missing=True)
        chosen = missing if which is None else sorted(set(missing).intersection(selection.select(ws, which)))
        ids = _gone(ws, chosen, offline) if chosen else []
        given = {(x.song, x.kind, x.name) for x in labels.of_all_kinds(ws.db, ids)}
        counts = Counter(song for song, _, _ in given)
        encodings = successors.other_encodings(ws, missing if given else ())
        others = {id: other for id, other in encodings.items() if counts[id]}
        named = songs.by_id(ws.db, [*ids, *others.values()])
        found = [Pruned(named[id], counts[id], named.get(others.get(id, ""))) for id in ids]
        if apply and ids:
            _remove(ws, ids, others)
    return sorted(found, key=lambda pruned: pruned.song.path)


def _remove(ws: Workspace, ids: Sequence[str], other_encodings: Mapping[str, str]) -> None:
    with recording(ws, f"Prune {len(ids):,} song{'s' * (len(ids) != 1)}"):
        for batch in ws.batches("Removing songs", ids, len(ids), _BATCH):
            with ws.db.transaction() as tx:
                titles = {key for song in files.of_songs(tx, batch) for key in title_keys(song["stored"])}
                successors.adopt_labels(
                    tx, {id: other_encodings[id] for id in batch if id in other_encodings}
                )
                derive.change(tx, successors.removal(tx, batch))
                regroup_albums(tx, titles)
        with ws.db.transaction() as tx:
            files.sweep(tx)
            artists.sweep(tx)
    link_all(ws)


def _gone(ws: Workspace, ids: Sequence[str], offline: bool) -> list[str]:
    disk, gone = _Disk(ws), []
    kept: dict[_Kept, list[str]] = defaultdict(list)
    for song in files.of_songs(ws.db, ids):
        reason = disk.reason_to_keep(song)
        if reason is None or (offline and reason not in (_Kept.BACK, _Kept.MOVED)):
            gone.append(song["id"])
        else:
            kept[reason].append(song["stored"]["path"])
    for reason, paths in kept.items():
        log.warning(
            "Kept %s, such as %s: %s%s",
            f"{len(paths):,} song{'s' * (len(paths) != 1)}",
            printable(min(paths)),
            reason.value,
            "" if reason in (_Kept.BACK, _Kept.MOVED) else " --offline removes such songs too.",
        )
    return gone


class _Disk:
    """What is in the scanned folders now."""

    def __init__(self, ws: Workspace) -> None:
        roots = [source.path for source in sources.remembered(ws.db) if source.kind == "music"]
        found = scan(roots, exclude=ws.settings.exclude)
        self._db, self._absence = ws.db, Absence(ws, found)
        self._met = {file.path for file in found.files}
        stamps = all_stamps(ws)
        new = [file for file in found.files if file.path not in stamps or stamps[file.path].state == "moved"]
        self._new = {mark for file in new for mark in (file.size, os.path.basename(file.path))}
        self._unfinished = cache(_unfinished)

    def reason_to_keep(self, song: Mapping[str, Any]) -> _Kept | None:
        own = [file for file in song["files"] if file["state"] != "moved"]
        added = song["stored"].get("added")
        reasons = {self._of_file(f["path"], f["size"], added) for f in own} or {self._of_replaced(song)}
        return next((reason for reason in _Kept if reason in reasons), None)

    def _of_file(self, path: str, size: int, added: str | None) -> _Kept | None:
        if path in self._met:
            return _Kept.BACK
        state = self._absence.state(path)
        if state is None:
            return _Kept.EXCLUDED
        if {size, os.path.basename(path)} & self._new:
            return _Kept.MOVED
        if state == "offline" or self._may_be_on_absent_drive(path, added):
            return _Kept.AWAY
        folder, name = os.path.split(path)
        return _Kept.UNFINISHED if name in self._unfinished(folder) else None

    def _may_be_on_absent_drive(self, path: str, added: str | None) -> bool:
        """An empty folder may be a mount point that no scan saw mounted.

        A folder that only a link led to may be a whole drive.
        """
        above = list(folders_above(path))
        nearest = next(filter(os.path.isdir, above), None)
        if nearest == above[0]:
            return is_away(nearest) and not _has_changed(nearest, since=added)
        return nearest is None or is_away(nearest) or self._absence.tops.isdisjoint(above)

    def _of_replaced(self, song: Mapping[str, Any]) -> _Kept | None:
        """The song's file came to hold other songs. They may be only a part of it."""
        last = song["stored"]
        path = decode_path(last.get("path_bytes") or last["path"])
        file = files.at(self._db, path)
        if file is None or not os.path.exists(path):
            return None
        old, new = last.get("last_length"), file.get("length")
        if old is None or new is None:  # It was replaced before graphtag noted lengths.
            return _Kept.UNFINISHED
        if old == new and _has_holes(path):
            return _Kept.UNFINISHED
        openings = {last.get("last_opening"), file.get("opening")}
        if len(openings - {None}) > 1:
            return None
        return _Kept.UNFINISHED if new < old else _Kept.NO_SHEET if new == old and last.get("span") else None


def _has_changed(folder: str, *, since: str | None) -> bool:
    """Deleting a file changes its folder. Unmounting a drive uncovers one that has not changed."""
    with suppress(OSError):
        return since is not None and Path(folder).stat().st_mtime > datetime.fromisoformat(since).timestamp()
    return False


def _unfinished(folder: str) -> set[str]:
    """The names that files in the folder will have once they have arrived."""
    with suppress(OSError):
        found = map(_UNFINISHED.fullmatch, os.listdir(folder))  # noqa: PTH208
        return {"".join(name.groups("")) for name in found if name}
    return set()


def _has_holes(path: str) -> bool:
    """Some programs give a file its full size first, and fill it in piece by piece."""
    with suppress(OSError), Path(path).open("rb") as file:
        return any(_HOLE in block for block in iter(partial(file.read, 1 << 24), b""))
    return True
