"""The evidence behind a guess."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from graphtag import selection
from graphtag.engine.best import GraphLabeller
from graphtag.engine.best.logistic import logistic
from graphtag.engine.hierarchy import most_specific_names
from graphtag.engine.methods import Explains
from graphtag.engine.protocol import Bools, Evidence, Ints, Rows
from graphtag.errors import NotEnoughDataError, NotFoundError
from graphtag.inference import starter
from graphtag.inference.catalogue import load_catalogue, songs_at
from graphtag.inference.guesser import Guesser, guessers
from graphtag.inference.training import TrainingSet
from graphtag.kinds import Kind
from graphtag.names import printable
from graphtag.results import Explanation, Reason, Scored, Song, SongRef, Witness
from graphtag.workspace import Workspace

_WITNESSES, _PATHS = 8, 8
_NOTICEABLE = 0.2  # in log-odds
_BY_STARTER = Reason(
    "starter",
    "The pretrained model hears it in this song, its artist's other songs and those that sound alike. "
    "It owes nothing to your labels",
    0,
)


def explain(
    ws: Workspace, ref: SongRef, label: str | None, *, kind: Kind | None, method: str
) -> list[Explanation]:
    """For each kind that has the label, or without one for the song's best answer of each kind."""
    song = selection.song(ws, ref)
    row = load_catalogue(ws).row(song)
    asked = [(one, label and one.spelled(label)) for one in guessers(ws, kind, method, without=song.id)]
    if label is not None and not (asked := [(one, name) for one, name in asked if name]):
        raise NotFoundError(f"No other song has the label {printable(label)!r}. See `graphtag label list`.")
    found = [why for guesser, name in asked if (why := _explain(guesser, song, row, name))]
    if not found:
        raise NotEnoughDataError(
            f"There is no such guess for {song.name}: it was rejected, or no other song has the label."
        )
    return found


def _explain(guesser: Guesser, song: Song, row: int, name: str | None) -> Explanation | None:
    trainset, found = guesser.trainset, guesser.one(row, stored_edges=False)
    labels, scored = trainset.labels, {guess.name: guess for guess in found.best(0)[0]}
    tree = guesser.tree
    name = name or _answer(scored, tree)
    if name not in scored:
        return None
    route = _route(name, scored, tree) if labels.kind == "genres" else []
    if scored[name].method == starter.METHOD:
        return Explanation(song, labels.kind, scored[name], [], [], route, found.unsure[0], [_BY_STARTER])
    evidence = Evidence([], [])
    if isinstance(guesser.model, Explains):
        evidence = guesser.model.explain(Rows(trainset.X, [row]), labels.columns.index(name))
    witnesses = list(evidence.witnesses[:_WITNESSES])
    carriers = {row for row, _ in evidence.witnesses}
    paths = sorted(evidence.paths, key=carriers.isdisjoint)[:_PATHS]
    rows = sorted({row for row, _ in witnesses}.union(*paths))
    at = dict(zip(rows, songs_at(trainset.ws, trainset.songs, rows), strict=True))
    reasons = list(_hints(trainset, song, row, evidence.weights))
    if isinstance(guesser.model, GraphLabeller):
        reasons[:0] = _counts(trainset, guesser.model.states, row, name, evidence.weights)
    return Explanation(
        song,
        labels.kind,
        scored[name],
        [Witness(at[row], share) for row, share in witnesses],
        [[at[row] for row in path] for path in paths],
        route,
        found.unsure[0],
        reasons,
    )


def _counts(
    trainset: TrainingSet, labelled: Ints, row: int, name: str, weights: Mapping[str, float]
) -> Iterator[Reason]:
    """What the labelled songs of the artist, the album, the guests and the folder have."""
    labels, groups = trainset.labels, trainset.groups
    others = labelled[groups.recordings[labelled] != groups.recordings[row]]
    carriers = np.isin(others, trainset.songs.rows(labels.songs_with(labels.family(name))))

    def share(numbers: Ints, own: Ints) -> Bools:
        return np.isin(numbers[others], own[own >= 0]).reshape(len(others), -1).any(axis=1)

    artist, album, folder = (share(n, n[[row]]) for n in (groups.artists, groups.albums, groups.folders))
    guests = share(groups.artists, groups.guests[row]) | share(groups.guests, groups.artists[[row]])
    for source, which, where in (
        ("artist", artist, "this artist's {}"),
        ("album", album, "this album's {}"),
        ("guests", guests, "the {} by artists who play with this one"),
        ("folder", folder & ~artist & ~album, "the {} by other artists in this folder"),
    ):
        having, total = int(carriers[which].sum()), int(which.sum())
        if total and source in weights and (source != "folder" or abs(weights[source]) >= _NOTICEABLE):
            among = where.format(f"{total:,} labelled song{'s' * (total != 1)}")
            verb = ("is" if having == 1 else "are") + " tagged" * (labels.kind == "tags")
            text = f"{having or 'None'} of {among} {verb} {name}"
            yield Reason(source, text, round(weights[source], 2), having, total)


def _hints(trainset: TrainingSet, song: Song, row: int, weights: Mapping[str, float]) -> Iterator[Reason]:
    """What the sound says, and whatever else makes a difference."""
    if "sound" in weights:
        odds = float(logistic(np.array(weights["sound"])))
        yield Reason("sound", f"The sound by itself scores {odds:.2f}", round(weights["sound"], 2))
    other = trainset.other_kind
    for source, subject in (
        (
            "other_labels",
            f"Having the {other.kind} {', '.join(sorted(other.of(trainset.songs.ids[row])[0])[:5])}",
        ),
        ("year", f"Its year, {song.year},"),
        ("prior", "The pretrained model"),
    ):
        if abs(weight := weights.get(source, 0)) >= _NOTICEABLE:
            yield Reason(
                source, f"{subject} speaks {'for' if weight > 0 else 'against'} it", round(weight, 2)
            )


def _answer(scored: Mapping[str, Scored], tree: Mapping[str, Sequence[str]]) -> str | None:
    """The best of the most specific answers."""
    chosen = [name for name, guess in scored.items() if guess.chosen]
    return next(iter(most_specific_names(chosen, tree) or scored), None)


def _route(name: str, scored: Mapping[str, Scored], tree: Mapping[str, Sequence[str]]) -> list[Scored]:
    parents = [parent for parent in tree.get(name, ()) if parent in scored]
    above = _route(max(parents, key=lambda p: scored[p].score), scored, tree) if parents else []
    return [*above, scored[name]]
