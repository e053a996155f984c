"""Makes what happens inside a block one entry of the history."""

from collections.abc import Iterator
from contextlib import contextmanager

from graphtag.history import decisions
from graphtag.names import printable
from graphtag.store.history import RECORDER, Recorder
from graphtag.workspace import Workspace


@contextmanager
def recording(
    ws: Workspace, summary: str, *, only_losses: bool = False, undoes: int | None = None
) -> Iterator[Recorder]:
    """Record the block's changes, over any number of transactions. One inside another joins it.

    A scan records `only_losses`: the songs that lose a label. What the owner does inside it stands apart.
    """
    outer = RECORDER.get()
    if outer and (only_losses or not outer.only_losses):
        yield outer
        return
    recorder = Recorder(printable(summary)[:200], only_losses=only_losses, undoes=undoes)
    token = RECORDER.set(recorder)
    try:
        yield recorder
    finally:
        RECORDER.reset(token)
    if recorder.id is not None:
        decisions.save(ws)
