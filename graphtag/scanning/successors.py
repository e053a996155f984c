"""Pass labels from a song to the songs that take its place.

A whole album is succeeded by the tracks of its cue sheet, a track by those of a corrected sheet, a
half-copied or remuxed file by the present one, and a pruned song by another encoding of its recording.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from graphtag.errors import NotEnoughDataError
from graphtag.inference.catalogue import load_catalogue
from graphtag.inference.grouping import song_groups
from graphtag.labels import derive, rules
from graphtag.labels.recording import recording
from graphtag.labels.sync import sync_songs
from graphtag.loaders.examine import ExaminedFile
from graphtag.songs import relations
from graphtag.store import artists, files, inputs, journal, labels, library
from graphtag.store.connection import Transaction
from graphtag.store.inputs import Input, Inputs
from graphtag.workspace import Workspace

_BATCH = 5000


def successors(
    examined: ExaminedFile, dropped: Sequence[files.Dropped], known: files.Audio | None
) -> dict[str, list[str]]:
    """Map each old song that a file's present songs succeed to the ids of its successors.

    `dropped` are the songs that the file held before, and `known` is what the library had of its audio.
    Tracks are succeeded only by other tracks, since a cue sheet that is gone may come back.
    """
    old_spans = {old.id: old.span for old in dropped if _is_completed(old, examined)}
    if known and examined.tracks:
        old_spans |= known.spans
    elif known:
        old_spans = {id: span for id, span in old_spans.items() if id not in known.spans}
    current = {song.id for song in examined.songs}
    overlapping = {
        id: [song.id for song in examined.songs if _overlap(span, song.span)]
        for id, span in old_spans.items()
    }
    return {id: new_ids for id, new_ids in overlapping.items() if new_ids and id not in current}


def supersede(tx: Transaction, new_songs: Mapping[str, Sequence[str]]) -> list[str]:
    """Copy old songs' statements and decisions to their successors.

    The old songs that have no file left are removed, and their ids returned.
    """
    annotations = inputs.flatten(
        inputs.of_songs(tx, {*new_songs, *(id for ids in new_songs.values() for id in ids)})
    )
    decided = {(key.song, key.kind, key.name) for key in annotations if key.type == "decision"}
    copies = {
        key._replace(song=new): value
        for key, value in annotations.items()
        for new in new_songs.get(key.song, ())
        if key._replace(song=new) not in annotations and (new, key.kind, key.name) not in decided
    }
    old = files.of_songs(tx, list(new_songs))
    orphans = [
        song["id"] for song in old if all(file["state"] in ("moved", "missing") for file in song["files"])
    ]
    files.hand_over(tx, {id: new_songs[id] for id in orphans})
    with relations.removing(tx, orphans):
        derive.change(tx, copies | removal(tx, orphans))
    if orphans:
        artists.sweep(tx)
    return orphans


def adopt_labels(tx: Transaction, new_songs: Mapping[str, str]) -> None:
    """Give old songs' labels to new ones as the owner's decisions, since their sources will go."""
    if not new_songs:
        return
    decided = {(edge.song, edge.kind, edge.name) for edge in labels.of_all_kinds(tx, [*new_songs.values()])}
    old = labels.of_all_kinds(tx, list(new_songs))
    # Of a label's several edges the last counts, so "add" wins over "accept".
    edges = {(new_songs[e.song], e.kind, e.name): e for e in sorted(old, key=rules.action_of)}
    copies = [(*label, rules.action_of(edge)) for label, edge in edges.items() if label not in decided]
    derive.change(tx, rules.decided(tx, copies, old))


def removal(tx: Transaction, ids: Sequence[str]) -> Inputs:
    """Return the change that deletes songs with their statements and decisions. The write journal stays."""
    return dict.fromkeys([*inputs.flatten(inputs.of_songs(tx, ids)), *(Input("song", song=id) for id in ids)])


def recognise_copied_guesses(ws: Workspace) -> None:
    """Derive new songs' labels again, now that their albums and other encodings are known.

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
    """Map the missing songs to other encodings of their recordings whose files are there, if any."""
    gone = set(missing)
    return {
        id: present
        for ids in (_recordings(ws) if gone else ())
        if (present := next((id for id in ids if id not in gone), None))
        for id in gone.intersection(ids)
    }


def _is_completed(old: files.Dropped, new: ExaminedFile) -> bool:
    """Tell whether the file's audio is the old song's, grown or shifted by the few samples of a remux.

    Audio of the same length does not count, since a download with holes has its full length.
    """
    same_start = old.opening is not None and old.opening == new.opening
    return same_start and old.length is not None and old.length != new.length >= 0.999 * old.length


def _overlap(a: Sequence[float] | None, b: Sequence[float] | None) -> bool:
    """Tell whether two spans share half of the shorter. None means the whole file."""
    if not a or not b:
        return True
    return min(a[1], b[1]) - max(a[0], b[0]) >= min(a[1] - a[0], b[1] - b[0]) / 2


def _recordings(ws: Workspace) -> list[list[str]]:
    """Return the song ids of each recording that has several songs."""
    try:
        songs = load_catalogue(ws)
    except NotEnoughDataError:
        return []
    numbers = song_groups(ws, songs).recordings
    rows = np.flatnonzero(np.bincount(numbers)[numbers] > 1)
    by_recording: dict[int, list[str]] = {}
    for number, id in zip(numbers[rows].tolist(), songs.ids_at(rows), strict=True):
        by_recording.setdefault(number, []).append(id)
    return list(by_recording.values())
