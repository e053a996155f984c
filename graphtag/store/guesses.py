"""Store guesses, as edges from songs to labels.

A guess is current while its `version` is the library's model version, and stale otherwise.
"""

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
    """Replace the songs' guesses, and return the number of songs that got any.

    With `only_over`, a song that has guesses by any other method than that one is left as it is.
    """
    rows = {
        id: [[g.name, g.score, g.confident, g.chosen, g.method, version] for g in scored]
        for id, scored in guesses.items()
    }
    return restore(tx, kind, rows, only_over)


def as_rows(db: Runner, kind: Kind, ids: Collection[str]) -> Rows:
    """Return the songs' guesses in the form that `restore` takes."""
    rows = db.collect(cypher("guesses.rows", kind), ids=list(ids))
    return {id: sorted(guesses, key=itemgetter(0)) for id, guesses in rows}


def restore(tx: Transaction, kind: Kind, rows: Rows, only_over: str | None = None) -> int:
    """Store guesses that are given as rows, in the same way as `replace`."""
    songs = [{"id": id, "guesses": guesses} for id, guesses in rows.items()]
    return tx.number(cypher("guesses.replace", kind), rows=songs, only_over=only_over)


def drop_decided(tx: Transaction, kind: Kind, decided: Mapping[str, Sequence[str]]) -> None:
    """Delete the guesses of these labels, which have just been added to or rejected for the songs."""
    if decided:
        tx.run(cypher("guesses.drop_decided", kind), rows=list(map(list, decided.items())))


def songs_of(db: Runner, kind: Kind, names: Collection[str]) -> list[str]:
    """Return the songs that have a guess of any of the labels."""
    return db.collect(cypher("guesses.songs_of", kind), names=list(names))


def count_all(db: Runner, kind: Kind, names: Collection[str]) -> list[tuple[int, str]]:
    """Return the number of guesses of each label, current or not, and its name. The fewest come first."""
    return sorted(map(tuple, db.run(cypher("guesses.count_all", kind), names=list(names)))) if names else []


def by_starter(db: Runner, kind: Kind, names: Collection[str]) -> list[str]:
    """Return those of the labels that the zero-shot model has guessed for any song."""
    return db.collect(cypher("guesses.by_starter", kind), names=list(names)) if names else []


def songs_to_guess(db: Runner, kind: Kind, version: str) -> tuple[list[str], list[str]]:
    """Return the songs that have neither a label nor a guess, and those whose guesses are stale."""
    (row,) = db.run(cypher("guesses.songs_to_guess", kind), version=version)
    return row["new"], row["stale"]


def delete_some_stale(tx: Transaction, kind: Kind, version: str, limit: int) -> int:
    """Delete up to `limit` stale guesses, and return how many were deleted."""
    return tx.number(cypher("guesses.delete_some_stale", kind), version=version, limit=limit)


def of_songs(db: Runner, kind: Kind, ids: Sequence[str], version: str) -> list[StoredGuess]:
    """Return the songs' guesses, each song's best first."""
    rows = db.collect(cypher("guesses.of_songs", kind), ids=ids)
    return [
        StoredGuess(id, kind, name, score, confident, chosen, method, stale=made_from != version)
        for id, name, score, confident, chosen, method, made_from in rows
    ]


def of_labels(
    db: Runner, kind: Kind, names: Sequence[str], version: str, min_score: float | None
) -> Iterable[tuple[str, float, bool]]:
    """Return (song, score, is current) for the guesses that reach `min_score`, or by default are chosen."""
    (row,) = db.run(cypher("guesses.of_labels", kind), names=names, version=version, min_score=min_score)
    return zip(row["ids"], row["scores"], row["current"], strict=True)


def chosen_counts(db: Runner, kind: Kind, version: str) -> dict[str, int]:
    """Return, for each label, the number of songs for which it is a current, chosen guess."""
    return {
        row["name"]: row["songs"] for row in db.run(cypher("guesses.chosen_counts", kind), version=version)
    }


def chosen_songs(db: Runner, kind: Kind, version: str) -> dict[str, list[str]]:
    """Return, for each label, the songs for which it is a current, chosen guess."""
    return {row["name"]: row["ids"] for row in db.run(cypher("guesses.chosen_songs", kind), version=version)}


def coverage(db: Runner, kind: Kind, version: str) -> dict[str, int]:
    """Count the songs with no label of this kind that are `guessed`, `confident` and `stale`."""
    return db.run(cypher("guesses.coverage", kind), version=version)[0].data()


def any_unwritten(db: Runner, version: str) -> bool:
    """Return whether a song without a genre has a confident guess, and no file that holds a guess."""
    return bool(db.run(cypher("guesses.any_unwritten"), version=version))
