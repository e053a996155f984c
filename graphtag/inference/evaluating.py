"""How often a method is right on this library, by hiding some labels and guessing them."""

import os
from collections import ChainMap
from dataclasses import replace
from typing import Any, cast

import numpy as np

from graphtag import selection
from graphtag.engine.best.model import ENOUGH_SONGS
from graphtag.engine.methods import DEFAULT
from graphtag.engine.protocol import Features, Ints
from graphtag.engine.sampling import joined, scramble
from graphtag.errors import InputError, NotEnoughDataError
from graphtag.evaluation.evaluate import (
    column_folds,
    grouped_folds,
    held_out_scores,
    leave_one_out,
    split_folds,
)
from graphtag.evaluation.evaluate import evaluate as cross_validate
from graphtag.evaluation.filling import artist_rule, filling
from graphtag.evaluation.report import Outlook, Report
from graphtag.inference.dataset import TrainingSet, training_sets
from graphtag.inference.predict import Predictor, confident_answers, expected_right
from graphtag.loaders.sources.matching import PathMatcher
from graphtag.loaders.sources.sheets import column_name
from graphtag.loaders.sources.tables import read_labels
from graphtag.names import Kind
from graphtag.results import Folds, Source
from graphtag.store import files, sources
from graphtag.workspace import Workspace, log

_LARGE, _TESTED = 10_000, 4000  # labelled songs; and past that, how many of them are tested
_ENOUGH = 1000  # tested songs by known artists, of whose answers nearly all are right


def evaluate(ws: Workspace, kind: Kind | None, method: str, split: Folds) -> dict[str, Report]:
    if sum([split.column is not None, split.test is not None, split.leave_one_out]) > 1:
        raise InputError("Choose one way to split: a column, a test selection, or leave-one-out.")
    if split.table is not None and split.column is None:
        raise InputError("Name the table's column that holds the folds.")
    if split.seed < 0:
        raise InputError(f"The seed must be 0 or more, not {split.seed}.")
    reports: dict[str, Report] = {}
    shortfalls = []
    for trainset in training_sets(ws, kind, method):
        try:
            reports[trainset.labels.kind] = _report(trainset, split)
        except NotEnoughDataError as error:
            shortfalls.append(f"The {trainset.labels.kind} cannot be evaluated. {error}")
    if not reports:
        raise NotEnoughDataError("\n".join(shortfalls))
    for shortfall in shortfalls:
        log.warning("%s", shortfall)
    return reports


def _report(trainset: TrainingSet, split: Folds) -> Report:
    columns, Y, groups = trainset.columns, trainset.Y, _groups(trainset)
    make, X = trainset.new_estimator, _like_the_unlabelled(trainset)

    def progress(step: str, done: int, total: int) -> None:
        trainset.ws.progress(f"{step} {columns.kind}", done, total)

    options: dict[str, Any] = {"groups": groups, "parents": columns.parents, "seed": split.seed}
    report = cross_validate(
        make, X, Y, columns.names, folds=_folds(trainset, groups, split), progress=progress, **options
    )
    if trainset.method != DEFAULT or split != Folds(count=split.count, seed=split.seed):
        return report
    # These folds keep artists whole, so known artists need folds of their own.
    small = trainset.labelled.sum() < 2 * ENOUGH_SONGS  # Fewer folds would leave too few to measure odds.
    found, ties = dict(report.filling), trainset.groups
    options |= {
        "groups": ties.groups,
        "artists": ties.artists,
        "parents": columns.parents or [],
        "known": True,
    }
    for key, units in (
        ("known_artists", joined(ties.albums, ties.recordings)),
        ("known_albums", ties.recordings),
    ):
        parts = _sampled_folds(Y, units, replace(split, count=max(split.count, 10)) if small else split)
        parts[parts >= _ENOUGH / max(int((parts == 0).sum()), 1)] = -1
        if artist_rule(Y, parts, ties.artists)[1].any():
            scores = held_out_scores(make, X, Y, folds=parts, groups=ties.groups, progress=progress)
            found[key] = filling(Y, scores, folds=parts, **options)
            if found[key].right:
                break
    return replace(report, filling=found, outlook=_outlook(trainset))


def _outlook(trainset: TrainingSet) -> Outlook | None:
    """Return what `infer` would fill of the unlabelled songs. Of very many, it takes some artists."""
    everyone, model = np.flatnonzero(~trainset.labelled), trainset.model()
    if not len(everyone) or model is None:
        return None
    rows = everyone[np.argsort(scramble(trainset.groups.groups[everyone]), kind="stable")[:_TESTED]]
    guesses = Predictor(trainset, model).unlabelled(rows).best(None)
    answers = confident_answers(zip(trainset.songs.names(rows), guesses, strict=True), trainset.columns.tree)
    return Outlook(
        len(everyone), round(len(answers) * len(everyone) / len(rows)), expected_right(trainset, answers)
    )


def _like_the_unlabelled(trainset: TrainingSet) -> Features:
    """Labels of the other kind only count in the test if most songs that lack this kind have some."""
    X = trainset.X
    if (
        "other_labels" not in X
        or 2 * X["other_labels"][~trainset.labelled].any(axis=1).sum() > (~trainset.labelled).sum()
    ):
        return X
    return ChainMap({"other_labels": np.zeros_like(X["other_labels"])}, cast("Any", X))


def _sampled_folds(Y: Ints, groups: Ints, split: Folds) -> Ints:
    """In a large library, one fold of a few thousand songs says as much as testing them all."""
    labelled = int((Y > 0).any(axis=1).sum())
    if labelled <= _LARGE or split.count < 2:
        return grouped_folds(Y, groups, count=split.count, seed=split.seed)
    parts = grouped_folds(Y, groups, count=max(split.count, labelled // _TESTED), seed=split.seed)
    return np.where(parts == 0, 0, -1)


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
        return column_folds(_column(trainset, split, column_name(split.column)))
    if split.test is not None:
        rows = trainset.songs.rows(selection.select(trainset.ws, split.test))
        return split_folds(np.isin(np.arange(len(groups)), rows))
    if split.leave_one_out:
        return leave_one_out(trainset.Y)
    return _sampled_folds(trainset.Y, groups, split)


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
