"""What graphtag guessed. A guess is current while its `version` is the library's."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from operator import itemgetter
from typing import Any

from graphtag.names import Kind
from graphtag.results import Scored, StoredGuess
from graphtag.store.connection import Runner, Transaction, cypher

Rows = Mapping[str, Sequence[Sequence[Any]]]  # by song, each guess as [name, score, ..., version]


def replace(
    tx: Transaction, kind: Kind, guesses: Mapping[str, Sequence[Scored]], version: str, only_over: str | None
) -> int:
    """Store the songs' guesses in place of any others, or of those by `only_over`. Say for how many."""
    rows = {
        id: [[g.name, g.score, g.confident, g.chosen, g.method, version] for g in scored]
        for id, scored in guesses.items()
    }
    return restore(tx, kind, rows, only_over)


def whole(db: Runner, kind: Kind, ids: Collection[str]) -> Rows:
    """Return the songs' guesses in the form that `restore` takes."""
    (row,) = db.run(cypher("guesses.whole", kind), ids=list(ids))
    return {id: sorted(some, key=itemgetter(0)) for id, some in row["songs"]}


def restore(tx: Transaction, kind: Kind, rows: Rows, only_over: str | None = None) -> int:
    songs = [{"id": id, "guesses": some} for id, some in rows.items()]
    return int(tx.run(cypher("guesses.replace", kind), rows=songs, only_over=only_over)[0]["songs"])


def drop_decided(tx: Transaction, kind: Kind, decided: Mapping[str, Sequence[str]]) -> None:
    """Delete the guesses of these labels, which the songs have just been given or denied."""
    if decided:
        tx.run(cypher("guesses.drop_decided", kind), rows=list(map(list, decided.items())))


def songs_of(db: Runner, kind: Kind, names: Collection[str]) -> list[str]:
    """Return the songs that have a guess of any of the labels."""
    return list(db.run(cypher("guesses.songs_of", kind), names=list(names))[0]["ids"])


def count_all(db: Runner, kind: Kind, names: Collection[str]) -> list[tuple[int, str]]:
    """Return the number of guesses of each label, current or not, and its name. The fewest come first."""
    return sorted(map(tuple, db.run(cypher("guesses.count_all", kind), names=list(names)))) if names else []


def by_starter(db: Runner, kind: Kind, names: Collection[str]) -> list[str]:
    """Return those of the labels that the starter has guessed for any song."""
    return list(db.run(cypher("guesses.by_starter", kind), names=list(names))[0]["names"]) if names else []


def wanting(db: Runner, kind: Kind, version: str) -> tuple[list[str], list[str]]:
    """The songs with neither a label nor a guess, and those whose guesses are stale."""
    (row,) = db.run(cypher("guesses.wanting", kind), version=version)
    return row["new"], row["stale"]


def delete_some_stale(tx: Transaction, kind: Kind, version: str, limit: int) -> int:
    return int(tx.run(cypher("guesses.delete_some_stale", kind), version=version, limit=limit)[0]["deleted"])


def of_songs(db: Runner, kind: Kind, ids: Sequence[str], version: str) -> list[StoredGuess]:
    (row,) = db.run(cypher("guesses.of_songs", kind), ids=ids)
    return [
        StoredGuess(id, kind, name, score, confident, chosen, method, stale=made_from != version)
        for id, name, score, confident, chosen, method, made_from in row["guesses"]
    ]


def of_labels(
    db: Runner, kind: Kind, names: Sequence[str], version: str, min_score: float | None
) -> Iterable[tuple[str, float, bool]]:
    """(song, score, is current) of the guesses that reach `min_score`, or without one that were chosen."""
    (row,) = db.run(cypher("guesses.of_labels", kind), names=names, version=version, min_score=min_score)
    return zip(row["ids"], row["scores"], row["current"], strict=True)


def confident(db: Runner, kind: Kind) -> list[str]:
    """The songs with a confident guess, current or not."""
    return list(db.run(cypher("guesses.confident", kind))[0]["ids"])


def counts(db: Runner, kind: Kind, version: str) -> dict[str, int]:
    """For each label, the number of songs for which it is a current answer."""
    return {row["name"]: row["songs"] for row in db.run(cypher("guesses.counts", kind), version=version)}


def answers(db: Runner, kind: Kind, version: str) -> dict[str, list[str]]:
    """For each label, the songs for which it is a current answer."""
    return {row["name"]: row["ids"] for row in db.run(cypher("guesses.answers", kind), version=version)}


def coverage(db: Runner, kind: Kind, version: str) -> dict[str, int]:
    """Of the songs with no label of this kind, the numbers that are `guessed`, `confident` and `stale`."""
    return db.run(cypher("guesses.coverage", kind), version=version)[0].data()
