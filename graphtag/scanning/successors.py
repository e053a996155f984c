"""Labels pass from a song to those that take its place.

A whole album gives way to the tracks of its cue sheet, a track to those of a corrected sheet, a half-copied
or remuxed file to the present one, and a pruned song to another encoding of its recording.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from graphtag.history.removal import remove_songs
from graphtag.kinds import KINDS
from graphtag.loaders.examine import Examined
from graphtag.results import Said
from graphtag.store import artists, files, labels, library
from graphtag.store.connection import Transaction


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
    """Copy old songs' labels and sources to their new songs. Those with no file left go, and are returned."""
    old = files.of_songs(tx, list(new_songs))
    stated = {(song["id"], statement["source"]) for song in old for statement in song["statements"]}
    copied = files.copy_statements(tx, new_songs)
    for kind in KINDS:
        decided = _names(labels.of_songs(tx, kind, [id for ids in new_songs.values() for id in ids]))
        copies = [
            replace(label, song=new)
            for label in labels.of_songs(tx, kind, list(new_songs))
            for new in new_songs[label.song]
            if (new, label.source) in copied
            or ((label.song, label.source) not in stated and (new, label.name) not in decided)
        ]
        labels.say(tx, kind, copies)
    if left := [s["id"] for s in old if all(f["state"] in ("moved", "missing") for f in s["files"])]:
        files.hand_over(tx, {id: new_songs[id] for id in left})
        remove_songs(tx, left)
        artists.sweep(tx)
        library.touch(tx, "sound", "names")
    return left


def adopt_labels(tx: Transaction, new_songs: Mapping[str, str]) -> None:
    """Give old songs' labels to new ones as the owner's, since the files and rows behind them will go."""
    for kind in KINDS if new_songs else ():
        decided = _names(labels.of_songs(tx, kind, list(new_songs.values())))
        old = labels.of_songs(tx, kind, list(new_songs))
        copies = (replace(label, song=new_songs[label.song], source="owner") for label in old)
        labels.say(tx, kind, [label for label in copies if (label.song, label.name) not in decided])


def _names(found: Sequence[Said]) -> set[tuple[str, str]]:
    return {(label.song, label.name) for label in found}
