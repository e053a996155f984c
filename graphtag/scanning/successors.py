"""Passes labels from a song to those that take its place, such as another encoding of it."""

from collections.abc import Mapping, Sequence

import numpy as np

from graphtag.errors import NotEnoughDataError
from graphtag.inference.catalogue import load_catalogue
from graphtag.inference.grouping import song_groups
from graphtag.labels import derive, rules
from graphtag.labels.recording import recording
from graphtag.labels.sync import sync_songs
from graphtag.loaders.examine import Examined
from graphtag.store import artists, files, inputs, journal, labels, library
from graphtag.store.connection import Transaction
from graphtag.store.inputs import Action, Input, Inputs
from graphtag.workspace import Workspace

# Labels pass from a song to those that take its place.
#
# A whole album gives way to the tracks of its cue sheet, a track to those of a corrected sheet, a half-copied
# or remuxed file to the present one, and a pruned song to another encoding of its recording.


def successors(
    now: Examined, dropped: Sequence[files.Dropped], known: files.Audio | None
) -> dict[str, list[str]]:
    """For the songs that a file's present ones carry on, which those are.

    `dropped` are the songs that it held before, and `known` is what the library had of its audio. Tracks
    give way only to other tracks, since a cue sheet that is gone may come back.
    """
    spans = {old.id: old.span for old in dropped if _is_completed(old, now)}
    if known:
        spans = (
            spans | known.spans if now.tracks else {id: s for id, s in spans.items() if id not in known.spans}
        )
    current = {song.id for song in now.songs}
    found = {id: [new.id for new in now.songs if _overlap(span, new.span)] for id, span in spans.items()}
    return {id: new for id, new in found.items() if new and id not in current}


def _is_completed(old: files.Dropped, now: Examined) -> bool:
    """Whether the audio has grown, or moved by the few samples that a remux can. Holes keep its length."""
    same_start = old.opening is not None and old.opening == now.opening
    return same_start and old.length is not None and old.length != now.length >= 0.999 * old.length


def _overlap(one: Sequence[float] | None, other: Sequence[float] | None) -> bool:
    """Whether two spans share half of the shorter. None stands for the whole file."""
    if not one or not other:
        return True
    return min(one[1], other[1]) - max(one[0], other[0]) >= min(one[1] - one[0], other[1] - other[0]) / 2


def supersede(tx: Transaction, new_songs: Mapping[str, Sequence[str]]) -> list[str]:
    """Copy what was said of old songs to their new ones. Those with no file left go, and are returned."""
    said = inputs.said_of(
        inputs.of_songs(tx, {*new_songs, *(id for ids in new_songs.values() for id in ids)})
    )
    decided = {(key.song, key.kind, key.name) for key in said if key.type == "decision"}
    copies = {
        key._replace(song=new): value
        for key, value in said.items()
        for new in new_songs.get(key.song, ())
        if key._replace(song=new) not in said and (new, key.kind, key.name) not in decided
    }
    old = files.of_songs(tx, list(new_songs))
    left = [
        song["id"] for song in old if all(file["state"] in ("moved", "missing") for file in song["files"])
    ]
    files.hand_over(tx, {id: new_songs[id] for id in left})
    derive.change(tx, copies | removal(tx, left))
    if left:
        artists.sweep(tx)
    return left


def adopt_labels(tx: Transaction, new_songs: Mapping[str, str]) -> None:
    """Give old songs' labels to new ones as the owner's, since the files and rows behind them will go."""
    if not new_songs:
        return
    decided = {(edge.song, edge.kind, edge.name) for edge in labels.of_all_kinds(tx, [*new_songs.values()])}
    old = labels.of_all_kinds(tx, list(new_songs))
    actions: dict[bool, Action] = {False: "add", True: "reject"}
    copies = {(new_songs[edge.song], edge.kind, edge.name, actions[edge.rejected]) for edge in old}
    derive.change(tx, rules.decided(tx, [copy for copy in copies if copy[:3] not in decided]))


def removal(tx: Transaction, ids: Sequence[str]) -> Inputs:
    """Return the change that deletes songs with all that was said of them. The journal of writes stays."""
    return dict.fromkeys([*inputs.said_of(inputs.of_songs(tx, ids)), *(Input("song", song=id) for id in ids)])


# What passes between the encodings of one recording, as when a file is converted or bought again.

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
