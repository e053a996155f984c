"""Find what the owner should look at: candidates for a label, suspect labels, and what to label next.

The techniques are in `engine.label_noise` and `engine.active_learning`. This module feeds them a library.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from statistics import fmean, mode
from typing import Literal

import numpy as np

from graphtag.engine import active_learning, label_noise
from graphtag.engine.hierarchy import most_specific_names, raise_parents
from graphtag.engine.label_noise import SuspectLabel
from graphtag.engine.protocol import Floats, Ints, Rows
from graphtag.engine.sampling import even_sample
from graphtag.errors import InputError, NotEnoughDataError
from graphtag.inference.catalogue import songs_at
from graphtag.inference.dataset import TrainingSet, all_training_sets, training_sets
from graphtag.inference.predict import Predictor, load_predictors
from graphtag.labels.rules import DECISION_SOURCES
from graphtag.names import Kind, closure
from graphtag.results import Candidate, Scored, Song, Suspect, Undecided
from graphtag.store import artists, labels
from graphtag.workspace import Workspace, log

_SHORTLIST = 1500  # `rank` scores so many songs in full, and ten more for each that is asked for.
_SAMPLE = 12  # So many songs of a group represent it.
_MIN_ALTERNATIVE = 0.01  # the least score of a label that is offered beside the best


# Candidates for a label


def rank(
    ws: Workspace, kind: Kind, name: str, limit: int | None, among: Sequence[str] | None = None
) -> list[Candidate]:
    """Rank the songs that neither have a label nor were denied it, best first, or only those `among`."""
    if limit is not None and limit < 1:
        raise InputError(f"The limit must be 1 or more, not {limit}.")
    (predictor,) = load_predictors(ws, kind)
    trainset = predictor.trainset
    name = predictor.column_name(name) or trainset.labels.spelled(name)
    if name not in trainset.columns.names:
        return []
    column = trainset.columns.names.index(name)
    rows = _shortlist(trainset, column, limit, among)
    if not len(rows):
        return []
    scores = predictor.model.score(Rows(trainset.X, rows))
    best = np.argsort(-scores.values[:, column], kind="stable")[:limit]
    chosen = raise_parents(scores.chosen[best], trainset.columns.parents or [])[:, column]
    values, confident = scores.values[best, column].round(4), scores.confident[best, column]
    songs = songs_at(ws, trainset.catalogue, rows[best])
    return list(map(Candidate, songs, values.tolist(), confident.tolist(), chosen.tolist()))


def _shortlist(trainset: TrainingSet, column: int, limit: int | None, among: Sequence[str] | None) -> Ints:
    """Return the songs that could get a label or, of very many, those that a rough score puts first."""
    labels, songs, model = trainset.labels, trainset.catalogue, trainset.default_model()
    assert model is not None
    name = trainset.columns.names[column]
    given = songs.rows(labels.songs_with(labels.family(name)))
    rejected = songs.rows(labels.songs_with(closure([name], trainset.columns.tree), rejected=True))
    rows = np.setdiff1d(
        np.arange(len(songs.ids)) if among is None else songs.rows(among), np.r_[given, rejected]
    )
    if limit is None or len(rows) <= _SHORTLIST + 10 * limit or not len(given):
        return rows
    # The rough score is the sound's, plus the label's share of the artist's and the album's labelled songs.
    rough = model.in_sample_scores(songs.points["kernel_features"], np.array([column]))[:, 0]
    for groups in (trainset.groups.artists, trainset.groups.albums):
        bins = groups + 1  # Unknown groups go to bin 0.
        having = np.bincount(bins[given], minlength=bins.max() + 1)
        labelled = np.bincount(bins[model.states], minlength=bins.max() + 1)
        rough += (having / (labelled + 1))[bins] * (groups >= 0)
    return np.sort(rows[np.argsort(-rough[rows], kind="stable")[: _SHORTLIST + 10 * limit]])


# Labels that look wrong


def suspect_labels(
    ws: Workspace, kind: Kind | None, limit: int | None, *, by: Literal["song", "album"] = "song"
) -> list[Suspect]:
    """List the labels that the other songs contradict, for single songs or for albums."""
    if by not in ("song", "album"):
        raise InputError(f"Suspects are by song or by album, not by {by!r}.")
    suspects = []
    for trainset in training_sets(ws, kind):
        groups, names = _suspect_groups(trainset, by)[:limit], trainset.columns.names
        songs = songs_at(ws, trainset.catalogue, [group[0].row for group in groups])
        for song, group in zip(songs, groups, strict=True):
            score = round(fmean(label.score for label in group), 4)
            better = mode(label.better for label in group)
            likelier = None if better is None else names[better]
            ids = trainset.catalogue.ids_at([label.row for label in group]) if by == "album" else None
            suspects.append(Suspect(song, trainset.kind, names[group[0].column], score, likelier, ids))
    return sorted(suspects, key=lambda suspect: suspect.kind)[:limit]


def _suspect_groups(trainset: TrainingSet, by: str) -> list[list[SuspectLabel]]:
    """Return the suspect labels, most doubtful first, each alone or together with those of its album."""
    model = trainset.default_model()
    if model is None or not model.calibrated:
        log.warning(
            "Too few songs have %s for graphtag to tell which are wrong. Label more songs first.",
            trainset.kind,
        )
        return []

    def find() -> tuple[list[SuspectLabel], list[SuspectLabel]]:
        X, Y = trainset.X, trainset.Y
        suspects = partial(label_noise.suspects, model, X, Y, among=label_noise.shortlist(model, X, Y))
        return suspects(without="song"), suspects(without="album")

    without_song, without_album = trainset.ws.cache.fetch(f"suspect_{trainset.kind}", trainset.version, find)
    if by == "album":
        return list(_by_album(trainset, _unconfirmed(trainset, without_album)))
    by_cell = {(label.row, label.column): label for label in without_song}
    for label in without_album:  # An album that is mislabelled throughout vouches for each of its songs.
        by_cell.setdefault((label.row, label.column), label)
    return [[label] for label in _unconfirmed(trainset, list(by_cell.values()))]


def _by_album(trainset: TrainingSet, suspects: Sequence[SuspectLabel]) -> Iterator[list[SuspectLabel]]:
    """Yield all of an album's songs that have a label, if it is suspect on at least half of them."""
    albums = trainset.groups.albums
    groups: dict[tuple[int, int], list[SuspectLabel]] = defaultdict(list)
    for label in suspects:
        if albums[label.row] >= 0:
            groups[int(albums[label.row]), label.column].append(label)
    for (album, column), group in groups.items():
        tracks = np.flatnonzero(albums == album)
        having = tracks[trainset.Y[tracks, column] > 0].tolist()
        if having and 2 * len(group) >= len(having):
            listed = {label.row for label in group}
            yield [*group, *(group[0]._replace(row=row) for row in having if row not in listed)]


def _unconfirmed(trainset: TrainingSet, suspects: Sequence[SuspectLabel]) -> list[SuspectLabel]:
    """Drop the labels that the owner has confirmed: those given by a decision and by another source too."""
    ids, names = trainset.catalogue.ids_at([label.row for label in suspects]), trainset.columns.names
    sources: dict[tuple[str, str], set[str]] = defaultdict(set)
    for annotation in labels.of_songs(trainset.ws.db, trainset.kind, sorted(set(ids))):
        sources[annotation.song, annotation.name].add(annotation.source)
    confirmed = {
        pair for pair, given in sources.items() if len(given) > 1 and given.intersection(DECISION_SOURCES)
    }
    return [s for id, s in zip(ids, suspects, strict=True) if (id, names[s.column]) not in confirmed]


# One guess for several songs


@dataclass(frozen=True)
class JointGuess:
    """One guess for a group of songs, such as an artist's."""

    scored: Sequence[Scored] = ()
    unsure: bool = False  # They are unlike any labelled song.
    calibrated: bool = False
    tree: Mapping[str, Sequence[str]] = field(default_factory=dict)  # the parents of every label


def guess_together(ws: Workspace, ids: Sequence[str], kind: Kind) -> JointGuess:
    """Guess for the unlabelled songs among `ids` as one group, or for a single song without its labels."""
    try:
        (predictor,) = load_predictors(ws, kind, without=ids[0] if len(ids) == 1 else None)
    except NotEnoughDataError:
        return JointGuess()
    trainset = predictor.trainset
    rows = trainset.catalogue.rows(ids)
    if len(ids) == len(rows) == 1:
        ranking = predictor.predict_one(int(rows[0]), predictor.subgraph(int(rows[0])))
    elif len(unlabelled := rows[~trainset.labelled[rows]]):
        ranking = predictor.predict_pooled(unlabelled[even_sample(len(unlabelled), _SAMPLE)])
    else:
        return JointGuess()
    scored = ranking.best(None, least=_MIN_ALTERNATIVE)[0]
    return JointGuess(scored, bool(ranking.scores.unsure[0]), predictor.calibrated, trainset.columns.tree)


def group_names(ws: Workspace, groups: Sequence[Sequence[str]], kind: Kind) -> list[str | None]:
    """Name each group by the commonest label of its first songs: their own, or else their chosen guesses."""
    trainset, predictor = _load(ws, kind)
    columns, members = trainset.columns, [trainset.catalogue.rows(ids[:_SAMPLE]) for ids in groups]
    rows = np.unique(np.concatenate([np.arange(0), *members]))
    names = {
        row: [columns.names[j] for j in np.flatnonzero(trainset.given[row] > 0)] for row in rows.tolist()
    }
    unlabelled = rows[~trainset.labelled[rows]]
    if predictor and len(unlabelled):
        for row, scored in zip(unlabelled.tolist(), predictor.predict(unlabelled).best(None), strict=True):
            names[row] = [guess.name for guess in scored if guess.chosen]
    votes = [
        Counter(name for row in group.tolist() for name in most_specific_names(names[row], columns.tree))
        for group in members
    ]
    # A tie goes to the name that is rarest overall, since that sets the group apart.
    overall = sum(votes, Counter[str]())
    return [max(own, key=lambda name: (own[name], -overall[name]), default=None) for own in votes]


# What to label next


def next_songs(ws: Workspace, kind: Kind, count: int, skip: Sequence[str]) -> list[Song]:
    """Choose the unlabelled songs whose labels would teach the most."""
    trainset, predictor = _load(ws, kind)
    chosen = _next_units(trainset, predictor, np.arange(len(trainset.labelled)), count, skip)
    return songs_at(ws, trainset.catalogue, [rows[0] for rows, _ in chosen])


def undecided(ws: Workspace, kind: Kind, count: int, skip: Sequence[str]) -> list[Undecided]:
    """Choose the artists, albums and songs to label next: those expected to correct the most guesses."""
    trainset, predictor = _load(ws, kind)
    units = active_learning.units(trainset.groups.artists, trainset.groups.albums, trainset.labelled)
    chosen = _next_units(trainset, predictor, units, count, skip)
    first_songs = songs_at(ws, trainset.catalogue, [rows[0] for rows, _ in chosen])
    credits = artists.credits(ws.db, [song.id for song in first_songs])
    results = []
    for song, (rows, gain) in zip(first_songs, chosen, strict=True):
        by = active_learning.unit_kind(units, rows[0])
        if len(rows) == 1:
            by = "song"
        name = {"artist": ", ".join(credits[song.id].artists[:1]), "album": song.album}.get(by) or song.name
        guesses = _pooled_guesses(predictor, rows)
        results.append(Undecided(by, name, song, trainset.catalogue.ids_at(rows), guesses, round(gain, 1)))
    return results


def as_undecided(ws: Workspace, kind: Kind, artists: Iterable[tuple[str, list[str]]]) -> Iterator[Undecided]:
    """Yield each of some artists, given by name and unlabelled songs, with one guess for all these songs."""
    trainset, predictor = _load(ws, kind)
    for name, ids in artists:
        rows = trainset.catalogue.rows(ids)
        (song,) = songs_at(ws, trainset.catalogue, rows[:1])
        yield Undecided("artist", name, song, ids, _pooled_guesses(predictor, rows), len(ids))


def _pooled_guesses(predictor: Predictor | None, rows: Ints) -> list[Scored]:
    sample = rows[even_sample(len(rows), _SAMPLE)]
    return predictor.predict_pooled(sample).best(None)[0] if predictor else []


def _next_units(
    trainset: TrainingSet, predictor: Predictor | None, units: Ints, count: int, skip: Sequence[str]
) -> list[tuple[Ints, float]]:
    """Return the rows and the gain of the best `units` to label. Only playable, unlabelled music counts."""
    if count < 0:
        raise InputError(f"The count must be 0 or more, not {count}.")
    eligible = trainset.groups.playable & ~trainset.catalogue.speech & ~trainset.labelled
    eligible[trainset.catalogue.rows(skip)] = False

    def uncertainty(rows: Ints) -> Floats:
        if predictor is None:
            return np.ones(len(rows))
        return np.asarray(1 - predictor.predict(rows).best_chosen_score)

    units = np.where(eligible, units, -1)
    return active_learning.next_units(trainset.catalogue.points, trainset.labelled, units, uncertainty, count)


def _load(ws: Workspace, kind: Kind) -> tuple[TrainingSet, Predictor | None]:
    """Return a kind's training set, and its predictor if there is anything to learn from."""
    try:
        (predictor,) = load_predictors(ws, kind)
    except NotEnoughDataError:
        return next(all_training_sets(ws, kind)), None
    return predictor.trainset, predictor
