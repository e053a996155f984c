"""Explain a guess: its reasons, the labelled songs that support it, and the paths that lead to them."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import PurePath

import numpy as np

from graphtag import selection
from graphtag.engine.best.evidence import EVIDENCE
from graphtag.engine.hierarchy import most_specific_names
from graphtag.engine.methods import Explains
from graphtag.engine.protocol import LIKELY, Ints, Rows, Support
from graphtag.errors import NotEnoughDataError, NotFoundError
from graphtag.inference.catalogue import load_catalogue, songs_at
from graphtag.inference.predict import STARTER, Predictor, load_predictors
from graphtag.inference.styles import shared_style, strongest_styles
from graphtag.names import Kind, printable
from graphtag.results import Explanation, Reason, Scored, Song, SongRef, Witness
from graphtag.store.styles import KnownFor
from graphtag.workspace import Workspace

_MAX_SONGS, _MAX_PATHS, _MAX_STYLES = 8, 8, 4
_MIN_WEIGHT = 0.2  # in log odds: evidence that adds less is not mentioned
_ZERO_SHOT = Reason(
    STARTER,
    "The pretrained model suggests it, from the sound of this song, its artist's other songs and similar "
    "songs",
    0,
    title=EVIDENCE["prior"].title,
)
_NOVELTY = Reason(
    "novelty", "Few labelled songs are like this one, so your labels say little about it", 0, title="Novelty"
)


def explain(
    ws: Workspace, ref: SongRef, label: str | None, *, kind: Kind | None, method: str
) -> list[Explanation]:
    """Explain a label for each kind that has it or, with no label, the song's best guess of each kind."""
    song = selection.song(ws, ref)
    row = load_catalogue(ws).row(song)
    predictors = load_predictors(ws, kind, method, without=song.id)
    if label is not None:
        predictors = [predictor for predictor in predictors if label and predictor.column_name(label)]
        if not predictors:
            raise NotFoundError(
                f"No other song has the label {printable(label)!r}. See `graphtag label list`."
            )
    explanations = [why for predictor in predictors if (why := _explain(predictor, song, row, label))]
    if not explanations:
        raise NotEnoughDataError(
            f"There is no such guess for {song.name}. It was rejected, no other song has the label, or there "
            "is nothing to guess from."
        )
    return explanations


def _explain(predictor: Predictor, song: Song, row: int, label: str | None) -> Explanation | None:
    """Explain one kind's guess, or return None if the song cannot get that label."""
    trainset, columns = predictor.trainset, predictor.trainset.columns
    subgraph = predictor.subgraph(row)
    ranking = predictor.predict_one(row, subgraph)
    guesses = {guess.name: guess for guess in ranking.best(0)[0]}
    name = predictor.column_name(label) if label else _best_guess(guesses, columns.tree)
    if name not in guesses:
        return None
    support = Support([], [])
    rows: Ints = np.arange(len(trainset.catalogue.ids))  # the catalogue row for each of the model's indices
    if isinstance(predictor.model, Explains):
        query, rows = subgraph.locate(trainset) if subgraph else (Rows(trainset.X, [row]), rows)
        support = predictor.model.explain(query, columns.names.index(name))
    supporting, paths = support.witnesses[:_MAX_SONGS], support.paths[:_MAX_PATHS]
    shown = sorted({index for index, _ in supporting}.union(*(path.songs for path in paths)))
    songs = dict(zip(shown, songs_at(trainset.ws, trainset.catalogue, rows[shown]), strict=True))
    known_for = subgraph.known_for(song.id) if subgraph else []
    steps = [list(path.edges) for path in paths]
    for path, edges in zip(paths, steps, strict=True):
        if subgraph and edges[0] == "style":
            edges[0] = f"style: {shared_style(known_for, subgraph.known_for(songs[path.songs[0]].id))}"
    return Explanation(
        song=song,
        kind=predictor.kind,
        label=guesses[name],
        witnesses=[Witness(songs[index], share) for index, share in supporting],
        paths=[[songs[index] for index in path.songs] for path in paths],
        route=_route(name, guesses, columns.tree) if predictor.kind == "genres" else [],
        unsure=bool(ranking.scores.unsure[0]),
        reasons=list(_reasons(support, guesses[name], predictor.kind, known_for)),
        steps=steps,
        styles=list(strongest_styles(known_for))[:_MAX_STYLES],
    )


def _best_guess(guesses: Mapping[str, Scored], tree: Mapping[str, Sequence[str]]) -> str | None:
    """Return the best of the most specific confident guesses, else of the chosen ones, else of all."""
    names = [name for name, guess in guesses.items() if guess.confident]
    names = names or [name for name, guess in guesses.items() if guess.chosen]
    possible = (name for name, guess in guesses.items() if guess.score > 0)
    return next(iter(most_specific_names(names, tree) or possible), None)


def _route(name: str, guesses: Mapping[str, Scored], tree: Mapping[str, Sequence[str]]) -> list[Scored]:
    """Return the genres from the top of the tree down to `name`, by way of the likeliest parents."""
    parents = [guesses[parent] for parent in tree.get(name, ()) if parent in guesses]
    if not parents:
        return [guesses[name]]
    likeliest = max(parents, key=lambda parent: parent.score)
    return [*_route(likeliest.name, guesses, tree), guesses[name]]


def _reasons(support: Support, guess: Scored, kind: Kind, known_for: Sequence[KnownFor]) -> Iterator[Reason]:
    """Yield each vote of related songs, and any other evidence that made a difference."""
    needs_no_labels = guess.method == STARTER or support.zero_shot > LIKELY * guess.score
    if needs_no_labels and support.is_heard:
        yield _ZERO_SHOT
    weight = support.style_weight if needs_no_labels else support.weights.get("styles", 0)
    if known_for and (kind == "genres" or abs(weight) >= _MIN_WEIGHT):
        yield _styles_reason(known_for, weight)
    if guess.method == STARTER:
        return
    if support.familiarity < LIKELY:
        yield _NOVELTY
    mentioned = {"styles", "prior"} if needs_no_labels and support.is_heard else {"styles"}
    for source, weight in support.weights.items():
        evidence = EVIDENCE[source]
        having, among = support.votes.get(source, (None, None))
        if among:
            voters = evidence.subject.format(f"{among:,} labelled {'song' if among == 1 else 'songs'}")
            verb = "is" if having == 1 else "are"
            label = f"tagged {guess.name}" if kind == "tags" else guess.name
            text = f"{having or 'None'} of {voters} {verb} {label}"
            yield Reason(source, text, round(weight, 2), having, among, evidence.title)
        elif among is None and abs(weight) >= _MIN_WEIGHT and source not in mentioned:
            text = f"{evidence.subject} makes it {'more' if weight > 0 else 'less'} likely"
            yield Reason(source, text, round(weight, 2), title=evidence.title)


def _styles_reason(known_for: Sequence[KnownFor], weight: float) -> Reason:
    """Name the artist's main styles and who says so, as the terms of MusicBrainz's tags require."""
    names = list(strongest_styles(known_for))[:_MAX_STYLES]
    sources = sorted({_source_name(edge.source) for edge in known_for})
    text = f"Its artist is known for {', '.join(names)} ({', '.join(sources)})"
    if abs(weight) >= _MIN_WEIGHT:
        text += f", which makes it {'more' if weight > 0 else 'less'} likely"
    return Reason("styles", text, round(weight, 2), title=EVIDENCE["styles"].title)


def _source_name(source: str) -> str:
    return {"musicbrainz": "MusicBrainz", "owner": "your own edit"}.get(source) or PurePath(source).name
