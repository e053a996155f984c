"""Each song's packed features, and the sound space that was fitted to them."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

from graphtag.errors import NotFoundError
from graphtag.store import library
from graphtag.store.connection import Runner, Transaction
from graphtag.store.queries import cypher


def save(tx: Transaction, rows: Sequence[Mapping[str, Any]], added: str) -> None:
    """Store songs from rows of `id`, `duration`, `bpm` and `features`."""
    if rows:
        tx.run(cypher("features.save"), rows=rows, added=added)
        library.touch(tx, "sound")


def update(tx: Transaction, values: Mapping[str, Mapping[str, Any]]) -> None:
    tx.run(cypher("features.update"), rows=[{"id": id, "values": new} for id, new in values.items()])


def current(db: Runner, version: int, encoder: str | None) -> list[str]:
    """The songs whose features are of this version, and that the encoder, if any, has heard."""
    return sorted(db.run(cypher("features.current"), version=version, encoder=encoder)[0]["ids"])


def notable(db: Runner, version: int) -> tuple[dict[str, int], dict[str, str]]:
    """The songs with features of another version, and the full digests of those whose id is contested."""
    rows = db.run(cypher("features.notable"), version=version)
    outdated = {row["id"]: row["version"] for row in rows if row["version"] != version}
    return outdated, {row["id"]: row["digest"] for row in rows if row["digest"]}


def unencoded(db: Runner, encoder: str) -> dict[str, str]:
    """The paths, by id, of the songs that this encoder has not heard."""
    return {r["id"]: os.fsdecode(r["path"]) for r in db.run(cypher("features.unencoded"), encoder=encoder)}


def read(db: Runner, ids: Sequence[str], names: Sequence[str]) -> dict[str, list[bytes]]:
    """For each name, the songs' packed arrays in the order of `ids`."""
    blobs = {row["id"]: row["blobs"] for row in db.run(cypher("features.read"), ids=ids, names=names)}
    if any(None in song for song in blobs.values()):
        raise NotFoundError("Songs were removed while this command ran. Run it again.")
    return {name: [blobs[id][column] for id in ids] for column, name in enumerate(names)}


def space(db: Runner) -> dict[str, Any] | None:
    return next((row["space"] for row in db.run(cypher("features.space"))), None)


def save_space(tx: Transaction, values: Mapping[str, Any]) -> None:
    tx.run(cypher("features.save_space"), space=values)
    library.update(tx, space=values["token"])
