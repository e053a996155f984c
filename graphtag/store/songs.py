"""Song nodes: reading, searching, describing and deleting them."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from collections.abc import Set as AbstractSet
from dataclasses import fields
from typing import Any

from graphtag.names import decode_path, printable
from graphtag.results import Song
from graphtag.store.connection import Runner, Transaction, cypher

Condition = tuple[float, float] | list[Any] | AbstractSet[Any]
"""A tuple is a range with both its ends. A list or set holds the values that are allowed."""

_PROPERTIES = [field.name for field in fields(Song)][2:]
_ACCENTS = re.compile("[\u0300-\u036f]")  # Other scripts' marks tell letters apart.
_APOSTROPHES = str.maketrans("", "", "\u00b4\u02bc")
_DASHES = "-\u2010\u2011\u2012\u2013\u2014\u2015\u2212"
_PUNCTUATION = re.compile(rf"""[{_DASHES}'`".,:;!?/()\[\]\u2018-\u201f\u00ab\u00bb\u00a1\u00bf]""")
# Unicode does not see these as letters with an accent.
_PLAIN_LETTERS = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ħ": "h", "\u0131": "i", "þ": "th", "æ": "ae", "œ": "oe"}
)


def searchable(text: str) -> str:
    """The text without case, accents or the punctuation in its words, as a song's `words` are stored."""
    letters = unicodedata.normalize("NFKD", printable(text).translate(_APOSTROPHES)).casefold()
    words = _ACCENTS.sub("", letters).translate(_PLAIN_LETTERS).split()
    return " ".join(_PUNCTUATION.sub("", word) or word for word in words if word.strip(_DASHES))


def by_id(db: Runner, ids: Sequence[str]) -> dict[str, Song]:
    (row,) = db.run(cypher("songs.by_id"), ids=ids, names=_PROPERTIES)
    return {id: Song(id, decode_path(path), *map(_frozen, rest)) for id, path, *rest in row["songs"]}


def _frozen(value: Any) -> Any:
    return tuple(value) if type(value) is list else value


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
    added: str | None = None,
    missing: bool | None = None,
    **attributes: Condition | None,
) -> list[str]:
    """The ids of the songs that meet every condition given. `attributes` may also name `duration`."""
    given = [(name, wanted) for name, wanted in attributes.items() if wanted is not None]
    (row,) = db.run(
        cypher("songs.matching"),
        among=among,
        words=searchable(words).split(),
        without=searchable(without).split(),
        ranges=[[name, *wanted] for name, wanted in given if isinstance(wanted, tuple)],
        choices=[[name, list(wanted)] for name, wanted in given if not isinstance(wanted, tuple)],
        added=added,
        missing=missing,
    )
    return sorted(row["ids"])


def counts(db: Runner) -> tuple[int, int]:
    """Of the songs that are missing, and of those with several copies."""
    (row,) = db.run(cypher("songs.counts"))
    return row["missing"], row["duplicated"]


def duplicated(db: Runner) -> list[str]:
    """Return the songs that several files hold."""
    return list(db.run(cypher("songs.duplicated"))[0]["ids"])


def last_added(db: Runner) -> str:
    return next((row["added"] for row in db.run(cypher("songs.last_added"))), "")


def describe(tx: Transaction, rows: Sequence[Mapping[str, Any]]) -> None:
    """Set each row's values on the song that has its `id`."""
    tx.run(cypher("songs.describe"), rows=rows)


def delete(tx: Transaction, ids: Sequence[str]) -> None:
    tx.run(cypher("songs.delete"), ids=ids)


# Estimated tempi, and the known ones of the songs nearest to them.


def unsettled(db: Runner) -> tuple[list[str], list[str]]:
    """The songs whose tempo or edges changed since they were settled, and those that listen to them."""
    rows = db.run(cypher("songs.unsettled"))
    return (rows[0]["changed"], rows[0]["near"]) if rows else ([], [])


def neighbourhoods(db: Runner, ids: Sequence[str]) -> list[Any]:
    """Of the songs without a known tempo: (id, [tempo, score], octaves, [[known, estimate], ...])."""
    return list(db.run(cypher("songs.neighbourhoods"), ids=ids)[0]["songs"])


def save(tx: Transaction, settled: Mapping[str, tuple[float, float]]) -> None:
    tx.run(cypher("songs.save"), rows=[[id, *values] for id, values in settled.items()])


def mark_settled(tx: Transaction, ids: Sequence[str]) -> None:
    tx.run(cypher("songs.mark_settled"), ids=ids)
