"""Removes the songs whose files are gone. Nothing else removes a song."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

from graphtag import selection
from graphtag.inference.training import link_all
from graphtag.kinds import KINDS
from graphtag.loaders.scan import scan
from graphtag.results import Pruned, Said, Songs
from graphtag.scanning import conversions
from graphtag.scanning.absence import Absence
from graphtag.store import artists, files, labels, library, songs, sources
from graphtag.workspace import Workspace, log

_BATCH = 500


def prune(ws: Workspace, which: Songs | None, *, offline: bool, apply: bool) -> list[Pruned]:
    with ws.lock("ingest"):
        ids = _gone(ws, which, offline)
        said = [one for kind in KINDS for one in labels.of_songs(ws.db, kind, ids)]
        counts = Counter(song for song, _, _ in {(one.song, one.kind, one.name) for one in said})
        heirs = conversions.heirs(ws, songs.matching(ws.db, missing=True) if said else ())
        heirs = {id: heir for id, heir in heirs.items() if counts[id]}
        named = songs.by_id(ws.db, [*ids, *heirs.values()])
        found = [Pruned(named[id], counts[id], named.get(heirs.get(id, ""))) for id in ids]
        if apply and ids:
            _bequeath(ws, said, heirs)
            for batch in ws.batches("Removing songs", ids, len(ids), _BATCH):
                with ws.db.transaction() as tx:
                    songs.delete(tx, batch)
                    library.touch(tx, "sound")
            with ws.db.transaction() as tx:
                files.sweep(tx)
                artists.sweep(tx)
                for kind in KINDS:
                    labels.sweep(tx, kind)
            link_all(ws)
    return sorted(found, key=lambda pruned: pruned.song.path)


def _bequeath(ws: Workspace, said: Sequence[Said], heirs: Mapping[str, str]) -> None:
    """The labels become the owner's own, since the files and rows that gave them are about to go."""
    passed = [replace(one, song=heirs[one.song], source="owner") for one in said if one.song in heirs]
    with ws.db.transaction() as tx:
        for kind in KINDS:
            has = {(one.song, one.name) for one in labels.of_songs(tx, kind, list(heirs.values()))}
            labels.say(tx, kind, [x for x in passed if x.kind == kind and (x.song, x.name) not in has])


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
