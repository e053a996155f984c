"""Split a song's credits into main artists and guests, and normalise their names."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from graphtag.store.songs import searchable

URL = re.compile(r"https?://|\bwww\.", re.IGNORECASE)  # Download sites put theirs in the fields.
_KEY_LENGTH = 300  # Keys are indexed, and Neo4j limits an index entry to about 8 kB.
_VARIOUS = frozenset({
    *("various", "variousartists", "variousartist", "va", "compilation", "soundtrack", "ost"),
    *("verschiedeneinterpreten", "verschiedene", "diverse", "artistesdivers", "multiinterpretes"),
    *("variosartistas", "varios", "artistivari", "aavv", "разныеисполнители", "сборник", "群星"),
})  # fmt: skip
_NOBODY = re.compile(
    r"(unknown|(unknown|no|new)?artists?)?|none|null|na|\?+|unbekannt(er(interpret|kunstler))?|(artiste|interprete)?inconnu"
    r"|(artista|interprete)?(desconocido|desconhecido|sconosciuto)|onbekendeartiest|неизвест\w*|未知艺术家"
)
_FEATURING = r"(?:feat\b\.?|ft\b\.?|featuring\b)(?!\s*(?:&|and\b|[)\],;]|$))\s*"
_GUESTS = re.compile(rf"\s*[(\[](?:{_FEATURING}|with\s+)([^)\]]*)[)\]]?|,?\s+{_FEATURING}(.*)", re.IGNORECASE)
_GUESTS_IN_TITLE = re.compile(rf"[(\[]{_FEATURING}([^)\]]*)|\s(?:feat\.|featuring)\s([^(\[]*)", re.IGNORECASE)
# `&` and `,` are left alone, since they are as likely to be part of a name: Earth, Wind & Fire.
_PARTNERS = re.compile(r"\s*;\s*|\s+(?:/|x|(?i:vs\.?))\s+")
_LIST = re.compile(r"\s*[;,]\s*|\s+(?:[&/+x]|(?i:and|with))\s+")
_ARTICLE = re.compile(r"^the\s+|,?\s+the$", re.IGNORECASE)
_MAX_ARTISTS = 20  # on one song, for main artists and for guests


class Performers(NamedTuple):
    """A song's main artists and its featured guests."""

    main: tuple[str, ...]
    guests: tuple[str, ...]


def name_key(name: str) -> str:
    """Return a name without case, accents, spaces and punctuation. One with no letters, like `!!!`, stays."""
    text = searchable(name.replace("&", " and "))
    letters = "".join(letter for letter in text if unicodedata.category(letter)[0] in "LMN")
    return (letters or text.strip())[:_KEY_LENGTH]


@lru_cache(maxsize=65536)
def artist_key(name: str) -> str:
    """Return the key that an artist's spellings share, such as `The Beatles` and `Beatles, The`."""
    return name_key(_ARTICLE.sub("", name.strip()))


def is_various(name: str | None) -> bool:
    """Return whether a name means "Various Artists", in any of several languages."""
    return name is not None and name_key(name) in _VARIOUS


def performers(artist: str | None, title: str | None = None, album_artist: str | None = None) -> Performers:
    """Return the artists that a song's fields name. The album artist stands in for a missing artist."""
    main, guests = _split(artist or "")
    leads, _ = _split(album_artist or "")
    guests += _find_guests(_GUESTS_IN_TITLE, title or "")
    if len(main) == len(leads) == 1 and artist_key(main[0]) != artist_key(leads[0]):
        # The album artist shows where a name ends, as in "Drake, Rihanna" on an album by Drake.
        names = _LIST.split(main[0])
        if artist_key(leads[0]) in map(artist_key, names):
            main, guests = leads, [*names, *guests]
    by_key = _by_key(main or leads)
    guests = [name for key, name in _by_key(guests).items() if key not in by_key]
    return Performers(tuple(by_key.values()), tuple(guests))


def _split(credit: str) -> tuple[list[str], list[str]]:
    """Split a credit such as `A vs. B feat. C` into its main artists and its guests."""
    main = _PARTNERS.split(_GUESTS.sub("", credit))
    return list(_by_key(main).values()), _find_guests(_GUESTS, credit)


def _find_guests(pattern: re.Pattern[str], text: str) -> list[str]:
    return [name for groups in pattern.findall(text) for name in _LIST.split("".join(groups))]


def _by_key(names: Iterable[str]) -> dict[str, str]:
    """Return the names by their keys, without repeats and placeholders such as `Unknown Artist`."""
    by_key: dict[str, str] = {}
    for name in names:
        key = artist_key(name)
        is_placeholder = key in _VARIOUS or _NOBODY.fullmatch(key) or URL.search(name)
        if len(by_key) < _MAX_ARTISTS and not is_placeholder:
            by_key.setdefault(key, name.strip())
    return by_key
