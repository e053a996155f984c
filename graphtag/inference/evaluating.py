"""Cross-validate a method on a library's own labels.

This module chooses the folds and the inputs, and `graphtag.evaluation` does the measuring. By default it is
grouped k-fold cross-validation, in which no artist, album or recording is in two folds.
"""

import os
from dataclasses import replace

import numpy as np

from graphtag import selection
from graphtag.engine.best.model import ENOUGH_SONGS
from graphtag.engine.methods import DEFAULT
from graphtag.engine.protocol import Features, Ints
from graphtag.engine.sampling import connected_groups, pseudo_random
from graphtag.errors import InputError, NotEnoughDataError
from graphtag.evaluation import evaluate as validation
from graphtag.evaluation.filling import artist_rule, filling
from graphtag.evaluation.report import Outlook, Report
from graphtag.inference.dataset import TrainingSet, training_sets
from graphtag.inference.predict import Predictor, confident_scores, estimate_precision
from graphtag.loaders.sources.matching import PathMatcher
from graphtag.loaders.sources.sheets import column_name
from graphtag.loaders.sources.tables import read_labels
from graphtag.names import Kind
from graphtag.results import Folds, Source, StrPath
from graphtag.store import files, sources
from graphtag.workspace import Workspace, log

_LARGE = 10_000  # With more labelled songs than this, only one fold is tested,
_SAMPLE = 4000  # of about so many songs.
_KNOWN_ARTIST_SAMPLE = 1000  # Fewer songs by known artists will do, since nearly all their guesses are right.


def evaluate(ws: Workspace, kind: Kind | None, method: str, split: Folds) -> dict[str, Report]:
    """Return a report for each kind that has enough labels, and log why any other has none."""
    if sum([split.column is not None, split.test is not None, split.leave_one_out]) > 1:
        raise InputError("Choose one way to split: a column, a test selection, or leave-one-out.")
    if split.table is not None and split.column is None:
        raise InputError("Name the table's column that holds the folds, with --fold-column.")
    if split.seed < 0:
        raise InputError(f"The seed must be 0 or more, not {split.seed}.")
    reports: dict[str, Report] = {}
    shortfalls = []
    for trainset in training_sets(ws, kind, method):
        try:
            reports[trainset.kind] = _report(trainset, split)
        except NotEnoughDataError as error:
            shortfalls.append(f"The {trainset.kind} cannot be evaluated. {error}")
    if not reports:
        raise NotEnoughDataError("\n".join(shortfalls))
    for shortfall in shortfalls:
        log.warning("%s", shortfall)
    return reports


def _report(trainset: TrainingSet, split: Folds) -> Report:
    """Cross-validate one kind. For the default method and folds, also measure what `infer` would fill."""
    columns, Y, groups = trainset.columns, trainset.Y, _fold_groups(trainset)
    make, X = trainset.new_estimator, _test_inputs(trainset)

    def progress(step: str, done: int, total: int) -> None:
        trainset.ws.progress(f"{step} {trainset.kind}", done, total)

    folds, parents, seed = _folds(trainset, groups, split), columns.parents, split.seed
    report = validation.evaluate(
        make, X, Y, columns.names, folds=folds, groups=groups, parents=parents, seed=seed, progress=progress
    )
    if trainset.method != DEFAULT or split != Folds(count=split.count, seed=seed):
        return report

    # Those folds keep artists whole, so they only test new artists. Known artists are tested with their
    # albums held out or, if that gives no estimate, with single recordings held out.
    rates = dict(report.filling)
    groups, artists = trainset.groups.fold_groups, trainset.groups.artists
    held_out = {
        "known_artists": connected_groups(trainset.groups.albums, trainset.groups.recordings),
        "known_albums": trainset.groups.recordings,
    }
    for case, units in held_out.items():
        folds = _known_artist_folds(trainset, units, split)
        _, is_known = artist_rule(Y, folds, artists)
        if is_known.any():
            scores = validation.held_out_scores(make, X, Y, folds=folds, groups=groups, progress=progress)
            rates[case] = filling(
                Y,
                scores,
                folds=folds,
                groups=groups,
                artists=artists,
                parents=parents or [],
                known=True,
                seed=seed,
            )
            if rates[case].right:
                break
    return replace(report, filling=rates, outlook=_outlook(trainset))


def _outlook(trainset: TrainingSet) -> Outlook | None:
    """Estimate how many unlabelled songs `infer` would fill, from a sample of artists if there are many."""
    unlabelled, model = np.flatnonzero(~trainset.labelled), trainset.model()
    if not len(unlabelled) or model is None:
        return None
    order = np.argsort(pseudo_random(trainset.groups.fold_groups[unlabelled]), kind="stable")
    rows = unlabelled[order[:_SAMPLE]]
    ids, guesses = trainset.catalogue.ids_at(rows), Predictor(trainset, model).predict(rows).best(None)
    confident = confident_scores(zip(ids, guesses, strict=True), trainset.columns.tree)
    filled = round(len(confident) * len(unlabelled) / len(rows))
    return Outlook(len(unlabelled), filled, estimate_precision(trainset, confident))


def _test_inputs(trainset: TrainingSet) -> Features:
    """Return `X`, with the labels of the other kind blanked unless most unlabelled songs have some.

    The tested songs would otherwise have evidence that the songs to be guessed lack.
    """
    X, unlabelled = trainset.X, ~trainset.labelled
    if "other_labels" not in X or 2 * X["other_labels"][unlabelled].any(axis=1).sum() > unlabelled.sum():
        return X
    return {**X, "other_labels": np.zeros_like(X["other_labels"])}


def _fold_groups(trainset: TrainingSet) -> Ints:
    """Return the groups that no fold may split: artists, recordings, and the albums of labelled songs."""
    by_artist, labelled = trainset.groups.fold_groups, trainset.Y.any(axis=1)
    groups = connected_groups(by_artist, np.where(labelled, trainset.groups.albums, -1))
    if labelled.any() and _largest_share(groups[labelled]) > max(0.5, _largest_share(by_artist[labelled])):
        log.warning(
            "Compilations tie most artists together, so each artist stays in one fold, but those albums "
            "are split between folds."
        )
        return by_artist
    return groups


def _largest_share(groups: Ints) -> float:
    return float(np.bincount(groups).max() / len(groups))


def _folds(trainset: TrainingSet, groups: Ints, split: Folds) -> Ints:
    """Return the fold in which each song is tested, or -1 if in none."""
    if split.column is not None:
        cells = _read_column(trainset.ws, split.column, split.table)
        return validation.column_folds([cells.get(id) for id in trainset.catalogue.ids.astype(str).tolist()])
    if split.test is not None:
        rows = trainset.catalogue.rows(selection.select(trainset.ws, split.test))
        return validation.split_folds(np.isin(np.arange(len(groups)), rows))
    if split.leave_one_out:
        return validation.leave_one_out(trainset.Y)
    return _sampled_folds(trainset.Y, groups, split.count, split.seed)


def _sampled_folds(Y: Ints, groups: Ints, count: int, seed: int) -> Ints:
    """Return grouped folds. In a large library, one fold of a few thousand songs measures as well as all."""
    labelled = int((Y > 0).any(axis=1).sum())
    if labelled <= _LARGE or count < 2:
        return validation.grouped_folds(Y, groups, count=count, seed=seed)
    folds = validation.grouped_folds(Y, groups, count=max(count, labelled // _SAMPLE), seed=seed)
    return np.where(folds == 0, 0, -1)


def _known_artist_folds(trainset: TrainingSet, units: Ints, split: Folds) -> Ints:
    """Return folds that keep the `units` whole, but only as many as it takes to test enough songs."""
    is_small = trainset.labelled.sum() < 2 * ENOUGH_SONGS  # Larger folds would leave too few to calibrate on.
    folds = _sampled_folds(trainset.Y, units, max(split.count, 10) if is_small else split.count, split.seed)
    fold_size = max(int((folds == 0).sum()), 1)
    folds[folds >= _KNOWN_ARTIST_SAMPLE / fold_size] = -1
    return folds


def _read_column(ws: Workspace, heading: str, file: StrPath | None) -> dict[str, str]:
    """Return a column's cell for each song id, from the table in `file` or else from the library's own."""
    column = column_name(heading)
    tables = [source for source in sources.remembered(ws.db) if source.kind == "table"]
    if file is not None:
        path = os.path.abspath(file)  # noqa: PTH100
        tables = [source for source in tables if source.path == path] or [Source("table", path)]
    ids_at = {path: stamp.songs for path, stamp in files.stamps(ws.db).items()}
    matcher = PathMatcher(ids_at)
    cells: dict[str, str] = {}
    for source in tables:
        table = read_labels(source.path, path_column=source.path_column, tag_columns=source.tag_columns)
        rows = table.rows if column in table.columns else []
        matches = matcher.find_all(row.path for row in rows)
        for row in rows:
            if match := matches.get(row.path):
                cells |= dict.fromkeys(ids_at[match], row.cells[column])
    if not cells:
        raise InputError(f"No labels table has a column {heading!r} for these songs. Name one with --table.")
    return cells
