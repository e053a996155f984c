"""What to ask the owner about, and which answers to propose."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import Literal

import numpy as np

from graphtag.engine.explore import teaching
from graphtag.engine.hierarchy import most_specific_names
from graphtag.engine.protocol import Floats, Ints
from graphtag.engine.sampling import spread
from graphtag.errors import InputError, NotEnoughDataError
from graphtag.inference.catalogue import songs_at
from graphtag.inference.guesser import Guesser, guessers
from graphtag.inference.training import TrainingSet, all_training_sets
from graphtag.kinds import Kind
from graphtag.results import Scored, Song, Undecided
from graphtag.store import artists
from graphtag.workspace import Workspace

_HEARD = 12  # songs of an artist, album or group, which stand for all


def next_songs(ws: Workspace, kind: Kind, count: int, skip: Sequence[str]) -> list[Song]:
    trainset, guesser = _ready(ws, kind)
    alone = np.where(_open(trainset, skip), np.arange(len(trainset.labelled)), -1)
    return songs_at(ws, trainset.songs, [rows[0] for rows, _ in _ask(trainset, guesser, alone, count)])


def undecided(ws: Workspace, kind: Kind, count: int, skip: Sequence[str]) -> list[Undecided]:
    trainset, guesser = _ready(ws, kind)
    groups = trainset.groups
    units = teaching.units(groups.artists, groups.albums, trainset.labelled)
    asked = _ask(trainset, guesser, np.where(_open(trainset, skip), units, -1), count)
    firsts = songs_at(ws, trainset.songs, [rows[0] for rows, _ in asked])
    credits = artists.credits(ws.db, [song.id for song in firsts])
    found = []
    for song, (rows, gain) in zip(firsts, asked, strict=True):
        by: Literal["artist", "album", "song"] = (
            "song" if len(rows) == 1 else teaching.unit_kind(units, rows[0])
        )
        name = {"artist": ", ".join(credits[song.id].artists[:1]), "album": song.album}.get(by) or song.name
        heard = rows[spread(len(rows), _HEARD)]
        found.append(
            Undecided(by, name, song, trainset.songs.names(rows), _pooled(guesser, heard), round(gain, 1))
        )
    return found


def group_names(ws: Workspace, groups: Sequence[Sequence[str]], kind: Kind) -> list[str | None]:
    """For each group, the commonest label of its first songs: their own, else graphtag's answers."""
    trainset, guesser = _ready(ws, kind)
    columns, members = trainset.columns, [trainset.songs.rows(ids[:_HEARD]) for ids in groups]
    rows = np.unique(np.concatenate([np.arange(0), *members]))
    names = {
        row: [columns.names[j] for j in np.flatnonzero(trainset.given[row] > 0)] for row in rows.tolist()
    }
    if guesser and len(rest := rows[~trainset.labelled[rows]]):
        for row, scored in zip(rest.tolist(), guesser.unlabelled(rest).best(None), strict=True):
            names[row] = [one.name for one in scored if one.chosen]
    votes = [
        Counter(name for row in some.tolist() for name in most_specific_names(names[row], columns.tree))
        for some in members
    ]
    # Of equally common names, the one that sets the group apart.
    everywhere = sum(votes, Counter[str]())
    return [max(own, key=lambda name: (own[name], -everywhere[name]), default=None) for own in votes]


def _ready(ws: Workspace, kind: Kind) -> tuple[TrainingSet, Guesser | None]:
    with suppress(NotEnoughDataError):
        (guesser,) = guessers(ws, kind, "best")
        return guesser.trainset, guesser
    return next(all_training_sets(ws, kind)), None


def _open(trainset: TrainingSet, skip: Sequence[str]) -> np.typing.NDArray[np.bool_]:
    """The songs that can be asked about."""
    found = trainset.groups.playable & ~trainset.songs.speech & ~trainset.labelled
    found[trainset.songs.rows(skip)] = False
    return found


def _ask(trainset: TrainingSet, guesser: Guesser | None, units: Ints, count: int) -> list[tuple[Ints, float]]:
    if count < 0:
        raise InputError(f"The count must be 0 or more, not {count}.")

    def doubt(rows: Ints) -> Floats:
        if guesser is None:
            return np.ones(len(rows))
        return np.asarray(1 - guesser.unlabelled(rows).best_answer)

    return teaching.next_units(trainset.songs.points, trainset.labelled, units, doubt, count)


def _pooled(guesser: Guesser | None, rows: Ints) -> list[Scored]:
    return guesser.together(rows).best(None)[0] if guesser else []
