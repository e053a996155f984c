"""The options that filter songs, which every command that lists them takes."""

import math
import re
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from graphtag.cli.options import shared
from graphtag.errors import InputError

if TYPE_CHECKING:
    from graphtag.results import Filter

_DECADE = re.compile(r"(\d\d)?(\d0)'?s")


def _repeated(option: str, help: str, metavar: str = "NAME") -> Any:
    return typer.Option(option, metavar=metavar, help=f"{help}; may be repeated.")


def _ranged(help: str) -> Any:
    return typer.Option(metavar="RANGE", help=help)


def _filter(
    tags: Annotated[list[str] | None, _repeated("--tag", "With this tag, known or guessed")] = None,
    genres: Annotated[list[str] | None, _repeated("--genre", "In this genre or one under it")] = None,
    any_tags: Annotated[list[str] | None, _repeated("--any-tag", "With one of these tags")] = None,
    any_genres: Annotated[list[str] | None, _repeated("--any-genre", "In one of these genres")] = None,
    not_tags: Annotated[list[str] | None, _repeated("--not-tag", "Without this tag")] = None,
    not_genres: Annotated[list[str] | None, _repeated("--not-genre", "Outside this genre")] = None,
    not_words: Annotated[list[str] | None, _repeated("--not-word", "Without this word in its names")] = None,
    year: Annotated[str | None, _ranged("As 1994, 1985-1995, 2010- or 1980s.")] = None,
    bpm: Annotated[str | None, _ranged("Tempo, as 120-128, 120- or -90.")] = None,
    keys: Annotated[list[str] | None, _repeated("--key", "In one of these keys, as Am or 8A", "KEY")] = None,
    mixes_with: Annotated[
        str | None, typer.Option(metavar="KEY", help="In this key or next to it on the Camelot wheel.")
    ] = None,
    energy: Annotated[str | None, _ranged("From 1 to 10, as 7- or 3-5.")] = None,
    duration: Annotated[str | None, _ranged("A song's length, as 3:00-5:30 or -200.")] = None,
    min_score: Annotated[
        float | None,
        typer.Option(
            min=0, max=1, help="Count any stored guess that reaches this, not only graphtag's answers."
        ),
    ] = None,
    only: Annotated[Literal["known", "guessed"] | None, typer.Option(help="Count only such labels.")] = None,
    speech: Annotated[bool, typer.Option("--speech", help="Let podcasts, audiobooks and skits in.")] = False,
) -> "Filter":
    from graphtag.keys import mixing_keys
    from graphtag.results import Filter
    from graphtag.search.finding import key_named

    return Filter(
        tags=tuple(tags or ()),
        genres=tuple(genres or ()),
        any_tags=tuple(any_tags or ()),
        any_genres=tuple(any_genres or ()),
        not_tags=tuple(not_tags or ()),
        not_genres=tuple(not_genres or ()),
        not_words=" ".join(not_words or ()),
        year=_years(year),
        bpm=_range("--bpm", bpm, "120-128, 120- or -128"),
        keys=(*map(key_named, keys or ()), *(mixing_keys(key_named(mixes_with)) if mixes_with else ())),
        energy=_range("--energy", energy, "3-5, 7- or -4"),
        duration=_range("--duration", duration, "3:00-5:30 or -200"),
        min_score=min_score,
        only=only,
        speech=speech,
    )


filters_songs = shared("where", _filter)


def _years(text: str | None) -> tuple[float, float] | None:
    if text and (decade := _DECADE.fullmatch(text.strip())):
        first = int((decade[1] or ("19" if decade[2] >= "30" else "20")) + decade[2])
        return first, first + 9
    return _range("--year", text, "1985-1995, 2010- or 1980s")


def _range(option: str, text: str | None, examples: str) -> tuple[float, float] | None:
    """`A-B`, with either end open. One number alone stands for those that round to it."""
    if text is None:
        return None

    def number(part: str) -> float:
        return float(sum(float(digits) * 60**place for place, digits in enumerate(reversed(part.split(":")))))

    low, dash, high = text.replace("..", "-").strip().partition("-")
    try:
        if not dash:
            return number(low) - 0.5, number(low) + 0.5
        ends = number(low or "0"), number(high) if high else math.inf
    except ValueError:
        raise InputError(f"{option} takes a range such as {examples}, not {text!r}.") from None
    return min(ends), max(ends)
