"""What a mistyped or shortened genre may have been meant as.

One letter in place of another counts only in a long word: Samba, Semba and Zamba are three genres.
"""

import re
from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from functools import cache, lru_cache
from itertools import groupby

from graphtag.loaders.genres.builtin import built_in, spelling_key, standard_name, words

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
