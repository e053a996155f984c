"""One guess for several songs."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from graphtag.engine.sampling import spread
from graphtag.errors import NotEnoughDataError
from graphtag.inference.guesser import guessers
from graphtag.kinds import Kind
from graphtag.results import Scored
from graphtag.workspace import Workspace

_HEARD = 12  # songs, which stand for all


@dataclass(frozen=True)
class JointGuess:
    """`odds` is false while scores only rank the labels. `tree` has the parents of every label."""

    scored: Sequence[Scored] = ()
    unsure: bool = False
    odds: bool = False
    tree: Mapping[str, Sequence[str]] = field(default_factory=dict)


def guess_together(ws: Workspace, ids: Sequence[str], kind: Kind) -> JointGuess:
    """A single song may have labels, which do not inform its guess."""
    with suppress(NotEnoughDataError):
        (guesser,) = guessers(ws, kind, "best", without=ids[0] if len(ids) == 1 else None)
        rows = guesser.trainset.songs.rows(ids)
        if len(ids) == len(rows) == 1:
            found = guesser.one(int(rows[0]), stored_edges=False)
        elif len(rows := rows[~guesser.trainset.labelled[rows]]):
            found = guesser.together(rows[spread(len(rows), _HEARD)])
        else:
            return JointGuess()
        return JointGuess(found.best(None)[0], found.unsure[0], found.odds, guesser.tree)
    return JointGuess()
