"""Songs by their sound alone: the most similar, a radio, groups and a map."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from itertools import pairwise

import numpy as np

from graphtag import selection
from graphtag.engine.explore import layout, radio, similar, teaching
from graphtag.engine.neighbours import weight
from graphtag.engine.protocol import Bools, Floats, Ints
from graphtag.errors import InputError, NotFoundError
from graphtag.inference.catalogue import Catalogue, load_catalogue
from graphtag.inference.grouping import song_groups
from graphtag.results import (
    MAX_SIMILAR,
    Filter,
    Match,
    RadioQuestion,
    Selection,
    SimilarQuestion,
    Song,
    Songs,
    SoundMap,
)
from graphtag.search.finding import matching
from graphtag.search.reading import Reader
from graphtag.workspace import Workspace


def most_similar(reader: Reader, question: SimilarQuestion) -> list[Match]:
    catalogue = load_catalogue(reader.ws)
    seeds = _seeds(reader, catalogue, question.seeds)
    ranked = similar.most_similar(
        catalogue.points,
        seeds,
        question.by,
        artists=song_groups(reader.ws, catalogue).artists,
        per_artist=question.per_artist or None,
        allowed=allowed_rows(reader, catalogue, question.where, seeds),
    )
    similarity: dict[str, float] = {}

    def noted(row: int, value: float) -> str:
        (id,) = catalogue.names([row])
        similarity[id] = round(value, 4)
        return id

    count = question.count or (MAX_SIMILAR if question.minutes else 10)
    songs = reader.first((noted(*found) for found in ranked), count, question.minutes)
    return [Match(song, similarity[song.id]) for song in songs]


def days_radio(reader: Reader, question: RadioQuestion) -> list[Match]:
    catalogue = load_catalogue(reader.ws)
    seeds = np.zeros(0, np.int32) if question.seeds is None else _seeds(reader, catalogue, question.seeds)
    rows = radio.radio(
        catalogue.points,
        _luck(catalogue, question.day or date.today()),
        seeds=seeds,
        artists=song_groups(reader.ws, catalogue).artists,
        allowed=allowed_rows(reader, catalogue, question.where, seeds),
    )
    count = question.count or (MAX_SIMILAR if question.minutes else 30)
    return in_sequence(
        catalogue, reader.first((catalogue.names([r])[0] for r in rows), count, question.minutes)
    )


def in_sequence(catalogue: Catalogue, songs: Sequence[Song]) -> list[Match]:
    """The songs, each with its similarity to the one before."""
    places = catalogue.points["overall"][catalogue.rows([song.id for song in songs])]
    steps = _rounded(weight(np.array([one @ other for one, other in pairwise(places)])))
    return [Match(*pair) for pair in zip(songs, [1.0, *steps], strict=False)]


def allowed_rows(reader: Reader, catalogue: Catalogue, where: Filter, seeds: Ints) -> Bools:
    """The songs that pass the filter and can be played. Seeds that are mostly speech ask for speech."""
    speech = where.speech or 2 * len(reader.speech.intersection(catalogue.names(seeds))) > len(seeds)
    allowed = np.array(_playable(reader.ws, catalogue))
    among = matching(reader, replace(where, speech=speech))
    if among is not None:
        allowed &= np.isin(np.arange(len(allowed)), catalogue.rows(among))
    elif not speech:
        allowed[catalogue.rows(list(reader.speech))] = False
    return allowed


def groups(ws: Workspace, count: int) -> list[list[str]]:
    catalogue = load_catalogue(ws)
    found = ws.cache.fetch(
        "groups", f"{catalogue.key}-{count:d}", lambda: teaching.groups(catalogue.points, count)
    )
    usable = _playable(ws, catalogue)
    return [catalogue.names(rows[usable[rows]]) for rows in found if usable[rows].any()]


def sound_map(ws: Workspace) -> SoundMap:
    catalogue = load_catalogue(ws)
    places = ws.cache.fetch("map", catalogue.key, lambda: layout.map_2d(catalogue.points))
    return SoundMap(catalogue.ids.astype(str).tolist(), *(_rounded(axis) for axis in places.T))


def _seeds(reader: Reader, catalogue: Catalogue, seeds: Songs) -> Ints:
    if seeds in ((), [], Selection()):
        raise InputError("Name at least one song, or an album, an artist, a folder or a playlist.")
    ids = selection.select(reader.ws, seeds)
    if not ids:
        raise NotFoundError("The selection to start from holds no song. `graphtag find` lists songs.")
    rows = catalogue.rows(ids)
    return rows if len(rows) else np.array([catalogue.row(reader.songs(ids[:1])[0])])


def _luck(catalogue: Catalogue, day: date) -> Floats:
    """A number from 0 to 1 that only a song's id and the day decide, so new songs do not reshuffle a day."""
    letters = np.asarray(catalogue.ids).view(np.uint8).reshape(len(catalogue.ids), -1)
    return np.asarray(letters @ np.random.default_rng(day.toordinal()).random(letters.shape[1]) * 1000 % 1)


def _playable(ws: Workspace, catalogue: Catalogue) -> Bools:
    """The songs whose files are there; or if none is, as with a restored backup, all songs."""
    playable = song_groups(ws, catalogue).playable
    return playable if playable.any() else ~playable


def _rounded(values: np.typing.ArrayLike) -> list[float]:
    return list(np.asarray(values, np.float64).round(4).tolist())
