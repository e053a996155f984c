"""Turn the styles that artists are known for into arrays for the model.

A style is a tag that a table or MusicBrainz gives an artist, such as `boston rock` or `female vocalists`. It
is never a label. The model reads it in two ways:

- as the built-in genres that it lies under, which works without any labels;
- as a TF-IDF vector of its name, its words and those genres, from which it learns to predict the labels.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from math import log, sqrt
from typing import Any

import numpy as np

from graphtag.cache import digest
from graphtag.engine.links import rows_of
from graphtag.engine.protocol import Floats, Ints
from graphtag.inference.catalogue import Catalogue
from graphtag.loaders.genres.builtin import ancestors_of, standard_name, words
from graphtag.songs import credits
from graphtag.store import library
from graphtag.store.styles import KnownFor
from graphtag.store.styles import known_for as read_known_for
from graphtag.workspace import Workspace

MAX_STYLES = 16  # of one artist
_MAX_TERMS = 512  # in the TF-IDF vectors
_MAIN_SHARE = 0.5  # of an artist's styles that lie under a genre, for it to be one of their main genres


@dataclass(frozen=True)
class StyleIndex:
    """The styles in one library, numbered."""

    numbers: Mapping[str, int]
    terms: Any  # a sparse matrix of styles by terms, with each term's inverse document frequency
    main_genres: Sequence[str]  # the built-in genres that some artist mostly plays, the commonest first

    @classmethod
    def fit(cls, artists: Iterable[Sequence[KnownFor]]) -> "StyleIndex":
        """Index the styles of all of a library's artists."""
        from scipy.sparse import csr_array  # Commands that only ask for the model version start without it.

        weighted = [strongest_styles(known_for) for known_for in artists]
        names = sorted({style for styles in weighted for style in styles})
        frequency = Counter(term for styles in weighted for term in set().union(*map(_terms, styles)))
        column = {term: number for number, term in enumerate(_commonest(frequency)[:_MAX_TERMS])}
        terms = np.zeros((len(names), len(column)), np.float32)
        for row, name in enumerate(names):
            for term in _terms(name) & column.keys():
                terms[row, column[term]] = log(1 + len(weighted) / frequency[term])
        main_genres = _commonest(Counter(genre for styles in weighted for genre in _main_genres(styles)))
        return cls({name: number for number, name in enumerate(names)}, csr_array(terms), main_genres)

    def encode(self, artists: Sequence[Sequence[KnownFor]], rows: Ints) -> dict[str, Ints | Floats]:
        """Return `X["styles"]` and `X["style_weights"]`. `rows` has each song's place in `artists`, or -1."""
        numbers = np.full((len(artists) + 1, MAX_STYLES), -1, np.int32)
        weights = np.zeros(numbers.shape, np.float32)
        for row, known_for in enumerate(artists):
            styles = strongest_styles(known_for)
            numbers[row, : len(styles)] = [self.numbers[style] for style in styles]
            weights[row, : len(styles)] = list(styles.values())
        return {"styles": numbers[rows], "style_weights": weights[rows]}


@dataclass(frozen=True)
class LibraryStyles:
    """A library's styles, and the entries of `X` that hold those of each song's first artist."""

    index: StyleIndex
    X: Mapping[str, Any]


def library_styles(ws: Workspace, catalogue: Catalogue) -> LibraryStyles | None:
    """Return the styles of the catalogue's songs, or None if no artist is known for any."""

    def build() -> LibraryStyles:
        known_for, table = _known_for(ws), credits.table(ws)
        place = {credits.name_hash(key): number for number, key in enumerate(known_for)}
        artists = table["performers"][rows_of(catalogue.ids, table["id"]), 0].tolist()
        index = StyleIndex.fit(known_for.values())
        rows = np.array([place.get(artist, -1) for artist in artists])
        return LibraryStyles(index, index.encode(list(known_for.values()), rows))

    version = styles_version(ws)
    return (
        ws.cache.fetch("styles", digest(catalogue.key, credits.version(ws), version), build)
        if version
        else None
    )


def styles_version(ws: Workspace) -> str:
    """Return a hash of what the artists are known for, or "" if that is nothing."""

    def hash_edges() -> str:
        known_for = _known_for(ws)
        return digest(sorted((key, sorted(edges)) for key, edges in known_for.items())) if known_for else ""

    return ws.cache.fetch("styles_version", _cache_key(ws), hash_edges)


def strongest_styles(known_for: Sequence[KnownFor]) -> dict[str, float]:
    """Return an artist's most telling styles with their weights: genres first, and then by weight.

    Sources count in their own units, such as votes, so each one's weights are taken relative to its largest.
    """
    largest: dict[str, float] = {}
    for edge in known_for:
        largest[edge.source] = max(edge.weight, largest.get(edge.source, 0))
    weights = defaultdict[str, float](float)
    for edge in sorted(known_for):
        weights[edge.style] += sqrt(edge.weight / largest[edge.source])
    order = sorted(weights, key=lambda style: (not genres_of(style), -weights[style], style))
    return {style: weights[style] for style in order[:MAX_STYLES]}


def shared_style(first: Sequence[KnownFor], second: Sequence[KnownFor]) -> str:
    """Return the first artist's strongest style that the second has too."""
    return next(style for style in strongest_styles(first) if style in strongest_styles(second))


@cache
def genres_of(style: str) -> tuple[str, ...]:
    """Return the built-in genres that a style is or lies under, the nearest first.

    Example:
        >>> genres_of("finnish death metal"), genres_of("seen live")
        (('Death Metal', 'Metal'), ())
    """
    return tuple(filter(None, (standard_name(style), *ancestors_of(style))))


def _known_for(ws: Workspace) -> dict[str, list[KnownFor]]:
    return ws.cache.fetch("known_for", _cache_key(ws), lambda: read_known_for(ws.db))


def _cache_key(ws: Workspace) -> str:
    """Return a key that changes when the edges may have, also by hand or with a deleted artist."""
    return digest(library.state(ws.db).get("styles"), credits.version(ws)[0])


@cache
def _terms(style: str) -> frozenset[str]:
    return frozenset((f"style {style}", *words(style), *(f"genre {genre}" for genre in genres_of(style))))


def _main_genres(styles: Mapping[str, float]) -> list[str]:
    total = sum(weight for style, weight in styles.items() if genres_of(style))
    under: dict[str, float] = {}
    for style, weight in styles.items():
        for genre in genres_of(style):
            under[genre] = under.get(genre, 0) + weight
    return [genre for genre, weight in under.items() if weight >= _MAIN_SHARE * total]


def _commonest(counts: Counter[str]) -> list[str]:
    return sorted(counts, key=lambda name: (-counts[name], name))
