"""How many songs a write would fill at each lowest score, and how many of them rightly."""

from collections.abc import Iterator, Sequence

from graphtag import selection
from graphtag.inference.filling import expected_right
from graphtag.results import Filling, Songs
from graphtag.store import library
from graphtag.workspace import Workspace
from graphtag.writing.choosing import Chooser
from graphtag.writing.planning import Options


def fillings(ws: Workspace, which: Songs | None, options: Sequence[Options]) -> Iterator[Filling]:
    """For each kind, one for each of the options, which differ only in `min_score`."""
    ids = None if which is None else set(selection.select(ws, which))
    for kind in options[0].kinds if options else ():
        chooser = Chooser(ws, kind, None if ids is None else sorted(ids), by_album=options[0].by_album)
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
            scores = [score for guesses in filled.values() for score in guesses.values()]
            measured = scores and not any(a.starter for id in filled for a in chooser.answers.get(id, ()))
            right = expected_right(ws, kind, scores) if measured else None
            share = None if right is None else right / len(scores)
            yield Filling(kind, option.min_score, total, len(filled), share)
