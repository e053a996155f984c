"""Each song's packed features, and the sound space that was fitted to them."""

from collections.abc import Mapping, Sequence
from typing import Any

from graphtag.errors import NotFoundError
from graphtag.loaders.features import layout
from graphtag.loaders.features.listening import Sound
from graphtag.names import decode_path
from graphtag.store import library, songs
from graphtag.store.connection import Runner, Transaction, cypher

YAMNET, NO_ENCODER = "yamnet", "none"


def save_sounds(tx: Transaction, sounds: Mapping[str, Sound], added: str) -> None:
    """Store songs by id. The library is marked `reanalysed` if one of them had features before."""
    rows = [
        {
            "id": id,
            "duration": sound.duration,
            "estimates": {f"estimated_{name}": value for name, value in sound.estimates.items()},
            "features": sound.features,
        }
        for id, sound in sounds.items()
    ]
    if rows and tx.run(cypher("features.save"), rows=rows, added=added)[0]["replaced"]:
        library.update(tx, reanalysed=True)
        library.touch(tx, "sound")


def update(tx: Transaction, values: Mapping[str, Mapping[str, Any]]) -> None:
    tx.run(cypher("features.update"), rows=[{"id": id, "values": new} for id, new in values.items()])


def usable(db: Runner, encoder: str | None) -> tuple[list[str], int]:
    """The songs that can have a place in the sound space, and the newest version of their features."""
    versions = {"oldest": layout.OLDEST_USABLE, "version": layout.VERSION}
    ids = songs.ids(db)
    unusable = set(db.run(cypher("features.unusable"), encoder=encoder, **versions)[0]["ids"])
    newest = db.run(cypher("features.newest"), encoder=encoder, **versions)
    return [id for id in ids if id not in unusable], newest[0]["version"] if newest else 0


def outdated(db: Runner, *, yamnet: bool) -> dict[str, int]:
    """The feature versions of the songs to analyse again: those of another version, or without `yamnet`."""
    rows = db.run(cypher("features.outdated"), version=layout.VERSION, yamnet=yamnet)
    return {row["id"]: row["version"] for row in rows}


def digests(db: Runner) -> dict[str, str]:
    """The full digests of the songs whose id is contested."""
    return {row["id"]: row["digest"] for row in db.run(cypher("features.digests"))}


def count_by_yamnet(db: Runner, *, heard: bool) -> int:
    """How many songs were analysed with YAMNet, or without it. Those of version 1 count as neither."""
    return int(db.run(cypher("features.count_by_yamnet"), heard=heard)[0]["songs"])


def uses_yamnet(db: Runner, state: Mapping[str, Any]) -> bool:
    """Whether the sound space reads YAMNet: once it has heard half of the songs, unless switched off."""
    heard = count_by_yamnet(db, heard=True)
    return bool(state.get("wanted_encoder") != NO_ENCODER and 2 * heard >= max(state["songs"], 1))


def encoder_in_use(db: Runner, state: Mapping[str, Any]) -> str | None:
    return state.get("encoder") or (YAMNET if uses_yamnet(db, state) else None)


def unencoded(db: Runner, encoder: str) -> dict[str, tuple[str, list[float] | None]]:
    """The paths and spans, by id, of the songs that this Hugging Face encoder has not heard."""
    rows = db.run(cypher("features.unencoded"), encoder=encoder)
    return {row["id"]: (decode_path(row["path"]), row["span"]) for row in rows}


def missing(db: Runner, ids: Sequence[str], names: Sequence[str]) -> dict[str, list[str]]:
    """Return, by id, which of the named features a song lacks. Songs that have them all are left out."""
    return {row["id"]: row["names"] for row in db.run(cypher("features.missing"), ids=ids, names=names)}


def read(db: Runner, ids: Sequence[str], names: Sequence[str]) -> dict[str, list[bytes | None]]:
    """For each name, the songs' packed arrays in the order of `ids`, with None where a song lacks it."""
    rows = db.run(cypher("features.read"), ids=ids, names=names)
    if not all(row["found"] for row in rows):
        raise NotFoundError("Songs were removed while this command ran. Run it again.")
    blobs = {row["id"]: row["blobs"] for row in rows}
    return {name: [blobs[id][column] for id in ids] for column, name in enumerate(names)}


def space(db: Runner) -> dict[str, Any] | None:
    return next((row["space"] for row in db.run(cypher("features.space"))), None)


def save_space(tx: Transaction, values: Mapping[str, Any]) -> None:
    tx.run(cypher("features.save_space"), space=values)
    library.update(tx, space=values["token"])
