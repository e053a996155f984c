"""Removes the songs whose files are gone. Nothing else removes a song."""

from collections import Counter

from graphtag.kinds import KINDS
from graphtag.loaders.scan import scan
from graphtag.results import Pruned, Songs
from graphtag.store import files, labels, library, songs, sources
from graphtag.tasks import selection
from graphtag.tasks.absence import Absence
from graphtag.tasks.learning import link_all
from graphtag.tasks.workspace import Workspace, log

_BATCH = 500


def prune(ws: Workspace, which: Songs | None, *, offline: bool, apply: bool) -> list[Pruned]:
    with ws.lock("ingest"):
        ids = _gone(ws, which, offline)
        said = {(s.song, s.kind, s.name) for kind in KINDS for s in labels.of_songs(ws.db, kind, ids)}
        counts = Counter(song for song, _, _ in said)
        found = [Pruned(song, counts[id]) for id, song in songs.by_id(ws.db, ids).items()]
        if apply and ids:
            for batch in ws.batches("Removing songs", ids, len(ids), _BATCH):
                with ws.db.transaction() as tx:
                    songs.delete(tx, batch)
                    library.touch(tx, "sound")
            with ws.db.transaction() as tx:
                files.sweep(tx)
                for kind in KINDS:
                    labels.sweep(tx, kind)
            link_all(ws)
    return sorted(found, key=lambda pruned: pruned.song.path)


def _gone(ws: Workspace, which: Songs | None, offline: bool) -> list[str]:
    """The songs that the last scan missed, but for those whose files are back or merely out of reach."""
    ids = songs.matching(ws.db, missing=True)
    if which is not None:
        ids = sorted(set(ids).intersection(selection.select(ws, which)))
    roots = [source.path for source in sources.remembered(ws.db) if source.kind == "music"]
    absence, gone, away = Absence(roots), [], 0
    met = {file.path for file in scan(roots, exclude=ws.settings.exclude).files} if ids else set()
    for song in files.of_songs(ws.db, ids):
        paths = [file["path"] for file in song["files"] if file["state"] != "moved"]
        states = {"present" if path in met else absence.state(path) for path in paths}
        if "offline" in states and not offline:
            away += 1
        elif "present" not in states:
            gone.append(song["id"])
    if away:
        log.warning("%d songs are kept, as their folder is away or empty. --offline removes them too.", away)
    return gone
