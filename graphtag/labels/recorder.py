"""Collect what `derive` changes, over any number of transactions, into one entry of the history.

The running recorder is held in a context variable. Commands start one through `recording`.
"""

import uuid
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar

from graphtag.labels.vocabulary import Vocabulary, is_field
from graphtag.names import KINDS, Kind
from graphtag.results import Annotation
from graphtag.store import history, inputs
from graphtag.store.connection import Transaction
from graphtag.store.history import Effect
from graphtag.store.inputs import Inputs

RECORDER: ContextVar["Recorder | None"] = ContextVar("recorder", default=None)


class Recorder:
    """The recorder of one change by the owner. Without a `summary` it makes no entry, as for an undo."""

    def __init__(self, summary: str | None) -> None:
        self.id: int | None = None  # the entry's, once anything has changed
        self.summary = summary
        self.steps: dict[int, Inputs] = {}  # the owner's new inputs, for their spare copy
        self._token = uuid.uuid4().hex
        self._songs: set[str] = set()

    def add(self, tx: Transaction, effect: Effect, vocabularies: Mapping[Kind, Vocabulary]) -> None:
        """Add a transaction's effect to the entry."""
        if effect.inputs:
            self._store(tx, effect)

    def _store(self, tx: Transaction, effect: Effect) -> None:
        if self.summary:
            self._songs |= effect.songs
            self.id = history.add(tx, self._token, self.summary, effect, len(self._songs))


class ScanRecorder(Recorder):
    """The recorder of a scan. An undo cannot change a source, so the entry lists only the lost labels."""

    def __init__(self, summary: str) -> None:
        super().__init__(summary)
        self.withdrawn = 0  # label edges
        self.new_values = Counter[tuple[Kind, str]]()  # how many songs were newly given each field's value

    def add(self, tx: Transaction, effect: Effect, vocabularies: Mapping[Kind, Vocabulary]) -> None:
        """Add the labels that sources have withdrawn, and those that their songs got instead."""
        shortened = set[tuple[str, Kind]]()  # the songs with a statement that has lost a value
        for key, (old, new) in effect.inputs.items():
            if key.type != "statement":
                continue
            for kind in KINDS:
                before, after = set(old[kind] if old else ()), set(new[kind] if new else ())
                if is_field(kind, key.name):
                    self.new_values.update((kind, value) for value in after - before)
                if before - after:
                    shortened.add((key.song, kind))
        gained = {(edge.song, edge.kind, edge.name) for edge in effect.added}

        def is_lost(edge: Annotation) -> bool:
            """Return whether a removed edge's label is gone, and not just respelled or split."""
            now = vocabularies[edge.kind].labels_in(edge.name)
            return not edge.rejected and not any((edge.song, edge.kind, name) in gained for name in now)

        lost = {edge for edge in effect.removed if (edge.song, edge.kind) in shortened and is_lost(edge)}
        if lost:
            self.withdrawn += len(lost)
            affected = {(edge.song, edge.kind) for edge in lost}
            instead = {edge for edge in effect.added if (edge.song, edge.kind) in affected}
            self._store(tx, Effect(added=instead, removed=lost))


@contextmanager
def running(recorder: Recorder | None) -> Iterator[None]:
    """Give the block's changes to this recorder, or with None to nobody."""
    token = RECORDER.set(recorder)
    try:
        yield
    finally:
        RECORDER.reset(token)


def is_owners_change() -> bool:
    """Return whether the running change gets an entry from which its undo restores everything."""
    recorder = RECORDER.get()
    return bool(recorder and recorder.summary and not isinstance(recorder, ScanRecorder))


def record(tx: Transaction, effect: Effect, vocabularies: Mapping[Kind, Vocabulary]) -> None:
    """Tell the running recorder, if there is one, what a transaction has changed."""
    owners = {key: new for key, (_, new) in effect.inputs.items() if key.type in ("decision", *inputs.RULES)}
    steps = {history.next_step(tx): owners} if owners else {}
    if recorder := RECORDER.get():
        recorder.add(tx, effect, vocabularies)
        recorder.steps |= steps
