"""Where the owner's attention is best spent."""

from collections.abc import Sequence

from graphtag.engine.explore import teaching
from graphtag.inference.catalogue import songs_at
from graphtag.inference.training import all_training_sets
from graphtag.kinds import Kind
from graphtag.results import Song
from graphtag.workspace import Workspace


def next_songs(ws: Workspace, kind: Kind, count: int, skip: Sequence[str]) -> list[Song]:
    (trainset,) = all_training_sets(ws, kind)
    passed_over = ~trainset.groups.playable | trainset.speech
    passed_over[trainset.songs.rows(skip)] = True
    rows = teaching.next_songs(trainset.X, trainset.labelled, trainset.best_model(), count, skip=passed_over)
    return songs_at(ws, trainset.songs, rows)
