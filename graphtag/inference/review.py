"""Where the owner's attention is best spent: songs that teach the most, and labels that look wrong."""

from collections.abc import Sequence
from typing import cast

import numpy as np

from graphtag.engine.best import GraphLabeller
from graphtag.engine.explore import suspects, teaching
from graphtag.inference.catalogue import load_catalogue, songs_at
from graphtag.inference.grouping import song_groups
from graphtag.inference.training import TrainingSet, training_sets
from graphtag.kinds import Kind
from graphtag.labels.snapshot import label_snapshot
from graphtag.results import Song, Suspect
from graphtag.workspace import Workspace, log


def next_songs(ws: Workspace, kind: Kind, count: int, skip: Sequence[str]) -> list[Song]:
    songs = load_catalogue(ws)
    trainset = TrainingSet(ws, songs, song_groups(ws, songs), label_snapshot(ws, kind))
    passed_over = ~(trainset.groups.single & trainset.groups.playable)
    passed_over[songs.rows(skip)] = True
    model = _model(trainset)
    labelled = np.isin(np.arange(len(songs.ids)), model.states if model else [])
    return songs_at(ws, songs, teaching.next_songs(songs.points, labelled, model, count, skip=passed_over))


def suspect_labels(ws: Workspace, kind: Kind | None, limit: int | None) -> list[Suspect]:
    found: list[Suspect] = []
    for trainset in training_sets(ws, kind):
        model, names = _model(trainset), trainset.labels.columns
        if model is None or not model.calibrated:
            log.warning("Too few songs have %s to tell which are wrong.", trainset.labels.kind)
            continue
        rows = suspects.suspects(model, trainset.Y)[:limit]
        songs = songs_at(ws, trainset.songs, [row for row, *_ in rows])
        found += [
            Suspect(
                song,
                trainset.labels.kind,
                names[column],
                round(score, 4),
                None if other is None else names[other],
            )
            for song, (_, column, score, other) in zip(songs, rows, strict=True)
        ]
    return sorted(found, key=lambda suspect: suspect.kind)[:limit]


def _model(trainset: TrainingSet) -> GraphLabeller | None:
    return cast("GraphLabeller | None", trainset.model("best"))
