"""The entries of the history: which inputs each change found, and what it made of them."""

import io
import json
import zlib
from dataclasses import astuple, dataclass, field
from datetime import UTC, datetime
from itertools import accumulate
from typing import Any

from graphtag.names import Kind
from graphtag.results import Annotation, Change
from graphtag.store import values
from graphtag.store.connection import Runner, Transaction, cypher
from graphtag.store.guesses import Rows
from graphtag.store.inputs import Difference, Input

MAX_ENTRIES, MAX_BYTES = 1000, 500_000_000


@dataclass
class Effect:
    """What a change did to the inputs, and the label edges that came and went by it."""

    inputs: Difference = field(default_factory=dict)
    added: set[Annotation] = field(default_factory=set)
    removed: set[Annotation] = field(default_factory=set)
    guesses: dict[Kind, Rows] = field(default_factory=dict)  # those that it made worthless

    def extend(self, later: "Effect") -> None:
        """Make this the effect of both changes."""
        for key, (before, after) in later.inputs.items():
            self.inputs[key] = self.inputs.get(key, (before,))[0], after
        added, removed = later.added - self.removed, later.removed - self.added
        self.added -= later.removed
        self.removed -= later.added
        self.added |= added
        self.removed |= removed
        for kind, rows in later.guesses.items():
            self.guesses[kind] = {**rows, **self.guesses.get(kind, {})}

    @property
    def songs(self) -> set[str]:
        return {edge.song for edge in self.added | self.removed} | {
            key.song for key in self.inputs if key.song
        }


def add(tx: Transaction, token: str, summary: str, effect: Effect, songs: int) -> int:
    """Add a part to the entry that has this token, which is made if need be. Return the entry's id."""
    entry = {"summary": summary, "time": datetime.now(UTC).isoformat(timespec="milliseconds")}
    if tx.run(cypher("history.begin"), token=token, entry=entry):
        _forget_oldest(tx)
    data = pack(effect)
    return int(
        tx.run(cypher("history.add_part"), token=token, data=data, bytes=len(data), songs=songs)[0]["id"]
    )


def next_step(tx: Transaction) -> int:
    """Count one more change to the owner's inputs. By the count, their spare copy knows if it is behind."""
    return int(tx.run(cypher("history.next_step"))[0]["step"])


def entries(db: Runner) -> list[Change]:
    """Return the entries, oldest first."""
    return [Change(*row) for row in db.run(cypher("history.entries"))]


def mark_undone(tx: Transaction, id: int) -> None:
    tx.run(cypher("history.mark_undone"), id=id)


def effect_of(db: Runner, id: int) -> Effect:
    whole = Effect()
    for row in db.run(cypher("history.parts"), id=id):
        whole.extend(_unpack(row["data"]))
    return whole


def _forget_oldest(tx: Transaction) -> None:
    sizes = tx.run(cypher("history.sizes"))[0]["sizes"]
    totals = accumulate(size for _, size in sizes)
    for place, ((id, _), total) in enumerate(zip(sizes, totals, strict=True)):
        if place >= MAX_ENTRIES or (place > 1 and total > MAX_BYTES):
            tx.run(cypher("history.forget"), id=id)
            return


def pack(effect: Effect) -> bytes:
    inputs = [[key, *effect.inputs[key]] for key in sorted(effect.inputs)]
    added, removed = (sorted(map(astuple, edges)) for edges in (effect.added, effect.removed))
    blobs = io.BytesIO()
    text = json.dumps(
        [inputs, added, removed, effect.guesses],
        sort_keys=True,
        default=lambda value: {"$": values.encode({"": value}, blobs)},
    )
    return zlib.compress(text.encode() + b"\n" + blobs.getvalue(), 1)


def _unpack(data: bytes) -> Effect:
    inputs, added, removed, guessed = load(data)
    return Effect(
        {Input(*key): (before, after) for key, before, after in inputs},
        {Annotation(*edge) for edge in added},
        {Annotation(*edge) for edge in removed},
        guessed,
    )


def load(data: bytes) -> Any:
    """Decode a part: a line of JSON, followed by the bytes that JSON cannot hold."""
    stream = io.BytesIO(zlib.decompress(data))

    def value(found: dict[str, Any]) -> Any:
        return values.decode(found["$"], stream)[""] if found.keys() == {"$"} and "" in found["$"] else found

    return json.loads(stream.readline(), object_hook=value)
