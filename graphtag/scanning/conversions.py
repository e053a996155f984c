"""What passes between the encodings of one recording, as when a file is converted or bought again."""

from collections.abc import Sequence

import numpy as np

from graphtag.errors import NotEnoughDataError
from graphtag.inference.catalogue import load_catalogue
from graphtag.inference.grouping import song_groups
from graphtag.labels.recording import recording
from graphtag.labels.sync import sync_songs
from graphtag.store import journal, library
from graphtag.workspace import Workspace

_BATCH = 5000


def mark_guesses(ws: Workspace) -> None:
    """Judge the fields of new songs again, now that their albums and other encodings are known.

    A converter copies a written guess and may drop its mark. In the new file it is still a guess.
    """
    after = library.state(ws.db).get("copies_checked", "")
    new, last = journal.added_after(ws.db, after)
    if not new:
        return
    recordings = _recordings(ws) if journal.runs(ws.db) else []
    with recording(ws, None), ws.db.transaction() as tx:
        journal.pass_on(tx, recordings, after)
        for start in range(0, len(new), _BATCH):
            near_writes = journal.records(tx, new[start : start + _BATCH])
            sync_songs(tx, near_writes, ws.settings, news=False, afresh=True)
        library.update(tx, copies_checked=last)


def other_encodings(ws: Workspace, missing: Sequence[str]) -> dict[str, str]:
    """For those of the missing songs that have one, another encoding whose file is there."""
    gone = set(missing)
    return {
        id: present
        for ids in (_recordings(ws) if gone else ())
        if (present := next((id for id in ids if id not in gone), None))
        for id in gone.intersection(ids)
    }


def _recordings(ws: Workspace) -> list[list[str]]:
    """The songs of each recording that has several."""
    try:
        songs = load_catalogue(ws)
    except NotEnoughDataError:
        return []
    numbers = song_groups(ws, songs).recordings
    rows = np.flatnonzero(np.bincount(numbers)[numbers] > 1)
    found: dict[int, list[str]] = {}
    for number, id in zip(numbers[rows].tolist(), songs.names(rows), strict=True):
        found.setdefault(number, []).append(id)
    return list(found.values())
