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
_WORTH_OFFERING = 0.01  # the least score of an alternative


@dataclass(frozen=True)
class JointGuess:
    """`calibrated` is false while too few labels check the scores. `tree` has the parents of every label."""

    scored: Sequence[Scored] = ()
    unsure: bool = False
    calibrated: bool = False
    tree: Mapping[str, Sequence[str]] = field(default_factory=dict)


def guess_together(ws: Workspace, ids: Sequence[str], kind: Kind) -> JointGuess:
    """A single song may have labels, which do not inform its guess."""
    with suppress(NotEnoughDataError):
        (guesser,) = guessers(ws, kind, "best", without=ids[0] if len(ids) == 1 else None)
        rows = guesser.trainset.songs.rows(ids)
        if len(ids) == len(rows) == 1:
            found = guesser.one(int(rows[0]), guesser.subgraph(int(rows[0])))
        elif len(rows := rows[~guesser.trainset.labelled[rows]]):
            found = guesser.together(rows[spread(len(rows), _HEARD)])
        else:
            return JointGuess()
        scored = found.best(None, least=_WORTH_OFFERING)[0]
        return JointGuess(
            scored, bool(found.scores.unsure[0]), guesser.calibrated, guesser.trainset.columns.tree
        )
    return JointGuess()
