"""Guess labels for one song, or for all that lack them, and store the guesses."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Literal

import numpy as np

from graphtag.engine.methods import WalksStoredEdges
from graphtag.engine.protocol import Estimator, Ints, Rows, Scores
from graphtag.errors import InputError, NotEnoughDataError
from graphtag.kinds import SINGULAR, Kind
from graphtag.results import Guess, Scored, Selection, Song, SongRef, Songs
from graphtag.store import guesses
from graphtag.tasks import linking, selection
from graphtag.tasks.catalogue import songs_at
from graphtag.tasks.known import basis
from graphtag.tasks.learning import Lesson, lessons
from graphtag.tasks.ranking import Ranking
from graphtag.tasks.workspace import Workspace, log

_BATCH = 2000


def infer_song(ws: Workspace, ref: SongRef, method: str, top: int | None, dry_run: bool) -> Guess:
    _check(top)
    song = selection.song(ws, ref)
    guess = Guess(song, [], [], method, [], [])
    taught = [(lesson, model) for lesson in lessons(ws) if (model := model_for(lesson, method, song))]
    if not taught:
        raise NotEnoughDataError(f"{song.name} is the only labelled song. Label some others to learn from.")
    for lesson, model in taught:
        ranking = rank_song(lesson, model, song, stored_edges=not dry_run)
        _add(guess, lesson.said.kind, ranking.best(top)[0], ranking.scores.unsure[0], model)
        if not dry_run:
            _store(lesson, method, {song.id: ranking.best(top or None)[0]})
    return guess


def model_for(lesson: Lesson, method: str, song: Song) -> Estimator | None:
    if song.whole_album:
        raise InputError(f"{song.name} is a whole album with a cue sheet. Split it into songs first.")
    return lesson.model_without(method, lesson.songs.row(song))


def rank_song(lesson: Lesson, model: Estimator, song: Song, *, stored_edges: bool) -> Ranking:
    """Score one song, over the edges in Neo4j if they are the model's and may be added to."""
    ws, said, row = lesson.ws, lesson.said, lesson.songs.row(song)
    X = Rows(lesson.X, [row])
    given, rejected = said.of(lesson.songs.ids[row])
    if stored_edges and not given and isinstance(model, WalksStoredEdges):
        with ws.lock("edges"):
            linking.link_songs(ws, lesson.songs, {said.kind: model.states})
            graph = linking.subgraph(ws, lesson.songs, said.kind, row, model.entries(X))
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
    taught, results = lessons(ws, only), dict[int, Guess]()
    for lesson in taught:
        kind, model = lesson.said.kind, lesson.model(method)
        if model is None:
            continue
        rows = _unlabelled(lesson, chosen)
        if everything:
            _warn_of_one_label(lesson, rows)
        for part, ranking in _rank(lesson, model, rows, by):
            new = [row for row in part.tolist() if row not in results]
            for row, song in zip(new, songs_at(ws, lesson.songs, new), strict=True):
                results[row] = Guess(song, [], [], method, [], [])
            shown = ranking.best(top)
            for row, scored, unsure in zip(part.tolist(), shown, ranking.scores.unsure, strict=True):
                _add(results[row], kind, scored, unsure, model)
            if not dry_run:
                stored = ranking.best(None) if top == 0 else shown
                _store(lesson, method, dict(zip(lesson.songs.names(part), stored, strict=True)))
        if everything and not dry_run:
            _delete_stale(lesson)
    in_order = dict(sorted(results.items(), key=lambda item: item[1].song.path))
    return _albums(in_order, taught[0].credits.shelves) if by == "album" else list(in_order.values())


def _check(top: int | None) -> None:
    if top is not None and top < 0:
        raise InputError(f"top must be 0 (all) or more, not {top}.")


def _add(guess: Guess, kind: Kind, scored: Sequence[Scored], unsure: bool, model: Estimator) -> None:
    getattr(guess, kind).extend(scored)
    if unsure:
        guess.unsure.append(kind)
    if not getattr(model, "calibrated", False):
        guess.uncalibrated.append(kind)


def _unlabelled(lesson: Lesson, chosen: Sequence[str] | None) -> Ints:
    rows = np.flatnonzero(lesson.credits.single & ~(lesson.Y > 0).any(axis=1))
    return rows if chosen is None else np.intersect1d(rows, lesson.songs.rows(chosen))


def _warn_of_one_label(lesson: Lesson, rows: Ints) -> None:
    used = np.flatnonzero((lesson.Y > 0).any(axis=0))
    if len(used) == 1 and len(rows):
        log.warning(
            "%r is the only %s so far, so its scores only say which songs are most like its examples. "
            "Label some songs with another for guesses that choose.",
            *(lesson.said.columns[used[0]], SINGULAR[lesson.said.kind]),
        )


def _rank(lesson: Lesson, model: Estimator, rows: Ints, by: str) -> Iterator[tuple[Ints, Ranking]]:
    """The songs in batches that never split an album."""
    shelves, step, start = lesson.credits.shelves, f"Guessing {lesson.said.kind}", 0
    rows = rows[np.argsort(shelves[rows], kind="stable")] if by == "album" else rows
    while start < len(rows):
        lesson.ws.progress(step, start, len(rows))
        end = min(start + _BATCH, len(rows))
        if by == "album":
            end = int(np.searchsorted(shelves[rows], shelves[rows[end - 1]], side="right"))
        part, start = rows[start:end], end
        scores: Scores = model.score(Rows(lesson.X, part))
        ranking = Ranking.of(lesson.said, scores, lesson.Y[part] < 0)
        yield part, ranking.pooled(shelves[part]) if by == "album" else ranking
        lesson.ws.progress(step, end, len(rows))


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


def _store(lesson: Lesson, method: str, found: Mapping[str, Sequence[Scored]]) -> None:
    made_from = basis(lesson.said, lesson.songs.space)
    with lesson.ws.db.transaction(labels_untouched=True) as tx:
        guesses.replace(tx, lesson.said.kind, found, method=method, basis=made_from)


def _delete_stale(lesson: Lesson) -> None:
    """What is still stale belongs to songs that have been labelled since."""
    current, deleted = basis(lesson.said, lesson.songs.space), 1
    while deleted:
        with lesson.ws.db.transaction(labels_untouched=True) as tx:
            deleted = guesses.delete_some_stale(tx, lesson.said.kind, current, _BATCH * 25)
