"""Guess labels for one song, or for all that lack some, and store the guesses."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Literal

import numpy as np

from graphtag import selection
from graphtag.engine.protocol import Ints
from graphtag.errors import InputError, NotEnoughDataError
from graphtag.inference import starter
from graphtag.inference.catalogue import load_catalogue, songs_at
from graphtag.inference.guesser import Guesser, Rankings, guessers
from graphtag.inference.training import TrainingSet
from graphtag.kinds import SINGULAR, Kind
from graphtag.labels import derive
from graphtag.labels.snapshot import basis
from graphtag.results import Guess, Scored, Selection, SongRef, Songs
from graphtag.store import guesses
from graphtag.workspace import Workspace, log

_BATCH = 2000
_RENEWED = 3000  # songs with stale guesses, in one call of `renew`


def infer_song(ws: Workspace, ref: SongRef, *, method: str, top: int | None, dry_run: bool) -> Guess:
    _check(top)
    song = selection.song(ws, ref)
    row, able = load_catalogue(ws).row(song), guessers(ws, None, method, without=song.id)
    guess = Guess(song, [], [], method, [], [])
    for guesser in able:
        found = guesser.one(row, stored_edges=not dry_run)
        _add(guess, guesser.kind, found.best(top)[0], unsure=found.unsure[0], odds=found.odds)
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
    able, results = guessers(ws, kind, method), dict[int, Guess]()
    for guesser in able:
        songs = guesser.trainset.songs
        rows = np.arange(len(songs.ids)) if chosen is None else np.sort(songs.rows(chosen))
        if chosen is None:
            _warn_of_one_label(guesser.trainset)
        for found in _batches(guesser, rows, by):
            shown = found.best(top)
            _collect(results, guesser, found, shown)
            if not dry_run:
                _store(guesser, found.rows, found.best(None) if top == 0 else shown)
        if chosen is None and not dry_run:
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
        able = guessers(ws, None, "best")
    except NotEnoughDataError:
        return 0
    renewed: set[int] = set()
    for guesser in able:
        trainset = guesser.trainset
        new, stale = map(trainset.songs.rows, guesses.wanting(ws.db, guesser.kind, _basis(trainset)))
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
    return replace(guess, method=starter.METHOD) if methods == {starter.METHOD} else guess


def _batches(guesser: Guesser, rows: Ints, by: str) -> Iterator[Rankings]:
    """The unlabelled songs among the rows, then those that may lack further labels."""
    trainset, groups = guesser.trainset, guesser.trainset.groups
    unlabelled = rows[~trainset.labelled[rows]]
    unfinished = np.intersect1d(rows, guesser.unfinished() if by == "song" else rows[:0])
    together, done = groups.albums_or_folders if by == "album" else groups.groups, 0
    for songs, guess in ((unlabelled, guesser.unlabelled), (unfinished, guesser.further)):
        songs = songs[np.argsort(together[songs], kind="stable")]
        keys, start = together[songs], 0
        while start < len(songs):
            trainset.ws.progress(f"Guessing {guesser.kind}", done, len(unlabelled) + len(unfinished))
            end = min(start + _BATCH, len(songs))
            if by == "album":
                end = int(np.searchsorted(keys, keys[end - 1], side="right"))
            found = guess(songs[start:end])
            yield found.pooled(keys[start:end]) if by == "album" else found
            done, start = done + end - start, end
    if done:
        trainset.ws.progress(f"Guessing {guesser.kind}", done, done)


def _collect(results: dict[int, Guess], guesser: Guesser, found: Rankings, shown: list[list[Scored]]) -> None:
    """A song is only listed if there is something to say."""
    trainset = guesser.trainset
    listed = [one for one in zip(found.rows.tolist(), shown, found.unsure, strict=True) if one[1]]
    new = [row for row, _, _ in listed if row not in results]
    for row, song in zip(new, songs_at(trainset.ws, trainset.songs, new), strict=True):
        results[row] = Guess(song, [], [], guesser.method, [], [])
    for row, scored, unsure in listed:
        _add(results[row], guesser.kind, scored, unsure=unsure, odds=found.odds)
        if found.further:
            results[row].further.append(guesser.kind)


def _add(guess: Guess, kind: Kind, scored: Sequence[Scored], *, unsure: bool, odds: bool) -> None:
    getattr(guess, kind).extend(scored)
    if unsure:
        guess.unsure.append(kind)
    if not odds:
        guess.uncalibrated.append(kind)


def _warn_of_one_label(trainset: TrainingSet) -> None:
    used = np.flatnonzero((trainset.Y > 0).any(axis=0))
    if len(used) == 1 and not trainset.labelled.all():
        log.warning(
            "%r is the only %s so far, so its scores only say which songs are most like its examples. "
            "Label some songs with another for guesses that choose.",
            *(trainset.labels.columns[used[0]], SINGULAR[trainset.labels.kind]),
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


def _basis(trainset: TrainingSet) -> str:
    return basis(trainset.labels, trainset.songs.space)


def _store(guesser: Guesser, rows: Ints, found: Sequence[Sequence[Scored]]) -> None:
    trainset = guesser.trainset
    by_song = dict(zip(trainset.songs.names(rows), found, strict=True))
    names = {
        one.name for some in found for one in some if one.method == starter.METHOD
    } - trainset.labels.tree.keys()
    with trainset.ws.db.transaction() as tx:
        if names:
            vocabulary = derive.vocabularies(tx)[guesser.kind]
            by_song = {id: [replace(g, name=vocabulary.label(g.name)) for g in by_song[id]] for id in by_song}
            derive.sync_nodes(tx, vocabulary, {one.name for some in by_song.values() for one in some})
        guesses.replace(tx, guesser.kind, by_song, basis=_basis(trainset))


def _delete_stale(trainset: TrainingSet) -> None:
    """What is still stale is of songs that were labelled since. Labels that only they had go too."""
    deleted = 1
    while deleted:
        with trainset.ws.db.transaction() as tx:
            deleted = guesses.delete_some_stale(tx, trainset.labels.kind, _basis(trainset), _BATCH * 25)
    with trainset.ws.db.transaction() as tx:
        derive.sync_nodes(tx, derive.vocabularies(tx)[trainset.labels.kind])
