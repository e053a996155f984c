"""The evidence behind a guess."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from graphtag import selection
from graphtag.engine.best.evidence import EVIDENCE
from graphtag.engine.hierarchy import most_specific_names
from graphtag.engine.methods import Explains
from graphtag.engine.protocol import LIKELY, Ints, Rows, Support
from graphtag.errors import NotEnoughDataError, NotFoundError
from graphtag.inference.catalogue import load_catalogue, songs_at
from graphtag.inference.predict import STARTER, Predictor, predictors
from graphtag.names import Kind, printable
from graphtag.results import Explanation, Reason, Scored, Song, SongRef, Witness
from graphtag.workspace import Workspace

_WITNESSES, _PATHS = 8, 8
_NOTICEABLE = 0.2  # in log odds
_BY_STARTER = Reason(
    STARTER,
    "The pretrained model hears it in this song, its artist's other songs and those that sound alike",
    0,
    title=EVIDENCE["prior"].title,
)
_UNFAMILIAR = Reason(
    "novelty", "Few labelled songs are like this one, so your labels say little about it", 0, title="Novelty"
)


def explain(
    ws: Workspace, ref: SongRef, label: str | None, *, kind: Kind | None, method: str
) -> list[Explanation]:
    """Explain a label for each kind that has it, or without one the song's answer of each kind."""
    song = selection.song(ws, ref)
    row = load_catalogue(ws).row(song)
    asked = [(one, label and one.spelled(label)) for one in predictors(ws, kind, method, without=song.id)]
    if label is not None and not (asked := [(one, name) for one, name in asked if name]):
        raise NotFoundError(f"No other song has the label {printable(label)!r}. See `graphtag label list`.")
    found = [why for guesser, name in asked if (why := _explain(guesser, song, row, name))]
    if not found:
        raise NotEnoughDataError(
            f"There is no such guess for {song.name}: it was rejected, or no other song has the label."
        )
    return found


def _explain(guesser: Predictor, song: Song, row: int, name: str | None) -> Explanation | None:
    trainset, subgraph = guesser.trainset, guesser.subgraph(row)
    ranking, columns = guesser.one(row, subgraph), trainset.columns
    scored = {guess.name: guess for guess in ranking.best(0)[0]}
    name = name or _answer(scored, columns.tree)
    if name not in scored:
        return None
    support = Support([], [])
    rows: Ints = np.arange(len(trainset.songs.ids))
    if isinstance(guesser.model, Explains):
        query, rows = subgraph.locate(trainset) if subgraph else (Rows(trainset.X, [row]), rows)
        support = guesser.model.explain(query, columns.names.index(name))
    witnesses, paths = support.witnesses[:_WITNESSES], support.paths[:_PATHS]
    shown = sorted({place for place, _ in witnesses}.union(*(path.songs for path in paths)))
    at = dict(zip(shown, songs_at(trainset.ws, trainset.songs, rows[shown]), strict=True))
    return Explanation(
        song=song,
        kind=guesser.kind,
        label=scored[name],
        witnesses=[Witness(at[place], share) for place, share in witnesses],
        paths=[[at[place] for place in path.songs] for path in paths],
        route=_route(name, scored, columns.tree) if guesser.kind == "genres" else [],
        unsure=bool(ranking.scores.unsure[0]),
        reasons=list(_reasons(support, scored[name], guesser.kind)),
        steps=[list(path.edges) for path in paths],
    )


def _reasons(support: Support, label: Scored, kind: Kind) -> Iterator[Reason]:
    """Yield each vote that was held, and any other evidence that made a difference."""
    if label.method == STARTER or support.pretrained > LIKELY * label.score:
        yield _BY_STARTER
    if label.method == STARTER:
        return
    if support.familiarity < LIKELY:
        yield _UNFAMILIAR
    for source, weight in support.weights.items():
        evidence, (having, among) = EVIDENCE[source], support.votes.get(source, (None, None))
        if among:
            voters = evidence.subject.format(f"{among:,} labelled song{'s' * (among != 1)}")
            verb = ("is" if having == 1 else "are") + " tagged" * (kind == "tags")
            text = f"{having or 'None'} of {voters} {verb} {label.name}"
            yield Reason(source, text, round(weight, 2), having, among, evidence.title)
        elif among is None and abs(weight) >= _NOTICEABLE:
            text = f"{evidence.subject} speaks {'for' if weight > 0 else 'against'} it"
            yield Reason(source, text, round(weight, 2), title=evidence.title)


def _answer(scored: Mapping[str, Scored], tree: Mapping[str, Sequence[str]]) -> str | None:
    """Return the best of the most specific confident guesses, or else of the chosen."""
    names = [name for name, one in scored.items() if one.confident]
    names = names or [name for name, one in scored.items() if one.chosen]
    return next(iter(most_specific_names(names, tree) or scored), None)


def _route(name: str, scored: Mapping[str, Scored], tree: Mapping[str, Sequence[str]]) -> list[Scored]:
    parents = [parent for parent in tree.get(name, ()) if parent in scored]
    above = _route(max(parents, key=lambda p: scored[p].score), scored, tree) if parents else []
    return [*above, scored[name]]
