"""Who made a song: its main artists and guests, and when two spellings name one artist."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from graphtag.store.songs import searchable

# When two spellings of an artist's or an album's name are the same name.

ADDRESS = re.compile(r"https?://|\bwww\.", re.IGNORECASE)  # Download sites sign files with theirs.
_KEY_LENGTH = 300  # Keys are indexed, and Neo4j limits an index entry to about 8 kB.


def name_key(name: str) -> str:
    """The name without case, accents, spaces and punctuation. One like `!!!` has nothing else, and stays."""
    text = searchable(name.replace("&", " and "))
    letters = "".join(letter for letter in text if unicodedata.category(letter)[0] in "LMN")
    return (letters or text.strip())[:_KEY_LENGTH]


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
_MOST = 20  # artists of either kind on one song


class Performers(NamedTuple):
    main: tuple[str, ...]
    guests: tuple[str, ...]


@lru_cache(maxsize=65536)
def artist_key(name: str) -> str:
    """What spellings of one artist share: `The Beatles` and `Beatles, The`; `AC/DC` and `ACDC`."""
    return name_key(_ARTICLE.sub("", name.strip()))


def is_various(name: str | None) -> bool:
    return name is not None and name_key(name) in _VARIOUS


def performers(artist: str | None, title: str | None = None, album_artist: str | None = None) -> Performers:
    """The artists that a song's fields name. The album artist stands in for a missing artist."""
    main, guests = _split(artist or "")
    leads = _split(album_artist or "")[0]
    guests += [
        name for found in _GUESTS_IN_TITLE.findall(title or "") for name in _LIST.split("".join(found))
    ]
    if len(main) == len(leads) == 1 and artist_key(main[0]) != artist_key(leads[0]):
        # The album artist shows where a name ends, as in "Drake, Rihanna" on an album by Drake.
        names = _LIST.split(main[0])
        if artist_key(leads[0]) in map(artist_key, names):
            main, guests = leads, [*names, *guests]
    named = _named(main or leads)
    return Performers(tuple(named.values()), tuple(v for k, v in _named(guests).items() if k not in named))


def _split(credit: str) -> tuple[list[str], list[str]]:
    guests = [name for found in _GUESTS.findall(credit) for name in _LIST.split("".join(found))]
    return list(_named(_PARTNERS.split(_GUESTS.sub("", credit))).values()), guests


def _named(names: Iterable[str]) -> dict[str, str]:
    """By key, the names that stand for somebody."""
    found: dict[str, str] = {}
    for name in names:
        key = artist_key(name)
        if len(found) < _MOST and not (key in _VARIOUS or _NOBODY.fullmatch(key) or ADDRESS.search(name)):
            found.setdefault(key, name.strip())
    return found
