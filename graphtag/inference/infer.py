"""Guess labels for one song, or for all that lack some, and store the guesses."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from typing import Literal

import numpy as np

from graphtag import selection
from graphtag.engine.methods import DEFAULT
from graphtag.engine.protocol import Ints
from graphtag.errors import InputError, NotEnoughDataError
from graphtag.inference.catalogue import load_catalogue, songs_at
from graphtag.inference.dataset import TrainingSet
from graphtag.inference.predict import STARTER, Predictor, Ranking, load_predictors
from graphtag.inference.version import model_version
from graphtag.labels import derive
from graphtag.names import SINGULAR, Kind
from graphtag.results import Guess, Scored, Selection, SongRef, Songs
from graphtag.store import guesses, library
from graphtag.workspace import Workspace, log

_BATCH = 2000
_MAX_RENEWED = 3000  # songs with stale guesses, in one call of `renew`


def infer_song(ws: Workspace, ref: SongRef, *, method: str, top: int | None, dry_run: bool) -> Guess:
    """Guess one song's tags and genres on its subgraph, without its own labels. See `Library.infer`."""
    _check_top(top)
    song = selection.song(ws, ref)
    row = load_catalogue(ws).row(song)
    predictors = load_predictors(ws, None, method, without=song.id)
    subgraph = predictors[0].subgraph(row)
    guess = Guess(song, [], [], method, [], [])
    for predictor in predictors:
        ranking = predictor.predict_one(row, subgraph)
        _add_kind(guess, predictor, ranking.best(top)[0], unsure=bool(ranking.scores.unsure[0]))
        if not dry_run:
            _store(predictor.trainset, ranking.rows, ranking.best(top or None))
    return _mark_if_zero_shot(guess)


def infer_all(
    ws: Workspace,
    which: Songs | None,
    *,
    kind: Kind | None,
    method: str,
    top: int | None,
    dry_run: bool,
    by: Literal["song", "album"],
) -> list[Guess]:
    """Guess for all the selected songs that may lack labels. See `Library.infer_all`."""
    _check_top(top)
    if by not in ("song", "album"):
        raise InputError(f"Guesses are by song or by album, not by {by!r}.")
    ids = None if which is None or which == Selection() else selection.select(ws, which)
    predictors = load_predictors(ws, kind, method)
    by_row: dict[int, Guess] = {}
    for predictor in predictors:
        trainset, catalogue = predictor.trainset, predictor.trainset.catalogue
        rows = np.arange(len(catalogue.ids)) if ids is None else np.sort(catalogue.rows(ids))
        rows = rows[~trainset.papers.lacking[rows]]
        if ids is None:
            _warn_of_one_label(trainset)
        for ranking in _predict_in_batches(predictor, rows, by):
            shown = ranking.best(top)
            _collect(by_row, predictor, ranking, shown)
            if not dry_run:
                _store(trainset, ranking.rows, ranking.best(None) if top == 0 else shown)
        if ids is None and not dry_run and method == DEFAULT:
            _delete_stale(trainset)
    order = sorted(by_row, key=lambda row: by_row[row].song.path)
    by_row = {row: _mark_if_zero_shot(by_row[row]) for row in order}
    if by == "album":
        return _merge_albums(by_row, predictors[0].trainset.groups.albums_or_folders)
    return list(by_row.values())


def renew(ws: Workspace) -> int:
    """Guess for the songs that have no guess, and for some whose guesses are stale. Return for how many.

    One new label makes every guess stale, so a large library is renewed a part at a time, starting with
    the artists of the songs that have no guess.
    """
    try:
        predictors = load_predictors(ws, None)
    except NotEnoughDataError:
        return 0
    renewed: set[int] = set()
    for predictor in predictors:
        trainset = predictor.trainset
        to_guess = guesses.songs_to_guess(ws.db, trainset.kind, trainset.version)
        new, stale = map(trainset.catalogue.rows, to_guess)
        artists = trainset.groups.artists
        stale = stale[np.argsort(~np.isin(artists[stale], artists[new]), kind="stable")]
        for ranking in _predict_in_batches(predictor, np.union1d(new, stale[:_MAX_RENEWED]), "song"):
            best = ranking.best(None)
            _store(trainset, ranking.rows, best)
            renewed.update(row for row, scored in zip(ranking.rows.tolist(), best, strict=True) if scored)
        if len(stale) > _MAX_RENEWED:
            log.warning(
                "Some guessed %s are out of date. `graphtag infer --all` refreshes them all.", trainset.kind
            )
        elif len(stale):
            _delete_stale(trainset)
    return len(renewed)


def guess_unlabelled(ws: Workspace, kind: Kind, ids: Collection[str] | None) -> None:
    """Give current guesses to those of these songs, or of all, that have no label of a kind."""
    due = {*chain(*guesses.songs_to_guess(ws.db, kind, model_version(ws)))}
    if not (due := due if ids is None else due.intersection(ids)):
        return
    with suppress(NotEnoughDataError):
        (predictor,) = load_predictors(ws, kind)
        trainset = predictor.trainset
        rows = np.sort(trainset.catalogue.rows(list(due)))
        for ranking in _predict_in_batches(predictor, rows[~trainset.labelled[rows]], "song"):
            _store(trainset, ranking.rows, ranking.best(None))


def _check_top(top: int | None) -> None:
    if top is not None and top < 0:
        raise InputError(f"top must be 0 (all) or more, not {top}.")


def _warn_of_one_label(trainset: TrainingSet) -> None:
    used = np.flatnonzero((trainset.Y > 0).any(axis=0))
    if len(used) == 1 and not trainset.labelled.all():
        log.warning(
            "%r is the only %s so far, so its scores only say which songs are most like its examples. Give "
            "other songs a different one, so that graphtag can choose between them.",
            trainset.columns.names[used[0]],
            SINGULAR[trainset.kind],
        )


def _predict_in_batches(predictor: Predictor, rows: Ints, by: str) -> Iterator[Ranking]:
    """Score the unlabelled songs among the rows, then those that may lack further labels."""
    trainset, groups = predictor.trainset, predictor.trainset.groups
    unlabelled = rows[~trainset.labelled[rows]]
    incomplete = np.intersect1d(rows, predictor.possibly_incomplete()) if by == "song" else rows[:0]
    step, total = f"Guessing {trainset.kind}", len(unlabelled) + len(incomplete)
    group_of = groups.albums_or_folders if by == "album" else groups.fold_groups
    unlabelled = unlabelled[np.argsort(group_of[unlabelled], kind="stable")]
    keys, start = group_of[unlabelled], 0
    while start < len(unlabelled):
        trainset.ws.progress(step, start, total)
        end = min(start + _BATCH, len(unlabelled))
        if by == "album":  # A batch ends with a whole album.
            end = int(np.searchsorted(keys, keys[end - 1], side="right"))
        ranking = predictor.predict(unlabelled[start:end])
        yield ranking.pooled(keys[start:end]) if by == "album" else ranking
        start = end
    # Each batch of labelled songs takes a refit without them, so there are ten at most.
    size = max(_BATCH, len(incomplete) // 10 + 1)
    for start in range(0, len(incomplete), size):
        trainset.ws.progress(step, len(unlabelled) + start, total)
        yield predictor.predict_further(incomplete[start : start + size])
    if total:
        trainset.ws.progress(step, total, total)


def _collect(
    by_row: dict[int, Guess], predictor: Predictor, ranking: Ranking, shown: list[list[Scored]]
) -> None:
    """Add a batch's guesses to `by_row`, skipping the songs that got none."""
    trainset, rows = predictor.trainset, ranking.rows.tolist()
    new = [row for row, scored in zip(rows, shown, strict=True) if scored and row not in by_row]
    for row, song in zip(new, songs_at(trainset.ws, trainset.catalogue, new), strict=True):
        by_row[row] = Guess(song, [], [], trainset.method, [], [])
    for row, scored, unsure in zip(rows, shown, ranking.scores.unsure.tolist(), strict=True):
        if scored:
            _add_kind(by_row[row], predictor, scored, unsure=unsure)
            if ranking.further:
                by_row[row].further.append(predictor.kind)


def _add_kind(guess: Guess, predictor: Predictor, scored: Sequence[Scored], *, unsure: bool) -> None:
    """Put one kind's guesses into a song's result."""
    getattr(guess, predictor.kind).extend(scored)
    if unsure:
        guess.unsure.append(predictor.kind)
    if not predictor.calibrated:
        guess.uncalibrated.append(predictor.kind)


def _mark_if_zero_shot(guess: Guess) -> Guess:
    """Set the method to "starter" if all of a song's guesses come from the zero-shot model."""
    methods = {scored.method for scored in (*guess.tags, *guess.genres)}
    return replace(guess, method=STARTER) if methods == {STARTER} else guess


def _merge_albums(by_row: Mapping[int, Guess], albums: Ints) -> list[Guess]:
    """Merge the songs' guesses into one for each album. Its songs that lacked a kind all got the same."""
    members: dict[int, list[Guess]] = defaultdict(list)
    for row, guess in by_row.items():
        members[int(albums[row])].append(guess)
    return [
        replace(
            album[0],
            tags=next((guess.tags for guess in album if guess.tags), []),
            genres=next((guess.genres for guess in album if guess.genres), []),
            unsure=sorted({kind for guess in album for kind in guess.unsure}),
            uncalibrated=sorted({kind for guess in album for kind in guess.uncalibrated}),
            songs=[guess.song.id for guess in album],
        )
        for album in members.values()
    ]


def _store(trainset: TrainingSet, rows: Ints, best: Sequence[Sequence[Scored]]) -> None:
    """Store the songs' guesses. Only the default method replaces those of another."""
    kind, is_default = trainset.kind, trainset.method == DEFAULT
    by_song = dict(zip(trainset.catalogue.ids_at(rows), best, strict=True))
    names = {guess.name for scored in best for guess in scored}
    with trainset.ws.db.transaction() as tx:
        if not names <= trainset.labels.tree.keys():  # A zero-shot label has no node yet.
            derive.sync_nodes(tx, derive.vocabularies(tx)[kind], names)
        stored = guesses.replace(tx, kind, by_song, trainset.version, None if is_default else trainset.method)
        library.update(tx, model_version=trainset.version)
    if not is_default and stored < sum(map(bool, best)):
        log.warning(
            "Some songs already have %s guessed by another method. Those are kept, and the new guesses for "
            "these songs are not stored.",
            kind,
        )


def _delete_stale(trainset: TrainingSet) -> None:
    """Delete the guesses that are still stale, and the labels that only they had.

    After a full run, these belong to songs that have been labelled since.
    """
    deleted = 1
    while deleted:
        with trainset.ws.db.transaction() as tx:
            deleted = guesses.delete_some_stale(tx, trainset.kind, trainset.version, _BATCH * 25)
    with trainset.ws.db.transaction() as tx:
        derive.sync_nodes(tx, derive.vocabularies(tx)[trainset.kind])
