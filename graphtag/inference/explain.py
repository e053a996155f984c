"""The evidence behind a guess."""

from collections.abc import Mapping, Sequence

from graphtag import selection
from graphtag.engine.hierarchy import most_specific_names
from graphtag.engine.methods import Explains
from graphtag.engine.protocol import Estimator, Evidence, Rows
from graphtag.errors import NotEnoughDataError, NotFoundError
from graphtag.inference.catalogue import songs_at
from graphtag.inference.infer import model_for, rank_song
from graphtag.inference.training import TrainingSet, training_sets
from graphtag.kinds import Kind
from graphtag.names import label_key, printable
from graphtag.results import Explanation, Scored, Song, SongRef, Witness
from graphtag.workspace import Workspace

_WITNESSES, _PATHS = 8, 8


def explain(
    ws: Workspace, ref: SongRef, label: str | None, kind: Kind | None, method: str
) -> list[Explanation]:
    """For each kind that has the label, or without one for the song's best answer of each kind."""
    song, trainsets = selection.song(ws, ref), training_sets(ws, kind)
    if label is not None:
        trainsets = [one for one in trainsets if label_key(label) in map(label_key, one.labels.columns)]
        if not trainsets:
            raise NotFoundError(f"No song has the label {printable(label)!r}. See `graphtag label list`.")
    found = [
        explanation
        for trainset in trainsets
        if (model := model_for(trainset, method, song))
        and (explanation := _explain(trainset, model, song, label))
    ]
    if not found:
        raise NotEnoughDataError(
            f"There is no such guess for {song.name}: it was rejected, or no other song has the label."
        )
    return found


def _explain(trainset: TrainingSet, model: Estimator, song: Song, label: str | None) -> Explanation | None:
    said, ranking = trainset.labels, rank_song(trainset, model, song, stored_edges=False)
    scored = {guess.name: guess for guess in ranking.best(0)[0]}
    name = said.spelled(label) if label is not None else _answer(scored, said.tree)
    if name not in scored:
        return None
    evidence = Evidence([], [])
    if isinstance(model, Explains):
        evidence = model.explain(Rows(trainset.X, [trainset.songs.row(song)]), said.columns.index(name))
    witnesses = list(evidence.witnesses[:_WITNESSES])
    carriers = {row for row, _ in evidence.witnesses}
    paths = sorted(evidence.paths, key=carriers.isdisjoint)[:_PATHS]
    rows = sorted({row for row, _ in witnesses}.union(*paths))
    at = dict(zip(rows, songs_at(trainset.ws, trainset.songs, rows), strict=True))
    return Explanation(
        song,
        said.kind,
        scored[name],
        [Witness(at[row], share) for row, share in witnesses],
        [[at[row] for row in path] for path in paths],
        _route(name, scored, said.tree) if said.kind == "genres" else [],
        bool(ranking.scores.unsure[0]),
    )


def _answer(scored: Mapping[str, Scored], tree: Mapping[str, Sequence[str]]) -> str | None:
    """The best of the most specific answers."""
    chosen = [name for name, guess in scored.items() if guess.chosen]
    return next(iter(most_specific_names(chosen, tree) or scored), None)


def _route(name: str, scored: Mapping[str, Scored], tree: Mapping[str, Sequence[str]]) -> list[Scored]:
    parents = [parent for parent in tree[name] if parent in scored]
    above = _route(max(parents, key=lambda p: scored[p].score), scored, tree) if parents else []
    return [*above, scored[name]]
