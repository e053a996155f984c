"""Define and parse the attributes of a song: year, tempo, key and energy.

A value comes from a label source (a table, a DJ program's collection), else from the song's files, else
from graphtag's own estimate. Each keeps it in a property with the attribute's name, on `LabelStatement`
and `AudioFile` nodes, and as `estimated_<name>` on the `Song`.

A new attribute needs a row in `ATTRIBUTES`, a field of `Song`, and a reader.
"""

import re
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

from graphtag.keys import parse_bpm, parse_key

Value = int | float | str


class Attribute(NamedTuple):
    """An attribute's type, and its parser, which returns None for a text that holds no value."""

    type: type[Value]
    parse: Callable[[str], Value | None]


def _parse_year(text: str) -> int | None:
    """Return the year in `1994`, `1994-03-08`, `08/03/1994` or `19940308`."""
    year = re.search(r"(?<!\d)(1[89]\d\d|20\d\d)(?=\d{4}(?!\d)|\D|$)", text)
    return int(year[1]) if year else None


def _parse_energy(text: str) -> int | None:
    """Return the level in `7`, `07`, `7.0` or `Energy 7`."""
    level = re.fullmatch(r"\s*(?:energy\s*)?0?(10|[1-9])(?:\.0*)?\s*", text, re.IGNORECASE)
    return int(level[1]) if level else None


ATTRIBUTES: Mapping[str, Attribute] = {
    "year": Attribute(int, _parse_year),
    "bpm": Attribute(float, parse_bpm),
    "key": Attribute(str, parse_key),  # as in A, F#m, Bb
    "energy": Attribute(int, _parse_energy),  # from 1 to 10
}


def parse_attributes(texts: Mapping[str, Iterable[str]]) -> dict[str, Value | None]:
    """Return each attribute's value, from the first of the texts under its name that holds one."""
    return {
        name: next(filter(None, (attribute.parse(text[:100]) for text in texts.get(name, ()))), None)
        for name, attribute in ATTRIBUTES.items()
    }
