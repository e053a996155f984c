"""What a mistyped genre may have been meant as."""

from collections.abc import Collection, Iterator
from difflib import get_close_matches
from itertools import groupby

from graphtag.loaders.genres.builtin import built_in, words

_SHORTEST = 4
_LONG = 8  # In a shorter word, another letter makes another word: Samba, Semba and Zamba are three genres.
_ALIKE = 0.85


def corrections(name: str, usual: Collection[str] = ()) -> Iterator[str]:
    """The name with one unknown word replaced by a word of a built-in genre, or one of the `usual` ones."""
    spelled = words(name)
    vocabulary = sorted(built_in().words.union(usual))
    for place, word in enumerate(spelled):
        if word.isalpha() and word not in built_in().words:
            for meant in _meant(
                word, [other for other in vocabulary if other[0] == word[0] and other != word]
            ):
                yield " ".join([*spelled[:place], meant, *spelled[place + 1 :]])


def _meant(word: str, vocabulary: list[str]) -> Iterator[str]:
    yield from (other for other in vocabulary if len(other) >= _SHORTEST and _is_a_slip(word, other))
    if len(word) >= _LONG:
        yield from get_close_matches(word, vocabulary, cutoff=_ALIKE)


def _is_a_slip(word: str, meant: str) -> bool:
    """Whether a letter was doubled or not, two were swapped, one was left out, or a plural was made."""
    swapped = (word[:n] + word[n + 1] + word[n] + word[n + 2 :] for n in range(1, len(word) - 1))
    shortened = (meant[:n] + meant[n + 1 :] for n in range(1, len(meant)))
    return (
        _undoubled(word) == _undoubled(meant)
        or word == f"{meant}s"
        or meant in swapped
        or (len(word) > _SHORTEST and word in shortened)
    )


def _undoubled(word: str) -> list[str]:
    return [letter for letter, _ in groupby(word)]
