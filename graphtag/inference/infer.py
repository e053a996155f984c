"""Guess labels for one song, or for all that lack them, and store the guesses."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Literal

import numpy as np

from graphtag import selection
from graphtag.engine.methods import WalksStoredEdges
from graphtag.engine.protocol import Estimator, Ints, Rows, Scores
from graphtag.errors import InputError, NotEnoughDataError
from graphtag.inference import linking
from graphtag.inference.catalogue import songs_at
from graphtag.inference.ranking import Ranking
from graphtag.inference.training import TrainingSet, training_sets
from graphtag.kinds import SINGULAR, Kind
from graphtag.labels.snapshot import basis
from graphtag.results import Guess, Scored, Selection, Song, SongRef, Songs
from graphtag.store import guesses
from graphtag.workspace import Workspace, log

_BATCH = 2000


def infer_song(ws: Workspace, ref: SongRef, method: str, top: int | None, dry_run: bool) -> Guess:
    _check(top)
    song = selection.song(ws, ref)
    guess = Guess(song, [], [], method, [], [])
    trainsets = [
        (trainset, model) for trainset in training_sets(ws) if (model := model_for(trainset, method, song))
    ]
    if not trainsets:
        raise NotEnoughDataError(f"{song.name} is the only labelled song. Label some others to learn from.")
    for trainset, model in trainsets:
        ranking = rank_song(trainset, model, song, stored_edges=not dry_run)
        _add(guess, trainset.labels.kind, ranking.best(top)[0], ranking.scores.unsure[0], model)
        if not dry_run:
            _store(trainset, method, {song.id: ranking.best(top or None)[0]})
    return guess


def model_for(trainset: TrainingSet, method: str, song: Song) -> Estimator | None:
    if song.whole_album:
        raise InputError(f"{song.name} is a whole album with a cue sheet. Split it into songs first.")
    return trainset.model_without(method, trainset.songs.row(song))


def rank_song(trainset: TrainingSet, model: Estimator, song: Song, *, stored_edges: bool) -> Ranking:
    """Score one song, over the edges in Neo4j if they are the model's and may be added to."""
    ws, said, row = trainset.ws, trainset.labels, trainset.songs.row(song)
    X = Rows(trainset.X, [row])
    given, rejected = said.of(trainset.songs.ids[row])
    if stored_edges and not given and isinstance(model, WalksStoredEdges):
        with ws.lock("edges"):
            linking.link_songs(ws, trainset.songs, {said.kind: model.states})
            graph = linking.subgraph(ws, trainset.songs, said.kind, row, model.entries(X))
        scores = model.score(X, graph)
    else:
        scores = model.score(X)
    return Ranking.of(said, scores, np.array([[name in rejected for name in said.columns]]))


def infer_all(
    ws: Workspace,
    which: Songs | None,
    only: Kind | None,
    method: str,
    top: int | None,
    dry_run: bool,
    by: Literal["song", "album"],
) -> list[Guess]:
    _check(top)
    if by not in ("song", "album"):
        raise InputError(f"Guesses are by song or by album, not by {by!r}.")
    everything = which is None or which == Selection()
    chosen = None if which is None or everything else selection.select(ws, which)
    trainsets, results = training_sets(ws, only), dict[int, Guess]()
    for trainset in trainsets:
        kind, model = trainset.labels.kind, trainset.model(method)
        if model is None:
            continue
        rows = _unlabelled(trainset, chosen)
        if everything:
            _warn_of_one_label(trainset, rows)
        for part, ranking in _rank(trainset, model, rows, by):
            new = [row for row in part.tolist() if row not in results]
            for row, song in zip(new, songs_at(ws, trainset.songs, new), strict=True):
                results[row] = Guess(song, [], [], method, [], [])
            shown = ranking.best(top)
            for row, scored, unsure in zip(part.tolist(), shown, ranking.scores.unsure, strict=True):
                _add(results[row], kind, scored, unsure, model)
            if not dry_run:
                stored = ranking.best(None) if top == 0 else shown
                _store(trainset, method, dict(zip(trainset.songs.names(part), stored, strict=True)))
        if everything and not dry_run:
            _delete_stale(trainset)
    in_order = dict(sorted(results.items(), key=lambda item: item[1].song.path))
    return _albums(in_order, trainsets[0].groups.shelves) if by == "album" else list(in_order.values())


def _check(top: int | None) -> None:
    if top is not None and top < 0:
        raise InputError(f"top must be 0 (all) or more, not {top}.")


def _add(guess: Guess, kind: Kind, scored: Sequence[Scored], unsure: bool, model: Estimator) -> None:
    getattr(guess, kind).extend(scored)
    if unsure:
        guess.unsure.append(kind)
    if not getattr(model, "calibrated", False):
        guess.uncalibrated.append(kind)


def _unlabelled(trainset: TrainingSet, chosen: Sequence[str] | None) -> Ints:
    rows = np.flatnonzero(trainset.groups.single & ~(trainset.Y > 0).any(axis=1))
    return rows if chosen is None else np.intersect1d(rows, trainset.songs.rows(chosen))


def _warn_of_one_label(trainset: TrainingSet, rows: Ints) -> None:
    used = np.flatnonzero((trainset.Y > 0).any(axis=0))
    if len(used) == 1 and len(rows):
        log.warning(
            "%r is the only %s so far, so its scores only say which songs are most like its examples. "
            "Label some songs with another for guesses that choose.",
            *(trainset.labels.columns[used[0]], SINGULAR[trainset.labels.kind]),
        )


def _rank(trainset: TrainingSet, model: Estimator, rows: Ints, by: str) -> Iterator[tuple[Ints, Ranking]]:
    """The songs in batches that never split an album."""
    shelves, step, start = trainset.groups.shelves, f"Guessing {trainset.labels.kind}", 0
    rows = rows[np.argsort(shelves[rows], kind="stable")] if by == "album" else rows
    while start < len(rows):
        trainset.ws.progress(step, start, len(rows))
        end = min(start + _BATCH, len(rows))
        if by == "album":
            end = int(np.searchsorted(shelves[rows], shelves[rows[end - 1]], side="right"))
        part, start = rows[start:end], end
        scores: Scores = model.score(Rows(trainset.X, part))
        ranking = Ranking.of(trainset.labels, scores, trainset.Y[part] < 0)
        yield part, ranking.pooled(shelves[part]) if by == "album" else ranking
        trainset.ws.progress(step, end, len(rows))


def _albums(results: Mapping[int, Guess], shelves: Ints) -> list[Guess]:
    """One guess an album. Each kind comes from a song that lacked it; they all got the same."""
    members: dict[int, list[Guess]] = {}
    for row, guess in results.items():
        members.setdefault(int(shelves[row]), []).append(guess)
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


def _store(trainset: TrainingSet, method: str, found: Mapping[str, Sequence[Scored]]) -> None:
    made_from = basis(trainset.labels, trainset.songs.space)
    with trainset.ws.db.transaction(labels_untouched=True) as tx:
        guesses.replace(tx, trainset.labels.kind, found, method=method, basis=made_from)


def _delete_stale(trainset: TrainingSet) -> None:
    """What is still stale belongs to songs that have been labelled since."""
    current, deleted = basis(trainset.labels, trainset.songs.space), 1
    while deleted:
        with trainset.ws.db.transaction(labels_untouched=True) as tx:
            deleted = guesses.delete_some_stale(tx, trainset.labels.kind, current, _BATCH * 25)
