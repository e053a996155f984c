"""Labels and guesses as a table, which also serves as a labels table."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TextIO

from graphtag.errors import InputError
from graphtag.kinds import KINDS, SINGULAR, Kind
from graphtag.loaders.sources.matching import absolute
from graphtag.loaders.sources.tables import write_table
from graphtag.names import printable
from graphtag.results import Details

# A labels table's reader takes only `tags` and `genres` for labels, and those hold only what people said.
_BESIDE = ("rejected_{}", "guessed_{}", "guessed_{}_scores", "confident_{}", "stale_{}")
HEADER = (
    *("artist", "title", "album", "path", "id", *KINDS),
    *(column.format(kind) for kind in KINDS for column in _BESIDE),
)


def write(file: TextIO, songs: Iterable[Details], separators: Sequence[str]) -> None:
    write_table(file, HEADER, (_row(one, separators) for one in songs))


def _row(one: Details, separators: Sequence[str]) -> list[str | None]:
    song, join = one.song, (separators[0] if separators else "\n").join
    given = [join(_given(one, kind, separators)) for kind in KINDS]
    beside = [join(names) for kind in KINDS for names in _beside(one, kind)]
    return [song.artist, song.title, song.album, _spelled(song.path), song.id, *given, *beside]


def _given(one: Details, kind: Kind, separators: Sequence[str]) -> list[str]:
    names = sorted({said.name for said in one.labels if said.kind == kind} - _rejected(one, kind))
    for name in names:
        if inside := next((separator for separator in separators if separator in name), None):
            raise InputError(
                f"The {SINGULAR[kind]} {name!r} holds the separator {inside!r}, so in a table it would read "
                "as several. Rename it with `graphtag label rename`, or export to a .jsonl file."
            )
    return names


def _rejected(one: Details, kind: Kind) -> set[str]:
    return {said.name for said in one.labels if said.kind == kind and said.rejected}


def _beside(one: Details, kind: Kind) -> Iterator[list[str]]:
    answers = [guess for guess in one.guesses if guess.kind == kind and (guess.chosen or guess.confident)]
    current = [guess for guess in answers if not guess.stale]
    yield sorted(_rejected(one, kind))
    yield [guess.name for guess in current]
    yield [f"{guess.score:.3f}" for guess in current]
    yield [guess.name for guess in current if guess.confident]
    yield [guess.name for guess in answers if guess.stale]


def _spelled(path: str) -> str:
    """The path, or its `file:` URI if as text it would not read back the same."""
    return path if path == printable(path) == absolute(path, os.sep) else Path(path).absolute().as_uri()
