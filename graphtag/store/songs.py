"""Song nodes: reading, searching, describing and deleting them."""

import os
import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from graphtag.names import printable
from graphtag.results import Song
from graphtag.store.connection import Runner, Transaction
from graphtag.store.queries import cypher

Range = tuple[float, float]


class Credit(NamedTuple):
    """What decides which songs belong together, and which can be learned from or played."""

    artist: str | None
    album: str | None
    shelf: str | None  # the album with its artist or folder, or without an album the folder
    whole_album: bool
    missing: bool


def searchable(text: str) -> str:
    """The text without case or accents, as a song's `words` are stored."""
    letters = unicodedata.normalize("NFKD", printable(text)).casefold()
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def by_id(db: Runner, ids: Sequence[str]) -> dict[str, Song]:
    (row,) = db.run(cypher("songs.by_id"), ids=ids)
    return {id: Song(id, os.fsdecode(path), tuple(paths), *rest) for id, path, paths, *rest in row["songs"]}


def ids(db: Runner) -> list[str]:
    return sorted(db.run(cypher("songs.ids"))[0]["ids"])


def by_prefix(db: Runner, prefix: str, limit: int) -> list[str]:
    return [row["id"] for row in db.run(cypher("songs.by_prefix"), prefix=printable(prefix), limit=limit)]


def matching(
    db: Runner,
    *,
    among: Sequence[str] | None = None,
    words: str = "",
    without: str = "",
    bpm: Range | None = None,
    duration: Range | None = None,
    artist: str | None = None,
    album: str | None = None,
    added: str | None = None,
    missing: bool | None = None,
) -> list[str]:
    """The ids of the songs that meet every condition given."""
    (row,) = db.run(
        cypher("songs.matching"),
        among=among,
        words=searchable(words).split(),
        without=searchable(without).split(),
        bpm=bpm and list(bpm),
        duration=duration and list(duration),
        artist=artist and printable(artist),
        album=album and printable(album),
        added=added,
        missing=missing,
    )
    return sorted(row["ids"])


def whole_albums(db: Runner) -> list[str]:
    return list(db.run(cypher("songs.whole_albums"))[0]["ids"])


def album_of(db: Runner, id: str) -> list[str]:
    return list(db.run(cypher("songs.album_of"), id=id)[0]["ids"])


def last_added(db: Runner) -> str:
    return db.run(cypher("songs.last_added"))[0]["added"] or ""


def credits(db: Runner) -> dict[str, Credit]:
    return {id: Credit(*rest) for id, *rest in db.run(cypher("songs.credits"))[0]["songs"]}


def describe(tx: Transaction, rows: Sequence[Mapping[str, Any]]) -> None:
    """Set each row's values on the song that has its `id`."""
    tx.run(cypher("songs.describe"), rows=rows)


def delete(tx: Transaction, ids: Sequence[str]) -> None:
    tx.run(cypher("songs.delete"), ids=ids)
