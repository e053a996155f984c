"""Label noise detection: find given labels that out-of-fold predictions contradict."""

from typing import Any, NamedTuple

import numpy as np

from graphtag.engine import hierarchy
from graphtag.engine.best import GraphLabeller
from graphtag.engine.protocol import Bools, Floats, Ints, Scores

_SHORTLIST_SONGS, _SHORTLIST_SHARE = 2000, 0.05  # whichever is more gets a full test
_MIN_PLAUSIBILITY = 0.015  # A label below it is suspect.
_MIN_ARTISTS = 3  # with a label, for a low score of it to mean anything
_SCORE_FLOOR = 0.05  # the benefit of the doubt for a song none of whose labels scores at all
_MIN_SUGGESTED = 0.4  # the least score of a label that is suggested instead
_STRONG, _STRONG_RATIO = 0.75, 2.5  # a strong rival's least score, and its least ratio to the given genre's


class SuspectLabel(NamedTuple):
    """A given label that is probably wrong."""

    row: int
    column: int
    score: float  # the label's, with the song's own labels hidden
    better: int | None  # a likely label that the song lacks


def suspects(
    model: GraphLabeller, X: Any, Y: Ints, *, without: str = "song", among: Ints | None = None
) -> list[SuspectLabel]:
    """Return the given labels that are probably wrong, the most suspect first.

    `X` and `Y` are what the model was fitted on. Each song is scored `without` the labels of the "song" or
    of its "album". A label is suspect if it scores far below its frequency, the more so if the song's other
    labels do too and if a rival, a label that the song lacks, scores high. A genre is also suspect beside
    a far stronger rival. `among` saves computing the `shortlist` again.
    """
    if not model.calibrated:
        return []
    parents = model.parents or []
    given, implied = _labels(model, Y)
    states = shortlist(model, X, Y) if among is None else among
    scores = model.held_out(states, X, without=without)
    has = hierarchy.most_specific(given[states] > 0, parents)
    rivals = _rivals(scores, has, implied[states], parents)

    # From here on, arrays have an entry for each given label.
    songs, columns = np.nonzero(has)
    values, rival = scores.values[songs, columns], rivals.max(axis=1)[songs]
    lift = values / (implied > 0).mean(axis=0)[columns]
    best_given = scores.values.max(axis=1, where=has, initial=0)[songs]
    plausibility = lift * (_SCORE_FLOOR + best_given) * (1 - rival)
    suspect = (plausibility < _MIN_PLAUSIBILITY) & (lift < 1) & (model.examples[columns] >= _MIN_ARTISTS)
    if model.parents is not None:
        suspect |= (rival >= _STRONG) & (rival >= _STRONG_RATIO * best_given)
    # A rival is no reason for doubt if every song that has it is in doubt itself.
    best_rival, songs_with = rivals.argmax(axis=1)[songs], (implied > 0).sum(axis=0)
    all_doubted = (np.bincount(columns[suspect], minlength=len(songs_with)) == songs_with) & (songs_with > 0)
    suspect &= ~(all_doubted[best_rival] & (rival >= _STRONG))
    order = np.flatnonzero(suspect)[np.argsort((values * (1 - rival))[suspect], kind="stable")]
    rows, result = model.states[states[songs]], []
    for i in order:
        better = int(best_rival[i]) if rival[i] >= _MIN_SUGGESTED else None
        result.append(SuspectLabel(int(rows[i]), int(columns[i]), float(values[i]), better))
    return result


def shortlist(model: GraphLabeller, X: Any, Y: Ints) -> Ints:
    """Return the songs worth a full test, as indices into `model.states`.

    They have the smallest margin between their weakest given label and the best label that they lack.
    """
    given, implied = _labels(model, Y)
    rough = model.in_sample_scores(X["kernel_features"])[model.states]
    margins = rough.min(axis=1, where=given > 0, initial=1) - rough.max(axis=1, where=implied == 0, initial=0)
    count = max(_SHORTLIST_SONGS, int(_SHORTLIST_SHARE * len(rough)))
    return np.sort(np.argsort(margins, kind="stable")[:count])


def _labels(model: GraphLabeller, Y: Ints) -> tuple[Ints, Ints]:
    """Return the labelled songs' rows of `Y`, as given and with all that the tree implies."""
    given = np.asarray(Y)[model.states]
    return given, hierarchy.implied(given, model.parents) if model.parents and any(model.parents) else given


def _rivals(scores: Scores, has: Bools, implied: Ints, parents: Any) -> Floats:
    """Return the scores of the chosen guesses that the songs lack. A subgenre of a song's own is no rival."""
    below = ~hierarchy.cap_children(~has, parents)
    rivals = hierarchy.raise_parents(scores.chosen, parents) & (implied == 0) & ~below
    strong = rivals & (scores.values >= _STRONG)
    rivals = np.where(strong.any(axis=1, keepdims=True), strong, rivals)
    return np.where(hierarchy.most_specific(rivals, parents), scores.values, 0)
