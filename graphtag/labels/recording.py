"""Run a block as one entry of the history: store hand edits before it, and update the spare copy after it."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import TypeVar

from graphtag.labels import hand_edits, spare_copy
from graphtag.labels.recorder import RECORDER, Recorder, ScanRecorder, running
from graphtag.names import printable
from graphtag.workspace import Workspace

_R = TypeVar("_R", bound=Recorder)


@contextmanager
def recording(ws: Workspace, summary: str | None) -> Iterator[Recorder]:
    """Record a change by the owner, over any number of transactions. One inside another joins it."""
    outer = RECORDER.get()
    if outer and not isinstance(outer, ScanRecorder):
        yield outer
        return
    store_hand_edits(ws)
    with _recorded(ws, Recorder(summary and printable(summary)[:200])) as recorder:
        yield recorder


def recording_scan(ws: Workspace, summary: str) -> AbstractContextManager[ScanRecorder]:
    """Record the labels that songs lose while their sources are read."""
    store_hand_edits(ws)
    return _recorded(ws, ScanRecorder(summary))


def store_hand_edits(ws: Workspace) -> None:
    """Store the edits made in Neo4j Browser since the last look, as a change of their own."""
    with _recorded(ws, Recorder("Edit in Neo4j")):
        hand_edits.store(ws)


@contextmanager
def _recorded(ws: Workspace, recorder: _R) -> Iterator[_R]:
    with running(recorder):
        yield recorder
    if recorder.steps:
        spare_copy.save(ws, recorder.steps)
