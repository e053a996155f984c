"""The history's entries: which facts each change found, and what it made of them."""

import io
import json
import uuid
import zlib
from collections.abc import Iterator, Mapping
from contextvars import ContextVar
from datetime import UTC, datetime
from itertools import accumulate
from typing import Any, Literal, NamedTuple

from graphtag.kinds import Kind
from graphtag.results import Change
from graphtag.store import values
from graphtag.store.connection import Runner, Transaction
from graphtag.store.queries import cypher

MAX_ENTRIES, MAX_BYTES = 1000, 500_000_000

FactType = Literal["given", "rejected", "guess", "label", "parent", "alias", "own_tree", "song", "source"]
Value = Mapping[str, Any] | None  # the properties of a node or edge, or None if it does not exist


class Fact(NamedTuple):
    """Names one node or edge. `other` is a source's name, a genre's parent or an alias's key."""

    type: FactType
    kind: Kind = "genres"
    label: str = ""
    song: str = ""
    other: str = ""


Difference = dict[Fact, tuple[Value, Value]]  # each fact's value before and after


class Recorder:
    """Makes one entry of all that it is given, in the transactions that it is given.

    With `only_losses` it keeps what happens to the songs that lose a label, and nothing of the others.
    """

    def __init__(self, summary: str, *, only_losses: bool = False, undoes: int | None = None) -> None:
        self.id: int | None = None
        self.summary = summary
        self.only_losses = only_losses
        self._undoes = undoes
        self._token = uuid.uuid4().hex
        self._songs: set[str] = set()
        self._tx: Transaction | None = None
        self._held_back: Difference = {}

    def add(self, tx: Transaction, difference: Difference) -> None:
        if self.only_losses:
            difference = self._of_losers(tx, difference)
        if not difference:
            return
        self._songs.update(fact.song for fact in difference if fact.song and fact.type != "guess")
        time = datetime.now(UTC).isoformat(timespec="milliseconds")
        entry = {"summary": self.summary, "time": time, "undoes": self._undoes}
        if tx.run(cypher("history.begin"), token=self._token, entry=entry):
            _forget_oldest(tx)
        labels, data = _pack(difference)
        part = {"labels": labels, "data": data, "bytes": len(data), "songs": len(self._songs)}
        self.id = tx.run(cypher("history.add_part"), token=self._token, **part)[0]["id"]

    def _of_losers(self, tx: Transaction, difference: Difference) -> Difference:
        """A song may gain a label before it loses one, so a transaction's gains are held back."""
        if tx is not self._tx:
            self._tx, self._held_back = tx, {}
        gone = {fact for fact, (_, after) in difference.items() if after is None}
        new_losers = {fact.song for fact in gone if fact.type == "given"}
        self._songs |= new_losers
        if self._songs and any(fact.type == "label" for fact in gone):
            return difference  # The labels that went with them.
        combine(self._held_back, difference)
        kept = [fact for fact in (self._held_back if new_losers else difference) if fact.song in self._songs]
        return {fact: self._held_back.pop(fact) for fact in kept}


RECORDER: ContextVar[Recorder | None] = ContextVar("recorder", default=None)


def combine(earlier: Difference, later: Difference) -> None:
    """Make `earlier` the difference of both."""
    for fact, (before, after) in later.items():
        earlier[fact] = earlier[fact][0] if fact in earlier else before, after


def follow_rename(tx: Transaction, kind: Kind, name: str, to: str) -> None:
    tx.run(cypher("history.rename"), name=f"{kind}:{name}", to=f"{kind}:{to}")


def entries(db: Runner) -> list[Change]:
    """Oldest first."""
    return [Change(*row) for row in db.run(cypher("history.entries"))]


def mark_undone(tx: Transaction, id: int) -> None:
    tx.run(cypher("history.mark_undone"), id=id)


def difference(db: Runner, id: int) -> Difference:
    """All that an entry did, with labels under the names that they have now."""
    whole: Difference = {}
    for _, labels, data in db.run(cypher("history.parts"), id=id):
        combine(whole, _unpack(labels, data))
    return whole


def parts_after(db: Runner, step: int) -> Iterator[tuple[int, Difference]]:
    for number, labels, data in db.run(cypher("history.parts_after"), step=step):
        yield number, _unpack(labels, data)


def _forget_oldest(tx: Transaction) -> None:
    sizes = tx.run(cypher("history.sizes"))[0]["sizes"]
    totals = accumulate(size for _, size in sizes)
    for place, ((id, _), total) in enumerate(zip(sizes, totals, strict=True)):
        if place >= MAX_ENTRIES or (place > 1 and total > MAX_BYTES):
            tx.run(cypher("history.forget"), id=id)
            return


def _pack(difference: Difference) -> tuple[list[str], bytes]:
    """The labels that the facts name, and the facts as a line of JSON followed by their bytes."""
    places: dict[str, int] = {}
    blobs = io.BytesIO()

    def place(kind: Kind, name: str) -> int:
        return places.setdefault(f"{kind}:{name}", len(places))

    rows = [
        [type, place(kind, label), song, place(kind, other) if type == "parent" else other, *pair]
        for (type, kind, label, song, other), pair in sorted(difference.items())
    ]
    text = json.dumps(rows, sort_keys=True, default=lambda value: {"$": values.encode({"": value}, blobs)})
    return list(places), zlib.compress(text.encode() + b"\n" + blobs.getvalue(), 1)


def _unpack(labels: list[str], data: bytes) -> Difference:
    stream = io.BytesIO(zlib.decompress(data))
    names: list[Any] = [label.split(":", 1) for label in labels]

    def value(found: dict[str, Any]) -> Any:
        return values.decode(found["$"], stream)[""] if isinstance(found.get("$"), dict) else found

    found: Difference = {}
    for type, place, song, other, before, after in json.loads(stream.readline(), object_hook=value):
        kind, label = names[place]
        found[Fact(type, kind, label, song, names[other][1] if type == "parent" else other)] = before, after
    return found
