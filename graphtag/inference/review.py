"""What the owner might look at: candidates for a label, suspect labels, and the artists to decide next."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from statistics import fmean
from typing import Literal

import numpy as np

from graphtag.engine import active_learning, label_noise
from graphtag.engine.hierarchy import most_specific_names, raise_parents
from graphtag.engine.protocol import Floats, Ints, Rows
from graphtag.engine.sampling import spread
from graphtag.errors import InputError, NotEnoughDataError
from graphtag.inference.catalogue import songs_at
from graphtag.inference.dataset import TrainingSet, all_training_sets, training_sets
from graphtag.inference.predict import Predictor, predictors
from graphtag.labels.rules import DECIDED
from graphtag.names import Kind, closure
from graphtag.results import Candidate, Scored, Song, Suspect, Undecided
from graphtag.store import artists, labels
from graphtag.workspace import Workspace, log

# The whole library, ranked for one label.

_SHORTLIST = 1500  # songs, and ten for each that is asked for


def rank(ws: Workspace, kind: Kind, name: str, limit: int | None) -> list[Candidate]:
    if limit is not None and limit < 1:
        raise InputError(f"The limit must be 1 or more, not {limit}.")
    (guesser,) = predictors(ws, kind, "best")
    trainset, name = guesser.trainset, guesser.spelled(name) or guesser.trainset.labels.spelled(name)
    if name not in trainset.columns.names:
        return []
    column = trainset.columns.names.index(name)
    rows = _candidates(trainset, column, limit)
    scores = guesser.model.score(Rows(trainset.X, rows))
    best = np.argsort(-scores.values[:, column], kind="stable")[:limit]
    chosen = raise_parents(scores.chosen[best], trainset.columns.parents or [])[:, column]
    parts = scores.values[best, column].round(4), scores.confident[best, column], chosen
    songs = songs_at(ws, trainset.songs, rows[best])
    return [Candidate(*found) for found in zip(songs, *(part.tolist() for part in parts), strict=True)]


def _candidates(trainset: TrainingSet, column: int, limit: int | None) -> Ints:
    """The songs that are open to the label. Of very many, those that a quick score puts first."""
    labels, songs, model = trainset.labels, trainset.songs, trainset.default_model()
    assert model is not None
    name = trainset.columns.names[column]
    carriers = songs.rows(labels.songs_with(labels.family(name)))
    denied = songs.rows(labels.songs_with(closure([name], trainset.columns.tree), rejected=True))
    rows = np.setdiff1d(np.arange(len(songs.ids)), np.r_[carriers, denied])
    if limit is None or len(rows) <= _SHORTLIST + 10 * limit or not len(carriers):
        return rows
    quick = model.rough_scores(songs.points["kernel_features"], np.array([column]))[:, 0]
    for numbers in (trainset.groups.artists, trainset.groups.albums):
        having, labelled = (
            np.bincount(numbers[r] + 1, minlength=numbers.max() + 2) for r in (carriers, model.states)
        )
        quick += (having / (labelled + 1))[numbers + 1] * (numbers >= 0)
    return np.sort(rows[np.argsort(-quick[rows], kind="stable")[: _SHORTLIST + 10 * limit]])


# Labels that look wrong, by song or by album.


def suspect_labels(
    ws: Workspace, kind: Kind | None, limit: int | None, *, by: Literal["song", "album"] = "song"
) -> list[Suspect]:
    if by not in ("song", "album"):
        raise InputError(f"Suspects are by song or by album, not by {by!r}.")
    found: list[Suspect] = []
    for trainset in training_sets(ws, kind):
        groups, names = list(_doubted(trainset, by))[:limit], trainset.columns.names
        songs = songs_at(ws, trainset.songs, [group[0].row for group in groups])
        for song, group in zip(songs, groups, strict=True):
            better = Counter(one.better for one in group).most_common(1)[0][0]
            found.append(
                Suspect(
                    song,
                    trainset.labels.kind,
                    names[group[0].column],
                    round(fmean(one.score for one in group), 4),
                    None if better is None else names[better],
                    trainset.songs.names([one.row for one in group]) if by == "album" else None,
                )
            )
    return sorted(found, key=lambda suspect: suspect.kind)[:limit]


def _doubted(trainset: TrainingSet, by: str) -> Iterator[Sequence[label_noise.SuspectLabel]]:
    """The suspects one by one, or those of each album on which most songs with the label are suspect."""
    model = trainset.default_model()
    if model is None or not model.calibrated:
        log.warning("Too few songs have %s to tell which are wrong.", trainset.labels.kind)
        return
    among = label_noise.shortlist(model, trainset.X, trainset.Y)
    found = label_noise.suspects(model, trainset.X, trainset.Y, without="album", among=among)
    if by == "song":
        alone = label_noise.suspects(model, trainset.X, trainset.Y, among=among)
        found = list({(one.row, one.column): one for one in (*alone, *found, *alone)}.values())
        yield from ([one] for one in _unconfirmed(trainset, found))
        return
    albums, together = (
        trainset.groups.albums,
        defaultdict[tuple[int, int], list[label_noise.SuspectLabel]](list),
    )
    for one in _unconfirmed(trainset, found):
        together[int(albums[one.row]), one.column].append(one)
    for (album, column), group in together.items():
        tracks = np.flatnonzero(albums == album) if album >= 0 else np.arange(0)
        carriers = tracks[trainset.Y[tracks, column] > 0].tolist()
        if len(carriers) and 2 * len(group) >= len(carriers):
            own = {one.row: one for one in group}
            yield [*group, *(group[0]._replace(row=row) for row in carriers if row not in own)]


def _unconfirmed(
    trainset: TrainingSet, found: Sequence[label_noise.SuspectLabel]
) -> list[label_noise.SuspectLabel]:
    ids, sources = (
        trainset.songs.names([one.row for one in found]),
        defaultdict[tuple[str, str], set[str]](set),
    )
    for edge in labels.of_songs(trainset.ws.db, trainset.labels.kind, sorted(set(ids))):
        sources[edge.song, edge.name].add(edge.source)
    confirmed = {pair for pair, given in sources.items() if len(given) > 1 and given & {*DECIDED}}
    names = trainset.columns.names
    return [one for id, one in zip(ids, found, strict=True) if (id, names[one.column]) not in confirmed]


# One guess for several songs.

_HEARD = 12  # songs, which stand for all
_WORTH_OFFERING = 0.01  # the least score of an alternative


@dataclass(frozen=True)
class JointGuess:
    """`calibrated` is false while too few labels check the scores. `tree` has the parents of every label."""

    scored: Sequence[Scored] = ()
    unsure: bool = False
    calibrated: bool = False
    tree: Mapping[str, Sequence[str]] = field(default_factory=dict)


def guess_together(ws: Workspace, ids: Sequence[str], kind: Kind) -> JointGuess:
    """A single song may have labels, which do not inform its guess."""
    with suppress(NotEnoughDataError):
        (guesser,) = predictors(ws, kind, "best", without=ids[0] if len(ids) == 1 else None)
        rows = guesser.trainset.songs.rows(ids)
        if len(ids) == len(rows) == 1:
            found = guesser.one(int(rows[0]), guesser.subgraph(int(rows[0])))
        elif len(rows := rows[~guesser.trainset.labelled[rows]]):
            found = guesser.together(rows[spread(len(rows), _HEARD)])
        else:
            return JointGuess()
        scored = found.best(None, least=_WORTH_OFFERING)[0]
        return JointGuess(
            scored, bool(found.scores.unsure[0]), guesser.calibrated, guesser.trainset.columns.tree
        )
    return JointGuess()


# What to ask the owner about, and which answers to propose.


def next_songs(ws: Workspace, kind: Kind, count: int, skip: Sequence[str]) -> list[Song]:
    trainset, guesser = _ready(ws, kind)
    alone = np.where(_open(trainset, skip), np.arange(len(trainset.labelled)), -1)
    return songs_at(ws, trainset.songs, [rows[0] for rows, _ in _ask(trainset, guesser, alone, count)])


def undecided(ws: Workspace, kind: Kind, count: int, skip: Sequence[str]) -> list[Undecided]:
    trainset, guesser = _ready(ws, kind)
    groups = trainset.groups
    units = active_learning.units(groups.artists, groups.albums, trainset.labelled)
    asked = _ask(trainset, guesser, np.where(_open(trainset, skip), units, -1), count)
    firsts = songs_at(ws, trainset.songs, [rows[0] for rows, _ in asked])
    credits = artists.credits(ws.db, [song.id for song in firsts])
    found = []
    for song, (rows, gain) in zip(firsts, asked, strict=True):
        by: Literal["artist", "album", "song"] = (
            "song" if len(rows) == 1 else active_learning.unit_kind(units, rows[0])
        )
        name = {"artist": ", ".join(credits[song.id].artists[:1]), "album": song.album}.get(by) or song.name
        heard = rows[spread(len(rows), _HEARD)]
        found.append(
            Undecided(by, name, song, trainset.songs.names(rows), _pooled(guesser, heard), round(gain, 1))
        )
    return found


def group_names(ws: Workspace, groups: Sequence[Sequence[str]], kind: Kind) -> list[str | None]:
    """For each group, the commonest label of its first songs: their own, else graphtag's answers."""
    trainset, guesser = _ready(ws, kind)
    columns, members = trainset.columns, [trainset.songs.rows(ids[:_HEARD]) for ids in groups]
    rows = np.unique(np.concatenate([np.arange(0), *members]))
    names = {
        row: [columns.names[j] for j in np.flatnonzero(trainset.given[row] > 0)] for row in rows.tolist()
    }
    if guesser and len(rest := rows[~trainset.labelled[rows]]):
        for row, scored in zip(rest.tolist(), guesser.unlabelled(rest).best(None), strict=True):
            names[row] = [one.name for one in scored if one.chosen]
    votes = [
        Counter(name for row in some.tolist() for name in most_specific_names(names[row], columns.tree))
        for some in members
    ]
    # Of equally common names, the one that sets the group apart.
    everywhere = sum(votes, Counter[str]())
    return [max(own, key=lambda name: (own[name], -everywhere[name]), default=None) for own in votes]


def _ready(ws: Workspace, kind: Kind) -> tuple[TrainingSet, Predictor | None]:
    with suppress(NotEnoughDataError):
        (guesser,) = predictors(ws, kind, "best")
        return guesser.trainset, guesser
    return next(all_training_sets(ws, kind)), None


def _open(trainset: TrainingSet, skip: Sequence[str]) -> np.typing.NDArray[np.bool_]:
    """The songs that can be asked about."""
    found = trainset.groups.playable & ~trainset.songs.speech & ~trainset.labelled
    found[trainset.songs.rows(skip)] = False
    return found


def _ask(
    trainset: TrainingSet, guesser: Predictor | None, units: Ints, count: int
) -> list[tuple[Ints, float]]:
    if count < 0:
        raise InputError(f"The count must be 0 or more, not {count}.")

    def doubt(rows: Ints) -> Floats:
        if guesser is None:
            return np.ones(len(rows))
        return np.asarray(1 - guesser.unlabelled(rows).best_answer)

    return active_learning.next_units(trainset.songs.points, trainset.labelled, units, doubt, count)


def _pooled(guesser: Predictor | None, rows: Ints) -> list[Scored]:
    return guesser.together(rows).best(None)[0] if guesser else []
