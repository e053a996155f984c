"""The genres in one value of a genre field: joined names are split, and junk is passed over.

A sign such as `/` separates genres in `Rock/Pop` but not in `AC/DC`, so a value is split only on evidence
that its parts are genres. The weaker the sign, the more evidence it takes.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise

from graphtag.loaders.genres.builtin import (
    CATCH_ALLS,
    ancestors_of,
    is_listed,
    parents_of,
    standard_name,
    words,
)
from graphtag.loaders.genres.junk import junk_reason, without_addresses
from graphtag.loaders.genres.typos import mistyped_genres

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
