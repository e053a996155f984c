"""How many songs a write would fill at each lowest score, and how many of them rightly."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import astuple

from graphtag import selection
from graphtag.inference.dataset import all_training_sets
from graphtag.inference.predict import expected_right
from graphtag.results import Filling, Songs
from graphtag.store import library
from graphtag.workspace import Workspace
from graphtag.writing.choosing import Chooser, Scores, chooser_for
from graphtag.writing.planning import Options


def fillings(ws: Workspace, which: Songs | None, options: Sequence[Options]) -> Iterator[Filling]:
    """For each kind, one for each of the options, which differ only in `min_score`."""
    ids = None if which is None else set(selection.select(ws, which))
    for kind in options[0].kinds if options else ():
        chooser = chooser_for(ws, kind, None if ids is None else sorted(ids), by_album=options[0].by_album)
        total = (
            library.state(ws.db)["songs"] - len(chooser.given)
            if ids is None
            else len(ids - chooser.given.keys())
        )
        for option in options:
            filled = {
                id: scores
                for id, scores in chooser.guesses(option.min_score).items()
                if id not in chooser.given and (ids is None or id in ids)
            }
            yield _filling(ws, chooser, option.min_score, total, filled)


def _filling(
    ws: Workspace, chooser: Chooser, min_score: float | None, total: int, filled: Mapping[str, Scores]
) -> Filling:
    by_starter = sum(guesses.keys() <= chooser.starters for guesses in filled.values())
    right = expected_right(next(all_training_sets(ws, chooser.kind)), filled) if filled else None
    return Filling(
        chooser.kind, min_score, total, len(filled), by_starter, *(astuple(right) if right else [None])
    )
