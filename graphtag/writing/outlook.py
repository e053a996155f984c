"""Estimate how many unlabelled songs a write would fill at each lowest score, and how many correctly."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import astuple

from graphtag import selection
from graphtag.inference.dataset import all_training_sets
from graphtag.inference.predict import estimate_precision
from graphtag.names import Kind
from graphtag.results import Filling, Songs
from graphtag.store import library
from graphtag.workspace import Workspace
from graphtag.writing.choosing import Scores, chooser_for
from graphtag.writing.planning import WriteOptions, guesses_to_write


def expected_precision(ws: Workspace, kind: Kind, guesses: Mapping[str, Scores]) -> tuple[float | None, ...]:
    """Return the share of some songs' guesses that should be right and the ends of its range, or Nones."""
    estimate = estimate_precision(next(all_training_sets(ws, kind)), guesses) if guesses else None
    return astuple(estimate) if estimate else (None, None, None)


def estimate_filling(
    ws: Workspace, which: Songs | None, options: Sequence[WriteOptions]
) -> Iterator[Filling]:
    """Yield a `Filling` for each kind and each of the options, which differ only in `min_score`."""
    ids = None if which is None else set(selection.select(ws, which))
    for kind in options[0].kinds if options else ():
        chooser = chooser_for(ws, kind, None if ids is None else sorted(ids), by_album=options[0].by_album)
        if ids is None:
            unlabelled = library.state(ws.db)["songs"] - len(chooser.given)
        else:
            unlabelled = len(ids - chooser.given.keys())
        for option in options:
            filled = {
                id: scores
                for id, scores in guesses_to_write(ws, chooser, option).items()
                if id not in chooser.given and (ids is None or id in ids)
            }
            by_starter = sum(scores.keys() <= chooser.zero_shot_labels for scores in filled.values())
            right, low, high = expected_precision(ws, kind, filled)
            yield Filling(kind, option.min_score, unlabelled, len(filled), by_starter, right, low, high)
