"""What a mistyped or shortened genre may have been meant as.

One letter in place of another counts only in a long word: Samba, Semba and Zamba are three genres.
"""

import re
from collections.abc import Iterator
from difflib import get_close_matches
from functools import cache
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
        if len(word) >= _LONG and word not in built_in().words:
            as_long = [other for other in _words(word[0]) if abs(len(other) - len(word)) < 2]
            for meant in get_close_matches(word, as_long, cutoff=_ALIKE):
                if genre := standard_name(" ".join([*spelled[:place], meant, *spelled[place + 1 :]])):
                    yield genre


def is_slip_of(name: str, other: str) -> bool:
    return _is_a_slip(spelling_key(name), spelling_key(other))


def is_short_for(name: str, other: str) -> bool:
    """Whether a name's full stops and apostrophes stand for the rest of the other's letters."""
    pieces = re.split(r"[.'\u2019]", name.casefold())
    pattern = r"\w*".join(map(re.escape, pieces))
    return 1 < len(pieces) <= _SHORT and name != other and bool(re.fullmatch(pattern, other.casefold()))


def _is_a_slip(key: str, meant: str) -> bool:
    """Whether a letter was doubled or not, two were swapped, one was left out, or a plural was made."""
    if abs(len(key) - len(meant)) > 1 or len(key) < _SHORT - 1 or key == meant or not key.isalpha():
        return False
    swapped = (key[:n] + key[n + 1] + key[n] + key[n + 2 :] for n in range(len(key) - 1))
    shortened = (meant[:n] + meant[n + 1 :] for n in range(1, len(meant)))
    return (
        _undoubled(key) == _undoubled(meant)
        or key == f"{meant}s"
        or meant in swapped
        or (len(key) >= _SHORT and key in shortened)
    )


def _undoubled(key: str) -> list[str]:
    return [letter for letter, _ in groupby(key)]


@cache
def _keys(initial: str) -> list[str]:
    return [key for key in built_in().names if key[0] == initial]


@cache
def _words(initial: str) -> list[str]:
    return sorted(word for word in built_in().words if word[0] == initial)
