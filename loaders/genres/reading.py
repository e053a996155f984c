"""Read the values of genre fields: split lists of genres, recognise junk, and find typos.

A sign such as `/` separates genres in `Rock/Pop` but not in `AC/DC`, so a value is split only on evidence
that its parts are genres. The weaker the sign, the more evidence it takes. The signs are tried in this order:

    Sign               Splits if                 Split                   Left whole
    , ; | and then /   one part is likely        Finnish Metal / Humppa  AC/DC
    & + and            two parts are likely      Alternative & Punk      Warm & Fuzzy
    : or a lone dash   all parts are genres      Jazz - Metal            House - Straight
    a capital letter   all parts are genres      JazzMetal               MyMetal
    a space            the parts form a list     Deep House Tech House   Jazz Metal

A genre here is a built-in one, one that the owner has named, or one that songs of the library have. A name is
also likely if it has a built-in genre in it, as `Finnish Metal` does. A built-in genre or a name of the
owner's is never split, whatever signs it has.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache, lru_cache
from itertools import groupby, pairwise

from graphtag.loaders.genres.builtin import (
    CATCH_ALLS,
    ancestors_of,
    built_in,
    is_listed,
    parents_of,
    spelling_key,
    standard_name,
    words,
)

# Junk
_DOMAINS = "com|net|org|info|biz|xyz|top|site|online|mobi|link|pro|name|[a-z]{2}"
_ADDRESS = re.compile(
    rf"""[(\[]?(?:(?:https?://|www\.)[^\s,;()\[\]]+|(?<![\w.-])[\w.-]*@\w[\w.-]*
    |(?<![\w.-])(?:[\w-]+\.)+(?:{_DOMAINS})(?![\w-])(?:/[^\s,;()\[\]]*)?)[)\]]?""",
    re.IGNORECASE | re.VERBOSE,
)
_PLACEHOLDER_WORDS = CATCH_ALLS | frozenset(
    words("""
    unknown unknow unk undefined unspecified unclassified unclassifiable uncategorized uncategorised untagged
    untitled unsorted unset null nil nan none no not set available defined specified found n a na nothing
    empty blank default custom user new my the type style category tag genres audio music songs song track
    album artist title stuff data tbd todo temp tmp test import imported download downloads downloaded file
    unbekannt unbekanntes unbekannter kein keine keins ohne andere anderes sonstige sonstiges diverse diverses
    verschiedenes verschiedene musik musikrichtung stilrichtung leer
    inconnu inconnue autre autres aucun sans divers musique non classé défini défaut
    desconocido desconocida género otro otros otra otras varios ninguno sin música
    sconosciuto genere altro altri vari nessuno desconhecido outro outros nenhum sem
    onbekend overig overige anders geen muziek okänd okänt övrigt annan ukjent ukendt andet annet tuntematon
    muu nieznany gatunek inne inny brak muzyka neznámý žánr ismeretlen műfaj egyéb bilinmeyen tür diğer müzik
    неизвестно неизвестный неизвестен жанр другое другой разное прочее нет без жанра музыка невідомий інше
    angabe angegeben nicht undefiniert spécifié renseigné especificado definido clasificar specificato nessun
    задан указан определен неизвестная 未分類 未設定 なし 無 无 未分类 默认
    άγνωστο είδος άλλο 不明 不明なジャンル ジャンル情報なし その他 音楽
    未知 未知流派 其他 其它 音乐 音樂 기타 음악 알 수 없는 없음 장르
    """)
)
_FILE_NOTES = re.compile(
    r"\b(?:(?:ripped|uploaded|encoded|downloaded|tagged|converted|shared|posted) (?:by|from|with|at|using)"
    r"|free downloads?)\b|^(?:(?:mp3s?|flac|wav|aac|m4a|vbr|cbr|lossless|\d+ ?kbps|\d+ ?k|\d+)\b ?)+$"
)
# What video sites call their categories, which downloaders copy into the genre field.
_VIDEO_CATEGORIES = frozenset(
    " ".join(words(name))
    for name in re.split(
        r"\s*[|\n]\s*",
        """People & Blogs | Entertainment | Education | Film & Animation | Gaming | Howto & Style | Sports
        News & Politics | Science & Technology | Travel & Events | Pets & Animals | Autos & Vehicles
        Nonprofits & Activism | YouTube | Music Video | Menschen & Blogs | Leute & Blogs | Unterhaltung
        People et blogs | Divertissement | Gente y blogs | Entretenimiento | Pessoas e blogs | Entretenimento
        Persone e blog | Intrattenimento | Люди и блоги | Развлечения | Shows""",
    )
)

# Typos
_SHORT, _LONG = 4, 8  # letters in a name. The longer it is, the more kinds of typo are considered.
_MIN_SIMILARITY = 0.85  # difflib's ratio

# Splitting
_BRACKETS = re.compile(r"\([^()]*\)|\[[^\[\]]*\]")
_ID3_NUMBER = re.compile(r"\(([1-9]\d{0,2})\)\s*(\w.*)?")  # `(17)` or `(13)Pop`
_WRAPPED = re.compile(r"""\[([^\[\]]*)\]|\(([^()]*)\)|\{([^{}]*)\}|"([^"]*)"|'([^']*)'""")
_LIST_SIGNS = re.compile(r"(?:\s*[,;|\\>•·、，；،])+\s*(?:(?:&|and)\s+)?")  # noqa: RUF001
_SLASHES = re.compile(r"(?!(?<=\d)/\d)(?<!\s[wW])\s*[/／]+\s*")  # noqa: RUF001 - not `3/4` or `w/`
_ANDS = re.compile(r"\s*[&+]\s*|\s+(?:and|und|et)\s+", re.IGNORECASE)
_WEAK_SIGNS = re.compile(r"\s*:\s*|\s+(?:en|y|e|[-\u2013\u2014])\s+", re.IGNORECASE)
_CAMEL_CASE = re.compile(r"(?<=[a-z])(?=[A-Z])")
_SPACES = re.compile(r"[\s_-]+")
_LONGEST_RUN = 6  # the most consecutive parts that may be one name
_LONG_LIST = 5  # Among so many genres with only spaces between them, a few unknown words do not matter.

Predicate = Callable[[str], bool]


def split_value(
    value: str, *, is_owners: Predicate = lambda name: False, in_library: Predicate = lambda name: False
) -> list[str]:
    """Return the genres that a value names: none if it is junk, and the value itself if it is one name.

    `is_owners` tells the names that the owner wants unchanged, and `in_library` the genres that songs have.
    """
    return list(dict.fromkeys(_Splitter(is_owners, in_library).split(value)))


def looks_joined(name: str) -> bool:
    """Return whether a name that was left whole has a comma or slash that may still separate genres."""
    bare = _BRACKETS.sub("", name)
    return bool(_LIST_SIGNS.search(bare) or _SLASHES.search(bare)) and not standard_name(name)


def junk_reason(value: str) -> str | None:
    """Return why a value is no genre, or None if it may be one."""
    tokens = words(value)
    with_letters = [word for word in tokens if any(map(str.isalpha, word))]
    if _ADDRESS.search(value):
        return "a web address"
    if not with_letters:
        has_emoji = any(sign > "\u2600" and sign != "\ufffd" for sign in value)  # Some people's genres do.
        return None if has_emoji else "no word in it"
    if _PLACEHOLDER_WORDS.issuperset(with_letters):
        return "a placeholder"
    if " ".join(tokens) in _VIDEO_CATEGORIES:
        return "a video site's category"
    return "a note on the file" if _FILE_NOTES.search(" ".join(tokens)) else None


def mistyped_genres(name: str) -> Iterator[str]:
    """Yield the built-in genres of which a name may be a typo, such as Reggae for `Regae`.

    A wrong letter counts only in a long word, since Samba, Semba and Zamba are three genres.
    """
    key = spelling_key(name)
    if len(key) > _SHORT:
        for other in _keys_starting_with(key[0]):
            # A short name with another ending, such as `Urban` or `Beats`, is a word of its own.
            another_ending = len(key) < _LONG and key[-1] != other[-1] and len(key) != len(other)
            if not another_ending and _is_keying_error(key, other):
                yield built_in().names[other]
    tokens = words(name)
    for place, word in enumerate(tokens):
        if len(word) > _SHORT and word not in built_in().words:
            for correction in _corrections(word):
                if genre := standard_name(" ".join([*tokens[:place], correction, *tokens[place + 1 :]])):
                    yield genre


def is_typo_of(name: str, other: str) -> bool:
    """Return whether a name may be a typo of any spelling of `other`, a genre in the library.

    It accepts more than `mistyped_genres` does, since a genre that is in use is likelier to be intended.
    """
    key = spelling_key(name)
    for intended in _spellings(other):
        if _is_keying_error(key, intended):
            return True
        is_near = key[:1] == intended[:1] and _is_near(key, intended)
        if is_near and not built_in().words.issuperset(words(name)):
            return True
    return False


def unabbreviated(name: str, others: Iterable[str]) -> list[str]:
    """Return the other names that this one abbreviates, such as `International` for `Int'l`."""
    pieces = re.split(r"[.'\u2019]", name.casefold())
    if not 1 < len(pieces) <= _SHORT:
        return []
    pattern = re.compile(r"\w*".join(map(re.escape, pieces)))
    return [other for other in others if other != name and pattern.fullmatch(other.casefold())]


@dataclass(frozen=True)
class _Splitter:
    """The recursive splitting of a value, given what is known of the owner's and the library's names."""

    is_owners: Predicate
    in_library: Predicate

    def split(self, text: str) -> list[str]:
        """Return the genres in the text, trying each sign in turn until one gives convincing parts."""
        if self.is_owners(text):
            return [text]
        if numbered := _ID3_NUMBER.fullmatch(text):  # as copied from an MP3's tag into another
            return self.split(numbered[2] or _id3_name(int(numbered[1])))
        if wrapped := _WRAPPED.fullmatch(text):
            return self.split("".join(wrapped.groups("")).strip())
        if standard := standard_name(text):
            untidy = not is_listed(text) and {*CATCH_ALLS, ",", "/"}.intersection(words(text))
            return [standard if untidy else text]
        if (rest := _without_addresses(text)) != text:
            return [name for name in self.split(rest) if self._is_likely(name)]
        if junk_reason(text):
            return []
        # `Folk, World, & Country / Pop` must be cut at its slash first.
        name_has_comma = any("," in part and self._is_one_name(part) for part in self._cut(text, _SLASHES))
        for signs, convincing in (
            (_SLASHES if name_has_comma else _LIST_SIGNS, self._any_is_likely),
            (_SLASHES, self._any_is_likely),
            (_ANDS, self._two_are_likely),
            (_WEAK_SIGNS, self._all_are_genres),
            (_CAMEL_CASE, self._all_are_genres),
            (_SPACES, self._is_a_list),
        ):
            if (parts := self._cut(text, signs)) != [text]:
                names = [name for part in parts for name in self.split(part)]
                if signs is not _SPACES:
                    names = self._completed(names)
                if convincing(names):
                    return names
        return [text]

    def _cut(self, text: str, signs: re.Pattern[str]) -> list[str]:
        """Return the parts between the signs, ignoring signs in brackets or in a name such as `R&B`."""
        masked = _BRACKETS.sub(lambda inside: "\0" * len(inside[0]), text)
        cuts = [sign for sign in signs.finditer(masked) if signs is not _ANDS or not _is_in_a_name(sign)]
        starts = [0, *(cut.end() for cut in cuts)]
        ends = [*(cut.start() for cut in cuts), len(text)]
        # Among spaces the order of words matters: `Deep House Future Bass` does not hold `House Future`.
        is_name = is_listed if signs is _SPACES else self._is_one_name
        parts = []
        while starts:  # Greedily take the longest run of pieces that is a name, or else one piece.
            runs = [text[starts[0] : end] for end in ends[:_LONGEST_RUN]]
            last = max((n for n, run in enumerate(runs) if is_name(run)), default=0)
            parts.append(runs[last].strip())
            starts, ends = starts[last + 1 :], ends[last + 1 :]
        return [part for part in parts if part]

    def _completed(self, names: Sequence[str]) -> list[str]:
        """Add to each incomplete name the last word of a neighbour: `Deep/Tech House` names Deep House."""

        def complete(place: int, name: str) -> str:
            others = (*names[place + 1 : place + 4], *reversed(names[max(0, place - 3) : place]))
            longer = (f"{name} {other.split()[-1]}" for other in others)
            return name if self._is_one_name(name) else next(filter(standard_name, longer), name)

        return [complete(place, name) for place, name in enumerate(names)]

    def _is_one_name(self, name: str) -> bool:
        return bool(standard_name(name)) or self.is_owners(name)

    def _is_likely(self, name: str) -> bool:
        return self._is_one_name(name) or self.in_library(name) or bool(parents_of(name))

    def _any_is_likely(self, names: Sequence[str]) -> bool:
        return len(names) < 2 or any(map(self._is_likely, names))

    def _two_are_likely(self, names: Sequence[str]) -> bool:
        if any(mistyped_genres(" & ".join(names))):  # `Rhytm & Blues` is not Blues.
            return False
        return sum(self._is_likely(name) or any(mistyped_genres(name)) for name in names) >= 2

    def _all_are_genres(self, names: Sequence[str]) -> bool:
        return len(names) > 1 and all(self._is_one_name(name) or self.in_library(name) for name in names)

    def _is_a_list(self, names: Sequence[str]) -> bool:
        """Return whether names with only spaces between them are a list, and not a blend.

        Value                   List?   Why
        Jazz Metal Techno       yes     more than two genres
        Metal Black Metal       yes     one is above the other
        Deep House Tech House   yes     each has several words
        Jazz Metal              no
        """
        genres = len(list(filter(standard_name, names)))
        if genres < max(2, len(names)):
            return genres >= max(_LONG_LIST, 2 * (len(names) - genres))
        nested = any(
            standard_name(left) in ancestors_of(right) or standard_name(right) in ancestors_of(left)
            for left, right in pairwise(names)
        )
        return len(names) > 2 or nested or all(len(words(name)) > 1 for name in names)


def _id3_name(number: int) -> str:
    from mutagen.id3 import TCON

    return str(TCON.GENRES[number]) if number < len(TCON.GENRES) else ""


def _is_in_a_name(sign: re.Match[str]) -> bool:
    """Return whether an `and` is part of a genre's name, as in `Melodic Drum & Bass`."""
    before, after = sign.string[: sign.start()].split(), sign.string[sign.end() :].split()
    return is_listed(" ".join([*before[-1:], "&", *after[:1]])) and bool(before and after)


def _without_addresses(value: str) -> str:
    """Remove web and mail addresses from a value, with the signs that set them off."""
    rest, addresses = _ADDRESS.subn(" ", value)
    return " ".join(rest.split()).strip(" -|:,;/") if addresses else value


def _corrections(word: str) -> list[str]:
    """Return the words of which an unknown word may be a typo: long words of genres, and two filler words."""
    as_long = [other for other in _words_starting_with(word[0]) if abs(len(other) - len(word)) < 2]
    close = get_close_matches(word, as_long, cutoff=_MIN_SIMILARITY) if len(word) >= _LONG else []
    return [*close, *(filler for filler in ("general", "music") if _is_keying_error(word, filler))]


def _is_keying_error(key: str, intended: str) -> bool:
    """Return whether a key differs from the intended one by a small error of typing.

    Error                                Example
    a letter doubled, or not doubled     regae, roock
    a plural                             rocks
    two letters swapped                  rcok
    a letter left out                    tehno
    """
    if abs(len(key) - len(intended)) > 1 or len(key) < _SHORT - 1:
        return False
    if key == intended or not (key + intended).isalpha():
        return False
    swapped = (key[:n] + key[n + 1] + key[n] + key[n + 2 :] for n in range(len(key) - 1))
    end = len(intended) if len(intended) >= _LONG else len(intended) - 1  # `meta` is not `metal`.
    shortened = (intended[:n] + intended[n + 1 :] for n in range(1, end))
    return (
        _undoubled(key) == _undoubled(intended)
        or key == f"{intended}s"
        or intended in swapped
        or (len(key) >= _SHORT and key in shortened)
    )


def _is_near(key: str, intended: str) -> bool:
    """Return whether a vowel is missing, or a long name was cut short or has a wrong or extra vowel."""
    if key == intended or len(key) < _SHORT - 1 or not intended.isalpha():
        return False
    if len(key) < _LONG:
        return key in _vowel_deletions(intended)
    variants = {intended, *_vowel_deletions(intended)}
    return intended.startswith(key) or not variants.isdisjoint(_vowel_deletions(key))


@lru_cache(maxsize=32768)
def _vowel_deletions(key: str) -> frozenset[str]:
    """Return each way to drop one vowel from a key, other than its last letter."""
    return frozenset(key[:n] + key[n + 1 :] for n in range(len(key) - 1) if key[n] in "aeiou")


def _undoubled(key: str) -> list[str]:
    return [letter for letter, _ in groupby(key)]


@lru_cache(maxsize=32768)
def _spellings(name: str) -> list[str]:
    """Return the keys of a name and of all built-in spellings of its genre."""
    standard = standard_name(name)
    return [spelling_key(name), *(key for key, genre in built_in().names.items() if genre == standard)]


@cache
def _keys_starting_with(initial: str) -> list[str]:
    return [key for key in built_in().names if key[0] == initial]


@cache
def _words_starting_with(initial: str) -> list[str]:
    return sorted(word for word in built_in().words if word[0] == initial)
