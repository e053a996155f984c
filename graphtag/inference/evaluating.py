"""How often a method is right on this library, by hiding some labels and guessing them."""

import os
from functools import partial

import numpy as np

from graphtag import selection
from graphtag.engine.methods import estimator
from graphtag.engine.protocol import Ints
from graphtag.engine.splits import joined
from graphtag.errors import InputError, NotEnoughDataError
from graphtag.evaluation import folds
from graphtag.evaluation.evaluate import evaluate as cross_validate
from graphtag.evaluation.report import Report
from graphtag.inference.training import TrainingSet, training_sets
from graphtag.kinds import Kind
from graphtag.loaders.sources.matching import PathMatcher
from graphtag.loaders.sources.sheets import column_name
from graphtag.loaders.sources.tables import read_labels
from graphtag.results import Folds, Source
from graphtag.store import files, sources
from graphtag.workspace import Workspace, log


def evaluate(ws: Workspace, kind: Kind | None, method: str, split: Folds) -> dict[str, Report]:
    if sum([split.column is not None, split.test is not None, split.leave_one_out]) > 1:
        raise InputError("Choose one way to split: a column, a test selection, or leave-one-out.")
    if split.table is not None and split.column is None:
        raise InputError("Name the table's column that holds the folds.")
    if split.seed < 0:
        raise InputError(f"The seed must be 0 or more, not {split.seed}.")
    reports: dict[str, Report] = {}
    shortfalls = []
    for trainset in training_sets(ws, kind):
        said, groups = trainset.labels, _groups(trainset)
        try:
            reports[said.kind] = cross_validate(
                partial(estimator, method, said.parents),
                trainset.X,
                trainset.Y,
                said.columns,
                folds=_folds(trainset, groups, split),
                groups=groups,
                parents=said.parents,
                seed=split.seed,
                progress=lambda step, done, total, of=said.kind: ws.progress(f"{step} {of}", done, total),  # type: ignore[misc]
            )
        except NotEnoughDataError as error:
            shortfalls.append(f"The {said.kind} cannot be evaluated. {error}")
    if not reports:
        raise NotEnoughDataError("\n".join(shortfalls))
    for shortfall in shortfalls:
        log.warning("%s", shortfall)
    return reports


def _groups(trainset: TrainingSet) -> Ints:
    """Artists, albums and recordings stay together, as far as the labelled songs tie them."""
    found, labelled = trainset.groups, trainset.Y.any(axis=1)
    groups = joined(found.groups, np.where(labelled, found.albums, -1))
    if labelled.any() and _largest(groups[labelled]) > max(0.5, _largest(found.groups[labelled])):
        log.warning(
            "Compilations tie most artists together, so folds keep artists whole but not those albums."
        )
        return found.groups
    return groups


def _largest(groups: Ints) -> float:
    return float(np.bincount(groups).max() / len(groups))


def _folds(trainset: TrainingSet, groups: Ints, split: Folds) -> Ints:
    if split.column is not None:
        return folds.column_folds(_column(trainset, split, column_name(split.column)))
    if split.test is not None:
        rows = trainset.songs.rows(selection.select(trainset.ws, split.test))
        return folds.split_folds(np.isin(np.arange(len(groups)), rows))
    if split.leave_one_out:
        return folds.leave_one_out(trainset.Y)
    return folds.grouped_folds(trainset.Y, groups, count=split.count, seed=split.seed)


def _column(trainset: TrainingSet, split: Folds, column: str) -> list[str | None]:
    """Each song's cell, from the table that was named or else from the library's own."""
    ws = trainset.ws
    tables = [source for source in sources.remembered(ws.db) if source.kind == "table"]
    if split.table is not None:
        path = os.path.abspath(split.table)  # noqa: PTH100
        tables = [source for source in tables if source.path == path] or [Source("table", path)]
    stamps = files.stamps(ws.db)
    matcher, cells = PathMatcher({path: stamp.songs for path, stamp in stamps.items()}), dict[str, str]()
    for source in tables:
        table = read_labels(source.path, path_column=source.path_column, tag_columns=source.tag_columns)
        rows = table.rows if column in table.columns else []
        matches = matcher.find_all(row.path for row in rows)
        for row in rows:
            if match := matches.get(row.path):
                cells |= dict.fromkeys(stamps[match].songs, row.cells[column])
    if not cells:
        raise InputError(
            f"No labels table has a column {split.column!r} for these songs. Name one with --table."
        )
    return [cells.get(id) for id in trainset.songs.ids.astype(str).tolist()]
