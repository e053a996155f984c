"""The owner's changes to a label source, in the history: forgetting it, and choosing its crates.

Each is one fact, whose values hold the source as it is remembered and those of its statements that changed.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict

from graphtag.errors import InputError
from graphtag.labels.sync import sync_songs
from graphtag.names import printable
from graphtag.results import Source
from graphtag.store import sources
from graphtag.store.connection import Runner, Transaction
from graphtag.store.history import Difference, Fact, Recorder
from graphtag.store.sources import SILENCE, Revision, Statement
from graphtag.workspace import Workspace


@contextmanager
def changing(ws: Workspace, recorder: Recorder, name: str) -> Iterator[None]:
    """Record what the block does to the source of this name."""
    source, old = _remembered(ws.db, name), sources.statements(ws.db, name)
    yield
    with ws.db.transaction() as tx:
        new = sources.statements(tx, name)
        changed = {id: old.get(id, SILENCE) for id in {**old, **new} if old.get(id) != new.get(id)}
        before, after = {"source": source, "statements": changed}, {"source": _remembered(tx, name)}
        recorder.add(tx, {Fact("source", other=name): (before, after)})


def restore(ws: Workspace, tx: Transaction, done: Difference) -> None:
    """Put back the sources that a change found. The next scan applies what they have changed since."""
    for fact, (before, after) in done.items():
        if fact.type != "source" or before is None or after is None:
            continue
        source = Source(**before["source"])
        if after["source"] and not _remembered(tx, source.name):
            raise InputError(f"That cannot be undone: {printable(source.path)} is no longer a source.")
        sources.remember(tx, source)
        now = sources.statements(tx, source.name)
        revisions = [
            Revision(id, source.name, now.get(id, SILENCE), Statement(tuple(tags), tuple(genres), *rest))
            for id, (tags, genres, *rest) in before["statements"].items()
        ]
        sources.save_statements(tx, revisions)
        sync_songs(tx, [r.song for r in revisions if r.old.description != r.new.description], ws.settings)


def _remembered(db: Runner, name: str) -> Mapping[str, object] | None:
    return next((asdict(source) for source in sources.remembered(db) if source.name == name), None)
