"""Guess labels for one song, or for all that lack some, and store the guesses."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Literal

import numpy as np

from graphtag import selection
from graphtag.engine.methods import DEFAULT
from graphtag.engine.protocol import Ints
from graphtag.errors import InputError, NotEnoughDataError
from graphtag.inference.catalogue import load_catalogue, songs_at
from graphtag.inference.dataset import TrainingSet
from graphtag.inference.predict import STARTER, Predictor, Ranking, predictors
from graphtag.labels import derive
from graphtag.names import SINGULAR, Kind
from graphtag.results import Guess, Scored, Selection, SongRef, Songs
from graphtag.store import guesses, library
from graphtag.workspace import Workspace, log

_BATCH = 2000
_RENEWED = 3000  # songs with stale guesses, in one call of `renew`


def infer_song(ws: Workspace, ref: SongRef, *, method: str, top: int | None, dry_run: bool) -> Guess:
    _check(top)
    song = selection.song(ws, ref)
    row, able = load_catalogue(ws).row(song), predictors(ws, None, method, without=song.id)
    guess = Guess(song, [], [], method, [], [])
    subgraph = able[0].subgraph(row)
    for guesser in able:
        found = guesser.one(row, subgraph)
        _add(guess, guesser, found.best(top)[0], unsure=bool(found.scores.unsure[0]))
        if not dry_run:
            _store(guesser, found.rows, found.best(top or None))
    return _credited(guess)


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
    _check(top)
    if by not in ("song", "album"):
        raise InputError(f"Guesses are by song or by album, not by {by!r}.")
    chosen = None if which is None or which == Selection() else selection.select(ws, which)
    able, results = predictors(ws, kind, method), dict[int, Guess]()
    for guesser in able:
        songs = guesser.trainset.songs
        rows = np.arange(len(songs.ids)) if chosen is None else np.sort(songs.rows(chosen))
        rows = rows[~guesser.trainset.papers.lacking[rows]]
        if chosen is None:
            _warn_of_one_label(guesser.trainset)
        for found in _batches(guesser, rows, by):
            shown = found.best(top)
            _collect(results, guesser, found, shown)
            if not dry_run:
                _store(guesser, found.rows, found.best(None) if top == 0 else shown)
        if chosen is None and not dry_run and method == DEFAULT:
            _delete_stale(guesser.trainset)
    in_order = {
        row: _credited(results[row]) for row in sorted(results, key=lambda row: results[row].song.path)
    }
    if by == "album":
        return _albums(in_order, able[0].trainset.groups.albums_or_folders)
    return list(in_order.values())


def renew(ws: Workspace) -> int:
    """Guess for the songs that have no guess, and for some whose guesses are stale. Says for how many.

    One new label makes every guess stale, so a large library is renewed a part at a time, starting with
    the artists of the songs that have no guess.
    """
    try:
        able = predictors(ws, None, DEFAULT)
    except NotEnoughDataError:
        return 0
    renewed: set[int] = set()
    for guesser in able:
        trainset = guesser.trainset
        new, stale = map(trainset.songs.rows, guesses.wanting(ws.db, guesser.kind, trainset.version))
        artists = trainset.groups.artists
        first = np.argsort(~np.isin(artists[stale], artists[new]), kind="stable")
        for found in _batches(guesser, np.union1d(new, stale[first[:_RENEWED]]), "song"):
            _store(guesser, found.rows, best := found.best(None))
            renewed.update(row for row, some in zip(found.rows.tolist(), best, strict=True) if some)
        if len(stale) > _RENEWED:
            log.warning("Some guessed %s are stale. `graphtag infer --all` renews them all.", guesser.kind)
        elif len(stale):
            _delete_stale(trainset)
    return len(renewed)


def _check(top: int | None) -> None:
    if top is not None and top < 0:
        raise InputError(f"top must be 0 (all) or more, not {top}.")


def _credited(guess: Guess) -> Guess:
    """Guesses that all come from the starter say so."""
    methods = {one.method for one in (*guess.tags, *guess.genres)}
    return replace(guess, method=STARTER) if methods == {STARTER} else guess


def _batches(guesser: Predictor, rows: Ints, by: str) -> Iterator[Ranking]:
    """Guess for the unlabelled songs among the rows, then for those that may lack further labels."""
    trainset, groups = guesser.trainset, guesser.trainset.groups
    unlabelled = rows[~trainset.labelled[rows]]
    unfinished = np.intersect1d(rows, guesser.unfinished() if by == "song" else rows[:0])
    step, total = f"Guessing {guesser.kind}", len(unlabelled) + len(unfinished)
    together = groups.albums_or_folders if by == "album" else groups.groups
    unlabelled = unlabelled[np.argsort(together[unlabelled], kind="stable")]
    keys, start = together[unlabelled], 0
    while start < len(unlabelled):
        trainset.ws.progress(step, start, total)
        end = min(start + _BATCH, len(unlabelled))
        if by == "album":
            end = int(np.searchsorted(keys, keys[end - 1], side="right"))
        found = guesser.unlabelled(unlabelled[start:end])
        yield found.pooled(keys[start:end]) if by == "album" else found
        start = end
    # Each batch of labelled songs takes a refit without them, so there are ten at most.
    size = max(_BATCH, len(unfinished) // 10 + 1)
    for start in range(0, len(unfinished), size):
        trainset.ws.progress(step, len(unlabelled) + start, total)
        yield guesser.further(unfinished[start : start + size])
    if total:
        trainset.ws.progress(step, total, total)


def _collect(
    results: dict[int, Guess], guesser: Predictor, found: Ranking, shown: list[list[Scored]]
) -> None:
    """A song is only listed if there is something to say."""
    trainset = guesser.trainset
    listed = [
        one for one in zip(found.rows.tolist(), shown, found.scores.unsure.tolist(), strict=True) if one[1]
    ]
    new = [row for row, _, _ in listed if row not in results]
    for row, song in zip(new, songs_at(trainset.ws, trainset.songs, new), strict=True):
        results[row] = Guess(song, [], [], trainset.method, [], [])
    for row, scored, unsure in listed:
        _add(results[row], guesser, scored, unsure=unsure)
        if found.further:
            results[row].further.append(guesser.kind)


def _add(guess: Guess, guesser: Predictor, scored: Sequence[Scored], *, unsure: bool) -> None:
    getattr(guess, guesser.kind).extend(scored)
    if unsure:
        guess.unsure.append(guesser.kind)
    if not guesser.calibrated:
        guess.uncalibrated.append(guesser.kind)


def _warn_of_one_label(trainset: TrainingSet) -> None:
    used = np.flatnonzero((trainset.Y > 0).any(axis=0))
    if len(used) == 1 and not trainset.labelled.all():
        log.warning(
            "%r is the only %s so far, so its scores only say which songs are most like its examples. "
            "Label some songs with another for guesses that choose.",
            *(trainset.columns.names[used[0]], SINGULAR[trainset.labels.kind]),
        )


def _albums(results: Mapping[int, Guess], albums: Ints) -> list[Guess]:
    """One guess an album. Each kind comes from a song that lacked it; they all got the same."""
    members: dict[int, list[Guess]] = {}
    for row, guess in results.items():
        members.setdefault(int(albums[row]), []).append(guess)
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


def _store(guesser: Predictor, rows: Ints, found: Sequence[Sequence[Scored]]) -> None:
    """Store the songs' guesses. Only the default method replaces those of another."""
    trainset, is_default = guesser.trainset, guesser.trainset.method == DEFAULT
    by_song = dict(zip(trainset.songs.names(rows), found, strict=True))
    names = {one.name for some in found for one in some}
    with trainset.ws.db.transaction() as tx:
        if not names <= trainset.labels.tree.keys():
            derive.sync_nodes(tx, derive.vocabularies(tx)[guesser.kind], names)
        stored = guesses.replace(
            tx, guesser.kind, by_song, trainset.version, None if is_default else trainset.method
        )
        library.update(tx, model_version=trainset.version)
    if stored < sum(map(bool, found)) and not is_default:
        log.warning("The %s that another method guessed are kept, and these are not stored.", guesser.kind)


def _delete_stale(trainset: TrainingSet) -> None:
    """What is still stale is of songs that were labelled since. Labels that only they had go too."""
    deleted = 1
    while deleted:
        with trainset.ws.db.transaction() as tx:
            deleted = guesses.delete_some_stale(tx, trainset.labels.kind, trainset.version, _BATCH * 25)
    with trainset.ws.db.transaction() as tx:
        derive.sync_nodes(tx, derive.vocabularies(tx)[trainset.labels.kind])
