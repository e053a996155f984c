"""Where the owner's attention is best spent: songs that teach the most, and labels that look wrong."""

from collections.abc import Sequence
from typing import cast

import numpy as np

from graphtag.engine.best import GraphLabeller
from graphtag.engine.explore import suspects, teaching
from graphtag.kinds import Kind
from graphtag.results import Song, Suspect
from graphtag.tasks.catalogue import catalogue, songs_at
from graphtag.tasks.credits import credits
from graphtag.tasks.known import known
from graphtag.tasks.learning import Lesson, lessons
from graphtag.tasks.workspace import Workspace, log


def next_songs(ws: Workspace, kind: Kind, count: int, skip: Sequence[str]) -> list[Song]:
    songs = catalogue(ws)
    lesson = Lesson(ws, songs, credits(ws, songs), known(ws, kind))
    passed_over = ~(lesson.credits.single & lesson.credits.playable)
    passed_over[songs.rows(skip)] = True
    model = _model(lesson)
    labelled = np.isin(np.arange(len(songs.ids)), model.states if model else [])
    return songs_at(ws, songs, teaching.next_songs(songs.points, labelled, model, count, skip=passed_over))


def suspect_labels(ws: Workspace, kind: Kind | None, limit: int | None) -> list[Suspect]:
    found: list[Suspect] = []
    for lesson in lessons(ws, kind):
        model, names = _model(lesson), lesson.said.columns
        if model is None or not model.calibrated:
            log.warning("Too few songs have %s to tell which are wrong.", lesson.said.kind)
            continue
        rows = suspects.suspects(model, lesson.Y)[:limit]
        songs = songs_at(ws, lesson.songs, [row for row, *_ in rows])
        found += [
            Suspect(
                song,
                lesson.said.kind,
                names[column],
                round(score, 4),
                None if other is None else names[other],
            )
            for song, (_, column, score, other) in zip(songs, rows, strict=True)
        ]
    return sorted(found, key=lambda suspect: suspect.kind)[:limit]


def _model(lesson: Lesson) -> GraphLabeller | None:
    return cast("GraphLabeller | None", lesson.model("best"))
