"""Labels that look wrong, by song or by album."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import Literal

import numpy as np

from graphtag.engine.explore import suspects
from graphtag.errors import InputError
from graphtag.inference.catalogue import songs_at
from graphtag.inference.training import TrainingSet, training_sets
from graphtag.kinds import Kind
from graphtag.labels.rules import DECIDED
from graphtag.results import Suspect
from graphtag.store import labels
from graphtag.workspace import Workspace, log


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


def _doubted(trainset: TrainingSet, by: str) -> Iterator[Sequence[suspects.Suspect]]:
    """The suspects one by one, or those of each album on which most songs with the label are suspect."""
    model = trainset.default_model()
    if model is None or not model.calibrated:
        log.warning("Too few songs have %s to tell which are wrong.", trainset.labels.kind)
        return
    among = suspects.shortlist(model, trainset.X, trainset.Y)
    found = suspects.suspects(model, trainset.X, trainset.Y, without="album", among=among)
    if by == "song":
        alone = suspects.suspects(model, trainset.X, trainset.Y, among=among)
        found = list({(one.row, one.column): one for one in (*alone, *found, *alone)}.values())
        yield from ([one] for one in _unconfirmed(trainset, found))
        return
    albums, together = trainset.groups.albums, defaultdict[tuple[int, int], list[suspects.Suspect]](list)
    for one in _unconfirmed(trainset, found):
        together[int(albums[one.row]), one.column].append(one)
    for (album, column), group in together.items():
        tracks = np.flatnonzero(albums == album) if album >= 0 else np.arange(0)
        carriers = tracks[trainset.Y[tracks, column] > 0].tolist()
        if len(carriers) and 2 * len(group) >= len(carriers):
            own = {one.row: one for one in group}
            yield [*group, *(group[0]._replace(row=row) for row in carriers if row not in own)]


def _unconfirmed(trainset: TrainingSet, found: Sequence[suspects.Suspect]) -> list[suspects.Suspect]:
    ids, sources = (
        trainset.songs.names([one.row for one in found]),
        defaultdict[tuple[str, str], set[str]](set),
    )
    for edge in labels.of_songs(trainset.ws.db, trainset.labels.kind, sorted(set(ids))):
        sources[edge.song, edge.name].add(edge.source)
    confirmed = {pair for pair, given in sources.items() if len(given) > 1 and given & {*DECIDED}}
    names = trainset.columns.names
    return [one for id, one in zip(ids, found, strict=True) if (id, names[one.column]) not in confirmed]
