"""What graphtag knows of genres before it meets a library: their spellings, and their places in a tree."""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

from graphtag.names import label_key

_DROPPED = re.compile(r"[\u0300-\u036f'`´\u2018\u2019]")  # noqa: RUF001 - accents and apostrophes
_WORD = re.compile(r"[&+/,]|[^\s_\-\u2010-\u2015.:()\[\]{}<>\"&+/,]+")
_AND = frozenset({"&", "+", "and", "und", "et", "y", "och", "en", "e"})
_SHORT = {
    "alternative": "alt",
    "altern": "alt",
    "contemporary": "contemp",
    "electronic": "elec",
    "experimental": "exp",
    "gothic": "goth",
    "instrumental": "instr",
    "melodic": "melo",
    "progressive": "prog",
    "psychedelic": "psych",
    "traditional": "trad",
}
_LONG = re.compile(f"({'|'.join(_SHORT)})(?=...)")
# Words that add nothing to a genre's name: `General Rock` and `Rock Music` are Rock.
CATCH_ALLS = frozenset({"general", "generic", "misc", "miscellaneous", "other", "others", "various", "genre"})
_MUSIC = "musica|musique|musik|muziek|muzyka|muzik|musiikki|music|музыка|音楽|音乐|音樂|음악"
_FILLER = re.compile(rf"^(?:{'|'.join(CATCH_ALLS)}|songs|the)$|(?:{_MUSIC})$")
_NEGATIONS = frozenset({"non", "not", "no", "anti"})
# Genres whose names more often describe another genre, as in `Rock Instrumental`.
_MODIFIERS = frozenset(
    {"Acoustic", "Alternative", "Ballad", "Club", "Dance", "Experimental", "Indie", "Instrumental", "Minimal"}
    | {"African", "Arabic", "Asian", "Brazilian", "Christian", "Greek", "Indian", "International", "Latin"}
    | {"Gothic Rock", "Lo-Fi", "Oldies", "Psychedelic Rock", "Vocal"}
)
# Everyday words that are a genre alone, but say nothing within a name such as `Good Beat` or `Easy Mix`.
_EVERYDAY = frozenset(
    {"bass", "beat", "chill", "easy", "film", "game", "games", "independent", "liquid", "march", "mod"}
    | {"movie", "natal", "noel", "praise", "score", "standards", "tv"}
)
_ENDINGS = re.compile(r"\w{4,}?(rock|metal|punk|jazz|pop|folk|blues|funk|techno|trance|house|schlager)")
_LONGEST_NAME = 6  # words


class BuiltIn(NamedTuple):
    parents: dict[str, tuple[str, ...]]
    names: dict[str, str]  # by the key of each spelling
    near_synonyms: dict[str, str]  # each with the parent that most people mean by it
    words: frozenset[str]


@cache
def built_in() -> BuiltIn:
    parents: dict[str, tuple[str, ...]] = {}
    names, near_synonyms, vocabulary = {}, {}, set[str]()
    path: list[str] = []
    for line in Path(__file__).with_name("genres.txt").read_text("utf-8").splitlines():
        if line.startswith("#"):
            continue
        name, *spellings = re.split(" [=|] ", line.lstrip(" ~"))
        path[(len(line) - len(line.lstrip())) // 2 :] = [name]
        parents[name] = tuple(sorted({*parents.get(name, ()), *path[-2:-1]}))
        for spelled in map(words, (name, *spellings)):
            names[_key(spelled)] = names[_key(["and" if word == "n" else word for word in spelled])] = name
            vocabulary.update(spelled)
        if "~" in line:
            near_synonyms[name] = path[-2]
    return BuiltIn(parents, names, near_synonyms, frozenset(vocabulary))


def words(name: str) -> list[str]:
    """A name's words, slashes and commas, in lower case and without accents. `&` and `and` become `n`."""
    found = _WORD.findall(_DROPPED.sub("", unicodedata.normalize("NFKD", name).casefold()))
    return ["n" if word in _AND and 0 < place < len(found) - 1 else word for place, word in enumerate(found)]


@lru_cache(maxsize=65536)
def standard_name(name: str) -> str | None:
    """The built-in genre that the whole name spells: `Alternative Rock` for `Alt. Rock` or `Rock (Alt)`."""
    names = built_in().names
    return next((names[key] for key in map(_key, _wordings(name)) if key in names), None)


def usual_name(name: str) -> str | None:
    """The genre that most people mean by a name that some tell apart from it: `Hip-Hop` for `Rap`."""
    return built_in().near_synonyms.get(standard_name(name) or "")


def is_listed(name: str) -> bool:
    """Whether the tree lists this spelling, with no word to spare."""
    return _key(words(name)) in built_in().names


@lru_cache(maxsize=65536)
def genre_key(name: str) -> str:
    """What the spellings of one genre share, such as `DnB` and `Drum and Bass`. It need not be built in."""
    if standard := standard_name(name):
        return _key(words(standard))
    if "/" in name and "(" not in name:
        return "/".join(sorted(map(genre_key, name.split("/"))))
    return spelling_key(name) or label_key(name)


@lru_cache(maxsize=65536)
def parents_of(name: str) -> tuple[str, ...]:
    """The built-in genres that a name goes under: by the tree, or else by its words."""
    if standard := standard_name(name):
        return built_in().parents[standard]
    name = re.sub(r"[*!?#~=^]", " ", name)  # `House**` may be the owner's own kind of House.
    main = _without_filler(words(re.sub(r"(?<=\S)\s*[(\[].*", "", name)))
    if {"/", ","}.intersection(main) and "w" not in main:  # A list of genres is under none of them.
        return ()
    if not (head := _head(main) or _head(words(name))):
        return ()
    genre, before = head
    other = built_in().names.get(_key(before))
    hybrid = other and other not in _MODIFIERS and not built_in().parents[other] + built_in().parents[genre]
    return tuple(sorted({genre, other})) if other and hybrid else (genre,)


def blended_genres(name: str) -> tuple[str, ...]:
    """Folk and Rock for `Folk Rock`: the two genres that a name consists of and is under, or none.

    Pop Rock does not count, since `Pop/Rock` is what shops call all of pop and rock.
    """
    halves = tuple(filter(None, map(standard_name, words(name))))
    is_blend = len(words(name)) == len(halves) == 2 and set(halves) <= set(ancestors_of(name))
    return halves if is_blend and standard_name(name) != "Pop Rock" else ()


def ancestors_of(name: str) -> list[str]:
    """All the built-in genres above a name, the nearest first."""
    found = list(parents_of(name))
    for genre in found:
        found += [parent for parent in built_in().parents[genre] if parent not in found]
    return found


@lru_cache(maxsize=65536)
def spelling_key(name: str) -> str:
    """A name as the tree's spellings are looked up."""
    return _key(_without_filler(words(name)))


def _key(spelled: list[str]) -> str:
    return _LONG.sub(lambda long: _SHORT[long[0]], "".join(spelled))


def _without_filler(spelled: list[str]) -> list[str]:
    return [rest for word in spelled if (rest := _FILLER.sub("", word))]


def _wordings(name: str) -> Iterator[list[str]]:
    """A name's words as they stand, without filler, and with the first word last, as in `House: Deep`."""
    yield (spelled := words(name))
    yield (spelled := _without_filler(spelled))
    parts = re.split("[/,]", unicodedata.normalize("NFKC", name))
    if len(parts) == 1 or (len(parts) == 2 and not all(map(standard_name, parts))):  # `Singer/Songwriter`
        yield ["n" if word == "/" else word for word in spelled]
        yield (spelled := [word for word in spelled if word not in "/,"])
        if "n" not in spelled:
            yield spelled[1:] + spelled[:1]


def _head(spelled: list[str]) -> tuple[str, list[str]] | None:
    """The genre that the words are about, and the words before it. It is the last one, at its longest."""
    names, found = built_in().names, []
    for end in range(len(spelled), 0, -1):
        for start in range(max(0, end - _LONGEST_NAME), end):
            key = _key(spelled[start:end])
            if key in names and key not in _EVERYDAY:
                found.append((names[key], spelled[:start]))
        found += [(genre, spelled[:end]) for genre in _endings(spelled[end - 1])]
    if any(_NEGATIONS.intersection(before[-1:]) for _, before in found):
        return None
    return min(found, key=lambda head: head[0] in _MODIFIERS, default=None)


def _endings(word: str) -> list[str]:
    """The genres that a compound word ends in. Chinese and Japanese have no spaces between words."""
    if word[-1] >= "\u2e80":
        return [built_in().names[word[n:]] for n in range(1, len(word)) if word[n:] in built_in().names]
    return [built_in().names[compound[1]]] if (compound := _ENDINGS.fullmatch(word)) else []
