"""Collects the changes that a block of code makes into one entry of the history."""

import uuid
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar

from graphtag.labels.vocabulary import Vocabulary, is_field
from graphtag.names import Kind
from graphtag.results import Annotation
from graphtag.store import history, inputs
from graphtag.store.connection import Transaction
from graphtag.store.history import Effect
from graphtag.store.inputs import Inputs


class Recorder:
    """One change of the owner's. Without a `summary` it gets no entry, as is right for an undo."""

    def __init__(self, summary: str | None) -> None:
        self.id: int | None = None  # the entry's, once anything has changed
        self.summary = summary
        self.steps: dict[int, Inputs] = {}  # the owner's new inputs, for their spare copy
        self._token = uuid.uuid4().hex
        self._songs: set[str] = set()

    def add(self, tx: Transaction, effect: Effect, vocabularies: Mapping[Kind, Vocabulary]) -> None:
        if effect.inputs:
            self._add_part(tx, effect)

    def _add_part(self, tx: Transaction, effect: Effect) -> None:
        if self.summary:
            self._songs |= effect.songs
            self.id = history.add(tx, self._token, self.summary, effect, len(self._songs))


class ScanRecorder(Recorder):
    """A scan. What sources say cannot be unsaid, so its entry only lists the songs that lost a label."""

    def __init__(self, summary: str) -> None:
        super().__init__(summary)
        self.withdrawn = 0  # label edges
        self.new_values = Counter[tuple[Kind, str]]()  # how many songs were newly given each field's value

    def add(self, tx: Transaction, effect: Effect, vocabularies: Mapping[Kind, Vocabulary]) -> None:
        shortened = set[tuple[str, Kind]]()
        for key, (old, new) in effect.inputs.items():
            for kind in vocabularies if key.type == "statement" else ():
                before, after = (set(one[kind] if one else ()) for one in (old, new))
                if is_field(kind, key.name):
                    self.new_values.update((kind, value) for value in after - before)
                if before - after:
                    shortened.add((key.song, kind))
        gained = {(edge.song, edge.kind, edge.name) for edge in effect.added}

        def is_lost(edge: Annotation) -> bool:
            """A label that was only respelled or split is not."""
            now = vocabularies[edge.kind].labels_in(edge.name)
            return not edge.rejected and not any((edge.song, edge.kind, name) in gained for name in now)

        lost = {edge for edge in effect.removed if (edge.song, edge.kind) in shortened and is_lost(edge)}
        losers = {(edge.song, edge.kind) for edge in lost}
        self.withdrawn += len(lost)
        instead = {edge for edge in effect.added if (edge.song, edge.kind) in losers}
        if lost:
            self._add_part(tx, Effect(added=instead, removed=lost))


RECORDER: ContextVar[Recorder | None] = ContextVar("recorder", default=None)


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
    recorder = RECORDER.get()
    owners = {key: new for key, (_, new) in effect.inputs.items() if key.type in ("decision", *inputs.RULES)}
    step = history.next_step(tx) if owners else None
    if recorder:
        recorder.add(tx, effect, vocabularies)
        recorder.steps |= {step: owners} if step else {}
