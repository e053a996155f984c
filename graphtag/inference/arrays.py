"""A library as arrays, for those who want to try methods of their own."""

from collections.abc import Sequence

import numpy as np

from graphtag import selection
from graphtag.engine.protocol import Floats, Ints
from graphtag.errors import InputError
from graphtag.inference import papers, space
from graphtag.inference.training import all_training_sets
from graphtag.loaders.features import layout
from graphtag.results import Arrays, LabelMatrix, Songs
from graphtag.workspace import Workspace

_POINTS = ("basis", "timbre", "rhythm", "overall", "remoteness")


def library_arrays(ws: Workspace, which: Songs | None, names: Sequence[str] | None) -> Arrays:
    trainsets = {one.labels.kind: one for one in all_training_sets(ws)}
    songs, groups = trainsets["tags"].songs, trainsets["tags"].groups
    rows = np.arange(len(songs.ids)) if which is None else np.sort(songs.rows(selection.select(ws, which)))
    stored = [*layout.SHAPES, *layout.PAPER_SHAPES, *[layout.EMBEDDING] * (space.STARTER in songs.points)]
    names = _POINTS if names is None else [names] if isinstance(names, str) else list(dict.fromkeys(names))
    if unknown := [name for name in names if name not in (*_POINTS, *stored)]:
        raise InputError(f"There is no feature {unknown[0]!r}. Choose from {', '.join([*_POINTS, *stored])}.")
    if on_demand := [name for name in names if name in layout.PAPER_SHAPES]:
        failures = papers.compute_missing(ws, songs.names(rows), on_demand)
        rows = np.setdiff1d(rows, songs.rows(list(failures)))

    def read(name: str, rows: Ints) -> Floats:
        if name in _POINTS:
            return songs.points[name][rows]
        return space.read_in_batches(ws, songs.names(rows), name)

    X = np.zeros(len(rows), [(name, np.float32, read(name, np.arange(1)).shape[1:]) for name in names])
    for name in names if len(rows) else ():
        X[name] = read(name, rows)
    tags, genres = (
        LabelMatrix(
            one.labels.columns, one.labels.matrix(songs.ids, one.labels.columns)[rows], one.labels.parents
        )
        for one in (trainsets["tags"], trainsets["genres"])
    )
    return Arrays(songs.names(rows), X, tags, genres, groups.groups[rows])
