"""Split a song's credits into main artists and guests, and normalise their names.

This takes two steps. The song's own fields give its phrases, such as `Bicep, Four Tet` and a guest. Whether a
phrase is one artist or several can depend on the library's other songs, so `split_phrase` takes that too.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import combinations_with_replacement
from typing import NamedTuple

from graphtag.store.artist_names import NO_FACTS, NOTHING_KNOWN, Known
from graphtag.store.songs import searchable

VARIOUS_MBID = "89ad4ac3-39f7-470e-963a-56509c546377"  # MusicBrainz's "Various Artists"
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
_END_OF_NAME = r"\s*(?:[&/+)\],;]|(?:and|with|feat|ft|featuring)\b|$)"  # as after `Little Feat`
_FEATURING = rf"(?:(?:feat|ft)(?:\.|\b(?!{_END_OF_NAME}))|featuring\b)\s*"
_NOT_FEET = r"(?!(?:(?<=^\d)|(?<=^\d\d))\s+ft\b)"  # as in `10 Ft. Ganja Plant`
_GUESTS = re.compile(
    rf"\s*[(\[](?:{_FEATURING}|with\s+)([^)\]]*)[)\]]?|{_NOT_FEET},?\s+{_FEATURING}(.*)", re.IGNORECASE
)
_GUESTS_IN_TITLE = re.compile(rf"[(\[]{_FEATURING}([^)\]]*)|\s(?:feat\.|featuring)\s([^(\[]*)", re.IGNORECASE)
# `_PARTNERS` separates main artists, and `_LIST` guests. Any other of the `_JOINS` needs evidence, since it
# may be part of a name: Earth, Wind & Fire.
_PARTNERS = re.compile(r"\s+(?:/|x|(?i:vs\.?))\s+")
_LIST = re.compile(r"\s*[;,]\s*|\s+(?:[&/+x]|(?i:and|with))\s+")
_JOINS = re.compile(rf"{_LIST.pattern}|{_PARTNERS.pattern}|\s*/\s*")
_CHANNEL = re.compile(r"\s[-\u2013]\s(?i:topic)$|(?<=\w)VEVO$")  # YouTube's names for an artist's channel
_LEADING_ARTICLE = re.compile(r"^the\s+", re.IGNORECASE)
_TRAILING_ARTICLE = re.compile(r"(?:,\s*|\s)(?:the|\(the\))$", re.IGNORECASE)
_MAX_ARTISTS = 20  # on one song, for main artists and for guests
_MAX_JOINS = 7  # in a name that is compared with the library's


class Performers(NamedTuple):
    """A song's main artists and its featured guests."""

    main: tuple[str, ...]
    guests: tuple[str, ...]


class Phrase(NamedTuple):
    """A part of a credit that names one artist or several."""

    text: str
    featured: bool = False
    is_one_artist: bool = False  # `ARTISTS` or a MusicBrainz id shows that it is one artist.
    mbid: str | None = None


def name_key(name: str) -> str:
    """Return a name without case, accents, spaces and punctuation. One with no letters, like `!!!`, stays."""
    text = searchable(name.replace("&", " and "))
    letters = "".join(letter for letter in text if unicodedata.category(letter)[0] in "LMN")
    return (letters or text.strip())[:_KEY_LENGTH]


@lru_cache(maxsize=65536)
def artist_key(name: str) -> str:
    """Return the key that an artist's spellings share, such as `The Beatles` and `Beatles, The`."""
    return name_key(without_article(name))


def without_article(name: str) -> str:
    """Return `Beatles` for `The Beatles` and for `Beatles, The`."""
    return _LEADING_ARTICLE.sub("", _clean(name))


def is_various(name: str | None) -> bool:
    """Return whether a name means "Various Artists", in any of several languages."""
    return name is not None and artist_key(name) in _VARIOUS


def performers(artist: str | None, title: str | None = None, album_artist: str | None = None) -> Performers:
    """Return the artists that these fields name, where nothing else is known."""
    phrases = song_phrases(parse_credit(artist), title, parse_credit(album_artist))
    names = _distinct(Phrase(name, phrase.featured) for phrase in phrases for name in split_phrase(phrase))
    return Performers(tuple(p.text for p in main_phrases(names)), tuple(p.text for p in _guests(names)))


@lru_cache(maxsize=16384)
def parse_credit(
    credit: str | None, artists: str | None = None, mbids: str | None = None
) -> Sequence[Phrase]:
    """Return the phrases of a credit such as `A & B feat. C`, given the file's `ARTISTS` and ids, if any."""
    credit = _CHANNEL.sub("", credit or "")
    ids = mbids.split("; ") if mbids else []
    main = _GUESTS.sub("", credit)
    phrases = [*_distinct(map(Phrase, main.split(";"))), *_find_guests(_GUESTS, credit)]
    listed = [
        Phrase(name, featured=bool(main) and artist_key(name) not in name_key(main), is_one_artist=True)
        for name in _split_artists(artists or "", credit, len(ids))
    ]
    if listed and all(phrase.featured for phrase in listed):
        return _distinct(phrases)  # The credit was corrected later, so the list and the ids are another's.
    return _distinct([*_pair_with_ids(listed, phrases, ids), *_guests(phrases)])


def song_phrases(
    credit: Sequence[Phrase], title: str | None, album_credit: Sequence[Phrase]
) -> Sequence[Phrase]:
    """Return a song's phrases and the guests in its title. The album artist stands in for a missing one."""
    main, leads = main_phrases(credit), main_phrases(album_credit)
    guests = [*_guests(credit), *_find_guests(_GUESTS_IN_TITLE, title or "")]
    if len(main) == len(leads) == 1 and _lists_lead(main[0], leads[0]):
        main, guests = leads, [*(Phrase(name, featured=True) for name in _LIST.split(main[0].text)), *guests]
    return _distinct([*(main or leads), *guests])


def main_phrases(phrases: Iterable[Phrase]) -> list[Phrase]:
    """Return the phrases that name main artists."""
    return [phrase for phrase in phrases if not phrase.featured]


def split_phrase(phrase: Phrase, known: Known = NOTHING_KNOWN) -> list[str]:
    """Return the names in a phrase. `known` has what the library says of the phrase's `name_keys`."""
    facts = known.get(artist_key(phrase.text), NO_FACTS)
    if phrase.is_one_artist or facts.is_one_artist:
        return [phrase.text]
    pieces = [phrase.text] if facts.is_main_artist else _split_plainly(phrase)
    return [name for piece in pieces for name in _split_into_known(piece, known)]


def name_keys(phrase: Phrase) -> set[str]:
    """Return the keys of all the names that a phrase may hold: for `A, B`, those of `A`, `B` and `A, B`."""
    texts = set() if phrase.is_one_artist else {phrase.text, *_split_plainly(phrase)}
    return {artist_key(phrase.text), *(artist_key(name) for text in texts for name in _runs_of_parts(text))}


def _clean(name: str) -> str:
    """Turn `Offspring, The` and `The Offspring - Topic` into `The Offspring`."""
    name, is_sorted = _TRAILING_ARTICLE.subn("", _CHANNEL.sub("", name.strip()).strip())
    return f"The {name.strip()}" if is_sorted else name


def _distinct(phrases: Iterable[Phrase]) -> tuple[Phrase, ...]:
    """Return the phrases cleaned, main ones first, without repeats and placeholders such as `Unknown Artist`.

    If `ARTISTS` or ids name the guests, the credit's own wording of them is dropped.
    """
    by_key: dict[str, Phrase] = {}
    for phrase in phrases:
        key = artist_key(phrase.text)
        if not (key in _VARIOUS or _NOBODY.fullmatch(key) or URL.search(phrase.text)):
            by_key.setdefault(key, phrase._replace(text=_clean(phrase.text)))
    main, guests = main_phrases(by_key.values()), _guests(by_key.values())
    guests = [guest for guest in guests if guest.is_one_artist] or guests
    return (*main[:_MAX_ARTISTS], *guests[:_MAX_ARTISTS])


def _guests(phrases: Iterable[Phrase]) -> list[Phrase]:
    return [phrase for phrase in phrases if phrase.featured]


def _find_guests(pattern: re.Pattern[str], text: str) -> list[Phrase]:
    return [Phrase("".join(groups), featured=True) for groups in pattern.findall(text)]


def _lists_lead(phrase: Phrase, lead: Phrase) -> bool:
    """Return whether the album artist shows where a name ends, as in `Drake, Rihanna` on Drake's album."""
    is_other_artist = phrase.is_one_artist and (phrase.mbid is None or phrase.mbid != lead.mbid)
    if is_other_artist or _PARTNERS.search(phrase.text) or artist_key(phrase.text) == artist_key(lead.text):
        return False
    return artist_key(lead.text) in map(artist_key, _LIST.split(phrase.text))


# ARTISTS and MusicBrainz ids


def _split_artists(artists: str, credit: str, id_count: int) -> list[str]:
    """Return the names in `ARTISTS`, or none if they cannot be told apart.

    In ID3v2.3 Picard joins them by a slash, which `AC/DC` also has. The ids or the credit show which it is.
    """
    names, slashed = artists.split(";"), artists.split("/")
    if len(names) < id_count:
        names = slashed if len(slashed) == id_count else []
    elif len(names) == 1 and not id_count and "/" not in credit:
        parts = {artist_key(part) for part in _runs_of_parts(_GUESTS.sub("", credit))}
        names = slashed if artist_key(slashed[0]) in parts else names
    return [name for name in names if name.strip()]


def _pair_with_ids(listed: list[Phrase], phrases: list[Phrase], ids: Sequence[str]) -> list[Phrase]:
    """Give each name its id, in the first reading of a credit that has as many names as there are ids."""
    parts = [Phrase(part, phrase.featured) for phrase in phrases for part in _JOINS.split(phrase.text)]
    if not listed and len(parts) == 1:
        ids = ids[:1]  # The others belong to guests that were moved to the title.
    for reading in (listed, main_phrases(phrases), phrases, parts) if ids else ():
        if len(reading) == len(ids):
            pairs = zip(reading, ids, strict=True)
            return [
                name if id == VARIOUS_MBID else name._replace(is_one_artist=True, mbid=id)
                for name, id in pairs
            ]
    return listed or phrases


# Joined names


def _split_plainly(phrase: Phrase) -> list[str]:
    """Split a phrase where its wording alone shows several artists, unlike `Spy vs. Spy` and `AC / DC`."""
    parts = (_LIST if phrase.featured else _PARTNERS).split(phrase.text)
    is_initials = " / " in phrase.text and (phrase.text.isupper() or max(map(len, parts)) <= 2)
    if is_initials or len({artist_key(part) for part in parts}) == 1:
        return [phrase.text]
    return [name.text for name in _distinct(map(Phrase, parts))]


def _split_into_known(name: str, known: Known) -> list[str]:
    """Split a name such as `Above & Beyond, Marsh` if every piece has songs of its own."""

    def is_main_artist(piece: str) -> bool:
        return known.get(artist_key(piece), NO_FACTS).is_main_artist

    for join in () if known.get(artist_key(name), NO_FACTS).is_one_artist else _joins(name):
        first, rest = name[: join.start()], name[join.end() :]
        if is_main_artist(first) and artist_key(first) != artist_key(rest):
            others = _split_into_known(rest, known)
            if all(map(is_main_artist, others)):
                return [*_split_into_known(first, known), *others]
    return [_clean(name)]


def _runs_of_parts(name: str) -> Iterator[str]:
    """Yield each run of neighbouring parts: `A`, `A, B`, `A, B & C`, `B`, `B & C` and `C`."""
    joins = _joins(name)
    starts, ends = [0, *(join.end() for join in joins)], [*(join.start() for join in joins), len(name)]
    for first, last in combinations_with_replacement(range(len(starts)), 2):
        yield name[starts[first] : ends[last]]


def _joins(name: str) -> list[re.Match[str]]:
    joins = list(_JOINS.finditer(name))
    return joins if len(joins) <= _MAX_JOINS else []
