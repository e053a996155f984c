"""The genres in one value of a genre field: joined names are split, and junk is passed over.

A sign such as `/` separates genres in `Rock/Pop` but not in `AC/DC`, so a value is split only on evidence
that its parts are genres. The weaker the sign, the more evidence it takes.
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

# Values that stand in genre fields and are no genre.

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
_RIPPERS = re.compile(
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


def junk_reason(value: str) -> str | None:
    """Why a value is no genre, or None if it may be one."""
    spelled = words(value)
    named = [word for word in spelled if any(map(str.isalpha, word))]
    if _ADDRESS.search(value):
        return "a web address"
    if not named:
        # Some people's genres are emoji.
        return None if any(sign > "\u2600" and sign != "\ufffd" for sign in value) else "no word in it"
    if _PLACEHOLDER_WORDS.issuperset(named):
        return "a placeholder"
    if " ".join(spelled) in _VIDEO_CATEGORIES:
        return "a video site's category"
    return "a note on the file" if _RIPPERS.search(" ".join(spelled)) else None


def without_addresses(value: str) -> str:
    """The value without web and mail addresses, nor the signs that set them off."""
    rest, addresses = _ADDRESS.subn(" ", value)
    return " ".join(rest.split()).strip(" -|:,;/") if addresses else value


# What a mistyped or shortened genre may have been meant as.
#
# One letter in place of another counts only in a long word: Samba, Semba and Zamba are three genres.

_SHORT, _LONG = 4, 8  # letters
_ALIKE = 0.85


def mistyped_genres(name: str) -> Iterator[str]:
    """The built-in genres that a name may be a slip of."""
    key = spelling_key(name)
    for other in _keys(key[0]) if len(key) > _SHORT else ():
        another_ending = (
            len(key) < _LONG and key[-1] != other[-1] and len(key) != len(other)
        )  # `Urban`, `Beats`
        if not another_ending and _is_a_slip(key, other):
            yield built_in().names[other]
    for place, word in enumerate(spelled := words(name)):
        for meant in _meant(word) if len(word) > _SHORT and word not in built_in().words else ():
            if genre := standard_name(" ".join([*spelled[:place], meant, *spelled[place + 1 :]])):
                yield genre


def is_slip_of(name: str, other: str) -> bool:
    """Whether a name is a slip of any spelling of a genre in the library, which makes more slips likely."""
    key = spelling_key(name)
    for meant in _spellings(other):
        if _is_a_slip(key, meant):
            return True
        if key[:1] == meant[:1] and _is_near(key, meant) and not built_in().words.issuperset(words(name)):
            return True
    return False


def written_out(name: str, others: Iterable[str]) -> list[str]:
    """The other names that this one is short for, if its full stops and apostrophes stand for letters."""
    pieces = re.split(r"[.'\u2019]", name.casefold())
    if not 1 < len(pieces) <= _SHORT:
        return []
    pattern = re.compile(r"\w*".join(map(re.escape, pieces)))
    return [other for other in others if other != name and pattern.fullmatch(other.casefold())]


def _meant(word: str) -> list[str]:
    """The words that an unknown one may be a slip of: a filler such as `general`, or a long one."""
    as_long = [other for other in _words(word[0]) if abs(len(other) - len(word)) < 2]
    close = get_close_matches(word, as_long, cutoff=_ALIKE) if len(word) >= _LONG else []
    return [*close, *(filler for filler in ("general", "music") if _is_a_slip(word, filler))]


def _is_a_slip(key: str, meant: str) -> bool:
    """Whether a letter was doubled or not, two were swapped, one was left out, or a plural was made."""
    if abs(len(key) - len(meant)) > 1 or len(key) < _SHORT - 1 or key == meant or not (key + meant).isalpha():
        return False
    swapped = (key[:n] + key[n + 1] + key[n] + key[n + 2 :] for n in range(len(key) - 1))
    shortened = (meant[:n] + meant[n + 1 :] for n in range(1, len(meant) - (len(meant) < _LONG)))
    return (
        _undoubled(key) == _undoubled(meant)
        or key == f"{meant}s"
        or meant in swapped
        or (len(key) >= _SHORT and key in shortened)
    )


def _is_near(key: str, meant: str) -> bool:
    """Whether a vowel is missing, or a long name was cut short or has a vowel wrong or too many."""
    if key == meant or len(key) < _SHORT - 1 or not meant.isalpha():
        return False
    if len(key) < _LONG:
        return key in _less_a_vowel(meant)
    return meant.startswith(key) or not _less_a_vowel(key).isdisjoint({meant, *_less_a_vowel(meant)})


@lru_cache(maxsize=32768)
def _less_a_vowel(key: str) -> frozenset[str]:
    return frozenset(key[:n] + key[n + 1 :] for n in range(len(key) - 1) if key[n] in "aeiou")


def _undoubled(key: str) -> list[str]:
    return [letter for letter, _ in groupby(key)]


@lru_cache(maxsize=32768)
def _spellings(name: str) -> list[str]:
    standard = standard_name(name)
    return [spelling_key(name), *(key for key, genre in built_in().names.items() if genre == standard)]


@cache
def _keys(initial: str) -> list[str]:
    return [key for key in built_in().names if key[0] == initial]


@cache
def _words(initial: str) -> list[str]:
    return sorted(word for word in built_in().words if word[0] == initial)


Test = Callable[[str], bool]

_BRACKETS = re.compile(r"\([^()]*\)|\[[^\[\]]*\]")
_ID3_NUMBER = re.compile(r"\(([1-9]\d{0,2})\)\s*(\w.*)?")
_WRAPPED = re.compile(r"""\[([^\[\]]*)\]|\(([^()]*)\)|\{([^{}]*)\}|"([^"]*)"|'([^']*)'""")
_LIST_SIGNS = re.compile(r"(?:\s*[,;|\\>•·、，；،])+\s*(?:(?:&|and)\s+)?")  # noqa: RUF001
_SLASHES = re.compile(r"(?!(?<=\d)/\d)(?<!\s[wW])\s*[/／]+\s*")  # noqa: RUF001 - not `3/4` or `w/`
_ANDS = re.compile(r"\s*[&+]\s*|\s+(?:and|und|et)\s+", re.IGNORECASE)
_WEAK_SIGNS = re.compile(r"\s*:\s*|\s+(?:en|y|e|[-\u2013\u2014])\s+", re.IGNORECASE)
_GLUE = re.compile(r"(?<=[a-z])(?=[A-Z])")
_SPACES = re.compile(r"[\s_-]+")
_LONGEST_RUN = 6  # parts that may make one name
_LONG_ROW = 5  # genres in a row, among which a few unknown words do not matter


def _never(name: str) -> bool:
    return False


def split_value(value: str, *, is_owners: Test = _never, in_library: Test = _never) -> list[str]:
    """The genres that a value names, as it spells them: none for junk, and itself if it is one name.

    `is_owners` says which names the owner uses as they stand, and `in_library` which are genres of songs.
    """
    return list(dict.fromkeys(_Reader(is_owners, in_library).read(value)))


def looks_joined(name: str) -> bool:
    """Whether a name that was not split has a comma or slash that may yet separate genres."""
    bare = _BRACKETS.sub("", name)
    return bool(_LIST_SIGNS.search(bare) or _SLASHES.search(bare)) and not standard_name(name)


def _id3_name(number: int) -> str:
    from mutagen.id3 import TCON

    return str(TCON.GENRES[number]) if number < len(TCON.GENRES) else ""


def _is_in_a_name(sign: re.Match[str]) -> bool:
    """Whether an `and` belongs to the words around it, as in `Melodic Drum & Bass`."""
    before, after = sign.string[: sign.start()].split(), sign.string[sign.end() :].split()
    return is_listed(" ".join([*before[-1:], "&", *after[:1]])) and bool(before and after)


@dataclass(frozen=True)
class _Reader:
    is_owners: Test
    in_library: Test

    def read(self, text: str) -> list[str]:
        if self.is_owners(text):
            return [text]
        if numbered := _ID3_NUMBER.fullmatch(text):  # as copied from an MP3's tag into another
            return self.read(numbered[2] or _id3_name(int(numbered[1])))
        if wrapped := _WRAPPED.fullmatch(text):
            return self.read("".join(wrapped.groups("")).strip())
        if standard := standard_name(text):
            untidy = not is_listed(text) and {*CATCH_ALLS, ",", "/"}.intersection(words(text))
            return [standard if untidy else text]
        if (rest := without_addresses(text)) != text:
            return [name for name in self.read(rest) if self._is_likely(name)]
        if junk_reason(text):
            return []
        name_has_comma = any("," in part and self._is_whole(part) for part in self._cut(text, _SLASHES))
        for signs, convincing in (
            (_SLASHES if name_has_comma else _LIST_SIGNS, self._any_is_likely),
            (_SLASHES, self._any_is_likely),
            (_ANDS, self._two_are_likely),
            (_WEAK_SIGNS, self._all_are_genres),
            (_GLUE, self._all_are_genres),
            (_SPACES, self._is_a_row),
        ):
            if (parts := self._cut(text, signs)) != [text]:
                names = [name for part in parts for name in self.read(part)]
                if signs is not _SPACES:
                    names = self._completed(names)
                if convincing(names):
                    return names
        return [text]

    def _cut(self, text: str, signs: re.Pattern[str]) -> list[str]:
        """The parts between the signs. Signs in brackets or in a name such as `R&B` do not count."""
        masked = _BRACKETS.sub(lambda inside: "\0" * len(inside[0]), text)
        found = [sign for sign in signs.finditer(masked) if signs is not _ANDS or not _is_in_a_name(sign)]
        edges = [0, *(edge for sign in found for edge in sign.span()), len(text)]
        starts, ends, parts = edges[::2], edges[1::2], []
        is_name = is_listed if signs is _SPACES else self._is_whole  # Not `House Future` in a row.
        while starts:
            runs = [text[starts[0] : end] for end in ends[:_LONGEST_RUN]]
            last = max((n for n, run in enumerate(runs) if is_name(run)), default=0)
            parts.append(runs[last].strip())
            starts, ends = starts[last + 1 :], ends[last + 1 :]
        return [part for part in parts if part]

    def _completed(self, names: Sequence[str]) -> list[str]:
        """The names, with the last word that they share: `Deep/Tech House` names Deep House."""

        def complete(place: int, name: str) -> str:
            others = (*names[place + 1 : place + 4], *reversed(names[max(0, place - 3) : place]))
            longer = (f"{name} {other.split()[-1]}" for other in others)
            return name if self._is_whole(name) else next(filter(standard_name, longer), name)

        return [complete(place, name) for place, name in enumerate(names)]

    def _is_whole(self, name: str) -> bool:
        return bool(standard_name(name)) or self.is_owners(name)

    def _is_likely(self, name: str) -> bool:
        return self._is_whole(name) or self.in_library(name) or bool(parents_of(name))

    def _any_is_likely(self, names: Sequence[str]) -> bool:
        return len(names) < 2 or any(map(self._is_likely, names))

    def _two_are_likely(self, names: Sequence[str]) -> bool:
        if any(mistyped_genres(" & ".join(names))):  # `Rhytm & Blues` is not Blues.
            return False
        return sum(self._is_likely(name) or any(mistyped_genres(name)) for name in names) >= 2

    def _all_are_genres(self, names: Sequence[str]) -> bool:
        return len(names) > 1 and all(self._is_whole(name) or self.in_library(name) for name in names)

    def _is_a_row(self, names: Sequence[str]) -> bool:
        """Whether genres with only spaces between them are a list, and not a blend such as `Jazz Metal`."""
        genres = len(list(filter(standard_name, names)))
        if genres < max(2, len(names)):
            return genres >= max(_LONG_ROW, 2 * (len(names) - genres))
        nested = any(
            standard_name(one) in ancestors_of(other) or standard_name(other) in ancestors_of(one)
            for one, other in pairwise(names)
        )
        return len(names) > 2 or nested or all(len(words(name)) > 1 for name in names)
